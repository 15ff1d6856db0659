"""Finding one's way in the page: threads, time order, the address, search, and small windows."""

import random
from collections import Counter

import pytest
from browser import open_page, resize, wait_until_drawn
from composed import HOSTILE, compose, inlined, random_samples, spin, story
from page_user import ROW, blank_page, each_browser  # noqa: F401 (fixtures)
from selenium.webdriver import Keys

LONG = "ns::Table<" + ", ".join(["std::basic_string<char, std::allocator<char> >"] * 12) + ">"


@pytest.fixture(autouse=True)
def at_the_story(page):
    page.open(story())


def test_threads_have_lanes_that_filter_everything(page):
    lanes = ["sh 10: 100", "renamed 20: 650", "renamed tid 20: 550", f"{HOSTILE} tid 21: 100",
             "reused 20: 250"]
    assert page.lanes() == lanes
    page.mouse(page.lane_point(550, 3))
    page.assert_matches_report(story(), "--tid", "21")
    page.click("#clear-thread")
    page.assert_matches_report(story(), "--pid", "20", "--time", "+0,+0.75")
    assert page.focused() == "lanes"
    page.mouse((10, page.lane_point(0, 1)[1]))
    assert page.lanes() == lanes[:2] + lanes[4:]
    page.keys(" ", Keys.DOWN, Keys.ENTER)
    page.assert_matches_report(story(), "--tid", "20", "--time", "+0,+0.75")


def test_a_double_click_chooses_a_lane(page):
    for _ in range(2):
        page.mouse(page.lane_point(50, 0), times=2)
        page.assert_matches_report(story(), "--pid", "10")
    page.mouse(page.lane_point(70, 0))
    page.assert_matches_report(story())


def test_the_tables_follow_a_zoom(page):
    page.mouse(page.frame_point("app"))
    page.assert_tables_match_report(story(), "--comm", "app")
    assert page.text("function-count") == "6 in 400 samples of app"
    page.click("#unzoom")
    page.assert_matches_report(story())
    assert page.focused() == "flame"


@pytest.mark.parametrize("view", ["", "inverted=1", "merged=f1", "merged=f1&inverted=1"])
def test_any_zoom_counts_the_stacks_that_pass_through_it(page, data, view):
    dice = random.Random(view)
    stacks = [["app", *dice.choices(["f0", "f1", "f2"], k=dice.randint(1, 6))] for _ in range(300)]
    page.open(compose(data, [
        sample for ms, stack in enumerate(stacks)
        for sample in spin(ms, ms + 1, 1, "app", "|".join(f"a:{name}" for name in stack[1:]))]),
        state=f"#{view}")

    def as_drawn(stack):
        if "merged" not in view:
            return ["all", *(stack[::-1] if view else stack)]
        at = stack.index("f1") if "f1" in stack else None
        return [] if at is None else stack[at::-1] if "inverted" in view else stack[at:]

    page.keys("2", Keys.DOWN * 2, Keys.RIGHT, Keys.ENTER)
    path = page.value("flame.zoomed.lineage.map(frame => frame.name)")
    inside = [stack for stack in stacks if as_drawn(stack)[:len(path)] == path]
    assert len(path) > 1 and inside
    assert {name: int(own) for (_, name), (own, _) in page.functions().items() if own != "0"} == \
        Counter(stack[-1] for stack in inside)


def chart(page, depth):
    """The frames of one row, with their times in milliseconds."""
    return page.value("""flame.rows[arguments[0]].map(({ name, start, value }) => [name,
        ...[start, start + value].map(t => Math.round(t * page.model.profile.tick / 1e6))])""",
                      depth)


def test_the_stack_chart_shows_a_thread_in_time_order(page):
    page.keys("c")
    assert page.flame()[0] == ["renamed, tid 20 550"]
    assert chart(page, 3) == [["a::walk", 100, 400], ["read", 400, 500],
                              ["JS:*f <img src=x>&\ufffd\uffff", 600, 750]]
    assert chart(page, 2) == [["main", 100, 500], ["main", 600, 750]]
    page.mouse(page.frame_point("read"))
    page.assert_tables_match_report(story(), "--time", "+0.4,+0.5")
    page.mouse(page.lane_point(50, 0))
    assert chart(page, 5) == [["lex", 0, 100]]
    page.keys("e")
    assert chart(page, 3) == [["schedule", 750, 1000]]


def test_the_chart_keeps_the_order_of_random_phases(page, data):
    dice = random.Random(7)
    edges = [1, *sorted(dice.sample(range(5, 2000, 5), 40)), 2000]
    phases = [[f"phase{i % 3}", *span] for i, span in enumerate(zip(edges, edges[1:]))]
    page.open(compose(data, [sample for name, start, end in phases for sample in
                             spin(start, end, 1, "app", f"a:main|a:{name}", tid=2) +
                             spin(start, end, 1, "app", "a:main|a:other")]),
              state="#chart=1&pid=1&tid=2")
    assert chart(page, 3) == [[name, pytest.approx(start, abs=1), pytest.approx(end, abs=1)]
                              for name, start, end in phases]
    assert len(chart(page, 2)) == 1


def test_the_timeline_marks_where_a_search_matches(page):
    def marked():
        colours = [page.pixels("lanes", x, y + 4)
                   for x, y in (page.lane_point(ms, 2) for ms in (200, 450, 700))]
        return [colour == {0xffb438c2} for colour in colours]

    assert marked() == [False, False, False]
    page.keys("/", "vfs_read")
    assert marked() == [False, True, False]


def test_matches_are_walked_and_the_chosen_one_stands_out(page):
    def cursor():
        return page.value("flame.cursor.lineage.map(frame => frame.name).slice(1, 3).join()")

    page.keys("/", " /^(main|lex)$/ ")
    matched = page.colours("main")
    walked = []
    for _ in range(6):
        page.keys(Keys.ENTER)
        walked.append(cursor())
    assert walked == ["app,main", "reused,main", "renamed,main", "sh,main", "sh,main", "app,main"]
    page.keys_with(Keys.SHIFT, Keys.ENTER)
    assert page.text("matched") == "90.00% matched, 5 of 5" and "lex" in page.text("status")
    assert page.colours("main") == matched != page.colours("lex")
    page.click("#previous-match")
    page.keys("[[]")
    assert cursor() == "renamed,main"


def test_a_match_too_narrow_to_draw_can_be_reached(page, data):
    page.open(compose(data, spin(0, 5000, 1, "app", "a:main") +
                      spin(5000, 5001, 1, "app", "a:main|" + "a:deep|" * 60 + "a:needle")))
    page.keys("/", "needle", Keys.ENTER)
    assert page.value("flame.surface.top") > 40 * ROW
    page.keys(Keys.ESCAPE, Keys.ENTER)
    assert page.flame()[-1] == ["needle 1"]


def appearance(page):
    return [page.flame(), page.lanes(), page.table("functions"), page.range(), page.value("""
        [byId('search').value, ...[...document.querySelectorAll('button')].map(
            button => button.hidden ||
                [button.textContent, button.ariaPressed, button.parentNode.ariaSort].join())]""")]


def test_back_forward_and_reload_restore_every_step(page):
    steps = [
        lambda: page.mouse(page.lane_point(50, 0), page.lane_point(900, 0)),
        lambda: page.mouse(page.lane_point(300, 1)),
        lambda: page.mouse(page.frame_point("read")),
        lambda: page.keys("/", "re", Keys.DOWN),
        lambda: page.click("#functions th.name button"),
        lambda: page.keys("i"), lambda: page.keys("m"), lambda: page.keys("z"),
        lambda: page.mouse(page.lane_point(800, 4)),
        lambda: page.keys("c"), lambda: page.keys("e"),
    ]
    seen = [appearance(page)]
    for step in steps:
        step()
        seen.append(appearance(page))
        assert seen[-1] != seen[-2]
    for expected in seen[-2::-1]:
        page.travel(-1)
        assert appearance(page) == expected
    for ahead, at in (4, 4), (5, 9), (1, 10):
        page.travel(ahead)
        page.reload()
        assert appearance(page) == seen[at]
    page.driver.get("about:blank")
    page.driver.back()
    wait_until_drawn(page.driver)
    assert appearance(page) == seen[10]


def test_an_address_from_another_profile_is_harmless(page):
    whole = page.flame()
    open_page(page.driver, page.driver.current_url + "#event=x&range=9-a&view=1-0&pid=20.7&tid=1&"
              "function=<b>&merged=none&zoom=1.2&sort=-x&code=source&busiest=%ff")
    assert page.flame() == whole
    page.assert_matches_report(story())


def test_typing_a_later_range_over_an_earlier_one(page):
    page.type_over("#to", "0.1", Keys.ENTER)
    page.type_over("#from", "0.2", Keys.TAB, "0.3", Keys.ENTER)
    assert page.range() == ["0.2", "0.3"]
    page.assert_matches_report(story(), "--time", "+0.2,+0.3")
    page.type_over("#to", "0.05", Keys.ENTER)
    assert page.range() == ["0", "0.05"]
    page.type_over("#from", "7", Keys.ENTER)
    assert page.range() == ["0", "0.05"]
    page.click("#clear-range")
    assert page.range() == ["0", "1"] and page.focused() == "lanes"


def test_a_merged_function_that_is_filtered_away_leaves_no_bar(page):
    page.keys("3", Keys.DOWN, "m1", Keys.ENTER)
    assert page.flame() == []
    assert page.driver.find_element("id", "flame").text == "No samples of memcpy in this process."
    page.keys("2", Keys.DOWN, Keys.RIGHT, Keys.ENTER, Keys.BACKSPACE)
    page.click("#clear-function")
    assert page.focused() == "lines"


def test_empty_source_lines_name_the_true_cause(page):
    def note():
        return page.value("byId('lines').querySelector('.note').textContent")

    assert "build with -g" in note()
    page.open(story(), state="#function=vfs_read")
    assert note().endswith("The kernel's lines come from its debug package.")
    page.open(inlined(), state="#search=nothing")
    assert note() == "No samples of a function that matches the search."
    page.open(inlined(), state="#function=outer_hot&range=0-0.0001")
    assert note() == "No samples of outer_hot in this time range."


@pytest.mark.parametrize("width, height, rows", [(390, 800, 20), (1024, 600, 13), (1280, 800, 14)])
def test_it_fits_its_window(page, data, width, height, rows):
    resize(page.driver, width, height)
    page.open(compose(data, random_samples(200, 1, 20, (3, 9)) +
                      spin(200, 300, 1, "app", f"a:main|a:{LONG}::find_the_row_by_its_key")))
    name = page.driver.find_element("css selector", "#functions td.name")
    assert name.text == "ns::Table<…>::find_the_row_by_its_key"
    assert name.rect["width"] > 200
    assert page.value("flame.surface.height") >= rows * ROW
    name.click()
    assert name.text == f"{LONG}::find_the_row_by_its_key"
    assert page.overflow() == 0
