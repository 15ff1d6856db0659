"""Perf maps and jitdumps: the name that held when the sample was taken, or none."""

import contextlib
import subprocess
import time
from pathlib import Path

import pytest
from fake_jit import (COMPILER, UNNAMED, assert_each_has_its_own_name, compiler, jit_leaves,
                      reuse_one_range)
from harness import MIN_SAMPLES, WORKLOADS, Recording, record, record_argv, recording, run

LINE = r"f'{RANGE} planted\n'"
# `earlier` is a file that was made before the process was.
UNFIT = {
    "fifo": "os.mkfifo(MAP)",
    "link": f"write({LINE}, earlier + '.new'); os.symlink(earlier + '.new', MAP)",
    "folder": "os.mkdir(MAP)",
    "foreign": f"write({LINE}); os.chown(MAP, 65534, 65534)",
    "stale": f"write({LINE}); os.utime(MAP, (time.time() - 3600,) * 2)",
    "appended": f"write({LINE}, earlier); os.rename(earlier, MAP); write('1000 10 other\\n')",
    "leased": f"import fcntl, signal; signal.signal(signal.SIGIO, signal.SIG_IGN); write({LINE}); "
              "fcntl.fcntl(kept[-1], fcntl.F_SETLEASE, fcntl.F_WRLCK)",
}
FIT = {
    "overwritten": f"os.rename(earlier, MAP); write({LINE}, mode='w')",
    "fresh": f"write({LINE})",
    "rights-dropped": f"write({LINE}); os.setresuid(65534, 65534, 65534)",
    "clock-set": f"write({LINE}, mode='w'); os.utime(MAP, (time.time() - 3600,) * 2)",
}


@contextlib.contextmanager
def tidy_compiler():
    with compiler() as jit:
        try:
            yield jit
        finally:
            run("rm", "-rf", *Path("/tmp").glob(f"perf-{jit.pid}.map*"))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    with contextlib.ExitStack() as stack:
        jits = {}
        for name in UNFIT | FIT:
            (folder / name).touch()
        time.sleep(0.05)  # start times are known to a clock tick
        for name, setup in (UNFIT | FIT).items():
            jits[name] = stack.enter_context(tidy_compiler())
            jits[name].run(f"earlier = {str(folder / name)!r}; {setup}")
        pids = ",".join(str(jit.pid) for jit in jits.values())
        with recording(folder / "data", "-p", pids) as result:
            for name, jit in jits.items():
                jit.run(f"spin({name!r})")
            jits["fresh"].spin_until(result, "last", "planted")
    return result


@pytest.mark.parametrize("name", UNFIT)
def test_an_unfit_map_is_never_used(planted, name):
    leaves = jit_leaves(planted, name)
    assert set(leaves) == {UNNAMED} and leaves[UNNAMED] >= MIN_SAMPLES


@pytest.mark.parametrize("name", FIT)
def test_a_map_from_before_the_recording_is_used(planted, name):
    assert jit_leaves(planted, name).get("planted", 0) >= MIN_SAMPLES


def test_a_range_that_is_reused_and_a_map_that_is_rewritten(data):
    with tidy_compiler() as jit, recording(data, "-p", jit.pid) as result:
        reuse_one_range(jit, result)
        jit.run(r"write(f'{RANGE} rewritten\n' * 9, mode='w')")
        jit.spin_until(result, "rewritten", "rewritten")
        jit.run(r"os.unlink(MAP); write(f'{RANGE} replaced\n')")
        jit.spin_until(result, "replaced", "replaced")
    assert_each_has_its_own_name(result, "first", "second", "third", "rewritten", "replaced")


def test_a_map_that_is_written_right_after_the_exec(data):
    starts = 'for i in 1 2 3 4 5 6 7 8; do "$0" at-once; done'
    result = record(data, "--", "sh", "-c", starts, WORKLOADS / "remap")
    pids = {event["pid"] for event in result.events(comm="at-once")}
    run("rm", *(f"/tmp/perf-{pid}.map" for pid in pids))
    assert {row["pid"] for row in result.rows("pid,sym", sym="made_hot")} == pids and len(pids) == 8


@pytest.mark.parametrize("names, expected", [("only", "only"), ("first second", UNNAMED)])
def test_a_map_that_is_written_at_the_exit_names_what_it_lists_once(data, names, expected):
    lines = "".join(f"{{RANGE}} {name}\n" for name in names.split())
    result = record(data, "--", *COMPILER, stdin=None,
                    input=f"spin('late', 0.6); time.sleep(0.5); "
                          f"write(f{lines!r}); os._exit(0)\n")
    Path(f"/tmp/perf-{result.pid_of('late')}.map").unlink()
    assert set(jit_leaves(result, "late")) == {expected}


@pytest.mark.parametrize("scenario, name", [("moved-text", "middle_hot"), ("other-text", "[anon")])
def test_text_on_anonymous_memory_is_its_files_only_if_the_bytes_are(data, scenario, name):
    stacks = record(data, "--", WORKLOADS / "remap", scenario).stacks(scenario)
    hot = max(stacks, key=lambda stack: stack.samples)
    assert hot.user[-1].startswith(name) and hot.user[0] == "_start"


def test_a_python_trampoline_without_a_frame_pointer(data):
    with tidy_compiler() as jit, recording(data, "-p", jit.pid) as result:
        jit.run(f"write({LINE}); call_through_trampoline()")
        jit.spin_until(result, "called", "planted")
    stacks = [stack.user for stack in result.stacks("called", "--frames", "native")
              if "planted" in stack.user]
    # One for the line that exec() runs, and one for spin().
    assert stacks and all(user[0] == "_start" for user in stacks)
    assert {user.count("trampoline") for user in stacks} == {2}


@pytest.fixture
def buffered(tmp_path):
    """Runs two functions at one address. The file hears of them when the process ends."""
    script = tmp_path / "script"
    script.write_text(f"dump = open_jitdump({str(tmp_path)!r}); load(dump, 'first'); "
                      "spin('first', 0.3); load(dump, 'second'); spin('second', 0.3); "
                      "time.sleep(1); dump.close()\n")
    with script.open() as stdin:
        yield stdin


def test_a_buffered_jitdump_names_every_sample_by_its_time(data, buffered):
    result = record(data, "--", *COMPILER, stdin=buffered)
    assert [set(jit_leaves(result, comm)) for comm in ("first", "second")] == \
        [{"first"}, {"second"}]
    assert f" {result.stats()['samples']} samples" in result.log
    assert [path.name for path in data.parent.glob(data.name + "*")] == [data.name]
    assert data.stat().st_mode & 0o777 == 0o600


def test_late_names_cannot_go_down_a_pipe(data, buffered):
    done = subprocess.run(record_argv("-", "--", *COMPILER), stdin=buffered, capture_output=True,
                          check=True)
    data.write_bytes(done.stdout)
    assert b"record to a file with -o FILE" in done.stderr
    assert set(jit_leaves(Recording(data), "first")) == {UNNAMED}
