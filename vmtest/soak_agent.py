"""The agent's long run, which scripts/soak-agent starts: churn, an outage and a crash.

All five language runtimes run throughout, each in a pod that is replaced again and again.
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
from guest import CGROUPS
from harness import CHECKOUT, WORKLOADS, Recording, run
from receiver import Receiver
from runtimes import LANGUAGES
from test_pod_names import TASKS, cgroup_of, id_of, in_pod

STEP_S = float(os.environ.get("SOAK_MINUTES", 30)) * 60 / 30
INTERVAL_S = 15
MB = 1e6
# Each with its argument: the milliseconds that it runs, of which Python counts only its CPU time.
RUNTIMES = {
    "python": ("/usr/bin/python3", LANGUAGES / "split.py", 4000),
    "java": ("/usr/bin/java", "-cp", CHECKOUT / "build/soak", "Split", 30000),
    "javascript": ("/usr/bin/node", LANGUAGES / "split.js", 20000),
    "ruby": ("/usr/bin/ruby", "--disable-gems", LANGUAGES / "split.rb", 20000),
    "php": ("/usr/bin/php", LANGUAGES / "split.php", 20000),
}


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


def replace_pods(language, stop, counts):
    while not stop.is_set():
        names = ("soak", f"{language}-{counts[language]}", "app")
        run(*in_pod(*names, "nice", *RUNTIMES[language]))
        (CGROUPS / cgroup_of(*names)).rmdir()
        (CGROUPS / cgroup_of(*names)).parent.rmdir()
        shutil.rmtree(TASKS / id_of("".join(names)))
        counts[language] += 1


def memory(pid):
    """Resident bytes now and at their peak, as `ps` counts them; and the BPF maps among them."""
    mappings = re.findall(r"^(\S+-\S+ .*)\n(?:.*\n)*?Rss: +(\d+) kB",
                          Path(f"/proc/{pid}/smaps").read_text(), re.M)
    ring = sum(int(size) for head, size in mappings if "bpf-map" in head) * 1024
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
    return sum(int(size) for _, size in mappings) * 1024, peak, ring


class Watch:
    def __init__(self):
        self.start, self.readings, self.peak = time.monotonic(), [], 0

    def until(self, step, process):
        while (now := (time.monotonic() - self.start) / STEP_S) < step:
            time.sleep(STEP_S / 4)
            resident, peak, self.maps = memory(process.pid)
            self.readings.append((now, resident))
            self.peak = max(self.peak, peak)
        descriptors = len(os.listdir(f"/proc/{process.pid}/fd"))
        print(f"{step:2}/30: {self.readings[-1][1] / MB:.1f} MB, {descriptors} descriptors",
              flush=True)

    def median(self, first, last):
        return statistics.median(size for step, size in self.readings if first <= step < last)


def compare(agent, receiver):
    """Returns the samples on disk and the repeats, if each interval arrived in full."""
    distinct = {(each.time_ns, str(each.labels)): each for each in receiver.profiles}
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
    jobs = [(churn, tmp_path), *((replace_pods, name) for name in RUNTIMES)]
    churners = [threading.Thread(target=job, args=(subject, stop, counts), daemon=True)
                for job, subject in jobs]
    with Receiver() as receiver:
        options = ("--interval", INTERVAL_S, "--push", receiver.url)
        with agent.running(*options, stop=signal.SIGKILL) as process:
            for churner in churners:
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
            assert all(churner.is_alive() for churner in churners)
            stop.set()
            wait_for(lambda: len(agent.files(".unsent")) <= 1, "the backlog to go out")
    metrics = agent.metrics()
    early, late = watch.median(15, 20), watch.median(25, 30)
    cpu_s = metrics["cpu_seconds_total"]
    print(agent.log(), f"{counts['rounds']} rounds of churn; {len(agent.files())} recordings, "
          f"{metrics['folder_bytes'] / MB:.2f} MB; {len(receiver.requests)} requests\n"
          f"memory: {early / MB:.1f} MB early, {late / MB:.1f} MB late, {watch.peak / MB:.1f} MB "
          f"at most, with {watch.maps / MB:.1f} MB of BPF maps\n"
          f"pods that ended: { {name: counts[name] for name in RUNTIMES} }\n"
          f"the second agent used {cpu_s:.0f} s of CPU time", sep="", flush=True)
    print("%d samples on disk and delivered; %d profiles came twice" % compare(agent, receiver))
    assert metrics["recovered_intervals_total"] == 1 and not agent.files(".unsent")
    assert len(agent.files()) >= 30 * STEP_S / INTERVAL_S - 4
    rows = Recording(agent.folder).rows("pod,dso")
    assert {row["pod"].split("-")[0] for row in rows
            if row["dso"] == f"[{row['pod'].split('-')[0]}]"} == set(RUNTIMES)
    assert watch.peak < 64 * MB
    # A short run is still warming up.
    assert late < early + 2 * MB or STEP_S < 60
