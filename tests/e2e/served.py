"""Runs `truestack view` for a test."""

import contextlib
import signal
import subprocess

from harness import TIME_LIMIT_S, TRUESTACK, background, read_until


@contextlib.contextmanager
def server(*args, **options):
    """Yields the process, with its address as `url`. It must end cleanly on SIGINT."""
    with background(TRUESTACK, "view", *args, stderr=subprocess.PIPE, **options) as process:
        process.url = read_until(process.stdout, "\n").strip()
        yield process
        process.send_signal(signal.SIGINT)
        assert process.wait(TIME_LIMIT_S) == 0, process.stderr.read()


@contextlib.contextmanager
def served(path, *args):
    """Yields the address of a recording's page."""
    with server("-i", path, "--no-open", *args) as process:
        yield process.url
