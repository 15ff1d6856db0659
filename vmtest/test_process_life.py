"""Hard lives of processes that start during the recording, under each source of mappings."""

import json

import pytest
from harness import MIN_SAMPLES, SPIN_MS, WORKLOADS, record, total

pytestmark = [pytest.mark.core_with_fentry, pytest.mark.peers_with_tracepoints]

# An exec is slow under emulation, so the host tests take this to 10,000.
THREAD_EXECS = 50
REUSED_PID = 20000
HZ = 499
SCRIPT = f"""
./first {SPIN_MS} ./second
./life rename-other exec-fails parent-exits parent-execs vfork posix-spawn leader-exits odd-names
./remap swap anon-reuse cut-munmap cut-mprotect cut-fixed cut-mremap dontneed huge-text
./chain-m32 {2 * SPIN_MS}
./thread-exec {THREAD_EXECS} "$1/last-exec" {SPIN_MS}
./life short-lives
for program in earlier later; do
    echo {REUSED_PID - 1} >/proc/sys/kernel/ns_last_pid
    "$1/$program" {SPIN_MS}
done
"""


@pytest.fixture(scope="module")
def life(folder, mappings):
    for name, program in (("last-exec", "spin-b"), ("earlier", "spin-a"), ("later", "spin-b")):
        (folder / name).symlink_to(WORKLOADS / program)
    return record(folder / "data", "-F", HZ, "--", "sh", "-ec", SCRIPT, "sh", folder,
                  mappings=mappings, cwd=WORKLOADS)


def naming_events(life, pid):
    return [(event["type"], event["comm"]) for event in life.events(pid=pid) if "comm" in event]


def test_no_event_is_lost(life):
    assert life.stats()["lost_events"] == 0


def test_exec_replaces_and_rename_keeps(life):
    life.assert_spins("first", "first_hot")
    life.assert_spins("second", "second_hot")
    life.assert_spins("third", "second_hot")
    assert naming_events(life, life.pid_of("third")) == \
        [("EXEC", "first"), ("EXEC", "second"), ("COMM", "third")]


def test_thread_renamed_by_another(life):
    (event,) = life.events(type="COMM", comm="renamed")
    assert event["tid"] != event["pid"]
    life.assert_spins("renamed", "worker_hot")
    life.assert_spins("rename-other", "leader_hot")


def test_failed_exec_changes_nothing(life):
    assert naming_events(life, life.pid_of("exec-fails")) == [("COMM", "exec-fails")]
    life.assert_spins("exec-fails", "leader_hot")


@pytest.mark.parametrize("comm", ["parent-exits", "parent-execs"])
def test_forked_child_keeps_name_and_symbols(life, comm):
    life.assert_spins(comm, "child_hot")


@pytest.mark.parametrize("comm", ["vfork", "posix-spawn"])
def test_exec_of_a_child_that_shared_memory_leaves_the_parent_alone(life, comm):
    life.assert_spins(comm, "leader_hot")
    (fork,) = life.events(type="FORK", ppid=life.pid_of(comm))
    assert life.rows("pid,comm,sym", pid=fork["pid"], comm="spin-b", sym="b_hot")


def test_exec_by_a_thread_keeps_the_pid(life):
    pid = life.pid_of("thread-exec")
    assert naming_events(life, pid) == \
        [("EXEC", "thread-exec")] * THREAD_EXECS + [("EXEC", "last-exec")]
    assert {event["tid"] for event in life.events(type="EXEC", pid=pid)} == {pid}
    life.assert_spins("last-exec", "b_hot")


def test_worker_keeps_its_symbols_when_the_leader_exits(life):
    life.assert_spins("leader-exits", "worker_hot")


def test_two_programs_with_one_pid(life):
    assert life.pid_of("earlier") == life.pid_of("later")
    life.assert_spins("earlier", "a_hot")
    life.assert_spins("later", "b_hot")


def test_200_short_processes_have_whole_named_stacks(life):
    assert len(life.events(type="EXEC", comm="spin-a")) == 200
    # An emulated CPU can stall through a whole 20 ms life, which then has no sample at all.
    assert len(life.rows("pid,comm,sym", comm="spin-a", sym="a_hot")) >= 190
    assert not life.rows("comm,dso", comm="spin-a", dso="[unknown]")
    stacks = [stack for stack in life.stacks("spin-a") if stack.user]
    assert total(s for s in stacks if s.user[0] != "[truncated]") >= 0.99 * total(stacks)
    assert {(stack.user[0], stack.user[-2]) for stack in stacks if stack.user[-1] == "a_hot"} == \
        {("_start", "main")}


def test_32_bit_process(life):
    life.assert_spins("chain-m32", "inner_hot", "side_hot")
    assert {(stack.user[0], *stack.user[-4:-1]) for stack in life.stacks("chain-m32")
            if stack.user[-1:] == ["inner_hot"]} == {("_start", "main", "outer", "middle")}


def test_library_that_takes_the_address_of_another(life):
    life.assert_spins("swap-a", "a_hot")
    life.assert_spins("swap-b", "b_hot")
    # A guest that loses its CPU misses ticks, which are counted for the whole recording.
    missed = life.stats()["missed_ticks"]
    for comm, function, seconds in ("swap-a", "a_hot", 1), ("swap-b", "b_hot", 2):
        assert 0.85 * seconds * HZ - missed <= life.leaves(comm)[function] <= 1.15 * seconds * HZ


def test_anonymous_code_at_the_address_of_an_unmapped_library(life):
    life.assert_spins("anon-reuse", "a_hot")
    assert total(life.stacks("anon-code")) >= MIN_SAMPLES
    assert not [name for name in life.leaves("anon-code") if "a_hot" in name or "liba" in name]
    assert life.events(type="MMAP", pid=life.pid_of("anon-code"), path="//anon")


@pytest.mark.parametrize("comm, middle", [
    ("cut-munmap", []),
    ("cut-mprotect", ["middle_hot"]),
    ("cut-fixed", ["b_hot"]),
    ("cut-mremap", ["middle_hot"]),
])
def test_offsets_stay_right_on_both_sides_of_a_cut(life, comm, middle):
    life.assert_spins(comm, "left_hot", *middle, "right_hot")


def test_madv_dontneed_keeps_the_names(life):
    life.assert_spins("dontneed", "left_hot", "middle_hot")


def test_text_copied_onto_huge_pages_is_right_or_unnamed(life):
    life.assert_spins("huge-text", "middle_hot")
    leaves = life.leaves("huge-copy")
    assert leaves.total() >= MIN_SAMPLES
    assert {name for name in leaves if name.endswith("_hot")} <= {"middle_hot"}


def test_odd_thread_names_leave_every_output_well_formed(life):
    for folded in ("a b", "[x 0]", "a_b", "a) R 1", "new_line"):
        life.assert_spins(folded, "worker_hot")
    names = {row["comm"] for row in life.rows("pid,comm,sym", pid=life.pid_of("odd-names"),
                                              sym="worker_hot")}
    (cut,) = names - {"a b", "[x 0]", "a;b", "a) R 1", "new\nline"}
    assert len(names) == 6 and cut.startswith("cut-in-utf8-..")
    assert names <= {event["comm"] for event in life.events(type="COMM")}

    report = json.loads(life.read("report", "--sort", "pid,comm,sym", "--format", "json"))
    assert sum(row["samples"] for row in report["rows"]) == report["samples"]
    assert report["samples"] == total(life.stacks())
    for text in (life.read("report", "--sort", "comm"), life.read("report", "--tasks"),
                 life.read("events")):
        assert "a) R 1" in text and "new\nline" not in text
