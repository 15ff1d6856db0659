"""Changes to the machine that only a VM test may make."""

import contextlib
import socket
import time
from pathlib import Path

from harness import WORKLOADS, read_until, run, waiting

# Emulation makes a sample costly, and -a samples the tests and the profiler too.
WHOLE_MACHINE = ("-a", "-F", 199)
CGROUPS = Path("/sys/fs/cgroup")


def inside(cgroup, *argv):
    """Makes the cgroup, and gives a command line that runs in it."""
    (CGROUPS / cgroup).mkdir(parents=True, exist_ok=True)
    return ("sh", "-c", f'echo $$ >{CGROUPS / cgroup}/cgroup.procs; exec "$@"', "sh", *argv)


def set_next_pid(pid):
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(pid - 1))


@contextlib.contextmanager
def ten_threads(pid, first_tid):
    """A waiting process with this pid and ten workers numbered from `first_tid`."""
    wanted = {pid, *range(first_tid, first_tid + 10)}
    # A kernel thread may take one of the ids; it then takes a few tries.
    for _ in range(5):
        set_next_pid(pid)
        with waiting(WORKLOADS / "life", "ten-threads") as process:
            set_next_pid(first_tid)
            process.stdin.write(b"\n")
            read_until(process.stdout, "ready")
            if {int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir()} == wanted:
                yield process
                return
    raise AssertionError(f"the ids {sorted(wanted)} are taken")


@contextlib.contextmanager
def mounted(path, *args):
    path.mkdir(exist_ok=True)
    run("mount", *args, path)
    try:
        yield path
    finally:
        run("umount", path)


@contextlib.contextmanager
def sysctl(name, value):
    setting = Path("/proc/sys", name)
    before = setting.read_text()
    setting.write_text(str(value))
    try:
        yield
    finally:
        setting.write_text(before)


def hash_in_a_module(name):
    # Newer kernels offer user space only a few algorithms, unless told otherwise.
    for restriction in Path("/proc/sys").glob("*/af_alg_restrict"):
        restriction.write_text("0")
    with socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET) as algorithm:
        algorithm.bind(("hash", name))
        with algorithm.accept()[0] as hasher:
            end = time.thread_time() + 0.3
            while time.thread_time() < end:
                hasher.sendall(bytes(65536))


def assert_found_running(result, pid, first_tid):
    """The snapshot gave a ten_threads() process as leader, name, mappings, threads; all named."""
    events = result.events(pid=pid, synthesized=True)
    kinds = [(event["type"], event["tid"]) for event in events]
    workers = range(first_tid, first_tid + 10)
    paths = [event["path"] for event in events if event["type"] == "MMAP"]
    assert str(WORKLOADS / "life") in paths and "[vdso]" in paths, paths
    assert kinds[:-20] == [("FORK", pid), ("COMM", pid)] + [("MMAP", pid)] * len(paths), kinds
    assert sorted(zip(kinds[-20::2], kinds[-19::2])) == \
        [(("FORK", tid), ("COMM", tid)) for tid in workers], kinds

    rows = result.rows("pid,tid,comm,dso,sym", pid=pid, comm="ten-threads", dso="life")
    assert {(row["tid"], row["sym"]) for row in rows if row["sym"].endswith("_hot")} == \
        {(pid, "leader_hot"), *((tid, "worker_hot") for tid in workers)}, rows
