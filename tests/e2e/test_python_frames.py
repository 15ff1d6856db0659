"""Python's own functions and lines. `scripts/test runtimes` runs these on every version."""

import json
import os
import re

import pytest
from harness import MIN_SAMPLES, finish, record, recording, run, total, truestack, waiting
from runtimes import (LANGUAGES, assert_each_ran_under_its_own_name, assert_frames_are_chosen,
                      assert_shape, from_conda, lines_of, record_split, versions)

SHAPES = {
    "generator": r"<module>;generator;(generator\.<locals>\.)?<genexpr>;numbers;spin",
    "coroutine": r"<module>;coroutine;run;.*_run;.*outer;inner;spin",
    "thread": r"(Thread\.)?_bootstrap;(Thread\.)?_bootstrap_inner;(Thread\.)?run;spin",
    "forked": r"<module>;forked;spin",
    "callback": r"<module>;callback;.*ffi_call;.*qsort.*;compare;spin",
    "unicode": r"<module>;unicode;größe;函数;spin",
    "deep": r"<module>;deep(;recurse){301};spin",
    "twins": r"<module> \[shapes.py:1\];twins;<module> \[(one|two).py:1\];twin \[\1.py:1\];spin",
}


@pytest.fixture(scope="module", params=versions("3.9", "3.10", "3.12", "3.13", "3.14", "3.15",
                                                "3.13t", "3.14t"))
def python(request):
    if request.param == "debian":
        return "/usr/bin/python3"
    package = "python-freethreading" if request.param.endswith("t") else "python"
    return from_conda(package, request.param.removesuffix("t")) / "bin/python3"


@pytest.fixture(scope="module")
def split(python, tmp_path_factory):
    data = tmp_path_factory.mktemp("split") / "data"
    fast = run(python, "-c", "import sys; print('Cart.' * (sys.version_info >= (3, 11)))").stdout
    return record_split(lambda: record(data, "--", python, LANGUAGES / "split.py", 1500),
                        "[python]", ["slow_part", "middle_part", f"{fast.strip()}fast_part"])


def test_each_function_has_its_share_and_lines(split):
    assert {"split.py:7", "split.py:8"} <= lines_of(split, "slow_part") <= \
        {f"split.py:{line}" for line in range(6, 10)}
    assert "x = x * 31 & 0xffff" in split.read("report", "--function", "slow_part")


def test_the_interpreter_is_shown_on_request(split):
    assert_frames_are_chosen(split, "_PyEval_EvalFrameDefault", "work")


@pytest.fixture(scope="module")
def shapes(python, tmp_path_factory):
    return record(tmp_path_factory.mktemp("shapes") / "data", "--", python, LANGUAGES / "shapes.py",
                  300, *SHAPES)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_frames_of(shapes, shape):
    assert_shape(shapes, r"thread|Thread-1.*" if shape == "thread" else shape, SHAPES[shape])


def test_functions_that_come_and_go(python, data):
    result = record(data, "--", python, LANGUAGES / "shapes.py", 0, "churn")
    assert_each_ran_under_its_own_name(result, r"made_\d+", "[python]", 0.95)


def test_a_wait_has_its_function(python, data):
    result = record(data, "--off-cpu", "--", python, LANGUAGES / "shapes.py", 300, "unicode",
                    "sleeper")
    longest = max(result.stacks("sleeper", "--event", "off-cpu"), key=lambda stack: stack.samples)
    assert "sleeper" in longest.user


def test_a_process_that_was_running_has_frames_from_its_first_sample(python, data):
    script = "import sys\ndef waits(): print('ready', flush=True); sys.stdin.read()\n" \
             "def hot():\n for _ in range(5000000): pass\nwaits(); hot(); import os; os._exit(0)"
    with waiting(python, "-c", script) as process, recording(data, "-p", process.pid) as result:
        finish(process)
    in_loop = [stack for stack in result.stacks(None, "--frames", "all")
               if "_PyEval_EvalFrameDefault" in stack.user]
    assert total(in_loop) >= MIN_SAMPLES
    assert all("<module>" in stack.user for stack in in_loop)


def test_short_processes(python, data):
    runs = 200 if "ALL_RUNTIMES" in os.environ and python == "/usr/bin/python3" else 40
    result = record(data, "--", "sh", "-c", f'for i in $(seq {runs}); do "$0" "$1" 30; done',
                    python, LANGUAGES / "split.py")
    languages = {row["sym"] for row in result.rows("dso,sym", dso="[python]")}
    in_loop = [stack for stack in result.stacks(None, "--frames", "all")
               if "_PyEval_EvalFrameDefault" in stack.user]
    named = total(stack for stack in in_loop if languages & set(stack.user) or
                  any(name.startswith("<module>") for name in stack.user))
    print(f"{named} of {total(in_loop)} named")
    assert named >= (0.9 if runs == 200 else 0.6) * total(in_loop) and "[python]" not in languages


def test_an_unknown_version_is_not_guessed_at(tmp_path, data):
    program = bytearray(open("/usr/bin/python3", "rb").read())
    symbols = run("nm", "-D", "/usr/bin/python3").stdout
    address = int(re.search(r"(\w+) R Py_Version", symbols)[1], 16)
    assert program[address - 0x400000 + 2] == 11
    program[address - 0x400000 + 2] = 99
    (tmp_path / "python3").write_bytes(program)
    (tmp_path / "python3").chmod(0o755)
    result = record(data, "--", tmp_path / "python3", LANGUAGES / "split.py", 200)
    assert not result.rows("dso", dso="[python]")
    assert "unknown_runtime" in result.read("report", "--stats")
    with waiting(tmp_path / "python3", "-uc", "print('ready'); input()"):
        assert f"{tmp_path}/python3 is running, and is not CPython 3.9 to 3.15" in \
            truestack("doctor").stdout


@pytest.mark.parametrize("form", ["svg", "speedscope", "script"])
def test_exports_have_the_functions(split, form):
    assert "slow_part" in split.read("export", "--format", form)


def test_diff_has_the_functions(split):
    text = truestack("diff", split.path, split.path, "--format", "json").stdout
    assert ("[python]", "slow_part") in {(row["dso"], row["sym"])
                                         for row in json.loads(text)["events"][0]["rows"]}
