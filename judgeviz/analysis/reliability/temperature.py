"""A judge at other temperatures: from real runs, or simulated from its stored probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judgeviz.analysis.comparison import Comparison, HeldEqual, ScoreSource, compare
from judgeviz.metrics.readouts import Accuracy, drawn, windows
from judgeviz.metrics.sample import Sample, common_gold
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.mitigate.scoring import DEFAULT_DRAWS
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import Factor, grouped
from judgeviz.study.families import with_twins
from judgeviz.study.probabilities import tempered
from judgeviz.study.ratings import Ratings
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.study import Study

TEMPERATURES = (0.2, 0.4, 0.7, 1.0, 1.5, 2.0)
_SIMULATED_AT = (0, *TEMPERATURES)
_MOST_SIMULATED_ITEMS = 10_000


@dataclass(frozen=True)
class TemperatureStep:
    """A judge at one temperature, and how well `all_runs` together agree with gold."""

    condition: Condition
    held: HeldEqual
    metric: str
    temperature: float | None
    runs: int
    kurtosis: Estimate
    all_runs: Estimate


@dataclass(frozen=True)
class Steadiness(TemperatureStep):
    """Also how well its runs agree with each other, and `one_run` with gold."""

    self_alpha: Estimate
    one_run: Estimate


def concentrations(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[TemperatureStep]:
    """A base model and its instruction-tuned twin are measured on the same items."""
    for twins in with_twins(study, _one_per_prompt(conditions)):
        yield from (step for step, _, _ in _steps(study, twins, resampling))


def steadiness(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[Steadiness]:
    for condition in _one_per_prompt(conditions):
        for step, sample, accuracy in _steps(study, [condition], resampling):
            alpha, one_run = METRICS["self_alpha"].estimate(sample), windows(sample.scores, 1)
            yield Steadiness(**vars(step), self_alpha=alpha, one_run=accuracy.of(one_run))


def _steps(
    study: Study, judges: Sequence[Condition], resampling: Resampling
) -> Iterator[tuple[TemperatureStep, Sample, Accuracy]]:
    metric = ranking_metric(judges[0].scale)
    for compared in _across_temperatures(study, judges, resampling.seed):
        gold = common_gold(study, [*judges, *compared.scores])
        for condition, scores in compared.scores.items():
            accuracy = Accuracy(metric, scores, gold, resampling)
            sample = Sample(scores, None, resampling)
            step = TemperatureStep(
                condition,
                compared.held,
                metric.name,
                condition.temperature,
                runs=int(scores.runs.max()),
                kurtosis=METRICS["kurtosis"].estimate(sample),
                all_runs=accuracy.of([scores]),
            )
            yield step, sample, accuracy


def _one_per_prompt(conditions: Sequence[Condition]) -> list[Condition]:
    """The first of each set of conditions that differ only in temperature."""
    return [alike[0] for alike in grouped(conditions, "temperature").values()]


def _across_temperatures(study: Study, judges: Sequence[Condition], seed: int) -> list[Comparison]:
    """One condition, or twins, at several temperatures. They are simulated where they can be."""
    varies: tuple[Factor, ...] = ("judge", "temperature") if judges[1:] else ("temperature",)
    simulated = {
        replace(condition, temperature=temperature): runs
        for condition in judges
        for temperature in _SIMULATED_AT
        if (runs := simulated_runs(study, condition, temperature, DEFAULT_DRAWS, seed))
    }
    if len(simulated) == len(judges) * len(_SIMULATED_AT):
        comparisons = compare(study, simulated, *varies)
        return [compared.scored_by(ScoreSource.SIMULATED_RUNS) for compared in comparisons]
    real = [other for c in judges for other in at_known_temperatures(study, c) or [c]]
    real.sort(key=lambda condition: condition.temperature or 0)
    return compare(study, {c: study.scores(c) for c in real}, *varies)


def simulated_runs(
    study: Study, condition: Condition, temperature: float, runs: int, seed: int, stream: int = 0
) -> Ratings | None:
    """Runs drawn from the stored probabilities, if there are any.

    Where each real run stored its own set for an item, the draws use those sets in turn. Another
    `stream` gives independent draws for the same items.
    """
    if orders := study.design.orders.get(condition):
        ab, ba = (simulated_runs(study, orders[n], temperature, runs, seed, n) for n in (0, 1))
        return Ratings.of_orders(ab, ba) if ab and ba else None
    stored = study.probabilities_of(condition)
    if stored is None or not len(stored.items):
        return None
    owner, distinct = pd.factorize(stored.items, sort=True)
    sampled = np.random.default_rng(seed).permutation(len(distinct)) < _MOST_SIMULATED_ITEMS
    stored = stored.keep(sampled[owner])
    ids, top_p = pd.Index(stored.items), condition.top_p
    chance, item = tempered(stored, temperature, top_p), study.items.index.get_indexer(ids)
    numbers = steady_numbers(ids, runs, seed + stream)
    draws = drawn(chance, numbers, item, condition.scale, len(study.items))
    turn, sets = pd.Series(item).groupby(item).cumcount().to_numpy(), np.bincount(item)[item]
    return draws.keep((np.arange(runs) % sets[:, None] == turn[:, None]).ravel())


def at_known_temperatures(study: Study, condition: Condition) -> list[Condition]:
    """The conditions that differ from this one only in temperature, and that say what theirs is."""
    return [c for c in study.design.alike(condition, "temperature") if c.temperature is not None]


def has_temperatures(study: Study, condition: Condition) -> bool:
    """Whether it was run at several, or they can be simulated."""
    simulated = study.probabilities_of(condition) is not None
    return simulated or len(at_known_temperatures(study, condition)) > 1
