"""Files from Debian's debuginfod, in a network namespace that has nothing but loopback."""

import os
import shutil
import subprocess
import time

import pytest
from harness import TIME_LIMIT_S, background, run
from store import NOBODY, build, build_id, entries, hot_lines, isolate, record_shell, split_debug

URL = "http://127.0.0.1:8002"
DEAD_URL = "http://127.0.0.1:8003"


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    return isolate(monkeypatch, tmp_path)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A recording whose programs only the server has, and the way into the server's namespace."""
    if subprocess.call(["unshare", "--net", "true"]):
        pytest.skip("no network namespace can be made here")
    folder = tmp_path_factory.mktemp("served")
    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(monkeypatch, folder)
        os.mkdir("bin")
        split_debug(build("bin/a"), "bin/a.debug")
        data = record_shell(folder, "bin/a").path
        os.rename("bin", "files")
        script = "ip link set lo up; echo; exec debuginfod -p 8002 -d :memory: -F files 2>log >&2"
        with background("unshare", "--net", "sh", "-c", script) as server:
            server.stdout.readline()
            inside = ["nsenter", f"--net=/proc/{server.pid}/ns/net"]
            deadline = time.monotonic() + TIME_LIMIT_S
            for artifact in ("executable", "debuginfo"):
                while subprocess.call([*inside, "curl", "-fso", "/dev/null",
                                       f"{URL}/buildid/{build_id('files/a')}/{artifact}"]):
                    assert server.poll() is None and time.monotonic() < deadline
                    time.sleep(0.05)
            monkeypatch.undo()
            yield data, inside


def only(tmp_path, *programs):
    """A command prefix after which no other programs are found."""
    (tmp_path / "path").mkdir()
    for program in programs:
        (tmp_path / "path" / program).symlink_to(shutil.which(program))
    return ["env", f"PATH={tmp_path}/path"]


def test_no_server_is_asked_unless_one_is_named(served):
    data, inside = served
    assert not hot_lines(data, prefix=inside)[0]


def test_through_debuginfod_find_as_the_user_who_ran_sudo(served, monkeypatch, public):
    data, inside = served
    monkeypatch.setenv("DEBUGINFOD_URLS", URL)
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(public / "client"))
    monkeypatch.setenv("SUDO_UID", str(NOBODY))
    lines, log = hot_lines(data, prefix=inside)
    assert lines == {"a.c:102"} and "DEBUGINFOD_URLS" not in log
    assert {path.stat().st_uid for path in public.glob("client/*/debuginfo")} == {NOBODY}


def test_through_curl_past_a_dead_server(served, monkeypatch, tmp_path):
    data, inside = served
    monkeypatch.setenv("DEBUGINFOD_URLS", f"{DEAD_URL} {URL}/")
    lines, log = hot_lines(data, prefix=inside + only(tmp_path, "curl"))
    assert lines == {"a.c:102"} and log.count("curl could not fetch") == 1
    assert {entry["kind"] for entry in entries()} == {"binary", "debug"}
    monkeypatch.delenv("DEBUGINFOD_URLS")
    assert hot_lines(data)[0] == {"a.c:102"}


def test_another_build_from_a_server_is_not_used(served, monkeypatch, tmp_path):
    data, inside = served
    folder = tmp_path / "buildid" / build_id(data.parent / "files/a")
    folder.mkdir(parents=True)
    run("cp", build(folder / "debuginfo", "b"), folder / "executable")
    monkeypatch.setenv("DEBUGINFOD_URLS", f"file://{tmp_path}")
    assert not hot_lines(data, prefix=inside + only(tmp_path, "curl"))[0]
    assert entries() == []


def test_without_a_client_the_way_out_is_named(served, monkeypatch, tmp_path):
    data, inside = served
    monkeypatch.setenv("DEBUGINFOD_URLS", URL)
    assert hot_lines(data, prefix=inside + only(tmp_path))[1].count("debuginfod-find or curl") == 1
