import os
import shutil
import tempfile
from pathlib import Path

import pytest

# A failed assertion in these prints its values too.
pytest.register_assert_rewrite("fleet", "harness", "oracle", "overload", "perf_reports",
                               "runtimes", "waiting_time")

from fleet import Agent  # noqa: E402
from harness import TRUESTACK, WORKLOADS, record  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def root():
    if os.geteuid() != 0:
        pytest.exit("recording needs root: use scripts/test e2e", 1)


@pytest.fixture
def data(tmp_path):
    return tmp_path / "truestack.data"


@pytest.fixture
def agent(tmp_path):
    return Agent(tmp_path / "folder")


@pytest.fixture
def public():
    """A folder that any user can write, with a copy of truestack that any user can run."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        shutil.copy(TRUESTACK, folder)
        yield Path(folder)


@pytest.fixture(scope="session")
def chain(tmp_path_factory):
    """400 ms in main;outer;middle;inner_hot and 200 ms in main;outer;side_hot."""
    return record(tmp_path_factory.mktemp("chain") / "data", "--", WORKLOADS / "chain-pie", 400)
