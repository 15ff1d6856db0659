"""Makes the guest a node: real containerd, kubelet, Docker and podman, on folders in memory."""

import contextlib
import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

from fleet import wait_for
from guest import mounted
from harness import CHECKOUT, WORKLOADS, background, run

TOOLS = CHECKOUT / "build/container-tools"
KUBELET = CHECKOUT / "build/kubelet/bin/kubelet"
DIST = CHECKOUT / "build/dist"
WORK_IMAGE = "localhost/work:1"
SOCKET = "/run/containerd/containerd.sock"
STATIC_PODS = Path("/run/static-pods")
LOGS = Path("/run/vmtest")

CONTAINERD_SETTINGS = f"""
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{WORK_IMAGE}"
stream_server_address = "127.0.0.1"
disable_apparmor = true
"""
KUBELET_SETTINGS = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
    "authentication": {"webhook": {"enabled": False}}, "authorization": {"mode": "AlwaysAllow"},
    "enableServer": False, "readOnlyPort": 0, "healthzPort": 0, "address": "127.0.0.1",
    "containerRuntimeEndpoint": f"unix://{SOCKET}", "staticPodPath": str(STATIC_PODS),
    "failSwapOn": False, "makeIPTablesUtilChains": False, "localStorageCapacityIsolation": False,
    "resolvConf": "", "evictionHard": {"memory.available": "1Mi"},
}


def prepare_on_host():
    """The guest has no network, and cannot write to the checkout."""
    subprocess.check_call([CHECKOUT / "scripts/fetch-container-tools", TOOLS])
    subprocess.check_call(["make", "-s", "-C", CHECKOUT, "dist"])
    if not KUBELET.exists() and shutil.which("micromamba"):
        subprocess.check_call(["micromamba", "create", "-q", "-y", "-p", KUBELET.parents[1],
                               "-c", "conda-forge", "kubernetes-node=1.34"])


@contextlib.contextmanager
def writable_system():
    run("ip", "link", "set", "lo", "up")
    run("modprobe", "overlay")
    os.environ.update(PATH=f"{TOOLS}/usr/bin:{TOOLS}/usr/sbin:{os.environ['PATH']}",
                      LD_LIBRARY_PATH=f"{TOOLS}/usr/lib/x86_64-linux-gnu")
    for folder in ("/run/etc", "/run/etc.work", STATIC_PODS):
        os.mkdir(folder)
    # Containers leave mounts below these, so they stay until the guest ends.
    for folder in ("/var/lib", "/var/log", "/var/tmp"):
        run("mount", "-t", "tmpfs", "scratch", folder)
    with mounted(Path("/etc"), "-t", "overlay", "-o",
                 f"lowerdir={TOOLS}/etc:/etc,upperdir=/run/etc,workdir=/run/etc.work", "etc"):
        Path("/etc/hosts").write_text("127.0.0.1 localhost\n")
        Path("/etc/resolv.conf").write_text("nameserver 127.0.0.1\n")
        yield


def add_bytes(archive, name, content):
    member = tarfile.TarInfo(name)
    member.size = len(content)
    archive.addfile(member, io.BytesIO(content))


def write_work_image(path):
    """It sleeps, as a pod's sandbox must, unless it is told to run /chain."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", dereference=True) as files:
        files.add(shutil.which("busybox"), "busybox")
        files.add(WORKLOADS / "chain-pie", "chain")
        for library in ("/lib/x86_64-linux-gnu/libc.so.6", "/lib64/ld-linux-x86-64.so.2"):
            files.add(library)
    digest = hashlib.sha256(layer.getvalue()).hexdigest()
    config = {"architecture": "amd64", "os": "linux",
              "config": {"Cmd": ["/busybox", "sleep", "100000"]},
              "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]}}
    manifest = [{"Config": "config.json", "RepoTags": [WORK_IMAGE], "Layers": ["layer.tar"]}]
    with tarfile.open(path, "w") as archive:
        add_bytes(archive, "layer.tar", layer.getvalue())
        add_bytes(archive, "config.json", json.dumps(config).encode())
        add_bytes(archive, "manifest.json", json.dumps(manifest).encode())
    return path


@contextlib.contextmanager
def daemon(name, ready_text, *argv):
    """Its output is kept as NAME.log, which `vmtest/run --out` saves."""
    log = LOGS / f"{name}.log"
    with log.open("w") as out, background(*argv, stdout=out, stderr=out) as process:
        wait_for(lambda: process.poll() is not None or ready_text in log.read_text(), name)
        assert process.poll() is None, log.read_text()[-3000:]
        yield process


def containerd():
    Path("/run/containerd.toml").write_text(CONTAINERD_SETTINGS)
    return daemon("containerd", "successfully booted", "containerd", "-c", "/run/containerd.toml")


def kubelet():
    Path("/run/kubelet.json").write_text(json.dumps(KUBELET_SETTINGS))
    return daemon("kubelet", "Started kubelet", KUBELET, "--config=/run/kubelet.json",
                  "--hostname-override=node1", "--node-ip=127.0.0.1")


def dockerd():
    return daemon("dockerd", "API listen on", "dockerd", "--iptables=false", "--bridge=none",
                  "--ip-forward=false", f"--containerd={SOCKET}")


def add_static_pod(namespace, name, spec):
    """The kubelet calls it NAME-node1."""
    (STATIC_PODS / f"{name}.json").write_text(json.dumps({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": namespace, "name": name},
        "spec": spec}))
