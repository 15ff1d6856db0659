"""The assertions that many tests share must fail on a product that is broken."""

import shutil

import pytest
from harness import WORKLOADS, record, run

HOT = ["inner_hot", "side_hot"]


@pytest.fixture(scope="module")
def spun(tmp_path_factory):
    """The same program twice, under one name: with its symbols, and stripped."""
    folder = tmp_path_factory.mktemp("spun")
    for kind in ("named", "stripped"):
        (folder / kind).mkdir()
        shutil.copy(WORKLOADS / "chain-pie", folder / kind / "chain")
    run("strip", "--remove-section=.note.gnu.build-id", folder / "stripped/chain")
    return lambda *kinds: record(folder / "data", "--", "sh", "-c", ";".join(
        f"{folder}/{kind}/chain 100" for kind in kinds))


def test_assert_spins_fails_on_a_wrong_or_missing_function(spun):
    result = spun("named")
    result.assert_spins("chain", *HOT)
    for functions in (HOT[:1], [*HOT, "other_hot"], []):
        with pytest.raises(AssertionError):
            result.assert_spins("chain", *functions)


def test_assert_spins_fails_on_unnamed_samples_beside_named_ones(spun):
    result = spun("named", "stripped")
    assert result.leaves("chain")["inner_hot"] > 20
    with pytest.raises(AssertionError):
        result.assert_spins("chain", *HOT)
