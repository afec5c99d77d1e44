"""Conditions ranked on equal terms, between a constant answer's floor and the raters' ceiling."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from judgeviz.arrays import Bools
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.readouts import Accuracy, windows
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.results import cached, per_study
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.multiple_tests import p_value
from judgeviz.stats.resampling import CONFIDENCE, Draws, Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.grid import grid_size
from judgeviz.study.kinds import kind_of
from judgeviz.study.pairing import Pairing, pairings
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_MOST_APART, _MANY_RATERS = 3, 10
_CEILINGS = ("accuracy", "balanced_accuracy", "spearman", "mae", "rmse")


@dataclass(frozen=True)
class Rank:
    """`tied` marks the first and all that the paired difference cannot tell from it. `lead` is the
    first's figure less this one's."""

    condition: Condition
    estimate: Estimate
    tied: bool = False
    lead: Estimate = field(default_factory=Estimate)


@dataclass(frozen=True)
class Ranking:
    """Best first. `metric` is that of the scale's kind or, without gold, level_use. Each item
    counts as many runs as its fewest; `runs` is that number on most items. `one_run` is the first's
    figure from a single run, where it was ranked on several. Verdicts with no gold are listed, and
    not `in_order`. Those in `guessed` had guesses for the items that they left unscored.
    `beats_chance` allows for how many were tried."""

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
    in_order: bool = True
    guessed: list[Condition] = field(default_factory=list)
    beats_chance: bool = False
    both_orders: bool = False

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
    samples = {c: Sample.of(study, c, seed) for c in with_gold or conditions}
    if gold is not None:
        samples = {c: sample.counting_unscored() for c, sample in samples.items()}
    eligible = {c: s.items("scored" if gold is None else "matched") for c, s in samples.items()}
    main, *others = pairings({c: sample.scores for c, sample in samples.items()}, eligible)
    others = [other for other in others if other.size >= FEWEST_ITEMS][:_MOST_APART]
    ranking, *apart = (
        _ranking(study, conditions, samples, pairing, gold, unreliable, seed)
        for pairing in (main, *others)
    )
    return ranking, apart


def _ranking(
    study: Study,
    conditions: Sequence[Condition],
    whole: dict[Condition, Sample],
    pairing: Pairing[Condition],
    gold: Ratings | None,
    unreliable: set[str],
    seed: int,
) -> Ranking:
    entrants, common = list(pairing.given), pairing.items
    given, equal = list(pairing.all_runs.values()), list(pairing.scores.values())
    resampling = Resampling(study.groups, seed)
    metric, bins = METRICS["level_use"], grid_size(*(condition.scale for condition in entrants))
    if gold is not None:
        metric, gold = ranking_metric(*(c.scale for c in entrants)), gold.on(common)
        # Every decision counts on its own in accuracy, so more runs do not lift it.
        equal = given if metric is METRICS["accuracy"] else equal
    kinds = {kind_of(condition.scale) for condition in entrants}
    in_order = gold is not None or not kinds <= {"pass/fail", "pairwise"}
    metric = metric if in_order else METRICS["pass_rate" if kinds == {"pass/fail"} else "top_share"]
    samples = {
        condition: replace(
            whole[condition].on(common), scores=scores, bins=bins if gold is None else None
        )
        for condition, scores in zip(entrants, equal, strict=True)
    }
    if in_order:
        ranks = _ranks(metric, samples, unreliable if gold is None else set(), common)
    else:
        ranks = [Rank(condition, metric.estimate(sample)) for condition, sample in samples.items()]
    ranking = Ranking(
        metric.name,
        ranks,
        items=int(common.sum()),
        runs=equal[0].usual_runs,
        runs_differ=any(len(a) > len(b) for a, b in zip(given, equal, strict=True)),
        left_out=[condition for condition in conditions if condition not in samples],
        in_order=in_order,
        both_orders=all(whole[c].items("both_orders").any() for c in entrants),
        guessed=[c for c in entrants if whole[c].at_chance],
    )
    if gold is None:
        return ranking
    best = samples[ranks[0].condition]
    ceiling, gap = _against_the_rest(
        replace(best, gold=best.raters or best.gold).inputs("matched"), metric.name
    )
    floor = float(metric.floor(best)[0])
    chance = _chance_of_so_good(metric, best, ranks[0].estimate, floor)
    if best.scores.runs.max() > 1 and metric is not METRICS["accuracy"]:
        accuracy = Accuracy(metric, common, gold, resampling)
        ranking = replace(
            ranking, one_run=accuracy.estimate(accuracy.draws(windows(best.scores, 1)))
        )
    beats_chance = chance * len(ranks) <= 1 - CONFIDENCE
    return replace(
        ranking, floor=floor, ceiling=ceiling, gap_to_ceiling=gap, beats_chance=beats_chance
    )


def _chance_of_so_good(metric: Metric, best: Sample, found: Estimate, floor: float) -> float:
    """The p of a judge that knows nothing. Its spread is wider than that of a lucky one's
    resamples."""
    items = best.matched.items
    spread = (
        1 / math.sqrt(max(len(items) - 1, 1)) if metric.needs_order else 0.5 / math.sqrt(len(items))
    )
    if metric.name == "balanced_accuracy":
        counts = np.bincount(best.matched.votes.truth, best.matched.votes.weight)
        counts = counts[counts > 0]
        spread = math.sqrt((floor * (1 - floor) / counts).sum()) / len(counts)
    lead = found.value - floor
    if not (lead > 0 and spread and found.has_interval):
        return 1.0
    by_resampling = p_value(Estimate(lead, found.low - floor, found.high - floor))
    # Where both tests must hold, the one for the leader's own interval needs no correction.
    return math.erfc(lead / spread / math.sqrt(2)) if by_resampling <= 1 - CONFIDENCE else 1.0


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
        if metric.estimator and estimate.defined:
            estimate = metric.estimate(samples[condition])
        elif metric.withheld(samples[condition]):
            estimate = Estimate(estimate.value)
        # The first was picked as the best of many, so Bonferroni's correction applies.
        behind = lead.low > 0 and p_value(lead) * (len(order) - 1) <= 1 - CONFIDENCE
        behind &= estimate.has_interval
        ranks.append(Rank(condition, estimate, eligible and not behind, lead))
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
    raters = gold.raters or gold
    sample = Sample(gold, gold, Resampling(study.groups, seed))
    described = (
        m
        for m in METRICS.values()
        if m.over == "rated_twice" or (m.of_shape and m.over == "scored")
    )
    return GoldSummary(
        gold.scale,
        int(gold.covered.sum()),
        len(np.unique(raters.coder)),
        {metric.name: metric.estimate(sample) for metric in described},
        _ceiling(raters, sample.resampling),
    )


@cached
def _ceiling(gold: Ratings, resampling: Resampling) -> dict[str, Estimate]:
    shared, draws = gold.counts > 1, dict[str, list[Draws]]()
    for sample in _each_against_rest(gold, resampling):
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
    for rater in _each_against_rest(best.gold, best.resampling):
        instead = replace(rater, scores=best.scores.on(rater.scores.covered))
        person, judge = (rank_draws(metric, sample, items) for sample in (rater, instead))
        people.append(person)
        gaps.append(judge - person)
    resampler = best.resampling(items)
    ceiling, gap = resampler.mean_of_defined(people), resampler.mean_of_defined(gaps)
    return metric.from_draws(ceiling, resampler), resampler.estimate(gap)


def _each_against_rest(gold: Ratings, resampling: Resampling) -> Iterator[Sample]:
    shared = gold.on(gold.counts > 1)
    seats = shared.capped_coders()
    taken = np.unique(shared.without_thin_coders().capped_coders())
    resampling = replace(resampling, first_order=len(taken) > _MANY_RATERS)
    for seat in taken:
        rater = shared.keep(seats == seat)
        if len(rater) > 1:
            yield Sample(
                rater, shared.keep((seats != seat) & rater.covered[shared.item]), resampling
            )
