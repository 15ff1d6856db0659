"""A shell in a real terminal: tmux, on a socket of its own."""

import contextlib
import os
import shlex
import signal
import tempfile
import time
from pathlib import Path

from harness import IN_VM, TIME_LIMIT_S, TRUESTACK, run


class Screen:
    def __init__(self, folder):
        self.folder = folder
        self.commands = 0

    def tmux(self, *args):
        return run("tmux", "-u", "-f", "/dev/null", "-S", self.folder / "socket", *args).stdout

    def ask(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def text(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def wait(self, condition):
        """The screen's text, once it holds this string or satisfies this function."""
        holds = condition if callable(condition) else lambda text: condition in text
        deadline = time.monotonic() + TIME_LIMIT_S
        while not holds(text := self.text()):
            assert time.monotonic() < deadline, f"waited for {condition!r}:\n{text}"
            time.sleep(0.5 if IN_VM else 0.03)
        return text

    def press(self, *keys, until):
        """Presses keys, and gives the screen once it is ready and has been drawn to its end."""
        self.keys(*keys)
        self.wait(until)
        while (text := self.wait(until)) != self.text():
            pass
        return text

    def type(self, line):
        self.keys("-l", line)
        self.keys("Enter")

    def start_top(self, *args, program=(TRUESTACK,), before="", after="", until="Lost:"):
        """Runs top under sh, which unlike bash never mends the terminal's modes itself."""
        words = shlex.join(str(word) for word in (*program, "top", *args))
        self.commands += 1
        script = self.folder / f"top{self.commands}"
        script.write_text(f"echo $$ >{self.folder}/pid; {before} exec {words} {after}\n")
        self.modes = self.present_modes()
        self.type(f"sh {script}; echo status{self.commands}=$?.")
        return self.press("", until=until)

    def top_pid(self):
        return int((self.folder / "pid").read_text())

    def present_modes(self):
        return [run("stty", "-g", "-F", self.ask("pane_tty")).stdout,
                *map(self.ask, ["alternate_on", "cursor_flag", "keypad_cursor_flag"])]

    def assert_restored(self, status):
        text = self.wait(lambda text: f"status{self.commands}={status}." in text)
        assert self.present_modes() == self.modes
        return text


@contextlib.contextmanager
def screen(shell="dash", columns=80, rows=24):
    with tempfile.TemporaryDirectory() as folder:
        made = Screen(Path(folder))
        made.tmux("new-session", "-d", "-x", columns, "-y", rows, "-c", folder,
                  f"ulimit -c 0; exec env -u NO_COLOR LC_ALL=C.UTF-8 PS1='ready$ ' {shell}")
        session = int(made.ask("pane_pid"))
        try:
            made.wait("ready$")
            yield made
        finally:
            made.tmux("kill-server")
            for name in filter(str.isdigit, os.listdir("/proc")):
                with contextlib.suppress(ProcessLookupError):
                    if os.getsid(int(name)) == session:
                        os.kill(int(name), signal.SIGKILL)


def row_of(text, name):
    """The words of the first row of figures that has this word."""
    rows = [line.split() for line in text.splitlines() if line[:7].endswith("%")]
    return next((words for words in rows if name in words), None)
