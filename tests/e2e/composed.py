"""Recordings with known contents, written by tests/fixtures/exports/compose.c.

As a script, `composed.py COUNT FILE` writes one with that many distinct stacks.
"""

import atexit
import functools
import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import CHECKOUT, Recording, record, run, truestack

FIXTURES = CHECKOUT / "tests/fixtures/exports"
KERNEL = "[kernel.kallsyms]"
HOSTILE = "</script><b>"
MS = 1_000_000


@functools.cache
def scratch():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


@functools.cache
def composer():
    objects = [CHECKOUT / "build/obj" / source.relative_to(CHECKOUT).with_suffix(".o")
               for folder in ("base", "event", "recording")
               for source in (CHECKOUT / "user" / folder).glob("*.c")]
    run("gcc", "-O1", "-D_GNU_SOURCE", f"-I{CHECKOUT}/user", FIXTURES / "compose.c", *objects,
        "-Wl,--gc-sections", "-lzstd", "-lz", "-lm", "-pthread", "-o", scratch() / "compose")
    return scratch() / "compose"


def compose(path, events):
    """Each event is a tuple of the fields that compose.c describes."""
    lines = ("\t".join(map(str, event)) + "\n" for event in sorted(events, key=lambda e: e[0]))
    with open(path, "wb") as out:
        subprocess.run([composer()], input="".join(lines).encode(errors="surrogateescape"),
                       stdout=out, check=True)
    return Recording(path)


def export(recording, path, *options):
    truestack("export", "-i", recording.path, "-o", path, *options)
    return path


def report_rows(recording, keys, *options):
    return json.loads(recording.read("report", "--children", "--sort", keys, "--format", "json",
                                     "--no-inline", *options))["rows"]


def spin(start_ms, end_ms, pid, comm, stack, tid=None):
    """A sample in the middle of each millisecond."""
    return [(ms + 0.55, pid, tid or pid, "cpu-clock", MS, comm, stack)
            for ms in range(start_ms, end_ms)]


@functools.cache
def story():
    """One second with every kind of frame and of change: 1000 samples on CPU, and 750 ms off."""
    return compose(scratch() / "story", [
        (0, 10, 10, "found", 1),
        *spin(0, 100, 10, "sh", "sh:main|sh:parse|sh:parse|sh:lex"),
        (100, 20, 20, "fork", 10), (100.2, 20, 20, "exec", "app"),
        *spin(100, 400, 20, "app", "app:main|app:_ZN1a4walkEi|libc.so.6:memcpy"),
        *spin(400, 500, 20, "app", f"app:main|libc.so.6:read|{KERNEL}:vfs_read|{KERNEL}:"),
        (500, 20, 21, "fork", 20), (500.1, 20, 21, "comm", HOSTILE),
        *spin(500, 600, 20, HOSTILE, "...|libc.so.6:|libc.so.6:memcpy", tid=21),
        (600, 20, 21, "exit"), (600.1, 20, 20, "comm", "renamed"), (650, 0, 0, "lost", 7),
        *spin(600, 750, 20, "renamed", "app:main|[jit]:JS:*f <img src=x>&\udcff\uffff|[jit]:"),
        (750, 20, 20, "off-cpu", 500 * MS, "renamed", f"app:main|app:wait|{KERNEL}:schedule"),
        (750.2, 20, 20, "exit"),
        (750.3, 20, 20, "fork", 10), (750.4, 20, 20, "exec", "reused"),
        *spin(750, 1000, 20, "reused", "reused:main"),
        (1000, 10, 10, "off-cpu", 250 * MS, "sh", f"sh:main|{KERNEL}:schedule"),
    ])


@functools.cache
def inlined():
    """A real recording of fixtures/exports/inlined.c."""
    run("gcc", "-O2", "-g", FIXTURES / "inlined.c", "-o", scratch() / "inlined")
    return record(scratch() / "inlined.data", "--", scratch() / "inlined")


def random_samples(count, seed, functions=20000, depths=(15, 45)):
    """Each stack keeps a part of an earlier one and adds frames of its own, so all differ."""
    dice = random.Random(seed)
    stacks = {}
    known = [("app:main",)]
    while len(stacks) < count:
        base = dice.choice(known)
        stack = base[:dice.randint(1, len(base))]
        more = max(1, dice.randint(*depths) - len(stack))
        stack += tuple(f"lib{n % 7}.so:space::function_{n}"
                       for n in dice.choices(range(functions), k=more))
        known.append(stack)
        pid = 100 + dice.randrange(50)
        stacks[stack] = (len(stacks) + 0.55, pid, pid, "cpu-clock", MS, f"worker{pid % 5}",
                         "|".join(stack))
    return list(stacks.values())


if __name__ == "__main__":
    compose(sys.argv[2], random_samples(int(sys.argv[1]), seed=1))
