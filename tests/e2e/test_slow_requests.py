"""What the report tells someone who looks for the cause of a slow server."""

import json
import re
import shutil

import pytest
from harness import record, recording, run, waiting

SERVER = """
import os, sys, threading, time
def idle():
    threading.Event().wait()
def ask_upstream():
    time.sleep(0.01)
def compute():
    end = time.thread_time() + 0.01
    while time.thread_time() < end:
        sum(range(1000))
def log():
    os.getppid()
def audit():
    for _ in range(3):
        os.getppid()
threading.Thread(target=idle, daemon=True).start()
print("ready", flush=True)
sys.stdin.readline()
for _ in range(40):
    ask_upstream(), compute(), log(), audit()
"""
HITS = "syscalls:sys_enter_getppid"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("server") / "data"
    with waiting("/usr/bin/python3", "-c", SERVER) as process, \
            recording(path, "--wall", "-e", HITS, "-p", process.pid) as result:
        process.stdin.close()
        process.wait()
    return result


def test_wall_time_is_told_by_code_and_kind(server):
    rows = json.loads(server.read("report", "--event", "wall", "--format", "json"))["waits"]
    ns = {(row["stack"][0], row["kind"]): row["ns"] for row in rows[::-1]}
    assert ns["compute", "running"] == pytest.approx(0.4e9, rel=0.25)
    assert ns["ask_upstream", "sleep"] == pytest.approx(0.4e9, rel=0.25)
    text = server.read("report", "--event", "wall")
    assert re.search(r"- +-  running +python3 +compute < <module>", text) and "Blocked:" not in text


def test_idle_threads_come_after_the_waits_that_end(data):
    script = SERVER.replace("sys.stdin.readline()", "").replace("range(40)", "range(10**6)")
    with waiting("/usr/bin/python3", "-c", script) as process:
        result = record(data, "--off-cpu", "-p", process.pid, "--duration", 1.5)
    text = result.read("report", "--event", "off-cpu")
    assert re.search(r"ask_upstream.*\n(.*\n)*Idle or stuck.*\n.* < idle", text)
    assert "pass the filter" not in text


def test_hits_are_told_by_the_code_that_caused_them(server):
    rows = json.loads(server.read("report", "--format", "json"))["hits"]
    assert [(row["stack"][:2], row["hits"]) for row in rows] == [
        (["audit", "<module>"], 120), (["log", "<module>"], 40)]
    assert re.search(r"75.00% +120 +python3 +audit < <module>", server.read("report"))


@pytest.mark.parametrize("event, advice", [
    ("wrong:sched_switch", "did you mean sched:sched_switch"),
    ("sched_switch", "did you mean sched:sched_switch"),
    ("task_clock", "did you mean task-clock"),
    ("syscalls:sys_enter_*", "no pattern"),
    ("uprobe:postgres:XLogFlush", "needs the path"),
])
def test_a_wrong_event_is_refused(data, event, advice):
    assert advice in record(data, "-e", event, "--", "true", status=2).log


def fix_for(data, program):
    result = record(data, "--", program, "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done")
    return next(spot["fix"] for spot in result.stats()["objects"] if spot["dso"] == "dash")


def test_stats_names_the_debug_package_of_an_installed_file_only(data, tmp_path):
    if run("sh", "-c", ". /etc/os-release; echo $ID").stdout != "debian\n":
        pytest.skip("the names are Debian's")
    fix = fix_for(data, "/usr/bin/dash")
    assert "dash-dbgsym" in fix and "DEBUGINFOD_URLS=https://debuginfod.debian.net" in fix
    assert "Install its debug package" in fix_for(data, shutil.copy("/usr/bin/dash", tmp_path))
