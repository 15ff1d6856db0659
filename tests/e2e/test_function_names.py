"""Functions that share a name are kept apart, and code that functions share says so."""

import gzip
import json
import re
import shutil

import pytest
from browser import chromium, open_page
from harness import Recording, record, run, truestack
from screen import row_of, screen
from selenium.webdriver.common.by import By

SPIN = """
#include <time.h>
#define APART __attribute__((noinline))
#define SPIN(ms) do { struct timespec t; long end = 0, now; \\
    do { for (volatile int i = 0; i < 300000; i++); \\
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t); now = t.tv_sec * 1000 + t.tv_nsec / 1000000; \\
        end = end ? end : now + (ms); } while (now < end); } while (0)
"""


def build(folder, compiler, *sources):
    folder.mkdir(exist_ok=True)
    files = [folder / f"part{i}.c" for i in range(len(sources))]
    for file, source in zip(files, sources):
        file.write_text(SPIN + source)
    run(*compiler.split(), "-g", *files, "-o", folder / "app")
    return folder / "app"


def samples_in_app(recording):
    return {row["sym"]: row["samples"] for row in recording.rows("dso,sym", dso="app")}


@pytest.fixture(scope="module")
def statics(tmp_path_factory):
    """A recording, and the names of its lighter and heavier `helper`."""
    folder = tmp_path_factory.mktemp("statics")
    app = build(folder, "gcc -O1",
                "static APART void helper(void) { SPIN(120); } void a(void) { helper(); }",
                "static APART void helper(void) { SPIN(240); } void b(void) { helper(); }",
                "void a(void), b(void); APART void heavy(void) { SPIN(320); }"
                "int main(void) { a(); b(); heavy(); }")
    starts = re.findall(r"(\w+) t helper\n", run("nm", "-n", app).stdout)
    return (record(folder / "data", "--", app),
            *(f"helper [app+{int(start, 16):#x}]" for start in starts))


def test_static_functions_of_one_name_are_apart_in_every_export(statics, tmp_path):
    recording, light, heavy = statics
    rows = samples_in_app(recording)
    assert list(rows)[:3] == ["heavy", heavy, light]
    speedscope = json.loads(recording.read("export", "--format=speedscope"))
    frames = [frame["name"] for frame in speedscope["shared"]["frames"]]
    leaves = [frames[stack[-1]] for profile in speedscope["profiles"]
              for stack in profile["samples"]]
    recording.read("export", "--format=pprof", "-o", tmp_path / "pprof")
    recording.read("export", "-o", tmp_path / "page.html")
    with chromium() as driver:
        open_page(driver, tmp_path / "page.html")
        page = driver.find_element(By.ID, "functions").text
    for name, caller in (light, "a"), (heavy, "b"):
        assert leaves.count(name) == rows[name]
        assert {s.user[-2] for s in recording.stacks() if s.user[-1:] == [name]} == {caller}
        assert name in page and name in recording.read("export", "--format=svg")
        assert name.encode() in gzip.decompress((tmp_path / "pprof").read_bytes())


def test_top_keeps_them_apart(statics):
    recording, *names = statics
    with screen() as terminal:
        text = terminal.start_top("-i", recording.path, until=names[0])
    for name in names:
        assert int(row_of(text, name.split()[1])[2]) == samples_in_app(recording)[name]


def test_an_ambiguous_function_lists_its_candidates(statics):
    recording, light, heavy = statics
    error = truestack("report", "-i", recording.path, "--function", "helper", status=1).stderr
    assert light in error and heavy in error
    view = json.loads(recording.read("report", "--function", light, "--format", "json"))
    assert view["events"][0]["samples"] == samples_in_app(recording)[light]


def test_overloads_show_their_parameters_and_others_do_not(tmp_path):
    app = build(tmp_path, "g++ -O1", """
        APART void work(int) { SPIN(100); }
        APART void work(const char *) { SPIN(200); }
        APART void alone(int) { SPIN(300); }
        int main() { work(1); work(""); alone(1); }""")
    rows = samples_in_app(record(tmp_path / "data", "--", app))
    assert list(rows)[:3] == ["alone", "work(char const*)", "work(int)"]


def test_one_function_in_two_builds_is_one_function(tmp_path):
    (tmp_path / "both").mkdir()
    source = "APART void hot(void) { SPIN(100); } int main(void) { hot(); }"
    for name, before in ("old", ""), ("new", "int padding(int n) { return n * n; }"):
        record(tmp_path / "both" / f"{name}.data", "--",
               build(tmp_path / name, "gcc -O1", before + source))
    both = Recording(tmp_path / "both")
    assert [name for name in samples_in_app(both) if "hot" in name] == ["hot"]
    frames = json.loads(both.read("export", "--format=speedscope"))["shared"]["frames"]
    assert [frame["name"] for frame in frames if "hot" in frame["name"]] == ["hot"]


TWINS = """
    LINKAGE APART long idle(long n) { long s = 0; while (n--) s += s * n + 3; return s; }
    LINKAGE APART long really_hot(long n) { long s = 0; while (n--) s += s * n + 3; return s; }
    int main(int count, char **words)
    { return (count > 5 ? idle(count) : really_hot(count * 200000000L)) == 1; }"""
GOLD = "-O1 -DLINKAGE= -ffunction-sections -fuse-ld=gold -Wl,--icf=all"


@pytest.mark.parametrize("compiler", ["gcc -O2 -DLINKAGE=static", f"gcc {GOLD}", f"g++ {GOLD}"])
def test_folded_code_names_all_its_functions(tmp_path, compiler):
    app = build(tmp_path, compiler, TWINS)
    hottest = next(iter(samples_in_app(record(tmp_path / "data", "--", app))))
    assert hottest == "idle [or really_hot]"


def test_a_debug_file_shows_folded_code_too(tmp_path):
    app = build(tmp_path, f"gcc {GOLD}", TWINS)
    whole = shutil.copy(app, tmp_path / "whole")
    run("strip", app)
    recording = record(tmp_path / "data", "--", app)
    truestack("cache", "add", whole)
    assert next(iter(samples_in_app(recording))) == "idle [or really_hot]"


@pytest.mark.parametrize("flags, alias", [
    ("", 'void hot_alias(void) __attribute__((alias("hot")));'),
    ("-fuse-ld=gold", 'void hot_alias(void) __attribute__((weak, alias("hot")));'),
    ("-fuse-ld=gold", 'void __hot(void) __attribute__((alias("hot")));')])
def test_an_alias_is_no_other_function(tmp_path, flags, alias):
    app = build(tmp_path, f"gcc -O1 {flags}",
                "APART void hot(void) { SPIN(100); } int main(void) { hot(); }" + alias)
    assert next(iter(samples_in_app(record(tmp_path / "data", "--", app)))) == "hot"
