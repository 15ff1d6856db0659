"""Measures how long a page takes to open and to follow a filter. Not a test: run it by hand."""

import statistics

from browser import chromium, open_page
from composed import compose, random_samples, scratch
from harness import truestack

STACKS = 100_000
RUNS = 5

NOTE_FIRST_FRAME = """
new MutationObserver(() => {
  if (document.body?.dataset.state)
    requestAnimationFrame(() => setTimeout(() => window.drawnAt ??= performance.now()));
}).observe(document, { subtree: true, attributeFilter: ['data-state'] });
"""
TIME_OPENING = """
const poll = () => window.drawnAt ? arguments[0](drawnAt) : setTimeout(poll, 10);
poll();
"""
TIME_CHANGE = """
const start = performance.now();
page.change(arguments[0]);
requestAnimationFrame(() => setTimeout(() => arguments[1](performance.now() - start)));
"""
CHANGES = {"range": {"range": [0, 500_000]}, "search": {"query": "_12"},
           "invert": {"inverted": True}, "chart": {"chart": True}}


def main():
    data, page = scratch() / "data", scratch() / "page.html"
    compose(data, random_samples(STACKS, seed=1))
    truestack("export", "-i", data, "-o", page)
    times = {name: [] for name in ("open", *CHANGES)}
    for _ in range(RUNS):
        with chromium() as driver:
            driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument",
                                   {"source": NOTE_FIRST_FRAME})
            open_page(driver, page)
            times["open"].append(driver.execute_async_script(TIME_OPENING))
            nodes = driver.execute_script("return page.model.profile.tag.length")
            for name, change in CHANGES.items():
                times[name].append(driver.execute_async_script(TIME_CHANGE, change))
    print(f"{STACKS} stacks, {nodes} nodes, {page.stat().st_size / 2**20:.1f} MiB")
    for name, values in times.items():
        print(f"{name:7} median {statistics.median(values):5.0f} ms, worst {max(values):5.0f} ms")


if __name__ == "__main__":
    main()
