"""A quick form of benchmarks.coverage, which holds the figures."""

import math

import pytest

from tests.support.coverage import JUDGES, coverage


@pytest.mark.slow
@pytest.mark.parametrize("judge", ["1-5, compressed", "1-100"])
def test_intervals_hold_the_truth_about_95_times_in_100(judge):
    covered = coverage(JUDGES[judge], studies=200, population=100_000)
    if judge == "1-100":  # Too many of its levels are rare, so the interval is withheld.
        assert math.isnan(covered.pop("effective_levels"))
    # 200 studies put one share within 5 points of its truth, and the mean within 2.
    assert min(covered.values()) >= 0.89, covered
    assert 0.93 <= sum(covered.values()) / len(covered) <= 0.97
