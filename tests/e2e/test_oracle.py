"""The model against /proc/self/maps, on real CPUs. The VM tests do the same under fentry."""

import pytest
from oracle import check_oracle


@pytest.mark.parametrize("program, seed", [("oracle", 1), ("oracle", 2), ("oracle-m32", 3)])
def test_model_equals_the_kernel_at_every_quiet_point(tmp_path, program, seed):
    check_oracle(tmp_path, program, seed, rounds=100)
