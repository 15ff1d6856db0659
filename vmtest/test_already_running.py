"""What is there before the recording starts, under each source of mappings."""

import contextlib
import time
from pathlib import Path

import pytest
from guest import WHOLE_MACHINE, assert_found_running, set_next_pid, ten_threads
from harness import (MIN_SAMPLES, SPIN_MS, TIME_LIMIT_S, WORKLOADS, Recording, background, finish,
                     record_argv, recording, run, waiting)

SECOND_CPU = Path("/sys/devices/system/cpu/cpu1/online")
CHANGING = [("churn-a", "a_hot"), ("churn-b", "b_hot"), ("spin-a", "a_hot"), ("spin-b", "b_hot"),
            ("first", "first_hot")]
pytestmark = pytest.mark.peers_with_tracepoints


def wait_for_samples(path):
    """The processes are niced, so how long they need depends on the machine."""
    deadline = time.monotonic() + TIME_LIMIT_S / 4
    while time.monotonic() < deadline:
        time.sleep(2)
        sampled = {(row["comm"], row["sym"]) for row in Recording(path).rows("comm,sym")
                   if row["samples"] >= MIN_SAMPLES}
        if sampled >= set(CHANGING):
            return


def wait_for_exit_of_leader(pid):
    """pthread_join returns before the leader has let go of its memory."""
    deadline = time.monotonic() + TIME_LIMIT_S
    while Path(f"/proc/{pid}/maps").read_text():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def running(folder, mappings):
    execs = [WORKLOADS / "spin-a", 20, WORKLOADS / "spin-b", 20] * 500
    with contextlib.ExitStack() as alive:
        waiters = [alive.enter_context(process) for process in (
            ten_threads(9999, 10000), ten_threads(30000, 5000),
            waiting(WORKLOADS / "life", "leader-exits"))]
        wait_for_exit_of_leader(waiters[-1].pid)
        # Niced, so that they are at work all through the snapshot without slowing it much.
        churn = alive.enter_context(waiting("nice", WORKLOADS / "remap", "churn"))
        churn.stdin.close()
        forks = alive.enter_context(background(
            "nice", "sh", "-c", "while :; do ./first 20 ./spin-a 20; done", cwd=WORKLOADS))
        chain = alive.enter_context(background("nice", *execs))
        with recording(folder / "data", *WHOLE_MACHINE, mappings=mappings) as result:
            wait_for_samples(result.path)
            for process in (churn, forks, chain):
                assert process.poll() is None
                process.kill()
            finish(*waiters)
    return result


@pytest.mark.parametrize("pid, first_tid", [(9999, 10000), (30000, 5000)])
def test_leader_then_mappings_then_threads(running, pid, first_tid):
    assert_found_running(running, pid, first_tid)


def test_worker_whose_leader_exited_earlier_has_symbols(running):
    running.assert_spins("leader-exits", "worker_hot")


@pytest.mark.parametrize("comm, function", CHANGING)
def test_live_events_win_over_the_snapshot(running, comm, function):
    running.assert_spins(comm, function)


def test_cpu_that_comes_online_is_sampled(folder, mappings):
    SECOND_CPU.write_text("0")
    try:
        with recording(folder / "hotplug", *WHOLE_MACHINE, mappings=mappings) as result:
            SECOND_CPU.write_text("1")
            run("taskset", 2, WORKLOADS / "spin-a", 2000)
    finally:
        SECOND_CPU.write_text("1")
    (row,) = result.rows("cpu,sym", sym="a_hot")
    assert row["cpu"] == 1 and row["samples"] >= MIN_SAMPLES


def test_profiler_in_a_pid_namespace(folder, mappings):
    """The outside process has, outside, the number that `spin-a` has inside."""
    data = folder / "namespace"
    set_next_pid(25000)
    with waiting(WORKLOADS / "first", "-w", 1000 * TIME_LIMIT_S) as outside:
        script = f"""
            echo >/dev/fd/{outside.stdin.fileno()}
            echo {outside.pid - 1} >/proc/sys/kernel/ns_last_pid
            ./spin-a {2 * SPIN_MS} & echo $!; wait $!
            unshare --pid --fork ./spin-b {2 * SPIN_MS}"""
        argv = record_argv(data, *WHOLE_MACHINE, "--", "sh", "-ec", script, mappings=mappings)
        inside = int(run("unshare", "--pid", "--fork", "--mount-proc", *argv, cwd=WORKLOADS,
                         pass_fds=[outside.stdin.fileno()]).stdout)
    result = Recording(data)
    result.assert_spins("spin-a", "a_hot")
    result.assert_spins("spin-b", "b_hot")
    # The recorder's own threads take numbers too, now and then the one that was meant for spin-a.
    assert result.pid_of("spin-a") == inside
    assert inside + 2 <= result.pid_of("spin-b") < inside + 50
    (row,) = result.rows("pid,comm", comm="[outside]")
    assert row["pid"] == -1 and row["samples"] >= MIN_SAMPLES
    assert not result.stacks("first")
    assert not [name for name in result.leaves("[outside]") if name in ("a_hot", "b_hot")]
