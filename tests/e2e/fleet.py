"""Runs `truestack agent`, and looks into its folder."""

import contextlib
import os
import signal
import time
from datetime import datetime, timezone

from harness import IN_VM, TIME_LIMIT_S, TRUESTACK, Recording, background, run
from prometheus_client.parser import text_string_to_metric_families

# curl must go straight to the receiver, whatever proxy or Collector this machine has.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if "proxy" not in name.lower() and not name.startswith("OTEL_")}


def wait_for(condition, what):
    deadline = time.monotonic() + TIME_LIMIT_S
    while not condition():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.05)


class Agent:
    def __init__(self, folder):
        self.folder, self.log_path = folder, folder.with_suffix(".log")

    def argv(self, *args):
        assert IN_VM or "--" in args or "-p" in args, "only the VM may be recorded whole"
        source = () if IN_VM else ("--mappings", "tracepoints")
        return [TRUESTACK, "agent", "--dir", self.folder, *source, *args]

    def run(self, *args, env=(), **options):
        """Until the command ends. Returns what the agent printed."""
        return run(*self.argv(*args), env={**ENVIRONMENT, **dict(env)}, **options).stderr

    @contextlib.contextmanager
    def running(self, *args, stop=signal.SIGTERM, env=(), status=0):
        env = {**ENVIRONMENT, **dict(env)}
        with self.log_path.open("w") as log, \
                background(*self.argv(*args), stderr=log, env=env) as agent:
            wait_for(lambda: "Recording" in self.log() or agent.poll() is not None, "the start")
            assert agent.poll() is None, self.log()
            yield agent
            agent.send_signal(stop)
            expected = -stop if stop == signal.SIGKILL else status
            assert agent.wait(TIME_LIMIT_S) == expected, self.log()

    def log(self):
        return self.log_path.read_text()

    def files(self, suffix=".data"):
        return sorted(self.folder.glob(f"*{suffix}"))

    def wait_for_files(self, count):
        wait_for(lambda: len(self.files()) >= count, f"{count} recordings")

    def samples(self):
        return Recording(self.folder).stats()["samples"]

    def metrics(self):
        """By name without the prefix; one with a label is `name:value`."""
        families = text_string_to_metric_families((self.folder / "truestack.prom").read_text())
        return {":".join([sample.name.removeprefix("truestack_"), *sample.labels.values()]):
                sample.value for family in families for sample in family.samples}


def start_of(path):
    """Of the interval, by its file's name, in seconds since 1970."""
    start = datetime.strptime(path.name.split("-")[0], "%Y%m%dT%H%M%S.%fZ")
    return start.replace(tzinfo=timezone.utc).timestamp()
