"""Finds and runs real toolchains. GO, RUSTC, NODE, JAVA and the like name others."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import record, run

DOWNLOADS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "truestack-dev")


def tool(name):
    return os.environ.get(name.upper(), f"/usr/bin/{name}")


def from_conda(package, version):
    """The folder of a runtime that Debian 12 lacks."""
    prefix = DOWNLOADS / f"{package}-{version}"
    if not (prefix / "bin").exists():
        if not shutil.which("micromamba"):
            pytest.skip(f"needs {package} {version}: install micromamba")
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge",
                        f"{package}={version}"], check=True, stdin=subprocess.DEVNULL)
    return prefix


def build_go(program, *args, cwd, cgo="0"):
    run(tool("go"), "build", "-buildvcs=false", "-o", program, *args, cwd=cwd,
        env={**os.environ, "CGO_ENABLED": cgo, "CC": "gcc", "GOCACHE": str(DOWNLOADS / "go")})


def whole(stacks):
    return [stack for stack in stacks if stack.user and stack.user[0] != "[truncated]"]


def record_runtime(folder, *argv):
    """Records a command in `folder`, and takes its map out of /tmp: the names are stored."""
    result = record(folder / "data", "--", *argv, cwd=folder)
    left = Path(f"/tmp/perf-{result.events(type='EXEC')[0]['pid']}.map")
    if left.exists():
        shutil.move(left, folder / "map")
    for dump in [*folder.glob("jit-*.dump"), *Path("/tmp").glob(f"jit-{left.stem[5:]}.dump")]:
        dump.unlink()
    return result
