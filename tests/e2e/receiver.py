"""Stands in for Pyroscope on loopback, with the rules and the default limits of its distributor.

Requests are decoded by Google's protobuf library, against the profile.proto that comes with pprof.
"""

import functools
import gzip
import http.server
import json
import re
import ssl
import subprocess
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from google.protobuf import descriptor_pb2, message, message_factory
from harness import CHECKOUT, run

PPROF = Path("/usr/share/gocode/src/github.com/google/pprof/proto")
PUSH_PATH = "/push.v1.PusherService/Push"
MAX_PROFILE_BYTES, MAX_BURST_BYTES, MAX_STACKS, MAX_LABELS = 4 << 20, 2 << 20, 16000, 30
MAX_AGE_S, MAX_FUTURE_S = 3600, 600


@functools.cache
def message_types():
    with tempfile.NamedTemporaryFile() as compiled:
        subprocess.check_call(["protoc", f"-I{PPROF}", f"-I{CHECKOUT}/tests/fixtures/agent",
                               "-o", compiled.name, "profile.proto", "push.proto", "otlp.proto"])
        files = descriptor_pb2.FileDescriptorSet.FromString(compiled.read()).file
    return message_factory.GetMessages(files)


class Refusal(Exception):
    def __init__(self, status, text, headers=()):
        self.status, self.text, self.headers = status, text, dict(headers)


def require(condition, text, status=400):
    if not condition:
        raise Refusal(status, text)


def refuse(status, text="no", **headers):
    def gate(_):
        raise Refusal(status, text, {name.replace("_", "-"): headers[name] for name in headers})
    return gate


def make_certificate(folder):
    """A file with a key and a certificate, and a server's context that demands it of clients."""
    pem = folder / "both.pem"
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
    context.load_cert_chain(pem)
    context.verify_mode = ssl.CERT_REQUIRED
    return pem, context


def assert_all_delivered(agent, receiver):
    assert receiver.samples() == agent.samples() > 0
    assert not agent.files(".unsent") and agent.metrics()["push_backlog_intervals"] == 0


class Profile(NamedTuple):
    labels: dict
    time_ns: int
    duration_ns: int
    types: list  # as Pyroscope spells them
    stacks: Counter  # samples, by function names from the root
    plain_size: int


class Request(NamedTuple):
    time: float
    headers: dict
    body: bytes
    status: int


def check_labels(pairs):
    labels = {pair.name: pair.value for pair in pairs}
    require(len(labels) == len(pairs) <= MAX_LABELS, "repeated or too many labels")
    require(re.fullmatch(r"[a-zA-Z_:][\w:]*", labels.get("__name__", ""), re.A), "bad metric name")
    require(labels.get("service_name"), "no service name")
    for name, value in labels.items():
        require(re.fullmatch(r"[a-zA-Z_]\w{0,1023}", name, re.A), f"bad label name {name}")
        require(len(value.encode()) <= 2048, "label value too long")
    return labels


def decode_profile(labels, raw, max_age_s):
    plain = gzip.decompress(raw)
    profile = message_types()["perftools.profiles.Profile"].FromString(plain)
    text = profile.string_table
    require(-MAX_FUTURE_S < time.time() - profile.time_nanos / 1e9 < max_age_s,
            "profile is outside of ingestion window")
    require(len(plain) <= MAX_PROFILE_BYTES, "the profile exceeds the size limit")
    require(len(profile.sample) <= MAX_STACKS, "the profile exceeds the samples count limit")
    require(text[0] == "" and not any("-" in text[kind.type] for kind in profile.sample_type),
            "malformed profile")
    functions = {function.id: text[function.name] for function in profile.function}
    locations = {place.id: [functions[line.function_id] for line in place.line]
                 for place in profile.location}
    require(0 not in functions and 0 not in locations and all(locations.values()), "bad ids")
    stacks = Counter()
    for sample in profile.sample:
        require(len(sample.value) == len(profile.sample_type), "wrong number of values")
        names = [name for place in sample.location_id for name in locations[place]]
        stacks[tuple(reversed(names))] += sample.value[0]
    period = f"{text[profile.period_type.type]}:{text[profile.period_type.unit]}"
    types = [f"{labels['__name__']}:{text[kind.type]}:{text[kind.unit]}:{period}"
             for kind in profile.sample_type]
    return Profile(labels, profile.time_nanos, profile.duration_nanos, types, stacks, len(plain))


def decode_request(body, max_age_s):
    try:
        profiles = [decode_profile(check_labels(series.labels), sample.raw_profile, max_age_s)
                    for series in message_types()["push.v1.PushRequest"].FromString(body).series
                    for sample in series.samples]
    except (message.DecodeError, OSError, LookupError, UnicodeError) as error:
        raise Refusal(400, f"malformed: {error!r}")
    require(profiles, "no profiles received")
    size = sum(profile.plain_size + sum(len(name + value) for name, value in profile.labels.items())
               for profile in profiles)
    require(size <= MAX_BURST_BYTES, "push rate limit exceeded", 429)
    return profiles


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            receiver.gate(self.headers)
            require(self.path == receiver.prefix + receiver.path, "not found", 404)
            require(self.headers["Content-Type"] == receiver.content_type, "wrong type", 415)
            receiver.take(self.headers, body)
            status, headers, answer = 200, {"Content-Type": receiver.content_type}, receiver.answer
        except Refusal as refusal:
            content_type, answer = receiver.explain(refusal.text)
            status, headers = refusal.status, {"Content-Type": content_type, **refusal.headers}
        receiver.requests.append(Request(time.monotonic(), dict(self.headers), body, status))
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(answer)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


class Receiver:
    """`gate(headers)` sees each request first, and may wait or raise a Refusal."""

    path, content_type, answer = PUSH_PATH, "application/proto", b""

    def __init__(self, tls=None, prefix=""):
        self.tls, self.prefix, self.port, self.server = tls, prefix, 0, None
        self.profiles, self.requests = [], []
        self.gate, self.max_age_s = lambda headers: None, MAX_AGE_S
        message_types()

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}{self.prefix}"

    def start(self):
        """After a stop, it returns on the same port."""
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.receiver, self.port = self, self.server.server_port
        self.server.handle_error = lambda *_: None
        if self.tls:
            self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=(0.1,), daemon=True).start()

    def stop(self):
        if self.server:
            self.server.shutdown()
            self.server.server_close()
        self.server = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def take(self, headers, body):
        self.profiles += decode_request(body, self.max_age_s)

    def explain(self, text):
        return "application/json", json.dumps({"message": text}).encode()

    def samples(self):
        return sum(profile.stacks.total() for profile in self.profiles)
