"""Real runtimes and a real kubelet name the containers, and run the image that `make dist` gives.

vmtest/run 6.12 -m peers --timeout 1800
"""

import contextlib
import shutil
import time
from pathlib import Path

import node
import pytest
import yaml
from fleet import wait_for
from harness import Recording, record, run
from otlp import OtlpReceiver
from receiver import Receiver

pytestmark = pytest.mark.peers
PODMAN = ("podman", "--cgroup-manager=cgroupfs", "--events-backend=none",
          f"--conmon={node.TOOLS}/usr/bin/conmon", f"--runtime={node.TOOLS}/usr/sbin/runc")
SPIN = ("/chain", "100000000")


@pytest.fixture(scope="module")
def work_image(real_runtimes, scratch):
    with node.writable_system(), node.containerd():
        yield node.write_work_image(scratch / "work.tar")


def shipped_image():
    return next(node.DIST.glob("*.oci.tar"))


def shipped_pod():
    _, daemon_set = yaml.safe_load_all((node.DIST / "truestack-daemonset.yaml").read_text())
    return daemon_set["spec"]["template"]["spec"]


def hot_cgroups(result):
    return {row["cgroup"] for row in result.rows("cgroup,sym", sym="inner_hot")}


@pytest.mark.parametrize("runtime", ["podman", "docker"])
def test_the_image_runs_and_finds_a_container_by_name(work_image, runtime, tmp_path):
    client = PODMAN if runtime == "podman" else ("docker",)
    with node.dockerd() if runtime == "docker" else contextlib.nullcontext():
        for image in (work_image, shipped_image()):
            run(*client, "load", "-i", image)
        start = (*client, "run", "--rm", "--network=host", "--pull=never",
                 "--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024")
        identity = run(*start, "-d", "--name=busy_one", node.WORK_IMAGE, *SPIN).stdout.strip()
        try:
            with OtlpReceiver() as receiver:
                run(*start, "--privileged", "--pid=host", "-v", "/sys/fs/cgroup:/sys/fs/cgroup:ro",
                    "-v", f"{tmp_path}:/out", shipped_pod()["containers"][0]["image"], "agent",
                    "-G", "busy_one", "-F", 99, "--duration", 2, "--dir", "/out/folder",
                    "--otlp", receiver.url)
        finally:
            run(*client, "kill", "busy_one")
    result = Recording(tmp_path / "folder")
    assert receiver.samples() == result.stats()["samples"]
    assert {sample.attributes["container.name"] for sample in receiver.profiles} == {"busy_one"}
    assert {row["cgroup"] for row in result.rows("cgroup")} == {f"{runtime}:busy_one"}
    assert "inner_hot" in result.read("report", "--container", identity[:12])


@pytest.fixture(scope="module")
def cluster(work_image):
    """A pod whose container ends and is restarted, and the DaemonSet's pod, which pushes."""
    if not node.KUBELET.exists():
        pytest.skip("the kubelet comes from conda-forge, and micromamba is not installed")
    for image in (work_image, shipped_image()):
        run("ctr", "-n", "k8s.io", "images", "import", image)
    with Receiver() as receiver:
        agent = shipped_pod()
        agent["containers"][0]["args"] += ["--interval=5", f"--push={receiver.url}"]
        # A kubelet without an API server has no labels for its node.
        del agent["nodeSelector"]
        node.add_static_pod("truestack", "truestack", agent)
        node.add_static_pod("shop", "cart", {"hostNetwork": True, "containers": [
            {"name": "cart", "image": node.WORK_IMAGE, "command": ["/chain", "20000"]}]})
        with node.kubelet():
            try:
                wait_for(lambda: receiver.profiles, "the first push")
                wait_for(lambda: list(Path("/var/log/pods").glob("shop_*/cart/1.log")), "a restart")
                restart_ns = time.time_ns()
                wait_for(lambda: any(profile.time_ns > restart_ns
                                     for profile in hot_profiles(receiver)), "its profile")
                yield receiver
            finally:
                shutil.copytree("/var/log/pods", node.LOGS / "pods")


def hot_profiles(receiver):
    return [profile for profile in receiver.profiles
            if any("inner_hot" in stack for stack in profile.stacks)]


def test_the_daemon_sets_pod_pushes_one_service_across_restarts(cluster):
    names = ("service_name", "namespace", "pod", "container")
    assert {tuple(map(profile.labels.get, names)) for profile in hot_profiles(cluster)} == \
        {("shop/cart/cart", "shop", "cart-node1", "cart")}
    result = Recording("/var/lib/truestack")
    assert hot_cgroups(result) == {"shop/cart-node1/cart"}
    assert not result.stats()["unnamed_frames"].get("kernel_hidden")
    assert "warning" not in "".join(log.read_text() for log in
                                    Path("/var/log/pods").glob("truestack_*/agent/*.log"))
    print(result.read("report", "--sort=namespace,pod,container"))


def test_the_kubelets_files_alone_are_enough(cluster, tmp_path):
    """As where a runtime keeps its state in a folder that truestack does not know."""
    for config in Path("/run/containerd").glob("*.v2.task/k8s.io/*/config.json"):
        config.rename(config.with_suffix(".hidden"))
    result = record(tmp_path / "data", "-G", "truestack/truestack-node1/agent", "-F", 199,
                    "--duration", 6, mappings="auto")
    assert {row["cgroup"] for row in result.rows("cgroup")} == {"truestack/truestack-node1/agent"}
