"""The recorder holds only what is alive, and copes with very much that is."""

import os
import re
import signal
import sys
import time
from pathlib import Path

import pytest
from harness import WORKLOADS, finish, read_until, record, recording, run, waiting

CROWD = WORKLOADS / "crowd"


def usage(pid):
    """Private memory in KiB, which leaves the ring out, and open descriptors."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]), len(os.listdir(f"/proc/{pid}/fd"))


@pytest.mark.peers
def test_memory_and_descriptors_return_after_many_processes_and_binaries(data, tmp_path):
    script = f"""{CROWD} binaries 200; echo warm; read go
        {CROWD} processes 100000 & {CROWD} binaries 10000; wait; echo done; read go"""
    with waiting("sh", "-c", f"echo ready; read go; {script}", cwd=tmp_path) as shell, \
            recording(data, "-p", shell.pid, "-F", 199) as result:
        shell.stdin.write(b"\n")
        read_until(shell.stdout, "warm")
        time.sleep(2)
        memory_kib, descriptors = usage(result.recorder.pid)
        shell.stdin.write(b"\n")
        read_until(shell.stdout, "done")
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            now = usage(result.recorder.pid)
            if now[0] <= memory_kib + 8192 and now[1] <= descriptors + 4:
                break
            time.sleep(0.2)
        print(f"before: {memory_kib} KiB, {descriptors} descriptors; after: {now}")
        assert now[0] <= memory_kib + 8192 and now[1] <= descriptors + 4
    assert result.stats()["lost_events"] == 0
    forks = run("sh", "-c", '"$0" events -i "$1" | grep -c FORK', result.recorder.args[0], data)
    assert int(forks.stdout) >= 110200


def test_ten_thousand_live_threads(data):
    with waiting(CROWD, "threads", 10000) as crowd, recording(data, "-p", crowd.pid) as result:
        finish(crowd)
    assert len(result.events(type="FORK", pid=crowd.pid)) == 10001
    assert result.stats()["lost_events"] == 0
    result.assert_spins("crowd", "last_hot")


def test_sixty_thousand_mappings_found_running(data):
    with waiting(CROWD, "mappings", 60000) as crowd, recording(data, "-p", crowd.pid) as result:
        finish(crowd)
    assert len(result.events(type="MMAP", pid=crowd.pid, path=str(CROWD))) == 60001
    result.assert_spins("crowd", "last_hot")


def test_sixty_thousand_mappings_made_during_the_recording(data):
    result = record(data, "--", CROWD, "mappings", 60000)
    assert len(result.events(type="MMAP", path=str(CROWD))) == 60001
    result.assert_spins("crowd", "last_hot")


MAP_MEMFDS = """
import mmap, os, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
kept = []
for _ in range(3000):
    with open(os.memfd_create("only-here"), "wb") as file:
        file.truncate(1)
        kept.append(mmap.mmap(file.fileno(), 1, prot=mmap.PROT_READ | mmap.PROT_EXEC))
print("ready", flush=True)
sys.stdin.read()
"""


def test_files_found_running_are_open_before_sampling_starts(data):
    """A file without a path is lost if its process ends first."""
    with waiting(sys.executable, "-c", MAP_MEMFDS) as process, \
            recording(data, "-p", process.pid) as result:
        result.recorder.send_signal(signal.SIGSTOP)
        links = [os.readlink(it) for it in Path(f"/proc/{result.recorder.pid}/fd").iterdir()]
        result.recorder.send_signal(signal.SIGCONT)
    assert sum("memfd:only-here" in link for link in links) == 3000
