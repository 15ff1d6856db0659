"""
Recordings made on 6.12 and read on 6.1. The first boot leaves its files in /run/vmtest; the
second finds them where `vmtest/run 6.12 --out build/results/vm-6.12` has put them.
"""

import functools
import json
import os
import shutil
from pathlib import Path

import pytest
from guest import WHOLE_MACHINE
from harness import CHECKOUT, MIN_SAMPLES, TRUESTACK, record, run, truestack
from store import FIXTURES, build, build_id, entries, hot_lines, isolate, members

RELEASE = os.uname().release
OUTGOING = Path("/run/vmtest/travel")
ARRIVED = CHECKOUT / "build/results/vm-6.12/travel"
MODULE, FUNCTION = "[wp512]", "wp512_process_buffer"

first_boot = pytest.mark.skipif(not RELEASE.startswith("6.12."), reason="the part for 6.12")
second_boot = pytest.mark.skipif(not RELEASE.startswith("6.1."), reason="the part for 6.1")


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    return isolate(monkeypatch, tmp_path)


@pytest.fixture(scope="module")
def hasher(scratch):
    """A program in this boot's /tmp that spends its time in a compressed module, then in a_hot."""
    run("modprobe", "-a", "algif_hash", "wp512")
    assert run("modinfo", "-n", "wp512").stdout.endswith(".ko.xz\n")
    OUTGOING.mkdir(exist_ok=True)
    return build(scratch / "hasher", "a", FIXTURES / "hash.c")


@pytest.fixture
def arrived():
    if not ARRIVED.exists():
        pytest.skip("nothing to read: run `scripts/test vm-6.12 vm-6.1`")
    return ARRIVED


def names(path, *args, sort="comm,dso,sym"):
    report = truestack("report", "-i", path, "--sort", sort, "--format", "json", *args).stdout
    return {tuple(row[key] for key in sort.split(",")): row["samples"]
            for row in json.loads(report)["rows"]}


def stacks(path):
    return truestack("export", "--format", "folded", "--no-inline", "--comm", "hasher",
                     "-i", path).stdout


def in_kernel(rows):
    return {key: count for key, count in rows.items() if key[0] in (MODULE, "[kernel.kallsyms]")}


@first_boot
def test_record_and_pack(hasher):
    data = record(OUTGOING / "truestack.data", *WHOLE_MACHINE, "--", hasher).path
    rows = names(data)
    assert rows["hasher", MODULE, FUNCTION] >= MIN_SAMPLES
    (OUTGOING / "names").write_text(repr(sorted(rows.items())))
    (OUTGOING / "stacks").write_text(stacks(data))
    truestack("archive", "-i", data, "-o", OUTGOING / "archive.tar.gz")
    assert members(OUTGOING / "archive.tar.gz") >= {
        ("binary", "hasher"), ("binary", MODULE), ("kallsyms", "[kernel.kallsyms]")}


@second_boot
def test_the_same_names_on_another_kernel(arrived):
    assert repr(sorted(names(arrived / "truestack.data").items())) == \
        (arrived / "names").read_text()
    assert stacks(arrived / "truestack.data") == (arrived / "stacks").read_text()
    assert f"{FUNCTION}_[k]" in (arrived / "stacks").read_text()


@second_boot
def test_source_lines_from_the_archive_alone(arrived, tmp_path):
    for path in (TRUESTACK, arrived / "truestack.data", arrived / "archive.tar.gz"):
        shutil.copy(path, tmp_path)
    lines = functools.partial(hot_lines, program="/truestack", prefix=["chroot", tmp_path])
    assert not lines("/truestack.data")[0]
    assert lines("/archive.tar.gz")[0] == {"a.c:102"}


@first_boot
def test_perf_record_and_perf_archive(hasher):
    run("perf", "record", "-a", "-e", "cpu-clock", "-F", 199, "--no-bpf-event",
        "-o", "perf.data", hasher)
    run("perf", "archive")
    report = run("perf", "report", "-i", "perf.data", "--stdio", "-q", "-t", "\t", "--comm",
                 "hasher", "-F", "sample,dso,sym", "--dso", f"{MODULE},[kernel.kallsyms]").stdout
    assert FUNCTION in report
    (OUTGOING / "perf.report").write_text(report)
    for name in ("perf.data", "perf.data.tar.bz2"):
        shutil.copy(name, OUTGOING)


@second_boot
def test_perfs_files_name_the_other_kernel(arrived):
    run("modprobe", "wp512")
    ask = functools.partial(names, arrived / "perf.data", "--comm", "hasher", sort="dso,sym")
    before = in_kernel(ask())
    assert before and all(symbol.startswith("[") for _, symbol in before), before

    truestack("cache", "import", arrived / "perf.data.tar.bz2")
    after = in_kernel(ask())
    fields = [line.split("\t") for line in (arrived / "perf.report").read_text().splitlines()
              if line.strip()]
    perfs = {(dso.strip(), symbol.split()[1]): int(count) for count, dso, symbol in fields}
    assert after[MODULE, FUNCTION] == perfs[MODULE, FUNCTION] >= MIN_SAMPLES
    # Of several names for one address, perf may choose another.
    agreed = sum(count for key, count in perfs.items()
                 if key[0] != MODULE and after.get(key) == count)
    assert agreed >= 0.7 * sum(count for key, count in perfs.items() if key[0] != MODULE) > 0
    assert not any(symbol.startswith("[") for _, symbol in after), after


def test_a_containers_program_is_saved_and_the_hosts_libc_is_not(tmp_path):
    shutil.copy(CHECKOUT / "build/workloads/spin-b", "program")
    inside = CHECKOUT / "build/workloads/spin-a"
    record("data", "-F", 199, "--", "unshare", "--mount", "sh", "-c",
           f"mount -t tmpfs container {tmp_path}; cp {inside} {tmp_path}/program; "
           f"exec {tmp_path}/program 150")
    assert [(entry["build_id"], entry["kind"]) for entry in entries()] == \
        [(build_id(inside), "mapped")]
