"""Conditions ranked against gold, like for like."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from judgeviz import progress
from judgeviz.analysis.scorecard.ceiling import ceilings
from judgeviz.arrays import Bools
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.ranked import as_ranked, needs_equal_runs
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.stats.enough import FEWEST_ITEMS, weights_once
from judgeviz.stats.multiple_tests import bonferroni, p_of_z, p_value
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import SHAPED, kind_of
from judgeviz.study.pairing import Pairing, by_content, pairings
from judgeviz.study.study import Study
from judgeviz.study.versions import in_use

_MOST_APART = 3


@dataclass(frozen=True)
class Rank:
    """`tied` marks the first, and all that cannot be told from it.

    `lead` is the first's figure less this one's. Both `tied` and `beats_chance` allow for how many
    conditions were tried.
    """

    condition: Condition
    estimate: Estimate
    tied: bool = False
    lead: Estimate = field(default_factory=Estimate)
    beats_chance: bool = False


@dataclass(frozen=True)
class Ranking:
    """The best first, by `metric` on the `items` that all share, with as many `runs` each.

    Where that is not each condition's own figure, it is `like_for_like`. The unscored items of
    those `at_chance` count as guesses. The `floor` is the best constant answer, and the `ceiling`
    one rater against the rest. Without gold there is no floor, and the conditions are only listed.
    Those `left_out` share too few of the items, and those `replaced` have a later version.
    """

    metric: str
    ranks: list[Rank]
    items: int
    runs: int
    left_out: list[Condition] = field(default_factory=list)
    replaced: list[Condition] = field(default_factory=list)
    like_for_like: bool = False
    runs_were_cut: bool = False
    at_chance: list[Condition] = field(default_factory=list)
    floor: float | None = None
    ceiling: Estimate = field(default_factory=Estimate)

    def __repr__(self) -> str:
        return f"Ranking({len(self.ranks):,} conditions by {self.metric}, on {self.items:,} items)"

    @property
    def in_order(self) -> bool:
        return self.floor is not None


def rank(study: Study, conditions: Sequence[Condition], seed: int = 0) -> list[Ranking]:
    """Rank conditions of one criterion. Any that have only some of the items follow in rankings of
    their own, against the others on those items. A version that was replaced is not ranked,
    since it is no longer in use."""
    current = in_use(study, conditions)
    main, *others = _rankings(study, current, seed)
    return [replace(main, replaced=[c for c in conditions if c not in current]), *others]


def _rankings(study: Study, conditions: Sequence[Condition], seed: int) -> list[Ranking]:
    rated = [condition for condition in conditions if usable_gold(study, condition, least_items=1)]
    if not rated:
        return [_listing(study, conditions, seed)]
    samples = {c: Sample.of(study, c, seed).counting_unscored() for c in rated}
    order = sorted(
        samples, key=lambda c: (-_figure(samples[c]), by_content(samples[c].scores), c.id)
    )
    samples = {condition: samples[condition] for condition in order}
    eligible = {condition: sample.items("matched") for condition, sample in samples.items()}
    main, *others = pairings(
        {c: sample.scores for c, sample in samples.items()}, study.responses.repeats, eligible
    )
    others = [other for other in others if other.size >= FEWEST_ITEMS][:_MOST_APART]
    return [_ranking(pairing, samples, conditions) for pairing in (main, *others)]


def _figure(sample: Sample) -> float:
    estimate = ranking_metric(sample.scores.scale).estimate(sample)
    return estimate.value if estimate.defined else -math.inf


def _listing(study: Study, conditions: Sequence[Condition], seed: int) -> Ranking:
    """A die uses a scale better than any judge, so shape describes judges and ranks none."""
    kinds = {kind_of(condition.scale) for condition in conditions}
    verdicts = "pass_rate" if kinds == {"pass/fail"} else "top_share"
    metric = METRICS["level_use" if kinds <= set(SHAPED) else verdicts]
    ranks = [Rank(c, metric.estimate(Sample.of(study, c, seed))) for c in conditions]
    scores = list(map(study.scores, conditions))
    items = study.responses.count(np.any([given.covered for given in scores], axis=0))
    return Ranking(metric.name, ranks, items, min(given.usual_runs for given in scores))


def _ranking(
    pairing: Pairing[Condition], whole: Mapping[Condition, Sample], every: Sequence[Condition]
) -> Ranking:
    metric = ranking_metric(*(condition.scale for condition in pairing.given))
    samples = as_ranked(pairing, whole, metric)
    ranks = _ranks(metric, samples, whole, pairing.items)
    first = samples[ranks[0].condition]
    at_chance = [c for c, sample in samples.items() if sample.has_guesses]
    changed = (len(samples[c].matched.scores) < len(whole[c].matched.scores) for c in samples)
    raters = (first.raters or first.matched.gold).on(first.scores.covered)
    ceiling = ceilings(raters.held_to(first.scores.scale), first.resampling, (metric.name,))
    return Ranking(
        metric.name,
        ranks,
        items=pairing.size,
        runs=pairing.runs,
        left_out=[condition for condition in every if condition not in samples],
        like_for_like=bool(at_chance) or any(changed),
        runs_were_cut=needs_equal_runs(metric) and pairing.runs_were_cut,
        at_chance=at_chance,
        floor=float(metric.floor(first)[0]),
        ceiling=ceiling.get(metric.name, Estimate()),
    )


def _ranks(
    metric: Metric,
    samples: Mapping[Condition, Sample],
    whole: Mapping[Condition, Sample],
    items: Bools,
) -> list[Rank]:
    """Beating chance is no comparison with the others, so it is tested on a judge's `whole`."""
    ranked = progress.steps(list(samples), "Ranking condition")
    draws = {condition: metric.rank_draws(samples[condition], items) for condition in ranked}
    order = sorted(draws, key=lambda c: -round(np.nan_to_num(draws[c][0], nan=-np.inf), 12))
    resampler, ranks = samples[order[0]].resampling(items), []
    for condition in order:
        sample = samples[condition]
        if np.isnan(draws[condition][0]):
            ranks.append(Rank(condition, Estimate()))
            continue
        estimate = metric.estimate(sample)
        lead = metric.gap(draws[order[0]], draws[condition], resampler)
        # The first was picked as the best of many, so Bonferroni's correction applies twice.
        behind = (
            estimate.has_interval and lead.low > 0 and bonferroni(p_value(lead), len(order) - 1)
        )
        informed = _knows_something(metric, whole[condition], len(order))
        ranks.append(Rank(condition, estimate, not behind, lead, informed))
    return ranks


def _knows_something(metric: Metric, sample: Sample, judges: int) -> bool:
    """Where most labels are the same, a judge can know much and still be right less often than a
    constant answer. So accuracy has a second chance, in balanced accuracy."""
    tests = [metric, METRICS["balanced_accuracy"]] if metric is METRICS["accuracy"] else [metric]
    return bonferroni(min(_p_of_luck(test, sample) for test in tests), judges * len(tests))


def _p_of_luck(metric: Metric, sample: Sample) -> float:
    """The p that a judge which knows nothing does so well. Its spread is wider than that of a lucky
    judge's own resamples."""
    estimate, floor = metric.estimate(sample), float(metric.floor(sample)[0])
    lead = estimate.scaled(1, -floor)
    if not lead.low > 0:
        return 1.0
    if metric.needs_order:
        return p_of_z(lead.value * math.sqrt(estimate.items - 1))
    if metric is METRICS["accuracy"]:
        return p_of_z(lead.value * 2 * math.sqrt(estimate.items))
    entries = sample.matched.verdicts
    once = weights_once(sample.resampling.responses, sample.items("matched"))
    of_its_item = entries.weight / np.bincount(entries.item, entries.weight)[entries.item]
    counts = np.bincount(entries.truth, of_its_item * once[entries.item])
    spread = math.sqrt((floor * (1 - floor) / counts[counts > 0]).sum()) * floor
    return p_of_z(lead.value / spread)
