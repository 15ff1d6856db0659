"""Java's own methods and lines. `scripts/test runtimes` runs these on every version."""

import os
import re
import zipfile
from pathlib import Path

import pytest
from harness import MIN_SAMPLES, record, run, total
from runtimes import (LANGUAGES, assert_each_ran_under_its_own_name, assert_frames_are_chosen,
                      from_conda, lines_of, record_split, versions, whole)
from test_stacks import assert_chain, ending_in


@pytest.fixture(scope="module", params=versions("8", "11", "21", "25"))
def jdk(request):
    if request.param == "debian":
        return Path(os.environ.get("JAVA", "/usr/bin/java")).parent
    return from_conda("openjdk", request.param) / "bin"


def version_of(jdk):
    said = run(jdk / "javac", "-version")
    return int(re.search(r"javac (?:1\.)?(\d+)", said.stdout + said.stderr)[1])


def record_java(jdk, folder, *flags, main, others=()):
    run(jdk / "javac", "-d", folder, *(LANGUAGES / f"{name}.java" for name in (main, *others)))
    return record(folder / "data", "--", jdk / "java", *flags, "-cp", ".", main, 2000, cwd=folder)


@pytest.mark.parametrize("flags", ["-Xint", "-Xmixed", "-XX:-TieredCompilation"])
def test_each_method_has_its_share_and_line_in_any_tier(jdk, tmp_path, flags):
    names = [f"long Split.{name}_part(long)" for name in ("slow", "middle", "fast")]
    result = record_split(lambda: record_java(jdk, tmp_path, flags, main="Split"), "[java]", names)
    assert [lines_of(result, name) - {"??:0"} for name in names] == \
        [{f"Split.java:{line}"} for line in (4, 5, 6)]
    assert_chain(ending_in(names[0], whole(result.stacks())), ".*;" + re.escape(
        f"JavaCalls::call_helper;void Split.main(java.lang.String[]);void Split.work();{names[0]}"))


def test_a_stub_for_virtual_calls_has_its_caller(jdk, tmp_path):
    result = record_java(jdk, tmp_path, main="Dispatch")
    stubs = ending_in("vtable chunks", result.stacks(None, "--frames", "all"))
    assert total(whole(stubs)) >= max(MIN_SAMPLES, 0.95 * total(stubs))
    assert {stack.user[-2] for stack in whole(stubs)
            if "int Dispatch.count()" in stack.user} == {"int Dispatch.count()"}


def test_code_between_methods_has_its_callers(jdk, tmp_path):
    result = record_java(jdk, tmp_path, "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
                         "-XX:CompileCommand=dontinline,Crossing::*",
                         "-XX:CompileCommand=exclude,Crossing::slow*", main="Crossing")
    stacks = [stack for stack in result.stacks(None, "--frames", "all") if stack.user]
    for code in "adapter", "slow_subtype_check":
        between = [stack for stack in stacks if code in stack.user[-1]]
        assert total(whole(between)) >= max(MIN_SAMPLES, 0.95 * total(between))
        chains = {" ".join(re.findall(r"Crossing\.(\w+)", ";".join(stack.user)))
                  for stack in whole(between)}
        assert chains - {"", "main", "main outer"} <= {
            "main outer inner", "main outer inner slow", "main outer inner slowWide"}


def test_the_interpreter_is_shown_on_request(jdk, tmp_path):
    result = record_java(jdk, tmp_path, "-Xint", main="Split")
    assert_frames_are_chosen(result, "Interpreter", "void Split.work()")


@pytest.mark.parametrize("flags", ["-XX:+UsePerfData", "-XX:-UsePerfData"])
def test_classes_that_come_and_go(jdk, tmp_path, flags):
    result = record_java(jdk, tmp_path, flags, "-Dclasses=2500", "-Dbetween=1200", main="Churn",
                         others=["Made0000"])
    # Before Java 20, only the counters for jstat tell of unloading.
    is_told = "+" in flags or version_of(jdk) >= 20
    assert_each_ran_under_its_own_name(result, r"Made\d{4}", "[java]", 0.9 if is_told else 0)


def test_code_that_is_replaced_at_once_is_not_misnamed(jdk, tmp_path):
    """Each loop is compiled, is discarded when it ends, and soon gives its place to another."""
    sweep_often = ["-XX:SweeperThreshold=0.0001"] if version_of(jdk) == 17 else []
    result = record_java(jdk, tmp_path, "-Xbatch", "-XX:-TieredCompilation", "-XX:+UseSerialGC",
                         "-XX:CompileThreshold=500", *sweep_often, "-Dclasses=200", "-Dbetween=1",
                         "-Dkeep=true", "-Dspin=8000000", main="Churn", others=["Made0000"])
    assert_each_ran_under_its_own_name(result, r"Made\d{4}", "[java]", 0)


@pytest.mark.parametrize("classes, spin_ms, share", [(100, 30, 0), (2, 700, 0.6)])
def test_classes_that_an_agent_redefines(jdk, tmp_path, classes, spin_ms, share):
    with zipfile.ZipFile(tmp_path / "agent.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF",
                     "Premain-Class: Redefine\nCan-Redefine-Classes: true\n")
    result = record_java(jdk, tmp_path, "-javaagent:agent.jar", f"-Dclasses={classes}",
                         f"-Dspin={spin_ms}000000", main="Redefine", others=["Made0000"])
    assert_each_ran_under_its_own_name(result, r"Made\d{4}", "[java]", share)


def test_a_virtual_thread_has_its_callers_or_is_cut(jdk, tmp_path):
    if version_of(jdk) < 21:
        pytest.skip("virtual threads came with Java 21")
    result = record_java(jdk, tmp_path, "-Xcomp", "-XX:CompileCommand=quiet",
                         "-XX:CompileCommand=compileonly,Virtual::*",
                         "-XX:CompileCommand=dontinline,Virtual::*", main="Virtual")
    hot = [stack for stack in result.stacks() if "void Virtual.link4()" in stack.user]
    assert total(hot) >= MIN_SAMPLES
    assert all("void Virtual.link1()" in stack.user for stack in whole(hot))
