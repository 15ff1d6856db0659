"""The page of `truestack diff`, and the picture of `export --format svg`, used in a browser."""

import pytest
from browser import open_page, resize
from composed import HOSTILE, MS, compose, export, spin, story
from harness import truestack
from page_user import blank_page, each_browser  # noqa: F401 (fixtures)
from selenium.webdriver import Keys

LONG = "long_" * 200


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    """Only the first has waits."""
    folder = tmp_path_factory.mktemp("changes")
    for name, lengths, more in [
            ("before", (100, 500, 50, 20), [(9, 1, 1, "off-cpu", MS, "app", "a:main")]),
            ("after", (400, 100, 52, 20), [])]:
        compose(folder / name, more + [
            sample for function, length in zip(["parse", "sort", "parse_more", LONG], lengths)
            for sample in spin(0, length, 1, "app", f"a:main|a:{function}")])
    truestack("diff", "before", "after", "-o", "diff.html", cwd=folder)
    return folder / "diff.html"


def names(page):
    return [row[-1][:10] for row in page.table("changes") if row[-1] != "main"]


def test_it_says_which_event_was_left_out(page, changes):
    open_page(page.driver, changes)
    assert page.text("warnings") == "⚠ after has no samples of off-cpu to compare"


def test_headings_sort_by_number_and_by_name(page, changes):
    open_page(page.driver, changes)
    assert names(page)[:2] == ["parse", "sort"]
    page.click("th.before button")
    assert names(page) == ["sort", "parse", "parse_more", "long_long_"]
    page.click("th.change button")
    assert names(page) == ["parse", "parse_more", "long_long_", "sort"]
    page.click("th.name button")
    page.click("th.name button")
    assert names(page) == ["sort", "parse_more", "parse", "long_long_"]


def test_back_and_reload_restore_every_step(page, changes):
    def appearance():
        return [page.flame(), names(page), page.value("byId('search').value"),
                page.colours("main"), page.value("page.table.selected?.item.sym")]

    open_page(page.driver, changes)
    seen = [appearance()]
    for step in [lambda: page.keys("b"), lambda: page.mouse(page.frame_point("parse")),
                 lambda: page.click("th.name button"),
                 lambda: page.keys("/", "parse ", Keys.DOWN), lambda: page.keys(Keys.DOWN)]:
        step()
        seen.append(appearance())
        assert seen[-1] != seen[-2]
    page.reload()
    for expected in seen[:0:-1]:
        assert appearance() == expected
        page.travel(-1)
    assert appearance() == seen[0]


def test_matches_are_walked_and_reset_keeps_the_focus(page, changes):
    open_page(page.driver, changes)
    page.keys("/", "parse", Keys.ENTER, Keys.ENTER)
    assert page.text("status").startswith("parse_more · 50.0 ms → 52.0 ms")
    page.mouse(page.frame_point("sort"))
    assert "does not follow the zoom" in page.driver.find_element("id", "scope").text
    page.click("#reset")
    assert len(page.flame()[2]) == 4 and page.focused() == "flame"


@pytest.mark.parametrize("width", [390, 1280])
def test_long_names_do_not_widen_it(page, changes, width):
    resize(page.driver, width, 800)
    open_page(page.driver, changes)
    assert page.overflow() == 0
    assert page.value("byId('changes').scrollWidth") <= page.value("innerWidth")
    assert page.value("document.querySelector('th.name').offsetWidth") > 200


def test_the_picture_zooms_searches_and_resets(page, tmp_path):
    def search(query):
        page.click("#search")
        page.driver.switch_to.alert.send_keys(query)
        page.driver.switch_to.alert.accept()
        return page.text("search")

    page.driver.get(export(story(), tmp_path / "a.svg").as_uri())
    assert page.text("losses") == "7 samples lost, 100 stacks truncated"
    box = page.value("[...document.querySelectorAll('#frames title')].find("
                     "title => title.textContent.startsWith(arguments[0])).nextSibling", HOSTILE)
    assert (box.get_dom_attribute("width"), page.text("reset")) == ("117.50", "")
    page.mouse((100, 90))
    assert (box.get_dom_attribute("width"), page.text("reset")) == ("1179.50", "Reset")
    assert search("PARSE ") == "Matched 10.00% as drawn"
    assert search("/^(lex|memcpy)$/") == "Matched 50.00% as drawn"
    assert search("/(/") == "Not a valid expression"
    page.click("#reset")
    assert (box.get_dom_attribute("width"), page.text("search")) == ("117.50", "Search")
    page.mouse((100, 90))
    page.keys(Keys.ESCAPE)
    assert (box.get_dom_attribute("width"), page.text("reset")) == ("117.50", "")
