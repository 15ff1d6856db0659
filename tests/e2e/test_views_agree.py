"""For any recording, event and filter, every view has the totals that a direct count gives."""

import json
import random
import re
from collections import Counter
from typing import NamedTuple

import pytest
from browser import chromium, open_page
from composed import KERNEL, MS, compose, export
from exported import pprof_top, svg_stacks
from harness import Recording, truestack
from screen import row_of, screen

# An event's periods, the weight of a unit in a flame graph, and pprof's options for it.
EVENTS = {
    "cpu-clock": (lambda dice: MS, MS, ["-sample_index=cpu", "-unit=ns"]),
    "page-faults": (lambda dice: dice.choice([1, 2, 5, 60]), 1, ["-sample_index=page_faults"]),
    "off-cpu": (lambda dice: dice.randint(1, 9) * MS, MS, ["-sample_index=off_cpu", "-unit=ns"]),
}
USER = ["app:main", "app:a", "app:b", "lib.so:c", "lib.so:d", "[jit]:e"]
FILTERS = [
    ([], lambda sample: True),
    (["--comm", "one"], lambda sample: sample.comm == "one"),
    (["--pid", "11"], lambda sample: sample.pid == 11),
    (["--dso", "lib.so"], lambda sample: sample.stack[-1].startswith("lib.so:")),
    (["--time", "+0.05,+0.2"], lambda sample: 50 <= sample.ms <= 200),
]


class Sample(NamedTuple):
    ms: float
    pid: int
    tid: int
    event: str
    period: int
    comm: str
    stack: list


def random_sample(dice, ms):
    event = dice.choice(list(EVENTS))
    pid = dice.choice([10, 11])
    stack = ["..."] * (dice.random() < 0.2) + dice.choices(USER, k=dice.randint(1, 7)) + \
        dice.choices([f"{KERNEL}:j", f"{KERNEL}:k"], k=dice.choice([0, 0, 1, 3]))
    return Sample(ms + 0.5, pid, pid + 10 * dice.randrange(2), event, EVENTS[event][0](dice),
                  dice.choice(["one", "two"]), stack)


def add_up(weighted_stacks, scale=1):
    """Self and total by function, from stacks that start at the root."""
    own, total = Counter(), Counter()
    for stack, weight in weighted_stacks:
        names = [name.removesuffix("_[k]") for name in stack if name not in ("...", "[truncated]")]
        own[names[-1]] += weight * scale
        total.update(dict.fromkeys(names, weight * scale))
    return {name: (own[name], total[name]) for name in total}


def of_lines(stacks, scale):
    return add_up(((stack.split(";")[1:], weight) for stack, weight in stacks), scale)


def of_report(recording, *options):
    rows = json.loads(recording.read("report", "--children", "-s", "sym", "--format=json",
                                     *options))["rows"]
    return {row["sym"]: tuple(
        row.get(f"{prefix}period", row.get(f"{prefix}blocked_ns", row[count] * MS))
        for prefix, count in [("", "samples"), ("total_", "total")]) for row in rows}


def of_diff(recording, *options):
    own, total = ({row["sym"]: row["before"] for row in json.loads(truestack(
        "diff", recording.path, recording.path, "--format=json", *options, *more).stdout
    )["events"][0]["rows"]} for more in ([], ["--children"]))
    return {name: (own.get(name, 0), total[name]) for name in total}


def of_speedscope(text, scale):
    file = json.loads(text)
    names = [frame["name"] for frame in file["shared"]["frames"]]
    return add_up(([names[frame] for frame in stack],
                   weight * (1 if profile["unit"] == "nanoseconds" else scale))
                  for profile in file["profiles"]
                  for stack, weight in zip(profile["samples"], profile["weights"], strict=True))


def of_script(text):
    return add_up((re.findall(r"^\t +\w+ ([^+ ]+)", block, re.MULTILINE)[::-1],
                   int(re.search(r": +(\d+) ", block)[1])) for block in text.split("\n\n")[:-1])


def of_page(driver, path, scale):
    open_page(driver, path)
    scale = 1 if driver.execute_script("return page.model.event.spans") else scale
    return {name: (own * scale, total * scale) for name, own, total in driver.execute_script(
        "return page.model.focus.functions.map(row => [row.item.name, row.self, row.total])")}


@pytest.fixture(scope="module")
def driver():
    with chromium() as driver:
        yield driver


@pytest.mark.parametrize("seed", range(len(EVENTS) * len(FILTERS)))
def test_every_view_has_the_same_totals(tmp_path, data, driver, seed):
    dice = random.Random(seed)
    samples = [random_sample(dice, ms) for ms in range(300)]
    recording = compose(data, [(*sample[:-1], "|".join(sample.stack)) for sample in samples])
    event = list(EVENTS)[seed % len(EVENTS)]
    _, scale, pprof_options = EVENTS[event]
    words, passes = FILTERS[seed % len(FILTERS)]
    options = ["--event", event, *words]
    truth = add_up(([frame.split(":")[-1] for frame in sample.stack], sample.period)
                   for sample in samples if sample.event == event and passes(sample))

    def exported(name):
        return export(recording, tmp_path / name, *options)

    assert of_report(recording, *options) == truth
    assert of_diff(recording, *options) == truth
    folded = (line.rsplit(" ", 1) for line in exported("a.folded").read_text().splitlines())
    assert of_lines(((stack, int(weight)) for stack, weight in folded),
                    1000 if event == "off-cpu" else scale) == truth
    assert of_lines(svg_stacks(exported("a.svg")).items(), scale) == truth
    assert of_speedscope(exported("a.json").read_text(), scale) == truth
    assert of_script(exported("a.script").read_text()) == truth
    assert of_page(driver, exported("a.html"), scale) == truth
    in_pprof = pprof_top(exported("a.pb.gz"), *pprof_options)
    assert {name: in_pprof[name] for name in in_pprof if name != "[truncated]"} == truth
    # A perf.data has no names, only addresses.
    whole = sum(own for own, _ in truth.values())
    assert sum(own for own, _ in of_report(Recording(exported("perf.data"))).values()) == whole
    with screen() as terminal:
        text = terminal.start_top("-i", recording.path, *options, until="main")
    for name, weights in truth.items():
        assert row_of(text, name)[:2] == [f"{100 * weight / whole:.2f}%" for weight in weights]
