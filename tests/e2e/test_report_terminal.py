"""`report` on a terminal: its width, its colours and its pager."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
from harness import TIME_LIMIT_S, TRUESTACK

VIEWS = [[], ["--children", "-s", "comm,pid,dso,sym,srcline"], ["--stats"], ["--mmaps"],
         ["--function", "outer"]]


def on_terminal(recording, *args, columns=80, lines=1000, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
    env = {name: os.environ[name] for name in ("PATH", "TRUESTACK_CACHE", "PERF_BUILDID_DIR")}
    shown = b""
    with subprocess.Popen([TRUESTACK, "report", "-i", recording.path, *args], stdout=theirs,
                          env={**env, "TERM": "xterm", **variables}) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):
            while more := os.read(ours, 65536):
                shown += more
        os.close(ours)
        assert process.wait(TIME_LIMIT_S) == 0
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("view", VIEWS, ids=" ".join)
@pytest.mark.parametrize("columns", [20, 50, 80])
def test_every_line_fits(chain, view, columns):
    lines = on_terminal(chain, *view, columns=columns, NO_COLOR="1").splitlines()
    assert len(lines) >= len(chain.read("report", *view).splitlines())
    assert max(map(len, lines)) <= columns


def test_colours_change_no_text_and_can_be_refused(chain):
    plain, coloured = chain.read("report"), on_terminal(chain, columns=300)
    assert "\033" not in plain and "\033[31m" in coloured
    assert re.sub(r"\033\[\d+m", "", coloured) == plain
    assert on_terminal(chain, columns=300, NO_COLOR="1") == plain
    assert on_terminal(chain, columns=300, TERM="dumb") == plain


def test_only_long_text_is_paged(chain):
    def shown(*args, lines=5, pager="sed s/^/paged:/"):
        return on_terminal(chain, *args, columns=300, lines=lines, NO_COLOR="1", PAGER=pager)

    plain = chain.read("report")
    assert shown() == "".join(f"paged:{line}\n" for line in plain.splitlines())
    assert shown(lines=1000) == shown("--no-pager") == shown(pager="") == plain
    assert shown(pager="no-such-pager 2>/dev/null") == plain
    assert shown(pager="true") == ""
    assert shown("--format=json").startswith("{")
