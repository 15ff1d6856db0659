"""Cgroups, command lines, and recording without being root."""

import json
import os
import shutil
from pathlib import Path

import pytest
from guest import WHOLE_MACHINE, inside, sysctl
from harness import (SPIN_MS, TRUESTACK, WORKLOADS, Recording, finish, record, record_argv,
                     recording, run, total, waiting)

UNIT = "system.slice/web.service"
CONTAINER = f"system.slice/docker-{'0123456789abcdef' * 4}.scope"
CAPABILITIES = ["bpf", "perfmon", "sys_ptrace", "dac_read_search", "checkpoint_restore", "syslog"]


def run_three_cgroups(path, *target, **options):
    """spin-a runs in the unit beforehand, spin-b joins a cgroup below it, first is a container."""
    with waiting(*inside(UNIT, WORKLOADS / "spin-a", "-w", SPIN_MS)) as early, \
            recording(path, *target, **options) as result:
        finish(early)
        run(*inside(f"{UNIT}/workers", WORKLOADS / "spin-b", SPIN_MS))
        run(*inside(CONTAINER, WORKLOADS / "first", SPIN_MS))
    return result


@pytest.mark.core_with_fentry
def test_G_records_a_cgroup_and_its_descendants_only(folder, mappings):
    result = run_three_cgroups(folder / "data", "-G", "web.service", "-F", 199, mappings=mappings)
    result.assert_spins("spin-a", "a_hot")
    result.assert_spins("spin-b", "b_hot")
    assert not result.stacks("first") and not result.events(comm="first")


@pytest.fixture(scope="module")
def machine(scratch):
    return run_three_cgroups(scratch / "data", *WHOLE_MACHINE, mappings="auto")


def test_cgroup_is_a_sort_key_shown_by_unit_or_container(machine):
    assert {(row["sym"], row["cgroup"]) for row in machine.rows("cgroup,sym")
            if row["sym"].endswith("_hot")} == \
        {("a_hot", "web.service"), ("b_hot", "web.service"), ("first_hot", "docker:0123456789ab")}


@pytest.mark.parametrize("cgroup, functions", [
    ("web", {"a_hot", "b_hot"}), (f"/{UNIT}/workers", {"b_hot"}), ("0123456789ab", {"first_hot"})])
def test_cgroup_is_a_filter(machine, cgroup, functions):
    rows = json.loads(machine.read("report", "--format", "json", "--cgroup", cgroup))["rows"]
    assert {row["sym"] for row in rows if row["sym"].endswith("_hot")} == functions


def test_tasks_have_their_command_lines(machine):
    tasks = json.loads(machine.read("report", "--tasks", "--format", "json"))["tasks"]
    assert {f"{WORKLOADS}/spin-a -w {SPIN_MS}", f"{WORKLOADS}/spin-b {SPIN_MS}"} <= \
        {task["cmdline"] for task in tasks}


def as_nobody(capabilities, *argv):
    wanted = ",".join(["-all", *(f"+{name}" for name in capabilities)])
    # 5.10 charges BPF's memory to this limit.
    return ("prlimit", "--memlock=unlimited", "setpriv", "--reuid=65534", "--regid=65534",
            "--clear-groups", f"--inh-caps={wanted}", f"--ambient-caps={wanted}", *argv)


@pytest.fixture
def public():
    """A folder for anyone, on a machine without Debian's demand for CAP_SYS_ADMIN."""
    folder = Path("/dev/shm/public")
    folder.mkdir(exist_ok=True)
    folder.chmod(0o777)
    with sysctl("kernel/perf_event_paranoid", 2):
        yield folder


def test_documented_capabilities_are_enough_for_everything(public, tmp_path):
    """The process is root's, its library is private and deleted, and it is in a cgroup."""
    library = shutil.copy(WORKLOADS / "liba.so", tmp_path)
    with waiting(*inside(UNIT, WORKLOADS / "plugin-host", library, "a_hot")) as host:
        os.unlink(library)
        release = f"echo >&0; read end <&{host.stdout.fileno()}; read end <&{host.stdout.fileno()}"
        log = run(*as_nobody(CAPABILITIES, *record_argv(
            public / "all", *WHOLE_MACHINE, "--", "bash", "-c", f"{release}; true",
            mappings="auto")), stdin=host.stdin, pass_fds=[host.stdout.fileno()]).stderr
    result = Recording(public / "all")
    assert "warning" not in log
    assert result.rows("cgroup,sym", cgroup="web.service", sym="a_hot")
    assert any("do_syscall_64_[k]" in stack.kernel for stack in result.stacks())
    assert result.stats()["mapping_source"] == "fentry"


def test_two_capabilities_are_enough_for_ones_own_command(public):
    log = run(*as_nobody(CAPABILITIES[:2], *record_argv(
        public / "own", "--", WORKLOADS / "spin-a", SPIN_MS))).stderr
    Recording(public / "own").assert_spins("spin-a", "a_hot")
    assert all(f"without CAP_{name.upper()}" in log for name in CAPABILITIES[2:])


@pytest.mark.core
def test_doctor_finds_a_good_machine():
    report = run(TRUESTACK, "doctor").stdout
    for subject in ("BTF", "counters", "permissions", "kptr_restrict", "lockdown"):
        assert subject in report
    assert "fentry" in report and "does not load" not in report


def test_doctor_says_what_to_change():
    report = run(*as_nobody(["perfmon"], TRUESTACK, "doctor"), status=1).stdout
    assert "no CAP_BPF" in report and "sudo" in report


def test_hidden_kallsyms_gives_no_names_and_says_what_to_change(tmp_path):
    with sysctl("kernel/kptr_restrict", 2):
        result = record(tmp_path / "data", "--", "dd", "if=/dev/zero", "of=/dev/null", "count=10k")
        assert "kptr_restrict=1" in run(TRUESTACK, "doctor").stdout
    assert "kptr_restrict=1" in result.log
    assert total(stack for stack in result.stacks() if stack.kernel) > 0
    assert all(frame.startswith("[") for stack in result.stacks() for frame in stack.kernel)
    assert result.stats()["unnamed_frames"]["kernel_hidden"] > 0
