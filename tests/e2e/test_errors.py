"""Each failure names its cause, and the fix where there is one."""

import re
import resource
import shutil
import zlib
from pathlib import Path

import pytest
from harness import WORKLOADS, Recording, record, run, truestack

VERSION_OFFSET = 8


def test_not_root(public):
    error = run("./truestack", "record", "--", "true", cwd=public, user="nobody", status=1).stderr
    assert "root" in error and "sudo" in error
    assert not (public / "truestack.data").exists()


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_no_such_process(data, option):
    unused = Path("/proc/sys/kernel/pid_max").read_text().strip()
    error = record(data, option, unused, status=1).log
    assert unused in error and re.search("no (such )?(process|thread)", error, re.I)


def test_no_such_command(data):
    error = record(data, "--", "no-such-command", status=127).log
    assert "no-such-command" in error and re.search("not found|no such", error, re.I)


def test_no_such_user(data):
    assert "no-such-user" in record(data, "--user", "no-such-user", "--", "true", status=1).log


def test_failed_start_leaves_the_last_recording_alone(data):
    data.write_text("precious")
    record(data, "--", "no-such-command", status=127)
    assert data.read_text() == "precious"


def test_unwritable_output_stops_before_the_command_runs(tmp_path):
    output = tmp_path / "missing/data"
    error = record(output, "--", "touch", tmp_path / "ran", status=1).log
    assert str(output) in error and "No such file or directory" in error and "-o" in error
    assert not (tmp_path / "ran").exists()


def descriptors(limit):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))}


@pytest.mark.parametrize("limit", [6, 32])
def test_too_few_descriptors(data, limit):
    error = record(data, "--", "true", status=1, **descriptors(limit)).log
    assert error.count("error:") == 1 and error.endswith("raise the limit with `ulimit -n`\n")


def test_more_mapped_files_than_descriptors_keep_their_names(data, tmp_path):
    source = "void copy_hot(void) { for (volatile int i = 0; i < 4000000; i++); }"
    run("gcc", "-shared", "-xc", "-", "-o", tmp_path / "0.so", input=source, stdin=None)
    for number in range(1, 200):
        shutil.copy(tmp_path / "0.so", tmp_path / f"{number}.so")
    script = "import ctypes\nfor c in [ctypes.CDLL(f'./{n}.so') for n in range(200)]: c.copy_hot()"
    result = record(data, "--", "/usr/bin/python3", "-c", script, cwd=tmp_path, **descriptors(128))
    rows = [row for row in result.rows("dso,sym") if re.fullmatch(r"\d+\.so", row["dso"])]
    assert len([row for row in rows if row["sym"] == "copy_hot"]) > 128
    assert "file_unreadable" not in result.stats()["unnamed_frames"]


def test_a_binary_that_may_not_be_read_is_not_just_called_missing(public):
    (public / "private").mkdir(0o700)
    program = shutil.copy(WORKLOADS / "spin-a", public / "private")
    record(public / "data", "--", program, 50).path.chmod(0o644)
    log = run("./truestack", "report", "-i", "data", "-s", "srcline", cwd=public,
              user="nobody").stderr
    assert f"cannot read {program}: Permission denied" in log


def test_no_recording_yet(tmp_path):
    error = truestack("report", cwd=tmp_path, status=1).stderr
    assert "truestack.data" in error and "truestack record" in error


@pytest.mark.parametrize("content", [b"", b"some text\n" * 100], ids=["empty", "text"])
def test_not_a_recording(data, content):
    data.write_bytes(content)
    error = truestack("report", "-i", data, status=1).stderr
    assert str(data) in error and ("is not a" if content else "is empty") in error


def test_newer_format(chain, data):
    content = bytearray(chain.path.read_bytes())
    content[VERSION_OFFSET] += 1
    content[12:16] = zlib.crc32(content[:12]).to_bytes(4, "little")
    data.write_bytes(content)
    error = truestack("report", "-i", data, status=1).stderr
    assert "newer" in error and re.search("upgrade|update", error, re.I)


def test_damaged_chunk_costs_only_that_chunk(data):
    samples = record(data, "--", WORKLOADS / "spin-a", 4000).stats()["samples"]
    content = bytearray(data.read_bytes())
    content[len(content) * 2 // 3] ^= 0xff
    data.write_bytes(content)
    assert "damaged" in truestack("report", "-i", data).stderr
    stats = Recording(data).stats()
    assert stats["damaged_chunks"] == 1
    assert samples / 3 < stats["samples"] < samples


@pytest.mark.parametrize("args, culprit", [
    (["frobnicate"], "frobnicate"),
    (["report", "--frobnicate"], "frobnicate"),
    (["report", "--sort", "colour"], "colour"),
    (["export", "--format", "parchment"], "parchment"),
    (["record", "-F", "often", "--", "true"], "often"),
    (["record", "--stack-limit", "huge", "--", "true"], "huge"),
    (["record", "-e", "moonrise", "--", "true"], "moonrise"),
])
def test_wrong_usage(tmp_path, args, culprit):
    done = truestack(*args, cwd=tmp_path, status=2)
    assert culprit in done.stderr and done.stdout == ""
