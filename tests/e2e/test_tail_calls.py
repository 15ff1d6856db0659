"""Functions that left the stack by a tail call come back, marked, where there is only one way."""

import gzip
import json
import re
import shutil

import pytest
from harness import CHECKOUT, Recording, Stack, record, run, truestack
from store import split_debug

SOURCES = CHECKOUT / "tests/fixtures/tail_calls"
MARK = " [tail call]"
BUILDS = {
    "gcc5": ["gcc", "-gdwarf-5"],
    "gcc4": ["gcc", "-gdwarf-4", "-no-pie", "-fno-pie"],
    "gcc-split": ["gcc", "-g", "-gsplit-dwarf"],
    "gcc-no-plt": ["gcc", "-g", "-fno-plt", "-fcf-protection"],
    "gcc-stripped": ["gcc", "-g"],
    "clang5": ["clang", "-gdwarf-5", "-fuse-ld=lld"],
    "clang4": ["clang", "-gdwarf-4", "-no-pie", "-fno-pie"],
}
# What stands between main and each function. The others of tails.c could be reached in two ways.
CERTAIN = {
    "single_hot": ["single" + MARK],
    "chain_hot": ["first" + MARK, "inlined", "second" + MARK],
    "library_hot": ["into_library" + MARK, "library_entry" + MARK],
    "plain_hot": ["plain"],
}
UNCERTAIN = ["fork_hot", "pointer_hot", "table_hot", "hidden_hot", "cycle_hot", "called_hot"]


@pytest.fixture(scope="module")
def tails(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tails")
    run("gcc", "-O2", "-g", "-shared", "-fPIC", SOURCES / "library.c", "-o", folder / "libtails.so")
    run("gcc", "-O2", "-c", SOURCES / "undescribed.c", cwd=folder)
    for name, compiler in BUILDS.items():
        run(*compiler, "-O2", SOURCES / "tails.c", "undescribed.o", folder / "libtails.so",
            "-o", name, cwd=folder)
    split_debug(folder / "gcc-stripped", folder / "gcc-stripped.debug")
    return record(folder / "data", "-F", 2000, "--", "sh", "-c",
                  "; ".join(f"./{name}" for name in BUILDS), cwd=folder)


def below_main(recording, comm, *options):
    """For each innermost function, the different lists of frames between main and it."""
    ways = {}
    for line in recording.read("export", "--format=folded", *options).splitlines():
        stack = Stack.parse(line)
        if stack.comm == comm and "main" in stack.user[:-1]:
            ways.setdefault(stack.user[-1], set()).add(
                tuple(stack.user[stack.user.index("main") + 1:-1]))
    return ways


@pytest.mark.parametrize("build", BUILDS)
def test_only_the_one_possible_way_is_restored(tails, build):
    ways = below_main(tails, build)
    assert {name: ways[name] for name in CERTAIN} == \
        {name: {tuple(way)} for name, way in CERTAIN.items()}
    assert {name: ways[name] for name in UNCERTAIN} == {name: {()} for name in UNCERTAIN}
    memsets = set().union(*(way for name, way in ways.items() if name.startswith("__memset")))
    assert memsets == {("fill" + MARK,)}


def test_gdb_restores_the_same_functions(tails):
    """gdb also shows the certain part of a way that forks, and ignores what has no DWARF."""
    names = ["single_hot", "chain_hot", "plain_hot", "pointer_hot", "called_hot", "library_hot"]
    script = ["set breakpoint pending on", *(f"tbreak {name}" for name in names), "run"]
    script += ["bt", "continue"] * len(names)
    shown = run("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
                *(word for line in script for word in ("-ex", line)),
                tails.path.parent / "gcc5").stdout
    traces = [re.findall(r"^#?\d* +(?:0x\w+ in )?(\w+) \(", trace, re.M)
              for trace in re.split(r"^#0", shown, flags=re.M)[1:]]
    ours = below_main(tails, "gcc5")
    assert sorted(trace[0] for trace in traces) == sorted(names)
    for trace in traces:
        (way,) = ours[trace[0]]
        # gdb shows a tail call from inlined code as a frame of the inlined function alone.
        assert [name.removesuffix(MARK) for name in way if name != "first" + MARK] == \
            [name for name in trace[-2:0:-1] if name != "first"]


def test_every_view_has_the_mark(tails):
    for view in (["export", "--format=svg"], ["export", "--format=speedscope"],
                 ["export", "--format=script"], ["report", "--children", "--inline"],
                 ["report", "--function", "single_hot"]):
        assert "single" + MARK in tails.read(*view), view
    truestack("export", "-i", tails.path, "-o", tails.path.parent / "tails.pb.gz")
    assert b"single" + MARK.encode() in \
        gzip.decompress((tails.path.parent / "tails.pb.gz").read_bytes())


def test_it_has_the_line_of_its_jump_and_changes_no_other_row(tails):
    def rows(*options):
        return json.loads(tails.read("report", "--children", "--format=json", *options))["rows"]

    lines = (SOURCES / "tails.c").read_text().splitlines()
    line = 1 + next(at for at, text in enumerate(lines) if "single jumps" in text)
    restored = [row for row in rows("--sort", "sym,srcline") if row["sym"] == "single" + MARK]
    assert [(row["srcline"], row["samples"]) for row in restored] == [(f"tails.c:{line}", 0)]
    without = [row for row in rows("--sort", "sym") if re.fullmatch(".*_hot|main", row["sym"])]
    assert all(row in rows("--sort", "sym", "--inline") for row in without)


def test_no_inline_shows_the_stack_as_it_was(tails):
    assert below_main(tails, "gcc5", "--no-inline")["chain_hot"] == {()}


def test_without_the_binary_nothing_is_restored(tails, tmp_path):
    """The debug file alone does not show which of a function's clones was called."""
    binary = tails.path.parent / "gcc-stripped"
    shutil.move(binary, tmp_path)
    try:
        assert below_main(Recording(tails.path), "gcc-stripped")["single_hot"] == {()}
    finally:
        shutil.move(tmp_path / binary.name, binary)
