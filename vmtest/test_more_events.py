"""Each kernel's way with wall time, tracepoints, probes and the heap."""

import json
import os
from pathlib import Path

import pytest
from harness import record

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"


@pytest.mark.core
def test_wall_time_tracepoints_and_probes(tmp_path):
    probe = f"uprobe:{LIBC}:clock_nanosleep"
    result = record(tmp_path / "data", "--wall", "-F", 99, "-e", f"sched:sched_switch,{probe}",
                    "--", "/usr/bin/python3", "-c",
                    "import time\nfor _ in range(5): time.sleep(0.1)")
    assert sum(stack.samples for stack in result.stacks(None, "--event", probe)) == 5
    assert sum(stack.samples for stack in result.stacks(None, "--event", "sched:sched_switch")) >= 5
    assert result.stacks(None, "--event", "run-queue")


@pytest.mark.core
def test_the_heap(tmp_path):
    script = "import ctypes; ctypes.CDLL(None).malloc(7000000)"
    if os.uname().release.startswith("5.10."):
        assert "5.15" in record(tmp_path / "data", "--alloc", "--", "true", status=1).log
        return
    result = record(tmp_path / "data", "--alloc", "--", "/usr/bin/python3", "-Sc", script)
    assert max(stack.samples for stack in result.stacks(None, "--event", "live")) == 7000000


def test_throttling_is_told_from_contention(tmp_path):
    cgroup = Path("/sys/fs/cgroup/limited")
    cgroup.mkdir(exist_ok=True)
    (cgroup.parent / "cgroup.subtree_control").write_text("+cpu")
    (cgroup / "cpu.max").write_text("20000 100000")
    script = f"echo $$ >{cgroup}/cgroup.procs; exec timeout 3 sh -c 'while :; do :; done'"
    result = record(tmp_path / "data", "--wall", "-F", 99, "--", "sh", "-c", script, status=124)
    queued = [row for row in json.loads(result.read("report", "--format", "json"))["waits"]
              if row["event"] == "run-queue"]
    assert sum(row["ns"] for row in queued if row["kind"] == "throttled") > \
        max(1.5e9, 0.8 * sum(row["ns"] for row in queued))


def test_the_heap_of_the_whole_machine_is_refused(tmp_path):
    assert "-p or -G" in record(tmp_path / "data", "--alloc", "-a", "--duration", 1, status=2).log
