"""The guides that record a cgroup or the whole machine."""

from pathlib import Path

import pytest
from guides import PAGES, follow, readers_shell, steps_of
from harness import run
from otlp import OtlpReceiver
from receiver import Receiver

pytestmark = pytest.mark.peers

SERVICE = Path("/sys/fs/cgroup/system.slice/shop.service")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(step.needs_the_vm() for step in steps_of(page))],
    ids=lambda page: page.stem)
def test_the_page_can_be_followed(page):
    """What the reader starts runs as shop.service, and both kinds of server are listening."""
    pyroscope, collector = Receiver(), OtlpReceiver()
    pyroscope.port, collector.port = 4040, 4318
    run("ip", "link", "set", "lo", "up")
    SERVICE.mkdir(parents=True, exist_ok=True)
    with pyroscope, collector, readers_shell() as terminal:
        (SERVICE / "cgroup.procs").write_text(terminal.ask("pane_pid"))
        follow(terminal, steps_of(page))
    for server in pyroscope, collector:
        assert (server.samples() > 0) == (f"localhost:{server.port}" in page.read_text())
