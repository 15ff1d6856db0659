"""`record --off-cpu` reads the scheduler's fields, which differ from kernel to kernel."""

import pytest
from waiting_time import check_blocked_throughout, check_seventy_thirty

pytestmark = pytest.mark.core


def test_seventy_percent_asleep_and_thirty_spinning(tmp_path):
    check_seventy_thirty(tmp_path / "data", "auto")


def test_threads_that_stay_blocked_throughout(tmp_path):
    check_blocked_throughout(tmp_path / "data", "auto")
