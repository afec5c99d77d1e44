"""What more runs and a lower temperature buy (Haldar and Hockenmaier, arXiv 2510.27106)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.analysis.readouts import Accuracy, drawn, steady_numbers, voted
from judgeviz.analysis.tables import Row
from judgeviz.metrics.sample import Sample, on_equal_terms, usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.probabilities import tempered
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_VOTE_SIZES = (1, 2, 3, 5, 7, 10, 15)
_TEMPERATURES = (0, 0.2, 0.4, 0.7, 1, 1.5, 2)
_RUNS_A_TEMPERATURE = 5
_MOST_WINDOWS = 3
_MOST_REDRAWN = 10_000
# A gain in Spearman or balanced accuracy under this is not worth more runs.
WORTHWHILE = 0.01


def vote_rows(study: Study, condition: Condition, resampling: Resampling, seed: int) -> list[Row]:
    """Greedy, then the vote and the mean of k runs. `stability` is alpha between two separate
    votes of k, and `enough` marks each k that more runs do not clearly improve on."""
    warm = 1.0 if condition.temperature is None else condition.temperature
    scores = redrawn(study, condition, warm, 2 * _VOTE_SIZES[-1], seed) if warm else None
    scores = scores or _repeated(study.scores(condition))
    if not len(scores):
        return []
    runs, gold = int(np.median(scores.counts[scores.covered])), usable_gold(study, condition)
    accuracy = Accuracy(scores.scale, scores.covered, gold, resampling)
    sizes = sorted({min(size, runs) for size in _VOTE_SIZES})
    windows = {size: list(_windows(scores, size, runs)) for size in sizes}
    votes = {size: accuracy.draws(list(map(_vote, windows[size]))) for size in sizes}
    rows: list[Row] = []
    for size in sizes:
        gain = accuracy.resampler.estimate(votes[sizes[-1]] - votes[size])
        means = accuracy.draws(windows[size] if accuracy.metric.needs_order else [])
        rows.append(
            {
                "readout": "vote",
                "runs": size,
                "accuracy": accuracy.estimate(votes[size]),
                "accuracy_of_mean": accuracy.estimate(means),
                "stability": _stability(scores, size, resampling),
                "enough": gain.defined and not (gain.value >= WORTHWHILE and gain.low > 0),
            }
        )
    if greedy := _greedy(study, condition, seed):
        reached = accuracy.estimate(accuracy.draws([greedy.on(scores.covered)]))
        rows.append({"readout": "greedy", "runs": 1, "accuracy": reached, "enough": False})
    return [{"metric": accuracy.metric.name} | row for row in rows]


def runs_to_be_reliable(interval_alpha: float, reliable: float) -> int | None:
    """How many runs' mean would reach that alpha, by the Spearman-Brown formula."""
    if not interval_alpha > 0 or reliable >= 1:
        return None
    needed = reliable * (1 - interval_alpha) / (interval_alpha * (1 - reliable))
    return max(1, math.ceil(needed - 1e-9))


def temperature_rows(
    study: Study, condition: Condition, resampling: Resampling, seed: int
) -> Iterator[Row]:
    """From stored probabilities, or else from the conditions that differ only in temperature."""
    by_heat = {t: redrawn(study, condition, t, _RUNS_A_TEMPERATURE, seed) for t in _TEMPERATURES}
    if not by_heat[0]:
        by_heat = {
            c.temperature or 0: study.scores(c) for c in _other_temperatures(study, condition)
        }
    found = {heat: scores for heat, scores in sorted(by_heat.items()) if scores}
    if len(found) < 2:
        return
    common = np.all([scores.covered for scores in found.values()], axis=0)
    # One run is all that a greedy condition needs, so it does not cut the others' runs.
    warm = dict(
        zip(filter(None, found), on_equal_terms(*(found[t] for t in found if t)), strict=True)
    )
    accuracy = Accuracy(condition.scale, common, usable_gold(study, condition), resampling)
    for temperature, scores in (found | warm).items() if common.any() else ():
        scores = scores.on(common)
        yield {
            "metric": accuracy.metric.name,
            "temperature": temperature,
            "runs": int(scores.counts.max()),
            "self_alpha": METRICS["self_alpha"].estimate(Sample(scores, None, resampling)),
            "one_run": accuracy.estimate(accuracy.draws(scores.by_coder()[:_MOST_WINDOWS])),
            "all_runs": accuracy.estimate(accuracy.draws([scores])),
        }


def redrawn(
    study: Study, condition: Condition, temperature: float, runs: int, seed: int
) -> Ratings | None:
    """An item with a set of probabilities for each stored run draws from each set in turn."""
    stored = study.probabilities_of(condition)
    if stored is None or not len(stored.items):
        return None
    owner, distinct = pd.factorize(stored.items)
    sampled = np.random.default_rng(seed).permutation(len(distinct)) < _MOST_REDRAWN
    stored = stored.keep(sampled[owner])
    ids, top_p = pd.Index(stored.items), float(condition.settings.get("top_p", 1))
    chance, item = tempered(stored, temperature, top_p), study.items.index.get_indexer(ids)
    draws = drawn(chance, steady_numbers(ids, runs, seed), item, condition.scale, len(study.items))
    turn, sets = pd.Series(item).groupby(item).cumcount().to_numpy(), np.bincount(item)[item]
    return draws.keep((np.arange(runs) % sets[:, None] == turn[:, None]).ravel())


def _other_temperatures(study: Study, condition: Condition) -> Sequence[Condition]:
    untempered = replace(condition, temperature=None)
    known = (c for c in study.conditions if c.temperature is not None)
    return [c for c in known if replace(c, temperature=None) == untempered]


def _greedy(study: Study, condition: Condition, seed: int) -> Ratings | None:
    cold = [study.scores(c) for c in _other_temperatures(study, condition) if c.temperature == 0]
    first_runs = (scores.keep(scores.turn == 0) for scores in cold)
    return redrawn(study, condition, 0, 1, seed) or next(first_runs, None)


def _repeated(scores: Ratings) -> Ratings:
    """All items if most were run again, and otherwise only those that were."""
    again = scores.counts > 1
    return scores if 2 * again.sum() > scores.covered.sum() else scores.on(again)


def _windows(scores: Ratings, size: int, runs: int) -> Iterator[Ratings]:
    """A few different choices of `size` runs, so that no one run's luck decides."""
    starts = np.linspace(0, runs, 1 if size == runs else min(runs, _MOST_WINDOWS), endpoint=False)
    for start in starts.astype(int):
        yield scores.keep((scores.turn - start) % scores.counts[scores.item] < size)


def _vote(scores: Ratings) -> Ratings:
    return scores if scores.scale.continuous else voted(scores)


def _stability(scores: Ratings, size: int, resampling: Resampling) -> Estimate:
    scores = scores.on(scores.counts >= 2 * size)
    if not len(scores) or scores.scale.continuous:
        return Estimate()
    a, b = (voted(scores.keep(scores.turn // size == half)) for half in (0, 1))
    both = replace(
        a,
        item=np.r_[a.item, b.item],
        coder=np.r_[a.coder, b.coder + 1],
        value=np.r_[a.value, b.value],
    )
    return METRICS["self_alpha"].estimate(Sample(both, None, resampling))
