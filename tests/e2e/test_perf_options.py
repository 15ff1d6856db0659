"""What perf's users type at `record`."""

import os
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest
from harness import (SPIN_MS, TRUESTACK, WORKLOADS, Recording, background, finish, read_until,
                     record, record_argv, recording, run, truestack, waiting)

SPIN_A, SPIN_B = WORKLOADS / "spin-a", WORKLOADS / "spin-b"
# A grandchild that is running before the recording, and a child that starts during it.
FAMILY = f"sh -c '{SPIN_A} -w {SPIN_MS}; true'; {SPIN_B} {SPIN_MS}; true"
# No account has it, so all that it runs is the test's own.
UID = 1_900_000_000 + os.getpid()


def test_p_takes_the_descendants_of_before_and_after(data):
    with waiting("sh", "-c", FAMILY) as family, waiting(SPIN_A, "-w", SPIN_MS) as stranger, \
            recording(data, "-p", family.pid) as result:
        finish(family, stranger)
    result.assert_spins("spin-a", "a_hot")
    result.assert_spins("spin-b", "b_hot")
    assert "2 running descendants" in result.log and not result.events(pid=stranger.pid)


def test_no_inherit_keeps_to_the_process_and_its_threads(data):
    with waiting("sh", "-c", FAMILY) as family, \
            waiting(WORKLOADS / "life", "ten-threads") as threads, \
            recording(data, "--no-inherit", "-p", f"{family.pid},{threads.pid}") as result:
        finish(family, threads)
    assert len(result.rows("tid,sym", sym="worker_hot")) == 10
    assert {row["pid"] for row in result.rows("pid")} <= {family.pid, threads.pid}
    assert not result.events(comm="spin-a")


def test_no_inherit_with_a_command(data):
    script = f"{SPIN_B} {SPIN_MS}; exec {SPIN_A} {SPIN_MS}"
    result = record(data, "-i", "--", "sh", "-c", script)
    result.assert_spins("spin-a", "a_hot")
    assert not result.stacks("spin-b")


def test_p_of_its_own_shell_leaves_the_profiler_out(data):
    line = " ".join(map(str, record_argv(data, "--wall", "-p", "$$", "--duration", 0.2)))
    run("sh", "-c", f"{line}; true")
    assert {event["comm"] for event in Recording(data).events() if "comm" in event} == {"sh"}


def as_user(*argv):
    return ["setpriv", f"--reuid={UID}", *argv]


def test_u_takes_what_the_user_runs_and_nothing_else(data, public):
    old = shutil.copy(SPIN_A, public)
    new = shutil.copy(WORKLOADS / "chain-pie", public)
    script = f"{SPIN_B} {SPIN_MS}; {' '.join(as_user(new, str(SPIN_MS)))}"
    with background(*as_user(old, 10**8)), waiting(*as_user("sh", "-c", "echo ready; read x")):
        result = record(data, "-u", UID, "-F", 499, "--off-cpu", "--", "sh", "-c", script)
    assert result.rows("comm,sym", comm="spin-a", sym="a_hot")
    assert result.rows("comm,sym", comm="chain-pie", sym="inner_hot")
    assert result.rows("comm", comm="sh", event="off-cpu"), "it was blocked from the start"
    assert {event["comm"] for event in result.events() if "comm" in event} <= \
        {"spin-a", "sh", "setpriv", "chain-pie"}
    assert result.stats()["target"] == f"user {UID}"


@pytest.mark.parametrize("options", [["--call-graph", "dwarf,1024", "-z"],
                                     ["--call-graph=fp", "--compression-level=3"]])
def test_perfs_ways_to_unwind_all_give_whole_stacks(data, options):
    result = record(data, "-q", *options, "--", WORKLOADS / "chain-pie", 60)
    assert result.log == ""
    assert any(stack.user[-4:] == ["main", "outer", "middle", "inner_hot"]
               for stack in result.stacks())


def test_q_still_tells_of_errors(data):
    assert "not found" in record(data, "-q", "--", "no-such-command", status=127).log


def test_f_max_is_the_kernels_limit(data):
    limit = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    assert record(data, "-F", "max", "--", "true").stats()["frequency_hz"] == min(limit, 100000)


@pytest.mark.parametrize("args, advice", [
    (["-p", "12", "34", "56"], "-p 12,34,56"),
    (["-t", "12", "34", "--", "true"], "-t 12,34"),
    (["--call-graph", "magic", "true"], "fp, dwarf or lbr"),
    (["-z23", "true"], "up to 22"),
    (["-u", "nobody", "-p", "1"], "one target"),
    (["--user", "nobody"], "-u records"),
    (["--view", "-o", "-", "true"], "needs a file"),
])
def test_wrong_usage_says_what_to_type(tmp_path, args, advice):
    assert advice in truestack("record", *args, cwd=tmp_path, status=2).stderr


def test_under_sudo_it_says_who_runs_the_command(public):
    sudo = {**os.environ, "SUDO_UID": "65534", "SUDO_GID": "65534"}
    log = record(public / "data", "--", "true", env=sudo).log
    assert log.count("runs as root") == 1 and "--user nobody" in log
    assert "root" not in record(public / "data", "--user", "nobody", "--", "true", env=sudo).log


def test_view_serves_the_recording_at_the_end(public):
    argv = record_argv(public / "data", "--view", "--", SPIN_A, 30)
    with background(*argv, stderr=subprocess.STDOUT, env={"BROWSER": "true"}) as process:
        log = read_until(process.stdout, "http://") + read_until(process.stdout, "\n")
        assert Path(f"/proc/{process.pid}/exe").samefile(TRUESTACK) and "Next:" not in log
        with urllib.request.urlopen(re.search(r"http://127\.0\.0\.1\S*", log)[0]) as page:
            assert b"<html" in page.read()
        process.terminate()
        process.wait(10)
