"""The man page and the completions know every command and option that --help lists."""

import functools
import re

import pytest
from harness import CHECKOUT, TRUESTACK, run, truestack
from screen import screen

OPTION = re.compile(r"(?<![\w-])(--[a-z][a-z-]*|-[A-Za-z])(?![\w-])")
SHELLS = {
    "bash": ("bash --norc", f". {CHECKOUT}/completions/truestack.bash; "
             "bind 'set show-all-if-ambiguous on'; bind 'set completion-query-items 0'"),
    "zsh": ("zsh -f", f"fpath=({CHECKOUT}/completions $fpath); autoload compinit; compinit -uD; "
            "unsetopt list_ambiguous auto_menu; bindkey -e; LISTMAX=999"),
}


@functools.cache
def help_of(command):
    return truestack(*command.split(), "--help").stdout


def entries(command, heading):
    section = help_of(command).split(f"\n{heading}:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", section, re.M)


def heads_of(command):
    return re.findall(r"^ {2,6}(-.*?)(?:  |$)", help_of(command), re.M)


def options_of(command):
    found = set(OPTION.findall(" ".join(heads_of(command))))
    assert "--help" in found
    return found


def test_two_spaces_set_an_option_apart_from_its_description():
    """The man page and the completions rely on that."""
    assert not [head for command in entries("", "Commands") for head in heads_of(command)
                if not re.fullmatch(r"(-[\w-]+( \S+)?(, |$))+", head)]


@pytest.fixture(scope="module")
def manual():
    """The text of each of the man page's sections, as groff prints it."""
    source = run(CHECKOUT / "man/make-page", TRUESTACK).stdout
    done = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n", stdin=None, input=source)
    assert not done.stderr
    _, *parts = re.split(r"^(?:   )?(\w[\w ]*)$", done.stdout, flags=re.M)
    return dict(zip(parts[::2], map(plain, parts[1::2])))


def plain(text):
    return " ".join(text.replace("`", "").split())


def test_the_man_page_has_each_commands_help(manual):
    for command in entries("", "Commands"):
        text = manual[command]
        for other in re.findall(r": as for (\w+)\.", text):
            text += manual[other]
        for line in help_of(command).replace("Usage:", "").splitlines():
            assert plain(line) in text, command
        assert f"truestack {command}" in manual["SYNOPSIS"]
    assert options_of("") == set(OPTION.findall(manual["COMMANDS"]))


def test_the_man_page_names_our_environment_variables(manual):
    names = {name for path in (CHECKOUT / "user").rglob("*.[ch]")
             for name in re.findall(r'"(TRUESTACK_[A-Z_]+)"', path.read_text())}
    assert names and names <= set(re.findall(r"\w+", manual["ENVIRONMENT"]))


@pytest.fixture(scope="module", params=SHELLS)
def complete(request):
    """Gives the screen after typing `truestack LINE` and Tab in a real shell."""
    shell, setup = SHELLS[request.param]
    with screen(shell, columns=200, rows=120) as terminal:
        (terminal.folder / "some file.data").touch()
        (terminal.folder / "some folder").mkdir()
        (terminal.folder / "bin").mkdir()
        (terminal.folder / "bin/truestack").symlink_to(TRUESTACK)
        terminal.type(f"PATH={terminal.folder}/bin:$PATH; {setup}")

        def press_tab(line):
            terminal.keys("C-u")
            terminal.type("clear")
            terminal.wait(lambda text: text.split() == ["ready$"])
            terminal.keys("-l", f"truestack {line}\t§")
            return terminal.press("", until="§")

        yield press_tab


def test_every_option_is_completed(complete):
    assert set(entries("", "Commands")) <= set(complete("").split())
    for command in ["", *entries("", "Commands")]:
        assert options_of(command) <= set(complete(f"{command} -").split()), command


@pytest.mark.parametrize("line, result", [
    ("rec", "record "), ("help di", "diff "), ("cache imp", "import "),
    ("record --mapp", "--mappings"), ("record --mappings tr", "tracepoints "),
    ("record -e page", "page-faults "), ("record --user roo", "root "),
    ("record -F 9 -- truest", "-- truestack "), ("doctor --mappings ", "tracepoints "),
    ("report --format=j", "--format=json "), ("report -s comm,cg", "comm,cgroup"),
    ("export --format sp", "speedscope "), ("diff --normalize du", "duration "),
    ("top --view th", "threads "), ("report -i some\\ fi", "some\\ file.data "),
    ("diff x some\\ fi", "some\\ file.data "), ("agent --dir som", "some\\ folder/"),
    ("record -F som", "-F som§"),
])
def test_values_are_completed(complete, line, result):
    assert result in complete(line)
