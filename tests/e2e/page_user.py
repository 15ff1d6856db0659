"""Uses truestack's pages as a person would, and reads what they show."""

import pytest
from browser import BROWSERS, errors, open_page, resize, wait_for, wait_until_drawn
from composed import export, report_rows
from selenium.webdriver import ActionChains, Keys

CPU = ("--event", "cpu-clock")
ROW = 18
HELPERS = """
const byId = id => document.getElementById(id);
const flame = window.page?.flame ?? window.page?.graph?.flame;
"""


class Page:
    def __init__(self, driver, folder):
        self.driver = driver
        self.folder = folder

    def open(self, recording, *options, state=""):
        path = export(recording, self.folder / "page.html", *options)
        open_page(self.driver, path.as_uri() + state)

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"{HELPERS} return ({expression})", *arguments)

    def wait_for(self, expression):
        return wait_for(self.driver, f"(() => {{ {HELPERS} return {expression} }})()")

    def text(self, name):
        return self.value("byId(arguments[0]).textContent", name)

    def focused(self):
        return self.value("document.activeElement.id")

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def keys_with(self, modifier, *keys):
        ActionChains(self.driver).key_down(modifier).send_keys(*keys).key_up(modifier).perform()

    def type_over(self, selector, *keys):
        self.click(selector)
        self.keys_with(Keys.CONTROL, "a")
        self.keys(*keys)

    def mouse(self, *points, times=1):
        """Presses at the first point of the window, and lets go at the last."""
        # Or two calls in quick succession would be a double click.
        ActionChains(self.driver).reset_actions()
        actions = ActionChains(self.driver, duration=0)
        pointer = actions.w3c_actions.pointer_action
        pointer.move_to_location(*map(round, points[0]))
        for _ in range(times):
            pointer.pointer_down()
            if points[1:]:
                pointer.move_to_location(*map(round, points[-1]))
            pointer.pointer_up()
        actions.perform()

    def reload(self):
        self.driver.refresh()
        wait_until_drawn(self.driver)

    def travel(self, steps):
        """Back, or with a positive number Forward."""
        self.driver.execute_async_script(
            "addEventListener('popstate', () => arguments[1](), { once: true });"
            "history.go(arguments[0])", steps)

    def table(self, name):
        return self.value("[...byId(arguments[0]).querySelector('tbody').rows]"
                          ".map(row => [...row.cells].map(cell => cell.textContent))", name)

    def functions(self):
        self.value("page.functions.table.extend(Infinity)")
        return {(row[4], row[3]): (row[1], row[2]) for row in self.table("functions")}

    def flame(self):
        """What is drawn, row by row."""
        return self.value("flame.rows.map(row => row.map(f => `${f.name} ${f.weight ?? f.value}`))")

    def frame_point(self, name):
        """Near the right end of the first frame of that name, clear of its text."""
        return self.value("""(frame => {
            const { x, y, width } = flame.boxOf(frame);
            const { left, top } = flame.surface.canvas.getBoundingClientRect();
            return [left + x + width - 4, top + y + 3 - flame.surface.top];
        })(flame.rows.flat().find(frame => frame.name === arguments[0]))""", name)

    def pixels(self, name, x, y, width=1):
        """The colours along a strip of a canvas that ends at this point of the window."""
        return frozenset(self.value("""((id, x, y, width) => {
            const canvas = byId(id).querySelector('canvas');
            const { left, top } = canvas.getBoundingClientRect();
            const corner = [x - left - width, y - top].map(Math.round);
            const strip = canvas.getContext('2d').getImageData(...corner, width, 1);
            return [...new Uint32Array(strip.data.buffer)];
        })(...arguments)""", name, x, y, width))

    def colours(self, name):
        """Those at the top of a frame."""
        x, y = self.frame_point(name)
        return self.pixels("flame", x, y - 1, 12)

    def lanes(self):
        return self.value("page.timeline.rows.map(({ task, weight }) => "
                          "`${task.name} ${task.tid ? 'tid ' + task.tid : task.pid}: ${weight}`)")

    def lane_point(self, ms, row):
        return self.value(f"[page.timeline.axis.xOfTime({ms}e6), "
                          f"byId('lanes').getBoundingClientRect().top + {(row + 0.5) * ROW}]")

    def range(self):
        return [self.value(f"byId('{end}').value") for end in ("from", "to")]

    def overflow(self):
        """How much wider the page is than its window."""
        return self.value("(root => root.scrollWidth - root.clientWidth)(document.documentElement)")

    def assert_tables_match_report(self, recording, *filters):
        """Gives the number of samples."""
        rows = report_rows(recording, "dso,sym", *CPU, *filters)
        whole = sum(row["samples"] for row in rows)
        shown = self.functions()
        # The page always has the frames of tail calls, which report shows only with --inline.
        assert {key for key in shown if "--inline" in filters or "[tail call]" not in key[1]} == \
            {(row["dso"], row["sym"]) for row in rows}
        for row in rows:
            own, total = shown[row["dso"], row["sym"]]
            assert own == f"{row['samples']:,}", row
            assert float(total[:-1]) == pytest.approx(100 * row["total"] / whole, abs=0.0051), row
        return whole

    def assert_matches_report(self, recording, *filters):
        assert self.flame()[0] == [f"all {self.assert_tables_match_report(recording, *filters)}"]


@pytest.fixture(name="driver", scope="module", params=BROWSERS)
def each_browser(request):
    with request.param() as driver:
        yield driver


@pytest.fixture(name="page")
def blank_page(driver, tmp_path):
    yield Page(driver, tmp_path)
    resize(driver, 1280, 800)
    assert not errors(driver)
