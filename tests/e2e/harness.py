"""Drives build/truestack as a user would. Shared by the host tests and the VM tests."""

import atexit
import contextlib
import functools
import json
import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[2]
TRUESTACK = CHECKOUT / os.environ.get("TRUESTACK_UNDER_TEST", "build/truestack")
WORKLOADS = CHECKOUT / "build/workloads"
IN_VM = "TRUESTACK_VM" in os.environ
TIME_LIMIT_S = 240 if IN_VM else 120

# A workload spins for 150 ms of CPU time, which is 30 samples at the lowest rate that tests use.
SPIN_MS = 150
MIN_SAMPLES = 8
# Start-up, pthread_exit and reading the clock may be unnamed in any test.
STRIPPED_SYSTEM_CODE = re.compile(r"\[(ld-|libc[.-]|libgcc_s|vdso)")


def isolate():
    """Keeps every test away from the user's caches and from debuginfod servers."""
    folder = tempfile.mkdtemp(prefix="truestack-caches.")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.chmod(folder, 0o777)
    os.environ.update(TRUESTACK_CACHE=f"{folder}/truestack", PERF_BUILDID_DIR=f"{folder}/perf")
    os.environ.pop("DEBUGINFOD_URLS", None)


isolate()


def run(*argv, status=0, **options):
    """Runs a program to its end and checks its exit status. Output must be valid UTF-8."""
    options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([str(word) for word in argv], capture_output=True, encoding="utf-8",
                          timeout=TIME_LIMIT_S, **options)
    assert done.returncode == status, f"{done.args} gave status {done.returncode}:\n{done.stderr}"
    return done


def truestack(*args, **options):
    return run(TRUESTACK, *args, **options)


@contextlib.contextmanager
def background(*argv, **options):
    """Runs a program for the length of a `with` block, and then kills it and its children."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
    with subprocess.Popen([str(word) for word in argv], bufsize=0, start_new_session=True,
                          **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def read_until(pipe, text):
    """Reads an unbuffered pipe up to the end of `text`, and returns all that it read."""
    seen = b""
    while not seen.endswith(text.encode()):
        assert select.select([pipe], [], [], TIME_LIMIT_S)[0], f"no {text!r} yet, only:\n{seen}"
        byte = pipe.read(1)
        assert byte, f"the output ended without {text!r}:\n{seen}"
        seen += byte
    return seen.decode()


@contextlib.contextmanager
def waiting(*argv, **options):
    """Starts a workload and yields it once it has reached wait_for_test()."""
    with background(*argv, **options) as process:
        read_until(process.stdout, "ready")
        yield process


def finish(*processes):
    """Lets waiting workloads run to their end."""
    for process in processes:
        process.stdin.close()
    for process in processes:
        assert process.wait(TIME_LIMIT_S) == 0, f"{process.args} failed"


def descriptor_fields(pid, name):
    """A numeric field of /proc/PID/fdinfo, from every descriptor that has it."""
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            yield from map(int, re.findall(rf"^{name}:\s*(\d+)", path.read_text(), re.M))


class Stack(NamedTuple):
    """One line of folded output. Frames are root first."""

    comm: str
    user: list
    kernel: list
    samples: int

    @classmethod
    def parse(cls, line):
        names, samples = line.rsplit(" ", 1)
        comm, *frames = names.split(";")
        return cls(comm, [frame for frame in frames if not frame.endswith("_[k]")],
                   [frame for frame in frames if frame.endswith("_[k]")], int(samples))


def is_unnamed(frame):
    """No function's name starts with a bracket, and every spelling of no name does."""
    return frame.startswith("[")


def total(stacks):
    return sum(stack.samples for stack in stacks)


class Recording:
    """A recording and the ways to read it. Each reading runs truestack only once."""

    def __init__(self, path):
        self.path = Path(path)
        self.log = ""  # what `record` printed on standard error
        self.read = functools.cache(lambda *args: truestack(*args, "-i", path).stdout)
        self._stacks = functools.cache(lambda *args: [
            Stack.parse(line)
            for line in self.read("export", "--format=folded", "--no-inline", *args).splitlines()])
        self._events = functools.cache(lambda: [
            json.loads(line) for line in self.read("events", "--json").splitlines()])

    def stats(self):
        return json.loads(self.read("report", "--stats", "--format", "json"))

    def rows(self, sort, **where):
        rows = json.loads(self.read("report", "--sort", sort, "--format", "json"))["rows"]
        return [row for row in rows if where.items() <= row.items()]

    def events(self, **where):
        return [event for event in self._events() if where.items() <= event.items()]

    def stacks(self, comm=None, *filters):
        return [stack for stack in self._stacks(*filters) if comm in (None, stack.comm)]

    def pid_of(self, comm):
        """The one process that has had this name."""
        pids = {event["pid"] for event in self.events(comm=comm)}
        assert len(pids) == 1, f"processes named {comm}: {pids}"
        return pids.pop()

    def leaves(self, comm):
        """Samples by innermost user frame."""
        counts = Counter()
        for stack in self.stacks(comm):
            if stack.user:
                counts[stack.user[-1]] += stack.samples
        return counts

    def assert_spins(self, comm, *functions):
        """Threads of this name spun in each of these functions, and in no other *_hot."""
        leaves = self.leaves(comm)
        hot = {name for name in leaves if name.endswith("_hot")}
        assert hot == set(functions), f"{comm}: {leaves.most_common(8)}"
        assert all(leaves[name] >= MIN_SAMPLES for name in hot), f"{comm}: {leaves.most_common(8)}"
        unnamed = sum(count for name, count in leaves.items()
                      if is_unnamed(name) and not STRIPPED_SYSTEM_CODE.match(name))
        assert unnamed <= 0.05 * leaves.total(), f"{comm}: {leaves.most_common(8)}"


def record_argv(path, *args, mappings="tracepoints"):
    """The command line of `truestack record`."""
    options = args[:args.index("--")] if "--" in args else args
    narrow = ("--" in args or "-p" in args or "-t" in args) and \
        not {"-a", "-C", "-G"} & set(options)
    assert IN_VM or narrow, "only the VM may be recorded whole"
    return [TRUESTACK, "record", "-o", path, "--mappings", mappings, *args]


def record(path, *args, mappings="tracepoints", **options):
    """Records until the command after "--" ends, or for --duration."""
    result = Recording(path)
    result.log = run(*record_argv(path, *args, mappings=mappings), **options).stderr
    return result


@contextlib.contextmanager
def recording(path, *args, mappings="tracepoints", stop=signal.SIGINT):
    """Records for the length of a `with` block. The result has the `recorder` process too."""
    result = Recording(path)
    with background(*record_argv(path, *args, mappings=mappings),
                    stderr=subprocess.PIPE) as result.recorder:
        result.log = read_until(result.recorder.stderr, "Recording")
        yield result
        result.recorder.send_signal(stop)
        result.log += result.recorder.communicate(timeout=TIME_LIMIT_S)[1].decode()
        assert result.recorder.returncode == 0, result.log
