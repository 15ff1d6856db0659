"""The heap, under each allocator."""

import gzip
import json
import re
import shutil
import subprocess
from collections import Counter

import pytest
from harness import record, run, truestack
from runtimes import DOWNLOADS, LANGUAGES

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
    assert int(re.search(r"the probes ran (\d+) times", result.log)[1]) >= 230000


@pytest.mark.parametrize("options", ["-static", "-l:libjemalloc.so.2",
                                     "-l:libtcmalloc_minimal.so.4", "-l:libmimalloc.so.2"])
def test_new_is_counted_and_may_throw(tmp_path, data, options):
    run("g++", "-O1", "-o", tmp_path / "heap", LANGUAGES / "heap.cc", options)
    # Debian's mimalloc ends a program whose `new` fails, even when it is not recorded.
    arguments = [] if "mimalloc" in options else ["fail"]
    result = record(data, "--alloc", "--", tmp_path / "heap", *arguments)
    made = {"small_objects": 60e6, "kept_objects": 30e6}
    assert bytes_by_function(result, "alloc", made) == pytest.approx(made, rel=0.1)
    assert bytes_by_function(result, "live", made) == {"kept_objects": 30e6}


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


def bytes_in_heaptrack(path):
    """By the function that called the allocator. Each kind of line adds to a table of its own."""
    tables = {"s": [""], "i": [None], "t": [None], "a": []}
    found = Counter()
    for kind, *words in map(str.split, filter(None, run("zstdcat", path).stdout.splitlines())):
        if kind in tables:
            tables[kind].append(words[-1] if kind == "s" else [int(word, 16) for word in words])
        elif kind == "+":
            size, trace = tables["a"][int(words[0], 16)]
            place = tables["i"][tables["t"][trace][0]]
            found[tables["s"][place[2] if len(place) > 2 else 0]] += size
    return found


@pytest.mark.peers
def test_totals_agree_with_heaptrack_on_a_real_program(tmp_path, data):
    if not shutil.which("heaptrack"):
        pytest.skip("needs heaptrack")
    program = ["/usr/bin/perl", "-e", 'for (1..30) { my %h; $h{$_} = "x" x ($_ % 900) for 1..9000; '
               'my @a = map { [(1) x 40] } keys %h }']
    run("heaptrack", "-o", tmp_path / "peer", *program)
    theirs = {name: size for name, size in bytes_in_heaptrack(tmp_path / "peer.zst").items()
              if name and size > 40e6}
    ours = bytes_by_function(record(data, "--alloc", "--", *program), "alloc", theirs)
    print(theirs, ours)
    assert theirs and ours == pytest.approx(theirs, rel=0.1)


RUST = """
{}
#[inline(never)]
#[no_mangle]
fn passing() {{ for _ in 0..60000 {{ std::hint::black_box(Vec::<u8>::with_capacity(1000)); }} }}
#[inline(never)]
#[no_mangle]
fn kept() {{ for _ in 0..100 {{ std::hint::black_box(vec![0u8; 100000]).leak(); }} }}
fn main() {{ passing(); kept(); }}
"""


@pytest.mark.peers
@pytest.mark.parametrize("crate, allocator", [
    ("", ""), ('tikv-jemallocator = "0.6"', "tikv_jemallocator::Jemalloc"),
    ('mimalloc = "0.1"', "mimalloc::MiMalloc")])
def test_the_allocators_of_rust(tmp_path, data, crate, allocator):
    if not shutil.which("cargo"):
        pytest.skip("needs cargo, with Rust 1.66 or later")
    (tmp_path / "src").mkdir()
    (tmp_path / "Cargo.toml").write_text(
        f'[package]\nname = "heap"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n{crate}')
    (tmp_path / "src/main.rs").write_text(RUST.format(
        allocator and f"#[global_allocator]\nstatic A: {allocator} = {allocator};"))
    built = DOWNLOADS / "cargo"
    subprocess.run(["cargo", "build", "-q", "--release", "--target-dir", built], cwd=tmp_path,
                   check=True)
    result = record(data, "--alloc", "--", built / "release/heap")
    made = {"passing": 60e6, "kept": 10e6}
    assert bytes_by_function(result, "alloc", made) == pytest.approx(made, rel=0.1)
    assert bytes_by_function(result, "live", made) == {"kept": 10e6}
