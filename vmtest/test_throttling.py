"""Ticks that the kernel's limit on the sample rate takes away are counted."""

import json
from pathlib import Path

import pytest
from harness import WORKLOADS, record, truestack

pytestmark = pytest.mark.core
LIMIT = Path("/proc/sys/kernel/perf_event_max_sample_rate")
HZ, SPIN_MS = 1000, 3000


def test_throttled_ticks_are_counted_and_diff_makes_up_for_them(tmp_path):
    usual, spin = LIMIT.read_text(), f"exec {WORKLOADS}/spin-a {SPIN_MS}"
    plain = record(tmp_path / "plain", "-F", HZ, "--", "sh", "-c", spin)
    try:
        slowed = record(tmp_path / "slowed", "-F", HZ, "--", "sh", "-c",
                        f"echo 250 >{LIMIT}; {spin}")
    finally:
        LIMIT.write_text(usual)
    stats = slowed.stats()
    # Older kernels let two samples through in each tick of 4 ms, which is half of them.
    assert stats["samples"] < 0.6 * SPIN_MS
    assert stats["samples"] + stats["missed_ticks"] == pytest.approx(SPIN_MS, rel=0.2)
    done = truestack("diff", "--format", "json", plain.path, slowed.path)
    total = json.loads(done.stdout)["events"][0]["total"]
    assert total["after"] == pytest.approx(total["before"], rel=0.2)
    assert "scaled up" in done.stderr
