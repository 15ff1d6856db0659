"""`perf record -a`: our report against perf's, and a module's names from each of their sources."""

from collections import Counter
from pathlib import Path

import pytest
from guest import hash_in_a_module, mounted
from harness import WORKLOADS, background, read_until, run, truestack
from perf_reports import our_rows, perf_rows

MODULE = "[wp512]"


@pytest.fixture(scope="module")
def recorded(scratch):
    run("modprobe", "-a", "algif_hash", "wp512")
    path = scratch / "perf.data"
    with background("perf", "record", "-a", "-g", "-N", "--no-bpf-event", "--buildid-mmap", "-e",
                    "cpu-clock", "-F", 199, "-o", path, "--", "sh", "-c",
                    "echo ready; cat") as perf:
        read_until(perf.stdout, "ready")
        run(WORKLOADS / "chain-pie", 200)
        hash_in_a_module("wp512")
        perf.stdin.close()
        assert perf.wait(120) == 0
    return path


@pytest.fixture(scope="module")
def ours(recorded):
    return our_rows(recorded)


def in_object(rows, dso):
    counts = Counter()
    for (_, name, sym), samples in rows.items():
        if name == dso:
            counts[sym] += samples
    return counts


def test_counts_agree_with_perf_report(recorded, ours):
    theirs = perf_rows("perf", recorded)
    assert ours.total() == theirs.total()
    for dso in "chain-pie", MODULE:
        assert in_object(ours, dso) == in_object(theirs, dso) and in_object(ours, dso).total() > 20
    kernel = [in_object(rows, "[kernel.kallsyms]") for rows in (ours, theirs)]
    # Where a function has aliases, perf may choose another.
    assert (kernel[0] & kernel[1]).total() > 0.8 * kernel[1].total()


def test_perf_names_the_module_in_our_export(recorded, ours, scratch):
    truestack("export", "-i", recorded, "--format", "perf", "-o", scratch / "exported")
    assert in_object(perf_rows("perf", scratch / "exported"), MODULE) == in_object(ours, MODULE)


def test_a_modules_file_gives_the_names_that_kallsyms_gives(recorded, ours):
    expected = in_object(ours, MODULE)
    assert None not in expected
    folder = Path(run("modinfo", "-n", "wp512").stdout.strip()).parent
    with mounted(folder, "-t", "tmpfs", "tmpfs"):
        assert in_object(our_rows(recorded), MODULE) == expected
    run("rmmod", "wp512")
    assert in_object(our_rows(recorded), MODULE) == expected
