"""Where results go: what is kept, what is replaced, and whose rights apply."""
import os
import resource
import signal
import stat
import subprocess

import pytest

from harness import (TRUESTACK, WORKLOADS, Recording, background, read_until, record, record_argv,
                     recording, run, truestack, waiting)

USER, THIRD = 61234, 61235
SUDO = {"SUDO_UID": str(USER), "SUDO_GID": str(USER), "SUDO_USER": "someone"}
COMMANDS = ["record", "archive", "export", "diff"]


def argv(command, chain, path):
    return {
        "record": record_argv(path, "--", "true"),
        "archive": [TRUESTACK, "archive", "-i", chain.path, "-o", path],
        "export": [TRUESTACK, "export", "--format", "folded", "-i", chain.path, "-o", path],
        "diff": [TRUESTACK, "diff", "-o", path, chain.path, chain.path],
    }[command]


def as_sudo(*words, status=0):
    return run(*words, status=status, env={**os.environ, **SUDO})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/result").write_text("earlier")
    (tmp_path / "out/result.old").write_text("older")
    yield tmp_path / "out/result"
    assert contents(tmp_path / "out") == {"result": b"earlier", "result.old": b"older"}


@pytest.mark.parametrize("command", COMMANDS)
def test_failed_write_leaves_earlier_files(command, chain, earlier):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    assert "too large" in run(*argv(command, chain, earlier), status=1, preexec_fn=no_room).stderr


def test_failed_exec_leaves_earlier_files_and_makes_none(earlier, tmp_path):
    (tmp_path / "bad").write_text("#!/no/such/interpreter\n")
    (tmp_path / "bad").chmod(0o755)
    for path in (earlier, earlier.with_name("new")):
        record(path, "--", tmp_path / "bad", status=127)


def test_interrupted_before_any_sample_leaves_earlier_files(earlier):
    with waiting("sh", "-c", "echo ready; read x") as idle, \
            background(*record_argv(earlier, "-p", idle.pid), stderr=subprocess.PIPE) as recorder:
        read_until(recorder.stderr, "Recording")
        recorder.send_signal(signal.SIGINT)
        read_until(recorder.stderr, "left as it was")
        assert recorder.wait() == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_file_that_is_being_recorded_is_not_replaced(command, chain, data):
    with waiting("sh", "-c", "echo ready; read x") as idle, recording(data, "-p", idle.pid):
        assert "another truestack" in run(*argv(command, chain, data), status=1).stderr
    assert Recording(data).pid_of("sh") == idle.pid


def test_recorder_that_loses_the_race_says_where_its_file_is(data):
    data.write_text("earlier")
    with waiting("sh", "-c", "echo ready; read x") as idle, \
            background("sh", "-c", "while :; do :; done") as busy, \
            background(*record_argv(data, "-p", idle.pid), stderr=subprocess.PIPE) as slow:
        read_until(slow.stderr, "Recording")
        with recording(data, "-p", busy.pid):
            while not os.path.exists(f"{data}.old"):
                os.sched_yield()
            idle.kill()
            read_until(slow.stderr, f"Wrote {data}.{slow.pid}")
    assert Recording(f"{data}.{slow.pid}").pid_of("sh") == idle.pid
    assert Recording(data).pid_of("sh") == busy.pid
    assert data.with_suffix(".data.old").read_text() == "earlier"


@pytest.mark.parametrize("command", COMMANDS)
def test_links_to_devices_and_descriptors_are_written_to(command, chain, tmp_path):
    (tmp_path / "null").symlink_to("/dev/null")
    (tmp_path / "hop").symlink_to("stream")
    with open(tmp_path / "log", "ab") as log:
        (tmp_path / "stream").symlink_to(f"/proc/self/fd/{log.fileno()}")
        log.write(b"first")
        log.flush()
        for name in ("null", "hop"):
            run(*argv(command, chain, tmp_path / name), pass_fds=[log.fileno()])
            assert (tmp_path / name).is_symlink()
    written = (tmp_path / "log").read_bytes()
    assert written.startswith(b"first") and len(written) > 50


@pytest.fixture
def home(public):
    """A folder of the user's, with links to one of root's and to another of the user's."""
    public.chmod(0o755)
    for name in ("roots", "home", "own"):
        (public / name).mkdir()
    (public / "home/to-roots").symlink_to(public / "roots")
    (public / "home/to-own").symlink_to("../own")
    (public / "roots-link").symlink_to("home/to-roots")
    for name in ("home", "own", "home/to-roots", "home/to-own"):
        os.chown(public / name, USER, USER, follow_symlinks=False)
    yield public / "home"
    assert not list((public / "roots").iterdir())


@pytest.mark.parametrize("command", COMMANDS)
def test_users_link_leads_only_where_the_user_may_write(command, chain, home):
    for folder in (home / "to-roots", home.parent / "roots-link"):
        assert "link" in as_sudo(*argv(command, chain, folder / "x"), status=1).stderr
    as_sudo(*argv(command, chain, home / "to-own/x"))
    assert (home.parent / "own/x").stat().st_uid == USER


def test_agent_follows_the_same_rule_and_makes_its_folder(home):
    for folder in ("to-roots", "to-roots/new"):
        as_sudo(TRUESTACK, "agent", "--dir", home / folder, "--", "true", status=1)
    folder = home.parent / "var/lib/truestack"
    as_sudo(TRUESTACK, "agent", "--dir", folder, "--", WORKLOADS / "spin-a", 200)
    assert truestack("report", "-i", folder).stdout.count("a_hot")


@pytest.mark.parametrize("command", COMMANDS)
def test_replaced_file_keeps_its_owner(command, chain, tmp_path):
    (tmp_path / "x").write_text("root's")
    as_sudo(*argv(command, chain, tmp_path / "x"))
    assert (tmp_path / "x").stat().st_uid == 0
    assert (tmp_path / "x").read_bytes() != b"root's"


@pytest.mark.parametrize("command", COMMANDS)
def test_what_another_user_left_in_a_shared_folder_gets_nothing(command, chain, public):
    public.chmod(0o777 | stat.S_ISVTX)
    (public / "file").touch()
    os.mkfifo(public / "fifo")
    for name in ("file", "fifo"):
        os.chown(public / name, THIRD, THIRD)
        assert "another user" in as_sudo(*argv(command, chain, public / name), status=1).stderr
    assert (public / "file").stat().st_size == 0
