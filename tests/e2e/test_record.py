"""The options of `record`, how it ends, and the file that it leaves."""

import contextlib
import os
import pty
import pwd
import re
import shutil
import signal
import stat

import pytest
from harness import (SPIN_MS, TIME_LIMIT_S, WORKLOADS, Recording, background, finish, read_until,
                     record, record_argv, recording, run, truestack, waiting)

NOBODY = pwd.getpwnam("nobody")
FOREVER_MS = 1000 * TIME_LIMIT_S


def test_command_target_leaves_other_processes_out(data):
    with background(WORKLOADS / "spin-b", FOREVER_MS):
        result = record(data, "--", "sh", "-c", f"{WORKLOADS}/spin-a {SPIN_MS}; true")
    result.assert_spins("spin-a", "a_hot")
    assert not result.stacks("spin-b") and not result.events(comm="spin-b")


def test_a_long_command_line_does_not_bury_the_report(data):
    words = ["é" * 20] * 2000
    result = record(data, "--", "true", *words)
    target = result.read("report").splitlines()[0]
    assert target.startswith("Target:   true ") and target.endswith("é...") and len(target) < 600
    assert result.stats()["target"].count("é") > 10000


def test_p_records_every_thread_of_the_listed_processes_only(data):
    with waiting(WORKLOADS / "life", "ten-threads") as threads, \
            waiting(WORKLOADS / "spin-a", "-w", SPIN_MS) as listed, \
            waiting(WORKLOADS / "spin-b", "-w", SPIN_MS) as other, \
            recording(data, "-p", f"{threads.pid},{listed.pid}") as result:
        finish(threads, listed, other)
    result.assert_spins("ten-threads", "leader_hot", "worker_hot")
    result.assert_spins("spin-a", "a_hot")
    assert len(result.rows("tid,sym", sym="worker_hot")) == 10
    assert {row["pid"] for row in result.rows("pid")} == {threads.pid, listed.pid}


def test_t_records_one_thread(data):
    with waiting(WORKLOADS / "life", "ten-threads") as threads:
        threads.stdin.write(b"\n")
        read_until(threads.stdout, "ready")
        worker = max({int(tid) for tid in os.listdir(f"/proc/{threads.pid}/task")} - {threads.pid})
        with recording(data, "-t", worker) as result:
            finish(threads)
    result.assert_spins("ten-threads", "worker_hot")
    assert [row["tid"] for row in result.rows("tid")] == [worker]


def test_duration_ends_the_recording_and_leaves_the_target_running(data):
    with background(WORKLOADS / "spin-a", FOREVER_MS) as target:
        result = record(data, "-p", target.pid, "--duration", 1)
        assert target.poll() is None
    result.assert_spins("spin-a", "a_hot")
    assert result.stats()["samples"] < 1500


@pytest.mark.parametrize("options, hz", [((), 999), (("-F", 200), 200)])
def test_frequency(data, options, hz):
    result = record(data, *options, "--", WORKLOADS / "spin-a", 1000)
    assert result.leaves("spin-a")["a_hot"] == pytest.approx(hz, rel=0.2)


def test_user_runs_the_command_as_that_user(data):
    done = run(*record_argv(data, "--user", "nobody", "--", "sh", "-c", "id -u; id -G"), cwd="/")
    assert done.stdout.split() == [str(NOBODY.pw_uid), str(NOBODY.pw_gid)]


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 42", 42), ("kill -9 $$", 137)])
def test_exit_status_is_passed_on(data, script, status):
    assert record(data, "--", "sh", "-c", script, status=status).events(type="EXIT")


def test_summary_gives_samples_losses_and_the_next_command(chain):
    assert re.search(rf"\b{chain.stats()['samples']} samples", chain.log)
    assert "Lost 0 samples and 0 events" in chain.log
    assert f"truestack report -i {chain.path}" in chain.log


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_signal_finishes_the_file(data, stop):
    with waiting(WORKLOADS / "life", "ten-threads") as idle, \
            waiting(WORKLOADS / "spin-a", "-w", SPIN_MS) as busy, \
            recording(data, "-p", f"{idle.pid},{busy.pid}", stop=stop) as result:
        finish(busy)
    result.assert_spins("spin-a", "a_hot")
    assert truestack("report", "-i", data).stderr == ""


@contextlib.contextmanager
def on_a_terminal(data, *args):
    terminal, device = pty.openpty()
    # A suite that is run as a background job inherits an ignored SIGINT.
    argv = ["env", "--default-signal=INT", *record_argv(data, *args)]
    # The shell makes the terminal the controlling one by opening it.
    with background("sh", "-c", f'exec "$@" <>{os.ttyname(device)} >&0 2>&0', "sh", *argv,
                    env={**os.environ, "TERM": "xterm"}) as recorder, \
            open(terminal, "r+b", buffering=0) as screen, open(device, "rb"):
        read_until(screen, "Recording")
        yield recorder, screen


def test_terminal_shows_a_status_line(data):
    with background(WORKLOADS / "spin-a", FOREVER_MS) as target, \
            on_a_terminal(data, "-p", target.pid) as (_, screen):
        shown = ""
        while len(set(re.findall(r"\r[^\r\n]*?([1-9][\d,]*) samples", shown))) < 2:
            shown += read_until(screen, "samples")


def test_a_command_has_the_terminal_to_itself_and_ctrl_c_ends_it(data):
    script = f"{WORKLOADS}/spin-a 500; echo spun; exec sleep {TIME_LIMIT_S}"
    with on_a_terminal(data, "--", "sh", "-c", script) as (recorder, screen):
        assert "samples" not in read_until(screen, "spun\r\n")
        screen.write(b"\x03")
        assert recorder.wait(TIME_LIMIT_S) == 128 + signal.SIGINT
    Recording(data).assert_spins("spin-a", "a_hot")


def test_no_status_line_without_a_terminal(chain):
    assert "\r" not in chain.log and "\x1b" not in chain.log


def test_existing_file_is_kept_as_old(data):
    record(data, "--", WORKLOADS / "spin-a", SPIN_MS)
    record(data, "--", WORKLOADS / "spin-b", SPIN_MS).assert_spins("spin-b", "b_hot")
    Recording(f"{data}.old").assert_spins("spin-a", "a_hot")


def test_file_belongs_to_the_sudo_user_who_reads_it_without_root(public):
    sudo = {"SUDO_UID": str(NOBODY.pw_uid), "SUDO_GID": str(NOBODY.pw_gid), "SUDO_USER": "nobody"}
    record(public / "truestack.data", "--", WORKLOADS / "spin-a", SPIN_MS,
           env={**os.environ, **sudo}, umask=0)
    info = (public / "truestack.data").stat()
    assert (info.st_uid, info.st_gid) == (NOBODY.pw_uid, NOBODY.pw_gid)
    assert stat.S_IMODE(info.st_mode) == 0o600
    assert "a_hot" in run("./truestack", "report", cwd=public, user="nobody").stdout


def test_names_and_counts_outlive_the_binaries(data, tmp_path):
    copies = [shutil.copy(WORKLOADS / name, tmp_path) for name in ("plugin-host", "liba.so")]
    before = record(data, "--", *copies, "a_hot")
    before.assert_spins("plugin-host", "a_hot")
    rows = before.rows("comm,dso,sym")
    for copy in copies:
        os.unlink(copy)
    after = Recording(data)
    assert (after.stacks(), after.rows("comm,dso,sym")) == (before.stacks(), rows)


def peak_memory_kib(path, execs):
    argv = record_argv(path, "--", WORKLOADS / "thread-exec", execs, WORKLOADS / "spin-b", SPIN_MS)
    with background(*argv) as recorder:
        _, status, usage = os.wait4(recorder.pid, 0)
    assert status == 0
    return usage.ru_maxrss


def test_ten_thousand_execs_by_a_thread_grow_no_table(data):
    few = peak_memory_kib(data, 1000)
    assert peak_memory_kib(data, 10000) - few < 4096
    result = Recording(data)
    result.assert_spins("spin-b", "b_hot")
    assert len(result.events(type="EXEC", pid=result.pid_of("spin-b"))) == 10001
