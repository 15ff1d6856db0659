"""Reads exports back, each as the program that it is meant for would."""

import re
from collections import Counter
from xml.etree import ElementTree

from harness import run
from runtimes import go_environment, tool

SVG = "{http://www.w3.org/2000/svg}"


def pprof(path, *options):
    """Debian's Go comes with pprof built. Newer ones take a minute to build it."""
    return run(tool("go"), "tool", "pprof", *options, path,
               env=go_environment(PPROF_TMPDIR=str(path.parent))).stdout


def pprof_top(path, *options):
    """Self and total by function."""
    text = pprof(path, "-top", "-nodefraction=0", "-nodecount=0", *options)
    rows = re.findall(r"^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+%  (.*?)(?: \(\S*inline\))?$",
                      text, re.MULTILINE)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def svg_stacks(path):
    """Folded stacks, worked out from nothing but where the boxes lie and what they say."""
    stacks, open_boxes, scale = Counter(), [], None
    for frame in ElementTree.parse(path).find(f"{SVG}g[@id='frames']"):
        name, amount = frame.find(f"{SVG}title").text.split("\n")
        x, y, width = (float(frame.find(f"{SVG}rect").get(key)) for key in ("x", "y", "width"))
        weight = float(amount.split()[0])
        open_boxes = [box for box in open_boxes if box[0] < y]
        if open_boxes:
            _, left, right, _ = open_boxes[-1]
            assert left - 0.02 <= x and x + width <= right + 0.6
            assert abs(width - weight * scale) < 0.6
            stacks[";".join(box[3] for box in open_boxes[1:])] -= weight
        else:
            scale = 1180 / weight
        open_boxes.append((y, x, x + width, name))
        stacks[";".join(box[3] for box in open_boxes[1:])] += weight
    return +stacks
