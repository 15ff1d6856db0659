"""`agent --push`, against a receiver on loopback."""

import base64
import contextlib
import signal
import threading
from collections import Counter
from pathlib import Path

import pytest
from fleet import start_of, wait_for
from harness import CHECKOUT, WORKLOADS, Recording, background, run
from receiver import Receiver, Refusal, assert_all_delivered, make_certificate, refuse

BRIEF = ("-F", 499, "--", WORKLOADS / "chain-pie", 60)
SECRET = "s3cret/+\"\\ word"


@pytest.fixture
def receiver():
    with Receiver() as result:
        yield result


@pytest.fixture
def busy(receiver):
    """The options for an agent that has something to push five times a second."""
    with background(WORKLOADS / "chain-pie", 1000000) as work:
        yield ("--push", receiver.url, "--interval", 0.2, "-F", 499, "-p", work.pid)


def test_one_service_name_makes_one_profile_for_each_instant(agent, receiver):
    agent.run("--push", receiver.url, "--label", "service_name=shop", "-F", 499, "--", "sh", "-c",
              f"{WORKLOADS}/spin-a 100; {WORKLOADS}/spin-b 100")
    assert_all_delivered(agent, receiver)
    assert len({profile.time_ns for profile in receiver.profiles}) == len(receiver.profiles)
    assert {"a_hot", "b_hot"} <= {stack[-1] for stack in receiver.profiles[0].stacks}


def test_each_interval_arrives_named_and_labelled(agent):
    with Receiver(prefix="/under/here") as receiver:
        agent.run("--push", receiver.url + "/", "--label", "zone=nörth, \"1\"={}", "--push-tenant",
                  "team-a", "--interval", 0.2, "-F", 499, "--", WORKLOADS / "chain-pie", 400)
    assert_all_delivered(agent, receiver)
    for path in agent.files():
        sent = Counter()
        for profile in receiver.profiles:
            if profile.time_ns / 1e9 == pytest.approx(start_of(path), abs=0.002):
                sent += profile.stacks
        stored = Counter({row["sym"]: row["samples"] for row in Recording(path).rows("sym")})
        for function in ("inner_hot", "side_hot"):
            assert sum(sent[stack] for stack in sent if stack[-1] == function) == stored[function]
    assert any(stack[-4:] == ("main", "outer", "middle", "inner_hot")
               for profile in receiver.profiles for stack in profile.stacks)
    last = receiver.profiles[-1]
    assert last.types == ["process_cpu:samples:count:cpu:nanoseconds",
                          "process_cpu:cpu:nanoseconds:cpu:nanoseconds"]
    assert last.labels.keys() == {"__name__", "host", "service_name", "zone"}
    assert last.labels["host"] == Path("/proc/sys/kernel/hostname").read_text().strip()
    assert last.labels["zone"] == "nörth, \"1\"={}"
    assert {request.headers["X-Scope-OrgID"] for request in receiver.requests} == {"team-a"}


def test_waits_are_a_profile_of_their_own(agent, receiver):
    agent.run("--push", receiver.url, "--off-cpu", "--", "sleep", 0.2)
    waits = [each for each in receiver.profiles if each.labels["__name__"] == "off_cpu"]
    assert waits[0].types == ["off_cpu:off_cpu:nanoseconds:off_cpu:nanoseconds"]
    assert sum(each.stacks.total() for each in waits) >= 0.19e9
    assert agent.metrics()["samples_total"] == agent.samples()


def test_a_large_interval_is_split_and_resumed_where_it_stopped(agent, receiver, tmp_path):
    names = [f"f{number}_{'x' * 3000}" for number in range(800)]
    source = ("#include <time.h>\n"
              "void spin(void) { for (clock_t end = clock() + 500; clock() < end;); }\n"
              + "".join(f"void {name}(void) {{ spin(); }}\n" for name in names)
              + f"int main(void) {{ {'(); '.join(names)}(); }}\n")
    run("gcc", "-xc", "-o", tmp_path / "long", "-", input=source, stdin=None)
    receiver.gate = lambda headers: receiver.requests and refuse(503)(headers)
    agent.run("--push", receiver.url, "-F", 4999, "--", tmp_path / "long")
    assert 0 < receiver.samples() < agent.samples()
    assert agent.files(".unsent")[0].read_text() == f"1 {len(receiver.profiles)}\n"
    receiver.gate = lambda headers: None
    agent.run("--push", receiver.url, "--", "true")
    assert_all_delivered(agent, receiver)
    stamps = [(each.time_ns // 10**6, each.labels["service_name"]) for each in receiver.profiles]
    assert len(set(stamps)) == len(stamps)


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_tried_again_after_a_pause(agent, receiver, busy, status):
    receiver.gate = refuse(status, Retry_After=1)
    with agent.running(*busy):
        wait_for(lambda: len(receiver.requests) >= 2, "a second try")
        receiver.gate = lambda headers: None
        wait_for(lambda: receiver.profiles, "a delivery")
    first, second = receiver.requests[:2]
    assert first.body == second.body and second.time - first.time >= 1
    assert_all_delivered(agent, receiver)
    times = [profile.time_ns for profile in receiver.profiles]
    assert times == sorted(times)
    assert agent.log().count(f"HTTP {status}") == 1 and "works again" in agent.log()


def test_a_server_that_hangs_holds_up_nothing_and_sees_no_secret_in_a_command_line(
        agent, receiver, busy):
    released, command_lines = threading.Event(), []

    def hang(headers):
        for children in Path(f"/proc/{process.pid}/task").glob("*/children"):
            for pid in children.read_text().split():
                with contextlib.suppress(OSError):
                    command_lines.extend(Path(f"/proc/{pid}/{name}").read_text()
                                         for name in ("cmdline", "environ"))
        released.wait()
        raise Refusal(503, "late")

    receiver.gate = refuse(503)
    with agent.running("--push-timeout", 1, *busy, env={"TRUESTACK_PUSH_TOKEN": SECRET}) as process:
        receiver.gate = hang
        wait_for(lambda: "timed out" in agent.log() and command_lines, "the time limit")
        agent.wait_for_files(len(agent.files()) + 2)
        assert SECRET not in Path(f"/proc/{process.pid}/environ").read_text()
    released.set()
    assert command_lines[0].startswith("curl\0") and "s3cret" not in "".join(command_lines)
    assert agent.metrics()["lost_samples_total"] == 0


def test_the_backlog_outlives_a_crash(agent, receiver, busy):
    receiver.stop()
    with agent.running(*busy, stop=signal.SIGKILL):
        agent.wait_for_files(3)
        wait_for(lambda: agent.metrics()["push_backlog_intervals"] >= 3, "the backlog")
    receiver.start()
    agent.run("--push", receiver.url, "--", "true")
    assert_all_delivered(agent, receiver)


def test_folder_of_version_1_is_read_finished_and_pushed(agent, receiver):
    """Its agent was killed in the third interval, and had pushed nothing."""
    run("tar", "xf", CHECKOUT / "tests/fixtures/agent/folder-v1.tar.gz", "-C", agent.folder.parent)
    assert Recording(agent.folder).rows("sym")[0] == {"sym": "b_hot", "samples": 227}
    receiver.max_age_s = float("inf")
    agent.run("--push", receiver.url, "--push-max-age", 0, "--", "true")
    assert agent.samples() >= 235 and not agent.files(".part")
    assert_all_delivered(agent, receiver)


def test_a_rejection_is_reported_once_and_never_sent_again(agent, receiver, busy):
    receiver.gate = refuse(400, "bad \x1b[2J labels")
    with agent.running(*busy):
        wait_for(lambda: len(receiver.requests) >= 3, "three requests")
    assert len({request.body for request in receiver.requests}) == len(receiver.requests)
    assert agent.log().count("HTTP 400") == 1 and "\x1b" not in agent.log()
    assert agent.metrics()["push_dropped_intervals_total:rejected"] == len(receiver.requests)
    assert not agent.files(".unsent")


def test_a_wrong_token_loses_nothing_and_is_not_logged(agent, receiver, busy, tmp_path):
    def gate(headers):
        if headers["Authorization"] != "Bearer right":
            raise Refusal(401, f"who is {headers['Authorization']}?")

    receiver.gate = gate
    (tmp_path / "token").write_text("wrong-token\n")
    with agent.running("--push-token-file", tmp_path / "token", *busy):
        wait_for(lambda: len(receiver.requests) >= 3, "three requests")
        refused = [request.body for request in receiver.requests]
        (tmp_path / "token").write_bytes("\ufeffright\r\n".encode())
        wait_for(lambda: receiver.profiles, "a delivery")
    assert len(set(refused)) == len(refused)
    assert agent.log().count("HTTP 401") == 1 and "wrong-token" not in agent.log()
    assert_all_delivered(agent, receiver)


@pytest.mark.parametrize("by", ["agent", "server"])
def test_expired_backlog_is_counted(agent, receiver, by):
    receiver.stop()
    agent.run("--push", receiver.url, *BRIEF)
    receiver.start()
    receiver.max_age_s = 0.001
    max_age = "1ms" if by == "agent" else 0
    agent.run("--push", receiver.url, "--push-max-age", max_age, "--", "true")
    assert bool(receiver.requests) == (by == "server") and not receiver.profiles
    assert agent.metrics()["push_dropped_intervals_total:expired"] >= 1
    assert not agent.files(".unsent") and agent.samples()


def test_backlog_beyond_max_size_is_counted(agent, receiver, busy):
    receiver.stop()
    with agent.running("--max-size", "12K", *busy):
        agent.wait_for_files(1)
        first = agent.files()[0]
        wait_for(lambda: not first.exists(), "a removal")
    metrics = agent.metrics()
    assert metrics["push_dropped_intervals_total:evicted"] >= 1
    assert metrics["push_backlog_intervals"] == len(agent.files(".unsent")) <= len(agent.files())


def test_tls_with_a_client_certificate_and_a_password(agent, tmp_path):
    pem, context = make_certificate(tmp_path)
    with Receiver(context) as receiver:
        options = ("--push", receiver.url, "--push-user", "1234", "--push-cert", pem)
        password = {"TRUESTACK_PUSH_PASSWORD": SECRET}
        assert "certificate" in agent.run(*options, *BRIEF, env=password)
        assert not receiver.requests
        agent.run(*options, "--push-ca", pem, "--", "sh", "-c", "! env | grep s3cret", env=password)
    assert_all_delivered(agent, receiver)
    scheme, encoded = receiver.requests[0].headers["Authorization"].split()
    assert (scheme, base64.b64decode(encoded).decode()) == ("Basic", f"1234:{SECRET}")


def test_a_redirect_is_not_followed(agent, receiver):
    with Receiver() as elsewhere:
        receiver.gate = refuse(307, Location=elsewhere.url)
        assert "HTTP 307" in agent.run("--push", receiver.url, *BRIEF)
    assert not elsewhere.requests and agent.files(".unsent")


def test_a_secret_in_the_wrong_place_is_refused_and_not_repeated(agent, receiver):
    for args, status in ((("--push", receiver.url.replace("//", "//me:s3cret@")), 2),
                         (("--push", receiver.url, "--push-user", "me:s3cret"), 2),
                         (("--push", receiver.url, "--push-token", "s3cret"), 1)):
        assert "s3cret" not in agent.run(*args, "--", "true", status=status)


def test_without_curl_it_says_so(agent, receiver):
    log = agent.run("--push", receiver.url, "--", "/bin/true", env={"PATH": "/absent"}, status=1)
    assert "needs curl" in log
