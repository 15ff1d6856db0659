"""One recording of a busy machine: a build, a module at work, and perf's historical faults."""

import time

import pytest
from guest import WHOLE_MACHINE, assert_found_running, hash_in_a_module, ten_threads
from harness import MIN_SAMPLES, SPIN_MS, WORKLOADS, finish, recording, run

pytestmark = pytest.mark.core
KEYS = "pid,tid,comm,dso,sym"


@pytest.fixture(scope="module")
def busy(scratch):
    for name in ("one", "two"):
        (scratch / f"{name}.c").write_text("".join(
            f"int {name}{i}(int n) {{ return n * {i} + n / 7; }}\n" for i in range(100)))
    # Rules enough to keep make itself busy for some samples.
    (scratch / "Makefile").write_text("all: one.o two.o\n" + "".join(
        f"all: step{i}\nstep{i}: ;\n" for i in range(3000)))
    run("modprobe", "-a", "algif_hash", "wp512")
    with ten_threads(9999, 10000) as threads, \
            recording(scratch / "data", *WHOLE_MACHINE, mappings="auto") as result:
        run("make", "-j2", "-C", scratch)
        finish(threads)
        run(WORKLOADS / "first", SPIN_MS, WORKLOADS / "second")
        run(WORKLOADS / "remap", "anon-reuse")
        hash_in_a_module("wp512")
        time.sleep(0.3)
    return result


def named(result, **where):
    return {row["sym"] for row in result.rows(KEYS, **where) if not row["sym"].startswith("[")}


@pytest.mark.parametrize("comm, dso, caller", [
    ("make", "make", "main"),
    ("cc1", "cc1", "toplev::main"),
    ("as", "x86_64-linux-gnu-as", "__libc_start_main"),
])
def test_programs_of_the_build_are_named(busy, comm, dso, caller):
    assert busy.rows(KEYS, comm=comm, dso=dso)
    assert not busy.rows(KEYS, comm=comm, dso="[unknown]")
    assert any(frame.startswith(caller) for stack in busy.stacks(comm) for frame in stack.user)


def test_kernel_is_named(busy):
    with open("/proc/kallsyms") as kallsyms:
        symbols = kallsyms.read()
    rows = sorted(busy.rows("dso,sym", dso="[kernel.kallsyms]"), key=lambda row: -row["samples"])
    assert len(rows) >= 10
    for row in rows[:10]:
        assert f" {row['sym']}\n" in symbols
    assert any("do_syscall_64_[k]" in stack.kernel for stack in busy.stacks("make"))


def test_module_is_named_in_brackets(busy):
    rows = [row for row in busy.rows(KEYS) if row["sym"].startswith("wp512_")]
    assert {row["dso"] for row in rows} == {"[wp512]"}
    assert sum(row["samples"] for row in rows) >= MIN_SAMPLES


def test_idle_time_is_kept_apart(busy):
    stats = busy.stats()
    assert stats["idle_samples"] > 0
    # Interrupts that arrive on an idle CPU are work; the idle loop itself is not.
    leaves = {row["sym"] for row in busy.rows(KEYS, pid=0)}
    assert not [name for name in leaves if name.endswith(("safe_halt", "default_idle"))]
    assert sum(row["samples"] for row in busy.rows(KEYS)) == stats["samples"]


def test_exec_and_rename_are_different_events(busy):
    events = busy.events(pid=busy.pid_of("third"))
    assert [(event["type"], event["comm"]) for event in events if "comm" in event] == \
        [("EXEC", "first"), ("EXEC", "second"), ("COMM", "third")]
    for comm, function in (("first", "first_hot"), ("second", "second_hot"),
                           ("third", "second_hot")):
        assert {name for name in named(busy, comm=comm) if name.endswith("_hot")} == {function}


def test_unmapped_library_names_nothing(busy):
    events = busy.events(pid=busy.pid_of("anon-code"))
    library = [event for event in events if event.get("path", "").endswith("liba.so")][-1]
    later = events[events.index(library) + 1:]
    assert later[0]["type"] == "MUNMAP"
    assert int(later[0]["start"], 16) <= int(library["start"], 16)
    assert int(later[0]["end"], 16) >= int(library["end"], 16)
    assert "a_hot" in named(busy, comm="anon-reuse", dso="liba.so")
    assert sum(row["samples"] for row in busy.rows(KEYS, comm="anon-code")) >= MIN_SAMPLES
    assert not busy.rows(KEYS, comm="anon-code", dso="liba.so")


def test_process_9999_comes_before_its_thread_10000(busy):
    assert_found_running(busy, 9999, 10000)
