"""`truestack top`, as a user sees it through tmux."""

import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from composed import inlined, report_rows
from harness import CHECKOUT, WORKLOADS, Recording, background, record, run, truestack, waiting
from screen import row_of, screen
from store import split_debug

FIXTURES = CHECKOUT / "tests/fixtures/top"
LIVE = ("--mappings", "tracepoints", "-d", 0.1)


@pytest.fixture
def terminal():
    with screen() as made:
        yield made


def samples_on(text):
    return int(re.search(r"(\d+) samples of", text)[1])


def lost_on(text):
    return re.search(r"Lost: (\w+) samples", text)[1]


def cpu_ticks(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))


def test_a_recording_shows_reports_figures_and_drills_down(terminal, chain):
    rows = {row["sym"]: row["samples"] for row in chain.rows("sym")}
    text = terminal.start_top("-i", chain.path, until="inner_hot")
    assert samples_on(text) == chain.stats()["samples"]
    for name in ("inner_hot", "side_hot"):
        share, _, samples, *_ = row_of(text, name)
        assert (share, int(samples)) == (f"{100 * rows[name] / samples_on(text):.2f}%", rows[name])

    text = terminal.press("s", "/", "OUTER", "Enter", until="/OUTER")
    assert "*Total" in text and not row_of(text, "inner_hot")
    text = terminal.press("Enter", until="Called by")
    assert re.search(r"outer\nCalled by\n.* main\nCalls\n.* middle\n.* side_hot\n", text), text
    beneath = sum(stack.samples for stack in chain.stacks() if "middle" in stack.user)
    assert int(row_of(text, "middle")[2]) == beneath
    text = terminal.press("Down", "Down", "Right", until="In: middle")
    assert re.search(r"Called by\n.* outer\nCalls\n.* inner_hot\n", text), text
    terminal.press("Left", until="In: outer")
    terminal.press("Escape", until="/OUTER")

    assert "exited" in row_of(terminal.press("1", until="[1 Processes]"), "chain-pie")
    assert row_of(terminal.press("Tab", until="[2 Threads]"), str(chain.pid_of("chain-pie")))
    assert row_of(terminal.press("Tab", until="[3 Cgroups]"), chain.rows("cgroup")[0]["cgroup"])
    assert row_of(terminal.press("Tab", until="[4 Objects]"), "libc.so.6")
    terminal.press("?", until="Any key goes back")
    terminal.keys("x", "q")
    terminal.assert_restored(0)


def test_the_hot_line_is_quoted_until_its_file_changes(terminal, tmp_path):
    source = tmp_path / "job.c"
    shutil.copy(FIXTURES / "job.c", source)
    run("gcc", "-g", "-O2", "-fno-inline", "-I", FIXTURES, source, "-o", tmp_path / "job")
    line = 1 + next(i for i, text in enumerate(source.read_text().splitlines()) if "hot l" in text)
    data = record(tmp_path / "data", "--", tmp_path / "job")
    terminal.start_top("-i", data.path)
    text = terminal.press("/", "steady_hot", "Enter", "Enter", until="Source lines")
    assert re.search(rf"Source lines\n.* job.c:{line} +for \(volatile int", text), text
    source.touch()
    terminal.press("Left", until="[5 Functions]")
    assert "volatile" not in terminal.press("Enter", until=f"job.c:{line}")


@pytest.mark.parametrize("options, hottest", [([], "outer_hot"), (["--inline"], "step")])
def test_inlined_calls_count_as_in_report(terminal, options, hottest):
    first = report_rows(inlined(), "sym", *options)
    samples = next(row["samples"] for row in first if row["sym"] == hottest)
    text = terminal.start_top("-i", inlined().path, *options, until=hottest)
    assert int(row_of(text, hottest)[2]) == samples > 0.3 * samples_on(text)


def test_a_capture_is_named_from_debug_files(terminal, tmp_path):
    program = shutil.copy(WORKLOADS / "spin-a", tmp_path)
    split_debug(program, tmp_path / "spin-a.debug")
    terminal.start_top(*LIVE, "--", program, 300)
    # Each address gets its name a snapshot after it was first seen.
    terminal.wait(lambda text: "ENDED" in text and row_of(text, "a_hot") and "[spin-a+" not in text)


def test_a_pipe_and_filters_work_and_damage_shows(terminal, chain, tmp_path):
    cut = tmp_path / "cut"
    # Long enough for a chunk before the last, which the cut destroys.
    whole = record(tmp_path / "whole", "--", WORKLOADS / "chain-pie", 1200)
    cut.write_bytes(whole.path.read_bytes()[:-4])
    text = terminal.start_top("--dso", "chain-pie", "-i", "-", after=f"<{cut}", until="inner_hot")
    assert "unfinished" in text
    assert samples_on(text) == Recording(cut).rows("dso", dso="chain-pie")[0]["samples"]
    terminal.keys("q")
    terminal.assert_restored(0)
    terminal.start_top("-p", 1, "-i", chain.path, until="No samples.")


def test_every_size_of_window_shows_the_losses(terminal, chain):
    terminal.start_top("-i", chain.path)
    for columns, rows in [(200, 60), (1, 1), (20, 3), (40, 10), (7, 2), (80, 24)]:
        terminal.tmux("resize-window", "-x", columns, "-y", rows)
        terminal.wait(lambda text: columns < 20 or (
            "Lost: " in text and text.splitlines()[-1].startswith("q quit")))
        terminal.keys("Enter", "End", "?", "x", "Left")
    text = terminal.press("Home", until="[5 Functions]")
    assert re.search(r"Lost: 0 samples, 0 events, \d+ ticks; .*% stacks cut, .*% unnamed\n", text)
    assert row_of(text, "inner_hot")


@pytest.mark.parametrize("before", ["TERM=no-such-terminal", "unset TERM;", "TERM=vt100"])
def test_a_missing_or_poor_terminfo_entry_still_works(terminal, chain, before):
    terminal.start_top("-i", chain.path, before=before, until="inner_hot")
    terminal.press("Down", "Right", until="In: side_hot")
    terminal.keys("q")
    terminal.assert_restored(0)


def test_nothing_but_the_program_is_needed(terminal, chain, public):
    """No terminfo database, no locale, no /dev and no /proc."""
    shutil.copy(chain.path, public / "data")
    terminal.start_top("-i", "/data", program=("/usr/sbin/chroot", public, "/truestack"))
    terminal.press("Down", "Right", until="In: side_hot")
    terminal.keys("q")
    terminal.assert_restored(0)


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT", "SEGV", "ABRT", "USR1"])
def test_a_signal_puts_the_terminal_back(terminal, chain, name):
    number = signal.Signals[f"SIG{name}"]
    terminal.type("trap : INT")
    terminal.start_top("-i", chain.path)
    assert terminal.present_modes() != terminal.modes
    os.kill(terminal.top_pid(), number)
    terminal.assert_restored(128 + number)


def test_job_control(terminal, chain):
    terminal.start_top("-i", chain.path)
    terminal.keys("C-z")
    terminal.assert_restored(128 + signal.SIGTSTP)
    terminal.type("bg; sleep 0.3; echo in' 'the background")
    terminal.wait("in the background")
    assert terminal.present_modes() == terminal.modes
    terminal.type("fg; echo status1=$?.")
    terminal.wait("inner_hot")
    terminal.press("1", until="[1 Processes]")
    terminal.keys("q")
    terminal.assert_restored(0)


def test_a_closed_terminal_ends_top_even_under_nohup(terminal, chain):
    terminal.tmux("set-option", "-g", "exit-empty", "off")
    terminal.start_top("-i", chain.path, before="trap '' HUP;")
    status = Path(f"/proc/{terminal.top_pid()}/stat")
    terminal.tmux("kill-pane")
    for _ in range(3000):
        try:
            if ") Z" in status.read_text():
                return
        except OSError:
            return
        time.sleep(0.02)
    pytest.fail("top is still running")


def test_a_command_is_shown_to_its_end_with_its_output_and_status(terminal, tmp_path):
    name = "\033[2J中\n"
    shutil.copy(WORKLOADS / "spin-a", tmp_path / name)
    script = (f"echo to-out; echo to-err >&2; read key; {WORKLOADS}/first 150 {WORKLOADS}/second; "
              f"{tmp_path}/?*J* 100; exit 7")
    text = terminal.start_top(*LIVE, "--", "sh", "-c", script, until="ENDED")
    assert {"first_hot", "second_hot", "a_hot"} <= set(text.split())
    assert "\nto-out" not in text
    text = terminal.press("1", until="[1 Processes]")
    assert "exited" in row_of(text, "first") and "exited" in row_of(text, "_[2J中_")
    text = terminal.press("/", "/second", "Enter", "Enter", until="In: third")
    assert row_of(text, "second_hot") and not row_of(text, "first_hot")
    terminal.press("o", until="to-out\nto-err")
    terminal.keys("x", "q")
    assert "to-out\nto-err\n" in terminal.assert_restored(7)


@pytest.mark.parametrize("how, status", [("q", 0), ("C-c", 130), (signal.SIGTERM, 143),
                                         (signal.SIGHUP, 129)])
def test_leaving_ends_the_command(terminal, how, status):
    terminal.type("trap : INT")
    terminal.start_top(*LIVE, "--", WORKLOADS / "spin-a", 600000, until="a_hot")
    pid = row_of(terminal.press("1", until="[1 Processes]"), "spin-a")[3]
    if isinstance(how, str):
        terminal.keys(how)
    else:
        os.kill(terminal.top_pid(), how)
    terminal.assert_restored(status)
    assert not Path(f"/proc/{pid}").exists()


def test_waits_are_shown_as_time_apart_from_cpu_time(terminal):
    text = terminal.start_top(*LIVE, "--off-cpu", "--view", "processes", "--", "sleep", 0.5,
                              until="ENDED")
    assert "samples of cpu-clock (1/2)" in text and "Blocked" not in text
    _, waited, unit, *_ = row_of(terminal.press("e", until="Blocked"), "sleep")
    assert float(waited) * {"ms": 1, "s": 1000}[unit] >= 400


def test_neither_a_pause_nor_a_stuck_terminal_stalls_the_capture(terminal, tmp_path):
    """Two seconds of these samples are 64 MiB, and the ring and the queue hold 48."""
    def let_it_spin(ticks):
        end = cpu_ticks(spinner.pid) + ticks
        while cpu_ticks(spinner.pid) < end:
            time.sleep(0.05)

    run("gcc", "-O2", "-fno-inline", FIXTURES / "tall.c", "-o", tmp_path / "tall")
    with background(tmp_path / "tall") as spinner:
        terminal.start_top(*LIVE, "--ring-size", "32M", "--window", 3600, "-p", spinner.pid,
                           until="tall_hot")
        paused = samples_on(terminal.press("Space", until="PAUSED"))
        let_it_spin(30)
        assert samples_on(terminal.text()) == paused
        terminal.keys("C-s", "Space")
        let_it_spin(200)
        assert "PAUSED" in terminal.text()
        spinner.kill()
        terminal.keys("C-q")
        text = terminal.wait("ENDED")
        assert samples_on(text) >= paused + 1500 and lost_on(text) == "0", text


def test_losses_show_even_while_paused(terminal):
    with waiting(WORKLOADS / "spin-a", "-w", 600000) as spinner:
        terminal.start_top(*LIVE, "--ring-size", "16K", "-p", spinner.pid)
        terminal.press("p", until="PAUSED")
        os.kill(terminal.top_pid(), signal.SIGSTOP)
        terminal.wait("ready$")
        spinner.stdin.close()
        while cpu_ticks(spinner.pid) < 20:
            time.sleep(0.05)
        os.kill(terminal.top_pid(), signal.SIGCONT)
        terminal.wait(lambda _: terminal.present_modes() == terminal.modes)
        terminal.type("fg")
        terminal.wait(lambda text: re.search(r"Lost: [1-9]\w* samples", text) and "PAUSED" in text)


def test_another_users_flood_of_output_is_drained_and_its_end_kept(terminal):
    terminal.start_top(*LIVE, "--user", "nobody", "--", "sh", "-c", "seq 300000 >/dev/stdout",
                       until="ENDED")
    terminal.keys("q")
    assert "299999\n300000\n" in terminal.assert_restored(0)


def test_the_time_limit_ends_the_command_and_keeps_the_screen(terminal):
    terminal.start_top(*LIVE, "--duration", 1, "--", "sh", "-c",
                       "trap 'echo told; exit 3' TERM; while :; do :; done", until="ENDED")
    terminal.press("o", until="\ntold\n")
    terminal.keys("x", "q")
    terminal.assert_restored(0)


def test_a_failure_is_readable_afterwards(terminal):
    terminal.start_top(*LIVE, "--", "no-such-command", until="status1=127")
    assert "command not found" in terminal.assert_restored(127)


def test_mistakes_are_explained(chain):
    assert "needs a terminal" in truestack("top", "-i", chain.path, status=1).stderr
    assert "needs a terminal" in truestack("top", "--", "true", status=1).stderr
    for args, message in [(("-F", 9, "-i", "x"), "no live options"),
                          (("-i", "x", "ls"), "no command"),
                          (("--view", "x"), "--view takes"), (("-d", 0), "--delay takes"),
                          (("--symfs", "x"), "go with -i"), (("-i",), "needs a value")]:
        assert message in truestack("top", *args, status=2).stderr
