"""`truestack view`: what it serves, to whom, and with whose rights."""

import http.client
import json
import os
import re
import shutil
import socket
import time
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from harness import TIME_LIMIT_S, run, truestack
from listings import CODE, annotate, function_of, library, sampled
from served import served, server

USER, OTHER, NOBODY = 4321, 4322, 65534
SUDO = {"SUDO_UID": str(USER), "SUDO_GID": str(USER)}


def get(url, name="", method="GET", headers=None, **query):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=TIME_LIMIT_S)
    connection.request(method, parts.path + name + ("?" + urlencode(query) if query else ""),
                       headers=headers or {})
    reply = connection.getresponse()
    reply.body = reply.read()
    connection.close()
    return reply


def fetch(url, name, **query):
    reply = get(url, name, **query)
    assert reply.status == 200, reply.body
    return json.loads(reply.body)


def recording_in(folder):
    """Four samples in `looping`, of a library whose source is beside it."""
    path = library(folder / "code.so", source=shutil.copy(CODE, folder / "code.c"))
    return sampled(folder / "data", path,
                   *([row.address] for row in function_of(path, "looping")[:4]))


def ids_of(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    assert re.search(r"CapPrm:\s+0+\n", status)
    return set(map(int, " ".join(re.findall(r"^(?:Uid|Gid|Groups):(.*)", status, re.M)).split()))


@pytest.fixture(autouse=True)
def plain_root(monkeypatch):
    for name in "SUDO_UID", "SUDO_GID", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return recording_in(tmp_path_factory.mktemp("view"))


def test_root_becomes_nobody_and_still_shows_its_own_code(recorded):
    with server("-i", recorded) as process:
        url = process.url
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", url)
        assert ids_of(process) == {NOBODY}
        page = get(url)
        assert b"<!DOCTYPE html>" in page.body and b"connect-src 'self'" in page.body
        assert page.headers["Cache-Control"] == "no-store"
        assert page.headers["Referrer-Policy"] == "no-referrer"
        ours = fetch(url, "annotate", function="looping", object="code.so")
        assert ours == annotate(recorded, "looping") and ours["instructions"][0]["source"]
        assert fetch(url, "source", path=recorded.parent / "code.c")["lines"] == \
            CODE.read_text().expandtabs().splitlines()


def test_counts_follow_the_selection(recorded):
    with served(recorded) as url:
        def counts(**query):
            rows = fetch(url, "annotate", function="looping", **query)["instructions"]
            return [row["samples"] for row in rows[:4]]

        assert counts(pid="9,10", tid=10, event="cpu-clock") == [1, 1, 1, 1]
        assert counts(**{"from": 500000.5, "to": 2500000}) == [0, 1, 1, 0]
        assert counts(tid=11) == [0, 0, 0, 0]
        for query in {"pid": "x"}, {"to": "soon"}, {"event": "cycles"}:
            assert get(url, "annotate", function="looping", **query).status == 400
        assert get(url, "annotate", function="looping", object="other.so").status == 404


def test_only_what_the_recording_names_is_served_under_the_secret(recorded):
    with served(recorded) as url, served(recorded) as second:
        parts = urlsplit(url)
        assert parts.path != urlsplit(second).path
        for path in "/", urlsplit(second).path, parts.path[:-2] + "/", parts.path[:-1] + "x/":
            assert get(f"http://{parts.netloc}{path}").status == 404
        assert get(url[:-1]).headers["Location"] == parts.path
        for path in CODE, f"{recorded.parent}/./code.c", "code.c", "":
            reply = get(url, "source", path=path)
            assert reply.status == 404 and b"does not refer" in reply.body
        assert get(url, "../data").status == 404
        assert get(url, method="POST").status >= 400
        for host, status in [("example.test", 403), ("localhost.example.test", 403), ("", 403),
                             ("127.0.0.1:80@example.test", 403), ("LOCALHOST:8000", 200)]:
            assert get(url, headers={"Host": host}).status == status, host
        sockets = Path("/proc/net/tcp").read_text()
        assert re.findall(rf": (\w+):{parts.port:04X} \S+ 0A", sockets) == ["0100007F"]
        with socket.create_connection((parts.hostname, parts.port)) as idle:
            idle.sendall(b"GET /half")
            assert get(url).status == 200


def test_under_sudo_it_is_the_user_for_the_user(public):
    data, opened = recording_in(public), public / "opened"
    (public / "code.c").chmod(0o600)
    browser = public / "browser"
    browser.write_text(f'#!/bin/sh\necho $(id -u) $(id -ru) "$@" >{opened}.new\n'
                       f"mv {opened}.new {opened}\n")
    browser.chmod(0o755)
    with server("-i", data, env={**os.environ, **SUDO,
                                 "BROWSER": f"{public}/missing:{browser} --new %s"}) as process:
        assert ids_of(process) == {USER}
        assert b"may not be read" in get(process.url, "source", path=public / "code.c").body
        for uid, status in (USER, "200"), (OTHER, "403"):
            assert run("curl", "-q", "--noproxy", "*", "-so", "/dev/null", "-w", "%{http_code}",
                       process.url, user=uid).stdout == status
        deadline = time.monotonic() + TIME_LIMIT_S
        while not opened.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        assert opened.read_text().split() == [str(USER), str(USER), "--new", process.url]


def test_a_port_is_chosen_or_refused(recorded):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = truestack("view", "-i", recorded, "--port", port, status=1)
        assert "choose another" in refused.stderr
    with served(recorded, "--port", port) as url:
        assert urlsplit(url).port == port
    assert "65535" in truestack("view", "--port", 70000, status=2).stderr
