"""The perf.data reader, on files that are written field by field."""

import gzip
import json
import lzma
import os
import random
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

import perf_builder as pb
import pytest
from harness import CHECKOUT, TRUESTACK, run, truestack
from perf_builder import PerfFile

SOURCE = CHECKOUT / "tests/fixtures/perfdata/functions.c"
BASE = 0x7f0000000000
LINKED_KERNEL, KERNEL_AT, MODULE_AT = 0xffffffff81000000, 0xffffffff9a400000, 0xffffffffc0200000
KERNEL_ID, MODULE_ID = b"k" * 20, b"m" * 20
MODULE_PATH = "/lib/modules/9.9/kernel/scsi-mod.ko.xz"


class Built:
    """A build of functions.c. `at` gives an address inside each function."""

    def __init__(self, path, prefix, build_id, *flags):
        self.path, self.build_id = path, build_id
        run("gcc", "-O0", "-nostdlib", f"-DPREFIX={prefix}_", "-o", path, SOURCE, *flags,
            "-Wl,--build-id=" + (f"0x{build_id.hex()}" if build_id else "none"))
        self.at = {line.split()[2].removeprefix(prefix + "_"): int(line[:16], 16) + 2
                   for line in run("nm", "--defined-only", path).stdout.splitlines()}

    def map(self, file, pid=10, start=BASE, **options):
        file.mmap(pid, start, 0x4000, 0, self.path, **options)

    def __getattr__(self, function):
        return BASE + self.at[function]


def library(path, prefix="one", build_id=b"1" * 20):
    return Built(path, prefix, build_id, "-shared")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return tmp_path_factory.mktemp("built")


@pytest.fixture(scope="module")
def one(built):
    return library(built / "one.so")


@pytest.fixture(scope="module")
def two(built):
    return library(built / "two.so", "two", b"2" * 20)


@pytest.fixture(scope="module")
def vmlinux(built):
    return Built(built / "vmlinux", "kernel", KERNEL_ID, "-static", "-e0",
                 f"-Wl,-Ttext={LINKED_KERNEL:#x},-Ttext-segment={LINKED_KERNEL - 4096:#x}")


@pytest.fixture(scope="module")
def module(built):
    return Built(built / "scsi-mod.ko", "scsi", MODULE_ID, "-r")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TRUESTACK_CACHE", str(tmp_path / "cache"))
    for name in "SUDO_UID", "SUDO_USER", "SUDO_GID", "DEBUGINFOD_URLS", "PERF_BUILDID_DIR":
        monkeypatch.delenv(name, raising=False)
    return tmp_path


class Reading:
    def __init__(self, path, contents, *options):
        path.write_bytes(contents.as_file() if isinstance(contents, PerfFile) else contents)
        self.args, self.log = ("-i", path, *options), ""

    def output(self, *args):
        done = truestack(*args, *self.args)
        self.log = done.stderr
        return done.stdout

    def rows(self, keys="comm,sym"):
        counts = Counter()
        sort = keys.replace("event,", "")
        for row in json.loads(self.output("report", "--sort", sort, "--format", "json"))["rows"]:
            counts[" ".join(str(row[key]) for key in keys.split(","))] += row["samples"]
        return counts

    def folded(self):
        return sorted(self.output("export", "--format", "folded").splitlines())

    def stats(self):
        return json.loads(self.output("report", "--stats", "--format", "json"))

    def events(self):
        return [json.loads(line) for line in self.output("events", "--json").splitlines()]


@pytest.fixture
def read(tmp_path):
    return lambda contents, *options: Reading(tmp_path / "perf.data", contents, *options)


def running(program, **layout):
    file = PerfFile(**layout)
    file.comm(10, "app")
    program.map(file)
    return file


def zstd(plain):
    return subprocess.run(["zstd"], input=plain, capture_output=True, check=True).stdout


def cache(home, build_id, name, contents):
    """Adds to perf's cache. Before perf 4.8 an entry was the file itself, without a name."""
    link = home / ".debug/.build-id" / build_id.hex()[:2] / build_id.hex()[2:]
    entry = home / ".debug/some/path" / build_id.hex()
    for folder in link.parent, (entry / name).parent:
        folder.mkdir(parents=True, exist_ok=True)
    (entry / name).write_bytes(contents)
    if not link.exists():
        link.symlink_to(os.path.relpath(entry, link.parent))


def test_every_layout_of_samples(read, one):
    rng = random.Random(5)
    for _ in range(60):
        fields = rng.getrandbits(25) | pb.IP | pb.TID | rng.choice([pb.ID, pb.IDENTIFIER])
        read_format = rng.getrandbits(5)
        file = running(one, fields=fields, configs=(0, 2), read_format=read_format,
                       attr_size=rng.choice([104, 128, 136, 256]), sample_id_all=rng.random() < .8,
                       branch_type=rng.choice([0, pb.BRANCH_HW_INDEX, pb.BRANCH_COUNTERS]))
        file.add(19, pb.words(77) + pb.padded("/web"))
        file.sample(10, one.leaf, 5, chain=(pb.IN_USER, one.leaf, one.root), cpu=3, cgroup=77,
                    calls=[(1, 2)] * 2)
        if not (fields & pb.READ and read_format & pb.READ_ID):
            file.sample(10, one.root, 6, event=1, cpu=3, cgroup=77)
        result = read(rng.choice([file.as_file, file.as_pipe])())
        rows = json.loads(result.output("report", "--sort", "sym,cpu,cgroup", "--format", "json"))
        assert not result.log
        assert [(row["event"], row["sym"]) for row in rows["rows"]] == \
            [("cpu-clock", "one_leaf"), ("page-faults", "one_root")][:len(file.records) - 3]
        assert not fields & pb.CPU or rows["rows"][0]["cpu"] == 3
        assert not fields & pb.CGROUP or "web" in rows["rows"][0]["cgroup"]


def test_a_group_that_its_leader_samples(read, one):
    file = running(one, fields=pb.USUAL | pb.READ | pb.ID, configs=(0, 2),
                   read_format=pb.READ_GROUP | pb.READ_ID | pb.READ_ENABLED)
    for time, counts in enumerate([(10, 3), (25, 3), (30, 7)], 1):
        file.sample(10, one.leaf, time, counts=counts)
    headers = [line.split()[-2:] for line in
               read(file).output("export", "--format", "script").splitlines() if "app" in line[:3]]
    assert headers == [["10", "cpu-clock:"], ["3", "page-faults:"], ["15", "cpu-clock:"],
                       ["5", "cpu-clock:"], ["4", "page-faults:"]]


def test_the_first_format_and_standard_input(read, one):
    file = running(one, attr_size=64)
    file.sample(10, one.leaf, 5)
    assert read(file.as_file(b"PERFFILE")).rows() == {"app one_leaf": 1}
    for contents in file.as_file(), file.as_pipe():
        done = subprocess.run([TRUESTACK, "export", "--format", "folded", "-i", "-"],
                              input=contents, capture_output=True, check=True)
        assert done.stdout == b"app;[truncated];one_leaf 1\n"


def test_records_are_put_in_order_across_rounds(read, one, two):
    file = running(one)
    file.sample(10, one.leaf, 10)
    file.end_round()
    file.sample(10, one.leaf, 40)
    file.sample(10, one.leaf, 20)
    file.end_round()
    two.map(file, time=30)
    file.end_round()
    assert read(file).rows() == {"app one_leaf": 2, "app two_leaf": 1}


def test_only_an_exec_replaces_the_mappings(read, one, two):
    file = running(one)
    file.comm(10, "renamed", time=1)
    file.sample(10, one.leaf, 2)
    file.fork(11, 11, 10, time=3)
    file.comm(10, "second", time=4, is_exec=True)
    two.map(file, start=BASE + 0x10000, time=5)
    file.sample(10, one.leaf, 6)
    file.sample(10, two.leaf + 0x10000, 7)
    file.sample(11, one.root, 8)
    result = read(file)
    assert result.rows() == {"renamed one_leaf": 1, "second [unknown]": 1, "second two_leaf": 1,
                             "renamed one_root": 1}
    assert [(event["type"], event["synthesized"], event.get("path")) for event in result.events()] \
        == [("COMM", True, None), ("MMAP", True, str(one.path)), ("COMM", False, None),
            ("FORK", False, None), ("EXEC", False, str(two.path)), ("MMAP", False, str(two.path))]


def test_data_mapped_over_code_takes_its_names_away(read, one):
    file = running(one)
    file.mmap(10, BASE, 0x4000, 0, "/data", time=1, misc=pb.USER | 1 << 13)
    file.sample(10, one.leaf, 2)
    assert read(file).rows() == {"app [unknown]": 1}


@pytest.mark.parametrize("time", [0, 1])
def test_threads_listed_before_their_leader(read, one, time):
    file = PerfFile()
    file.fork(9999, 10000, 9999, time)
    file.comm(9999, "worker", 10000, time)
    file.fork(9999, 9999, 1, time)
    file.comm(9999, "leader", time=time)
    one.map(file, 9999, time=time)
    file.sample(9999, one.leaf, 5, tid=10000)
    file.sample(9999, one.root, 6)
    assert read(file).rows() == {"worker one_leaf": 1, "leader one_root": 1}


def test_a_thread_keeps_its_name_on_the_way_out_but_not_for_the_next_owner(read, one):
    file = running(one)
    file.exit(10, 10, 1)
    file.sample(10, one.leaf, 2)
    file.fork(10, 10, 5, time=3)
    file.sample(10, one.leaf, 4)
    for pid in range(100, 3000):
        file.fork(pid, pid, 5, time=pid)
        file.exit(pid, pid, pid)
    file.comm(10, "new", time=5)
    file.sample(10, one.leaf, 5000)
    assert read(file).rows() == {"app one_leaf": 1, ":10 [unknown]": 1, "new [unknown]": 1}


def test_call_chains(read, one):
    file = running(one)
    after_leaf = one.caller - 2  # a call at the very end of a function returns into the next
    file.sample(10, one.leaf, 1, chain=(pb.IN_USER, one.leaf, after_leaf, one.root, 0x41414141))
    file.sample(10, one.caller, 2, chain=(pb.IN_KERNEL, KERNEL_AT, pb.IN_USER, one.leaf, one.root))
    assert read(file).folded() == ["app;[truncated];one_root;one_caller 1",
                                   "app;[truncated];one_root;one_leaf;one_leaf 1"]


def test_call_chains_from_the_processors_record_of_calls(read, one):
    file = running(one, fields=pb.USUAL | pb.BRANCH_STACK, branch_type=pb.BRANCH_CALL_STACK)
    file.sample(10, one.leaf, 1, calls=[(one.caller, one.leaf), (one.root, one.caller)])
    assert read(file).folded() == ["app;[truncated];one_root;one_caller;one_leaf 1"]


def test_call_chains_that_follow_their_samples(read, one):
    file = running(one)
    for time, cookie in (1, 50), (2, 50), (4, 51):
        file.sample(10, KERNEL_AT, time, misc=pb.KERNEL,
                    chain=(pb.IN_KERNEL, KERNEL_AT, pb.DEFERRED, cookie))
    file.add(22, pb.words(50, 2, one.leaf, one.root), pb.USER, 10, 10, time=3)
    assert read(file).folded() == ["app;[truncated];one_root;one_leaf;[unknown]_[k] 2",
                                   "app;[unknown]_[k] 1"]


@pytest.mark.parametrize("size", [8, 16, 20, 32])
@pytest.mark.parametrize("layout", ["mmap2", "sized", "padded", "no-pid"])
def test_the_build_id_decides(read, tmp_path, size, layout):
    program = library(tmp_path / "lib.so", build_id=bytes(range(1, size + 1)))
    file = PerfFile()
    file.comm(10, "app")
    program.map(file, build_id=program.build_id[:20] if layout == "mmap2" else None)
    if layout != "mmap2":
        file.list_build_id(program.path, program.build_id, layout=layout)
    file.sample(10, program.leaf, 1)
    result = read(file)
    assert result.rows() == {"app one_leaf": 1}
    original = program.path.read_bytes()
    program.path.write_bytes(original.replace(program.build_id, b"x" * size))
    os.utime(program.path, (1, 1))
    assert result.stats()["unnamed_frames"] == {"file_changed": 1}
    assert "lib.so" in result.log
    cache(tmp_path, program.build_id[:20], "elf", original)
    assert result.rows() == {"app one_leaf": 1}


@pytest.mark.parametrize("evidence", ["none", "inode", "newer", "arch", "host", "release"])
def test_without_a_build_id_any_doubt_leaves_a_file_unused(read, one, tmp_path, evidence):
    file = PerfFile()
    file.texts = {"arch": {pb.ARCH: "aarch64"}, "host": {pb.HOSTNAME: "elsewhere"},
                  "release": {pb.RELEASE: "2.6.32"}}.get(evidence, {})
    inode = one.path.stat().st_ino
    one.map(file, inode={"none": inode, "inode": inode + 1, "arch": inode}.get(evidence))
    file.sample(10, one.leaf, 1)
    result = read(file)
    if evidence == "newer":
        os.utime(tmp_path / "perf.data", (1000, 1000))
    assert result.stats()["unnamed_frames"] == ({} if evidence == "none" else {"file_changed": 1})
    shutil.copytree(one.path.parent, tmp_path / "root" / one.path.parent.relative_to("/"))
    assert read(file, "--symfs", tmp_path / "root").stats()["named_frames"] == (evidence != "arch")


def kernel_file(vmlinux, module, mode=pb.KERNEL, file=None, layout="sized"):
    """A kernel that KASLR has moved, and a sample in each of three functions."""
    file = file or PerfFile()
    name, pid = ("[kernel.kallsyms]", -1) if mode == pb.KERNEL else ("[guest.kernel.kallsyms]", 0)
    file.mmap(pid, KERNEL_AT, 0x100000, KERNEL_AT, name + "_text", misc=mode)
    file.mmap(pid, MODULE_AT, 0x5000, 0, MODULE_PATH, misc=mode)
    file.list_build_id(name, KERNEL_ID, mode, layout, pid)
    file.list_build_id(MODULE_PATH, MODULE_ID, mode, layout, pid)
    for address in (vmlinux.at["caller"] - vmlinux.at["_text"] + KERNEL_AT + 2,
                    MODULE_AT + module.at["root"], MODULE_AT + cold_offset(module) + 2):
        file.sample(10, address, 1, misc=mode)
    return file


def cold_offset(module):
    """The kernel puts .text.unlikely straight after .text, and .init.text elsewhere."""
    return next(int(line.split()[1]) for line in run("size", "-A", module.path).stdout.splitlines()
                if line.startswith(".text "))


def kallsyms(vmlinux, module, kernel_at=KERNEL_AT, module_at=MODULE_AT):
    lines = [f"{vmlinux.at[name] - vmlinux.at['_text'] + kernel_at:x} T {prefix}{name}\n"
             for prefix, names in (("", ("_text", "_stext", "_etext")),
                                   ("kernel_", ("leaf", "caller", "root"))) for name in names]
    offsets = {name: module.at[name] - 2 for name in ("leaf", "caller", "root")}
    lines += [f"{module_at + offset:x} t scsi_{name}\t[scsi_mod]\n"
              for name, offset in {**offsets, "cold": cold_offset(module)}.items()]
    return "".join(reversed(lines))


NAMED = {"[kernel.kallsyms] kernel_caller": 1, "[scsi_mod] scsi_root": 1, "[scsi_mod] scsi_cold": 1}


@pytest.mark.parametrize("name", ["elf", ""], ids=["named", "unnamed"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress, zstd],
                         ids=["ko", "gz", "xz", "zst"])
def test_a_module_known_only_from_the_cache(read, home, vmlinux, module, pack, name):
    cache(home, KERNEL_ID, "kallsyms",
          kallsyms(vmlinux, module, KERNEL_AT + 0x200000, MODULE_AT + 0x1000).encode())
    cache(home, MODULE_ID, name, pack(module.path.read_bytes()))
    assert read(kernel_file(vmlinux, module)).rows("dso,sym") == NAMED


def test_kallsyms_names_a_module_only_if_it_is_from_that_boot(read, home, vmlinux, module):
    file = kernel_file(vmlinux, module, layout="no-pid")
    cache(home, KERNEL_ID, "kallsyms", kallsyms(vmlinux, module).encode())
    assert read(file).rows("dso,sym") == NAMED
    cache(home, KERNEL_ID, "kallsyms", kallsyms(vmlinux, module, KERNEL_AT + 0x200000).encode())
    result = read(file)
    assert result.rows("dso,sym")["[kernel.kallsyms] kernel_caller"] == 1
    assert result.stats()["unnamed_frames"] == {"file_gone": 2}
    assert "[scsi_mod]" in result.log


def test_kallsyms_that_an_editor_saved_gives_the_same_names(read, home, vmlinux, module, tmp_path):
    file = kernel_file(vmlinux, module, layout="no-pid")
    saved = ("\ufeff" + kallsyms(vmlinux, module).rstrip().replace("\n", "\r\n")).encode()
    (tmp_path / "copy").write_bytes(saved)
    assert read(file, "--kallsyms", tmp_path / "copy").rows("dso,sym") == NAMED
    cache(home, KERNEL_ID, "kallsyms", saved)
    assert read(file).rows("dso,sym") == NAMED


def test_another_kernel_gives_no_names(read, vmlinux, module, tmp_path):
    file = kernel_file(vmlinux, module)
    result = read(file)
    assert result.stats()["named_frames"] == 0 and "--kallsyms" in result.log
    assert result.rows("dso") == {"[kernel.kallsyms]": 1, "[scsi_mod]": 2}
    assert read(file, "--vmlinux", vmlinux.path).rows("sym")["kernel_caller"] == 1
    (tmp_path / "other").write_bytes(vmlinux.path.read_bytes().replace(KERNEL_ID, b"o" * 20))
    result = read(file, "--vmlinux", tmp_path / "other")
    assert result.stats()["named_frames"] == 0 and KERNEL_ID.hex() in result.log
    assert read(file, "--kallsyms", "/proc/kallsyms").stats()["named_frames"] == 0
    file.build_ids.clear()
    assert read(file).stats()["named_frames"] == 0


@pytest.mark.parametrize("layout", ["sized", "no-pid"])
def test_a_guest_is_kept_apart_from_its_host(read, home, vmlinux, module, layout):
    file = kernel_file(vmlinux, module, pb.GUEST_KERNEL, layout=layout)
    file.mmap(-1, KERNEL_AT, 0x100000, KERNEL_AT, "[kernel.kallsyms]_text", misc=pb.KERNEL)
    file.mmap(-1, MODULE_AT, 0x5000, 0, "[kvm]", misc=pb.KERNEL)
    file.sample(10, MODULE_AT + module.at["root"], 2, misc=pb.KERNEL)
    file.sample(10, BASE, 3, misc=pb.GUEST_USER)
    cache(home, MODULE_ID, "elf", module.path.read_bytes())
    assert read(file, "--guestvmlinux", vmlinux.path).rows("dso,sym") == {
        "[guest.kernel] kernel_caller": 1, "[scsi_mod] scsi_root": 1, "[scsi_mod] scsi_cold": 1,
        f"[kvm] [kvm+{module.at['root']:#x}]": 1, "[unknown] [unknown]": 1}


def test_a_guest_that_only_the_options_describe(read, home, vmlinux, module):
    file = kernel_file(vmlinux, module, pb.GUEST_KERNEL)
    del file.records[:2], file.build_ids[:]
    (home / "kallsyms").write_text(kallsyms(vmlinux, module))
    (home / "modules").write_text(f"scsi_mod 20480 0 - Live {MODULE_AT:#x}\n")
    assert read(file, "--guestkallsyms", home / "kallsyms", "--guestmodules",
                home / "modules").rows("dso,sym") == {
        "[guest.kernel] kernel_caller": 1, "[scsi_mod] scsi_root": 1, "[scsi_mod] scsi_cold": 1}


def test_bpf_programs_that_take_one_address_in_turn(read):
    file = PerfFile()
    for time, name, flags in (1, "bpf_prog_a", 0), (3, "bpf_prog_a", 1), (5, "bpf_prog_b", 0):
        file.add(17, struct.pack("<QIHH", MODULE_AT, 64, 1, flags) + pb.padded(name), time=time)
        file.sample(10, MODULE_AT + 8, time + 1, misc=pb.KERNEL)
    assert read(file).rows("sym") == {"bpf_prog_a": 1, "[unknown]": 1, "bpf_prog_b": 1}


def test_anonymous_code_is_named_from_a_perf_map_that_can_be_trusted(read):
    pid = 5_000_000 + os.getpid()  # above every real one
    file = PerfFile()
    file.comm(pid, "node")
    file.mmap(pid, 0x10000, 0x10000, 0, "//anon")
    file.sample(pid, 0x10010, 1, chain=(pb.IN_USER, 0x10010, 0x10110, 0x10210))
    path = Path(f"/tmp/perf-{pid}.map")
    try:
        path.write_text("10000 100 JS:leaf a.js\n10100 100 old\n10100 80 new\n10200 100 root\n")
        assert read(file).folded() == ["node;[truncated];root;[anon+0x1010f];JS:leaf a.js 1"]
        file.texts[pb.HOSTNAME] = "elsewhere"
        assert read(file).stats()["named_frames"] == 0
        file.texts.clear()
        os.chown(path, 4321, 4321)
        result = read(file)
        assert result.stats()["named_frames"] == 0 and "another user's" in result.log
    finally:
        path.unlink()


def test_unknown_records_and_losses_are_counted(read, one):
    file = running(one)
    file.records += [pb.record(kind, bytes(24)) for kind in (40, 200, 0x7fff, 0x12345678)]
    file.add(2, pb.words(100, 7), time=1)
    file.sample(10, one.leaf, 2)
    file.add(13, pb.words(7))  # perf's closing total of the same losses
    stats = read(file).stats()
    assert (stats["unknown_records"], stats["lost_samples"], stats["named_frames"]) == (4, 7, 1)


def test_more_events_than_counters(read, one):
    file = running(one, fields=pb.USUAL | pb.ID, configs=range(100, 200))
    for event in range(100):
        file.sample(10, one.leaf, event + 1, event=event)
    rows = read(file).rows("event,sym")
    assert rows.total() == 100 and rows["other-events one_leaf"] == 37


@pytest.fixture
def ten_samples(one):
    file = running(one)
    for time in range(1, 11):
        file.sample(10, one.leaf, time)
    return file


def offset_of(file, index):
    return file.data_offset() + len(b"".join(file.records[:index]))


def test_a_cut_file(read, ten_samples):
    result = read(ten_samples.as_file()[:offset_of(ten_samples, 8) + 20])
    assert result.rows() == {"app one_leaf": 6}
    assert f"at byte {offset_of(ten_samples, 8)}," in result.log
    assert not result.stats()["finished"]


def test_a_file_whose_header_was_never_finished(read, ten_samples):
    contents = ten_samples.as_file()[:offset_of(ten_samples, 12)]
    result = read(contents[:48] + bytes(8) + contents[56:])
    assert result.rows() == {"app one_leaf": 10} and "killed" in result.log


@pytest.mark.parametrize("filler", [b"\0", b"\xff", b"\x09\0\0\0\0\0\4\0"])
def test_reading_resumes_after_damage_without_the_old_mappings(read, ten_samples, filler):
    ten_samples.records[5] = (filler * 100)[:len(ten_samples.records[5])]
    result = read(ten_samples)
    assert result.rows() == {"app one_leaf": 3, "app [unknown]": 6}
    assert f"at byte {offset_of(ten_samples, 5)}," in result.log
    assert result.stats()["unnamed_frames"] == {"damaged": 6}


@pytest.mark.parametrize("kind", [81, 83])
def test_compressed_records_are_one_stream_that_is_cut_anywhere(read, ten_samples, kind):
    def with_packed(plain):
        packed = zstd(plain)
        pieces = [packed[at:at + 40] for at in range(0, len(packed), 40)]
        ten_samples.records = [pb.record(kind, piece if kind == 81 else
                                         pb.words(len(piece)) + piece.ljust(48, b"\0"))
                               for piece in pieces]
        return read(ten_samples)

    plain = b"".join(ten_samples.records)
    assert with_packed(plain).rows() == {"app one_leaf": 10}
    bomb = with_packed(plain + pb.record(5) * 3_000_000)
    assert bomb.rows() == {"app one_leaf": 10} and "compressed data is damaged" in bomb.log


@pytest.mark.parametrize("contents, message", [
    (b"2ELIFREP" + bytes(200), "big-endian"),
    (b"PERFILE2", "at byte"),
    (b"PERFILE2" + pb.words(104, 144, 104, 2**60) + bytes(200), "list of events"),
])
def test_a_file_that_cannot_be_read_at_all(read, contents, message):
    assert message in truestack("report", *read(contents).args, status=1).stderr
