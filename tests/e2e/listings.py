"""Recordings with samples at chosen instructions, and what binutils say about those."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from harness import CHECKOUT, run, truestack
from perf_builder import IN_USER, PerfFile
from store import build_id

CODE = CHECKOUT / "tests/fixtures/annotate/code.c"
BASE = 0x40000000
PID = 10


class Instruction(NamedTuple):
    address: int
    bytes: str
    text: str


def build(path, *flags, source=CODE):
    run("gcc", "-O2", "-g", "-nostdlib", "-Wl,--build-id", *flags, "-o", path, source)
    return path


def library(path, *flags, source=CODE):
    return build(path, "-shared", "-fPIC", *flags, source=source)


def objdump(path, *options):
    text = run("objdump", "-w", "--insn-width=15", *options, path).stdout
    return [Instruction(int(address, 16), code.replace(" ", ""), text) for address, code, text
            in re.findall(r"^ *([0-9a-f]+):\t([^\t]+)\t(.*)", text, re.M)]


def function_of(path, name):
    return objdump(path, f"--disassemble={name}")


def sampled(data, path, *chains):
    """A perf.data with a sample for each chain of the library's addresses, a millisecond apart."""
    file = PerfFile()
    file.comm(PID, "job")
    file.mmap(PID, BASE, Path(path).stat().st_size, 0, path, build_id=bytes.fromhex(build_id(path)))
    for time, chain in enumerate(chains, 1):
        addresses = [BASE + address for address in chain]
        file.sample(PID, addresses[0], time * 1_000_000, chain=(IN_USER, *addresses))
    data.write_bytes(file.as_file())
    return data


def annotate(data, *args):
    return json.loads(truestack("annotate", "-i", data, "--format", "json", *args).stdout)


def assert_same_code(ours, theirs):
    assert theirs
    assert [(int(row["address"], 16), row["bytes"]) for row in ours["instructions"]] == [
        (row.address, row.bytes) for row in theirs]


def line_of(remark, source=CODE):
    return next(number for number, line in enumerate(source.read_text().splitlines(), 1)
                if remark in line)
