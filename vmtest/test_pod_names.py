"""Names of pods and containers, from files laid out as the kubelet and the runtimes keep them.

test_real_containers.py runs the real programs.
"""

import contextlib
import hashlib
import json
import uuid
from pathlib import Path

from guest import CGROUPS, inside, mounted
from harness import SPIN_MS, WORKLOADS, record_argv, recording, run

TASKS = Path("/run/containerd/io.containerd.runtime.v2.task/k8s.io")


def id_of(text):
    return hashlib.sha256(text.encode()).hexdigest()


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def cgroup_of(namespace, pod, container):
    uid = str(uuid.uuid5(uuid.NAMESPACE_DNS, f"{pod}.{namespace}")).replace("-", "_")
    return (f"node/kubepods.slice/kubepods-pod{uid}.slice/"
            f"cri-containerd-{id_of(namespace + pod + container)}.scope")


def in_pod(namespace, pod, container, *argv):
    write_json(TASKS / id_of(namespace + pod + container) / "config.json", {"annotations": {
        "io.kubernetes.cri.container-type": "container",
        "io.kubernetes.cri.sandbox-namespace": namespace,
        "io.kubernetes.cri.sandbox-name": pod,
        "io.kubernetes.cri.container-name": container}})
    return inside(cgroup_of(namespace, pod, container), *argv)


def hot_rows(result, keys):
    rows = json.loads(result.read("report", "--format=json", f"--sort={keys},sym"))
    return {tuple(row[key] for key in [*keys.split(","), "sym"]) for row in rows["rows"]
            if row["sym"].endswith("_hot")}


@contextlib.contextmanager
def mount_that_never_answers(path):
    run("modprobe", "fuse")
    path.mkdir(parents=True)
    with open("/dev/fuse", "r+b", buffering=0) as server:
        run("busybox", "mount", "-t", "fuse", "-o",
            f"fd={server.fileno()},rootmode=40000,user_id=0,group_id=0", "silent", path,
            pass_fds=[server.fileno()])
        yield
    run("busybox", "umount", path)


def test_every_sample_has_its_names_and_a_silent_mount_stops_nothing(tmp_path):
    """The last container's file is on that mount. All files are gone before the report."""
    docker, silent = id_of("docker"), id_of("silent")
    (CGROUPS / "node").mkdir(exist_ok=True)
    with mounted(Path("/var/lib"), "-t", "tmpfs", "lib"), \
            mount_that_never_answers(TASKS / silent), \
            recording(tmp_path / "data", "-G", "/node", "-F", 199) as result:
        write_json(Path(f"/var/lib/docker/containers/{docker}/config.v2.json"),
                   {"ID": docker, "Name": "/cache"})
        run(*in_pod("shop", "db-0", "postgres", WORKLOADS / "spin-a", SPIN_MS))
        run(*inside(f"node/docker/{docker}", WORKLOADS / "spin-b", SPIN_MS))
        run(*inside(f"node/nerdctl-{silent}.scope", WORKLOADS / "first", SPIN_MS))
    assert hot_rows(result, "cgroup,namespace,pod,container") == {
        ("shop/db-0/postgres", "shop", "db-0", "postgres", "a_hot"),
        ("docker:cache", "[none]", "[none]", "cache", "b_hot"),
        (f"containerd:{silent[:12]}", "[none]", "[none]", f"containerd:{silent[:12]}", "first_hot")}
    result.assert_spins("first", "first_hot")


def test_a_silent_mount_is_reported_and_later_containers_get_their_names(tmp_path):
    silent = id_of("hung")
    (CGROUPS / "node").mkdir(exist_ok=True)
    with mount_that_never_answers(TASKS / silent), \
            recording(tmp_path / "data", "-G", "/node", "-F", 199) as result:
        run(*inside(f"node/nerdctl-{silent}.scope", WORKLOADS / "first", 4000))
        run(*in_pod("shop", "db-1", "postgres", WORKLOADS / "spin-a", 2000))
    assert ("db-1", "a_hot") in hot_rows(result, "pod")
    assert f"nerdctl-{silent}.scope do not answer" in result.log


def test_G_with_an_id_takes_the_container_and_not_its_monitor(tmp_path):
    name = id_of("monitored")
    jobs = [inside(f"node/libpod-{name}.scope", WORKLOADS / "spin-a", SPIN_MS),
            inside(f"node/libpod-conmon-{name}.scope", WORKLOADS / "spin-b", SPIN_MS)]
    with recording(tmp_path / "data", "-G", name[:12], "-F", 199) as result:
        for argv in jobs:
            run(*argv)
    assert hot_rows(result, "comm") == {("spin-a", "a_hot")}


def test_G_takes_a_workloads_replicas_and_those_that_come_later(tmp_path):
    first = in_pod("web", "front-7d9f8b6c5d-x2x7q", "app", WORKLOADS / "spin-a", SPIN_MS)
    other = in_pod("web", "back-7d9f8b6c5d-x2x7q", "app", WORKLOADS / "first", SPIN_MS)
    with recording(tmp_path / "data", "-G", "web/front", "-F", 199) as result:
        later = in_pod("web", "front-5c6b47f9d-kq4zn", "app", WORKLOADS / "spin-b", 4 * SPIN_MS)
        for argv in (first, other, later):
            run(*argv)
    assert hot_rows(result, "pod") == {("front-7d9f8b6c5d-x2x7q", "a_hot"),
                                       ("front-5c6b47f9d-kq4zn", "b_hot")}
    assert not result.events(comm="first")


def test_G_refuses_a_name_that_nothing_bears(tmp_path):
    log = run(*record_argv(tmp_path / "data", "-G", "web/absent"), status=1).stderr
    assert "no running container, pod or namespace of that name" in log
