"""Every tick of every CPU is kept or counted, however far the consumer falls behind."""

import re

import pytest
from harness import recording, waiting
from overload import STORM, assert_no_wrong_name, assert_recovered, run_storm

HZ = 200
pytestmark = pytest.mark.peers


@pytest.fixture(scope="module")
def stormy(folder, mappings):
    with pytest.MonkeyPatch.context() as patch, waiting(*STORM) as storm:
        patch.setenv("TRUESTACK_DEBUG", "1")
        with recording(folder / "data", "-a", "-F", HZ, "--ring-size", "32K",
                       mappings=mappings) as result:
            # On a busy host, the short-lived programs get only about one sample a second.
            run_storm(storm, result.recorder, stop_s=5, rest_s=15)
    return result


def test_samples_kept_and_lost_add_up_to_the_perf_events_own_count(stormy):
    stats = stormy.stats()
    counted_ns = int(re.search(r"perf events counted (\d+)", stormy.log)[1])
    told = sum(stats[key] for key in ("samples", "lost_samples", "idle_samples", "missed_ticks"))
    assert stats["lost_samples"] > HZ
    # What a CPU counted after its last tick is not yet a sample or a loss.
    assert told == pytest.approx(counted_ns * HZ / 1e9, rel=0.01)


def test_no_sample_has_a_wrong_name(stormy):
    assert_no_wrong_name(stormy)


def test_lost_events_are_told_and_the_process_is_read_again(stormy):
    assert_recovered(stormy)
