"""The commands that perf's users type."""

import pytest
from harness import record, truestack
from screen import row_of, screen


@pytest.mark.parametrize("filters", [[], ["--dso", "chain-pie", "--time", "+0.1,"]])
def test_script_is_the_export_of_that_name(chain, filters):
    text = chain.read("script", *filters)
    assert "inner_hot" in text and text == chain.read("export", "--format", "script", *filters)


@pytest.mark.parametrize("args, advice", [
    (["stat", "ls"], "truestack record -e EVENT"),
    (["help", "sched"], "truestack record --wall"),
    (["reprot"], "did you mean report?"),
    (["script", "-F", "ip,sym"], "leave out -F"),
    (["script", "--pid", "x"], "truestack script --help"),
])
def test_what_is_missing_says_what_to_type(args, advice):
    assert advice in truestack(*args, status=2).stderr


def test_top_shows_hits_as_report_does(data):
    recording = record(data, "-e", "syscalls:sys_enter_write", "-c", 10, "--", "dd", "if=/dev/zero",
                       "of=/dev/null", "bs=1", "count=1000", "status=none")
    row, = recording.rows("comm")
    assert row["period"] == 10 * row["samples"]
    with screen() as terminal:
        text = terminal.start_top("-i", data, "--view", "processes", until="dd")
        assert f"{row['period']} hits" in text and row_of(text, "dd")[1] == str(row["period"])
