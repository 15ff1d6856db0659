"""The file that names a sample is the one that was mapped, under each source of mappings."""

import contextlib
import os
import shutil
import tempfile

import pytest
from guest import WHOLE_MACHINE, mounted
from harness import SPIN_MS, WORKLOADS, finish, record, recording, run, waiting

ODD_PATHS = ["a b (c)/x y", "kept (deleted)"]
# "before" is started ahead of the recording and found in /proc; "during" is seen by BPF.
TIMES = ["before", "during"]


def install(workload, path):
    """Puts a workload at `path` as a package manager would: a new file, renamed into place."""
    path.parent.mkdir(exist_ok=True)
    os.rename(shutil.copy(WORKLOADS / workload, f"{path}.new"), path)
    return path


@pytest.fixture(scope="module")
def disks(scratch):
    """A btrfs, and an ext4 on a partition whose device is 103:01."""
    run("modprobe", "-a", "loop", "crc32c", "btrfs", "ext4", "overlay")
    with open(scratch / "disk", "wb") as image:
        image.truncate(160 << 20)
    loop = run("losetup", "--find", "--show", "--partscan", scratch / "disk").stdout.strip()
    run("addpart", loop, 1, 2048, 256 << 10)
    run("addpart", loop, 2, 2048 + (256 << 10), 16 << 10)
    run("mkfs.btrfs", "--quiet", f"{loop}p1")
    run("mkfs.ext4", "-q", f"{loop}p2")
    with mounted(scratch / "btrfs", f"{loop}p1"), mounted(scratch / "ext4", f"{loop}p2") as ext4:
        assert ext4.stat().st_dev == os.makedev(0x103, 1)
        yield scratch
    run("losetup", "--detach", loop)


class Cases:
    """Starts one waiting process for each way of hiding a file. Its comm is TIME-CASE."""

    def __init__(self, time, folder, disks, alive):
        self.time = time
        self.folder = folder / time
        self.alive = alive
        self.processes = []
        self.folder.mkdir()
        self.deleted_and_replaced()
        self.memfds()
        self.container()
        self.file_systems(disks)
        for i, path in enumerate(ODD_PATHS):
            self.spinner(f"path{i}", install("spin-a", self.folder / path))

    def start(self, *argv):
        self.processes.append(self.alive.enter_context(waiting(*argv)))

    def alias(self, case, program):
        link = self.folder / f"{self.time}-{case}"
        link.symlink_to(program)
        return link

    def spinner(self, case, program, *launcher):
        self.start(*launcher, self.alias(case, program), "-w", SPIN_MS)

    def tmpfs(self, name):
        return self.alive.enter_context(mounted(self.folder / name, "-t", "tmpfs", name))

    def deleted_and_replaced(self):
        program, library = self.folder / "program", self.folder / "library.so"
        for build in "ab":
            self.spinner(f"exe-{build}", install(f"spin-{build}", program))
            self.start(self.alias(f"lib-{build}", WORKLOADS / "plugin-host"),
                       install(f"lib{build}.so", library), f"{build}_hot")
        self.spinner("gone", install("spin-a", self.folder / "gone"))
        (self.folder / "gone").unlink()

    def memfds(self):
        for build in "ab":
            self.start(WORKLOADS / "memfd-exec", WORKLOADS / f"spin-{build}", "-w", SPIN_MS)

    def container(self):
        """The host, a mount namespace and a chroot each have their own program at one path."""
        program = install("spin-a", self.folder / "bin/tool")
        self.spinner("host", program)
        script = f'mount -t tmpfs bin {program.parent}; cp {WORKLOADS}/spin-b {program}; exec "$@"'
        self.spinner("ns", program, "unshare", "--mount", "sh", "-ec", script, "sh")

        root = self.folder / "root"
        inside = root / program.relative_to("/")
        inside.parent.mkdir(parents=True)
        install("spin-b-static", inside)
        (root / f"{self.time}-chroot").symlink_to(program)
        self.start("chroot", root, f"/{self.time}-chroot", "-w", SPIN_MS)

    def file_systems(self, disks):
        lower, upper = self.tmpfs("lower"), self.tmpfs("upper")
        twins = [install("spin-a", lower / "twin"), install("spin-b", upper / "twin")]
        assert twins[0].stat().st_ino == twins[1].stat().st_ino
        self.spinner("tmpfs-a", twins[0])
        self.spinner("tmpfs-b", twins[1])

        for name in ("changes", "work"):
            (upper / name).mkdir()
        overlay = self.alive.enter_context(mounted(
            self.folder / "overlay", "-t", "overlay", "overlay", "-o",
            f"xino=off,lowerdir={lower},upperdir={upper}/changes,workdir={upper}/work"))
        self.spinner("lower", overlay / "twin")
        self.spinner("upper", install("spin-b", overlay / "twin"))
        self.spinner("btrfs", install("spin-a", disks / "btrfs" / self.time))
        self.spinner("ext4", install("spin-b", disks / "ext4" / self.time))


@pytest.fixture(scope="module")
def files(folder, disks, mappings):
    with contextlib.ExitStack() as alive:
        before = Cases("before", folder, disks, alive)
        with recording(folder / "data", *WHOLE_MACHINE, mappings=mappings) as result:
            finish(*before.processes)
            finish(*Cases("during", folder, disks, alive).processes)
            run("sh", "-ec", f"cp {WORKLOADS}/spin-a brief; ./brief 300; rm brief", cwd=folder)
    return result


@pytest.mark.parametrize("time", TIMES)
@pytest.mark.parametrize("cases", [
    pytest.param({"gone": "a_hot"}, id="deleted"),
    pytest.param({"exe-a": "a_hot", "exe-b": "b_hot"}, id="program replaced"),
    pytest.param({"lib-a": "a_hot", "lib-b": "b_hot"}, id="library replaced"),
    pytest.param({"host": "a_hot", "ns": "b_hot", "chroot": "b_hot"}, id="container"),
    pytest.param({"tmpfs-a": "a_hot", "tmpfs-b": "b_hot"}, id="equal inode numbers"),
    pytest.param({"lower": "a_hot", "upper": "b_hot"}, id="overlayfs"),
    pytest.param({"btrfs": "a_hot"}, id="btrfs"),
    pytest.param({"ext4": "b_hot"}, id="device 103:01"),
])
def test_each_process_has_the_names_of_its_own_file(files, time, cases):
    for case, function in cases.items():
        files.assert_spins(f"{time}-{case}", function)


def test_program_deleted_as_soon_as_it_ends(files):
    files.assert_spins("brief", "a_hot")


def test_memfds_of_the_same_name(files):
    # Process ids rise in the order of the starts: a and b before, then a and b during.
    pids = [event["pid"] for event in files.events(type="MMAP") if "memfd:twin" in event["path"]]
    assert [[row["sym"] for row in files.rows("pid,sym", pid=pid) if row["sym"].endswith("_hot")]
            for pid in sorted(set(pids))] == [["a_hot"], ["b_hot"]] * 2


@pytest.mark.parametrize("time", TIMES)
@pytest.mark.parametrize("index", range(len(ODD_PATHS)), ids=ODD_PATHS)
def test_odd_path_is_given_in_full(files, folder, time, index):
    comm = f"{time}-path{index}"
    files.assert_spins(comm, "a_hot")
    assert files.events(type="MMAP", pid=files.pid_of(comm),
                        path=str(folder / time / ODD_PATHS[index]))


def test_a_program_on_its_users_own_fuse_mount(tmp_path):
    """As an AppImage is. Root may not open files there."""
    run("modprobe", "fuse")
    os.chmod("/dev/fuse", 0o666)  # as udev would
    with tempfile.TemporaryDirectory() as folder:
        run("mksquashfs", WORKLOADS / "chain-pie", f"{folder}/image", "-quiet")
        os.mkdir(f"{folder}/app")
        run("chown", "-R", "nobody", folder)
        result = record(tmp_path / "data", "-F", 199, "--", "setpriv", "--reuid=65534",
                        "--regid=65534", "--clear-groups", "unshare", "-Urm", "sh", "-c",
                        "squashfuse -f image app & "
                        "for i in $(seq 50); do [ -e app/chain-pie ] || sleep 0.2; done; "
                        "app/chain-pie 1000; sleep 1; umount app; wait", cwd=folder)
    result.assert_spins("chain-pie", "inner_hot", "side_hot")
    assert {stack.user[0] for stack in result.stacks("chain-pie")
            if stack.user[-1:] == ["inner_hot"]} == {"_start"}
