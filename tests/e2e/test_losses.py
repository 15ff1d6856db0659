"""What was not sampled, written or read is counted, and costs nothing else."""

import json
import resource

import pytest
from fleet import Agent, wait_for
from harness import WORKLOADS, Recording, background, record_argv, run, truestack


@pytest.mark.parametrize("hz, options", [(999, ()), (500, ("-F", 500)), (2000, ("-F", 1000))])
def test_work_in_step_with_the_clock_is_sampled_like_any_other(data, hz, options):
    cpu_ms = int(run(*record_argv(data, *options, "--", WORKLOADS / "periodic", hz)).stdout)
    sampled_ms = Recording(data).stats()["samples"] * 1000 / (options[1] if options else hz)
    assert cpu_ms / 2 < sampled_ms < cpu_ms * 2


def test_readers_of_the_folder_count_what_the_agent_could_not_write(tmp_path):
    agent = Agent(tmp_path / "folder")
    with background(WORKLOADS / "chain-pie", 1000000) as work, \
            agent.running("--interval", 0.2, "-F", 499, "-p", work.pid, status=1) as process:
        agent.wait_for_files(1)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        run("sleep", 1)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        wait_for(lambda: Recording(agent.folder).stats()["lost_samples"], "the loss to show")
    stats = Recording(agent.folder).stats()
    metrics = agent.metrics()
    assert stats["losses"]["samples_unwritten"] == metrics["unwritten_samples_total"] > 0
    # A sample that the kernel could not put in the ring is lost, but was never the agent's.
    assert stats["samples"] + stats["lost_samples"] == \
        metrics["samples_total"] + metrics["lost_samples_total"], stats["losses"]


def test_bad_file_in_a_folder_costs_only_itself(chain, tmp_path):
    (tmp_path / "good.data").write_bytes(chain.path.read_bytes())
    (tmp_path / "bad.data").write_bytes(bytes(4096))
    done = truestack("report", "-i", tmp_path, "--stats", "--format", "json")
    assert json.loads(done.stdout)["samples"] == chain.stats()["samples"]
    assert "bad.data is not a recording" in done.stderr and "error" not in done.stderr
    truestack("report", "-i", tmp_path / "bad.data", "-i", tmp_path / "good.data", status=1)
