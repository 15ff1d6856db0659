"""The agent's folder: its seams, its bound, a crash, and reading it back by the time of day."""

import contextlib
import json
import os
import resource
import shutil
import signal
import time
from collections import Counter

import pytest
from fleet import Agent, start_of, wait_for
from harness import WORKLOADS, Recording, background, total, truestack

FOREVER = (WORKLOADS / "chain-pie", 1000000)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """1.2 s of CPU time in intervals of 0.25 s."""
    result = Agent(tmp_path_factory.mktemp("agent") / "new" / "folder")
    result.run("--interval", 0.25, "-F", 499, "--", WORKLOADS / "chain-pie", 800)
    return result


@pytest.fixture(scope="module")
def later(finished):
    """The second recording that has samples."""
    return [each for each in map(Recording, finished.files()) if each.stats()["samples"]][1]


def test_every_sample_is_in_exactly_one_file(finished):
    stats = [Recording(path).stats() for path in finished.files()]
    assert len(stats) >= 4 and all(each["finished"] for each in stats)
    assert sum(each["samples"] for each in stats) == finished.metrics()["samples_total"]
    assert finished.samples() == pytest.approx(1.2 * 499, rel=0.25)
    for one, following in zip(stats, stats[1:]):
        assert one["start_ns"] + one["duration_ns"] == following["start_ns"]
    assert {path.suffix for path in finished.folder.iterdir()} == {".data", ".prom"}


def test_a_later_file_stands_alone(later):
    kinds = [event["type"] for event in later.events(synthesized=True)]
    assert kinds[:3] == ["FORK", "COMM", "MMAP"]
    assert later.events(type="MMAP", path=str(WORKLOADS / "chain-pie"))
    assert "chain-pie 800" in later.read("report", "--tasks")
    assert later.stats()["truncated_stacks"] == 0
    assert {"inner_hot", "side_hot"} & set(later.leaves("chain-pie"))


def test_a_folder_reads_as_the_sum_of_its_files(finished):
    parts = Counter()
    for path in finished.files():
        parts.update(Recording(path).leaves("chain-pie"))
    whole = Recording(finished.folder)
    assert whole.leaves("chain-pie") == parts
    listed = truestack("export", "--format", "folded", "-i", *finished.files()).stdout
    assert listed == whole.read("export", "--format", "folded")
    tasks = json.loads(whole.read("report", "--tasks", "--format", "json"))["tasks"]
    assert [task["samples"] for task in tasks] == [finished.samples()]


def test_since_and_until_split_a_folder(finished, later):
    def samples(path, *args):
        return json.loads(Recording(path).read("report", "--format", "json", *args))["samples"]

    middle = f"@{start_of(later.path) + 0.1:.3f}"
    before, after = (samples(finished.folder, flag, middle) for flag in ("--until", "--since"))
    assert before and after and before + after == finished.samples()
    assert samples(f"{finished.folder}@..{middle}") == before
    assert samples(finished.folder, "--since", "1 hour ago") == before + after
    assert samples(finished.folder, "--until", "1 hour ago") == 0


def test_the_health_file_agrees_with_the_recordings(finished):
    metrics, stats = finished.metrics(), Recording(finished.folder).stats()
    assert metrics["whole_stacks_total"] == stats["whole_stacks"]
    assert metrics["lost_samples_total"] == stats["lost_samples"]
    assert metrics["whole_stack_ratio"] > 0.9
    assert metrics["intervals_total"] == len(finished.files())
    assert metrics["folder_bytes"] == sum(path.stat().st_size for path in finished.files())
    assert 0 < metrics["anonymous_memory_bytes"] < metrics["resident_memory_bytes"]
    assert metrics["cpu_seconds_total"] > 0
    assert (finished.folder / "truestack.prom").stat().st_mode & 0o777 == 0o644
    assert {path.stat().st_mode & 0o777 for path in finished.files()} == {0o600}


def test_the_default_rate_is_low_and_the_status_is_the_commands(agent):
    assert "19 Hz" in agent.run("--", "sh", "-c", "exit 7", status=7)


def test_max_size_removes_the_oldest_and_nothing_else(agent):
    agent.folder.mkdir()
    (agent.folder / "mine.data").write_bytes(bytes(100000))
    with background(*FOREVER) as work, \
            agent.running("--interval", 0.1, "--max-size", "12K", "-F", 499, "-p", work.pid):
        wait_for(lambda: agent.files("Z-*.data"), "a recording")
        first = agent.files()[0]
        wait_for(lambda: agent.metrics()["removed_intervals_total"] >= 3
                 if agent.files(".prom") else False, "removals")
    assert not first.exists() and (agent.folder / "mine.data").exists()
    (agent.folder / "mine.data").unlink()
    assert len(agent.files()) > 1
    assert sum(path.stat().st_size for path in agent.folder.iterdir()) <= 12 * 1024
    stats = [Recording(path).stats() for path in agent.files()]
    assert all(a["start_ns"] + a["duration_ns"] == b["start_ns"] for a, b in zip(stats, stats[1:]))


def test_kill_9_costs_only_the_last_moment(agent):
    def open_samples():
        with contextlib.suppress(IndexError):
            return total(Recording(agent.files(".part")[0]).stacks())

    with background(*FOREVER) as work:
        with agent.running("-F", 499, "-p", work.pid, stop=signal.SIGKILL):
            wait_for(open_samples, "samples on disk")
            assert "another agent is using" in agent.run("--", "true", status=1)
    left, before = agent.files(".part")[0], agent.samples()
    assert "Recovered" in agent.run("--", "true")
    recovered = Recording(left.with_suffix(""))
    assert recovered.stats()["finished"] and recovered.stats()["samples"] == before > 0
    assert not agent.files(".part") and agent.metrics()["recovered_intervals_total"] == 1


def test_a_failing_disk_is_survived_and_counted(agent):
    def limit(size):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with background(*FOREVER) as work, \
            agent.running("--interval", 0.2, "-F", 499, "-p", work.pid, status=1) as process:
        agent.wait_for_files(1)
        limit(200)
        wait_for(lambda: not any(time.sleep(0.05) or agent.files(".part") for _ in range(8)),
                 "two intervals without a file")
        limit(resource.RLIM_INFINITY)
        agent.wait_for_files(len(agent.files()) + 2)
    metrics = agent.metrics()
    assert metrics["failed_intervals_total"] and metrics["unwritten_samples_total"]
    assert agent.samples() + metrics["unwritten_samples_total"] == metrics["samples_total"]


def test_planted_links_and_fifos_are_left_alone(agent, finished, tmp_path):
    shutil.copytree(finished.folder, agent.folder)
    precious = tmp_path / "precious"
    precious.write_text("precious")
    for name in ("truestack.prom.tmp", "20200101T000000.000Z-x.data.part"):
        (agent.folder / name).symlink_to(precious)
    for name in ("20200102T000000.000Z-x.data.part", "pipe.data"):
        os.mkfifo(agent.folder / name)
    (agent.folder / "link.data").symlink_to(finished.files()[0])
    assert agent.samples() == finished.samples()
    agent.run("--", "true")
    assert precious.read_text() == "precious"


@pytest.mark.parametrize("args, message", [
    (("--interval", "0"), "--interval takes"),
    (("--max-size", "lots"), "--max-size takes"),
    (("--label", "a.b=c"), "a name has letters"),
    (("--label", "a=1", "--label", "a=2"), "given twice"),
    (("--push", "127.0.0.1:4040"), "must be like http"),
    (("--push-tenant", "a"), "need --push URL"),
    (("--push-tenant", "a\nb: c"), "bad --push-tenant"),
])
def test_wrong_usage_is_explained(agent, args, message):
    assert message in agent.run(*args, "--", "true", status=2)
    assert not agent.folder.exists()


def test_an_unusable_folder_stops_it_before_the_command_runs(agent, tmp_path):
    agent.folder.write_text("")
    assert "--dir" in agent.run("--", "touch", tmp_path / "ran", status=1)
    assert not (tmp_path / "ran").exists()
