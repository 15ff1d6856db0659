"""The agent on the whole machine, and the bare binary in a root that has nothing else."""

import shutil

from fleet import Agent
from guest import mounted
from harness import TRUESTACK, WORKLOADS, Recording, run


def test_the_agent_takes_the_whole_machine_by_default(scratch):
    agent = Agent(scratch / "folder")
    with agent.running("--interval", 1, "-F", 99):
        agent.wait_for_files(1)
        run(WORKLOADS / "chain-pie", 200)
    assert "Recording the whole machine" in agent.log()
    assert agent.samples() == agent.metrics()["samples_total"]
    assert Recording(agent.folder).leaves("chain-pie")["inner_hot"] >= 8
    assert Recording(agent.files()[-1]).events(type="MMAP", pid=1, synthesized=True)


def test_the_bare_binary_records_and_reports_in_an_empty_root(scratch):
    root = scratch / "empty"
    root.mkdir()
    shutil.copy(TRUESTACK, root)
    shutil.copy(WORKLOADS / "chain-static", root)
    with mounted(root / "proc", "-t", "proc", "proc"), mounted(root / "sys", "-t", "sysfs", "sys"):
        bare = (shutil.which("chroot"), root, "/truestack")
        run(*bare, "record", "--", "/chain-static", 100, env={})
        report = run(*bare, "report", env={}).stdout
    assert "inner_hot" in report, report
