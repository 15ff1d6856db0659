"""Wall time, the kinds of waits, and who ends them."""

import json
import os
import re

import pytest
from harness import record, run, truestack

CROWD = """
import os, threading, hashlib, time
def work():
    end, data = time.monotonic() + 2, bytes(1 << 16)
    while time.monotonic() < end:
        hashlib.sha256(data)
    queued = open("/proc/thread-self/schedstat").read().split()[1]
    os.write(1, f"{threading.get_native_id()} {time.monotonic() - start} {queued} ".encode())
start = time.monotonic()
for thread in [threading.Thread(target=work) for _ in range(3)]:
    thread.start()
"""
WAITS = """
import fcntl, os, select, socket, subprocess, threading, time
def later(action):
    threading.Timer(0.3, action).start()
def on_lock():
    lock = threading.Lock(); lock.acquire()
    def releaser(): lock.release()
    later(releaser); lock.acquire()
def on_pipe():
    out, into = os.pipe(); later(lambda: os.write(into, b"x")); os.read(out, 1)
def on_network():
    a, b = socket.socketpair(); later(lambda: b.send(b"x")); select.select([a], [], [])
def on_sleep():
    for _ in range(3): time.sleep(0.1)
def on_child():
    subprocess.run(["sleep", "0.3"])
time.sleep(0.5)
on_lock(); on_pipe(); on_network(); on_sleep(); on_child()
"""
ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0)), "/usr/bin/python3", "-c"]


def as_json(result, *options):
    return json.loads(result.read("report", "--format", "json", *options))


def test_the_three_parts_add_up_to_each_threads_life(tmp_path, data):
    result = record(data, "--wall", "--", "sh", "-c", f'"$@" >{tmp_path}/out', "-", *ONE_CPU, CROWD)
    threads = {thread["tid"]: thread for task in as_json(result, "--tasks")["tasks"]
               for thread in task["threads"]}
    found = re.findall(r"(\S+) (\S+) (\S+) ", (tmp_path / "out").read_text())
    assert len(found) == 3
    for tid, life, queued in found:
        thread = threads[int(tid)]
        parts = thread["running_ns"] + thread["queued_ns"] + thread["blocked_ns"]
        print(parts / float(life) / 1e9, thread["queued_ns"] / int(queued))
        assert parts == pytest.approx(float(life) * 1e9, rel=0.1)
        assert thread["queued_ns"] == pytest.approx(int(queued), rel=0.1)
    wall = sum(stack.samples for stack in result.stacks(None, "--event", "wall"))
    assert wall * 1000 == pytest.approx(sum(
        it["running_ns"] + it["queued_ns"] + it["blocked_ns"] for it in threads.values()), rel=1e-3)


def test_a_plain_recording_tells_of_a_crowded_cpu(data):
    result = record(data, "--", *ONE_CPU, CROWD)
    assert "--wall" in result.log and re.search("Queued: .* for a CPU", result.read("report"))


@pytest.fixture(scope="module")
def waits(tmp_path_factory):
    return record(tmp_path_factory.mktemp("waits") / "data", "--off-cpu", "--", "/usr/bin/python3",
                  "-c", WAITS)


@pytest.mark.parametrize("kind", ["lock", "pipe", "network", "sleep"])
def test_a_wait_has_its_code_and_kind(waits, kind):
    row = next(row for row in as_json(waits)["waits"] if row["stack"][0] == f"on_{kind}")
    assert row["kind"] == kind and row["ns"] >= 0.25e9
    assert row["count"] >= (3 if kind == "sleep" else 1)
    assert row["ns"] / row["count"] <= row["longest_ns"] <= row["ns"]
    assert re.search(rf"{kind} +python3 +on_{kind} < <module>", waits.read("report"))


def test_a_wait_for_a_child(waits):
    assert any(row["kind"] == "child" and row["ns"] > 0.25e9 for row in as_json(waits)["waits"])


def test_a_function_shows_who_woke_it(waits):
    waker = as_json(waits, "--function", "on_lock")["woken_by"][0]
    assert waker["stack"][0].endswith("releaser") and waker["ns"] >= 0.25e9
    assert "releaser" in waits.read("report", "--function", "on_lock")
    assert as_json(waits, "--function", "on_sleep")["woken_by"][0]["comm"] == "[interrupt]"


def test_a_range_of_time_takes_its_part_of_a_wait(data):
    result = record(data, "--off-cpu", "--", "sleep", 2)
    stats = as_json(result, "--stats", "--time", "+1,+1.5")
    assert stats["off_cpu"]["blocked_ns"] == pytest.approx(0.5e9, rel=0.01)


def test_the_agent_books_a_wait_in_the_intervals_that_it_covers(tmp_path):
    run("mkdir", "-m", "700", tmp_path / "agent")
    truestack("agent", "--mappings", "tracepoints", "--dir", tmp_path / "agent", "--interval", 1,
              "--off-cpu", "--", "sleep", 5)
    blocked = [json.loads(truestack("report", "-i", path, "--stats", "--format", "json").stdout)
               ["off_cpu"]["blocked_ns"] for path in sorted((tmp_path / "agent").glob("*.data"))]
    assert len(blocked) >= 5
    assert blocked[2:-1] == pytest.approx([1e9] * len(blocked[2:-1]), rel=0.01)
    assert sum(blocked) == pytest.approx(5e9, rel=0.05)
