"""Installs the Debian package in a copy of the guest's root, and runs its unit under systemd.

After `make dist`: vmtest/run 6.12 -s vmtest/check_package.py
"""

import os
import signal
from pathlib import Path

from fleet import Agent, wait_for
from harness import CHECKOUT, WORKLOADS, Recording, background, run
from receiver import Receiver

# The new root is /usr and /etc of the guest, made writable, and little else.
PREPARE = """
mount -t tmpfs root $0
cd $0
mkdir -p usr etc proc sys dev run tmp home old var/lib/dpkg var/log var/tmp
chmod 755 . && chmod 1777 tmp
for name in usr etc; do
    mkdir .$name .$name.work
    mount -t overlay -o lowerdir=/$name,upperdir=.$name,workdir=.$name.work overlay $name
done
for name in bin sbin lib lib64; do ln -s usr/$name $name; done
mount -o rbind /dev dev
"""
BOOT = """
cd $0
mount -t proc proc proc
mount -t sysfs sys sys
mount -t tmpfs run run
mount -o bind /sys/fs/cgroup sys/fs/cgroup
pivot_root . old
busybox umount -l /old
export container=test SYSTEMD_LOG_TARGET=kmsg SYSTEMD_GENERATOR_PATH=/absent
exec /lib/systemd/systemd --unit=check.target
"""
UNITS = {
    "check.target": "[Unit]\nDefaultDependencies=no\nWants=truestack-agent.service job.service\n",
    "job.service": "[Unit]\nDefaultDependencies=no\n[Service]\nUser=nobody\n"
                   "ExecStart=/home/job 100000000\n",
    "truestack-agent.service.d/check.conf": "[Unit]\nDefaultDependencies=no\n"
                                            "[Service]\nStandardOutput=append:/tmp/agent.log\n",
}


def configure(root, url):
    for name, text in UNITS.items():
        path = root / "etc/systemd/system" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    run("install", "-m", "700", "-o", "nobody", WORKLOADS / "chain-pie", root / "home/job")
    (root / "etc/truestack.token").write_text("t0ken\n")
    (root / "etc/truestack.token").chmod(0o600)
    (root / "etc/default/truestack").write_text(
        f'TRUESTACK_AGENT_OPTIONS="--interval 5 --push {url} '
        '--push-token-file /etc/truestack.token"\n')


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_the_installed_package_works_by_hand_and_under_systemd(tmp_path):
    run("ip", "link", "set", "lo", "up")
    run("modprobe", "overlay")
    root = tmp_path / "root"
    root.mkdir()
    run("sh", "-ec", PREPARE, root)
    run("cp", *CHECKOUT.glob("build/dist/*.deb"), root / "tmp/package.deb")
    run("chroot", root, "dpkg", "--install", "/tmp/package.deb")
    run(root / "usr/bin/truestack", "record", "--", WORKLOADS / "chain-pie", 100, cwd=tmp_path)
    assert "inner_hot" in run(root / "usr/bin/truestack", "report", cwd=tmp_path).stdout

    agent, log = Agent(root / "var/lib/truestack"), root / "tmp/agent.log"
    with Receiver() as receiver:
        configure(root, receiver.url)
        with background("unshare", "--pid", "--mount", "--fork", "--kill-child", "sh", "-ec", BOOT,
                        root) as boot:
            try:
                wait_for(lambda: len(receiver.requests) >= 2 or boot.poll() is not None
                         or log.exists() and "error" in log.read_text(), "two pushes")
            finally:
                print(log.read_text() if log.exists() else run("dmesg").stdout[-2000:])
            pid = next(pid for pid in children(children(boot.pid)[0])
                       if Path(f"/proc/{pid}/comm").read_text() == "truestack\n")
            status = Path(f"/proc/{pid}/status").read_text()
            os.kill(pid, signal.SIGTERM)
            wait_for(lambda: "Pushed" in log.read_text(), "the agent's end")
    assert "Uid:\t0" not in status and "Seccomp:\t2" in status and "NoNewPrivs:\t1" in status
    assert "warning" not in log.read_text()
    assert receiver.samples() == agent.samples()
    assert receiver.requests[0].headers["Authorization"] == "Bearer t0ken"
    assert any(profile.labels["service_name"] == "job" and "inner_hot" in stack
               for profile in receiver.profiles for stack in profile.stacks)
    stats = Recording(agent.folder).stats()
    print("perf_event_paranoid", Path("/proc/sys/kernel/perf_event_paranoid").read_text(), stats)
    assert not stats["unnamed_frames"].get("kernel_hidden")
