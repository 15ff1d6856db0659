"""`perf record -a`: our report against perf's, and a module's names from each of their sources."""

import os
from collections import Counter
from pathlib import Path

import pytest
from guest import hash_in_a_module, mounted
from harness import MIN_SAMPLES, WORKLOADS, background, read_until, run, truestack
from perf_reports import our_rows, perf_rows

MODULE = "[wp512]"


@pytest.fixture(scope="module")
def module_file():
    """perf walks the whole tree of modules, which takes minutes here, so it is left with one."""
    run("modprobe", "-a", "algif_hash", "wp512")
    original = Path(run("modinfo", "-n", "wp512").stdout.strip())
    contents = original.read_bytes()
    with mounted(Path("/lib/modules", os.uname().release), "-t", "tmpfs", "tmpfs") as tree:
        (tree / original.name).write_bytes(contents)
        yield tree / original.name


@pytest.fixture(scope="module")
def recorded(scratch, module_file):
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


def by_function(rows, wanted):
    counts = Counter()
    for (_, dso, sym), samples in rows.items():
        if wanted(dso, sym or ""):
            counts[sym] += samples
    return counts


def in_module(rows):
    """perf puts a module's functions in the kernel's object when it reads /proc/kcore."""
    return by_function(rows, lambda dso, sym: dso == MODULE or sym.startswith("wp512_"))


def test_counts_agree_with_perf_report(recorded, ours):
    theirs = perf_rows("perf", recorded)
    assert ours.total() == theirs.total()
    assert in_module(ours) == in_module(theirs), theirs
    assert sum(count for key, count in ours.items() if key[1] == MODULE) >= MIN_SAMPLES
    program = [by_function(rows, lambda dso, _: dso == "chain-pie") for rows in (ours, theirs)]
    assert program[0] == program[1] and program[0]["inner_hot"] >= MIN_SAMPLES
    kernel = [by_function(rows, lambda dso, _: dso[0] == "[") for rows in (ours, theirs)]
    print("only ours:", kernel[0] - kernel[1], "only perf's:", kernel[1] - kernel[0])
    # Where a function has aliases, perf may choose another.
    assert (kernel[0] & kernel[1]).total() > 0.8 * kernel[1].total()


def test_perf_names_the_module_in_our_export(recorded, ours, scratch):
    truestack("export", "-i", recorded, "--format", "perf", "-o", scratch / "exported")
    theirs = perf_rows("perf", scratch / "exported")
    assert in_module(theirs) == in_module(ours), theirs


def test_a_modules_file_gives_the_names_that_kallsyms_gives(recorded, ours, module_file):
    assert None not in in_module(ours)
    hidden = module_file.rename(module_file.with_name("hidden"))
    assert in_module(our_rows(recorded)) == in_module(ours), "from kallsyms alone"
    hidden.rename(module_file)
    run("rmmod", "wp512")
    assert in_module(our_rows(recorded)) == in_module(ours), "from the file alone"
