"""Reports by perf and by truestack, in one shape. Shared by the host tests and the VM tests."""

import json
import re
from collections import Counter

from harness import run, truestack


def perf_rows(perf, path, **options):
    """Samples by thread name, object and function; unnamed ones under the function None."""
    text = run(perf, "report", "-i", path, "--stdio", "--no-children", "--no-inline", "-g", "none",
               "-t", "\t", "-F", "sample,comm,dso,sym", "--sort", "comm,dso,sym", **options).stdout
    rows = Counter()
    for line in text.splitlines():
        if line.strip() and not line.startswith("#"):
            samples, comm, dso, sym = (field.strip() for field in line.split("\t")[:4])
            rows[comm, dso, None if re.match("0x|0000", sym[4:]) else sym[4:]] += int(samples)
    return rows


def our_rows(path):
    rows = Counter()
    for row in json.loads(truestack("report", "-i", path, "--no-inline", "--format",
                                    "json").stdout)["rows"]:
        rows[row["comm"], row["dso"], None if row["sym"][0] == "[" else row["sym"]] += \
            row["samples"]
    return rows
