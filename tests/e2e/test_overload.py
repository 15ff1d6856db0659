"""A full ring costs samples first, and never gives a wrong name."""

from harness import recording, waiting
from overload import STORM, assert_no_wrong_name, assert_recovered, run_storm


def test_samples_are_dropped_before_events(data):
    with waiting(*STORM) as storm, \
            recording(data, "-p", storm.pid, "--ring-size", "1M", "-F", 9999) as result:
        run_storm(storm, result.recorder, stop_s=0.25, rest_s=0.5)
    stats = result.stats()
    assert stats["lost_samples"] > 0 and stats["losses"]["events_ring_full"] == 0
    assert "raise --ring-size" in result.log
    assert_no_wrong_name(result)


def test_tiny_ring_and_a_stopped_consumer(data):
    with waiting(*STORM) as storm, recording(data, "-p", storm.pid, "--ring-size", "32K") as result:
        run_storm(storm, result.recorder, stop_s=2, rest_s=2)
    assert_no_wrong_name(result)
    assert_recovered(result)
