"""A real compiler, built without frame pointers, in one long run and many short ones."""

import pytest
from harness import record, total

CPP_SOURCE = """
#include <regex>
bool matches(const std::string &text) { return std::regex_search(text, std::regex("a+b")); }
"""
SCRIPT = "g++ -O2 -c big.cc && for i in $(seq 100); do gcc -c tiny.c || exit; done"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compile")
    (folder / "big.cc").write_text(CPP_SOURCE)
    (folder / "tiny.c").write_text("int twice(int n) { return 2 * n; }\n")
    return record(folder / "data", "-F", 999, "--", "sh", "-c", SCRIPT, cwd=folder)


def test_nothing_is_lost(build):
    stats = build.stats()
    assert stats["samples"] > 500
    assert (stats["lost_samples"], stats["lost_events"]) == (0, 0)
    assert len(build.events(type="EXEC", comm="cc1")) == 100


def test_99_percent_of_stacks_are_whole(build):
    stats = build.stats()
    assert stats["whole_stacks"] >= 0.99 * (stats["samples"] - stats["kernel_only_stacks"]), stats


@pytest.mark.parametrize("comm", ["cc1plus", "cc1"])
def test_compiler_stacks_pass_through_its_demangled_main(build, comm):
    stacks = [stack for stack in build.stacks(comm) if stack.user[:1] == ["_start"]]
    through = [s for s in stacks if any(frame.startswith("toplev::main") for frame in s.user)]
    assert total(through) >= 0.8 * total(stacks) > 0


def test_a_sample_takes_a_fiftieth_of_the_8_kib_that_perf_stores(build):
    assert build.path.stat().st_size / build.stats()["samples"] <= 8192 / 50
