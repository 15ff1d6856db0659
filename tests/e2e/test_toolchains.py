"""C programs from other linkers and libraries, and with their names and rules in other places."""

import re

import pytest
from harness import CHECKOUT, MIN_SAMPLES, SPIN_MS, record, run, total
from test_stacks import MAIN, assert_chain, ending_in

CHAIN = CHECKOUT / "tests/workloads/chain.c"
CLOCK = CHECKOUT / "tests/fixtures/runtimes/clock.c"
FLAGS = ["-O2", "-D_GNU_SOURCE", "-fomit-frame-pointer", "-fno-inline", "-fno-ipa-icf",
         "-fno-optimize-sibling-calls", "-fno-ipa-cp", "-fno-ipa-sra"]
MINI_DEBUG_INFO = """objcopy --only-keep-debug "$1" mini && strip --strip-debug mini && xz mini &&
                     strip "$1" && objcopy --add-section .gnu_debugdata=mini.xz "$1" """


def build(folder, compiler, source, *flags):
    run(compiler, *FLAGS, *flags, "-o", folder / "program", source)
    return folder / "program"


def assert_chain_program(data, program, start=MAIN):
    stacks = record(data, "--", program, 2 * SPIN_MS).stacks()
    assert_chain(ending_in("inner_hot", stacks), rf"{start};outer;middle;inner_hot")
    assert_chain(ending_in("side_hot", stacks), rf"{start};outer;side_hot")


@pytest.mark.parametrize("flags", [
    "-fuse-ld=mold",
    "-fuse-ld=gold",
    "-g -fno-asynchronous-unwind-tables",
])
def test_gives_the_same_stacks(tmp_path, data, flags):
    assert_chain_program(data, build(tmp_path, "gcc", CHAIN, *flags.split()))


def test_local_names_come_from_gnu_debugdata(tmp_path, data):
    program = build(tmp_path, "gcc", CHAIN)
    run("sh", "-ec", MINI_DEBUG_INFO, "sh", program, cwd=tmp_path)
    assert "inner_hot" not in run("nm", program).stdout
    stacks = record(data, "--", program, 2 * SPIN_MS)
    program.unlink()  # the names are in the recording
    assert_chain(ending_in("inner_hot", stacks.stacks()), rf"{MAIN};outer;middle;inner_hot")


@pytest.mark.parametrize("link", ["-static", "-pie"])
def test_musl_reaches_its_process_and_thread_entries(tmp_path, data, link):
    stacks = record(data, "--", build(tmp_path, "musl-gcc", CLOCK, link)).stacks()
    reading = [stack for stack in stacks if "read_clock" in stack.user]
    in_main = [stack for stack in reading if "main" in stack.user]
    assert_chain(in_main, r"_start;([^;]+;)*main;read_clock.*")
    assert_chain([stack for stack in reading if stack not in in_main],
                 r"(__clone;start|\[libc\.so\+\w+\];\[libc\.so\+\w+\]);read_clock.*")


@pytest.mark.parametrize("abi", ["-m64", "-m32"])
def test_the_vdso_has_its_own_names(tmp_path, data, abi):
    result = record(data, "--", build(tmp_path, "gcc", CLOCK, abi))
    rows = result.rows("dso,sym", dso="[vdso]")
    # The kernel exports few names: what the exports call has none, unless it is all that they do.
    names = {row["sym"] for row in rows if not row["sym"].startswith("[vdso+")}
    assert all(re.fullmatch(r"__vdso_clock_gettime(64)?|__kernel_vsyscall", name) for name in names)
    assert sum(row["samples"] for row in rows) >= MIN_SAMPLES
    export = "__vdso_clock_gettime" + ("64" if abi == "-m32" else "")
    stacks = [stack for stack in result.stacks() if export in stack.user]
    assert total(stacks) >= 0.8 * sum(row["samples"] for row in rows)
    libc = r"(\w*clock_gettime\w*;|\[libc[^;]*;)+"
    assert_chain(stacks, rf"(?!\[truncated).*;read_clock;{libc}{export}.*")
