"""`truestack diff` on two builds of a real program, and its page in a real browser."""

import json
import os

import pytest
from browser import chromium, errors, open_page
from harness import CHECKOUT, record, run, truestack
from selenium.webdriver.common.by import By

HOSTILE = "<b><img src=x>"


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """In the second, parse_hot takes 300 ms more and sort_hot 200 less. It is sampled faster."""
    folder = tmp_path_factory.mktemp("builds")
    paths = []
    for name, hz, flags in [("old", 999, ["-no-pie"]),
                            (HOSTILE, 1999, ["-DPARSE_MS=400", "-DSORT_MS=100"])]:
        run("gcc", "-O2", "-fno-inline", "-fno-optimize-sibling-calls", *flags,
            CHECKOUT / "tests/fixtures/top/job.c", "-o", folder / name)
        paths.append(record(folder / f"{name}.data", "-F", hz, "--", folder / name).path)
        os.unlink(folder / name)
    return paths


def test_changes_are_found_and_measured_across_a_rebuild(builds):
    result = json.loads(truestack("diff", *builds, "--format", "json").stdout)
    rows = {row["sym"]: row for row in result["events"][0]["rows"]}
    for name, verdict, change_ms in [("parse_hot", "slower", 300), ("sort_hot", "faster", -200),
                                     ("steady_hot", "noise", 0)]:
        assert rows[name]["verdict"] == verdict
        assert rows[name]["change"] / 1e6 == pytest.approx(change_ms, abs=70)
    assert sum(row["after_samples"] for row in rows.values()) == result["after"]["samples"]


def test_the_threshold_fails_a_job(builds):
    assert "parse_hot is slower" in truestack("diff", *builds, "--threshold", 25, status=1).stderr
    truestack("diff", *builds, "--threshold", 90)
    with open(builds[0], "rb") as before:
        truestack("diff", "-", builds[0], "--threshold", 0, stdin=before)


def test_the_page_colours_the_changes(builds, tmp_path):
    def frames():
        return {name: rest for name, *rest in driver.execute_script(
            "return page.flame.rows.flat().map("
            "n => [n.name, n.verdict, n.value, page.flame.view.style(n).fill])")}

    truestack("diff", *builds, "-o", tmp_path / "diff.html")
    with chromium() as driver:
        open_page(driver, tmp_path / "diff.html")
        after = frames()
        assert [after[name][0] for name in ("load", "parse_hot", "sort_hot", "steady_hot")] == \
            ["slower", "slower", "faster", "noise"]
        assert len({after[name][2] for name in ("parse_hot", "sort_hot", "steady_hot")}) == 3
        driver.find_element(By.TAG_NAME, "body").send_keys("b")
        assert frames()["sort_hot"][1] > 2 * after["sort_hot"][1]

        driver.find_element(By.ID, "search").send_keys("parse")
        rows = [" ".join(row.text.split())
                for row in driver.find_elements(By.CSS_SELECTOR, "#changes tbody tr")]
        assert rows[0].startswith("slower +") and rows[0].endswith(f"{HOSTILE} parse_hot")
        assert all("parse" in row for row in rows)
        assert HOSTILE in driver.title and not driver.find_elements(By.TAG_NAME, "img")
        assert not errors(driver)
