"""Known call chains, without frame pointers, come out frame for frame."""

import re

import pytest
from harness import MIN_SAMPLES, SPIN_MS, WORKLOADS, record, total

# The C library's local functions have names only where its debug file is installed.
LIBC = r"(?:;(?:\[libc\.so\.6\+0x[0-9a-f]+\]|(?:_|[mq]sort|raise|gsignal|pthread_)[\w.]*))+"
MAIN = rf"_start{LIBC};main"
SCENARIO = rf"{MAIN};run_scenarios;run_scenario"
THREAD = r"(?:(?:\[libc\.so\.6\+0x[0-9a-f]+\]|\w*clone3?|start_thread);){2}"

CHAINS = {
    "qsort": rf"{SCENARIO};sort{LIBC};compare;leaf_hot",
    "signal": rf"{SCENARIO};on_signal;interrupted{LIBC};handler;leaf_hot",
    "altstack": rf"{SCENARIO};on_altstack;interrupted{LIBC};handler;leaf_hot",
    "realigned": rf"{SCENARIO};realigned;leaf_hot",
    "deep": rf"{SCENARIO};deep(?:;recurse){{1000}};leaf_hot",
    "big-frame": rf"{SCENARIO};big_frame;leaf_hot",
    "untouched": rf"{SCENARIO};untouched;leaf_hot",
    "thread": rf"{THREAD}thread_main;big_frame;leaf_hot",
}


def assert_chain(stacks, pattern):
    assert total(stacks) >= MIN_SAMPLES
    for stack in stacks:
        assert re.fullmatch(pattern, ";".join(stack.user))


def ending_in(leaf, stacks):
    return [stack for stack in stacks if stack.user[-1:] == [leaf]]


@pytest.fixture(scope="module")
def hard(tmp_path_factory):
    return record(tmp_path_factory.mktemp("stacks") / "data", "--", WORKLOADS / "stacks", *CHAINS,
                  "edges", "plt", "openssl", "too-deep", "syscall", "page-fault")


@pytest.mark.parametrize("link", ["pie", "no-pie", "static", "static-pie", "m32", "lld"])
def test_every_way_of_linking_gives_the_same_stacks(data, link):
    stacks = record(data, "--", WORKLOADS / f"chain-{link}", 2 * SPIN_MS).stacks()
    assert_chain(ending_in("inner_hot", stacks), rf"{MAIN};outer;middle;inner_hot")
    assert_chain(ending_in("side_hot", stacks), rf"{MAIN};outer;side_hot")
    assert total(s for s in stacks if "outer" in s.user) >= 0.95 * total(stacks)


@pytest.mark.parametrize("name", CHAINS)
def test_whole_chain(hard, name):
    hard.assert_spins(name, "leaf_hot")
    assert_chain(ending_in("leaf_hot", hard.stacks(name)), CHAINS[name])


def test_prologue_epilogue_and_frameless_leaf_skip_no_caller(hard):
    stacks = hard.stacks("edges")
    assert_chain(ending_in("saves_registers", stacks), rf"{SCENARIO};edges;saves_registers")
    assert_chain(ending_in("frameless", stacks), rf"{SCENARIO};edges;saves_registers;frameless")


def test_plt_stub_skips_no_caller(hard):
    stacks = hard.stacks("plt")
    stub = r"tiny@plt|\[stacks\+0x[0-9a-f]+\]"
    in_stub = [stack for stack in stacks if stack.user and re.fullmatch(stub, stack.user[-1])]
    assert_chain(in_stub + ending_in("tiny", stacks), rf"{SCENARIO};through_plt;(?:tiny|{stub})")
    assert in_stub
    assert not ending_in("_init", stacks)


def test_openssl_assembly(hard):
    stacks = hard.stacks("openssl")
    inside = [stack for stack in stacks if stack.user and stack.user[-1].startswith("[libcrypto")]
    assert_chain(inside, rf"{SCENARIO};digest;.*|_start;.*;exit;.*")
    assert total(inside) >= 0.8 * total(stacks)


@pytest.mark.parametrize("name, chain, kernel_frame", [
    ("syscall", r"in_syscall;\w*read", "vfs_read_[k]"),
    ("page-fault", "in_fault", "handle_mm_fault_[k]"),
])
def test_kernel_frames_sit_on_the_whole_user_chain(hard, name, chain, kernel_frame):
    # Starting and ending a process takes a few page faults too.
    stacks = [stack for stack in hard.stacks(name) if kernel_frame in stack.kernel]
    right = [s for s in stacks if re.fullmatch(rf"{SCENARIO};{chain}", ";".join(s.user))]
    assert total(right) >= max(MIN_SAMPLES, total(stacks) - 2), stacks
    assert all(stack.user[0] == "_start" for stack in stacks)


def test_stack_beyond_the_limit_is_marked_and_counted(hard):
    assert_chain(ending_in("leaf_hot", hard.stacks("too-deep")), r"\[truncated\];too_deep;leaf_hot")
    marked = total(stack for stack in hard.stacks() if stack.user[:1] == ["[truncated]"])
    assert hard.stats()["truncated_stacks"] == marked


def test_stack_limit_sets_where_stacks_are_cut(data):
    result = record(data, "--stack-limit", "32K", "--", WORKLOADS / "stacks", "big-frame", "deep")
    assert_chain(ending_in("leaf_hot", result.stacks("big-frame")),
                 r"\[truncated\];big_frame;leaf_hot")
    assert_chain(ending_in("leaf_hot", result.stacks("deep")), CHAINS["deep"])
