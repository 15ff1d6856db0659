"""
Recordings made on 6.12 and read on 6.1. The first boot leaves its files in /run/vmtest; the
second finds them where `vmtest/run 6.12 --out build/results/vm-6.12` has put them.
"""

import functools
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from guest import WHOLE_MACHINE
from harness import CHECKOUT, MIN_SAMPLES, TRUESTACK, WORKLOADS, record, run, truestack
from store import build_id, entries, hot_lines, isolate, members

RELEASE = os.uname().release
OUTGOING = Path("/run/vmtest/travel")
ARRIVED = CHECKOUT / "build/results/vm-6.12/travel"
KERNEL = "[kernel.kallsyms]"
IN_MODULE = ("hasher", "[wp512]", "wp512_process_buffer")
IN_KERNEL = ("hasher", KERNEL, "chacha_permute")

pytestmark = pytest.mark.core
first_boot = pytest.mark.kernel("6.12")
second_boot = pytest.mark.kernel("6.1")


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    return isolate(monkeypatch, tmp_path)


@pytest.fixture(scope="module")
def hasher(scratch):
    """A program in this boot's /tmp that spins in a compressed module, the kernel and itself."""
    run("modprobe", "-a", "algif_hash", "wp512")
    OUTGOING.mkdir(exist_ok=True)
    return shutil.copy(WORKLOADS / "hasher", scratch)


@pytest.fixture
def arrived():
    if not ARRIVED.exists():
        pytest.skip("nothing to read: run `scripts/test vm-6.12 vm-6.1`")
    return ARRIVED


def with_few_files(script):
    """Emulation makes packing slow, so the script sees one module and no large bystanders."""
    shutil.copy(f"/lib/modules/{RELEASE}/kernel/crypto/wp512.ko.xz", ".")
    shutil.copy(TRUESTACK, ".")
    run("unshare", "--mount", "sh", "-ec", f"""
        mkdir modules; mv wp512.ko.xz modules; echo wp512.ko.xz: >modules/modules.dep
        busybox mount --bind modules /lib/modules/{RELEASE}
        [ ! -d /usr/lib/debug ] || busybox mount --bind modules /usr/lib/debug
        for large in {TRUESTACK} {sys.executable}; do busybox mount --bind /dev/null $large; done
        {script}""")


def names(path):
    rows = json.loads(truestack("report", "-i", path, "--format", "json").stdout)["rows"]
    return {(row["comm"], row["dso"], row["sym"]): row["samples"] for row in rows}


def named(rows):
    return sorted(row for row in rows.items() if not row[0][2].startswith("["))


@first_boot
def test_record_and_pack(hasher):
    data = record("truestack.data", *WHOLE_MACHINE, "--", hasher).path
    rows = names(data)
    assert rows[IN_MODULE] >= MIN_SAMPLES and rows[IN_KERNEL] > 0
    (OUTGOING / "names").write_text(repr(sorted(rows.items())))
    with_few_files(f"./truestack archive -o archive.tar.gz; cp {data} archive.tar.gz {OUTGOING}")
    assert members("archive.tar.gz") >= {("binary", "hasher"), ("binary", "[wp512]"),
                                         ("kallsyms", KERNEL)}


@second_boot
def test_the_same_names_on_another_kernel(arrived):
    rows = names(arrived / "truestack.data")
    assert repr(sorted(rows.items())) == (arrived / "names").read_text()


@second_boot
def test_source_lines_from_the_archive_alone(arrived, tmp_path):
    for path in (TRUESTACK, arrived / "truestack.data", arrived / "archive.tar.gz"):
        shutil.copy(path, tmp_path)
    lines = functools.partial(hot_lines, program="/truestack", prefix=["chroot", tmp_path])
    assert not lines("/truestack.data")[0]
    assert lines("/archive.tar.gz")[0] == {"a.c:102"}


@first_boot
def test_perf_record_and_perf_archive(hasher):
    with_few_files(f"""
        perf record -a -e cpu-clock -F 199 --no-bpf-event -o perf.data {hasher}
        BZIP2=-1 perf archive
        cp perf.data perf.data.tar.bz2 {OUTGOING}""")
    assert list(Path(".debug").glob("*kernel.kallsyms*/*/kallsyms"))


@second_boot
def test_perfs_files_name_the_other_kernel(arrived):
    """This kernel has both functions too, at other addresses."""
    run("modprobe", "wp512")
    before = names(arrived / "perf.data")
    assert not [key for key, _ in named(before) if key[1] in (KERNEL, "[wp512]")]

    truestack("cache", "import", arrived / "perf.data.tar.bz2")
    after = names(arrived / "perf.data")
    assert after[IN_MODULE] >= MIN_SAMPLES and after[IN_KERNEL] > 0
    assert after["hasher", "hasher", "a_hot"] > 0
    in_module = {key: count for key, count in after.items() if key[1] == "[wp512]"}
    assert all(key[2].startswith("wp") for key in in_module), in_module


@first_boot
def test_a_containers_program_is_saved_and_the_hosts_libc_is_not(tmp_path):
    inside = WORKLOADS / "spin-a"
    shutil.copy(WORKLOADS / "chain-pie", "program")
    record("data", "-F", 199, "--", "unshare", "--mount", "sh", "-c",
           f"mount -t tmpfs container {tmp_path}; cp {inside} {tmp_path}/program; "
           f"exec {tmp_path}/program 150")
    assert [(entry["build_id"], entry["kind"]) for entry in entries()] == \
        [(build_id(inside), "mapped")]
