"""Files from Debian's debuginfod, in a namespace that has nothing but loopback, and from a mock."""

import http.server
import os
import subprocess
import threading
import time

import pytest
from harness import TIME_LIMIT_S, background
from store import NOBODY, build, build_id, hot_lines, isolate, record_shell, split_debug

URL = "http://127.0.0.1:8002"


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


@pytest.fixture
def mock(served, monkeypatch, tmp_path):
    """A server on loopback that gives `file` for any debug file, and keeps the headers sent."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.headers)
            if not self.path.endswith(f"/{build_id(served[0].parent / 'files/a')}/debuginfo"):
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", server.file.stat().st_size)
            self.send_header("X-DEBUGINFOD-SIZE", server.file.stat().st_size)
            self.end_headers()
            self.wfile.write(server.file.read_bytes())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.file = [], served[0].parent / "files/a.debug"
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "client"))
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def wrap_client(monkeypatch, folder, script):
    """Puts a shell script in the place of debuginfod-find."""
    (folder / "debuginfod-find").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "debuginfod-find").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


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


def test_the_client_keeps_none_of_roots_rights(served, mock, monkeypatch, public):
    wrap_client(monkeypatch, public,
                f"grep -E '^(.id|Groups|CapPrm)' /proc/$$/status >{public}/ids")
    monkeypatch.setenv("SUDO_UID", str(NOBODY))
    monkeypatch.setenv("SUDO_GID", str(NOBODY))
    hot_lines(served[0])
    ids = dict(line.split(":") for line in (public / "ids").read_text().splitlines())
    assert {word for name in ("Uid", "Gid", "Groups")
            for word in ids[name].split()} == {str(NOBODY)}
    assert int(ids["CapPrm"], 16) == 0


def test_the_users_headers_are_sent(served, mock, monkeypatch, tmp_path):
    (tmp_path / "headers").write_text("X-Team: seven\n")
    monkeypatch.setenv("DEBUGINFOD_HEADERS_FILE", str(tmp_path / "headers"))
    assert hot_lines(served[0])[0] == {"a.c:102"}
    assert {request["X-Team"] for request in mock.requests} == {"seven"}


def test_a_file_over_the_users_size_is_not_fetched(served, mock, monkeypatch, tmp_path):
    monkeypatch.setenv("DEBUGINFOD_MAXSIZE", "100")
    lines, log = hot_lines(served[0])
    assert not lines and "over DEBUGINFOD_MAXSIZE" in log
    assert not any(path.stat().st_size for path in tmp_path.glob("client/*/debuginfo"))


def test_an_unsigned_file_is_not_used_where_signatures_are_enforced(served, mock, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", f"ima:enforcing {mock.url}")
    assert not hot_lines(served[0])[0]
    monkeypatch.setenv("DEBUGINFOD_URLS", f"ima:enforcing {mock.url}/signed ima:ignore {mock.url}")
    assert hot_lines(served[0])[0] == {"a.c:102"}


@pytest.mark.parametrize("remark, is_asked", [
    ("", True), ("IMA signature verification is not enabled", False)])
def test_only_a_client_that_checks_gets_an_enforced_server(served, mock, monkeypatch, tmp_path,
                                                           remark, is_asked):
    wrap_client(monkeypatch, tmp_path, f"""echo "$DEBUGINFOD_URLS" >>{tmp_path}/asked
        echo '{remark} Server query failed: Function not implemented' >&2; exit 1""")
    monkeypatch.setenv("DEBUGINFOD_URLS", f"ima:enforcing {mock.url}")
    log = hot_lines(served[0])[1]
    assert (f"ima:enforcing {mock.url}" in (tmp_path / "asked").read_text()) == is_asked
    assert ("cannot check signatures" in log) != is_asked


def test_another_build_from_a_server_is_not_used(served, mock, tmp_path):
    mock.file = build(tmp_path / "other", "b")
    assert not hot_lines(served[0])[0] and mock.requests


def test_without_the_client_nothing_is_fetched_and_the_way_out_is_named(served, mock, tmp_path):
    os.symlink("/usr/bin/curl", tmp_path / "curl")
    log = hot_lines(served[0], prefix=["env", f"PATH={tmp_path}"])[1]
    assert log.count("debuginfod-find cannot be run") == 1 and not mock.requests
