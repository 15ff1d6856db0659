"""A recorder that is killed, and a profiled user who works against it."""

import json
import shutil
import subprocess
import time

import pytest
from harness import (MIN_SAMPLES, TIME_LIMIT_S, WORKLOADS, Recording, background, descriptor_fields,
                     read_until, record, record_argv, total)


def is_loaded(program):
    return not subprocess.run(["/usr/sbin/bpftool", "prog", "show", "id", str(program)],
                              capture_output=True).returncode


def test_kill_9_loses_only_the_last_moments_and_leaves_no_program(data):
    with background(WORKLOADS / "spin-a", 1000 * TIME_LIMIT_S) as target, \
            background(*record_argv(data, "-p", target.pid), stderr=subprocess.PIPE) as recorder:
        read_until(recorder.stderr, "Recording")
        time.sleep(3.5)
        programs = set(descriptor_fields(recorder.pid, "prog_id"))
        assert programs and all(map(is_loaded, programs))
        recorder.kill()
        killed_ns = time.monotonic_ns()
    result = Recording(data)
    result.assert_spins("spin-a", "a_hot")
    stats = result.stats()
    assert not stats["finished"]
    assert killed_ns - stats["start_ns"] - stats["duration_ns"] < 2e9
    deadline = time.monotonic() + 20
    while any(map(is_loaded, programs)):
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize("scenario, reason", [
    ("truncated", "file_changed"), ("rewritten", "file_changed"), ("malformed", "bad_elf"),
    ("looping-stack", "anonymous")])
def test_hostile_process_is_unnamed_with_the_reason(public, scenario, reason):
    for name in ("hostile", "liba.so", "libb.so"):
        shutil.copy(WORKLOADS / name, public)
    result = record(public / "data", "--user", "nobody", "--", "./hostile", scenario, cwd=public)
    stacks = result.stacks(scenario)
    assert total(stacks) >= MIN_SAMPLES
    assert "a_hot" not in json.dumps(stacks)
    assert max(len(stack.user) for stack in stacks) < 50
    assert result.stats()["unnamed_frames"][reason] >= MIN_SAMPLES


def test_file_that_loads_slowly_costs_its_own_names_and_no_samples(public):
    """Its 128 MB of samples are more than the queue and the ring hold."""
    result = record(public / "data", "--ring-size", "64M", "--", WORKLOADS / "hostile", "slow-file",
                    cwd=public)
    assert result.stats()["lost_samples"] == 0
    assert result.stats()["unnamed_frames"]["file_unreadable"] >= MIN_SAMPLES
