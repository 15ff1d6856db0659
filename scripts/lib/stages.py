"""Runs the named stages, or all of them, and ends with one line of totals."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

CHECKOUT = Path(__file__).resolve().parents[2]
RESULTS = CHECKOUT / "build/results"
MAKE = ["make", "-s", f"-j{os.cpu_count()}"]
UNIT_LIMIT_S = 300
# An emulated guest leaves much of a second core idle. These run there, in this order.
BESIDE_THE_VMS = ["e2e", "unit", "lint"]


class Tally:
    def __init__(self) -> None:
        self.passed = 0
        self.failed: list[str] = []
        self.skipped: list[str] = []

    def step(self, *argv: str) -> bool:
        """Runs a command that is no test, and so counts only when it fails."""
        succeeded = subprocess.call(argv) == 0
        if not succeeded:
            self.failed.append(" ".join(argv))
        return succeeded

    def add_suite(self, suite: str, status: int, junit: Path) -> None:
        """A suite that fails without saying which test did, or that ran none, is one failure."""
        failed_before = len(self.failed)
        cases = read_cases(junit)
        for case in cases:
            name = f"{suite}: {case.get('name')}"
            skip = case.find("skipped")
            if case.find("failure") is not None or case.find("error") is not None:
                self.failed.append(name)
            elif skip is not None:
                self.skipped.append(f"{name}: {skip.get('message', 'see its output')}")
            else:
                self.passed += 1
        if (status != 0 or not cases) and len(self.failed) == failed_before:
            self.failed.append(f"{suite}: status {status} after {len(cases)} tests")

    def add(self, other: "Tally") -> None:
        self.passed += other.passed
        self.failed += other.failed
        self.skipped += other.skipped

    def show(self) -> None:
        for name in self.skipped:
            print("SKIPPED", name)
        for name in self.failed:
            print("FAILED", name)
        skips = f", {len(self.skipped)} skipped" if self.skipped else ""
        print(f"{self.passed} passed, {len(self.failed)} failed{skips}")


def read_cases(junit: Path) -> list[ElementTree.Element]:
    try:
        return list(ElementTree.parse(junit).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return []


def unit_tests(tally: Tally) -> None:
    if not tally.step(*MAKE, "unit"):
        return
    for source in sorted(Path("tests/unit").rglob("*_test.c")):
        program = Path("build", *source.with_suffix("").parts[1:])
        junit = RESULTS / ("-".join(program.parts[1:]) + ".xml")
        status = subprocess.call(["timeout", str(UNIT_LIMIT_S), program], env={
            **os.environ, "CMOCKA_MESSAGE_OUTPUT": "xml", "CMOCKA_XML_FILE": str(junit)})
        print(f"{program}: {'FAILED' if status else 'ok'}")
        for case in read_cases(junit):
            for failure in case.iter("failure"):
                print(f"  {case.get('name')}: {failure.text or failure.get('message')}")
        tally.add_suite(str(program), status, junit)


def fuzz_tests(tally: Tally) -> None:
    for source in sorted(Path("tests/fuzz").glob("*_fuzz.c")):
        tally.passed += tally.step("scripts/fuzz", "2", source.name.removesuffix("_fuzz.c"))


def host_tests(tally: Tally, suite: str, settings: list[str], selection: list[str]) -> None:
    junit = RESULTS / f"{suite}.xml"
    status = subprocess.call([*(["sudo"] if os.geteuid() else []), "env", *settings, sys.executable,
                              "-B", "-m", "pytest", f"--junitxml={junit}", *selection])
    tally.add_suite(suite, status, junit)


def thread_tests(tally: Tally) -> None:
    """The tests of the code that has threads, with ThreadSanitizer watching."""
    names = ["record", "agent", "push", "top", "jit_files", "overload", "off_cpu", "cache",
             "workers", "blocked_frames"]
    options = f"halt_on_error=1:handle_segv=0:suppressions={Path('tests/threads.supp').resolve()}"
    if tally.step(*MAKE, "tsan"):
        host_tests(tally, "threads",
                   ["TRUESTACK_UNDER_TEST=build/tsan/truestack", f"TSAN_OPTIONS={options}"],
                   [*(f"tests/e2e/test_{name}.py" for name in names),
                    "-k", "not nothing_but_the_program"])  # this build is not static


def vm_tests(tally: Tally, kernel: str, subset: str) -> None:
    out = RESULTS / f"vm-{kernel}"
    selections: dict[str, list[str]] = {"full": [], "peers": ["--timeout", "1800", "-m", "peers"]}
    selection = selections.get(subset, ["-m", "core"])
    status = subprocess.call(["vmtest/run", kernel, "--out", str(out), *selection])
    tally.add_suite(f"vm-{kernel}", status, out / "results.xml")


def read_kernels() -> dict[str, str]:
    rows = [line.split() for line in Path("vmtest/kernels").read_text().splitlines()]
    return {row[0]: row[1] for row in rows if row and not row[0].startswith("#")}


def run_stage(stage: str, tally: Tally) -> bool:
    """Returns whether later stages can still run."""
    if stage == "install":
        return tally.step("scripts/install-deps", "test") and tally.step("scripts/fetch-perf")
    if stage == "build":
        return tally.step(*MAKE, "all", "unit") and tally.step(*MAKE, "-C", "tests/workloads")
    if stage == "lint":
        tally.step("scripts/lint")
    elif stage == "unit":
        unit_tests(tally)
    elif stage == "fuzz":
        fuzz_tests(tally)
    elif stage == "e2e":
        host_tests(tally, stage, [], [])
    elif stage == "runtimes":
        host_tests(tally, stage, ["ALL_RUNTIMES=1"],
                   [str(path) for path in sorted(Path("tests/e2e").glob("test_*_frames.py"))])
    elif stage == "peers":
        host_tests(tally, stage, [], ["-m", "peers"])
        vm_tests(tally, next(name for name, subset in read_kernels().items() if subset == "full"),
                 "peers")
    elif stage == "threads":
        thread_tests(tally)
    else:
        kernel = stage.removeprefix("vm-")
        vm_tests(tally, kernel, read_kernels()[kernel])
    return True


def choose_stages() -> list[str]:
    kernels = read_kernels()
    stages = ["install", "build", "lint", "unit", "e2e",
              *(f"vm-{name}" for name, subset in kernels.items() if subset != "named"), "fuzz"]
    on_request = [*(f"vm-{name}" for name, subset in kernels.items() if subset == "named"),
                  "threads", "runtimes", "peers"]
    parser = argparse.ArgumentParser(prog="scripts/test", description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE",
                        help=f"{', '.join(stages)}, or vm for every kernel; "
                        f"only on request: {', '.join(on_request)}")
    wanted = set(parser.parse_args().stages or stages)
    if unknown := wanted - {*stages, *on_request, "vm"}:
        parser.error(f"no such stage: {', '.join(unknown)}")
    if {"e2e", *on_request} & wanted:
        wanted.add("build")
    return [stage for stage in stages + on_request if {stage, stage.split("-")[0]} & wanted]


def run_stages(stages: list[str], tally: Tally) -> bool:
    for stage in stages:
        print(f"== {stage}")
        start = time.monotonic()
        can_go_on = run_stage(stage, tally)
        print(f"== {stage} took {time.monotonic() - start:.0f} s")
        if not can_go_on:
            return False
    return True


def run_aside(stages: list[str], log: Path) -> Tally:
    """Takes over the output and the priority of its process."""
    with log.open("w") as output:
        os.dup2(output.fileno(), sys.stdout.fileno())
        os.dup2(output.fileno(), sys.stderr.fileno())
    tally = Tally()
    for stage in stages:
        if stage != "e2e":
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        run_stages([stage], tally)
    return tally


def run_side_by_side(stages: list[str], tally: Tally) -> None:
    aside = [stage for stage in BESIDE_THE_VMS if stage in stages]
    if len(aside) in (0, len(stages)):
        run_stages(stages, tally)
        return
    log = RESULTS / "host.log"
    with ProcessPoolExecutor(1) as pool:
        other = pool.submit(run_aside, aside, log)
        run_stages([stage for stage in stages if stage not in aside], tally)
        tally.add(other.result())
    print(log.read_text(errors="replace"), end="")


def main() -> int:
    os.chdir(CHECKOUT)
    stages = choose_stages()
    shutil.rmtree(RESULTS, ignore_errors=True)
    RESULTS.mkdir(parents=True)
    tally = Tally()
    first = [stage for stage in stages if stage in ("install", "build")]
    if run_stages(first, tally):
        run_side_by_side(stages[len(first):], tally)
    tally.show()
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main())
