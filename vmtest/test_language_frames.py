"""Debian's own runtimes, on each kernel's verifier and in a container."""

import pytest
from harness import MIN_SAMPLES, record, run
from runtimes import LANGUAGES

CONTAINER = ["unshare", "--pid", "--fork", "--mount-proc"]


def samples_in(result, dso):
    return sum(row["samples"] for row in result.rows("dso,sym", dso=dso)
               if "slow_part" in row["sym"])


@pytest.mark.core
@pytest.mark.parametrize("program, script, dso", [
    (["/usr/bin/python3"], "split.py", "[python]"),
    (["/usr/bin/php"], "split.php", "[php]"),
    (["/usr/bin/ruby", "--disable-gems"], "split.rb", "[ruby]"),
    (["/usr/bin/node"], "split.js", "[javascript]"),
])
def test_an_interpreter(tmp_path, program, script, dso):
    # On a busy emulator, the verifier may need longer than the first run lasts.
    for ms in 8000 if dso == "[javascript]" else 3000, 30000:
        result = record(tmp_path / "data", "-F", 199, "--off-cpu", "--", *CONTAINER, *program,
                        LANGUAGES / script, ms)
        if samples_in(result, dso) >= MIN_SAMPLES:
            break
    assert samples_in(result, dso) >= MIN_SAMPLES


def test_java(tmp_path):
    run("/usr/bin/javac", "-J-XX:TieredStopAtLevel=1", "-d", tmp_path, LANGUAGES / "Split.java")
    result = record(tmp_path / "data", "-F", 199, "--", *CONTAINER, "/usr/bin/java", "-cp",
                    tmp_path, "Split", 4000)
    assert samples_in(result, "[java]") >= MIN_SAMPLES
