"""The agent's long run, which scripts/soak-agent starts: churn, an outage and a crash.

In thirtieths of the run: the receiver is down from 8 to 13, and the agent is killed at 10 and
started again. Memory is judged on the second agent, from 15 to the end.
"""

import itertools
import os
import re
import shutil
import signal
import statistics
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

from fleet import Agent, start_of, wait_for
from harness import WORKLOADS, Recording, run
from receiver import Receiver

STEP_S = float(os.environ.get("SOAK_MINUTES", 30)) * 60 / 30
INTERVAL_S = 15
MB = 1e6


def churn(folder, stop, counts):
    """Each round runs a new file in a new cgroup, and a pipeline of short processes."""
    for number in itertools.count():
        if stop.wait(0.6):
            return
        program = shutil.copy(WORKLOADS / "chain-pie", folder / f"job{number}")
        group = Path(f"/sys/fs/cgroup/soak.slice/run-{number}.scope")
        if number % 2:
            group = group.with_name(f"batch{number % 10}.service")
        group.mkdir(parents=True)
        subprocess.check_call(["busybox", "sh", "-c", f"echo $$ >{group}/cgroup.procs; "
                               f"busybox seq 100 | busybox wc >/dev/null; exec {program} 60"])
        group.rmdir()
        os.unlink(program)
        counts["rounds"] += 1


def memory(pid):
    """Resident bytes now and at their peak, without the BPF maps, of which the ring is one."""
    mappings = re.findall(r"^(\S+-\S+ .*)\n(?:.*\n)*?Rss: +(\d+) kB",
                          Path(f"/proc/{pid}/smaps").read_text(), re.M)
    ring = sum(int(size) for head, size in mappings if "bpf-map" in head) * 1024
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
    return sum(int(size) for _, size in mappings) * 1024 - ring, peak - ring


class Watch:
    def __init__(self):
        self.start, self.readings, self.peak = time.monotonic(), [], 0

    def until(self, step, process):
        while (now := (time.monotonic() - self.start) / STEP_S) < step:
            time.sleep(STEP_S / 4)
            resident, peak = memory(process.pid)
            self.readings.append((now, resident))
            self.peak = max(self.peak, peak)
        descriptors = len(os.listdir(f"/proc/{process.pid}/fd"))
        print(f"{step:2}/30: {self.readings[-1][1] / MB:.1f} MB, {descriptors} descriptors",
              flush=True)

    def median(self, first, last):
        return statistics.median(size for step, size in self.readings if first <= step < last)


def compare(agent, receiver):
    """Returns the samples on disk and the repeats, if each interval arrived in full."""
    distinct = {(each.time_ns, each.labels["service_name"]): each for each in receiver.profiles}
    arrived = Counter()
    for (time_ns, _), profile in distinct.items():
        arrived[time_ns // 10**6] += profile.stacks.total()
    stored = Counter()
    for path in agent.files():
        stats = Recording(path).stats()
        assert stats["finished"], path
        stored[round(start_of(path) * 1000)] = stats["samples"]
    assert arrived == stored
    return stored.total(), len(receiver.profiles) - len(distinct)


def test_long_run(tmp_path):
    run("ip", "link", "set", "lo", "up")
    agent, stop, counts = Agent(tmp_path / "folder"), threading.Event(), Counter()
    churner = threading.Thread(target=churn, args=(tmp_path, stop, counts), daemon=True)
    with Receiver() as receiver:
        options = ("--interval", INTERVAL_S, "--push", receiver.url)
        with agent.running(*options, stop=signal.SIGKILL) as process:
            churner.start()
            watch = Watch()
            for step in (2, 4, 6, 8):
                watch.until(step, process)
            receiver.stop()
            watch.until(10, process)
        print(agent.log(), f"{len(agent.files('.unsent'))} recordings wait", sep="")
        with agent.running(*options) as process:
            watch.until(13, process)
            receiver.start()
            for step in (15, 18, 21, 24, 27, 30):
                watch.until(step, process)
            assert churner.is_alive()
            stop.set()
            wait_for(lambda: len(agent.files(".unsent")) <= 1, "the backlog to go out")
    metrics = agent.metrics()
    early, late = watch.median(15, 20), watch.median(25, 30)
    cpu_s = metrics["cpu_seconds_total"]
    print(agent.log(), f"{counts['rounds']} rounds of churn; {len(agent.files())} recordings, "
          f"{metrics['folder_bytes'] / MB:.2f} MB; {len(receiver.requests)} requests\n"
          f"memory: {early / MB:.1f} MB early, {late / MB:.1f} MB late, {watch.peak / MB:.1f} MB "
          f"at most\nthe second agent used {cpu_s:.0f} s of CPU time", sep="", flush=True)
    print("%d samples on disk and delivered; %d profiles came twice" % compare(agent, receiver))
    assert metrics["recovered_intervals_total"] == 1 and not agent.files(".unsent")
    assert len(agent.files()) >= 30 * STEP_S / INTERVAL_S - 4
    assert watch.peak < 100 * MB and late < early + 2 * MB
