"""What more runs and a lower temperature buy (Haldar and Hockenmaier, arXiv 2510.27106)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.analysis.comparison import Comparison, compare, like_with_like
from judgeviz.metrics.readouts import Accuracy, drawn, voted, windows
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.mitigate.scoring import DEFAULT_DRAWS, sampling_temperature
from judgeviz.stats.resampling import Draws, Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.grid import comparable
from judgeviz.study.prices import call_prices
from judgeviz.study.probabilities import tempered
from judgeviz.study.ratings import Ratings
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.study import Study
from judgeviz.tables import Row

_VOTE_SIZES = (1, 2, 3, 5, 7, 10, 15)
_TEMPERATURES = (0, 0.2, 0.4, 0.7, 1, 1.5, 2)
_MOST_REDRAWN = 10_000
# A gain in Spearman or balanced accuracy under this is not worth more runs.
WORTHWHILE = 0.01
# Greedy stands beside the runs only where it has nearly all of their items.
_GREEDY_ITEMS = 0.9

_Way = tuple[int, str]


def vote_rows(study: Study, condition: Condition, resampling: Resampling, seed: int) -> list[Row]:
    """The vote and the mean of k runs, then greedy. `gain` is that of the better of the two over
    one run, and `stability` is alpha between two separate votes of k."""
    warm = sampling_temperature(condition)
    simulated = redrawn(study, condition, warm, 2 * _VOTE_SIZES[-1], seed) if warm else None
    scores = simulated or _with_equal_runs(study.scores(condition))
    if not len(scores):
        return []
    runs, metric = int(scores.counts.max()), ranking_metric(scores.scale)
    accuracy = Accuracy(metric, scores.covered, usable_gold(study, condition), resampling)
    sizes, ways = sorted({min(size, runs) for size in _VOTE_SIZES}), dict[_Way, Draws]()
    for size in sizes:
        chosen = windows(scores, size)
        # In a vote of two, every disagreement is a tie.
        votes = size > 2 and not scores.scale.continuous
        ways[size, "vote"] = accuracy.draws(
            list(map(voted, chosen)) if votes else chosen * (size == 1)
        )
        ways[size, "mean"] = accuracy.draws(chosen if metric.needs_order else [])
    advised, price = (
        _worth_paying_for(ways, accuracy) if runs > 2 else None,
        call_prices(study).get(condition, np.nan),
    )
    rows: list[Row] = []
    for size in sizes:
        better = max((ways[size, way] for way in ("vote", "mean")), key=_value)
        rows.append(
            {
                "readout": "runs",
                "runs": size,
                "cost": price * size,
                "accuracy": accuracy.estimate(ways[size, "vote"]),
                "accuracy_of_mean": accuracy.estimate(ways[size, "mean"]),
                "gain": accuracy.resampler.estimate(better - ways[1, "vote"]),
                "stability": _stability(scores, size, resampling),
                "advised": advised[1] if advised and advised[0] == size else None,
            }
        )
    greedy = _greedy(study, condition, seed) if warm else None
    if greedy and greedy.covered[scores.covered].mean() >= _GREEDY_ITEMS:
        reached = accuracy.estimate(accuracy.draws([greedy.on(scores.covered)]))
        rows.append({"readout": "greedy", "runs": 1, "cost": price, "accuracy": reached})
    source = "runs drawn from stored probabilities" if simulated else ""
    held = like_with_like(study, {condition: scores}).held(source)
    return [{"metric": metric.name} | row | {"held": held} for row in rows]


def _worth_paying_for(ways: dict[_Way, Draws], accuracy: Accuracy) -> _Way | None:
    """The cheapest that clearly beats one run, and that no other clearly beats."""

    def beats(first: _Way, second: _Way) -> bool:
        gain = accuracy.resampler.estimate(ways[first] - ways[second])
        return gain.value >= WORTHWHILE and gain.low > 0

    best = max(ways, key=lambda way: _value(ways[way]))
    worthy = (way for way in ways if beats(way, (1, "vote")) and not beats(best, way))
    return min(worthy, key=lambda way: (way[0], -_value(ways[way])), default=None)


def _value(draws: Draws) -> float:
    return float(np.nan_to_num(draws[0], nan=-np.inf))


def runs_to_be_reliable(interval_alpha: float, reliable: float) -> int | None:
    """How many runs' mean would reach that alpha, by the Spearman-Brown formula."""
    if not interval_alpha > 0 or reliable >= 1:
        return None
    needed = reliable * (1 - interval_alpha) / (interval_alpha * (1 - reliable))
    return max(1, math.ceil(needed - 1e-9))


def across_temperatures(study: Study, judged: Sequence[Condition], seed: int) -> list[Comparison]:
    """Of one condition, or of twins. From stored probabilities, or else from the conditions that
    differ only in temperature."""
    simulated = {
        replace(c, temperature=heat): redrawn(study, c, heat, DEFAULT_DRAWS, seed)
        for c in judged
        for heat in _TEMPERATURES
    }
    scores = {condition: draws for condition, draws in simulated.items() if draws}
    if len(scores) < len(simulated):
        alike = (other for c in judged for other in _other_temperatures(study, c) or [c])
        scores = {c: study.scores(c) for c in sorted(alike, key=lambda c: c.temperature or 0)}
    if len(judged) > 1:
        return compare(study, scores, "judge", "temperature")
    return compare(study, scores, "temperature")


def temperature_rows(
    study: Study, comparison: Comparison, resampling: Resampling, *figures: str
) -> Iterator[tuple[Condition, Row]]:
    """`figures` are metrics of the decisions, and `one_run` or `all_runs` against gold."""
    first = next(iter(comparison.scores))
    gold, metric = study.gold_for(first.criterion), ranking_metric(first.scale)
    gold = gold if gold and comparable(first.scale, gold.scale) else None
    accuracy = Accuracy(metric, comparison.items, gold, resampling)
    for condition, scores in comparison.scores.items():
        row: Row = {"metric": metric.name, "temperature": condition.temperature}
        row["runs"] = int(scores.counts.max())
        for name in figures:
            if name in METRICS:
                row[name] = METRICS[name].estimate(Sample(scores, None, resampling))
            else:
                readouts = windows(scores, 1) if name == "one_run" else [scores]
                row[name] = accuracy.estimate(accuracy.draws(readouts))
        yield condition, row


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


def _other_temperatures(study: Study, condition: Condition) -> list[Condition]:
    return [c for c in study.design.alike(condition, "temperature") if c.temperature is not None]


def _greedy(study: Study, condition: Condition, seed: int) -> Ratings | None:
    cold = [study.scores(c) for c in _other_temperatures(study, condition) if c.temperature == 0]
    first_runs = (scores.keep(scores.turn == 0) for scores in cold)
    return redrawn(study, condition, 0, 1, seed) or next(first_runs, None)


def _with_equal_runs(scores: Ratings) -> Ratings:
    """As many runs as half of the repeated items have, on the items that have them."""
    again = scores.counts[scores.counts > 1]
    runs = np.quantile(again, 0.5, method="higher") if len(again) else 2
    return scores.keep((scores.counts[scores.item] >= runs) & (scores.turn < runs))


def _stability(scores: Ratings, size: int, resampling: Resampling) -> Estimate:
    scores = scores.on(scores.counts >= 2 * size)
    if not len(scores) or scores.scale.continuous or size == 2:
        return Estimate()
    a, b = (voted(scores.keep(scores.turn // size == half)) for half in (0, 1))
    both = replace(
        a,
        item=np.r_[a.item, b.item],
        coder=np.r_[a.coder, b.coder + 1],
        order=None,
        value=np.r_[a.value, b.value],
    )
    return METRICS["self_alpha"].estimate(Sample(both, None, resampling))
