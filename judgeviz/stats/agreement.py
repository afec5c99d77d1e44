"""Agreement of levels: between coders, within an item, by chance, and with a rater left out."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import pandas as pd
import scipy

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.multiple_tests import LEVEL
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import CONFIDENCE, Draws, Estimate, Resampler, ratio
from judgeviz.stats.shape import shares
from judgeviz.stats.votes import Crosstab

LEAST_ITEMS_A_RATER = ENOUGH_ITEMS


def balanced_accuracy(entries: Crosstab, size: int, resampler: Resampler) -> Draws:
    """Mean recall over the levels that the truth uses."""
    right, every = (
        resampler.counts(entries.item, entries.truth, size, weight)
        for weight in (entries.weight * entries.right, entries.weight)
    )
    recall = ratio(right, every)
    return ratio(np.nansum(recall, axis=-1), np.isfinite(recall).sum(axis=-1))


def cohens_kappa(entries: Crosstab, size: int, resampler: Resampler) -> Draws:
    """Undefined where the truth is always the same: it would be 0 however good the judge is."""
    if len(np.unique(entries.truth)) < 2:
        return resampler.undefined()
    given, truth = (
        shares(resampler.counts(entries.item, level, size, entries.weight))
        for level in (entries.given, entries.truth)
    )
    right = resampler.mean(entries.item, entries.right, entries.weight)
    by_chance = (given * truth).sum(axis=-1)
    return ratio(right - by_chance, 1 - by_chance, least=1e-12)


def share(
    item: Ints, happened: Floats | Bools, resampler: Resampler, weight: Floats | None = None
) -> Estimate:
    items = resampler.count(item)
    rate = replace(resampler.estimate(resampler.mean(item, happened, weight), (0, 1)), items=items)
    return at_least_wilson(rate)


def at_least_wilson(rate: Estimate) -> Estimate:
    """Near 0 or 1 the resamples of a share barely vary, so its interval is at least Wilson's. That
    counts items, since an item's runs are no fresh evidence."""
    return _at_least(rate, *wilson(rate.value, rate.items)) if rate.has_interval else rate


def wilson(rate: float, count: float) -> tuple[float, float]:
    pull = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / count
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (round((rate + pull / 2 + end) / (1 + pull), 12) + 0.0 for end in (-reach, reach))
    return low, high


def _at_least(estimate: Estimate, low: float, high: float) -> Estimate:
    return replace(estimate, low=min(estimate.low, low), high=max(estimate.high, high))


def balanced_accuracy_estimate(entries: Crosstab, size: int, resampler: Resampler) -> Estimate:
    """Three positives, all found, resample to a recall of 1 every time. So the interval is at least
    what each level's own Wilson interval allows (Zou and Donner's MOVER)."""
    estimate = resampler.estimate(balanced_accuracy(entries, size, resampler), (0, 1))
    if not estimate.has_interval:
        return estimate
    reaches = []
    for level in np.flatnonzero(np.bincount(entries.truth)):
        of_level = entries.keep(entries.truth == level)
        recall = float(np.average(of_level.right, weights=of_level.weight))
        items = resampler.count(of_level.item)
        reaches.append(np.subtract(wilson(recall, items), recall))
    below, above = np.linalg.norm(reaches, axis=0) / len(reaches)
    return _at_least(
        estimate,
        max(round(estimate.value - below, 12), 0),
        min(round(estimate.value + above, 12), 1),
    )


@dataclass(frozen=True)
class AnnotatorTest:
    """`beaten` counts the raters whom the judge could replace. `advantage` is how often it is at
    least as close to the others as the rater who was left out."""

    raters: int
    beaten: int
    advantage: float

    @property
    def passes(self) -> bool:
        return 2 * self.beaten >= self.raters


def raw_and_chance(item: Ints, values: Floats, resampler: Resampler) -> tuple[Draws, Draws]:
    """How often two values of one item are equal, and how often any two values are."""
    sizes = np.bincount(item)[item]
    item, values, sizes = item[sizes > 1], values[sizes > 1], sizes[sizes > 1]
    if not len(item):
        return resampler.undefined(), resampler.undefined()
    raw = resampler.mean(item, (_equals_on_item(item, values) - 1) / (sizes - 1))

    def by_luck(counts: Floats) -> Draws:
        return ratio((counts**2).sum(axis=-1), counts.sum(axis=-1) ** 2)

    return raw, resampler.of_counts(by_luck, item, *rank_codes(values))


def alternative_annotator_test(
    item: Ints,
    rater: Ints,
    rating: Floats,
    answers: tuple[Ints, Floats],
    ordered: bool,
    epsilon: float,
) -> AnnotatorTest | None:
    """Calderon et al., arXiv 2501.10970. Every item has two ratings or more. None if no rater has
    items enough.

    `answers` has places in `rating`, and the judge's answer beside each. Where its runs tied, a
    rating has several, which count for equal shares.
    """
    at, judged = answers
    if ordered:
        # Mean squared distances from the others differ only through the others' mean.
        others = (np.bincount(item, rating)[item] - rating) / (np.bincount(item)[item] - 1)
        lead = (np.abs(rating - others)[at] - np.abs(judged - others[at])).round(9)
    else:
        given = pd.Series(1, [item, rating]).groupby(level=[0, 1]).sum()
        with_judge = given.reindex(pd.MultiIndex.from_arrays([item[at], judged]), fill_value=0)
        with_judge = with_judge.to_numpy() - (rating[at] == judged)
        lead = with_judge - (_equals_on_item(item, rating) - 1)[at]
    by_rating = pd.DataFrame({"judge": lead >= 0, "gap": -np.sign(lead)}).groupby(at).mean()
    wins = by_rating.groupby(rater[by_rating.index])
    by_rater = wins.agg(
        n=("gap", "size"), mean=("gap", "mean"), sd=("gap", "std"), won=("judge", "mean")
    )
    by_rater = by_rater[by_rater["n"] >= LEAST_ITEMS_A_RATER]
    if by_rater.empty:
        return None
    t = (by_rater["mean"] - epsilon) / np.maximum(by_rater["sd"] / np.sqrt(by_rater["n"]), 1e-12)
    adjusted = scipy.stats.false_discovery_control(
        scipy.stats.t.cdf(t, by_rater["n"] - 1), method="by"
    )
    return AnnotatorTest(
        len(by_rater), int(np.sum(adjusted <= LEVEL)), float(by_rater["won"].mean())
    )


def _equals_on_item(item: Ints, values: Floats) -> Ints:
    """For each value, how many of its item's values equal it, itself among them."""
    codes, size = rank_codes(values)
    cell = pd.factorize(item * size + codes)[0]
    return np.bincount(cell)[cell]
