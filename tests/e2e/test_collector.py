"""OTLP against the OpenTelemetry Collector's own receiver."""

import signal
import time

import pytest
from composed import export, inlined, random_samples, story
from fleet import ENVIRONMENT, wait_for
from harness import WORKLOADS, Recording, background, run
from otlp import OTLP_PATH, PROTOBUF, QUIET, Collector, decode, leave_unsent, one_sample, totals
from receiver import assert_all_delivered

pytestmark = pytest.mark.peers


@pytest.fixture
def collector(tmp_path):
    return Collector(tmp_path / "decoded")


@pytest.mark.parametrize("recording", [story, inlined])
def test_the_receiver_reads_an_export_as_the_quick_tests_do(collector, tmp_path, recording):
    path = export(recording(), tmp_path / "a.otlp")
    with collector.running():
        run("curl", "--fail", "-H", f"Content-Type: {PROTOBUF}", "--data-binary", f"@{path}",
            collector.url + OTLP_PATH, env=ENVIRONMENT)
    assert collector.profiles == decode(path.read_bytes()) != []


def test_every_sample_arrives_once_through_outages_and_restarts(agent, collector):
    def wait_for_more(count=3):
        agent.wait_for_files(len(agent.files()) + count)

    def wait_for_delivery():
        wait_for_more()
        wait_for(lambda: len(agent.files(".unsent")) <= 2, "the backlog to go out")

    with background(WORKLOADS / "chain-pie", 1000000) as work:
        options = ("--otlp", collector.url, "--interval", 0.2, "-F", 499, "--off-cpu", "-p",
                   work.pid)
        with agent.running(*options, stop=signal.SIGKILL):
            with collector.running():
                wait_for_delivery()
            wait_for_more()
        with agent.running(*options):
            wait_for_more()
            with collector.running():
                wait_for_delivery()
            wait_for_more()
        assert agent.files(".unsent")
        with collector.running(), agent.running(*options):
            wait_for_delivery()
    assert not agent.files(".unsent")
    stored = Recording(agent.folder).stacks(None, "--event", "cpu-clock")
    samples = collector.profiles
    assert totals(samples).total() == sum(stack.samples for stack in stored) > 0
    assert totals(samples, lambda sample: sample.names[-1])["inner_hot"] == sum(
        stack.samples for stack in stored if (stack.user + stack.kernel)[-1] == "inner_hot") > 0
    ids = [profile.profile_id for request in collector.requests()
           for group in request.resource_profiles for profile in group.scope_profiles[0].profiles]
    assert len(set(ids)) == len(ids)


def test_an_interval_of_several_requests_arrives_whole(agent, collector):
    recording = leave_unsent(agent, random_samples(6000, seed=2))
    with collector.running():
        agent.run("--otlp", collector.url, *QUIET)
    assert len(collector.requests()) > 1
    assert totals(each for each in collector.profiles if each.attributes["host.name"] == "box") == {
        tuple(stack.user): 1 for stack in recording.stacks()}


def test_a_full_queue_is_waited_for_as_long_as_the_collector_asks(agent, collector):
    leave_unsent(agent, one_sample())
    started = time.monotonic()
    with collector.running(), background("sleep", 1000) as idle:
        collector.flag("busy").touch()
        with agent.running("--otlp", collector.url, "-p", idle.pid):
            wait_for(lambda: "HTTP 503 the queue is full" in agent.log(), "the refusal")
            collector.flag("busy").unlink()
    assert time.monotonic() - started >= 2
    assert_all_delivered(agent, collector)


def test_a_broken_pipeline_and_a_wrong_path_lose_nothing(agent, collector):
    leave_unsent(agent, one_sample())
    with collector.running():
        collector.flag("broken").touch()
        assert "HTTP 500" in agent.run("--otlp", collector.url, *QUIET)
        collector.flag("broken").unlink()
        assert "HTTP 404" in agent.run("--otlp", collector.url + "/wrong", *QUIET)
        agent.run("--otlp", collector.url, *QUIET, env={"OTEL_EXPORTER_OTLP_COMPRESSION": "none"})
    assert_all_delivered(agent, collector)
