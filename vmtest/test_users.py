"""A user as the target, and what needs tracefs."""

import shutil
import tempfile
from pathlib import Path

from guest import mounted
from harness import WORKLOADS, background, record, truestack


def test_u_takes_one_users_processes(tmp_path):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        theirs = shutil.copy(WORKLOADS / "spin-a", folder)
        with background(theirs, 10**8, user="nobody"), background(WORKLOADS / "spin-b", 10**8):
            result = record(tmp_path / "data", "-u", "nobody", "--duration", 1)
    result.assert_spins("spin-a", "a_hot")
    assert {event["comm"] for event in result.events() if "comm" in event} == {"spin-a"}


def test_tracefs_knows_the_category_of_any_tracepoint(tmp_path):
    with mounted(Path("/sys/kernel/tracing"), "-t", "tracefs", "tracefs"):
        error = truestack("record", "-e", "sched:cpu_idle", "true", status=2).stderr
        record(tmp_path / "data", "-e", "power:cpu_idle", "--", "true")
    assert "did you mean power:cpu_idle" in error
