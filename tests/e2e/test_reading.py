"""report, export and events."""

import json
import re
import subprocess

import pytest
from harness import (SPIN_MS, TRUESTACK, WORKLOADS, background, finish, read_until, total,
                     truestack)


def test_text_report_puts_the_hottest_function_first(chain):
    rows = [line for line in chain.read("report").splitlines() if "_hot" in line]
    assert re.search(r"(6\d|70)\.\d+%.* chain-pie +chain-pie +.*inner_hot", rows[0])
    assert "side_hot" in rows[1]


@pytest.mark.parametrize("sort", ["comm", "pid,tid", "dso,sym", "cpu"])
def test_every_sort_order_and_the_folded_export_agree_on_the_total(chain, sort):
    rows = chain.rows(sort)
    assert all(set(sort.split(",")) <= set(row) for row in rows)
    assert sum(row["samples"] for row in rows) == total(chain.stacks()) == chain.stats()["samples"]


def test_children_adds_the_time_of_callees(chain):
    report = json.loads(chain.read("report", "--children", "--sort", "sym", "--format", "json"))
    rows = {row["sym"]: row for row in report["rows"]}
    assert rows["outer"]["total"] == total(s for s in chain.stacks() if "outer" in s.user)
    assert rows["middle"]["samples"] <= 1
    assert rows["inner_hot"]["total"] / rows["side_hot"]["total"] == pytest.approx(2, rel=0.2)


def test_tasks_lists_the_process(chain):
    pid = chain.pid_of("chain-pie")
    assert re.search(rf"\b{pid}\b.*chain-pie", chain.read("report", "--tasks"))


def test_mmaps_lists_the_mappings(chain):
    listing = chain.read("report", "--mmaps")
    for name in (str(WORKLOADS / "chain-pie"), "libc.so.6", "[vdso]"):
        assert name in listing


def test_recording_is_read_from_standard_input(chain):
    with background("cat", chain.path) as cat:
        assert truestack("export", "--format", "folded", "-i", "-", stdin=cat.stdout).stdout == \
            chain.read("export", "--format", "folded")


def test_exec_comes_before_the_mappings_of_its_image(chain):
    events = chain.events(synthesized=False)
    (exec_event,) = chain.events(type="EXEC")
    assert (exec_event["comm"], exec_event["path"]) == ("chain-pie", str(WORKLOADS / "chain-pie"))
    after = events[events.index(exec_event):]
    mapped = {event["path"].rsplit("/", 1)[-1] for event in after if event["type"] == "MMAP"}
    assert mapped >= {"chain-pie", "ld-linux-x86-64.so.2", "libc.so.6", "[vdso]"}
    assert after[-1]["type"] == "EXIT"
    assert not chain.events(type="COMM", synthesized=False)


def test_live_events_appear_while_the_command_runs():
    with background(TRUESTACK, "events", "--mappings", "tracepoints", "--json", "--", "sh", "-c",
                    f"exec {WORKLOADS}/first -w {SPIN_MS} {WORKLOADS}/second >/dev/null",
                    stderr=subprocess.DEVNULL) as live:
        output = read_until(live.stdout, '"first"')
        live.stdin.close()
        output += live.stdout.read().decode()
        finish(live)
    events = [json.loads(line) for line in output.splitlines()]
    assert [(event["type"], event["comm"]) for event in events
            if "comm" in event and not event["synthesized"]] == \
        [("EXEC", "sh"), ("EXEC", "first"), ("EXEC", "second"), ("COMM", "third")]


def test_help_and_version():
    usage = truestack("--help").stdout
    for command in ("record", "report", "events", "export"):
        assert command in usage
        assert f"truestack {command}" in truestack(command, "--help").stdout
    assert re.match(r"truestack \d+\.\d+", truestack("--version").stdout)


def test_binary_is_static():
    headers = subprocess.check_output(["readelf", "-lW", TRUESTACK], text=True)
    assert "LOAD" in headers and "INTERP" not in headers
