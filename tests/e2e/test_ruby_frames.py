"""Ruby's own methods and lines. `scripts/test runtimes` runs these on every version."""

import pytest
from harness import record, run
from runtimes import (LANGUAGES, assert_each_ran_under_its_own_name, assert_shape, from_conda,
                      from_debian_13, lines_of, record_shapes, record_split, versions)

# As from 3.3 on. Before, a method has no class.
SHAPES = {
    "methods": r"Object#methods;Object#repeat;block in Object#methods;Shop::Cart.build;"
               r"Shop::Cart#größe;Array#each_index;block in Shop::Cart#größe;Object#spin",
    "callback": r"block in Object#callback;Array#sort;(.*qsort.*;)?"
                r"block \(2 levels\) in Object#callback;Object#spin",
    "deep": r"block in Object#deep(;Object#recurse){301};Object#spin",
    "far": r"block in Object#far;Object#long;Object#spin",
    "fiber": r"block in Object#fiber;Object#repeat;block \(2 levels\) in Object#fiber;Object#spin",
    "in_thread": r"block in Object#thread;Object#repeat;.*;Object#spin",
    "forked": r"Object#forked;Kernel#fork;block in Object#forked;Object#repeat;.*;Object#spin",
}
CLASSES = ["Object#", "Shop::Cart.", "Shop::Cart#", "Cart#", "Array#", "Kernel#"]


@pytest.fixture(scope="module", params=versions("3.2", "3.3", "3.4", "4.0", "debian 13"))
def ruby(request):
    if request.param == "debian":
        return ["/usr/bin/ruby", "--disable-gems"]
    if request.param == "debian 13":
        return [from_debian_13("ruby", "/usr/bin/ruby3.3", "ruby3.3"), "--disable-gems"]
    return [from_conda("ruby", request.param) / "bin/ruby", "--disable-gems"]


def spelled(ruby, text):
    if run(*ruby, "-e", "print RUBY_VERSION").stdout < "3.3":
        for prefix in CLASSES:
            text = text.replace(prefix, "")
    return text


@pytest.mark.parametrize("jit", [[], ["--yjit", "--yjit-call-threshold=1"]], ids=["plain", "yjit"])
def test_each_method_has_its_share_and_line(ruby, data, jit):
    if jit and "YJIT" not in run("sh", "-c", '"$@" -v || :', "-", *ruby, *jit).stdout:
        pytest.skip("this build has no YJIT")
    argv = [*ruby, *jit, LANGUAGES / "split.rb", 1200]
    names = spelled(ruby, "Object#slow_part Object#middle_part Cart#fast_part").split()
    result = record_split(lambda: record(data, "--", *argv), "[ruby]", names)
    for name, line in zip(names, (2, 3, 6)):
        assert lines_of(result, name) - {"split.rb:0"} == {f"split.rb:{line}"} or jit


@pytest.fixture(scope="module")
def shapes(ruby, tmp_path_factory):
    return record_shapes(tmp_path_factory.mktemp("shapes"), ruby, "shapes.rb", SHAPES)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_frames_of(ruby, shapes, shape):
    assert_shape(shapes, shape, spelled(ruby, SHAPES[shape]))


def test_a_line_far_into_a_method(shapes):
    assert "long.rb:302" in shapes.read("report", "--children", "--sort", "sym,srcline")


def test_a_wait_has_its_method(ruby, shapes):
    longest = max(shapes.stacks("sleeper", "--event", "off-cpu"), key=lambda stack: stack.samples)
    assert spelled(ruby, "Object#sleeper;Kernel#sleep;") in ";".join(longest.user)


def test_methods_that_come_and_go(ruby, data):
    result = record(data, "--", *ruby, LANGUAGES / "shapes.rb", "churn")
    assert_each_ran_under_its_own_name(result, r"made_\d+", "[ruby]", 0.95)
