"""Agreement of levels: between two coders, within an item, and between votes."""

import numpy as np
from scipy import special

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.stats.resampling import CONFIDENCE, Draws, Estimate, Resampler, ratio


def quadratic_kappa(item: Ints, first: Ints, second: Ints, resampler: Resampler) -> Draws:
    """Cohen's kappa with quadratic weights: 1 - squared distance over that of random pairs."""
    a, b = first.astype(float), second.astype(float)
    n, sum_a, sum_b, squares, apart = resampler.sums(item, a, b, a * a + b * b, (a - b) ** 2)
    return 1 - ratio(n * apart, n * squares - 2 * sum_a * sum_b)


def balanced_accuracy(
    item: Ints, given: Ints, truth: Ints, size: int, resampler: Resampler
) -> Draws:
    """Mean recall over the levels that the truth uses."""
    right = given == truth
    recall = ratio(
        resampler.counts(item[right], truth[right], size), resampler.counts(item, truth, size)
    )
    return ratio(np.nansum(recall, axis=-1), np.isfinite(recall).sum(axis=-1))


def unanimous(item: Ints, values: Floats, resampler: Resampler) -> Estimate:
    """Among items with two values or more, the share whose values all agree."""
    return share(*all_agree(item, values, resampler.size), resampler)


def all_agree(item: Ints, values: Floats, study_size: int) -> tuple[Ints, Floats]:
    """The items with two values or more, and 1 for each whose values are equal."""
    one_of = np.zeros(study_size)
    one_of[item] = values
    split = np.bincount(item, values != one_of[item], study_size) > 0
    items = np.flatnonzero(np.bincount(item) > 1)
    return items, (~split[items]).astype(float)


def share(item: Ints, happened: Floats, resampler: Resampler) -> Estimate:
    """A share. Near 0 or 1 resamples barely vary, so the interval is at least Wilson's."""
    resampled = resampler.estimate(resampler.mean(item, happened), (0, 1))
    if np.isnan(resampled.low):
        return resampled
    p, pull = resampled.value, special.ndtri((1 + CONFIDENCE) / 2) ** 2 / len(item)
    reach = np.sqrt(pull * p * (1 - p) + pull**2 / 4)
    low, high = np.clip((p + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1).tolist()
    return Estimate(p, min(resampled.low, low), max(resampled.high, high))


def vote(
    item: Ints,
    level: Ints,
    study_size: int,
    ordered: bool,
    seed: int = 0,
    coins: Floats | None = None,
) -> Ints:
    """Each item's commonest level, or -1 without one.

    A tie goes to the tied level nearest the item's mean, and then to a seeded coin. Neither
    favours an end of the scale, and equal sets of votes on an item always come out equal.
    With `coins`, a uniform number for each item, no item's vote depends on the others.
    """
    size = int(level.max(initial=0)) + 1
    cells, votes = np.unique(item * size + level, return_counts=True)
    owner, candidate = np.divmod(cells, size)
    winners = np.full(study_size, -1)
    leads = _least_of_each(owner, -votes, study_size)
    owner, candidate = owner[leads], candidate[leads]
    winners[owner] = candidate
    tied = np.bincount(owner)[owner] > 1
    owner, candidate = owner[tied], candidate[tied]
    cast, total = np.bincount(item)[owner], np.bincount(item, level)[owner]
    distance = np.abs(candidate * cast - total) * ordered
    random = np.random.default_rng(seed)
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


def _least_of_each(owner: Ints, key: np.ndarray, owners: int) -> Bools:
    least = np.full(owners, key.max(initial=0))
    np.minimum.at(least, owner, key)
    return key == least[owner]
