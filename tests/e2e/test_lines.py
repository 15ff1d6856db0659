"""Source lines, inlined calls, and names from debug files that are found only at report time."""

import json
import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from harness import CHECKOUT, MIN_SAMPLES, Stack, record, run, total, truestack
from store import build_id, split_debug

SOURCES = CHECKOUT / "tests/fixtures/lines"
GCC = ["gcc", "-O2", "-g", "-fno-ipa-cp", "-fno-ipa-sra"]
CLANG = ["clang", "-O2", "-g"]
CHAIN = ["main", "drive", "mixer_hot", "mix", "stir"]

# These keep their debug information.
WHOLE = {
    "dwarf2": GCC + ["-gdwarf-2", "-gstrict-dwarf"],
    "dwarf4": GCC + ["-gdwarf-4"],
    "dwarf5": GCC + ["-gdwarf-5"],
    "dwarf64": GCC + ["-gdwarf64"],
    "lto": GCC + ["-flto"],
    "m32": GCC + ["-m32", "-gz=zlib"],
    "static": GCC + ["-static"],
    "zdebug": GCC + ["-gz=zlib-gnu"],
    "discarded": GCC + ["-DDISCARDED", "-fno-toplevel-reorder", "-ffunction-sections",
                        "-Wl,--gc-sections"],
    "clang4": CLANG + ["-gdwarf-4"],
    "clang5-lld": CLANG + ["-gdwarf-5", "-fuse-ld=lld", "-ffunction-sections"],
    "own-no-id": GCC + ["-Wl,--build-id=none"],
}
# These are stripped, and their debug files are out of reach while they are recorded.
SPLIT = {
    "plain": GCC,
    "lld": GCC + ["-fuse-ld=lld"],
    "no-pie": GCC + ["-no-pie"],
    "id8": GCC + ["-Wl,--build-id=0x0123456789abcdef"],
    "id16": GCC + ["-Wl,--build-id=md5"],
    "no-id": GCC + ["-Wl,--build-id=none"],
}


def line_of(remark):
    """`file:line` of the source line that ends in this comment."""
    for path in SOURCES.glob("mix*"):
        for number, text in enumerate(path.read_text().splitlines(), 1):
            if text.endswith(f"/* {remark} */"):
                return f"{path.name}:{number}"
    raise KeyError(remark)


def build(compiler, path, *flags):
    run(*compiler, *flags, SOURCES / "mixer.c", "-o", path)
    return path


class Lab:
    """Every build, run once in one recording. The binaries are in `bin`."""

    def __init__(self, folder):
        self.bin, self.debug, self.data = folder / "bin", folder / "debug", folder / "data"
        self.bin.mkdir()
        self.debug.mkdir()
        for name, compiler in {**WHOLE, **SPLIT}.items():
            build(compiler, self.bin / name)
        for name in SPLIT:
            split_debug(self.bin / name, self.debug / f"{name}.debug")
        linked = build(GCC, self.bin / "self-link", "-s", "-DROUNDS=999999")
        run("objcopy", f"--add-gnu-debuglink={linked}", linked)
        record(self.data, "--", "sh", "-c", 'for program; do "$program"; done', "sh",
               *self.bin.iterdir())

    def run(self, *args):
        return truestack(*args, "-i", self.data)

    def json(self, comm, *args):
        return json.loads(self.run("report", "--format=json", "--comm", comm, *args).stdout)

    def spins(self, comm, *args):
        """The stacks that end in the program itself."""
        text = self.run("export", "--format=folded", "--comm", comm, "--dso", comm, *args).stdout
        stacks = [Stack.parse(line) for line in text.splitlines()]
        assert total(stacks) >= MIN_SAMPLES
        return stacks

    def assert_known(self, comm, *args):
        stacks = self.spins(comm, *args)
        assert total(s for s in stacks if s.user[-5:] == CHAIN) >= 0.9 * total(stacks), stacks
        report = self.json(comm, "--dso", comm, "--sort=sym,srcline", *args)
        right = [row for row in report["rows"] if row["sym"] == "mixer_hot"
                 and row["srcline"] in (line_of("stir's loop"), line_of("stir's sum"))]
        assert sum(row["samples"] for row in right) >= 0.9 * report["samples"], report
        assert {row["file"] for row in right} == {str(SOURCES / "mix.h")}

    def assert_unnamed(self, comm, *args):
        for row in self.json(comm, "--dso", comm, "--sort=sym,srcline", *args)["rows"]:
            assert re.fullmatch(rf"\[{comm}\+0x\w+\]|\w+@plt", row["sym"])
            assert row["srcline"] == "??:0"

    def reason(self, comm, *args):
        objects = self.json(comm, "--stats", *args)["objects"]
        assert objects[0]["dso"] == comm and objects[0]["self"] >= MIN_SAMPLES
        return objects[0]["reason"]

    def by_id(self, root, name, debug=None):
        """Puts a debug file where the build-id of `name` leads, and gives that path."""
        digits = build_id(self.debug / f"{name}.debug")
        path = root / f"usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"
        path.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(debug or self.debug / f"{name}.debug", path))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lines"))


@pytest.fixture
def lab(recorded, tmp_path):
    """A test may change `bin` as it likes."""
    shutil.copytree(recorded.bin, tmp_path / "kept")
    yield recorded
    shutil.rmtree(recorded.bin)
    shutil.move(tmp_path / "kept", recorded.bin)


@pytest.mark.parametrize("name", WHOLE)
def test_lines_and_inlined_calls(recorded, name):
    recorded.assert_known(name)


@pytest.mark.parametrize("name", ["plain", "id8", "id16"])
def test_debug_file_by_build_id(lab, tmp_path, name):
    lab.by_id(tmp_path, name)
    lab.assert_known(name, "--symfs", tmp_path)


@pytest.mark.parametrize("name, folder", [("plain", "."), ("lld", ".debug"), ("no-id", ".")])
def test_debug_file_by_debuglink(lab, name, folder):
    lab.assert_unnamed(name)
    assert lab.reason(name) == "stripped"
    (lab.bin / folder).mkdir(exist_ok=True)
    shutil.copy(lab.debug / f"{name}.debug", lab.bin / folder)
    lab.assert_known(name)


@pytest.mark.parametrize("name", ["plain", "lld", "no-pie"])
def test_debug_file_without_its_binary(lab, tmp_path, name):
    lab.by_id(tmp_path, name)
    (lab.bin / name).unlink()
    lab.assert_known(name, "--symfs", tmp_path)


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_compressed_sections(lab, tmp_path, method):
    path = lab.by_id(tmp_path, "plain")
    run("objcopy", f"--compress-debug-sections={method}", path)
    assert method.upper() in run("readelf", "-t", path).stdout
    lab.assert_known("plain", "--symfs", tmp_path)


@pytest.mark.parametrize("link", ["relative", "by-id"])
def test_dwz(lab, tmp_path, link):
    paths = [lab.by_id(tmp_path, name) for name in ("plain", "id8")]
    shared = tmp_path / "usr/lib/debug/shared.debug"
    run("dwz", "-m", shared, *(["-r"] if link == "relative" else ["-M", "/nowhere"]), *paths)
    if link == "by-id":
        lab.debug.joinpath("shared.debug").write_bytes(shared.read_bytes())
        shared.unlink()
        shared = lab.by_id(tmp_path, "shared")
    lab.assert_known("plain", "--symfs", tmp_path)

    shared.unlink()
    os.mkfifo(shared)
    done = lab.run("export", "--format=folded", "--comm=plain", "--symfs", tmp_path)
    assert "some inlined calls" in done.stderr
    assert "drive;mixer_hot" in done.stdout and "stir" not in done.stdout


def test_a_dwarf_5_supplement_gives_no_wrong_name(lab, tmp_path):
    run("dwz", "-5", "-m", tmp_path / "shared", *(lab.by_id(tmp_path, n) for n in ("plain", "id8")))
    stacks = lab.spins("plain", "--symfs", tmp_path)
    assert total(s for s in stacks if s.user[-3:] == CHAIN[:3]) >= 0.9 * total(stacks)


@pytest.mark.parametrize("name", ["plain", "no-id"])
def test_debuglink_to_another_build_is_not_used(lab, tmp_path, name):
    split_debug(build(SPLIT[name], tmp_path / name, "-DDISCARDED"), lab.bin / f"{name}.debug")
    lab.assert_unnamed(name)
    assert lab.reason(name) == "build_id_mismatch"


def test_another_build_under_the_build_id_is_not_used(lab, tmp_path):
    lab.by_id(tmp_path, "plain", lab.debug / "id8.debug")
    lab.assert_unnamed("plain", "--symfs", tmp_path)


def test_debuglink_to_the_binary_itself_is_not_used(lab):
    assert b"self-link\0" in (lab.bin / "self-link").read_bytes()
    lab.assert_unnamed("self-link")
    assert lab.reason("self-link") == "stripped"


@pytest.mark.parametrize("name", ["dwarf5", "own-no-id"])
def test_a_rebuilt_or_deleted_binary_keeps_its_names_and_loses_its_lines(lab, name):
    def lack():
        report = lab.json(name, "--dso", name, "--sort=srcline")
        assert [row["srcline"] for row in report["rows"]] == ["??:0"]
        assert lab.json(name, "--children") == before
        return [(entry["dso"], entry["reason"]) for entry in report["without_lines"]]

    before, size = lab.json(name, "--children"), (lab.bin / name).stat().st_size
    build(WHOLE[name], lab.bin / name, "-DROUNDS=1000001")
    assert (lab.bin / name).stat().st_size == size
    assert lack() == [(name, "build_id_mismatch")]
    (lab.bin / name).unlink()
    assert lack() == [(name, "missing")]
    assert f"No lines: {name} (" in lab.run("report", "-s", "srcline", "-c", name).stdout


def test_a_function_that_the_debug_file_leaves_out_stays_unnamed(lab, tmp_path):
    run("objcopy", "--strip-symbol=mixer_hot", "--strip-debug", lab.by_id(tmp_path, "plain"))
    stacks = lab.spins("plain", "--symfs", tmp_path)
    right = [s for s in stacks if re.search(r";main;drive;\[plain\+0x\w+\]$", ";".join(s.user))]
    assert total(right) >= 0.9 * total(stacks)


@pytest.mark.parametrize("size, complaint", [(7, "is damaged"), (1 << 40, "is too large")])
def test_bad_sections_cost_only_the_lines(lab, tmp_path, size, complaint):
    path = lab.by_id(tmp_path, "plain")
    run("objcopy", "--compress-debug-sections=zlib", path)
    start = re.search(r"\.debug_info +PROGBITS +\w+ (\w+)", run("readelf", "-WS", path).stdout)[1]
    with path.open("r+b") as file:
        file.seek(int(start, 16) + 8)
        file.write(struct.pack("<Q", size))
    done = lab.run("export", "--format=folded", "--comm=plain", "--symfs", tmp_path)
    assert done.stderr.count(complaint) == 1 and "drive;mixer_hot " in done.stdout


def test_no_inline_gives_the_functions_own_line(recorded):
    row = recorded.json("dwarf5", "--sort=sym,srcline", "--no-inline")["rows"][0]
    assert (row["sym"], row["srcline"]) == ("mixer_hot", line_of("mixer_hot calls mix"))


def test_one_function_with_its_text(recorded):
    def view(name):
        return recorded.json("dwarf5", "--function", name)["events"][0]

    rows = {row["sym"]: row for row in recorded.json("dwarf5", "-s", "sym", "--children")["rows"]}
    drive, stir = view("drive"), view("stir")
    assert (drive["samples"], drive["total"]) == (rows["drive"]["samples"], rows["drive"]["total"])
    assert drive["lines"][0]["srcline"] == line_of("drive calls mixer_hot")
    assert drive["lines"][0]["text"] == "mixer_hot(state); /* drive calls mixer_hot */"
    assert not drive["lines"][0]["text_is_newer"]
    assert (drive["callers"][0]["sym"], drive["callees"][0]["sym"]) == ("main", "mixer_hot")
    assert stir["lines"][0]["srcline"] in (line_of("stir's loop"), line_of("stir's sum"))
    assert stir["callers"][0]["sym"] == "mixer_hot"


def test_sources_that_moved_or_changed(recorded, tmp_path):
    (tmp_path / "lines").mkdir()
    (tmp_path / "lines/mixer.c").write_text("\033[2Jchanged\r\n" * 100)
    text = recorded.run("report", "-c", "dwarf5", "--function=drive", "--source-dir", tmp_path)
    assert "  _[2Jchanged\n" in text.stdout and "is newer than the recording" in text.stdout


def test_libc_agrees_with_llvm_symbolizer():
    text = run(CHECKOUT / "scripts/compare-lines", "/lib/x86_64-linux-gnu/libc.so.6",
               "--count=10000").stdout
    counts = {kind: int(count) for count, kind in re.findall(r"(\d+) (.*)", text)}
    assert counts["(with a line)"] > 9000, "libc6-dbg must be that of the installed libc6"
    assert counts["(with inlined calls)"] > 1000
