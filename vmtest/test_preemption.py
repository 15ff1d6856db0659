"""A kernel that preempts a BPF program skips it for the other tasks on that CPU."""

import os
import re
from pathlib import Path

import pytest
from guest import mounted
from harness import WORKLOADS, record
from oracle import PAGE, fold

ROUNDS = 300
PLACE = 0x10000000


@pytest.fixture
def mode(tmp_path):
    """The file that sets the kernel's mode of preemption."""
    with mounted(tmp_path / "debug", "-t", "debugfs", "debug") as debug:
        setting = Path(debug, "sched/preempt")
        if not setting.exists():
            pytest.skip("this kernel cannot preempt itself")
        before = re.search(r"\((\w+)\)", setting.read_text())[1]
        yield setting
        setting.write_text(before)


def rounds_seen(result):
    """Each round's number, and whether the model was whole. It is never wrong."""
    for _, number, space in fold(result.events(), "round-"):
        pages = {(at - PLACE) // PAGE for at in space if 0 <= at - PLACE < ROUNDS * PAGE}
        assert pages == {int(number)} or (space.stale and not pages), f"round {number}: {pages}"
        yield int(number), not space.stale


@pytest.mark.core
def test_copies_of_the_programs_see_every_event_once(tmp_path, mode, mappings):
    # The newest kernel must be recognised as it boots.
    if "(voluntary)" in mode.read_text():
        mode.write_text("full")
    result = record(tmp_path / "data", "-F", 9, "--", WORKLOADS / "heckler", ROUNDS,
                    mappings=mappings, env={**os.environ, "TRUESTACK_DEBUG": "1"})
    assert list(rounds_seen(result)) == [(number, True) for number in range(ROUNDS)]
    assert result.stats()["lost_events"] == 0
    rescued = int(re.search(r"later copies of the programs handled (\d+)", result.log)[1])
    print(f"{rescued} events were rescued")
    # Older kernels never preempt a tracepoint.
    assert rescued > 0 or mappings == "tracepoints"


def test_a_skip_without_copies_is_declared_before_it_matters(tmp_path, mode):
    if "(voluntary)" not in mode.read_text():
        pytest.skip("this kernel always preempts itself, so the copies are always loaded")
    result = record(tmp_path / "data", "-F", 9, "--", "sh", "-c",
                    f"echo full >{mode}; exec {WORKLOADS}/heckler {ROUNDS}", mappings="fentry")
    assert not all(whole for _, whole in list(rounds_seen(result)))
    assert result.stats()["losses"]["events_skipped"] > 0
    assert "skipped" in result.log
