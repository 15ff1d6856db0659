"""Finds and runs real toolchains. GO, RUSTC, NODE, JAVA and the like name others."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import CHECKOUT, MIN_SAMPLES, record, run, total

LANGUAGES = CHECKOUT / "tests/fixtures/languages"
DOWNLOADS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "truestack-dev")


def tool(name):
    return os.environ.get(name.upper(), f"/usr/bin/{name}")


def go_environment(**settings):
    """Without GOROOT, which would belong to another Go than the one that is run."""
    return {name: value for name, value in os.environ.items() if name != "GOROOT"} | settings


def versions(*others):
    """Debian's own version of a runtime, and in the stage `runtimes` the others too."""
    return ["debian", *others] if "ALL_RUNTIMES" in os.environ else ["debian"]


def from_conda(package, version):
    """The folder of a runtime that Debian 12 lacks."""
    prefix = DOWNLOADS / f"{package}-{version}"
    if not (prefix / "bin").exists():
        if not shutil.which("micromamba"):
            pytest.skip(f"needs {package} {version}: install micromamba")
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge",
                        f"{package}={version}"], check=True, stdin=subprocess.DEVNULL)
    return prefix


def from_debian_13(name, program, *packages):
    script = CHECKOUT / "scripts/fetch-debian"
    return run(script, f"trixie-{name}", program, *packages).stdout.strip()


def build_go(program, *args, cwd, cgo="0"):
    run(tool("go"), "build", "-buildvcs=false", "-o", program, *args, cwd=cwd,
        env=go_environment(CGO_ENABLED=cgo, CC="gcc", GOCACHE=str(DOWNLOADS / "go")))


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


def lines_of(result, function):
    return {row["srcline"] for row in result.rows("sym,srcline", sym=function)}


def record_split(record_once, dso, names):
    """A `split` program, with the shares of its three functions. Loosely: scripts/bench measures.

    In about one process of a hundred, one of the loops runs far slower than the others, with or
    without a profiler. So a run with other shares is repeated.
    """
    expected = pytest.approx([0.6, 0.3, 0.1], abs=0.08)
    for _ in range(3):
        result = record_once()
        rows = {row["sym"]: row for row in result.rows("dso,sym")}
        assert {rows[name]["dso"] for name in names} == {dso}
        samples = [rows[name]["samples"] for name in names]
        shares = [count / sum(samples) for count in samples]
        if shares == expected:
            break
    assert shares == expected and next(iter(rows)) == names[0]
    return result


def record_shapes(folder, runtime, script, shapes):
    """Runs each of the script's shapes, and then its sleeper."""
    return record(folder / "data", "--off-cpu", "--", *runtime, LANGUAGES / script,
                  *[name.removeprefix("in_") for name in shapes], "sleeper")


def assert_shape(result, comm, pattern):
    """The stacks of the threads named `comm` that end in `spin` all end as `pattern` says."""
    hot = [stack for stack in result.stacks()
           if re.fullmatch(comm, stack.comm) and re.search(r"\bspin$", "".join(stack.user[-1:]))]
    assert total(whole(hot)) >= max(MIN_SAMPLES, 0.95 * total(hot))
    # A function is shown with its file if another of its name was sampled.
    pattern = pattern.replace(";", r"(?: \[[^;]*\])?;")
    for stack in whole(hot):
        assert re.search(f";{pattern}$", ";".join(stack.user)), stack.user[-20:]


def assert_each_ran_under_its_own_name(result, pattern, unnamed, share):
    """Made functions have names that match `pattern`, and so have their threads while they run."""
    stacks = [stack for stack in result.stacks() if re.fullmatch(pattern, stack.comm)]
    found = [(stack, set(re.findall(pattern, ";".join(stack.user)))) for stack in stacks]
    assert not [stack for stack, names in found if names - {stack.comm}]
    named = total(stack for stack, names in found if names)
    lost = total(stack for stack, names in found
                 if not names and any(frame.startswith((unnamed, "[anon")) for frame in stack.user))
    print(f"{named} named, {lost} not")
    assert named + lost > 200 and named >= share * (named + lost)


def assert_frames_are_chosen(result, interpreter, function):
    for frames, shown in ("language", {function}), ("all", {interpreter, function}), \
            ("native", {interpreter}):
        stacks = result.stacks(None, "--frames", frames)
        assert total(stack for stack in stacks
                     if {interpreter, function} & set(stack.user) == shown) > total(stacks) / 2
