"""A storm of execs and library swaps, in which a stale mapping would give the other's name."""

import signal
import time

from harness import MIN_SAMPLES, WORKLOADS, total

# Without address randomization a_hot and b_hot have one address.
STORM = ("setarch", "-R", "sh", "-c", f"""
    cd {WORKLOADS}; echo ready; read go
    echo | ./remap churn >/dev/null &
    (while :; do ./spin-a 2 ./spin-b 2 ./spin-a 2 ./spin-b 2; done) &
    ./first 100000000""")


def run_storm(storm, recorder, stop_s, rest_s):
    """Runs a waiting STORM, with the recorder stopped for a part of it."""
    storm.stdin.write(b"\n")
    time.sleep(1)
    if stop_s:
        recorder.send_signal(signal.SIGSTOP)
        time.sleep(stop_s)
        recorder.send_signal(signal.SIGCONT)
    time.sleep(rest_s)


def assert_no_wrong_name(result):
    for comm, function in (("spin-a", "a_hot"), ("spin-b", "b_hot"), ("churn-a", "a_hot"),
                           ("churn-b", "b_hot"), ("first", "first_hot")):
        hot = {frame for stack in result.stacks(comm) for frame in stack.user if "_hot" in frame}
        assert hot == {function}, (comm, hot, result.stats())


def assert_recovered(result):
    """The stream told of the lost events, and the process that lived through it has names again."""
    stats = result.stats()
    lost = result.events(type="LOST", reason="events_ring_full")
    assert sum(event["count"] for event in lost) == stats["losses"]["events_ring_full"] > 0
    pid = result.pid_of("churn-a")
    stale = result.events(type="LOST", reason="stale", pid=pid)[0]
    assert any(event["time_ns"] > stale["time_ns"]
               for event in result.events(type="MMAP", pid=pid, synthesized=True))
    after = result.stacks(None, f"--pid={pid}", f"--time={stale['time_ns'] / 1e9:.6f},")
    assert total(s for s in after
                 if s.user[:1] == ["_start"] and s.user[-1].endswith("_hot")) >= MIN_SAMPLES
