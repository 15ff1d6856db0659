"""Files that real perf wrote, and real perf on the files that we write."""

import csv
import json
import os
import re
import signal
import struct
import subprocess
import time
from collections import Counter, defaultdict

import pytest
from harness import (CHECKOUT, TIME_LIMIT_S, TRUESTACK, WORKLOADS, Recording, background, record,
                     run, total, truestack)
from perf_builder import HOSTNAME, IN_USER, KERNEL, PerfFile, padded
from perf_reports import our_rows, perf_rows
from runtimes import record_runtime, tool

PUBLIC = CHECKOUT.parent / "shared/perfdata"
WORK = f"{WORKLOADS}/chain-pie 100; dd if=/dev/zero of=/dev/null count=50000 2>/dev/null"
SPIN_JS = CHECKOUT / "tests/fixtures/runtimes/spin.js"
CHAIN = ["main", "outer", "middle", "inner_hot"]


@pytest.fixture(scope="session")
def newest_perf():
    return run(CHECKOUT / "scripts/fetch-perf").stdout.strip()


@pytest.fixture(params=["installed", "newest"])
def perf(request, newest_perf, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return "perf" if request.param == "installed" else newest_perf


def perf_record(perf, path, *options):
    run(perf, "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", 999, *options, "-o", path,
        "--", "sh", "-c", WORK)
    return Recording(path)


def assert_same_rows(ours, theirs):
    """A function with aliases may go by another of them, so libc and the kernel agree by counts."""
    def per_object(rows):
        counts = defaultdict(list)
        for (comm, dso, sym), samples in rows.items():
            counts[comm, dso].append((sym if dso == "chain-pie" else "", samples))
        return {key: sum(samples for _, samples in found) if key[1] in ("dd", "dash")
                or key[1].startswith(("ld-", "libc.", "[vdso")) else sorted(found)
                for key, found in counts.items()}

    assert per_object(ours) == per_object(theirs)
    kernel = [{key for key in rows if key[1] == "[kernel.kallsyms]"} for rows in (ours, theirs)]
    assert len(kernel[0] & kernel[1]) > len(kernel[0]) / 2


def public_files():
    if not PUBLIC.is_dir():
        return [pytest.param(None, None, marks=pytest.mark.skip(reason=f"{PUBLIC} is absent"))]
    expected = defaultdict(dict)
    with open(PUBLIC / "EXPECTED.tsv") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            expected[row["file"]][row["comm"], row["dso"]] = int(row["samples"])
    return [pytest.param(name, rows, id=name) for name, rows in expected.items()]


@pytest.mark.parametrize("name, expected", public_files())
def test_public_files_and_their_copies_through_our_writer(name, expected, tmp_path):
    truestack("export", "-i", PUBLIC / name, "--format", "perf", "-o", tmp_path / "copy")
    for path in PUBLIC / name, tmp_path / "copy":
        found = Counter()
        for row in Recording(path).rows("comm,dso"):
            found[row["comm"], row["dso"]] += row["samples"]
        assert found == expected
        stats = Recording(path).stats()
        assert (stats["damaged_chunks"], stats["unknown_records"]) == (0, 0)
    assert Recording(PUBLIC / name).stats()["named_frames"] == 0, "none of its files is here"


@pytest.mark.parametrize("options", ["-g", "--call-graph dwarf", "-z -g", "--threads -g"])
def test_counts_agree_with_perf_report(perf, options, tmp_path):
    result = perf_record(perf, tmp_path / "data", *options.split())
    assert_same_rows(our_rows(result.path), perf_rows(perf, result.path))
    result.assert_spins("chain-pie", "inner_hot", "side_hot")
    if "dwarf" in options:
        spinning = [stack for stack in result.stacks() if stack.user[-1:] == ["inner_hot"]]
        assert all(stack.user[0] == "_start" and stack.user[-4:] == CHAIN for stack in spinning)


def test_a_32_bit_program_is_unwound(tmp_path):
    run("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", 999, "--call-graph",
        "dwarf", "-o", tmp_path / "data", WORKLOADS / "chain-m32", 100)
    spinning = [stack for stack in Recording(tmp_path / "data").stacks()
                if stack.user[-1:] == ["inner_hot"]]
    assert spinning and all(stack.user[0] == "_start" and stack.user[-4:] == CHAIN
                            for stack in spinning)


def test_straight_from_perfs_pipe():
    folded = run("sh", "-c", f"perf record --no-bpf-event -e cpu-clock --call-graph dwarf -o - "
                 f"{WORKLOADS}/chain-pie 50 | {TRUESTACK} export --format folded -i -").stdout
    assert ";".join(CHAIN) in folded


def test_a_recording_that_was_killed(data):
    with background("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "--call-graph",
                    "dwarf", "-o", data, WORKLOADS / "chain-pie", 100000) as perf:
        deadline = time.monotonic() + TIME_LIMIT_S
        while not data.exists() or data.stat().st_size < 2 << 20:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        os.killpg(perf.pid, signal.SIGKILL)
        perf.wait()
    Recording(data).assert_spins("chain-pie", "inner_hot")
    assert not Recording(data).stats()["finished"]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return record(tmp_path_factory.mktemp("ours") / "data", "--", "sh", "-c", WORK)


def without_bpf_objects(rows):
    """perf makes an object of each BPF program, where a recording has `[bpf]`."""
    return Counter({(comm, "[bpf]" if dso.startswith("bpf_") else dso, sym): count
                    for (comm, dso, sym), count in rows.items()})


def test_perf_reads_our_export(perf, ours, tmp_path):
    exported = tmp_path / "perf.data"
    truestack("export", "-i", ours.path, "--format", "perf", "-o", exported)
    theirs = perf_rows(perf, exported)
    assert theirs.total() == ours.stats()["samples"]
    assert_same_rows(our_rows(ours.path), without_bpf_objects(theirs))
    chains = run(perf, "report", "-i", exported, "--stdio", "--no-children", "--no-inline", "-g",
                 "folded,caller").stdout
    assert re.search(f" _start;.*;{';'.join(CHAIN)}$", chains, re.MULTILINE)
    listing = run(perf, "annotate", "-i", exported, "--stdio", "-s", "inner_hot").stdout
    assert f"({theirs['chain-pie', 'chain-pie', 'inner_hot']} samples" in listing
    with subprocess.Popen([TRUESTACK, "export", "-i", ours.path, "--format", "perf"],
                          stdout=subprocess.PIPE) as export:
        assert perf_rows(perf, "-", stdin=export.stdout) == theirs


def test_the_kernel_of_our_export_ends_with_its_code(ours, tmp_path):
    """On some boots the modules follow closely, and perf loses those that the kernel overlaps."""
    truestack("export", "-i", ours.path, "--format", "perf", "-o", tmp_path / "out")
    events = run("perf", "script", "-i", tmp_path / "out", "--show-mmap-events", "-F", "tid").stdout
    found = re.search(r"\[(0x\w+)\((0x\w+)\) @ .*\[kernel.kallsyms\]", events)
    start, size = (int(number, 16) for number in found.groups())
    listed = run("grep", "-E", " _[se]text$", "/proc/kallsyms").stdout.splitlines()
    assert [start, start + size] == [int(line.split()[0], 16) for line in listed]


def test_perf_names_the_bpf_programs_in_our_export(perf, tmp_path):
    file = PerfFile()
    file.add(17, struct.pack("<QIHH", 2**64 - 4096, 64, 1, 0) + padded("bpf_prog_12_probe"))
    file.comm(10, "app")
    file.sample(10, 2**64 - 4090, 1, misc=KERNEL)
    (tmp_path / "in").write_bytes(file.as_file())
    truestack("export", "-i", tmp_path / "in", "--format", "perf", "-o", tmp_path / "out")
    assert perf_rows(perf, tmp_path / "out") == \
        {("app", "bpf_prog_12_probe", "bpf_prog_12_probe"): 1}


def test_perf_takes_no_names_from_a_file_that_we_refused(perf, tmp_path):
    file = PerfFile()
    file.comm(10, "app")
    file.mmap(10, 0x400000, 0x4000, 0, WORKLOADS / "chain-pie", inode=1)
    main = re.search(r"(\w+) T main", run("nm", WORKLOADS / "chain-pie").stdout)[1]
    file.sample(10, 0x400000 + int(main, 16), 1, chain=())
    (tmp_path / "in").write_bytes(file.as_file())
    truestack("export", "-i", tmp_path / "in", "--format", "perf", "-o", tmp_path / "out")
    assert perf_rows(perf, tmp_path / "out") == {("app", "chain-pie", None): 1}


@pytest.fixture(scope="module")
def jitted(tmp_path_factory):
    return record_runtime(tmp_path_factory.mktemp("jitted"), tool("node"), "--perf-basic-prof",
                          "--no-turbo-inlining", SPIN_JS, 400)


def in_leaf(rows):
    return sum(samples for (_, _, sym), samples in rows.items() if "leaf_hot" in (sym or ""))


def test_perf_has_the_jit_names_of_our_export(perf, jitted, tmp_path):
    truestack("export", "-i", jitted.path, "--format", "perf", "-o", tmp_path / "perf.data")
    assert in_leaf(our_rows(jitted.path)) == in_leaf(perf_rows(perf, tmp_path / "perf.data")) > 50


def test_a_stack_that_reaches_its_entry_in_doubt_stays_cut_in_an_export(data, tmp_path):
    file = PerfFile()
    program = WORKLOADS / "chain-static"
    start, hot = (int(re.search(rf"(\w+) [Tt] {name}\n", run("nm", program).stdout)[1], 16)
                  for name in ("_start", "inner_hot"))
    file.mmap(7, 0x400000, 0x100000, 0, program, inode=program.stat().st_ino)
    file.sample(7, hot, 1, chain=(IN_USER, hot, start + 8))
    data.write_bytes(file.as_file())
    truestack("export", "-i", data, "--format", "perf", "-o", tmp_path / "copy")
    for path in data, tmp_path / "copy":
        assert [stack.user for stack in Recording(path).stacks()] == \
            [["[truncated]", "_start", "inner_hot"]]


def test_jit_code_has_an_object_that_each_reader_understands(jitted):
    script = jitted.read("export", "--format", "script")
    assert set(re.findall(r"leaf_hot.* \((\S+)\)\n", script)) == {"/tmp/perf-0.map"}
    text = truestack("diff", jitted.path, jitted.path, "--format", "json").stdout
    # The map's names are in [JIT], and those that are read from V8 itself in [javascript].
    objects = {row["dso"] for row in json.loads(text)["events"][0]["rows"]
               if "leaf_hot" in row["sym"]}
    assert objects and objects <= {"[JIT]", "[javascript]"}


def test_the_output_of_inject_jit(perf, tmp_path):
    run(perf, "record", "-N", "-k", "mono", "-e", "cpu-clock", "-o", "raw", "--", tool("node"),
        "--perf-prof", "--no-turbo-inlining", SPIN_JS, 400, cwd=tmp_path)
    run(perf, "inject", "--jit", "-i", "raw", "-o", "data", cwd=tmp_path)
    assert in_leaf(our_rows(tmp_path / "data")) == in_leaf(perf_rows(perf, tmp_path / "data")) > 50


@pytest.mark.parametrize("memory", ["//anon", "/memfd:doublemapper (deleted)", "[anon:jit]",
                                    "/dev/zero (deleted)", "/SYSV00000000 (deleted)"])
def test_a_perf_map_names_code_in_any_kind_of_memory(data, memory):
    pid = 2**22 + os.getpid()  # no process has it
    file = PerfFile()
    file.texts[HOSTNAME] = os.uname().nodename
    file.mmap(pid, 0x400000, 0x4000, 0, memory)
    file.sample(pid, 0x400010, 1)
    data.write_bytes(file.as_file())
    with open(f"/tmp/perf-{pid}.map", "x") as names:
        names.write("400000 100 made\n")
    try:
        assert [row["sym"] for row in Recording(data).rows("sym")] == ["made"]
    finally:
        os.unlink(names.name)


def parse_script(text):
    """Reads by the rules of stackcollapse-perf.pl and of the Firefox Profiler, which must agree."""
    assert re.match(r"[^\s{#].*?\s+(\d+/)?\d+\s+(\[\d+\]\s+)?[\d.]+:", text)
    for block in text.removesuffix("\n\n").split("\n\n"):
        header, *lines = block.split("\n")
        first_number = re.match(r"([^\s#].+?)\s+(\d+)/*(\d+)*\s+", header)
        last_number = re.match(r"(.*)\s+(?:(\d+)/)(\d+)\b", re.match(r"(.*)\s+[\d.]+:", header)[1])
        assert [field.strip() for field in first_number.groups()] == \
            [field.strip() for field in last_number.groups()]
        assert re.search(r":\s*\d+\s+\S+:\s*$", header)
        frames = [re.fullmatch(r"\s*\w+\s*([^(].*?)(\+0x[\da-f]+)? \(([^\s)]*)\)", line)
                  for line in reversed(lines)]
        yield first_number[1].strip(), [frame[1] for frame in frames]


def test_script_has_the_stacks_of_folded(ours):
    script = ours.read("export", "--format", "script", "--no-inline")
    found = Counter((comm, *frames) for comm, frames in parse_script(script))
    expected = Counter()
    for stack in ours.stacks():
        names = [name.removesuffix("_[k]") for name in stack.user + stack.kernel]
        expected[(stack.comm, *(re.sub(r"^\[.*\+0x.*", "[unknown]", name) for name in names))] += \
            stack.samples
    assert found == expected and found.total() == total(ours.stacks()) > 50


def test_script_respells_what_its_readers_would_misread(tmp_path):
    program = tmp_path / "a b (c).so"
    run("g++", "-shared", "-o", program, "-xc++", "-", stdin=None,
        input="namespace { int f() { return 1; } } int g() { return f(); }")
    address = int(re.search(r"(\w+) t _ZN12_GLOBAL", run("nm", program).stdout)[1], 16)
    names = {"#x": "_x", "{": "_", "a": "a", " b": "_b", "worker 12": "worker_12", "a\nb": "a_b",
             "x 1/2 y": "x_1/2 y", "V8 Worker": "V8 Worker"}
    file = PerfFile()
    file.mmap(123456, 0x400000, 0x4000, 0, program)
    for number, name in enumerate(names, 1):
        file.comm(123456, name, time=number)
        file.sample(123456, 0x400000 + address, number)
    file.sample(-1, 0x400000, 20)
    (tmp_path / "data").write_bytes(file.as_file())
    found = list(parse_script(Recording(tmp_path / "data").read("export", "--format", "script")))
    assert [comm for comm, _ in found] == [*names.values(), ":-1"]
    assert found[0][1][-1].startswith("{anonymous namespace}::f")
