"""The heap, under each allocator."""

import gzip
import json
import re

import pytest
from harness import record, run, truestack
from runtimes import LANGUAGES

ALLOCATED = {"small_blocks": 100e6, "zeroed_blocks": 60e6, "grown_blocks": 40e6,
             "aligned_blocks": 20.48e6, "kept_blocks": 10e6, "handed_block": 5e6,
             "childs_block": 3e6}
BUILDS = {
    "glibc": ["gcc"],
    "musl": ["musl-gcc", "-static"],
    "jemalloc": ["gcc", "-l:libjemalloc.so.2"],
    "tcmalloc": ["gcc", "-l:libtcmalloc_minimal.so.4"],
    "mimalloc": ["gcc", "-l:libmimalloc.so.2"],
}


def bytes_by_function(result, event, names):
    rows = json.loads(result.read("report", "--event", event, "--sort", "sym", "--format", "json"))
    return {row["sym"]: row["bytes"] for row in rows["rows"] if row["sym"] in names}


@pytest.mark.parametrize("allocator", BUILDS)
def test_bytes_by_function(tmp_path, data, allocator):
    compiler, *options = BUILDS[allocator]
    run(compiler, "-O1", "-pthread", "-o", tmp_path / "heap", LANGUAGES / "heap.c", *options)
    result = record(data, "--alloc", "--", tmp_path / "heap")
    assert bytes_by_function(result, "alloc", ALLOCATED) == pytest.approx(ALLOCATED, rel=0.1)
    assert bytes_by_function(result, "live", ALLOCATED) == \
        {"kept_blocks": 10e6, "childs_block": 3e6}


def test_new_counts_for_its_caller_and_pprof_has_its_usual_types(tmp_path, data):
    (tmp_path / "a.cc").write_text("char *volatile kept;\n"
                                   "int main() { kept = new char[1000000]; return !kept; }\n")
    run("g++", "-O1", "-o", tmp_path / "a", tmp_path / "a.cc")
    result = record(data, "--alloc", "--", tmp_path / "a")
    assert bytes_by_function(result, "live", ["main"]) == {"main": 1000000}
    assert re.search(r"^live: [\d.]+ [KM]iB", truestack("diff", data, data).stdout, re.MULTILINE)
    result.read("export", "--format", "pprof", "-o", tmp_path / "pprof")
    profile = gzip.decompress((tmp_path / "pprof").read_bytes())
    assert all(f"{kind}_{unit}".encode() in profile for kind in ("alloc", "inuse")
               for unit in ("space", "objects"))
