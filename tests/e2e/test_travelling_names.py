"""Names from a debug file that was there during the recording stay when it is gone."""

import gzip
import os
import shutil

import pytest
from harness import MIN_SAMPLES, Recording, record, run
from store import build, build_id, isolate, split_debug


@pytest.fixture(autouse=True)
def alone(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)


def stripped(folder, *flags):
    """A program with its debug file beside it."""
    folder.mkdir(parents=True)
    program = build(folder / "program", "a", *flags)
    split_debug(program, folder / "program.debug")
    return program


def hot_after_removal(data, folder):
    shutil.rmtree(folder)
    return Recording(data).leaves("program")["a_hot"]


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none", "-no-pie"])
def test_names_outlive_the_debug_file(data, tmp_path, flag):
    record(data, "--", stripped(tmp_path / "bin", flag))
    assert hot_after_removal(data, tmp_path / "bin") >= MIN_SAMPLES


def test_the_debug_file_is_found_in_the_programs_own_root(data, tmp_path):
    root = tmp_path / "root"
    program = stripped(root / "bin", "-static")
    name = build_id(program)
    folder = root / "usr/lib/debug/.build-id" / name[:2]
    folder.mkdir(parents=True)
    (root / "bin/program.debug").rename(folder / f"{name[2:]}.debug")
    record(data, "--", "chroot", root, "/bin/program")
    assert hot_after_removal(data, root) >= MIN_SAMPLES


@pytest.mark.parametrize("stand_in", ["another build", "compressed", "fifo"])
def test_nothing_else_in_its_place_gives_names_or_holds_the_recorder_up(data, tmp_path, stand_in):
    program = stripped(tmp_path / "bin")
    debug = tmp_path / "bin/program.debug"
    if stand_in == "another build":
        run("objcopy", "--only-keep-debug", build(tmp_path / "other", "b"), debug)
    elif stand_in == "compressed":
        debug.write_bytes(gzip.compress(debug.read_bytes()))
    else:
        debug.unlink()
        os.mkfifo(debug)
    recorded = record(data, "--", program)
    shutil.rmtree(tmp_path / "bin")
    leaves = recorded.leaves("program")
    assert leaves.most_common(1)[0][0].startswith("[program+0x")
    assert not any(name.endswith("_hot") for name in leaves)
