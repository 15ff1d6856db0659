"""Drives a stand-in for a JIT runtime. Shared by the host tests and the VM tests."""

import contextlib
import sys
import time

from harness import CHECKOUT, MIN_SAMPLES, TIME_LIMIT_S, Recording, read_until, waiting

# As text, since a container's own /tmp hides a checkout that is under /tmp.
COMPILER = [sys.executable, "-ISc", (CHECKOUT / "tests/fixtures/runtimes/compiler.py").read_text()]
UNNAMED = "unnamed"


class Compiler:
    def __init__(self, process):
        self.process = process
        self.pid = process.pid

    def run(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        read_until(self.process.stdout, "ready")

    def spin_until(self, result, comm, name):
        """Spins until the recorder, however far behind, has written enough samples so named."""
        deadline = time.monotonic() + TIME_LIMIT_S
        while True:
            self.run(f"spin({comm!r})")
            time.sleep(0.3)
            seen = jit_leaves(Recording(result.path), comm)
            if seen.get(name, 0) >= MIN_SAMPLES:
                return
            assert time.monotonic() < deadline, f"{comm} is never {name}: {seen}"


@contextlib.contextmanager
def compiler(*wrapper):
    with waiting(*wrapper, *COMPILER) as process:
        yield Compiler(process)


def jit_leaves(result, comm):
    """Samples in the generated code, by name."""
    counts = {}
    for row in result.rows("comm,dso,sym", comm=comm):
        if row["dso"] in ("[JIT]", "[anon]"):
            name = row["sym"] if row["dso"] == "[JIT]" else UNNAMED
            counts[name] = counts.get(name, 0) + row["samples"]
    return counts


def reuse_one_range(jit, result):
    """One range holds three functions in turn, and the last one's line comes in two halves."""
    jit.run(r"write(f'{RANGE} first\n')")
    jit.spin_until(result, "first", "first")
    jit.run(r"write(f'{RANGE} second\n')")
    jit.spin_until(result, "second", "second")
    jit.run(r"write(f'{RANGE} thi')")
    jit.spin_until(result, "third", UNNAMED)
    jit.run(r"write('rd\n')")
    jit.spin_until(result, "third", "third")


def assert_each_has_its_own_name(result, *comms):
    for comm in comms:
        assert set(jit_leaves(result, comm)) - {UNNAMED} == {comm}
