"""What the tests of the cache, of archives and of debuginfod share."""

import json
import os
import re
import tarfile

from harness import CHECKOUT, TRUESTACK, record, run, truestack

FIXTURES = CHECKOUT / "tests/fixtures/store"
NOBODY = 65534
INHERITED = re.compile(r"DEBUGINFOD_|SUDO_|XDG_CACHE_HOME|PERF_BUILDID_DIR|.*_proxy", re.IGNORECASE)


def isolate(monkeypatch, folder):
    """Gives the test a cache and a home of its own, and no server. Returns the cache's entries."""
    for name in filter(INHERITED.match, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TRUESTACK_CACHE", str(folder / "cache"))
    monkeypatch.chdir(folder)
    return folder / "cache/v1"


def build(path, letter="a", *flags):
    """A program that spins in LETTER_hot, at LETTER.c:102."""
    run("gcc", "-g", "-O2", f"-DHOT={letter}_hot", f'-DSOURCE="{letter}.c"', *flags, "-o", path,
        FIXTURES / "program.c")
    return path


def split_debug(program, debug):
    run("objcopy", "--only-keep-debug", program, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def record_shell(folder, script):
    return record(folder / "truestack.data", "--", "sh", "-c", script, cwd=folder)


def entries():
    return json.loads(truestack("cache", "list", "--format", "json").stdout)["entries"]


def hot_lines(path, *args, program=TRUESTACK, prefix=(), **options):
    """The programs' source lines that a report gives, and its warnings."""
    done = run(*prefix, program, "report", "-i", path, "--sort", "srcline", "--format", "json",
               *args, **options)
    lines = {os.path.basename(row["srcline"]) for row in json.loads(done.stdout)["rows"]}
    return {line for line in lines if re.fullmatch(r"\w\.c:102", line)}, done.stderr


def members(archive):
    """The packed files, as (role, name)."""
    with tarfile.open(archive) as tar:
        parts = [name.split("/") for name in tar.getnames()]
    return {(part[3].split("-")[0], part[4]) for part in parts if part[1] == "files"}
