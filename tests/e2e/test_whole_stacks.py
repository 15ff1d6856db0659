"""A stack that counts as whole has every caller: tests/fixtures/chains on the real runtimes."""

import os
import re
import shutil

import pytest
from harness import CHECKOUT, MIN_SAMPLES, Recording, record, run, total
from runtimes import build_go, from_conda, record_runtime, tool, whole

CHAINS = CHECKOUT / "tests/fixtures/chains"
MS = 800


def links(stack):
    return "".join(re.findall(r"link(\d)", ";".join(stack.user)))


def assert_true_chains(stacks, chain="1234", share=0.9):
    """The share is loose, as a loaded machine cuts more. scripts/compare-stacks measures it."""
    linked = [stack for stack in stacks if links(stack)]
    assert not [stack.user for stack in whole(linked) if not chain.startswith(links(stack))]
    assert total(stack for stack in whole(linked) if links(stack) == chain) >= MIN_SAMPLES
    assert total(whole(linked)) >= share * total(linked)


@pytest.mark.parametrize("flags", ["--always-sparkplug --no-opt",
                                   "--interpreted-frames-native-stack --no-turbo-inlining"])
def test_v8(tmp_path, flags):
    result = record_runtime(tmp_path, tool("node"), "--perf-basic-prof", *flags.split(),
                            CHAINS / "chain.js", MS)
    assert_true_chains(result.stacks())


def test_java_between_its_interpreter_and_compiled_code(tmp_path):
    run("/usr/bin/javac", "-d", tmp_path, CHAINS / "Chain.java")
    result = record_runtime(tmp_path, tool("java"), "-XX:-Inline", "-Xbatch",
                            "-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Chain::link3",
                            "-cp", tmp_path, "Chain", 2 * MS)
    assert_true_chains(result.stacks())


@pytest.fixture(scope="module")
def assembly(tmp_path_factory):
    path = tmp_path_factory.mktemp("cs") / "chain.exe"
    run("mcs", "-optimize", f"-out:{path}", CHAINS / "Chain.cs")
    shutil.copy(CHAINS / "chain.runtimeconfig.json", path.parent)
    return path


def test_dotnet_which_gives_small_methods_no_frame_pointer(tmp_path, assembly, monkeypatch):
    dotnet = os.environ.get("DOTNET") or from_conda("dotnet-runtime", "10") / "lib/dotnet/dotnet"
    for name, value in ("CLI_TELEMETRY_OPTOUT", 1), ("PerfMapEnabled", 3), \
            ("SYSTEM_GLOBALIZATION_INVARIANT", 1), ("TieredCompilation", 0):
        monkeypatch.setenv(f"DOTNET_{name}", str(value))
    assert_true_chains(record_runtime(tmp_path, dotnet, assembly, MS).stacks())


def test_mono_which_writes_its_map_at_the_exit(tmp_path, assembly):
    assert_true_chains(record_runtime(tmp_path, "mono", "--jitmap", assembly, MS).stacks())


def assert_reaches(result, native, share=0.9):
    """Samples in generated code lead back to the runtime's own function that entered it."""
    stacks = [stack for stack in result.stacks(None, "--frames", "native") if any(
        frame.startswith(("[anon", "[zero", "[memfd", "$", "chain:")) for frame in stack.user)]
    assert total(whole(stacks)) >= max(MIN_SAMPLES, share * total(stacks))
    for stack in whole(stacks):
        assert re.search(native, ";".join(stack.user))


def test_ruby_with_yjit(tmp_path):
    ruby = os.environ.get("RUBY") or from_conda("ruby", "3.4") / "bin/ruby"
    assert_reaches(record_runtime(tmp_path, ruby, "--yjit", CHAINS / "chain.rb", MS),
                   "^_start;.*;main;ruby_run_node;.*rb_vm_exec")


def test_php_with_its_jit(tmp_path):
    result = record_runtime(tmp_path, "php", "-dopcache.enable_cli=1", "-dopcache.jit=tracing",
                            "-dopcache.jit_buffer_size=32M", CHAINS / "chain.php", MS)
    assert_reaches(result, "^_start;.*;php_execute_script;zend_execute_scripts;zend_execute;")


def test_luajit(tmp_path):
    assert_reaches(record_runtime(tmp_path, "luajit", CHAINS / "chain.lua", MS),
                   "^_start;.*;lua_cpcall;.*;lua_pcall;")


def test_erlang(tmp_path):
    run("erlc", "-o", tmp_path, CHAINS / "chain.erl")
    result = record_runtime(tmp_path, "erl", "+JPperf", "map", "-noshell", "-run", "chain", "main",
                            2 * MS)
    assert_true_chains(result.stacks())
    between = [stack for stack in result.stacks() if "erts_schedule" in stack.user]
    assert total(whole(between)) > 0.9 * total(between)
    assert all("start_thread" in stack.user or stack.user[0].startswith("[libc")
               for stack in whole(between))


@pytest.fixture(scope="module")
def fibers(tmp_path_factory):
    path = tmp_path_factory.mktemp("fibers") / "fibers"
    run("g++", "-O2", "-o", path, CHAINS / "fibers.cc", "-lboost_context")
    return path


@pytest.mark.parametrize("kind", ["heap", "mapped", "local", "boost"])
def test_a_fiber_ends_at_its_own_entry(data, fibers, kind):
    stacks = record(data, "--", fibers, MS, kind).stacks()
    assert_true_chains(stacks)
    assert total(whole(stacks)) > 0.97 * total(stacks)
    assert not [stack.user for stack in whole(stacks) if links(stack) and "main" in stack.user]


@pytest.mark.parametrize("has_frame", [False, True])
def test_perfs_chain_is_cut_where_it_skips_a_caller(tmp_path, has_frame):
    """Go's entry ends a chain of frame pointers, which libc's does not."""
    (tmp_path / "main.go").write_text(f"""package main
        var sink int
        //go:noinline
        func other() {{}}
        //go:noinline
        func link3() {{ for i := 0; i < 1e8; i++ {{ sink += i }}; {"other()" * has_frame} }}
        //go:noinline
        func link2() {{ link3(); sink++ }}
        //go:noinline
        func link1() {{ link2(); sink++ }}
        func main() {{ link1() }}""".replace("\n        ", "\n"))
    build_go(tmp_path / "chain", "main.go", cwd=tmp_path)
    run("perf", "record", "-N", "-g", "-e", "cpu-clock", "-F", 999, "-o", "data", "./chain",
        cwd=tmp_path)
    stacks = [stack for stack in Recording(tmp_path / "data").stacks() if "3" in links(stack)]
    assert total(stacks) >= MIN_SAMPLES
    assert {links(stack) for stack in whole(stacks)} == ({"123"} if has_frame else set())
