"""A quick form of benchmarks.coverage, which holds the figures."""

import pytest

from benchmarks import coverage


@pytest.mark.slow
def test_intervals_hold_the_truth_about_95_times_in_100(monkeypatch):
    monkeypatch.setattr(coverage, "POPULATION", 100_000)
    covered = coverage.coverage(coverage.JUDGES["1-5, compressed"], studies=200)

    # 200 studies put one share within 5 points of its truth, and the mean within 2.
    assert min(covered.values()) >= 0.89
    assert 0.93 <= sum(covered.values()) / len(covered) <= 0.97
