"""The build-id cache, and what `record` saves there."""

import contextlib
import hashlib
import os
import pwd
import shutil
import signal
import stat
import time

import pytest
from harness import TIME_LIMIT_S, TRUESTACK, WORKLOADS, background, run, truestack
from store import (FIXTURES, NOBODY, build, build_id, entries, hot_lines, isolate, record_shell,
                   split_debug)


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    return isolate(monkeypatch, tmp_path)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for letter in "abc":
        build(folder / letter, letter)
    return folder


def kinds():
    return sorted((entry["kind"], entry["name"]) for entry in entries())


def padded(program, path, mebibytes):
    shutil.copy(program, path)
    os.truncate(path, mebibytes << 20)
    return path


def test_add_list_remove(programs, tmp_path):
    shutil.copy(programs / "a", "a")
    split_debug("a", "a.debug")
    run("xz", "-k", shutil.copy(programs / "b", "b;\x1b[x"))
    truestack("cache", "add", "a", "b;\x1b[x.xz", programs / "c")
    assert kinds() == [("binary", "a"), ("binary", "b__[x.xz"), ("binary", "c"), ("debug", "a")]
    assert {entry["build_id"] for entry in entries()} == {build_id(programs / x) for x in "abc"}
    assert build_id("a") in truestack("cache", "list").stdout
    assert "Already there" in truestack("cache", "add", programs / "b").stderr

    truestack("cache", "remove", build_id("a")[:8], programs / "b")
    assert kinds() == [("binary", "c")]
    assert "not in the cache" in truestack("cache", "remove", "a", status=1).stderr
    truestack("cache", "remove", "--all")
    assert entries() == []


def test_bad_input_is_explained_and_the_rest_is_added(programs):
    os.mkfifo("fifo")
    log = truestack("cache", "add", "/etc/passwd", "fifo", "gone", programs / "a", status=1).stderr
    assert log.count("not an ELF file") == 2 and "gone: No such file" in log
    assert kinds() == [("binary", "a")]
    for words in ([], ["add"], ["nothing"], ["list", "x"], ["limit", "much"], ["gc", "--all"]):
        assert "cache --help" in truestack("cache", *words, status=2).stderr


def test_version_1_of_the_layout(programs, cache, tmp_path):
    shutil.copy(programs / "a", "a")
    data = record_shell(tmp_path, "./a").path
    sha256 = hashlib.sha256((programs / "a").read_bytes()).hexdigest()
    entry = cache / f"{build_id('a')}-binary-{sha256}-a"
    cache.mkdir(parents=True, exist_ok=True)
    os.rename("a", entry)
    (cache / "limit").write_text("1048576\n")
    assert hot_lines(data)[0] == {"a.c:102"}
    assert truestack("cache", "limit").stdout == "1.0 MiB\n"

    # An entry is not believed for its name, nor for its build-id alone.
    with open(entry, "ab") as file:
        file.write(b"x")
    lines, log = hot_lines(data)
    assert not lines and "damaged" in log
    assert "Removed 1 file" in truestack("cache", "gc").stderr
    other = hashlib.sha256((programs / "b").read_bytes()).hexdigest()
    shutil.copy(programs / "b", str(entry).replace(sha256, other))
    assert not hot_lines(data)[0]


def test_the_least_recently_used_make_room(programs):
    truestack("cache", "limit", "2.5M")
    a, b, c = (padded(programs / letter, letter, 1) for letter in "abc")
    for path in (a, b, a, c):
        truestack("cache", "add", path)
        time.sleep(0.02)  # a tick of the file system's clock
    assert kinds() == [("binary", "a"), ("binary", "c")]
    assert "cache limit" in truestack("cache", "add", padded(programs / b, b, 3), status=1).stderr
    truestack("cache", "gc", "--max-size", "1M")
    assert kinds() == [("binary", "c")]


def test_concurrent_writers_keep_to_the_limit(programs):
    truestack("cache", "limit", "3M")
    paths = [padded(programs / letter, f"{letter}{size}", size)
             for letter in "abc" for size in (1, 2)]
    with contextlib.ExitStack() as stack:
        commands = [["add", *paths[i:], *paths[:i]] for i in range(6)] + [["gc"]] * 2
        writers = [stack.enter_context(background(TRUESTACK, "cache", *words))
                   for words in commands]
        assert [writer.wait(TIME_LIMIT_S) for writer in writers] == [0] * 8
    assert 0 < sum(entry["size"] for entry in entries()) <= 3 << 20
    assert "Removed 0 files" in truestack("cache", "gc").stderr


def test_a_killed_writer_leaves_no_entry_and_no_litter(programs, cache):
    """The kernel kills it when its copy reaches the limit on a file's size."""
    run("prlimit", f"--fsize={1 << 20}", "--core=0", TRUESTACK, "cache", "add",
        padded(programs / "a", "big", 2), status=-signal.SIGXFSZ)
    assert list(cache.glob("incoming.*"))
    assert entries() == []
    truestack("cache", "add", programs / "b")
    assert not list(cache.glob("incoming.*"))


def test_where_the_cache_is(programs, monkeypatch, tmp_path):
    monkeypatch.delenv("TRUESTACK_CACHE")
    truestack("cache", "add", programs / "a")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    truestack("cache", "add", programs / "a")
    for folder in (tmp_path / ".cache/truestack", tmp_path / "xdg/truestack"):
        assert list(folder.glob("v1/*-a")) and stat.S_IMODE(folder.stat().st_mode) == 0o700
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setenv("SUDO_UID", str(NOBODY))
    assert f"{pwd.getpwuid(NOBODY).pw_dir}/.cache/truestack" in truestack("cache", "list").stderr


def test_under_sudo_the_users_rights_are_used(programs, public, monkeypatch):
    monkeypatch.setenv("SUDO_UID", str(NOBODY))
    (public / "roots").mkdir(mode=0o775)
    (public / "roots").chmod(0o775)
    (public / "link").symlink_to(public / "roots")
    monkeypatch.setenv("TRUESTACK_CACHE", str(public / "link"))
    assert "TRUESTACK_CACHE" in truestack("cache", "add", programs / "a", status=1).stderr
    assert not list((public / "roots").iterdir())

    monkeypatch.setenv("TRUESTACK_CACHE", str(public / "cache"))
    shutil.copy(programs / "a", public)
    shutil.copy(programs / "b", public)
    (public / "b").chmod(0o750)
    result = record_shell(public, "./a; rm a; ./b; rm b")
    assert "/b: the user who ran sudo may not read it" in result.log
    assert kinds() == [("mapped", "a")]
    assert {path.stat().st_uid for path in (public / "cache").rglob("*")} == {NOBODY}
    assert hot_lines(result.path)[0] == {"a.c:102"}


def test_under_sudo_nothing_is_saved_that_the_user_could_not_reach(programs, public, monkeypatch):
    monkeypatch.setenv("SUDO_UID", str(NOBODY))
    monkeypatch.setenv("TRUESTACK_CACHE", str(public / "cache"))
    result = record_shell(public, f"""
        mkdir -m 700 private gone
        cp {programs}/a private; private/a; rm private/a
        cp {programs}/b gone; (exec 3<gone/b; rm -r gone; sleep 0.1; mkdir gone; /dev/fd/3)
        {WORKLOADS}/memfd-exec {programs}/c
        install -o {NOBODY} {programs}/a own; ./own; rm own""")
    assert "3 files that no path reaches any more could not be saved" in result.log
    assert kinds() == [("mapped", "own")]


def test_record_saves_what_no_path_reaches(programs, tmp_path):
    build("no-id", "d", "-Wl,--build-id=none")
    build("kept", "e")
    result = record_shell(tmp_path, f"""
        cp {programs}/a deleted; ./deleted; rm deleted
        cp {programs}/b replaced; ./replaced; cp kept new; mv new replaced
        {WORKLOADS}/memfd-exec {programs}/c
        ./no-id; rm no-id; ./kept""")
    assert kinds() == [("mapped", name) for name in ("deleted", "memfd:twin", "no-id", "replaced")]
    assert "Saved 4 files" in result.log
    assert hot_lines(result.path)[0] == {f"{letter}.c:102" for letter in "abcde"}
    truestack("cache", "remove", "--all")
    assert hot_lines(result.path)[0] == {"e.c:102"}


def test_record_saves_a_file_that_goes_after_a_later_run(programs, tmp_path):
    record_shell(tmp_path, f"cp {programs}/a .; ./a; sleep 1.6; ./a; rm a")
    assert kinds() == [("mapped", "a")]


def test_record_keeps_to_the_limit_and_evicts_nothing_that_was_added(programs, tmp_path):
    truestack("cache", "limit", "0")
    assert "path reaches" not in record_shell(tmp_path, f"cp {programs}/a .; ./a; rm a").log
    assert entries() == []
    truestack("cache", "limit", "1M")
    truestack("cache", "add", padded(programs / "b", "b", 1))
    assert "cache limit" in record_shell(tmp_path, f"cp {programs}/a .; ./a; rm a").log
    assert kinds() == [("binary", "b")]


def test_a_forged_build_id_gives_no_lines_to_another_file(programs, tmp_path):
    padded(programs / "a", "a", 1)
    data = tmp_path / "true.data"
    record_shell(tmp_path, "./a").path.rename(data)
    forged = build(tmp_path / "forged", "f", f"-Wl,--build-id=0x{build_id('a')}")
    os.truncate(forged, 1 << 20)
    record_shell(tmp_path, "./forged; rm forged")
    assert hot_lines(data)[0] == {"a.c:102"}

    record_shell(tmp_path, "./a; rm a")
    assert kinds() == [("mapped", "a"), ("mapped", "forged")]
    lines, log = hot_lines(data)
    assert not lines and "different files with the build-id" in log
    truestack("cache", "add", programs / "a")
    assert hot_lines(data)[0] == {"a.c:102"}


def test_version_1_is_still_read():
    run("tar", "xf", FIXTURES / "v1.tar.gz", "truestack-archive/recording.data")
    assert not hot_lines("truestack-archive/recording.data")[0]
    run("tar", "xf", FIXTURES / "cache-v1.tar.gz")
    assert hot_lines("truestack-archive/recording.data")[0] == {"a.c:102"}
    assert truestack("cache", "limit").stdout == "1.0 GiB\n"
