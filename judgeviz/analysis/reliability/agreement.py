"""Agreement of a judge with itself, with people and with other judges."""

from collections.abc import Sequence
from operator import attrgetter, eq

import numpy as np

from judgeviz import limits
from judgeviz.arrays import Ints
from judgeviz.metrics.readouts import voted
from judgeviz.metrics.sample import Sample, coded
from judgeviz.metrics.table import METRICS, alpha_on
from judgeviz.results import cached, per_study
from judgeviz.stats.agreement import AnnotatorTest, alternative_annotator_test, raw_and_chance
from judgeviz.stats.alpha import Level, alpha
from judgeviz.stats.coder_pairs import Coded, first_order
from judgeviz.stats.resampling import Estimate, Resampling, first_order_estimates
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid, comparable
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study
from judgeviz.tables import Row

LEVELS: tuple[Level, ...] = ("nominal", "ordinal", "interval", "ratio")
_SETUP = attrgetter("scale", "variant", "temperature", "settings")
_MOST_OTHERS, _MOST_RESAMPLED, _RUNS = 40, 10, 3


@cached
def coder_agreement(ratings: Ratings, resampling: Resampling) -> dict[str, Estimate | int]:
    """Among a condition's runs or gold's raters. `alpha` is at the scale's own level of
    measurement, and a level that the scale lacks is undefined."""
    scale, item, value = ratings.scale, ratings.item, ratings.value
    resampler, few = resampling(ratings.counts > 1), len(np.unique(value)) <= limits.LEVELS
    has_ratios = scale.ordered and scale.low >= 0 and not scale.labels and few
    meaningful = dict(zip(LEVELS, (True, scale.ordered, scale.ordered, has_ratios), strict=True))
    row: Row = {"items": int((ratings.counts > 1).sum()), "runs": int(ratings.counts.max())}
    sample = Sample(ratings, None, resampling)
    row["alpha"] = (usual := METRICS["self_alpha"].estimate(sample))
    for level in LEVELS:
        draws = alpha(item, value, level, resampler) if meaningful[level] else resampler.undefined()
        found = METRICS["self_alpha"].from_draws(draws, resampler)
        row[level] = found if usual.has_interval else found.without_interval()
    raw, chance = raw_and_chance(item, value, resampler)
    return row | {
        "unanimous": METRICS["unanimous"].estimate(sample),
        "raw_agreement": resampler.estimate(raw, (0, 1)),
        "chance_agreement": resampler.estimate(chance, (0, 1)),
    }


def peers(condition: Condition, among: Sequence[Condition]) -> list[Condition]:
    """Each other judge once, under the condition that is most like this one."""

    def likeness(other: Condition) -> int:
        return sum(map(eq, _SETUP(other), _SETUP(condition)))

    others = [
        c for c in among if c.judge != condition.judge and comparable(c.scale, condition.scale)
    ]
    return list({c.judge: c for c in sorted(others, key=likeness)}.values())[-_MOST_OTHERS:]


def alphas_between(
    scores: Ratings, others: list[Ratings], resampling: Resampling
) -> list[Estimate]:
    """One run of each, on their common grid, averaged over the first few pairs of runs."""
    scores, others = _first_runs(scores), list(map(_first_runs, others))
    if len(others) <= _MOST_RESAMPLED or scores.constant:
        return [METRICS["gold_alpha"].estimate(Sample(scores, o, resampling)) for o in others]
    found: dict[Ratings, Estimate] = {}
    for scale in dict.fromkeys(other.scale for other in others):
        alike = [other for other in others if other.scale == scale]
        found |= zip(alike, _first_order_alphas(scores, alike, resampling), strict=True)
    return [found[other] for other in others]


_coded = per_study(coded)


def _first_runs(scores: Ratings) -> Ratings:
    return scores if scores.counts.max(initial=0) <= _RUNS else _turns_before(scores, _RUNS)


@per_study
def _turns_before(scores: Ratings, last: int) -> Ratings:
    return scores.keep(scores.turn < last)


def _first_order_alphas(
    scores: Ratings, others: list[Ratings], resampling: Resampling
) -> list[Estimate]:
    """With others of one scale, all at once."""
    grid, size = Grid(scores.scale, others[0].scale), scores.study_size
    sides = [_coded(other, grid.gold) for other in others]
    seats = np.array([side.coders for side in sides])
    if not seats.any():
        return [Estimate()] * len(others)
    together = Coded(
        np.concatenate([side.item for side in sides]),
        np.concatenate(
            [
                side.coder + before
                for side, before in zip(sides, seats.cumsum() - seats, strict=True)
            ]
        ),
        np.concatenate([side.level for side in sides]),
    )
    values, effects = first_order(alpha_on(grid), coded(scores, grid.judge), together, seats, size)
    shared = np.array([scores.covered & other.covered for other in others])
    if (groups := resampling.groups) is not None:
        effects = np.array([np.bincount(groups, row) for row in effects], dtype=float)
        shared = np.array([np.bincount(groups, row) for row in shared])
    return [
        found.without_interval()
        if METRICS["gold_alpha"].withheld(Sample(scores, other, resampling))
        else found
        for other, found in zip(
            others,
            first_order_estimates(values, effects, np.count_nonzero(shared, axis=1)),
            strict=True,
        )
    ]


def annotator_test(study: Study, condition: Condition, epsilon: float) -> AnnotatorTest | None:
    """The judge's score is the vote of its runs, or their mean on a continuous scale."""
    matched = Sample.of(study, condition).matched
    if not len(matched.items):
        return None
    gold, scale = matched.gold.on(matched.gold.counts > 1), condition.scale
    judged = (matched.scores if scale.continuous else voted(matched.scores)).means[gold.item]
    judged = Grid(gold.scale, scale).in_judge_units(judged)
    if scale != gold.scale and not gold.scale.continuous:
        # Between levels it could match no rater.
        judged = gold.scale.levels[gold.scale.bin(judged)]
    return alternative_annotator_test(
        gold.item, gold.coder, gold.value, judged, scale.ordered, epsilon
    )


def flipping_items(runs: Ratings) -> Ints:
    """The items whose scores differ, the furthest apart first."""
    low, high = np.full(runs.study_size, np.inf), np.full(runs.study_size, -np.inf)
    np.minimum.at(low, runs.item, runs.value)
    np.maximum.at(high, runs.item, runs.value)
    items = np.flatnonzero(high > low)
    spread = (high - low)[items] * runs.scale.ordered
    return items[np.argsort(-spread, kind="stable")]


def has_runs(study: Study, condition: Condition) -> bool:
    """Whether it judged an item twice alike. A pair's two orders are not that."""
    return bool(study.scores(condition).runs.max(initial=0) > 1)
