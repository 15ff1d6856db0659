"""Checks of `record --off-cpu` that run on the host and on every test kernel."""

import re
import time

import pytest
from harness import WORKLOADS, record, recording, total, waiting

WAITER = WORKLOADS / "waiter"


def blocked_s(result, comm, *chain):
    """Seconds that threads of this name spent blocked in whole stacks that hold this chain."""
    return total(it for it in result.stacks(comm, "--event=off-cpu")
                 if it.user[:1] != ["[truncated]"] and ";".join(chain) in ";".join(it.user)) / 1e6


def timed(result):
    """The waits that the kernel side timed, their seconds, and the samples taken of them."""
    found = re.search(r"Timed (\d+) waits of ([\d.]+) s in all; (\d+) samples", result.log)
    return int(found[1]), float(found[2]), int(found[3])


def check_seventy_thirty(path, mappings="tracepoints"):
    result = record(path, "--off-cpu", "-F", 499, "--", WAITER, "seventy-thirty", mappings=mappings)
    asleep = blocked_s(result, "seventy-thirty", "seventy_thirty", "long_nap", "nap")
    ticks = result.leaves("seventy-thirty")["work_hot"] + result.stats()["missed_ticks"]
    assert asleep / (asleep + ticks / 499) == pytest.approx(0.7, abs=0.05)
    assert not [stack for stack in result.stacks() if "work_hot" not in stack.user
                and stack.samples > 100], "blocked time must not show as CPU time"


def check_blocked_throughout(path, mappings="tracepoints"):
    with waiting(WAITER, "blocked") as process, \
            recording(path, "--off-cpu", "-p", process.pid, mappings=mappings) as result:
        time.sleep(2.5)
    whole_s = result.stats()["duration_ns"] / 1e9
    assert 2.5 <= blocked_s(result, "on-lock", "stay_blocked") <= whole_s
    assert 2.5 <= blocked_s(result, "blocked", "run_scenario", "blocked") <= whole_s
    assert all(any("futex" in frame for frame in stack.kernel)
               for stack in result.stacks("on-lock", "--event=off-cpu"))
    assert timed(result)[0] == 2
