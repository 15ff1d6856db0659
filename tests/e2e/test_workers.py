"""Several workers give what one gives."""

import os
import re

import pytest
from harness import CHECKOUT, WORKLOADS, record, run

BUSY = f"for i in 1 2 3; do {WORKLOADS}/spin-a 300 & gcc -O2 -c tiny.c; wait; done"


@pytest.mark.peers
def test_one_stream_gives_the_same_stacks_with_any_number_of_workers(tmp_path):
    """The replay is seeded: it varies how far drafts reach, and when the catalog is reset."""
    (tmp_path / "tiny.c").write_text("#include <stdio.h>\nint main() { return puts(\"\"); }\n")
    run("make", "-s", "-C", CHECKOUT, "build/bench/replay")
    lines = run(CHECKOUT / "build/bench/replay", "record", "--mappings", "tracepoints", "-F", 9999,
                "--", "sh", "-c", BUSY, cwd=tmp_path).stdout
    digests = [line.split()[2] for line in lines.splitlines()]
    assert len(digests) == 10 and len(set(digests)) == 1


def test_a_recording_with_several_workers(tmp_path, data):
    (tmp_path / "tiny.c").write_text("int twice(int n) { return 2 * n; }\n")
    result = record(data, "-F", 4999, "--", "sh", "-c", BUSY, cwd=tmp_path,
                    env={**os.environ, "TRUESTACK_WORKERS": "3", "TRUESTACK_DEBUG": "1"})
    result.assert_spins("spin-a", "a_hot")
    assert int(re.search(r"drafts served (\d+)", result.log)[1]) > 500
