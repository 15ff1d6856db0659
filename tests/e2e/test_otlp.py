"""`export --format otlp`, and `agent --otlp` against a stand-in on loopback."""

import email.utils
import os
import re
import signal
import threading
import time
from collections import Counter

import pytest
from composed import HOSTILE, MS, compose, export, inlined, random_samples, story
from fleet import wait_for
from harness import WORKLOADS, Recording, background, record, run, truestack
from otlp import OTLP_PATH, QUIET, OtlpReceiver, decode, leave_unsent, message, one_sample, totals
from receiver import Receiver, Refusal, assert_all_delivered, make_certificate, refuse

POD_UID = "0a1b2c3d-1111-2222-3333-444455556666"
CONTAINER_ID = "0123456789ab" + "c" * 52
IN_POD = (f"/kubepods/pod{POD_UID}/{CONTAINER_ID}",
          "containerd|app|example.test:5000/nginx:1.2|shop|web-7d9f8b6c5d-x2x7q")


@pytest.fixture
def receiver():
    with OtlpReceiver() as result:
        yield result


@pytest.fixture
def busy(receiver):
    with background(WORKLOADS / "chain-pie", 1000000) as work:
        yield ("--otlp", receiver.url, "--interval", 0.1, "-F", 499, "-p", work.pid)


def exported(recording, tmp_path, *options):
    return decode(export(recording, tmp_path / "a.otlp", *options).read_bytes())


def test_the_export_has_every_event_with_its_threads_and_frames(tmp_path):
    samples = exported(story(), tmp_path)
    assert totals(samples, lambda sample: sample.period) == {(MS, "cpu/nanoseconds"): 1000}
    assert totals(samples, of="off_cpu/nanoseconds") == {
        ("main", "wait", "schedule"): 500 * MS, ("main", "schedule"): 250 * MS}
    assert totals(samples, lambda sample: tuple(
        sample.attributes[key] for key in ("process.pid", "thread.id", "thread.name"))) == {
        (10, 10, "sh"): 100, (20, 20, "app"): 400, (20, 21, HOSTILE): 100,
        (20, 20, "renamed"): 150, (20, 20, "reused"): 250}
    assert totals(samples)["main", "a::walk", "memcpy"] == 300
    kinds = {frame.name: (frame.type, frame.build_id) for each in samples for frame in each.frames}
    assert kinds["memcpy"] == ("native", "abcd6c") and kinds["vfs_read"] == ("kernel", "abcd5b")
    assert kinds["[truncated]"] == (None, None)
    first = samples[0]
    assert first.time_ns == 1700000000 * 10**9 and first.duration_ns == 1000 * MS
    assert first.attributes.items() >= {
        "service.name": "app", "host.name": "box", "os.type": "linux",
        "pprof.profile.comment": ["7 samples lost, 100 stacks truncated"]}.items()


def test_ticks_of_unequal_length_keep_their_time(tmp_path):
    uneven = compose(tmp_path / "data", [
        (at, 7, 7, "cpu-clock", period * MS, "app", f"app:f{period}")
        for at, period in enumerate([1, 3] * 10)])
    assert {each.names[0]: each.value * each.period[0] for each in exported(uneven, tmp_path)} == {
        "f1": 10 * MS, "f3": 30 * MS}


def test_the_export_has_lines_inlined_calls_and_the_files_identity(tmp_path):
    hot = next(each for each in exported(inlined(), tmp_path) if each.names[-1] == "step")
    outer, mix, step = hot.frames[-3:]
    assert [(each.name, each.line, each.inlined) for each in (outer, mix, step)] == [
        ("outer_hot", 20, False), ("mix", 14, True), ("step", 8, True)]
    assert step.file.endswith("/inlined.c") and outer.start_line == 17
    assert f"Build ID: {step.build_id}\n" in run("readelf", "-n", step.object).stdout
    assert run("addr2line", "-fe", step.object, hex(step.offset)).stdout.startswith("step\n")
    assert hot.attributes["process.executable.path"] == step.object
    assert hot.attributes["process.executable.name"] == "inlined"


def test_the_heap_has_bytes_and_objects(tmp_path, data):
    run("gcc", "-xc", "-o", tmp_path / "a", "-", stdin=None,
        input="#include <stdlib.h>\nint main(void) { return !malloc(3e6) || !malloc(3e6); }")
    samples = exported(record(data, "--alloc", "--", tmp_path / "a"), tmp_path)
    for kind in ("alloc", "inuse"):
        for unit, amount in ("space/bytes", 6e6), ("objects/count", 2):
            assert totals(samples, lambda each: each.names[-1], f"{kind}_{unit}")["main"] == amount


def test_the_agent_sends_a_scripts_own_frames_and_lines(agent, receiver, tmp_path):
    script = tmp_path / "job"
    script.write_text("#!/usr/bin/python3\nimport time\ndef work():\n"
                      "    while time.process_time() < 0.25: sum(range(9999))\nwork()\n")
    script.chmod(0o755)
    agent.run("--otlp", receiver.url, "--interval", 0.1, "-F", 499, "--", script)
    assert_all_delivered(agent, receiver)
    stored = Counter()
    for stack in Recording(agent.folder).stacks():
        stored["work" in stack.user] += stack.samples
    assert totals(receiver.profiles, lambda each: "work" in each.names) == stored
    working = [each for each in receiver.profiles if "work" in each.names]
    assert {frame[:6] for each in working for frame in each.frames if frame.name == "work"} >= {
        ("work", str(script), 4, 3, False, "cpython")}
    assert not any("_PyEval_EvalFrameDefault" in each.names for each in working)
    assert {each.attributes["process.executable.path"] for each in working} == {
        os.path.realpath("/usr/bin/python3")}
    assert receiver.requests[0].headers["Content-Encoding"] == "gzip"


def test_a_pod_is_named_in_both_pushes(agent, receiver, tmp_path):
    leave_unsent(agent, one_sample(*IN_POD))
    agent.run("--otlp", receiver.url, *QUIET)
    assert receiver.profiles[0].attributes.items() >= {
        "service.name": "shop/web/app", "k8s.namespace.name": "shop", "k8s.pod.uid": POD_UID,
        "k8s.pod.name": "web-7d9f8b6c5d-x2x7q", "k8s.container.name": "app",
        "container.id": CONTAINER_ID, "container.runtime.name": "containerd",
        "container.image.name": "example.test:5000/nginx", "container.image.tags": ["1.2"]}.items()
    agent.files()[0].with_suffix(".unsent").touch()
    with Receiver() as pyroscope:
        pyroscope.max_age_s = float("inf")
        agent.run("--push", pyroscope.url, "--push-max-age", 0, *QUIET)
    assert pyroscope.profiles[0].labels == {
        "__name__": "process_cpu", "host": "box", "service_name": "shop/web/app",
        "namespace": "shop", "pod": "web-7d9f8b6c5d-x2x7q", "container": "app",
        "container_id": "0123456789ab"}


def test_the_standard_variables_apply_and_flags_come_first(agent, receiver):
    leave_unsent(agent, one_sample() + [(2, 8, 8, "cpu-clock", MS, "b", "b:main", "/b.service")])
    receiver.path = "/just/so/"
    agent.run("--otlp", "env", "--label", "cloud.region=flag", *QUIET, env={
        "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url,
        "OTEL_EXPORTER_OTLP_PROFILES_ENDPOINT": receiver.url + receiver.path,
        "OTEL_EXPORTER_OTLP_HEADERS": "a=general",
        "OTEL_EXPORTER_OTLP_PROFILES_HEADERS": " api-key = k%2Cy=+ ,Authorization=Basic%20abc,",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "None", "OTEL_EXPORTER_OTLP_PROFILES_COMPRESSION": "",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf", "OTEL_SERVICE_NAME": "shop",
        "OTEL_RESOURCE_ATTRIBUTES": "service.name=no,cloud.region=no,team=n%C3%B6rth,host.name=h"})
    first = receiver.requests[0]
    assert first.headers.items() >= {"api-key": "k,y=+", "Authorization": "Basic abc"}.items()
    assert not first.headers.keys() & {"a", "Content-Encoding"}
    assert len(message("Request").FromString(first.body).resource_profiles) == 1
    assert receiver.profiles[1].attributes.items() >= {
        "service.name": "shop", "cloud.region": "flag", "team": "nörth", "host.name": "h"}.items()


def test_nothing_is_sent_unless_the_flag_asks_for_it(agent, receiver):
    leave_unsent(agent, one_sample())
    general = {"OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url + "/"}
    assert "without --otlp env" in agent.run(*QUIET, env=general) and not receiver.requests
    assert "needs OTEL_EXPORTER_OTLP_ENDPOINT" in agent.run("--otlp", "env", *QUIET, status=1)
    assert "either" in agent.run("--otlp", receiver.url, "--push", receiver.url, *QUIET, status=2)
    agent.run("--otlp", "env", *QUIET, env=general)
    assert_all_delivered(agent, receiver)


@pytest.mark.parametrize("name, value", [
    ("EXPORTER_OTLP_HEADERS", "s3cret"), ("EXPORTER_OTLP_HEADERS", "a=s3cret%0D%0Ab: c"),
    ("EXPORTER_OTLP_HEADERS", "Authorization: Basic s3cret=="), ("EXPORTER_OTLP_TIMEOUT", "10s"),
    ("EXPORTER_OTLP_PROFILES_COMPRESSION", "zstd"), ("EXPORTER_OTLP_PROTOCOL", "grpc"),
    ("EXPORTER_OTLP_CERTIFICATE", "/nowhere"), ("RESOURCE_ATTRIBUTES", "a=%ff")])
def test_a_bad_variable_is_named_and_no_secret_repeated(agent, receiver, name, value):
    said = agent.run("--otlp", "env", *QUIET, status=1,
                     env={"OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url, f"OTEL_{name}": value})
    assert f"OTEL_{name}" in said and "s3cret" not in said


def test_tls_takes_its_files_from_the_variables(agent, tmp_path):
    leave_unsent(agent, one_sample())
    both, context = make_certificate(tmp_path)
    key, certificate = re.findall("-----BEGIN.*?END[A-Z -]*\n", both.read_text(), re.S)
    (tmp_path / "key").write_text(key)
    (tmp_path / "a:b").write_text(certificate)
    with OtlpReceiver(context) as receiver:
        agent.run("--otlp", receiver.url + OTLP_PATH, *QUIET, env={
            f"OTEL_EXPORTER_OTLP_{name}": tmp_path / file for name, file in
            {"CERTIFICATE": "a:b", "CLIENT_CERTIFICATE": "a:b", "CLIENT_KEY": "key"}.items()})
    assert_all_delivered(agent, receiver)


def test_retry_after_is_honoured_as_a_date_and_even_at_the_end(agent, receiver):
    def gate(headers):
        if not receiver.requests:
            allowed.append(int(time.time()) + 2)
            raise Refusal(502, "", {"Retry-After": email.utils.formatdate(allowed[0], usegmt=True)})
        assert time.time() >= allowed[0]

    leave_unsent(agent, one_sample())
    allowed, receiver.gate = [], gate
    agent.run("--otlp", receiver.url, *QUIET)
    assert_all_delivered(agent, receiver)
    assert receiver.requests[0].body == receiver.requests[1].body


@pytest.mark.parametrize("rejected, outcome", [(1, "push_dropped_intervals_total:rejected"),
                                               (0, "push_intervals_total")])
def test_a_partial_success_is_told_and_not_repeated(agent, receiver, rejected, outcome):
    leave_unsent(agent, one_sample())
    receiver.answer = message("Response", partial_success={
        "rejected_profiles": rejected, "error_message": "too old"}).SerializeToString()
    said = agent.run("--otlp", receiver.url, *QUIET)
    assert said.count("too old") == 1 and ("(1 rejected)" in said) == bool(rejected)
    assert_all_delivered(agent, receiver)
    assert agent.metrics()[outcome] >= 1


@pytest.mark.parametrize("status, text, headers, is_kept", [
    (400, "bad data", {}, False), (500, "broken", {}, True), (404, "no such path", {}, True),
    (401, "who is s3cret", {}, True), (400, "an HTTP request to an HTTPS server", {}, True),
    (200, "web page", {"Content_Type": "text/html"}, True)])
def test_only_refused_data_is_given_up(agent, receiver, status, text, headers, is_kept):
    leave_unsent(agent, one_sample())
    receiver.gate = refuse(status, text, **headers)
    said = agent.run("--otlp", receiver.url, *QUIET,
                     env={"OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer s3cret"})
    assert text.replace("s3cret", "******") in said
    assert len({request.body for request in receiver.requests}) == len(receiver.requests)
    receiver.gate = lambda headers: None
    agent.run("--otlp", receiver.url, *QUIET)
    assert totals(receiver.profiles)[("main",)] == is_kept


def test_a_large_interval_shrinks_to_fit_and_is_resumed_where_it_stopped(agent, receiver):
    recording = leave_unsent(agent, random_samples(600, seed=1))
    receiver.max_size = 200_000
    receiver.gate = lambda headers: receiver.profiles and refuse(503)(headers)
    agent.run("--otlp", receiver.url, *QUIET)
    assert agent.files(".unsent")[0].read_text() == f"2 {receiver.samples()}\n"
    assert 0 < receiver.samples() < 600
    receiver.gate, receiver.max_size = lambda headers: None, 1 << 30
    agent.run("--otlp", receiver.url, "--label", "service_name=renamed", *QUIET)
    assert totals(each for each in receiver.profiles if each.attributes["host.name"] == "box") == {
        tuple(stack.user): 1 for stack in recording.stacks()}


def test_a_server_that_hangs_holds_up_nothing_and_a_crash_loses_nothing(agent, receiver, busy):
    def hang(headers):
        waiting.append(headers)
        released.wait()
        raise Refusal(503, "late")

    waiting, released, receiver.gate = [], threading.Event(), hang
    with agent.running(*busy, stop=signal.SIGKILL, env={"OTEL_EXPORTER_OTLP_TIMEOUT": "200"}):
        wait_for(lambda: "timed out" in agent.log(), "the time limit")
        agent.wait_for_files(5)
    released.set()
    assert waiting and agent.metrics()["lost_samples_total"] == 0
    receiver.gate = lambda headers: None
    agent.run("--otlp", receiver.url, *QUIET)
    assert_all_delivered(agent, receiver)


def test_naming_a_tool_gives_its_format():
    assert "use --format script" in truestack("export", "--format", "Firefox", status=2).stderr
