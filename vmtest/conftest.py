import os

import pytest
from harness import IN_VM


def pytest_itemcollected(item):
    if item.get_closest_marker("core_with_fentry") and item.callspec.params["mappings"] == "fentry":
        item.add_marker("core")
    if item.get_closest_marker("peers_with_tracepoints") and \
            item.callspec.params["mappings"] == "tracepoints":
        item.add_marker("peers")


def pytest_collection_modifyitems(items):
    def is_for_this_kernel(item):
        return all(os.uname().release.startswith(f"{mark.args[0]}.")
                   for mark in item.iter_markers("kernel"))

    if IN_VM:
        items[:] = filter(is_for_this_kernel, items)


def pytest_collection_finish(session):
    if not IN_VM and any("real_runtimes" in item.fixturenames for item in session.items):
        import node
        node.prepare_on_host()


@pytest.fixture(scope="session")
def real_runtimes():
    """The host fetches them when it collects a test that asks for this."""


@pytest.fixture(scope="session", autouse=True)
def guest():
    if not IN_VM:
        pytest.exit("these tests change the machine that they run on: use vmtest/run KERNEL", 1)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module", params=["tracepoints", "fentry"])
def mappings(request):
    """Runs a test under each source of mapping events."""
    return request.param


@pytest.fixture(scope="module")
def folder(tmp_path_factory, mappings):
    """A scratch folder for one module under one source."""
    return tmp_path_factory.mktemp(mappings)
