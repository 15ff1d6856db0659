"""A JIT runtime with its own pids and its own /tmp."""

from pathlib import Path

import pytest
from fake_jit import UNNAMED, assert_each_has_its_own_name, compiler, jit_leaves, reuse_one_range
from harness import Recording, record_argv, recording, run

CONTAINER = ["unshare", "--pid", "--fork", "--mount", "--kill-child",
             "sh", "-c", 'mount -t tmpfs none /tmp && exec "$@"', "sh"]
# A FUSE file system whose server never answers: every lookup in it blocks.
HANG_TMP = ("fuse = os.open('/dev/fuse', os.O_RDWR); "
            "assert not ctypes.CDLL(None).mount(b'none', b'/tmp', b'fuse', 0, "
            "f'fd={fuse},rootmode=40000,user_id=0,group_id=0,allow_other'.encode())")


def inner_pid(jit):
    return int(Path(f"/proc/{jit.pid}/task/{jit.pid}/children").read_text())


@pytest.fixture(scope="module")
def contained(scratch):
    run("modprobe", "fuse")
    with compiler(*CONTAINER) as jit, compiler(*CONTAINER) as hung:
        hung.run(HANG_TMP)
        # The host has maps under both of the process's numbers, which cover everything it runs.
        jit.run(r"write(f'{RANGE} decoy\n', '/tmp/decoy')")
        decoy = Path(f"/proc/{inner_pid(jit)}/root/tmp/decoy").read_text()
        for pid in (1, inner_pid(jit)):
            Path(f"/tmp/perf-{pid}.map").write_text(decoy)
        pids = f"{inner_pid(jit)},{inner_pid(hung)}"
        with recording(scratch / "data", "-F", 199, "-p", pids) as result:
            hung.run("spin('hung')")
            reuse_one_range(jit, result)
    return result


def test_reused_range_and_half_a_line_in_a_container(contained):
    assert_each_has_its_own_name(contained, "first", "second", "third")


def test_a_tmp_that_never_answers_stalls_nothing(contained):
    assert set(jit_leaves(contained, "hung")) == {UNNAMED}
    assert contained.stats()["lost_samples"] == 0


def test_a_recorder_in_a_time_namespace(scratch):
    with compiler() as jit:
        jit.run(r"write(f'{RANGE} named\n')")
        jit.process.stdin.write(b"spin('shifted', 600)\n")
        run("unshare", "--fork", "--time", "--monotonic", 90000, "--boottime", 7000,
            *record_argv(scratch / "shifted", "-F", 199, "-p", jit.pid, "--duration", 3))
    assert set(jit_leaves(Recording(scratch / "shifted"), "shifted")) == {"named"}
