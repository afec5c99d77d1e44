"""Tied votes count as equal shares, and only a recipe breaks them."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score

from judgeviz.stats import agreement
from judgeviz.stats.resampling import Resampler
from judgeviz.stats.votes import Votes, break_ties


def leaders(levels):
    counts = Counter(levels)
    return [level for level, count in counts.items() if count == max(counts.values())]


def votes_of(table):
    item = np.arange(len(table)).repeat(table.shape[1])
    return Votes.count(item, table.ravel(), len(table))


@pytest.mark.parametrize(("seed", "levels"), [(0, 2), (1, 3), (2, 5), (3, 60)])
def test_figures_on_tied_votes_equal_scikit_learn_on_weighted_rows(seed, levels):
    random = np.random.default_rng(seed)
    runs, raters = random.integers(levels, size=(40, 4)), random.integers(levels, size=(40, 2))
    rows = [
        (given, truth, 1 / len(leaders(mine)) / len(leaders(theirs)))
        for mine, theirs in zip(runs, raters, strict=True)
        for given, truth in product(leaders(mine), leaders(theirs))
    ]
    given, truth, weight = map(np.array, zip(*rows, strict=True))
    votes, resampler = votes_of(runs), Resampler(np.ones(40, dtype=bool), resamples=5)

    entries = votes_of(raters).crosstab(votes.item, votes.level, votes.share)

    assert entries.table(levels).sum() == pytest.approx(40)
    assert agreement.cohens_kappa(entries, levels, resampler)[0] == pytest.approx(
        cohen_kappa_score(given, truth, sample_weight=weight)
    )
    if levels < 60:
        assert agreement.balanced_accuracy(entries, levels, resampler)[0] == pytest.approx(
            balanced_accuracy_score(truth, given, sample_weight=weight)
        )


def test_a_votes_mean_is_that_of_its_tied_levels():
    votes = Votes.count(np.array([0, 0, 0, 0, 0, 1]), np.array([0, 0, 3, 3, 1, 2]), 3)
    assert votes.mean(np.array([10.0, 20, 30, 40])) == pytest.approx([25, 30, np.nan], nan_ok=True)


def test_a_broken_tie_goes_to_the_level_nearest_the_mean_and_then_to_the_first_cast():
    item, turn = np.repeat([0, 1, 2, 3], [3, 3, 2, 2]), np.array([0, 1, 2, 0, 1, 2, 0, 1, 1, 0])
    level = np.array([4, 0, 4, 0, 1, 4, 3, 1, 3, 1])
    assert break_ties(item, level, turn, 5, ordered=True).tolist() == [4, 1, 3, 1, -1]
    assert break_ties(item, level, turn, 5, ordered=False).tolist() == [4, 0, 3, 1, -1]
