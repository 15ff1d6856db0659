"""Reads OTLP profiles, and receives them on loopback, with a stand-in or the real Collector."""

import contextlib
import functools
import gzip
import json
import re
import shutil
import socket
import subprocess
from collections import Counter
from typing import NamedTuple

from composed import MS, compose, scratch
from google.protobuf import json_format
from harness import CHECKOUT, TIME_LIMIT_S, run, waiting
from receiver import Receiver, message_types, require
from runtimes import from_conda

OTLP_PATH = "/v1development/profiles"
PROTOBUF = "application/x-protobuf"
CPU = "samples/count"
# An agent that sends its backlog and ends, with no samples of its own.
QUIET = ("-F", 1, "--", "true")


class Frame(NamedTuple):
    name: str
    file: str
    line: int
    start_line: int
    inlined: bool
    type: str
    object: str
    offset: int
    build_id: str


class Sample(NamedTuple):
    type: str
    value: int
    frames: tuple  # from the root
    attributes: dict  # of the resource, the profile and the sample
    period: tuple
    time_ns: int
    duration_ns: int

    @property
    def names(self):
        return tuple(frame.name for frame in self.frames)


def message(name, **fields):
    return message_types()[f"otlp.{name}"](**fields)


class Tables:
    """Checks the dictionary's rules as it resolves indices."""

    def __init__(self, tables):
        self.tables, self.text = tables, list(tables.string_table)
        assert self.text[0] == "" and len(set(self.text)) == len(self.text)
        for table in (tables.mapping_table, tables.location_table, tables.function_table,
                      tables.attribute_table, tables.stack_table):
            assert table[0].SerializeToString() in (b"", b"\x12\0")  # nothing, or an empty value
        assert len(tables.link_table) == 1
        self.frames = [self.frames_at(place) for place in tables.location_table]

    def plain(self, value):
        if value.HasField("array_value"):
            return [self.plain(item) for item in value.array_value.values]
        if value.HasField("string_value_strindex"):
            return self.text[value.string_value_strindex]
        return getattr(value, value.WhichOneof("value"))

    def attributes(self, owner):
        pairs = [self.tables.attribute_table[index] for index in owner.attribute_indices]
        result = {self.text[pair.key_strindex]: self.plain(pair.value) for pair in pairs}
        assert len(result) == len(pairs)
        return result

    def frames_at(self, place):
        mapping = self.tables.mapping_table[place.mapping_index]
        assert not place.mapping_index or \
            mapping.memory_start <= place.address < mapping.memory_limit
        where = (self.attributes(place).get("profile.frame.type"),
                 self.text[mapping.filename_strindex],
                 place.address - mapping.memory_start + mapping.file_offset,
                 self.attributes(mapping).get("process.executable.build_id.gnu"))
        functions = [(self.tables.function_table[line.function_index], line.line)
                     for line in reversed(place.lines)]
        return [Frame(self.text[function.name_strindex], self.text[function.filename_strindex],
                      line, function.start_line, depth > 0, *where)
                for depth, (function, line) in enumerate(functions)]

    def type(self, kind):
        return f"{self.text[kind.type_strindex]}/{self.text[kind.unit_strindex]}"

    def samples(self, profile, resource):
        for sample in profile.samples:
            (value,) = sample.values
            places = reversed(self.tables.stack_table[sample.stack_index].location_indices)
            yield Sample(self.type(profile.sample_type), value,
                         tuple(frame for place in places for frame in self.frames[place]),
                         {**resource, **self.attributes(profile), **self.attributes(sample)},
                         (profile.period, self.type(profile.period_type)),
                         profile.time_unix_nano, profile.duration_nano)


def samples_of(request):
    tables, samples = Tables(request.dictionary), []
    for group in request.resource_profiles:
        resource = {pair.key or tables.text[pair.key_strindex]: tables.plain(pair.value)
                    for pair in group.resource.attributes}
        (scope,) = group.scope_profiles
        assert scope.scope.name == "truestack" and len(resource) == len(group.resource.attributes)
        for profile in scope.profiles:
            assert any(profile.profile_id)
            samples += tables.samples(profile, resource)
    return samples


def decode(body):
    return samples_of(message("Request").FromString(body))


def totals(samples, key=lambda sample: sample.names, of=CPU):
    result = Counter()
    for sample in samples:
        if sample.type == of:
            result[key(sample)] += sample.value
    return result


def leave_unsent(agent, events):
    """Puts an interval in the folder, as an earlier agent would have left it."""
    agent.folder.mkdir()
    path = agent.folder / "20231114T221320.000Z-box.data"
    path.with_suffix(".unsent").touch()
    return compose(path, events)


def one_sample(*place):
    return [(1, 7, 7, "cpu-clock", MS, "app", "app:main", *place)]


class OtlpReceiver(Receiver):
    """Its `profiles` are samples. `answer` is the body of a success."""

    path, content_type, max_size = OTLP_PATH, PROTOBUF, 20 << 20

    def take(self, headers, body):
        body = gzip.decompress(body) if headers["Content-Encoding"] == "gzip" else body
        require(len(body) <= self.max_size, "too large", 413)
        self.profiles += decode(body)

    def explain(self, text):
        return PROTOBUF, message("Status", code=3, message=text).SerializeToString()

    def samples(self):
        return totals(self.profiles).total()


@functools.cache
def build_collector():
    """Go writes what it resolves beside the source, so this works on a copy."""
    folder = shutil.copytree(CHECKOUT / "tests/fixtures/agent/collector", scratch() / "collector")
    needed = re.search(r"^go 1\.(\d+)", (folder / "go.mod").read_text(), re.M)[1]
    found = shutil.which("go") and re.search(r"go1\.(\d+)", run("go", "version").stdout)
    is_new_enough = found and int(found[1]) >= int(needed)
    go = "go" if is_new_enough else from_conda("go-nocgo", f"1.{needed}") / "bin/go"
    for command in ("build", "vet"):
        subprocess.run([go, command, "-mod=mod", "."], cwd=folder, check=True)
    return folder / "collector"


class Collector:
    """The real receiver. It keeps its port, and what it has decoded, from one run to the next."""

    def __init__(self, path):
        self.path, self.program = path, build_collector()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url = f"http://{self.address}"

    @contextlib.contextmanager
    def running(self):
        with waiting(self.program, self.address, self.path) as process:
            yield
            process.terminate()
            assert process.wait(TIME_LIMIT_S) == 0

    def flag(self, state):
        """While this file exists, the pipeline is `busy` or `broken`."""
        return self.path.with_name(f"{self.path.name}.{state}")

    def requests(self):
        return [json_format.ParseDict(json.loads(line), message("Request"))
                for line in self.path.read_text().split("\n")[:-1]]

    @property
    def profiles(self):
        return [sample for request in self.requests() for sample in samples_of(request)]

    def samples(self):
        return totals(self.profiles).total()
