"""Several events at once, tracepoints, and probes."""

import json
import re

import pytest
from harness import finish, record, recording, run, waiting

SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <unistd.h>
__attribute__((noinline)) void step(int i) { DTRACE_PROBE1(shop, sale, i); getppid(); }
int main(int argc, char **argv) {
    printf("ready %lx\n", (long)step); fflush(stdout);
    if (argc > 2) getchar();
    for (int i = 0; i < atoi(argv[1]); i++) step(i);
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("probed") / "probed"
    path.with_suffix(".c").write_text(SOURCE)
    run("gcc", "-O1", "-no-pie", "-o", path, path.with_suffix(".c"))
    return path


def hits(result, event):
    return sum(stack.samples for stack in result.stacks(None, "--event", event)
               if ";main;step" in ";".join(stack.user))


def test_each_kind_of_event_has_its_exact_count(program, data):
    events = [f"uprobe:{program}:step", f"usdt:{program}:shop:sale", "syscalls:sys_enter_getppid"]
    result = record(data, "-e", ",".join(events), "-e", "page-faults", "--", program, 1000)
    assert [hits(result, event) for event in events] == [1000] * 3
    assert "1000 hits, each with its stack" in result.read("report")


def test_a_period_and_a_high_rate_are_sampled_with_a_weight(program, data):
    event = "syscalls:sys_enter_getppid"
    result = record(data, "-e", event, "-c", 100, "--", program, 10000)
    assert hits(result, event) in (9900, 10000) and result.stats()["samples"] in (99, 100)
    result = record(data, "-e", event, "--ring-size", "256M", "--", program, 1000000)
    assert "whose stacks are sampled" in result.read("report")
    assert hits(result, event) == pytest.approx(1000000, rel=0.01) or result.stats()["lost_samples"]


def test_losses_are_counted_for_each_event(program, data):
    event = "syscalls:sys_enter_getppid"
    stats = record(data, "-e", f"{event},cs", "-c", 1, "--ring-size", "16K", "--", program,
                   50000).stats()
    lost = stats["lost_by_event"][event]
    assert lost > 0 and sum(stats["lost_by_event"].values()) == stats["lost_samples"]


def test_a_tracepoint_has_the_kernels_stack(data):
    result = record(data, "-e", "sched:sched_switch", "--", "sleep", 0.05)
    rows = json.loads(result.read("report", "--children", "--format", "json"))["rows"]
    assert any("nanosleep" in row["sym"] for row in rows)
    assert not any(row["sym"].startswith("bpf_") for row in rows)


def test_modes(data):
    result = record(data, "-e", "cpu-clock:u,cpu-clock:k", "--", "dd", "if=/dev/zero",
                    "of=/dev/null", "bs=1", "count=500000")
    for mode, in_kernel in ("u", False), ("k", True):
        stacks = result.stacks(None, "--event", f"cpu-clock:{mode}")
        assert stacks and all(bool(stack.kernel) == in_kernel for stack in stacks)


def test_a_probe_is_only_in_the_target_and_goes_with_the_recorder(program, data):
    address = int(re.search(r"(\w+) T step", run("nm", program).stdout)[1], 16)

    def first_byte(process):
        with open(f"/proc/{process.pid}/mem", "rb", buffering=0) as memory:
            memory.seek(address)
            return memory.read(1)

    with waiting(program, 10, "wait") as target, waiting(program, 10, "wait") as other:
        before = first_byte(other)
        with pytest.raises(AssertionError, match="-9"), \
                recording(data, "-e", f"uprobe:{program}:step", "-p", target.pid) as result:
            seen = first_byte(target), first_byte(other)
            result.recorder.kill()
            result.recorder.wait()
        assert seen == (b"\xcc", before) and first_byte(target) == before
        finish(target)


@pytest.mark.parametrize("wrong, right", [
    ("cpu-clok", "cpu-clock"),
    ("sched:sched_swich", "sched:sched_switch"),
    ("syscalls:sys_enter_opnat", "syscalls:sys_enter_openat"),
    ("uprobe:{}:stap", "step"),
    ("usdt:{}:shop:sael", "shop:sale"),
])
def test_a_wrong_name_gets_the_nearest_right_ones(program, data, wrong, right):
    status = 2 if wrong.startswith(("cpu", "sys")) else 1
    assert f"did you mean {right}" in record(data, "-e", wrong.format(program), "--", "true",
                                             status=status).log
