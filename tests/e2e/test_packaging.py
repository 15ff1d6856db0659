"""What `make install` and `make dist` give, in scratch folders."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml
from harness import CHECKOUT, WORKLOADS, run, truestack
from runtimes import DOWNLOADS


def make(*args):
    return run("make", "-s", "-C", CHECKOUT, *args).stdout


def assert_records_and_reports(program, folder):
    run(program, "record", "--mappings", "tracepoints", "--", WORKLOADS / "chain-pie", 100,
        cwd=folder)
    assert "inner_hot" in run(program, "report", cwd=folder).stdout


def files_under(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    make("dist", f"DIST={folder}", "MAINTAINER=")
    run("tar", "-C", folder, "--one-top-level=tree", "--strip-components=1", "-xf",
        *folder.glob("*.tar.gz"))
    return folder


def test_install_follows_prefix_and_destdir_and_uninstall_undoes_it(tmp_path):
    places = (f"DESTDIR={tmp_path}/a b", "PREFIX=/opt/ts")
    make("install", *places)
    root = tmp_path / "a b/opt/ts"
    assert files_under(root) >= {
        "bin/truestack", "share/man/man1/truestack.1", "share/zsh/site-functions/_truestack",
        "share/bash-completion/completions/truestack", "share/doc/truestack/docs/agent.md"}
    unit = (root / "lib/systemd/system/truestack-agent.service").read_text()
    assert "ExecStart=/opt/ts/bin/truestack agent" in unit
    make("uninstall", *places)
    assert not files_under(tmp_path)


def test_systemd_accepts_the_unit_and_finds_it_confined(tmp_path):
    make("install", f"PREFIX={tmp_path}")
    unit = tmp_path / "lib/systemd/system/truestack-agent.service"
    assert "truestack" not in run("systemd-analyze", "verify", "--man=no", unit).stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=40", unit)


@pytest.mark.peers
def test_the_package_installs_works_and_leaves(dist, tmp_path):
    root = tmp_path / "root"
    for folder in ("etc", "var/lib/dpkg"):
        (root / folder).mkdir(parents=True)
    dpkg = ("dpkg", f"--root={root}", f"--log={tmp_path}/log", "--force-script-chrootless")
    assert "warning" not in run(*dpkg, "--install", *dist.glob("*.deb")).stderr
    assert (root / "etc/passwd").read_text().startswith("truestack:")
    assert not run(*dpkg, "--verify", "truestack").stdout
    assert_records_and_reports(root / "usr/bin/truestack", tmp_path)
    run(*dpkg, "--purge", "truestack")
    assert not [name for name in files_under(root) if "truestack" in name]


@pytest.mark.peers
def test_every_linked_library_has_its_notice(dist):
    docs = dist / "tree/share/doc/truestack"
    flags = re.findall(r" -l([\w-]+)", (dist / "tree/lib/truestack/relink/relink").read_text())
    for name in ("c", *flags):
        archive = run("realpath", run("cc", f"-print-file-name=lib{name}.a").stdout.strip()).stdout
        package = run("dpkg-query", "-S", archive.strip()).stdout.split(":")[0]
        source, version = run("dpkg-query", "-W", "-f", "${source:Package} ${source:Version}",
                              package).stdout.split()
        assert re.search(rf" {source} +{re.escape(version)} ", (docs / "NOTICES").read_text())
        notice = (docs / f"licenses/{source}.copyright").read_text()
        for text in re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", notice):
            assert (docs / "licenses" / text).stat().st_size > 1000


def test_a_library_of_unknown_terms_stops_the_release(tmp_path):
    archive = run("cc", "-print-file-name=libcrypto.a").stdout.strip()
    (tmp_path / "map").write_text(f"{archive}(member.o)\n")
    done = run(CHECKOUT / "packaging/linked-libraries", tmp_path / "map", status=1)
    assert "check its licence" in done.stderr


@pytest.mark.peers
def test_the_tarball_can_be_linked_with_a_changed_library(dist, tmp_path):
    original = Path(run("cc", "-print-file-name=libiberty.a").stdout.strip()).read_bytes()
    (tmp_path / "libiberty.a").write_bytes(original.replace(b"(anonymous ", b"(NAMELESS  "))
    run(dist / "tree/lib/truestack/relink/relink", "-o", tmp_path / "relinked", "-L", tmp_path)
    assert b"NAMELESS" in (tmp_path / "relinked").read_bytes()
    assert_records_and_reports(tmp_path / "relinked", tmp_path)


def read_blob(archive, descriptor):
    content = archive.extractfile(f"blobs/{descriptor['digest'].replace(':', '/')}").read()
    assert descriptor["digest"] == f"sha256:{hashlib.sha256(content).hexdigest()}"
    assert descriptor["size"] == len(content)
    return content


@pytest.mark.peers
def test_the_image_holds_all_that_it_runs_and_the_daemon_set_names_it(dist, tmp_path):
    with tarfile.open(*dist.glob("*.oci.tar")) as archive:
        entry, = json.load(archive.extractfile("index.json"))["manifests"]
        manifest = json.loads(read_blob(archive, entry))
        config = json.loads(read_blob(archive, manifest["config"]))["config"]
        (tmp_path / "layer").write_bytes(read_blob(archive, *manifest["layers"]))
    root = tmp_path / "root"
    run("tar", f"--one-top-level={root}", "-xf", tmp_path / "layer")
    assert "https" in run("chroot", root, "/usr/bin/curl", "--version").stdout
    assert "agent" in run("chroot", root, *config["Entrypoint"], "--help").stdout
    for package in (root / "var/lib/dpkg/status.d").iterdir():
        assert (root / "usr/share/doc" / package.name / "copyright").stat().st_size

    _, daemon_set = yaml.safe_load_all((dist / "truestack-daemonset.yaml").read_text())
    container, = daemon_set["spec"]["template"]["spec"]["containers"]
    assert container["image"] == entry["annotations"]["org.opencontainers.image.ref.name"]
    usage = truestack("agent", "--help").stdout
    for option in container["args"][1:]:
        assert f"{option.split('=')[0]} " in usage


@pytest.mark.peers
def test_the_daemon_set_fits_the_schemas_of_kubernetes(dist, tmp_path):
    """The schemas come with the validator."""
    library = DOWNLOADS / "kubernetes-validate"
    if not library.exists():
        run(sys.executable, "-m", "pip", "install", "-q", "--target", library,
            "kubernetes-validate==1.37.0")
    validate = ("env", f"PYTHONPATH={library}", library / "bin/kubernetes-validate", "--strict")
    manifest = dist / "truestack-daemonset.yaml"
    assert run(*validate, manifest).stdout.count("passed for resource") == 2
    (tmp_path / "wrong.yaml").write_text(manifest.read_text().replace("hostPID", "hostPid"))
    run(*validate, tmp_path / "wrong.yaml", status=1)


@pytest.mark.peers
def test_sources_are_fetched_and_each_that_is_missing_is_named(tmp_path):
    wanted = run("dpkg-query", "-Wf", "${source:Package} ${source:Version}", "nettle-dev").stdout
    log = run(CHECKOUT / "packaging/fetch-sources", tmp_path, status=1, stdin=None,
              input=f"{wanted}\nelfutils 0.1-1\n").stderr
    assert re.findall(r"^    (\S+ \S+): the mirror has 0.188", log, re.M) == ["elfutils 0.1-1"]
    assert "nettle" not in log and list(tmp_path.glob("nettle_*.orig.tar.gz"))


def test_sources_that_were_added_by_hand_count(tmp_path):
    (tmp_path / "lib_1.tar").write_bytes(b"text")
    (tmp_path / "lib_1-2.dsc").write_text(
        f"Checksums-Sha256:\n {hashlib.sha256(b'text').hexdigest()} 4 lib_1.tar\nFiles:\n")
    run(CHECKOUT / "packaging/fetch-sources", tmp_path, stdin=None, input="lib 3:1-2\n")


@pytest.mark.peers
def test_a_clone_by_url_builds_and_its_program_works_without_it(tmp_path):
    clone, elsewhere = tmp_path / "clone", tmp_path / "elsewhere"
    run("git", "clone", "-q", f"file://{CHECKOUT}", clone)
    subprocess.run(["make", "-s", "-j2", "-C", clone, "install", f"PREFIX={elsewhere}"], check=True)
    shutil.rmtree(clone)
    assert_records_and_reports(elsewhere / "bin/truestack", elsewhere)
