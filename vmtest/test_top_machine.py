"""`truestack top` without a target."""

from harness import WORKLOADS, run
from screen import row_of, screen


def test_the_whole_machine_with_a_process_that_has_exited():
    with screen() as terminal:
        terminal.start_top("--view", "processes", "--window", 600, until="CPUs busy")
        run(WORKLOADS / "chain-pie", 400)
        text = terminal.wait(lambda text: "exited" in (row_of(text, "chain-pie") or []))
        assert "the whole machine" in text and " idle" in text
        text = terminal.press("/", "chain-pie", "Enter", "Enter", until="In: chain-pie")
        assert row_of(text, "inner_hot") and row_of(text, "side_hot")
        terminal.keys("q")
        terminal.assert_restored(0)
