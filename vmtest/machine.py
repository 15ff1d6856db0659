"""Boots one virtme-ng guest, runs a command in it, and tells a dead guest from a failed command."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import BinaryIO

CHECKOUT = Path(__file__).resolve().parent.parent
BOOT_LIMIT_S = 120
SILENCE_LIMIT_S = 60
TIMED_OUT = 124


class GuestDied(Exception):
    """The guest did not boot, crashed or hung, so the command has no status."""


def kvm_works() -> bool:
    """Some sandboxes offer /dev/kvm on a CPU without virtualisation; a guest hangs there."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return os.access("/dev/kvm", os.R_OK | os.W_OK) and bool(flags & {"vmx", "svm"})


def export(tag: str, path: Path, writable: bool = False) -> list[str]:
    quoted = str(path).replace(",", ",,")
    options = f"local,path={quoted},mount_tag={tag},security_model=none,multidevs=remap"
    return ["-virtfs", options if writable else options + ",readonly=on"]


def virtme_command(image: Path, shared: Path, kvm: bool) -> list[str]:
    modules = image.parent.parent / "lib/modules" / image.name.removeprefix("vmlinuz-")
    return [
        "virtme-run", "--kimg", str(image), "--cpus", "2", "--memory", "3G",
        "--mods", "use", "--force-9p", "--show-boot-console",
        *([] if kvm else ["--disable-kvm"]),
        "--kopt", "mitigations=off", "--kopt", "oops=panic", "--kopt", "cryptomgr.notests",
        "--kopt", "loglevel=4", "--kopt", "init_on_alloc=0",
        # virtme-ng's initramfs starts the first init= that it finds, so the script is not run.
        "--kopt", f"init={CHECKOUT}/vmtest/guest-init", "--script-sh", "true",
        # QEMU would poll 64 descriptors for each of virtme-ng's six idle serial devices.
        "--qemu-opts", "-global", "virtio-serial-pci.ioeventfd=off",
        "-global", "virtio-serial-pci.max_ports=2",
        *export("shared", shared, writable=True), *export("root", Path("/")),
        *export("checkout", CHECKOUT), *export("modules", modules),
    ]


def show(output: BinaryIO) -> None:
    sys.stdout.buffer.write(output.read())
    sys.stdout.buffer.flush()


def watch(guest: "subprocess.Popen[bytes]", shared: Path, output: BinaryIO, limit_s: float) -> int:
    """Shows the command's output until the guest powers off, and returns the command's status."""
    heartbeat = shared / "heartbeat"
    status = shared / "status"
    start = time.time()
    while guest.poll() is None:
        now = time.time()
        if not heartbeat.exists():
            if now - start > BOOT_LIMIT_S:
                raise GuestDied(f"did not boot within {BOOT_LIMIT_S} s")
        elif now - heartbeat.stat().st_mtime > SILENCE_LIMIT_S:
            raise GuestDied(f"gave no sign of life for {SILENCE_LIMIT_S} s")
        elif now - start > limit_s:
            print(f"vmtest: the command did not finish within {limit_s:g} s", file=sys.stderr)
            return TIMED_OUT
        time.sleep(0.2)
        show(output)
    show(output)
    if not status.exists() or not status.read_text():
        raise GuestDied("crashed" if heartbeat.exists() else "did not boot")
    return int(status.read_text())


def run(image: Path, command: str, shared: Path, limit_s: float, kvm: bool) -> int:
    """Runs a shell command as root. `shared` is /run/vmtest in the guest, and gets console.log."""
    (shared / "command").write_text(command + "\n")
    (shared / "checkout").write_text(str(CHECKOUT))
    # In a session of its own the guest would get no more CPU than the idle work beside it.
    with open(shared / "console.log", "ab") as console, open(shared / "output", "w+b") as output, \
            subprocess.Popen(virtme_command(image, shared, kvm), stdin=subprocess.PIPE,
                             stdout=console, stderr=console, process_group=0) as guest:
        try:
            return watch(guest, shared, output, limit_s)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(guest.pid, signal.SIGKILL)
