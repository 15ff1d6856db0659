"""The source and the instructions in the page of `truestack view`."""

import json
import os
import time

from browser import errors, open_page
from composed import inlined
from harness import record, run
from page_user import blank_page, each_browser  # noqa: F401 (fixtures)
from selenium.webdriver import Keys
from served import served

FAR_APART = """#include <time.h>
volatile long sink;
__attribute__((noinline)) void callee(void) { for (int i = 0; i < 1000000; i++) sink++; }
int main(void) {
    while (clock() < CLOCKS_PER_SEC / 10)
        callee();
""" + "    /* <b>filler</b> */\n" * 1000 + """    while (clock() < CLOCKS_PER_SEC / 7)
        callee();
}
"""


def listing(page):
    page.wait_for("!byId('listing').ariaBusy")
    return page.table("listing")


def selected(page):
    return page.value("[...byId('listing').querySelector('[aria-selected]').cells]"
                      ".map(cell => cell.textContent)")


def annotation(recording, *args):
    found = json.loads(recording.read("annotate", *args, "--format", "json"))
    return [[f"{it['percent']:.2f}%" if it["samples"] else "", it["address"], it["text"]]
            for it in found["instructions"]]


def instructions(page):
    return [[row[0], row[2], row[3].rstrip(" ↑↓")] for row in listing(page) if len(row) == 4]


def test_instructions_have_annotates_shares_their_source_and_their_jumps(page):
    with served(inlined().path) as address:
        open_page(page.driver, address)
        page.click("#show-instructions")
        assert instructions(page) == annotation(inlined(), "outer_hot")
        assert selected(page)[0] == max((row[0] for row in instructions(page) if row[0]),
                                        key=lambda share: float(share[:-1]))
        assert any(row[1].startswith("inlined.c:8  sink = sink * 31") and
                   row[1].endswith("</script> */  inlined … › step") for row in listing(page))
        jump = page.driver.find_element("xpath", "//td/button[contains(., '↑')]")
        jump.click()
        assert selected(page)[2] == jump.text.split()[1]
        page.type_over("#to", "0.15", Keys.ENTER)
        assert instructions(page) == annotation(inlined(), "outer_hot", "--time", "+0,+0.15")
        open_page(page.driver, address + "#inlined=1&function=step&code=instructions")
        assert listing(page) and "It is inlined into outer_hot." in page.text("listing")
    page.keys("vv")
    page.wait_for("byId('listing').textContent.includes('`truestack view` does not answer')")
    assert all("ERR_CONNECTION_REFUSED" in error for error in errors(page.driver))


def test_a_long_file_is_folded_around_its_samples(page, tmp_path):
    source = tmp_path / "far.c"
    source.write_text(FAR_APART)
    run("gcc", "-O1", "-g", source, "-o", tmp_path / "far")
    recording = record(tmp_path / "data", "--", tmp_path / "far")
    os.utime(source, (0, time.time() + 60))
    with served(recording.path) as address:
        open_page(page.driver, address + "#function=main")
        share, = (row[1] for row in page.table("lines") if row[2] == "far.c:1008")
        page.driver.find_element("xpath", "//td[. = 'far.c:1008']").click()
        rows = listing(page)
        assert selected(page)[1:] == [share, "1008", "        callee();"]
        assert len(rows) < 100 and rows[6][3] == "    /* <b>filler</b> */"
        page.driver.find_element("css selector", ".folded-code button").send_keys(Keys.ENTER)
        assert len(listing(page)) == len(rows) + 400
        page.keys("h")
        next_line = selected(page)[2]
        page.keys("hH")
        assert selected(page)[2] == next_line != "1008"
        page.keys("v")
        listing(page)
        page.driver.find_element("xpath", "//td/button[contains(., '<callee>')]").click()
        assert instructions(page) == annotation(recording, "callee")
        assert page.focused() == "listing"
        page.click("#show-source")
        assert listing(page) and "its lines may have moved" in page.text("listing")
    source.unlink()
    with served(recording.path) as address:
        open_page(page.driver, address + "#code=source")
        page.wait_for("!byId('listing').ariaBusy")
        assert "far.c" in page.text("listing") and "sink" not in page.text("listing")
    assert all("404" in error for error in errors(page.driver))


def test_an_exported_page_asks_for_nothing(page):
    page.open(inlined(), state="#code=instructions")
    page.keys("v3", Keys.DOWN, "4", Keys.DOWN, Keys.ENTER)
    assert page.value("byId('code-tabs').hidden && byId('listing').hidden")
    assert "connect-src" not in page.value("document.querySelector('[http-equiv]').content")
