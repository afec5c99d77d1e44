"""Conditions ranked on equal terms, between a constant answer's floor and the raters' ceiling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from judgeviz.analysis.comparison import FEWEST_ITEMS, sharing_items
from judgeviz.analysis.readouts import Accuracy, windows
from judgeviz.arrays import Bools
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample, on_equal_terms, usable_gold, usual_runs
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.results import cached, per_study
from judgeviz.stats.resampling import Draws, Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.grid import grid_size
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_MOST_APART = 3
_CEILINGS = ("accuracy", "balanced_accuracy", "spearman", "mae", "rmse")


@dataclass(frozen=True)
class Rank:
    """`tied` marks the first and all that the paired difference cannot tell from it."""

    condition: Condition
    estimate: Estimate
    tied: bool = False


@dataclass(frozen=True)
class Ranking:
    """Best first. `metric` is that of the scale's kind or, without gold, level_use.
    Each item counts as many runs as its fewest; `runs` is that number on most items.
    `one_run` is the first's figure from a single run, where it was ranked on several."""

    metric: str
    ranks: list[Rank]
    items: int
    runs: int
    runs_differ: bool
    left_out: list[Condition]
    floor: float | None = None
    ceiling: Estimate = field(default_factory=Estimate)
    gap_to_ceiling: Estimate = field(default_factory=Estimate)
    one_run: Estimate = field(default_factory=Estimate)

    def __repr__(self) -> str:
        return f"Ranking({len(self.ranks):,} conditions by {self.metric}, on {self.items:,} items)"

    @property
    def bins(self) -> int:
        return grid_size(*(rank.condition.scale for rank in self.ranks))

    @property
    def regridded(self) -> bool:
        """Whether level use is measured on other levels than some entrant's own."""
        sizes = {rank.condition.scale.size for rank in self.ranks}
        return self.metric == "level_use" and sizes != {self.bins}


def rank(
    study: Study,
    conditions: Sequence[Condition],
    unreliable: set[str],
    seed: int,
    least_items: int,
    use_gold: bool = True,
) -> tuple[Ranking, list[Ranking]]:
    """Rank conditions of one criterion, and apart from them those that have only some of the items.
    Without gold, unreliable ones go last, since a coin flip uses a scale better than any judge."""
    with_gold = [c for c in conditions if use_gold and usable_gold(study, c, least_items=1)]
    gold = study.gold_for(conditions[0].criterion) if with_gold else None
    rated = True if gold is None else gold.covered
    covered = {c: study.scores(c).covered & rated for c in with_gold or conditions}
    sets = list(sharing_items(covered)) or [(list(covered), covered[conditions[0]])]
    enough = min(least_items, sets[0][1].sum() / 2)
    several = [found for found in sets if len(found[0]) > 1 and found[1].sum() >= FEWEST_ITEMS]
    main = next((found for found in several if found[1].sum() >= enough), sets[0])
    ranking, *apart = (
        _ranking(study, conditions, *found, gold, unreliable, seed)
        for found in (main, *[found for found in several if found is not main][:_MOST_APART])
    )
    return ranking, apart


def _ranking(
    study: Study,
    conditions: Sequence[Condition],
    entrants: Sequence[Condition],
    common: Bools,
    gold: Ratings | None,
    unreliable: set[str],
    seed: int,
) -> Ranking:
    given = [study.scores(condition).on(common) for condition in entrants]
    equal, resampling = on_equal_terms(*given), Resampling(study.groups, seed)
    metric, bins = METRICS["level_use"], grid_size(*(condition.scale for condition in entrants))
    if gold is not None:
        metric, gold = ranking_metric(*(c.scale for c in entrants)), gold.on(common)
        # Every decision counts on its own in accuracy, so more runs do not lift it.
        equal = given if metric is METRICS["accuracy"] else equal
    samples = {
        condition: Sample(scores, gold, resampling, bins=bins if gold is None else None)
        for condition, scores in zip(entrants, equal, strict=True)
    }
    ranks = _ranks(metric, samples, unreliable if gold is None else set(), common)
    ranking = Ranking(
        metric.name,
        ranks,
        items=int(common.sum()),
        runs=usual_runs(equal[0]),
        runs_differ=any(len(a) > len(b) for a, b in zip(given, equal, strict=True)),
        left_out=[condition for condition in conditions if condition not in samples],
    )
    if gold is None:
        return ranking
    best = samples[ranks[0].condition]
    ceiling, gap = _against_the_rest(best, metric.name)
    if len(best.scores) > ranking.items and metric is not METRICS["accuracy"]:
        accuracy = Accuracy(metric, common, gold, resampling)
        ranking = replace(
            ranking, one_run=accuracy.estimate(accuracy.draws(windows(best.scores, 1)))
        )
    return replace(ranking, floor=float(metric.floor(best)[0]), ceiling=ceiling, gap_to_ceiling=gap)


def rank_draws(metric: Metric, sample: Sample, items: Bools) -> Draws:
    """A judge that gives only one score has no rank, whatever the metric makes of it."""
    if sample.scores.on(sample.items(metric.over)).constant:
        return sample.resampling(items).undefined()
    return metric.draws(sample, items)


def _ranks(
    metric: Metric, samples: dict[Condition, Sample], barred: set[str], items: Bools
) -> list[Rank]:
    draws = {condition: rank_draws(metric, sample, items) for condition, sample in samples.items()}

    def standing(condition: Condition) -> tuple[bool, bool, float]:
        value = draws[condition][0]
        return bool(np.isnan(value)), condition.id in barred, -round(np.nan_to_num(value), 12)

    order, ranks = sorted(draws, key=standing), []
    resampler = samples[order[0]].resampling(items)
    for condition in order:
        eligible = not any(standing(condition)[:2])
        lead = metric.gap(draws[order[0]], draws[condition], resampler)
        estimate = metric.from_draws(draws[condition], resampler)
        ranks.append(Rank(condition, estimate, eligible and not lead.low > 0))
    return ranks


@dataclass(frozen=True)
class GoldSummary:
    """`ceiling` is one rater against the rest, and like `metrics` is in gold's own units."""

    scale: Scale
    items: int
    raters: int
    metrics: dict[str, Estimate]
    ceiling: dict[str, Estimate]


@per_study
def summarise_gold(study: Study, criterion: str | None, seed: int) -> GoldSummary | None:
    if not (gold := study.gold_for(criterion)):
        return None
    sample = Sample(gold, gold, Resampling(study.groups, seed))
    described = (
        m
        for m in METRICS.values()
        if m.over == "rated_twice" or (m.of_shape and m.over == "scored")
    )
    return GoldSummary(
        gold.scale,
        int(gold.covered.sum()),
        len(np.unique(gold.coder)),
        {metric.name: metric.estimate(sample) for metric in described},
        _ceiling(gold, sample.resampling),
    )


@cached
def _ceiling(gold: Ratings, resampling: Resampling) -> dict[str, Estimate]:
    shared, draws = gold.counts > 1, dict[str, list[Draws]]()
    for rater, rest in _each_against_rest(gold):
        sample = Sample(rater, rest, resampling)
        for name in (name for name in _CEILINGS if METRICS[name].applies(sample)):
            draws.setdefault(name, []).append(METRICS[name].draws(sample, shared))
    resampler = resampling(shared)
    return {
        name: METRICS[name].from_draws(resampler.mean_of_defined(raters), resampler)
        for name, raters in draws.items()
    }


@cached
def _against_the_rest(best: Sample, ranked_by: str) -> tuple[Estimate, Estimate]:
    """The ceiling, and how far the judge is above it when each takes the same rater's place."""
    assert best.gold is not None
    metric, items, people, gaps = (
        METRICS[ranked_by],
        best.items("matched"),
        [],
        [],
    )
    for rater, rest in _each_against_rest(best.gold):
        person, judge = (
            rank_draws(metric, Sample(scores, rest, best.resampling), items)
            for scores in (rater, best.scores.on(rater.covered))
        )
        people.append(person)
        gaps.append(judge - person)
    resampler = best.resampling(items)
    ceiling, gap = resampler.mean_of_defined(people), resampler.mean_of_defined(gaps)
    return metric.from_draws(ceiling, resampler), resampler.estimate(gap)


def _each_against_rest(gold: Ratings) -> Iterator[tuple[Ratings, Ratings]]:
    shared = gold.on(gold.counts > 1)
    seats = shared.seats()
    for seat in np.unique(seats):
        rater = shared.keep(seats == seat)
        if len(rater) > 1:
            yield rater, shared.keep((seats != seat) & rater.covered[shared.item])
