"""Files that people share hold no arguments, source text or kernel addresses unless asked."""

import base64
import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

import pytest
from harness import TRUESTACK, background, record, run, truestack

FORMATS = ["html", "svg", "speedscope", "pprof", "otlp", "folded", "script", "perf"]
WITH_ARGUMENTS = ["html", "svg", "speedscope", "perf"]
SUDO = {"SUDO_UID": "61234", "SUDO_GID": "61234"}


@pytest.fixture(scope="module")
def secret():
    """The program's source is in a folder that only root may enter; all else is public."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "private").mkdir(0o700)
        source = folder / "private/s.c"
        source.write_text("int main(void) { for (volatile long i = 0; i < 1e8; i++); /*TEXT*/ }")
        run("gcc", "-g", source, "-o", folder / "spinner")
        yield record(folder / "r.data", "--", "sh", "-c", f"{folder}/spinner --password=WORD; :")


def contents(path):
    """The file, and whatever is compressed in it."""
    data = path.read_bytes()
    for packed in [data, *map(base64.b64decode, re.findall(rb'stream">([^<]*)', data))]:
        with contextlib.suppress(zlib.error):
            data += zlib.decompress(packed, 47)
    return data


def written(path, *args, **options):
    truestack(*args, "-o", path, umask=0o022, **options)
    data = contents(path)
    return b"=WORD" in data, b"/*TEXT*/" in data, path.stat().st_mode & 0o777


@pytest.mark.parametrize("form", FORMATS)
def test_arguments_are_exported_only_when_asked(secret, tmp_path, form):
    export = (tmp_path / "out", "export", "-i", secret.path, "--format", form)
    assert written(*export) == (False, False, 0o600 if form == "perf" else 0o644)
    assert b"spinner" in contents(tmp_path / "out")
    assert written(*export, "--arguments") == (form in WITH_ARGUMENTS, False, 0o600)


@pytest.mark.parametrize("options, shown", [
    ("--source", True), ("--source-dir /", True), ("--no-source --source", True),
    ("--source --no-source", False), ("--no-source --source-dir /", False)])
def test_source_text_is_exported_only_when_asked(secret, tmp_path, options, shown):
    assert written(tmp_path / "a.html", "export", "-i", secret.path, *options.split()) == \
        (False, shown, 0o600 if shown else 0o644)
    assert b"private/s.c" in contents(tmp_path / "a.html")


@pytest.mark.parametrize("name", ["a.html", "a.json"])
def test_a_diff_has_arguments_only_when_asked(secret, tmp_path, name):
    diff = (tmp_path / name, "diff", secret.path, secret.path)
    assert written(*diff) == (False, False, 0o644)
    assert written(*diff, "--arguments") == (True, False, 0o600)


def test_merged_recordings_and_a_perf_data_lose_their_arguments_too(secret, tmp_path):
    truestack("export", "-i", secret.path, "--arguments", "-o", tmp_path / "perf.data")
    shutil.copy(secret.path, tmp_path / "copy.data")
    assert not written(tmp_path / "a.html", "export", secret.path, tmp_path / "perf.data",
                       tmp_path / "copy.data")[0]


def test_a_target_that_is_no_command_stays_whole(tmp_path):
    with background("sh", "-c", "while :; do :; done") as busy:
        path = record(tmp_path / "r.data", "-p", busy.pid, "--duration", "0.3").path
    result = json.loads(truestack("diff", path, path, "--format", "json").stdout)
    assert result["before"]["target"] == f"pid {busy.pid}"


def test_a_redirected_export_is_private_too(secret, tmp_path):
    with open(tmp_path / "out", "w") as out:
        os.fchmod(out.fileno(), 0o644)
        subprocess.run([TRUESTACK, "export", "-i", secret.path, "--format=svg", "--arguments"],
                       stdout=out, check=True)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600


def test_under_sudo_source_is_read_with_the_users_rights(secret):
    folder = secret.path.parent
    export = (folder / "a.html", "export", "-i", secret.path, "--source")
    assert not written(*export, env={**os.environ, **SUDO})[1]
    os.chown(folder / "private", 61234, -1)
    assert written(*export, env={**os.environ, **SUDO})[1]
