"""Agreement of levels: between coders, within an item, by chance, and with a rater left out."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
import scipy

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.stats.ranks import rank_codes
from judgeviz.stats.resampling import CONFIDENCE, Draws, Estimate, Resampler, ratio

LEAST_ITEMS_A_RATER = 30


def balanced_accuracy(
    item: Ints, given: Ints, truth: Ints, size: int, resampler: Resampler
) -> Draws:
    """Mean recall over the levels that the truth uses."""
    right = given == truth
    recall = ratio(
        resampler.counts(item[right], truth[right], size), resampler.counts(item, truth, size)
    )
    return ratio(np.nansum(recall, axis=-1), np.isfinite(recall).sum(axis=-1))


def cohens_kappa(item: Ints, given: Ints, truth: Ints, size: int, resampler: Resampler) -> Draws:
    count, right = resampler.sums(item, (given == truth).astype(float))
    margins = resampler.counts(item, given, size) * resampler.counts(item, truth, size)
    by_chance = margins.sum(axis=-1)
    return ratio(count * right - by_chance, count**2 - by_chance)


def all_agree(item: Ints, values: Floats, study_size: int) -> tuple[Ints, Floats]:
    """The items with two values or more, and 1 for each whose values are equal."""
    one_of = np.zeros(study_size)
    one_of[item] = values
    split = np.bincount(item, values != one_of[item], study_size) > 0
    items = np.flatnonzero(np.bincount(item) > 1)
    return items, (~split[items]).astype(float)


def share(item: Ints, happened: Floats, resampler: Resampler) -> Estimate:
    """A share. Near 0 or 1 resamples barely vary, so the interval is at least Wilson's. That counts
    items, since an item's runs are no fresh evidence."""
    resampled = resampler.estimate(resampler.mean(item, happened), (0, 1))
    if not resampled.has_interval:
        return resampled
    return _at_least(resampled, *wilson(resampled.value, int(np.count_nonzero(np.bincount(item)))))


def wilson(rate: float, count: float) -> tuple[float, float]:
    pull = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / count
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (round((rate + pull / 2 + end) / (1 + pull), 12) + 0.0 for end in (-reach, reach))
    return low, high


def _at_least(estimate: Estimate, low: float, high: float) -> Estimate:
    return Estimate(estimate.value, min(estimate.low, low), max(estimate.high, high))


def balanced_accuracy_estimate(
    item: Ints, given: Ints, truth: Ints, size: int, resampler: Resampler
) -> Estimate:
    """Three positives, all found, resample to a recall of 1 every time. So the interval is at least
    what each level's own Wilson interval allows (Zou and Donner's MOVER)."""
    found = resampler.estimate(balanced_accuracy(item, given, truth, size, resampler), (0, 1))
    if not found.has_interval:
        return found
    reaches = []
    for of_level in (truth == level for level in np.flatnonzero(np.bincount(truth))):
        recall = float((given == truth)[of_level].mean())
        items = int(np.count_nonzero(np.bincount(item[of_level])))
        reaches.append(np.subtract(wilson(recall, items), recall))
    below, above = np.linalg.norm(reaches, axis=0) / len(reaches)
    return _at_least(
        found, max(round(found.value - below, 12), 0), min(round(found.value + above, 12), 1)
    )


def vote(
    item: Ints,
    level: Ints,
    study_size: int,
    ordered: bool,
    coins: Floats | None = None,
) -> Ints:
    """Each item's commonest level, or -1 without one.

    A tie goes to the tied level nearest the item's mean, and then to a seeded coin. Neither
    favours an end of the scale, and equal sets of votes on an item always come out equal.
    With `coins`, a uniform number for each item, no item's vote depends on the others.
    """
    size = int(level.max(initial=0)) + 1
    owner, candidate = _commonest(item, level, size, study_size)
    winners = np.full(study_size, -1)
    winners[owner] = candidate
    tied = np.bincount(owner)[owner] > 1
    owner, candidate = owner[tied], candidate[tied]
    cast, total = np.bincount(item)[owner], np.bincount(item, level)[owner]
    distance = np.abs(candidate * cast - total) * ordered
    random = np.random.default_rng(0)
    if coins is None:
        coin = random.integers(2**64, size=study_size, dtype=np.uint64)[owner]
    else:
        coin = (coins[owner] * 2**53).astype(np.uint64)
    coin *= random.integers(2**64, size=size, dtype=np.uint64)[candidate] | np.uint64(1)
    standing = np.arange(len(owner))
    for key in (distance, coin, candidate):
        standing = standing[_least_of_each(owner[standing], key[standing], study_size)]
    winners[owner[standing]] = candidate[standing]
    return winners


def _commonest(item: Ints, level: Ints, size: int, study_size: int) -> tuple[Ints, Ints]:
    """Each item with each level that leads on it."""
    if size * study_size <= 8 * len(item):  # Counting is quicker than sorting.
        votes = np.bincount(level * study_size + item, minlength=size * study_size)
        votes = votes.reshape(size, study_size)
        candidate, owner = np.nonzero(votes == votes.max(axis=0).clip(1))
        return owner, candidate
    cells, votes = np.unique(item * size + level, return_counts=True)
    owner, candidate = np.divmod(cells, size)
    leads = _least_of_each(owner, -votes, study_size)
    return owner[leads], candidate[leads]


def _least_of_each(owner: Ints, key: np.ndarray, owners: int) -> Bools:
    least = np.full(owners, key.max(initial=0))
    np.minimum.at(least, owner, key)
    return key == least[owner]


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
    item: Ints, rater: Ints, rating: Floats, judged: Floats, ordered: bool, epsilon: float
) -> AnnotatorTest | None:
    """Calderon et al., arXiv 2501.10970. `judged` is the judge's score beside each rating, and
    every item has two ratings or more. None if no rater has items enough."""
    if ordered:
        # Mean squared distances from the others differ only through the others' mean.
        others = (np.bincount(item, rating)[item] - rating) / (np.bincount(item)[item] - 1)
        lead = (np.abs(rating - others) - np.abs(judged - others)).round(9)
    else:
        with_judge = np.bincount(item, rating == judged)[item] - (rating == judged)
        lead = with_judge - (_equals_on_item(item, rating) - 1)
    wins = pd.DataFrame({"judge": lead >= 0, "gap": -np.sign(lead)}).groupby(rater)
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
        len(by_rater), int(np.sum(adjusted <= 0.05)), float(by_rater["won"].mean())
    )


def _equals_on_item(item: Ints, values: Floats) -> Ints:
    """For each value, how many of its item's values equal it, itself among them."""
    codes, size = rank_codes(values)
    cell = pd.factorize(item * size + codes)[0]
    return np.bincount(cell)[cell]
