"""Conditions ranked on equal terms, between a constant answer's floor and the raters' ceiling."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from judgeviz.analysis.comparison import FEWEST_ITEMS, sharing_items
from judgeviz.analysis.readouts import Accuracy, windows
from judgeviz.arrays import Bools
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.sample import Sample, judged_items, on_equal_terms, usable_gold, usual_runs
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.results import cached, per_study
from judgeviz.stats.resampling import CONFIDENCE, Draws, Estimate, Resampling, p_past
from judgeviz.study.condition import Condition
from judgeviz.study.grid import grid_size
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.scale import Scale
from judgeviz.study.study import EMPTY, Study

_MOST_APART, _MOST_SKIPPED, _MANY_RATERS = 3, 0.05, 10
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
    covered = {
        c: with_guesses(study, c, bool(with_gold) and len(conditions) > 1).covered & rated
        for c in with_gold or conditions
    }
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
    contest = gold is not None and len(conditions) > 1
    given = [with_guesses(study, condition, contest).on(common) for condition in entrants]
    equal, resampling = on_equal_terms(*given), Resampling(study.groups, seed)
    metric, bins = METRICS["level_use"], grid_size(*(condition.scale for condition in entrants))
    if gold is not None:
        metric, gold = ranking_metric(*(c.scale for c in entrants)), gold.on(common)
        # Every decision counts on its own in accuracy, so more runs do not lift it.
        equal = given if metric is METRICS["accuracy"] else equal
    kinds = {kind_of(condition.scale) for condition in entrants}
    in_order = gold is not None or not kinds <= {"pass/fail", "pairwise"}
    metric = metric if in_order else METRICS["pass_rate" if kinds == {"pass/fail"} else "top_share"]
    samples = {
        condition: Sample(scores, gold, resampling, bins=bins if gold is None else None)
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
        runs=usual_runs(equal[0]),
        runs_differ=any(len(a) > len(b) for a, b in zip(given, equal, strict=True)),
        left_out=[condition for condition in conditions if condition not in samples],
        in_order=in_order,
        guessed=[
            c for c in entrants if len(with_guesses(study, c, contest)) > len(study.scores(c))
        ],
    )
    if gold is None:
        return ranking
    best = samples[ranks[0].condition]
    raters = study.ratings_for(entrants[0].criterion) or gold
    ceiling, gap = _against_the_rest(replace(best, gold=raters.on(common)), metric.name)
    floor = float(metric.floor(best)[0])
    chance = _chance_of_so_good(metric, best, ranks[0].estimate, floor)
    if len(best.scores) > ranking.items and metric is not METRICS["accuracy"]:
        accuracy = Accuracy(metric, common, gold, resampling)
        ranking = replace(
            ranking, one_run=accuracy.estimate(accuracy.draws(windows(best.scores, 1)))
        )
    beats_chance = chance * len(ranks) <= 1 - CONFIDENCE
    return replace(
        ranking, floor=floor, ceiling=ceiling, gap_to_ceiling=gap, beats_chance=beats_chance
    )


@per_study
def with_guesses(study: Study, condition: Condition, in_a_contest: bool) -> Ratings:
    """A judge must not gain by skipping hard items. Where it leaves many without a score, each gets
    a guess: its median grade, or any verdict."""
    scores, scale = study.scores(condition), condition.scale
    if not (in_a_contest and len(scores)):
        return scores
    judged = judged_items(study, condition)
    skipped = np.flatnonzero(judged & ~scores.covered)
    if len(skipped) <= _MOST_SKIPPED * judged.sum():
        return scores
    # With half or more empty, it is a judge that was tried on a sample, and is ranked on that.
    if (study.decisions_of(condition)["reason"] == EMPTY).mean() >= 0.5:
        return scores
    runs = usual_runs(scores)
    guess = np.full(len(skipped), np.median(scores.means[scores.covered]))
    if kind_of(scale) != "graded":
        levels = scale.levels if kind_of(scale) == "nominal" else scale.levels[[0, -1]]
        guess = levels[
            (steady_numbers(study.items.index[skipped], 1)[:, 0] * len(levels)).astype(int)
        ]
    return replace(
        scores,
        item=np.r_[scores.item, skipped.repeat(runs)],
        coder=np.r_[scores.coder, np.tile(np.arange(runs), len(skipped))],
        value=np.r_[scores.value, guess.repeat(runs)],
    )


def _chance_of_so_good(metric: Metric, best: Sample, found: Estimate, floor: float) -> float:
    """The p of a judge that knows nothing. Its spread is wider than that of a lucky one's
    resamples."""
    items = best.matched.items
    spread = (
        1 / math.sqrt(max(len(items) - 1, 1)) if metric.needs_order else 0.5 / math.sqrt(len(items))
    )
    if metric.name == "balanced_accuracy":
        counts = np.unique(best.matched.votes[1], return_counts=True)[1]
        spread = math.sqrt((floor * (1 - floor) / counts).sum()) / len(counts)
    lead = found.value - floor
    if not (lead > 0 and spread and found.has_interval):
        return 1.0
    by_resampling = p_past(Estimate(lead, found.low - floor, found.high - floor))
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
        behind = lead.low > 0 and p_past(lead) * (len(order) - 1) <= 1 - CONFIDENCE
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
    raters = study.ratings_for(criterion) or gold
    sample = Sample(gold, gold, Resampling(study.groups, seed), raters=raters)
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
    seats = shared.seats()
    taken = np.unique(seats[shared.by_regulars()])
    resampling = replace(resampling, first_order=len(taken) > _MANY_RATERS)
    for seat in taken:
        rater = shared.keep(seats == seat)
        if len(rater) > 1:
            yield Sample(
                rater, shared.keep((seats != seat) & rater.covered[shared.item]), resampling
            )
