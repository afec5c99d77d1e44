"""How well a judge agrees with its own other runs, with people and with other judges."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter, eq

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.analysis.reliability.runs import runs_to_be_reliable
from judgeviz.analysis.scorecard.ceiling import raters_alpha
from judgeviz.analysis.scorecard.findings import Status, Thresholds, repeats_check
from judgeviz.arrays import Ints
from judgeviz.codes import PlainEnum
from judgeviz.metrics.formulas import alpha_on
from judgeviz.metrics.readouts import one_each, voted
from judgeviz.metrics.sample import Sample, coded
from judgeviz.metrics.table import METRICS
from judgeviz.results import cached, per_study
from judgeviz.stats.agreement import alternative_annotator_test, at_least_wilson, raw_and_chance
from judgeviz.stats.alpha import Level, alpha
from judgeviz.stats.coder_pairs import Coded, first_order
from judgeviz.stats.resampling import Estimate, Resampling, first_order_estimates
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid, comparable
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_SETUP = attrgetter("scale", "variant", "temperature", "settings")
# These keep a study of hundreds of judges quick. Past `_MOST_RESAMPLED`, intervals are linearised.
_MOST_OTHERS, _MOST_RESAMPLED, _MOST_RUNS = 40, 10, 3

# How much worse than a rater a judge may be, for being cheaper (Calderon et al.).
ALLOWANCES = {"experts": 0.2, "crowd workers": 0.1}


class Unreliable(PlainEnum):
    YES = "yes"
    NO = "no"
    POSSIBLY = "possibly"
    NOT_CHECKED = "not checked"

    @classmethod
    def of(cls, self_alpha: Estimate, limits: Thresholds) -> "Unreliable":
        if (check := repeats_check(self_alpha, limits)) is None:
            return cls.NOT_CHECKED
        return {Status.FOUND: cls.YES, Status.RULED_OUT: cls.NO}.get(check.status, cls.POSSIBLY)


class Partner(PlainEnum):
    """Whose scores an alpha sets side by side."""

    PEOPLE_WITH_PEOPLE = "people with people"
    PEOPLE = "with people"
    ITSELF = "with itself"
    OTHER_JUDGE = "with"


@dataclass(frozen=True)
class CoderAgreement:
    """Agreement among a judge's runs, or among gold's raters, on the `items` that have several.

    `alpha` is at the scale's own level of measurement. A level that the scale lacks is undefined.
    """

    items: int
    runs: int
    alpha: Estimate
    nominal: Estimate
    ordinal: Estimate
    interval: Estimate
    ratio: Estimate
    unanimous: Estimate
    raw_agreement: Estimate
    chance_agreement: Estimate


@dataclass(frozen=True)
class SelfAgreement(CoderAgreement):
    condition: Condition
    unreliable: Unreliable
    runs_to_be_reliable: int | None


@dataclass(frozen=True)
class RaterAgreement(CoderAgreement):
    criterion: str | None


@dataclass(frozen=True)
class PartnerAlpha:
    """`other` names the other judge, where that is the partner."""

    condition: Condition
    between: Partner
    other: str | None
    alpha: Estimate


@dataclass(frozen=True)
class StandIn:
    """Of so many `raters`, the judge could replace those that it has `beaten`.

    `advantage` is how often it is at least as close to the others as the rater who was left out.
    """

    condition: Condition
    raters: int
    beaten: int
    advantage: float
    passes: bool


def self_agreement(
    study: Study, condition: Condition, resampling: Resampling, limits: Thresholds
) -> Iterator[SelfAgreement]:
    """One result, if some item was scored twice."""
    if has_runs(study, condition):
        runs = _coder_agreement(study.scores(condition), resampling, "self_alpha")
        unreliable = Unreliable.of(runs.alpha, limits)
        needed = runs_to_be_reliable(runs.interval, limits.unreliable)
        yield SelfAgreement(
            **vars(runs),
            condition=condition,
            unreliable=unreliable,
            # The formula is for interval alpha, which a few far-off items can hold high.
            runs_to_be_reliable=None if needed == 1 and unreliable is Unreliable.YES else needed,
        )


def rater_agreement(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[RaterAgreement]:
    for criterion in dict.fromkeys(condition.criterion for condition in conditions):
        if (gold := study.gold_for(criterion)) and gold.raters.counts.max(initial=0) > 1:
            raters = _coder_agreement(gold.raters, resampling, "human_alpha")
            yield RaterAgreement(**vars(raters), criterion=criterion)


def partner_alphas(
    study: Study, condition: Condition, resampling: Resampling, among: Sequence[Condition]
) -> Iterator[PartnerAlpha]:
    """Alpha among people, and of the judge with people, itself and the judges `among` these."""
    sample = Sample.of(study, condition, resampling.seed)
    alphas = {
        Partner.PEOPLE_WITH_PEOPLE: raters_alpha(sample),
        Partner.PEOPLE: METRICS["gold_alpha"].estimate(sample),
        Partner.ITSELF: METRICS["self_alpha"].estimate(sample),
    }
    yield from (PartnerAlpha(condition, p, None, one) for p, one in alphas.items() if one.defined)
    others = _other_judges(condition, among)
    asked_alike = {other.id for other in study.design.alike(condition, "judge")}
    between = _alphas_between(sample.scores, list(map(study.scores, others)), resampling)
    for other, estimate in zip(others, between, strict=True):
        name = other.judge if other.id in asked_alike else study.labels.within_criterion(other)
        yield PartnerAlpha(condition, Partner.OTHER_JUDGE, name, estimate)


def annotator_test(
    study: Study, condition: Condition, resampling: Resampling, epsilon: float
) -> Iterator[StandIn]:
    """One result, if raters share enough items. The judge's score is the vote of its runs."""
    sample = Sample.of(study, condition)
    if not len(sample.matched.items) or (peers := sample.peers) is None:
        return
    raters = peers.on(study.responses.once(sample.matched.covered & (peers.counts > 1))).verdicts
    scores = sample.matched.scores.verdicts
    scale = scores.scale
    votes = one_each(scores.means, scale) if scale.continuous else voted(scores)
    beside = pd.DataFrame({"item": raters.item, "rating": np.arange(len(raters))}).merge(
        _answers(votes)
    )
    judged = Grid(raters.scale, scale).in_judge_units(beside["answer"].to_numpy())
    if scale != raters.scale and not raters.scale.continuous:
        # Between levels it could match no rater.
        judged = raters.scale.levels[raters.scale.bin(judged)]
    ratings = raters.item, raters.coder, raters.value
    if test := alternative_annotator_test(
        *ratings, (beside["rating"].to_numpy(), judged), scale.ordered, epsilon
    ):
        yield StandIn(condition, test.raters, test.beaten, test.advantage, test.passes)


def _answers(votes: Ratings) -> pd.DataFrame:
    """A row for each of an item's leading answers. A pair has one for each way to take an answer
    from both orders, and two that disagree are a tie."""
    first, *others = (
        pd.DataFrame({"item": order.item, "answer": order.value})
        for order in votes.by_order() or [votes]
    )
    if not others:
        return first
    both = first.merge(others[0], on="item", how="outer").set_index("item")
    return both.mean(axis=1).rename("answer").reset_index()


def flipping_items(runs: Ratings) -> Ints:
    """The items whose score changes between runs, with the furthest apart first."""
    spread = runs.spread
    items = np.flatnonzero(spread > 0)
    return items[np.argsort(-spread[items], kind="stable")] if runs.scale.ordered else items


def has_runs(study: Study, condition: Condition) -> bool:
    """Whether some item was scored twice. A pair's two orders are not two runs."""
    return bool(study.scores(condition).runs.max(initial=0) > 1)


@cached
def _coder_agreement(ratings: Ratings, resampling: Resampling, name: str) -> CoderAgreement:
    """`name` is that of the metric that is these coders' alpha."""
    ratings = ratings.verdicts
    scale, question, value = ratings.scale, ratings.question, ratings.value
    resampler = resampling(ratings.runs > 1).by_question(ratings.questions_an_item)
    sample = Sample(ratings, ratings, resampling)
    usual = METRICS[name].estimate(sample)

    def alpha_at(level: Level, meaningful: bool) -> Estimate:
        if not meaningful:
            return Estimate()
        draws = alpha(question, value, level, resampler)
        estimate = METRICS[name].from_draws(draws, resampler)
        return estimate if usual.has_interval else estimate.without_interval()

    few_values = len(np.unique(value)) <= limits.LEVELS
    has_ratios = scale.ordered and scale.low >= 0 and not scale.labels and few_values
    raw, chance = raw_and_chance(question, value, resampler)
    return CoderAgreement(
        items=resampler.items,
        runs=int(ratings.runs.max()),
        alpha=usual,
        nominal=alpha_at("nominal", True),
        ordinal=alpha_at("ordinal", scale.ordered),
        interval=alpha_at("interval", scale.ordered),
        ratio=alpha_at("ratio", has_ratios),
        unanimous=METRICS["unanimous"].estimate(sample),
        raw_agreement=at_least_wilson(resampler.estimate(raw, (0, 1))),
        chance_agreement=resampler.estimate(chance, (0, 1)),
    )


def _other_judges(condition: Condition, among: Sequence[Condition]) -> list[Condition]:
    """Each other judge of the criterion once, under the condition that is most like this one."""

    def likeness(other: Condition) -> int:
        return sum(map(eq, _SETUP(other), _SETUP(condition)))

    others = [c for c in among if c.criterion == condition.criterion and c.judge != condition.judge]
    others = [other for other in others if comparable(other.scale, condition.scale)]
    return list({c.judge: c for c in sorted(others, key=likeness)}.values())[-_MOST_OTHERS:]


def _alphas_between(
    scores: Ratings, others: list[Ratings], resampling: Resampling
) -> list[Estimate]:
    """One run of each, on their common grid, averaged over the first few pairs of runs."""
    scores, others = _first_runs(scores), list(map(_first_runs, others))
    if len(others) <= _MOST_RESAMPLED or scores.constant:
        return [METRICS["gold_alpha"].estimate(Sample(scores, o, resampling)) for o in others]
    alphas: dict[Ratings, Estimate] = {}
    for scale in dict.fromkeys(other.scale for other in others):
        alike = [other for other in others if other.scale == scale]
        alphas |= zip(alike, _linearised_alphas(scores, alike, resampling), strict=True)
    return [alphas[other] for other in others]


_coded = per_study(coded)


def _first_runs(scores: Ratings) -> Ratings:
    return scores if scores.runs.max(initial=0) <= _MOST_RUNS else _cut_runs(scores)


@per_study
def _cut_runs(scores: Ratings) -> Ratings:
    return scores.keep(scores.turn < _MOST_RUNS)


def _linearised_alphas(
    scores: Ratings, others: list[Ratings], resampling: Resampling
) -> Iterator[Estimate]:
    """Alpha with each of many others that share a scale, in one pass and with no resampling."""
    grid, size = Grid(scores.scale, others[0].scale), scores.study_size
    sides = [_coded(other, grid.gold_verdicts) for other in others]
    coders = np.array([side.coders for side in sides])
    if not coders.any():
        yield from [Estimate()] * len(others)
        return
    starts = coders.cumsum() - coders
    together = Coded(
        np.concatenate([side.item for side in sides]),
        np.concatenate([side.coder + start for side, start in zip(sides, starts, strict=True)]),
        np.concatenate([side.level for side in sides]),
    )
    values, effects = first_order(
        alpha_on(grid), coded(scores, grid.judge_verdicts), together, coders, size
    )
    shared = units = np.array([scores.covered & other.covered for other in others])
    if (groups := resampling.groups) is not None:
        effects = np.array([np.bincount(groups, row) for row in effects], dtype=float)
        units = np.array([np.bincount(groups, row) for row in shared])
    estimates = first_order_estimates(values, effects, np.count_nonzero(units, axis=1))
    for other, items, estimate in zip(others, shared, estimates, strict=True):
        counted = replace(estimate, items=resampling.count(items))
        withheld = METRICS["gold_alpha"].withheld(Sample(scores, other, resampling))
        yield counted.without_interval() if withheld else counted
