"""Modules and BPF programs that come and go during a recording, at each other's addresses."""

import contextlib
import re
import signal
import time
from pathlib import Path

import pytest
from guest import hash_in_a_module
from harness import (MIN_SAMPLES, TIME_LIMIT_S, WORKLOADS, finish, recording, run, truestack,
                     waiting)

pytestmark = pytest.mark.core
KEYS = "comm,dso,sym"
MODULES = ["rmd160", "md4"]


def use_module(name, result):
    """Keeps the module loaded and busy until the recorder has read its names. Gives its address."""
    run("modprobe", name)
    address = re.search(rf"^{name} .* (0x\w+)", Path("/proc/modules").read_text(), re.M)[1]
    Path("/proc/thread-self/comm").write_text(f"use-{name}")
    deadline = time.monotonic() + TIME_LIMIT_S / 4
    while time.monotonic() < deadline and \
            f"[{name}]" not in truestack("report", "-i", result.path, "--sort", "dso").stdout:
        hash_in_a_module(name)
    Path("/proc/thread-self/comm").write_text("python3")
    run("rmmod", name)
    return address


@pytest.fixture(scope="module")
def changing(scratch):
    run("modprobe", "algif_hash")
    with waiting(WORKLOADS / "bpf-spin", "-w", "early", 300) as early, \
            recording(scratch / "data", "-a", "-F", 199) as result:
        finish(early)
        for name in ("second", "third"):
            time.sleep(0.5)  # the last program's memory is free after an RCU grace period
            run(WORKLOADS / "bpf-spin", name, 300)
        result.addresses = [use_module(name, result) for name in MODULES]
    return result


@pytest.mark.parametrize("name", ["early", "second", "third"])
def test_bpf_program_has_its_own_name(changing, name):
    rows = [row for row in changing.rows(KEYS, comm=name, dso="[bpf]")
            if re.search("_(early|second|third)$", row["sym"])]
    assert {row["sym"].rsplit("_", 1)[1] for row in rows} == {name}
    assert sum(row["samples"] for row in rows) >= MIN_SAMPLES


@pytest.mark.parametrize("name", MODULES)
def test_module_has_its_own_names(changing, name):
    rows = [row for row in changing.rows(KEYS, comm=f"use-{name}") if row["dso"][1:-1] in MODULES]
    assert {row["dso"] for row in rows} == {f"[{name}]"}, changing.addresses
    assert max(rows, key=lambda row: row["samples"])["sym"].startswith(f"{name}_")


def wait_until_names_are_read(recorder):
    """Until it has not had /proc/kallsyms open for three seconds."""
    last_open = start = time.monotonic()
    while time.monotonic() < last_open + 3:
        assert time.monotonic() < start + TIME_LIMIT_S
        for descriptor in Path(f"/proc/{recorder.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                if str(descriptor.readlink()) == "/proc/kallsyms":
                    last_open = time.monotonic()
        time.sleep(0.1)


def test_a_module_is_read_when_it_is_loaded_and_not_at_its_first_sample(scratch):
    run("modprobe", "algif_hash")
    with recording(scratch / "brief", "-a", "-F", 199) as result:
        run("modprobe", "rmd160")
        wait_until_names_are_read(result.recorder)
        result.recorder.send_signal(signal.SIGSTOP)
        for _ in range(3):
            hash_in_a_module("rmd160")
        run("rmmod", "rmd160")
        result.recorder.send_signal(signal.SIGCONT)
    rows = result.rows("dso,sym", dso="[rmd160]")
    assert sum(row["samples"] for row in rows if row["sym"].startswith("rmd160_")) >= MIN_SAMPLES
