"""Real toolchains and runtimes. GO, RUSTC, NODE, JAVA and PYTHON name others than Debian's."""

import json
import os
import re

import pytest
from harness import CHECKOUT, MIN_SAMPLES, record, run, total, truestack
from runtimes import build_go, from_conda, record_runtime, tool, whole
from test_stacks import assert_chain, ending_in

SOURCES = CHECKOUT / "tests/fixtures/runtimes"


def containing(pattern, stacks):
    return [s for s in stacks if any(re.fullmatch(pattern, frame) for frame in s.user)]


def assert_mostly(stacks, pattern):
    """Nearly all stacks are whole, and all that are have this form."""
    assert_chain(whole(stacks), pattern)
    assert total(whole(stacks)) >= 0.9 * total(stacks)


def assert_whole(result):
    """Loosely: a loaded machine cuts more. scripts/compare-stacks measures it."""
    stats = result.stats()
    assert stats["whole_stacks"] >= 0.97 * (stats["samples"] - stats["kernel_only_stacks"]), stats


@pytest.mark.parametrize("flags, method", [
    ([], "<spin::shapes::Wheel<T> as spin::shapes::Work>::run"),
    (["-Csymbol-mangling-version=v0"], "<spin::shapes::Wheel<u8> as spin::shapes::Work>::run"),
], ids=["legacy", "v0"])
def test_rust(tmp_path, data, flags, method):
    run(tool("rustc"), "-O", *flags, "-o", tmp_path / "spin", SOURCES / "spin.rs")
    stacks = record(data, "--", tmp_path / "spin", 200).stacks()
    assert_chain(ending_in("spin::shapes::leaf_hot", stacks),
                 rf"_start;.*;main;.*;spin::main;{re.escape(method)};spin::shapes::leaf_hot")
    assert not containing(r"_(ZN|R).*", stacks)


GO_BUILDS = {
    "plain": ("0", []),
    "stripped": ("0", ["-ldflags=-s -w"]),
    "cgo": ("1", []),
    "cgo-pie-stripped": ("1", ["-buildmode=pie", "-ldflags=-s -w"]),
    "cgo-thread-local": ("1", ["-tags=thread_local"]),
}
GOROUTINE = r"runtime\.goexit;(main\.main\.\w+;)?main\.inGoroutine"
REPEAT = r"main\.repeat;main\.\w+\.func1"
# A signal, or the runtime's preemption, may come on top of any frame.
INTERRUPTION = r"runtime\.(sigreturn\w*|sigtramp|cgoSigtramp|asyncPreempt)"


@pytest.fixture(scope="module", params=GO_BUILDS)
def go(request, tmp_path_factory):
    """The build's name and its recording."""
    cgo, flags = GO_BUILDS[request.param]
    folder = tmp_path_factory.mktemp("go")
    build_go(folder / "spin", *flags, cwd=SOURCES / "go", cgo=cgo)
    scenarios = ["plain", "deep", "system", "clock", "mixed"] + ["cgo"] * int(cgo)
    return request.param, record(folder / "data", "--", folder / "spin", 200, *scenarios)


def go_stacks(go, function):
    stacks = containing(function, go[1].stacks())
    return [stack for stack in stacks if not containing(INTERRUPTION, [stack])]


def test_go_goroutines(go):
    hot = ending_in("main.leaf_hot", go[1].stacks())
    assert_chain(containing(r"main\.plain", hot),
                 rf"{GOROUTINE};main\.plain;main\.repeat;main\.leaf_hot")
    assert_chain(containing(r"main\.recurse", hot),
                 rf"{GOROUTINE};main\.deep(;main\.recurse){{1000}};main\.repeat;main\.leaf_hot")
    assert_whole(go[1])


def test_go_systemstack_leads_back_to_the_goroutine(go):
    assert_mostly(go_stacks(go, r"runtime\.Stack\.func1"),
                  rf"{GOROUTINE};main\.system;{REPEAT};runtime\.Stack;runtime\.systemstack;"
                  r"runtime\.Stack\.func1.*")


def test_go_calls_the_vdso_on_another_stack(go):
    assert_mostly(containing(r"time\.now", go_stacks(go, r"(__vdso_clock_gettime|\[vdso\+.*)")),
                  rf"{GOROUTINE};main\.(clock;{REPEAT}|mixed.*);time\.Now;"
                  r"(time\.runtimeNow;)?time\.now;.*vdso.*")


def test_go_calls_c_which_calls_go_which_calls_c(go):
    name, result = go
    if "cgo" not in name:
        assert not containing(r"runtime\.cgocall", result.stacks())
        return
    c = r"((_cgo_\w+|c_outer|fromC|c_hot|\[spin\+\w+\]);?){1,3}"
    into_c = rf"main\._Cfunc_c_outer;runtime\.cgocall;runtime\.asmcgocall;{c}"
    outer = rf"{GOROUTINE};main\.throughC;{REPEAT};{into_c}"
    into_go = rf"{outer}crosscall2;(runtime\.cgocallback\w*;)+_cgoexp_\w+;main\.fromC"
    in_c = [stack for stack in go_stacks(go, r"runtime\.asmcgocall")
            if re.fullmatch(r"c_hot|\[spin\+\w+\]", stack.user[-1])
            and not containing(r"runtime\.(newm\w*|rt0_go)", [stack])]
    inner = containing(r"main\.fromC", in_c)
    assert_chain([stack for stack in in_c if stack not in inner], outer)
    assert_chain(inner, rf"{into_go};{into_c}")
    assert_chain(ending_in("main.leaf_hot", go_stacks(go, r"main\.fromC")),
                 rf"{into_go};main\.leaf_hot")


def javascript(function):
    """A perf map names the first samples, until the recorder has read the runtime's file."""
    return rf"({function}|\w+:[*~^+]?{function} [^;]*spin\.js:[\d:]+)"


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(tmp_path, flag):
    result = record_runtime(tmp_path, tool("node"), flag, "--interpreted-frames-native-stack",
                            "--no-turbo-inlining", SOURCES / "spin.js", 700)
    stacks = containing(javascript("leaf_hot"), result.stacks())
    assert_mostly([s for s in stacks if re.fullmatch(javascript("leaf_hot"), s.user[-1])],
                  rf"_start;.*;node::Start;.*;{javascript('outer')};{javascript('middle')};"
                  + javascript("leaf_hot"))
    assert_whole(result)


def test_diff_matches_a_script_that_was_moved_and_commented(tmp_path):
    paths = []
    for name, comment in ("before", ""), ("after", "// A new line.\n"):
        script = tmp_path / name / "spin.js"
        script.parent.mkdir()
        script.write_text(comment + (SOURCES / "spin.js").read_text())
        paths.append(record_runtime(script.parent, tool("node"), "--perf-basic-prof",
                                    "--no-turbo-inlining", script, 900).path)
    rows = json.loads(truestack("diff", *paths, "--format", "json").stdout)["events"][0]["rows"]
    hot = {row["sym"]: row for row in rows if "leaf_hot" in row["sym"]}
    assert hot.keys() <= {"leaf_hot", "JS:leaf_hot spin.js"}
    assert hot["leaf_hot"]["before"] and hot["leaf_hot"]["after"]


def test_node_with_many_short_calls(tmp_path):
    result = record_runtime(tmp_path, tool("node"), "--perf-basic-prof", SOURCES / "spin.js", 700,
                            "mixed")
    assert total(containing(javascript("fibonacci"), result.stacks())) >= MIN_SAMPLES
    assert_whole(result)


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    run("/usr/bin/javac", "-d", folder, SOURCES / "Spin.java")
    return folder


@pytest.mark.parametrize("flag", ["-XX:+PreserveFramePointer", "-XX:-PreserveFramePointer"])
def test_java_needs_no_flag_and_no_map(tmp_path, classes, flag):
    result = record_runtime(tmp_path, tool("java"), flag, "-XX:-Inline", "-cp", classes, "Spin",
                            1000)
    leaf = "long Spin.leaf_hot(int, java.lang.String[][])"
    stacks = ending_in(leaf, result.stacks())
    assert_mostly(stacks, ".*;" + re.escape(
        f"JavaCalls::call_helper;void Spin.main(java.lang.String[]);void Spin.middle();{leaf}"))


def test_java_names_are_those_of_its_own_map(tmp_path, classes):
    result = record_runtime(tmp_path, tool("java"), "-XX:+UnlockDiagnosticVMOptions",
                            "-XX:+DumpPerfMapAtExit", "-XX:-UseCodeCacheFlushing", "-XX:-Inline",
                            "-cp", classes, "Spin", 1000, "mixed")
    mapped = {line.split(" ", 2)[2] for line in (tmp_path / "map").read_text().splitlines()}
    rows = json.loads(result.read("report", "--frames=native", "--format=json"))["rows"]
    names = {row["sym"] for row in rows if row["dso"] in ("[java]", "[JIT]")}
    # The map leaves out code that was thrown away before the end.
    assert len(names & mapped) >= max(20, 0.9 * len(names)), names - mapped
    assert "int Spin.fibonacci(int)" in names
    assert_whole(result)


@pytest.fixture(scope="module")
def python():
    """Debian 12's Python is older than `-X perf`."""
    return os.environ.get("PYTHON") or from_conda("python", "3.13") / "bin/python3"


@pytest.mark.parametrize("option", ["perf", "perf_jit"])
def test_python(tmp_path, python, option):
    result = record_runtime(tmp_path, python, "-X", option, SOURCES / "spin.py", 700)
    stacks = containing(r"py::leaf_hot:.*", result.stacks(None, "--frames", "native"))
    chain = "".join(rf"py::{name}:[^;]*spin\.py;_PyEval_EvalFrameDefault;((?!py::)[^;]*;)*"
                    for name in ("<module>", "outer", "middle"))
    assert_mostly(stacks, rf"_start;((?!py::)[^;]*;)*{chain}py::leaf_hot:.*")
    own = containing("leaf_hot", result.stacks())
    assert total(own) >= MIN_SAMPLES and not containing("py::.*", own)
    assert_whole(result)
