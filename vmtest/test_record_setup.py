"""What `record` does on machines that lack something, and with a choice of CPUs and events."""

import os
import re
from pathlib import Path

import pytest
from guest import mounted, sysctl
from harness import SPIN_MS, WORKLOADS, descriptor_fields, record, record_argv, recording, run


def test_C_records_the_listed_cpus_only(tmp_path):
    script = f"taskset 1 ./spin-a {SPIN_MS} & taskset 2 ./spin-b {SPIN_MS}; wait"
    result = record(tmp_path / "data", "-C", 1, "-F", 199, "--", "sh", "-c", script, cwd=WORKLOADS)
    result.assert_spins("spin-b", "b_hot")
    assert "a_hot" not in result.leaves("spin-a")
    assert [row["cpu"] for row in result.rows("cpu")] == [1]


def has_counters():
    return any(Path("/sys/bus/event_source/devices").glob("cpu*/events/cpu-cycles"))


@pytest.mark.skipif(not has_counters(), reason="this guest has no hardware counters")
def test_cycles(tmp_path):
    result = record(tmp_path / "data", "-e", "cycles", "--", WORKLOADS / "spin-a", SPIN_MS)
    result.assert_spins("spin-a", "a_hot")


@pytest.mark.skipif(has_counters(), reason="this guest has hardware counters")
def test_cycles_without_counters_points_to_cpu_clock(tmp_path):
    error = record(tmp_path / "data", "-e", "cycles", "--", "true", status=1).log
    assert "cycles" in error and "cpu-clock" in error


def test_full_disk(tmp_path):
    with mounted(tmp_path / "small", "-t", "tmpfs", "-o", "size=64k", "small") as small:
        script = f"cat /dev/zero >{small}/filler 2>/dev/null; exec {WORKLOADS}/spin-a 3000"
        error = record(small / "data", "--", "sh", "-c", script, status=1).log
    assert str(small / "data") in error and re.search("No space left|disk is full", error)


def test_no_btf(tmp_path):
    with mounted(Path("/sys/kernel/btf"), "-t", "tmpfs", "empty"):
        error = record(tmp_path / "data", "--", "true", status=1).log
    assert "CONFIG_DEBUG_INFO_BTF" in error


def test_kernel_too_old(tmp_path):
    """An old kernel has no BTF, and this personality makes uname() say 2.6."""
    with mounted(Path("/sys/kernel/btf"), "-t", "tmpfs", "empty"):
        error = run("setarch", "--uname-2.6", *record_argv(tmp_path / "data", "--", "true"),
                    status=1).stderr
    assert "5.10" in error


def test_no_program_runs_for_other_system_calls(tmp_path, mappings):
    with sysctl("kernel/bpf_stats_enabled", 1), \
            recording(tmp_path / "data", "-a", "-F", 1, mappings=mappings) as result:
        before = sum(descriptor_fields(result.recorder.pid, "run_cnt"))
        for _ in range(20000):
            os.getppid()
        runs = sum(descriptor_fields(result.recorder.pid, "run_cnt")) - before
    print(f"{runs} runs of any program during 20000 calls")
    is_spared = mappings == "fentry" or not os.uname().release.startswith("5.10.")
    assert runs < 2000 if is_spared else runs >= 20000
