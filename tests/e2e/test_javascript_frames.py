"""JavaScript's own functions and lines. `scripts/test runtimes` runs these on every version."""

import shutil

import pytest
from harness import MIN_SAMPLES, record, run, total
from runtimes import (LANGUAGES, assert_each_ran_under_its_own_name, assert_shape, from_conda,
                      lines_of, record_runtime, record_shapes, record_split, tool, versions)

NAMES = ["slow_part", "middle_part", "fast_part"]
TIERS = {
    "turbofan": [],
    "maglev": ["--maglev", "--no-turbofan"],
    "interpreted": ["--max-lazy", "--no-opt", "--no-sparkplug"],
    "baseline": ["--always-sparkplug", "--no-opt"],
    "perf map": ["--perf-basic-prof", "--interpreted-frames-native-stack"],
}
SHAPES = {
    "generator": r"main;generator;repeat;\(anonymous\);(next;)?numbers;spin",
    "callback": r"main;callback;repeat;\(anonymous\);sort;compare;spin",
    "reviver": r"main;reviver;repeat;\(anonymous\);.*Json.*;revive;spin",
    "unicode": r"main;unicode;repeat;holder.größe;函数;spin",
    "deep": r"main;deep;repeat;\(anonymous\)(;recurse){301};spin",
    "far": r"main;far;repeat;\(anonymous\);far_down;spin",
    "in_worker": r"repeat;work;spin",
}


@pytest.fixture(scope="module", params=versions("18", "22", "24", "25", "26"))
def node(request):
    """Without Maglev, whose code in Node 24 does not tell its inlined calls."""
    program = tool("node") if request.param == "debian" else \
        from_conda("nodejs", request.param) / "bin/node"
    return [program] if run(program, "-v").stdout < "v22" else [program, "--no-maglev"]


@pytest.mark.parametrize("tier", TIERS)
def test_each_function_has_its_share_and_line(node, tmp_path, tier):
    if tier == "maglev" and run(*node, "-v").stdout[1:3] in ("18", "20", "24"):
        pytest.skip("this Node has no Maglev code with positions")
    argv = [*node, *TIERS[tier], LANGUAGES / "split.js", 1500]
    result = record_split(lambda: record_runtime(tmp_path, *argv), "[javascript]", NAMES)
    for name, line in zip(NAMES, (2, 3, 6)):
        assert result.rows("sym,srcline", sym=name)[0]["srcline"] == f"split.js:{line}"
        assert lines_of(result, name) <= {f"split.js:{line}", "split.js:0"}
    hot = [stack for stack in result.stacks() if stack.user[-1:] == ["slow_part"]]
    assert total(stack for stack in hot if stack.user[-2] == "work" and
                 stack.user[-3].startswith("(anonymous)")) > 0.99 * total(hot)


def test_a_module_is_found_by_its_url(node, tmp_path, data):
    shutil.copy(LANGUAGES / "split.js", tmp_path / "with space.mjs")
    result = record(data, "--", *node, tmp_path / "with space.mjs", 1000)
    assert "i < 60000" in result.read("report", "--function", "slow_part")


@pytest.fixture(scope="module")
def shapes(node, tmp_path_factory):
    return record_shapes(tmp_path_factory.mktemp("shapes"), node, "shapes.js", SHAPES)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_frames_of(shapes, shape):
    assert_shape(shapes, shape, SHAPES[shape])


def test_a_line_far_into_a_script(shapes):
    assert "far.js:100002" in shapes.read("report", "--children", "--sort", "sym,srcline")


def test_a_wait_has_its_function(shapes):
    longest = max(shapes.stacks("sleeper", "--event", "off-cpu"), key=lambda stack: stack.samples)
    assert "sleeper" in longest.user


def test_functions_that_come_and_go(node, data):
    result = record(data, "--", *node, "--expose-gc", "--compact-on-every-full-gc",
                    LANGUAGES / "shapes.js", "churn")
    assert_each_ran_under_its_own_name(result, r"made_\d+", "[javascript]", 0.95)
    assert total(result.stacks("between")) >= MIN_SAMPLES
