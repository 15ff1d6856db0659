"""export's files, each opened by the program that it is meant for."""

import os
import pty
import re
import resource
import shutil
import signal
import subprocess
from collections import Counter

import pytest
from browser import chromium, wait_for
from composed import HOSTILE, compose, export, inlined, random_samples, report_rows, story
from exported import pprof, pprof_top, svg_stacks
from harness import CHECKOUT, TRUESTACK, run, truestack
from selenium.webdriver import ActionChains

CPU = ("--event", "cpu-clock")


def folded(recording, *options):
    lines = recording.read("export", "--format", "folded", *options).splitlines()
    return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


@pytest.fixture(scope="module")
def driver():
    # speedscope draws with WebGL.
    with chromium("--use-angle=swiftshader", "--enable-unsafe-swiftshader") as driver:
        yield driver


@pytest.mark.parametrize("name, start", [
    ("a.html", b"<!DOCTYPE html>"), ("a.SVG", b"<?xml"), ("a.speedscope.json", b'{"$schema"'),
    ("a.pb.gz", b"\x1f\x8b"), ("a.folded", b"</script>"),
])
def test_the_ending_picks_the_format_and_the_output_is_repeatable(tmp_path, name, start):
    first = export(story(), tmp_path / name).read_bytes()
    assert first.startswith(start)
    assert export(story(), tmp_path / name).read_bytes() == first
    assert os.listdir(tmp_path) == [name]


def test_format_beats_the_ending_and_an_unknown_ending_is_refused(tmp_path):
    assert export(story(), tmp_path / "a.html", "--format", "svg").read_text().startswith("<?xml")
    refusal = truestack("export", "-i", story().path, "-o", tmp_path / "a.gif", status=2)
    assert "does not tell the format" in refusal.stderr and not (tmp_path / "a.gif").exists()


@pytest.mark.parametrize("output", ["-", "/dev/stdout", "/dev/fd/1"])
def test_a_binary_format_is_kept_off_a_terminal(output):
    ours, theirs = pty.openpty()
    with open(ours, "rb"), open(theirs, "wb") as terminal:
        done = subprocess.run([TRUESTACK, "export", "-i", story().path, "--format", "pprof",
                               "-o", output], stdout=terminal, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "pprof is not text" in done.stderr


@pytest.mark.parametrize("failure", ["input", "filter", "write", "signal"])
def test_a_failed_export_leaves_the_earlier_file(tmp_path, failure):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN if failure == "write" else signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    page = tmp_path / "a.html"
    page.write_text("earlier")
    truestack("export", "-i", __file__ if failure == "input" else story().path, "-o", page,
              *(["--event", "absent"] if failure == "filter" else []), preexec_fn=limit_files,
              status=-signal.SIGXFSZ if failure == "signal" else 1)
    assert page.read_text() == "earlier"
    assert failure == "signal" or os.listdir(tmp_path) == ["a.html"]


def test_a_link_is_replaced_and_a_private_file_stays_private(tmp_path):
    other, link = tmp_path / "other.svg", tmp_path / "link.svg"
    other.write_text("kept")
    other.chmod(0o600)
    link.symlink_to(other)
    export(story(), link)
    assert other.read_text() == "kept" and not link.is_symlink()
    assert export(story(), other).stat().st_mode & 0o777 == 0o600


def test_folded_never_adds_waiting_to_running(data):
    assert sum(folded(story()).values()) == 1000
    assert folded(story(), "--event", "off-cpu") == {
        "renamed;main;wait;schedule_[k]": 500_000, "sh;main;schedule_[k]": 250_000}
    waits = compose(data, [(i, 1, 1, "off-cpu", 400, "a", f"a:f{i}") for i in range(100)])
    assert sum(folded(waits).values()) == 40


@pytest.mark.parametrize("source", ["random", "real"])
def test_pprof_and_report_agree_on_every_function(tmp_path, data, source):
    recording = inlined() if source == "real" else compose(data, random_samples(300, 2, 40, (1, 9)))
    path = export(recording, tmp_path / "a.pb.gz", "--no-inline")
    top = pprof_top(path, "-sample_index=samples")
    top.pop("[truncated]", None)
    assert top == {row["sym"]: (row["samples"], row["total"])
                   for row in report_rows(recording, "sym")}


def test_pprof_has_labels_losses_and_a_type_for_each_event(tmp_path):
    path = export(story(), tmp_path / "a.pb.gz")
    raw = pprof(path, "-raw")
    assert "samples/count cpu/nanoseconds[dflt] off_cpu/nanoseconds" in raw
    assert "Comment: 7 samples lost, 100 stacks truncated" in raw
    assert re.search(r"^1: \S+ /nowhere/app abcd61 \[FN\]", raw, re.MULTILINE)
    assert "cgroup:[app.service]" in raw and f"thread:[{HOSTILE}]" in raw
    assert pprof_top(path, "-unit=ms")["a::walk"] == (0, 300)
    assert pprof_top(path, "-unit=ms", "-sample_index=off_cpu") == {
        "schedule": (750, 750), "main": (0, 750), "wait": (0, 500)}
    assert pprof_top(path, "-unit=ms", "-tagfocus=pid=10")["main"] == (0, 100)
    assert pprof_top(path, "-unit=ms", "-tagfocus=tid=21") == {
        "memcpy": (100, 100), "[libc.so.6+0x1234]": (0, 100), "[truncated]": (0, 100)}


def test_pprof_has_lines_inlined_calls_and_addresses_that_fit_the_file(tmp_path):
    path = export(inlined(), tmp_path / "a.pb.gz")
    program = inlined().path.with_suffix("")
    build_id = run("readelf", "-n", program).stdout.split("Build ID: ")[1].split()[0]
    raw = pprof(path, "-raw")
    assert re.search(rf"^1: \S+ {program} {build_id} \[FN\]\[FL\]\[LN\]\[IN\]", raw, re.MULTILINE)
    assert re.search(r"M=1 step \S+inlined.c:8\b.*\n +mix \S+:14\b.*\n +outer_hot \S+:20\b", raw)
    assert re.search(r"\dms +[\d.]+ms +8:.*the hot line", pprof(path, "-list=^step$"))
    assert re.search(r"^ +[\d.]+ms +[\d.]+ms +[0-9a-f]+: ", pprof(path, "-disasm=outer_hot"),
                     re.MULTILINE)


@pytest.fixture(scope="module")
def speedscope():
    if not shutil.which("npm"):
        pytest.skip("speedscope comes from npm, which is not installed")
    return "file://" + run(CHECKOUT / "scripts/fetch-speedscope").stdout.strip()


def speedscope_tables(driver, speedscope, path):
    """For each profile, its name and the rows of the Sandwich view: (name, self, total)."""
    driver.get(speedscope)
    wait_for(driver, "document.querySelector('input[type=file]')").send_keys(str(path))
    wait_for(driver, "document.body.innerText.includes('Sandwich')")
    ActionChains(driver).send_keys("3").perform()
    # The rows come a frame after the headings.
    wait_for(driver, r"/%\)\n|no samples[^]*Symbol Name/.test(document.body.innerText)")
    place = re.search(r" \(1/(\d+)\)\n", driver.execute_script("return document.body.innerText"))
    for number in range(1, int(place[1]) + 1 if place else 2):
        if place:
            wait_for(driver, f"document.body.innerText.includes('({number}/{place[1]})')")
        text = driver.execute_script("return document.body.innerText")
        rows = re.findall(r"^(\S+) \(.*%\)\n\t(\S+) \(.*%\)\n\t(.*)$", text, re.MULTILINE)
        yield text.splitlines()[1], [(name, own, total) for total, own, name in rows]
        ActionChains(driver).send_keys("n").perform()


def test_speedscope_shows_each_thread_with_reports_totals(driver, speedscope, tmp_path):
    tables = dict(speedscope_tables(driver, speedscope, export(story(), tmp_path / "a.json")))
    assert "7 samples lost" in driver.title
    assert ("schedule_[k]", "500.00ms", "500.00ms") in \
        tables["renamed (pid 20, tid 20): off-cpu (6/7)"]
    shown = {(thread.split(" (pid")[0], name.removesuffix("_[k]")): (int(own), int(total))
             for thread, rows in tables.items() if "cpu-clock" in thread
             for name, own, total in rows if name != "[truncated]"}
    assert shown == {(row["comm"], row["sym"]): (row["samples"], row["total"])
                     for row in report_rows(story(), "comm,sym", *CPU)}


def test_speedscope_opens_a_real_recording_and_an_empty_one(driver, speedscope, tmp_path):
    tables = speedscope_tables(driver, speedscope, export(inlined(), tmp_path / "a.json"))
    totals = Counter()
    for _, rows in tables:
        totals.update({name: int(total) for name, _, total in rows})
    assert totals["step"] == sum(count for stack, count in folded(inlined()).items()
                                 if ";outer_hot;mix;step" in stack) > 0
    empty = export(story(), tmp_path / "b.json", "--pid", "99")
    assert list(speedscope_tables(driver, speedscope, empty)) == [("no samples", [])]


def test_svg_draws_the_folded_stacks(tmp_path, data):
    for recording in story(), inlined(), compose(data, random_samples(300, 3, 10, (1, 6))):
        expected = Counter()
        for stack, count in folded(recording).items():
            expected[stack.replace("_[k]", "").replace("\uffff", "_")] += count
        assert svg_stacks(export(recording, tmp_path / "a.svg")) == expected
    assert svg_stacks(export(story(), tmp_path / "a.svg", "--event", "off-cpu")) == {
        "renamed;main;wait;schedule": 500, "sh;main;schedule": 250}
    assert svg_stacks(export(story(), tmp_path / "a.svg", "--pid", "99")) == {}


def test_svg_of_many_deep_stacks_keeps_to_its_widest_frames(tmp_path, data):
    samples = random_samples(3000, 4, depths=(200, 300))
    text = export(compose(data, samples), tmp_path / "a.svg").read_text()
    assert 1000 < text.count("<g data-start") <= 200001 and "all\n3000 samples" in text
