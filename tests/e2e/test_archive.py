"""Archives: ours, perf's, and broken ones."""

import gzip
import io
import os
import shutil
import subprocess
import tarfile

import pytest
from harness import TRUESTACK, run, truestack
from store import (FIXTURES, build, build_id, entries, hot_lines, isolate, members, record_shell,
                   split_debug)

ALL_LINES = {"a.c:102", "b.c:102", "c.c:102"}


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    return isolate(monkeypatch, tmp_path)


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """truestack.data and a.tar.gz, of programs that are gone: whole, split, and without an id."""
    folder = tmp_path_factory.mktemp("packed")
    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(monkeypatch, folder)
        os.mkdir("bin")
        build("bin/a", "a")
        build("bin/b", "b")
        build("bin/c", "c", "-Wl,--build-id=none")
        for name in "bc":
            split_debug(f"bin/{name}", f"bin/{name}.debug")
        build("other", "b")
        run("dwz", "-m", "bin/shared", "-M", "shared", "bin/b.debug", "other")
        record_shell(folder, "bin/a; bin/b; bin/c")
        truestack("archive", "-o", "a.tar.gz")
        os.rename("bin", "moved")
    return folder


def tar_of(path, files, mode="w:gz"):
    """`files` holds (name, bytes), or (name, type, link target)."""
    with tarfile.open(path, mode) as tar:
        for name, *rest in files:
            info = tarfile.TarInfo(name)
            if len(rest) == 2:
                info.type, info.linkname = rest
            else:
                info.size = len(rest[0])
            tar.addfile(info, io.BytesIO(rest[0]) if info.size else None)
    return path


def test_an_archive_gives_lines_without_the_files(packed, cache):
    assert members(packed / "a.tar.gz") >= {("binary", "a"), ("binary", "b"), ("binary", "c"),
                                            ("debug", "b"), ("debug", "c"), ("debug", "shared")}
    assert not hot_lines(packed / "truestack.data")[0]
    assert hot_lines(packed / "a.tar.gz")[0] == ALL_LINES
    assert "b_hot" in truestack("export", "--format", "folded", "-i", packed / "a.tar.gz").stdout
    assert not cache.exists()


def test_a_bare_root_without_proc_will_do(packed, tmp_path):
    for path in (TRUESTACK, packed / "a.tar.gz", packed / "truestack.data", packed / "moved/a"):
        shutil.copy(path, tmp_path)
    inside = {"program": "/truestack", "prefix": ["chroot", tmp_path]}
    assert hot_lines("/a.tar.gz", **inside)[0] == ALL_LINES
    assert hot_lines("/truestack.data", "--symfs", "/", **inside)[0] == {"a.c:102"}


def test_tar_reads_it(packed):
    run("tar", "xf", packed / "a.tar.gz")
    run("cmp", "truestack-archive/recording.data", packed / "truestack.data")
    run("cmp", f"truestack-archive/files/{build_id(packed / 'moved/a')}/binary-1/a",
        packed / "moved/a")
    assert (packed / "a.tar.gz").stat().st_mode & 0o077 == 0


def test_import_serves_the_recording(packed):
    truestack("cache", "import", packed / "a.tar.gz")
    assert hot_lines(packed / "truestack.data")[0] == ALL_LINES
    assert "0 new" in truestack("cache", "import", packed / "a.tar.gz").stderr
    truestack("cache", "limit", "10K")
    assert "cache limit" in truestack("cache", "import", packed / "a.tar.gz", status=1).stderr


def test_pipes_and_archives_of_archives(packed):
    run("bash", "-o", "pipefail", "-c",
        f"cat {packed}/a.tar.gz | {TRUESTACK} archive -i - -o - | gzip -d >again.tar")
    assert members("again.tar") == members(packed / "a.tar.gz")
    with subprocess.Popen(["cat", "again.tar"], stdout=subprocess.PIPE) as cat:
        assert hot_lines("-", stdin=cat.stdout)[0] == ALL_LINES


@pytest.mark.parametrize("packer", ["gzip", "bzip2", "xz", "zstd"])
def test_a_compressed_recording_is_read(packed, packer):
    run("sh", "-c", f"{packer} <{packed}/truestack.data >packed")
    assert truestack("events", "-i", "packed").stdout == \
        truestack("events", "-i", packed / "truestack.data").stdout


def test_version_1_is_still_read():
    assert hot_lines(FIXTURES / "v1.tar.gz")[0] == {"a.c:102"}


def test_missing_files_are_named(packed):
    log = truestack("archive", "-i", packed / "truestack.data", "-o", "out").stderr
    assert f"{packed}/bin/a is left out" in log
    truestack("archive", "-i", packed / "truestack.data", "-o", "out", "--symfs", packed / "moved")
    assert ("binary", "a") in members("out")


def test_a_failure_leaves_no_archive(packed):
    assert "-o" in truestack("archive", status=2).stderr
    assert "truestack record" in truestack("archive", "-o", "out", status=1).stderr
    assert "is a folder" in truestack("archive", "-i", packed, "-o", "out", status=1).stderr
    truestack("archive", "-i", "/etc/passwd", "-o", "out", status=1)
    log = run("sh", "-c", f"trap '' XFSZ; ulimit -f 8; exec {TRUESTACK} archive -o out -i $0",
              packed / "a.tar.gz", status=1).stderr
    assert "cannot write out: File too large" in log and not os.path.exists("out")


def test_perf_data_and_perfs_own_archives(tmp_path):
    build("a")
    run("perf", "record", "-e", "cpu-clock:u", "-o", "perf.data", "./a")
    run("perf", "archive")
    truestack("archive", "-i", "perf.data", "-o", "ours.tar.gz")
    wanted = build_id("a")
    os.remove("a")
    assert hot_lines("perf.data")[0] == {"a.c:102"}
    shutil.rmtree(".debug")
    assert not hot_lines("perf.data")[0]
    assert hot_lines("ours.tar.gz")[0] == {"a.c:102"}

    # What later perfs make for `perf archive --all`.
    shutil.copy("perf.data.tar.bz2", "perf.symbols.tar.bz2")
    run("tar", "cjf", "all.tar.bz2", "perf.data", "perf.symbols.tar.bz2")
    assert hot_lines("all.tar.bz2")[0] == {"a.c:102"}

    assert "cache import" in truestack("report", "-i", "perf.data.tar.bz2", status=1).stderr
    truestack("cache", "import", "perf.data.tar.bz2")
    assert (wanted, "a") in {(entry["build_id"], entry["name"]) for entry in entries()}
    assert hot_lines("perf.data")[0] == {"a.c:102"}


def test_both_of_perfs_layouts_are_imported(packed):
    module = gzip.compress((packed / "moved/a").read_bytes())
    truestack("cache", "import", tar_of("old.tar.bz2", [
        (f"[kernel.kallsyms]/{'1' * 40}", b"ffff1000 T f\n"),
        (f"[kernel.kallsyms]/{'2' * 40}/kallsyms", b"ffff1000 T g\n"),
        (f"[kernel.kallsyms]/{'2' * 40}/probes", b"text\n"),
        (f"lib/modules/x.ko.gz/{'3' * 40}", module)], "w:bz2"))
    assert {(entry["build_id"], entry["kind"], entry["name"]) for entry in entries()} == {
        ("1" * 40, "kallsyms", "[kernel.kallsyms]"), ("2" * 40, "kallsyms", "[kernel.kallsyms]"),
        (build_id(packed / "moved/a"), "binary", "x.ko.gz")}


def test_nothing_is_written_outside_the_cache(packed, tmp_path, cache):
    program = (packed / "moved/a").read_bytes()
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").write_text("mine")
    tar_of("odd.tar.gz", [
        ("../../outside/up", program), (f"{tmp_path}/outside/absolute", program + b"1"),
        ("link", tarfile.SYMTYPE, f"{tmp_path}/outside"), ("link/through", program + b"2"),
        ("hard", tarfile.LNKTYPE, f"{tmp_path}/outside/file"), ("hard", program + b"3"),
        ("fifo", tarfile.FIFOTYPE, ""), ("x/..", program + b"4"), ("limit", b"0\n"),
        ("n" * 5000, program + b"5")])
    before = set(tmp_path.rglob("*"))
    truestack("cache", "import", "odd.tar.gz")
    made = set(tmp_path.rglob("*")) - before - {cache.parent, cache, cache / "lock"}
    assert len(made) == len(entries()) == 6
    assert all(path.parent == cache and not path.is_symlink() for path in made)
    assert (tmp_path / "outside/file").read_text() == "mine"


def test_a_cut_archive_gives_what_is_whole(packed, tmp_path):
    (tmp_path / "cut").write_bytes((packed / "a.tar.gz").read_bytes()[:-20])
    lines, log = hot_lines("cut")
    assert lines and "cut short" in log
    assert "cut short" in truestack("cache", "import", "cut", status=1).stderr


def test_no_file_of_a_damaged_archive_is_used(packed, tmp_path):
    stored = gzip.compress(gzip.decompress((packed / "a.tar.gz").read_bytes()), 0)
    (tmp_path / "damaged").write_bytes(stored.replace(b"a.c\0", b"z.c\0"))
    lines, log = hot_lines("damaged")
    assert not lines and "damaged" in log
    assert "damaged" in truestack("cache", "import", "damaged", status=1).stderr
    assert entries() == []


def test_other_files_are_refused_with_the_reason(tmp_path):
    (tmp_path / "text.gz").write_bytes(gzip.compress(b"text\n" * 1000))
    tar_of("later", [("truestack-archive/version", b"2\n")])
    tar_of("empty", [("readme", b"text")])
    for name, why in (("text.gz", "neither a tar archive nor a recording"), ("later", "upgrade"),
                      ("empty", "holds no")):
        assert why in truestack("report", "-i", name, status=1).stderr
        assert why in truestack("cache", "import", name, status=1).stderr


def test_bombs_are_refused(packed, tmp_path):
    info = tarfile.TarInfo("zeros")
    info.size = 1 << 32
    zeros = gzip.compress(bytes(16 << 20))
    (tmp_path / "plain").write_bytes(gzip.compress(info.tobuf()) + zeros * 256)
    inner = gzip.compress((packed / "moved/a").read_bytes()) + zeros * 4
    tar_of("nested", [(str(number), inner) for number in range(64)])
    run("sh", "-c", "truncate -s 1T hole; echo >>hole; tar -Sczf sparse hole; rm hole")
    for name in ("plain", "nested", "sparse"):
        assert "more than the limit" in truestack("cache", "import", name, status=1).stderr


def test_our_own_archive_is_never_taken_for_a_bomb():
    run("tar", "xf", FIXTURES / "v1.tar.gz", "--transform", "s|.*/||")
    os.truncate("a", 200 << 20)
    truestack("archive", "-i", "recording.data", "--symfs", ".", "-o", "out")
    assert hot_lines("out")[0] == {"a.c:102"}
