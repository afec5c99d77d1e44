"""Agreement of a judge with itself, with people and with other judges."""

from collections.abc import Sequence

import numpy as np

from judgeviz import limits
from judgeviz.analysis.draws import metric_draws, metric_estimate
from judgeviz.analysis.matched import Matched
from judgeviz.analysis.measure import Resample
from judgeviz.analysis.readouts import voted
from judgeviz.analysis.tidy import Row
from judgeviz.arrays import Ints
from judgeviz.stats.agreement import unanimous
from judgeviz.stats.alpha import BOUNDS, Level, alpha
from judgeviz.stats.annotators import AnnotatorTest, alternative_annotator_test, raw_and_chance
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid, comparable
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

LEVELS: tuple[Level, ...] = ("nominal", "ordinal", "interval", "ratio")
_MOST_OTHERS = 40


def coder_agreement(ratings: Ratings, resample: Resample) -> Row:
    """Among a condition's runs or gold's raters. A level that the scale lacks is undefined."""
    scale, item, value = ratings.scale, ratings.item, ratings.value
    resampler, few = resample(ratings.counts > 1), len(np.unique(value)) <= limits.LEVELS
    has_ratios = scale.ordered and scale.low >= 0 and not scale.labels and few
    meaningful = dict(zip(LEVELS, (True, scale.ordered, scale.ordered, has_ratios), strict=True))
    row: Row = {"items": int((ratings.counts > 1).sum()), "runs": int(ratings.counts.max())}
    for level in LEVELS:
        draws = alpha(item, value, level, resampler) if meaningful[level] else resampler.undefined()
        row[level] = resampler.estimate(draws, BOUNDS)
    raw, chance = raw_and_chance(item, value, resampler)
    return row | {
        "unanimous": unanimous(item, value, resampler),
        "raw_agreement": resampler.estimate(raw, (0, 1)),
        "chance_agreement": resampler.estimate(chance, (0, 1)),
    }


def peers(condition: Condition, among: Sequence[Condition]) -> list[Condition]:
    """Each other judge once, under the condition that is most like this one."""

    def likeness(other: Condition) -> int:
        names = ("scale", "variant", "temperature", "settings")
        return sum(getattr(other, name) == getattr(condition, name) for name in names)

    others = [
        c for c in among if c.judge != condition.judge and comparable(c.scale, condition.scale)
    ]
    return list({c.judge: c for c in sorted(others, key=likeness)}.values())[-_MOST_OTHERS:]


def alpha_between(first: Ratings, second: Ratings, resample: Resample) -> Estimate:
    """One run of each, on their common grid, averaged over the first few pairs of runs."""
    first, second = (own.keep(own.turn < 3) for own in (first, second))
    resampler = resample(first.covered & second.covered)
    draws = metric_draws("gold_alpha", first, second, resampler)
    return metric_estimate("gold_alpha", draws, resampler)


def annotator_test(study: Study, condition: Condition, epsilon: float) -> AnnotatorTest | None:
    """The judge's score is the vote of its runs, or their mean on a continuous scale."""
    matched = Matched.of(study, condition)
    if matched is None:
        return None
    gold, scale = matched.gold.on(matched.gold.counts > 1), condition.scale
    judged = (matched.scores if scale.continuous else voted(matched.scores)).means[gold.item]
    judged = Grid(gold.scale, scale).in_judge_units(judged)
    return alternative_annotator_test(
        gold.item, gold.coder, gold.value, judged, scale.ordered, epsilon
    )


def flipping_items(*runs: Ratings) -> Ints:
    """The items whose scores differ, the furthest apart first."""
    size, item = runs[0].study_size, np.concatenate([own.item for own in runs])
    value = np.concatenate([own.value for own in runs])
    low, high = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(low, item, value)
    np.maximum.at(high, item, value)
    items = np.flatnonzero(high > low)
    spread = (high - low)[items] * runs[0].scale.ordered
    return items[np.argsort(-spread, kind="stable")]
