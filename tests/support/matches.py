"""Simulated pairs of systems with known strengths, judged by one that favours the weakest."""

from itertools import combinations

import numpy as np
from scipy.special import expit

from judgeviz.stats.ppi import powered_win_rates, slices_design


def matches(rng, strengths, pairs, layout="even", group_size=1):
    """The design and each pair's winner. The pairs of a group share their luck."""
    size = len(strengths)
    if layout == "chain":
        first = rng.integers(size - 1, size=pairs)
        second = first + 1
    else:
        often = np.ones(size) if layout == "even" else 0.6 ** rng.permutation(size)
        # The two that come first in a weighted random order.
        first, second = np.argsort(rng.exponential(size=(pairs, size)) / often)[:, :2].T
    luck = rng.random(pairs)[np.arange(pairs) // group_size]
    wins = (luck < expit(strengths[first] - strengths[second])).astype(float)
    return slices_design(first, size) - slices_design(second, size), wins


def win_rate_coverage(trials, systems, spread, labels, layout, right=0.8, group_size=1):
    """How often intervals of win rates and of their differences hold the truth, and the width of
    the first against that from the labels alone."""
    rng, strengths = np.random.default_rng(0), np.linspace(0, spread, systems)
    truth = (expit(np.subtract.outer(strengths, strengths)).sum(axis=1) - 0.5) / (systems - 1)
    each, pairs, held, widths = np.eye(systems), 8 * labels, ([], []), []
    groups = np.arange(pairs) // group_size if group_size > 1 else None
    for _ in range(trials):
        design, wins = matches(rng, strengths, pairs, layout, group_size)
        whim = design @ each[0] + rng.random(pairs) > 0.5
        scores = np.where(rng.random(pairs) < right, wins, whim)
        gold = np.where(np.arange(pairs) < labels, wins, np.nan)
        both, alone = (powered_win_rates(design, scores, gold, groups, w, 1) for w in (None, 0))
        rates = each[both.labels >= 10] if both else []
        for side, sums in zip(
            held, (rates, [a - b for a, b in combinations(rates, 2)]), strict=True
        ):
            side += [both.of(w).low <= w @ truth <= both.of(w).high for w in sums]
        widths += [[m.of(w).high - m.of(w).low for m in (both, alone)] for w in rates]
    with_judge, without = np.mean(widths, axis=0)
    return np.mean(held[0]), np.mean(held[1]), with_judge / without
