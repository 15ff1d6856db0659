"""The commands of the README and the guides work, and every link in the manual leads somewhere."""

import itertools
import re

import pytest
from guides import PAGES, follow, readers_shell, steps_of
from harness import CHECKOUT, run

MANUAL = [*CHECKOUT.glob("*.md"), *(CHECKOUT / "docs").rglob("*.md")]


def steps_for_this_machine(page):
    """vmtest/test_guides_on_the_machine.py follows the pages that go further."""
    return list(itertools.takewhile(lambda step: not step.needs_the_vm(), steps_of(page)))


@pytest.mark.parametrize("page", filter(steps_for_this_machine, PAGES), ids=lambda page: page.stem)
def test_the_page_can_be_followed(page):
    with readers_shell() as terminal:
        follow(terminal, steps_for_this_machine(page))


def test_the_guides_have_no_command_that_is_not_run():
    for page in PAGES[1:]:
        assert set(re.findall(r"^```(.*)\n(?s:.*?)^```$", page.read_text(), re.M)) == {"console"}


def test_the_java_example_compiles_without_warnings(tmp_path):
    run("javac", "-Xlint:all", "-Werror", "-d", tmp_path, CHECKOUT / "examples/Orders.java")


def anchors_of(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


def test_links_lead_somewhere():
    broken = []
    for page in MANUAL:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors_of(target):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_files_that_are_named_exist():
    """Pages that the code names, and sources that the pages name."""
    folders = "bpf examples include mk packaging scripts tests user vmtest".split()
    named = run("grep", "-rIohE", r"\bdocs/[a-z/-]+\.md", *folders, cwd=CHECKOUT).stdout.split()
    for page in MANUAL:
        named += re.findall(rf"`((?:{'|'.join(folders)})/[\w./-]*)[` ]", page.read_text())
    assert not [name for name in named if not (CHECKOUT / name).exists()]
