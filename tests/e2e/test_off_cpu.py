"""Where threads wait, and for how long."""

import pytest
from harness import Recording, record, record_argv, run
from waiting_time import WAITER, blocked_s, check_blocked_throughout, check_seventy_thirty, timed


def test_seventy_percent_asleep_and_thirty_spinning(data):
    check_seventy_thirty(data)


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
