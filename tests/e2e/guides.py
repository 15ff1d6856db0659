"""Follows a page of the manual in a real terminal, as its reader would."""

import contextlib
import re
from typing import NamedTuple

from harness import CHECKOUT, IN_VM, TRUESTACK
from screen import screen

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs/guides").glob("*.md"))]
# What differs from run to run: a number or an address, with its unit.
FIGURE = r"[-+]?\b(?:0x)?[0-9a-f]*\d[0-9a-f.]*(?: (?:[mµ]?s|[KMG]iB|bytes)\b)?"
# The key that leaves a command which would run until then.
EXITS = {r"truestack top\b": "q", r"truestack view\b|--view\b": "C-c"}
# The tests are root already, and outside the VM they load no fentry programs.
PROGRAMS = {
    "sudo": 'exec "$@"' if IN_VM else 'exec "$1" "$2" --mappings tracepoints "${@:3}"',
    "truestack": f'exec {TRUESTACK} "$@"',
}


def shape_of(line):
    """Without its figures, and without its leading shares, which are blank when they are zero."""
    return re.sub(r"^(#% )+", "", " ".join(re.sub(FIGURE, "#", line).split()))


class Step(NamedTuple):
    command: str
    shown: list

    def needs_the_vm(self):
        """Whether it samples more than the processes that it was given."""
        words = self.command.split()
        options = set(words[:words.index("--")] if "--" in words else words)
        is_narrow = "--" in words or {"-p", "-i"} & options
        return bool({"record", "top", "agent"} & options and
                    (not is_narrow or {"-a", "-C", "-G"} & options))

    def missing_from(self, output):
        """The shown lines that the output lacks. `...` stands for anything."""
        lines = [shape_of(line) for line in output.splitlines()]

        def appears(shown):
            pattern = ".*".join(map(re.escape, shape_of(shown).split("...")))
            return any(re.fullmatch(pattern, line) for line in lines)

        return [shown for shown in self.shown if shown.strip(". ") and not appears(shown)]


def steps_of(page):
    blocks = re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S)
    texts = re.split(r"^\$ ", re.sub(r" \\\n +", " ", "".join(blocks)), flags=re.M)[1:]
    return [Step(command, shown) for command, *shown in map(str.splitlines, texts)]


@contextlib.contextmanager
def readers_shell():
    """bash in an empty folder with the examples. Its prompt is [COMMAND NUMBER:STATUS]."""
    with screen("bash --norc", columns=120, rows=50) as terminal:
        folder = terminal.folder
        (folder / "examples").symlink_to(CHECKOUT / "examples")
        (folder / "bin").mkdir()
        for name, script in PROGRAMS.items():
            (folder / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
            (folder / "bin" / name).chmod(0o755)
        terminal.type("unset HISTFILE ${!SUDO_*} ${!http*} ${!HTTP*} DISPLAY WAYLAND_DISPLAY; "
                      f"export PATH={folder}/bin:/usr/bin:/bin PAGER=; PS1='[\\#:$?] '")
        terminal.wait("[2:0]")
        yield terminal


def run_step(terminal, step, number):
    """Gives what the command showed, and its exit status."""
    def shown(*options):
        text = terminal.text("-J", *options)
        return re.split(rf"\[{number}:\d+\] .*\n", text)[-1].split(f"[{number + 1}:")[0]

    terminal.type(step.command)
    output = None
    for pattern, key in EXITS.items():
        if re.search(pattern, step.command):
            assert step.shown, f"nothing tells when to leave `{step.command}`"
            terminal.wait(lambda text: f"[{number + 1}:" in text or not step.missing_from(shown()))
            output = shown()
            terminal.keys(key)
    prompt = re.compile(rf"\[{number + 1}:(\d+)\]")
    status = int(prompt.search(terminal.wait(prompt.search))[1])
    return output or shown("-S", "-"), status


def follow(terminal, steps):
    """Only a command whose status the page goes on to print may fail."""
    for number, (step, following) in enumerate(zip(steps, [*steps[1:], Step("", [])]), 2):
        output, status = run_step(terminal, step, number)
        print(f"$ {step.command}\n{output}", end="")
        assert status == 0 or following.command == "echo $?", step.command
        assert not step.missing_from(output), step.command
        if step.command == "echo $?":
            assert output.split() == step.shown
