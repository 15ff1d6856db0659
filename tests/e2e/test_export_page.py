"""export --format html, used in a browser by mouse and keyboard."""

import random

import pytest
from composed import HOSTILE, compose, inlined, random_samples, spin, story
from page_user import blank_page, each_browser  # noqa: F401 (fixtures)
from selenium.webdriver import Keys


@pytest.fixture(autouse=True)
def at_the_story(page):
    page.open(story())
    yield
    assert page.value("performance.getEntriesByType('resource').length") == 0


def test_it_shows_reports_numbers_and_the_losses(page):
    page.assert_matches_report(story())
    assert page.text("losses") == "7 samples lost, 100 stacks truncated, 13.5% of frames unnamed"
    page.click("#losses")
    assert "7 samples did not fit" in page.driver.find_element("id", "losses-dialog").text


def test_names_stay_text(page):
    page.open(story(), "--arguments")
    assert f"{HOSTILE} 100" in page.flame()[1]
    page.mouse(page.frame_point(HOSTILE))
    assert page.text("status").startswith(HOSTILE)
    assert page.driver.title == "truestack: sh -c '</title><b>]]>'"
    page.keys(Keys.ESCAPE, "/img", Keys.DOWN * 2, "1", Keys.DOWN)
    assert "<img src=x>" in page.text("clear-function") and HOSTILE in page.text("status")
    assert page.value("document.querySelectorAll('img, b:not(#status > b), script').length") == 2


def test_a_click_zooms_and_escape_returns(page):
    whole = page.flame()
    page.mouse(page.frame_point("read"))
    assert page.flame() == [["all 1000"], ["app 400"], ["main 400"], ["read 100"],
                            ["vfs_read 100"], ["[kernel.kallsyms+0x1234] 100"]]
    assert page.frame_point("vfs_read")[0] > 1200
    page.keys(Keys.ESCAPE)
    assert page.flame() == whole


def test_the_keyboard_moves_and_zooms(page):
    page.keys("2", Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert page.text("status").startswith("read · 100 samples, 10.00%")
    page.keys(Keys.ENTER, Keys.BACKSPACE)
    assert page.flame()[1:4] == [["app 400"], ["main 400"], ["a::walk 300", "read 100"]]


def test_inverting_and_merging_show_callers_and_callees(page):
    page.keys("i")
    assert [row[0] for row in page.flame()] == [
        "all 1000", "memcpy 400", "a::walk 300", "main 300", "app 300", "sh 100"]
    page.keys("3", Keys.DOWN, "m")
    assert page.flame()[:2] == [["memcpy 400"], ["a::walk 300", "[libc.so.6+0x1234] 100"]]
    page.keys("mi/parse", Keys.DOWN, Keys.DOWN, "m")
    assert page.flame() == [["parse 100"], ["parse 100"], ["lex 100"]]


@pytest.mark.parametrize("query, summary, names", [
    ("PARSE", "10.00% matched", {"parse"}), ("lex ", "10.00% matched", {"lex"}),
    ("/^(lex|memcpy)$/", "50.00% matched", {"lex", "memcpy"}),
    ("[jit+", "15.00% matched", {"[jit+0x1234]"}), ("/(/", "Not a valid regular expression", set()),
])
def test_search_counts_each_sample_once(page, query, summary, names):
    before = {name: page.colours(name) for name in names}
    page.keys("/", query)
    assert page.text("matched") == summary
    assert {name for _, name in page.functions()} == names
    assert all(page.colours(name) != colours for name, colours in before.items())


def test_headings_sort_the_functions(page):
    page.click("#functions th:nth-child(3) button")
    assert page.table("functions")[0][2:] == ["55.00%", "main", "app"]
    page.click("#functions th:nth-child(4) button")
    names = [row[3] for row in page.table("functions")]
    assert names == sorted(names)
    page.click("#functions th:nth-child(4) button")
    assert [row[3] for row in page.table("functions")] == names[::-1]


def test_a_long_table_grows_as_it_is_scrolled(page, data):
    page.open(compose(data, random_samples(300, 5, 1000, (1, 3))))
    assert len(page.table("functions")) == 100
    page.value("byId('functions').scrollTop = 1e6")
    page.wait_for("page.functions.table.body.rows.length > 100")


def test_panels_fold_and_resize(page):
    height = page.value("byId('flame').offsetHeight")
    top = page.value("byId('tables-panel').offsetTop")
    page.mouse((500, top + 10), (500, top + 90))
    assert page.value("byId('flame').offsetHeight") == pytest.approx(height + 80, abs=2)
    page.click("#tables-panel .fold")
    assert page.value("byId('functions').offsetHeight") == 0
    page.keys("3")
    assert page.value("document.activeElement.id") == "functions"


def test_the_timeline_has_forks_execs_renames_and_a_reused_pid(page):
    page.keys("1", Keys.DOWN)
    assert page.text("status").split(" · ") == [
        "renamed, pid 20", "650 samples", "app", "0.1000 s  forked by pid 10",
        "0.1002 s  exec app", f"0.5001 s  thread 21 renamed to {HOSTILE}",
        "0.6001 s  renamed to renamed", "0.7502 s  exited"]
    page.keys(Keys.DOWN * 2)
    assert page.text("status").split(" · ") == [
        f"{HOSTILE}, tid 21", "100 samples", "a thread of renamed, pid 20", "0.5000 s  started",
        "0.6000 s  ended"]
    page.keys(Keys.DOWN)
    assert page.text("status").startswith("reused, pid 20 · 250 samples")


def test_a_dragged_range_and_a_process_filter_everything(page):
    page.mouse(page.lane_point(550, 1), page.lane_point(50, 0))
    start, end = page.range()
    assert [float(start), float(end)] == pytest.approx([0.05, 0.55], abs=0.002)
    page.assert_matches_report(story(), "--time", f"+{start},+{end}")
    page.keys("z")
    assert [lane.split()[0] for lane in page.lanes()] == ["sh", "renamed", "renamed", HOSTILE]
    page.mouse(page.lane_point(300, 1))
    page.assert_matches_report(story(), "--time", f"+{start},+{end}", "--pid", "20")
    page.keys(Keys.ESCAPE * 3)
    page.assert_matches_report(story())


def test_the_timeline_works_by_keyboard(page):
    page.keys("1", Keys.ENTER)
    page.assert_matches_report(story(), "--pid", "10")
    page.keys("d", Keys.RIGHT, Keys.RIGHT)
    assert page.range() == ["0.1001", "0.2002"]
    page.assert_matches_report(story(), "--time", "+0.1001,+0.2002")


def test_random_ranges_of_random_stacks_agree_with_report(page, data):
    recording = compose(data, random_samples(2000, 4, 30, (1, 12)))
    page.open(recording)
    dice = random.Random(4)
    for _ in range(5):
        start, end = (ms / 1000 for ms in sorted(dice.sample(range(2000), 2)))
        page.type_over("#from", str(start), Keys.TAB, str(end), Keys.ENTER)
        page.assert_matches_report(recording, "--time", f"+{start},+{end}")


def test_waiting_is_time_and_stays_apart(page):
    assert page.text("events") == "cpu-clock: 1,000 samplesoff-cpu: 750 ms"
    page.keys("e")
    assert page.functions() == {("[kernel.kallsyms]", "schedule"): ("750 ms", "100.00%"),
                                ("app", "main"): ("0 ns", "66.67%"),
                                ("app", "wait"): ("0 ns", "66.67%"),
                                ("sh", "main"): ("0 ns", "33.33%")}
    one_thread = page.value("page.timeline.axis.ticksPerBar * page.model.profile.tick")
    assert page.value("page.timeline.highestBar") == pytest.approx(one_thread, rel=0.05)
    page.value("page.change({ range: [5000, 9000] })")
    assert page.functions()["[kernel.kallsyms]", "schedule"][0] == "400 ms"


def test_kinds_of_frame_look_different_in_light_and_dark(page):
    names = ["memcpy", "vfs_read", "JS:*f <img src=x>&\ufffd\uffff", "[libc.so.6+0x1234]",
             "[jit+0x1234]", "[kernel.kallsyms+0x1234]", "[truncated]"]
    light = [page.colours(name) for name in names]
    page.keys("t")
    dark = [page.colours(name) for name in names]
    assert len({*light, *dark}) == 2 * len(names)
    assert [len(colours) > 1 for colours in light] == [name.endswith("1234]") for name in names]
    page.keys("t")
    if page.driver.name == "firefox":
        return  # Its driver cannot change the system's theme.
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
        "features": [{"name": "prefers-color-scheme", "value": "dark"}]})
    try:
        page.wait_for("document.documentElement.dataset.theme === 'dark'")
        assert page.colours("memcpy") == dark[0]
    finally:
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_a_frame_restored_from_a_tail_call_is_marked(page, data):
    page.open(compose(data, spin(0, 10, 1, "app", "a:main|a:middle [tail call]|a:leaf")))
    assert page.text("legend") == "usertail call"
    x, y = page.frame_point("middle [tail call]")
    assert len(page.pixels("flame", x, y - 3, 12)) > 1, "its edge is dashed"
    page.mouse((x, y))
    assert page.text("status").endswith("restored from debug information")


def test_a_real_program_has_inlined_frames_and_source_lines(page):
    page.open(inlined(), "--no-inline")
    page.assert_matches_report(inlined())
    assert page.value("byId('inlined').hidden")
    page.open(inlined(), "--source")
    page.assert_matches_report(inlined())
    page.click("#inlined")
    page.assert_matches_report(inlined(), "--inline")
    assert page.table("functions")[0][3] == "step"
    assert ["inlined.c:8", "sink = sink * 31 + (sink < 7); /* the hot line: </script> */"] in \
        [row[2:] for row in page.table("lines")[:2]]
    page.mouse(page.frame_point("step"))
    assert page.text("status").endswith("inlined, user, inlined")
    page.keys(Keys.UP, Keys.UP)
    assert ["inlined.c:20", "mix();"] in [row[2:] for row in page.table("lines")]
    assert "inlined.c:8" not in page.text("lines")
    page.open(inlined(), "--inline")
    assert ["inlined.c:8", "in step"] in [row[2:] for row in page.table("lines")[:2]]
    assert page.value("page.model.profile.recording.source") == []


def test_extremes(page, data):
    page.open(story(), "--pid", "99")
    assert "only --pid 99" in page.text("facts") and "No samples" in page.text("functions")
    page.keys("1", Keys.DOWN, Keys.ENTER, Keys.RIGHT, "z2", Keys.DOWN, Keys.ENTER, "ie3", Keys.DOWN)
    page.open(compose(data, []))
    page.keys("1", Keys.DOWN, Keys.RIGHT, "e")
    month_ms = 30 * 86400 * 1000
    page.open(compose(data, spin(0, 1, 1, "", "|".join(["a:f"] * 16000) + "|a:" + "g" * 3000) +
                      spin(month_ms, month_ms + 1, -1, "far", "a:h")))
    assert len(page.flame()) == 16003
    page.keys("i")
    assert page.flame()[-1] == ["[unknown] 1"]
