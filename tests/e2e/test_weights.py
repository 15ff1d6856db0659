"""Every view weighs a sample alike, and ranks functions and not instructions."""

import json
import re
import shutil

import pytest
from browser import chromium, open_page
from harness import WORKLOADS, Recording, record, run, truestack
from selenium.webdriver.common.by import By


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return record(tmp_path_factory.mktemp("faults") / "data", "-e", "page-faults", "--",
                  WORKLOADS / "faults")


def test_every_export_has_the_faults_that_report_has(faults, tmp_path):
    quick, = (row["period"] for row in faults.rows("sym", sym="quick_faults"))
    total = sum(row["period"] for row in faults.rows("sym"))
    assert quick == pytest.approx(90000, rel=0.2)
    assert f" samples of {total} faults\n" in faults.read("report")
    assert faults.leaves("faults")["quick_faults"] == quick
    assert f"quick_faults\n{quick} faults" in faults.read("export", "--format=svg")
    profiles = json.loads(faults.read("export", "--format=speedscope"))["profiles"]
    assert sum(sum(profile["weights"]) for profile in profiles) == total
    faults.read("export", "-o", tmp_path / "page.html")
    with chromium() as driver:
        open_page(driver, tmp_path / "page.html")
        assert driver.find_element(By.ID, "function-count").text.endswith(f" {total:,} faults")


def test_recordings_of_different_rates_are_exported_by_their_time(tmp_path):
    for hz, name in (2000, "a"), (200, "b"):
        record(tmp_path / f"{name}.data", "-F", hz, "--", WORKLOADS / f"spin-{name}", 500)
    both = Recording(tmp_path)
    ratio = both.leaves("spin-a").total() / both.leaves("spin-b").total()
    assert ratio == pytest.approx(1, rel=0.3)
    assert sum(stack.samples for stack in both.stacks()) == both.stats()["samples"]


def test_children_shows_each_total(chain):
    total, = (row["total"] for row in json.loads(chain.read(
        "report", "--children", "--sort", "sym", "--format", "json"))["rows"]
        if row["sym"] == "main")
    assert re.search(rf"% +{total}  main$", chain.read("report", "--children", "--sort", "sym"),
                     re.MULTILINE)


def test_a_stripped_function_is_one_row_named_by_its_start(tmp_path, data):
    program = shutil.copy(WORKLOADS / "spin-a", tmp_path)
    start = int(re.search(r"(\w+) \w a_hot\n", run("nm", program).stdout)[1], 16) & 0xfffff
    run("strip", program)
    result = record(data, "--", program, 300)
    first = result.rows("sym")[0]
    assert first["sym"] == f"[spin-a+{start:#x}]"
    assert first["samples"] > 0.7 * result.stats()["samples"]


@pytest.mark.parametrize("before, after, verdict", [(0.01, 1, "slower"), (0.5, 0.5, "noise")])
def test_diff_judges_a_single_wait_by_its_length(tmp_path, before, after, verdict):
    paths = [record(tmp_path / name, "--off-cpu", "--", "sleep", seconds).path
             for name, seconds in [("before", before), ("after", after)]]
    result = truestack("diff", *paths, "--event", "off-cpu", "--format", "json")
    assert json.loads(result.stdout)["events"][0]["total"]["verdict"] == verdict
