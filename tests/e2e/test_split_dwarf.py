"""A program built with -gsplit-dwarf has, at every address, the frames of its plain twin."""

import json
import re
import subprocess

import pytest
from harness import CHECKOUT, run

SOURCE = CHECKOUT / "tests/fixtures/lines/containers.cc"


def build(folder, compiler, *flags):
    folder.mkdir()
    for name in "main", "other":
        run(*compiler.split(), "-O2", "-g", *flags, f"-DNAME={name}", "-c", SOURCE,
            "-o", f"{name}.o", cwd=folder)
    run(*compiler.split(), "main.o", "other.o", "-o", "app", cwd=folder)
    return folder / "app"


def locate(program):
    """The frames at each address of its code, and the warnings."""
    run("make", "-s", "-C", CHECKOUT, "build/tools/locate")
    offset, size = (int(number, 16) for number in re.search(
        r" \.text +PROGBITS +\w+ (\w+) (\w+)", run("readelf", "-SW", program).stdout).groups())
    done = subprocess.run([CHECKOUT / "build/tools/locate", program, "/"], check=True, text=True,
                          input="".join(f"{at:x}\n" for at in range(offset, offset + size)),
                          capture_output=True)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


@pytest.mark.parametrize("compiler, packer", [
    ("clang++ -gdwarf-5", "llvm-dwp"),
    *(pytest.param(*case, marks=pytest.mark.peers) for case in [
        ("g++ -gdwarf-4", "dwp"), ("g++ -gdwarf-5", "llvm-dwp"), ("g++ -gdwarf64 -gz", None),
        ("g++ -fdebug-types-section", None),
        ("clang++ -gdwarf-4 -ffunction-sections", "llvm-dwp")])])
def test_dwo_and_dwp_files_give_the_same_frames(tmp_path, compiler, packer):
    expected, _ = locate(build(tmp_path / "plain", compiler))
    assert sum(len(frames) > 2 for frames in expected) > 1000
    program = build(tmp_path / "split", compiler, "-gsplit-dwarf")
    assert locate(program) == (expected, "")
    program = program.parent.rename(tmp_path / "moved") / "app"
    assert locate(program) == (expected, "")
    if packer:
        run(packer, "main.dwo", "other.dwo", "-o", "app.dwp", cwd=program.parent)
        for path in program.parent.glob("*.dwo"):
            path.unlink()
        assert locate(program) == (expected, "")


def test_a_dwo_of_another_build_is_not_used_and_is_warned_of_once(tmp_path):
    program = build(tmp_path / "split", "g++", "-gsplit-dwarf")
    (program.parent / "other.dwo").rename(program.parent / "main.dwo")
    found, warnings = locate(program)
    assert all(len(frames) == 1 for frames in found) and any(frames[0][2] for frames in found)
    assert warnings.count("some inlined calls in") == 1 and ".dwo or " in warnings
