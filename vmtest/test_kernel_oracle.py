"""The model against /proc/self/maps, under each source of mappings."""

import pytest
from oracle import check_oracle


@pytest.mark.parametrize("program, seed, rounds", [
    pytest.param("oracle", 4, 10, marks=pytest.mark.core_with_fentry),
    pytest.param("oracle-m32", 5, 5, marks=pytest.mark.peers)])
def test_model_equals_the_kernel_at_every_quiet_point(tmp_path, mappings, program, seed, rounds):
    check_oracle(tmp_path, program, seed, rounds, mappings)
