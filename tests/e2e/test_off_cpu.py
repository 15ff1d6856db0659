"""Where threads wait, and for how long."""

import pytest
from harness import TRUESTACK, Recording, record, record_argv, run
from waiting_time import WAITER, blocked_s, check_blocked_throughout, check_seventy_thirty, timed


def test_seventy_percent_asleep_and_thirty_spinning(data):
    check_seventy_thirty(data)


def test_waits_whose_wake_up_is_not_seen_are_timed_or_counted(data, tmp_path):
    """A copy of the program listens at another tracepoint, so it sees no wake-up at all."""
    program = tmp_path / "truestack"
    program.write_bytes(
        TRUESTACK.read_bytes().replace(b"tp_btf/sched_wakeup", b"tp_btf/task_newtask"))
    program.chmod(0o700)
    run(program, *record_argv(data, "--off-cpu", "--", WAITER, "seventy-thirty")[1:])
    result = Recording(data)
    # The last of the 20 naps is followed by the exit. With the work between, 19 would take 1.9 s.
    assert blocked_s(result, "seventy-thirty", "long_nap") == pytest.approx(19 * 0.07, rel=0.2)
    assert result.stats()["lost_samples"] >= 1


def test_threads_that_stay_blocked_throughout(data):
    check_blocked_throughout(data)


def test_few_copies_stand_for_many_waits_without_bias(data):
    done = run(*record_argv(data, "--off-cpu", "--", WAITER, "many-waits"))
    result = Recording(data)
    result.log = done.stderr
    waits, seconds, samples = timed(result)
    long, short = (blocked_s(result, "many-waits", name) for name in ("long_nap", "short_nap"))
    assert waits == pytest.approx(int(done.stdout), rel=0.1)
    assert samples < waits / 2
    assert long + short == pytest.approx(seconds, rel=0.25)
    assert long / (long + short) == pytest.approx(0.75, abs=0.1)


def test_copies_are_bounded_on_a_pipe_ping_pong(data):
    result = record(data, "--off-cpu", "-F", 99, "--", WAITER, "ping-pong")
    waits, _, samples = timed(result)
    assert waits > 50000 and samples < waits / 50
    assert result.stats()["lost_samples"] == 0
