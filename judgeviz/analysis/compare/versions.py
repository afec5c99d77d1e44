"""Two versions of a prompt: worked on with some items, and judged on the others."""

import difflib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.analysis.comparison import like_with_like
from judgeviz.analysis.takeaways import held_equal
from judgeviz.arrays import Bools, Ints
from judgeviz.metrics.item_errors import fixed_and_broken, item_errors
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.readouts import Accuracy
from judgeviz.metrics.sample import Matched
from judgeviz.metrics.table import ranking_metric
from judgeviz.results import per_study
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import Factor, apart_from, pair_order
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.study import Study

_SPLIT_SEED = 7
_FACTORS: tuple[Factor, ...] = ("variant", "judge", "scale", "temperature", "settings")


@per_study
def held_out(study: Study) -> Bools:
    """About half of the items, in whole groups. It follows from an id alone, so no later item,
    rating or run moves one across."""
    ids = study.items.index.to_series()
    units = ids if study.groups is None else study.items["group"].fillna(ids)
    return steady_numbers(pd.Index(units), 1, _SPLIT_SEED)[:, 0] < 0.5


def to_work_on(study: Study, condition: Condition) -> tuple[Ints, Ints]:
    """Of the labelled items that are not held out: the ones that the condition gets wrong, and
    all of them. Both lists begin with the largest error."""
    gold = study.gold_for(condition.criterion)
    assert gold is not None
    matched = Matched(study.scores(condition).on(~held_out(study)), gold)
    errors = item_errors(matched)
    items = matched.items[np.argsort(-errors.size[matched.items], kind="stable")]
    return items[errors.wrong[items]], items


def versions_of(study: Study, condition: Condition) -> list[Condition]:
    """The other prompts that this question was put with, the latest first."""
    return [
        other
        for other in reversed(study.design.plain)
        if other.provenance.prompt
        and other.variant != condition.variant
        and (other.criterion, pair_order(other)) == (condition.criterion, pair_order(condition))
        and other.scale.ordered == condition.scale.ordered
        and (other.judge == condition.judge or not condition.provenance.model)
        and (other.scale == condition.scale or condition.scale.continuous)
    ]


@dataclass(frozen=True)
class Revision:
    """A new prompt against an old one, measured on so many held-out `items`.

    `held_fixed` and `held_broken` count held-out items, which are never shown. `fixed` and `broken`
    list the items to work on that were put right and that went wrong.
    """

    metric: Metric
    items: int
    before: Estimate
    after: Estimate
    change: Estimate
    held_fixed: int
    held_broken: int
    fixed: Ints
    broken: Ints
    held: str
    also_differs: list[Factor]


def revision(study: Study, old: Condition, new: Condition, seed: int = 0) -> Revision:
    """Set two versions side by side on the labelled items that both scored."""
    gold, aside = study.gold_for(old.criterion), held_out(study)
    assert gold is not None

    def alone(factor: Factor, condition: Condition) -> Condition:
        return apart_from(condition, *(other for other in _FACTORS if other != factor))

    differs = [factor for factor in _FACTORS if alone(factor, old) != alone(factor, new)]
    pair = like_with_like(study, [old, new], *differs).on(gold.covered)
    judged, metric = pair.on(aside), ranking_metric(old.scale)
    accuracy = Accuracy(metric, judged.items, gold, Resampling(study.groups, seed))
    before, after = (accuracy.draws([scores]) for scores in judged.scores.values())
    fixed, broken = fixed_and_broken(*(Matched(scores, gold) for scores in pair.scores.values()))
    return Revision(
        metric,
        judged.size,
        accuracy.estimate(before),
        accuracy.estimate(after),
        accuracy.resampler.estimate(after - before),
        int((fixed & aside).sum()),
        int((broken & aside).sum()),
        np.flatnonzero(fixed & ~aside),
        np.flatnonzero(broken & ~aside),
        held_equal(judged.held),
        [factor for factor in differs if factor != "variant"],
    )


def prompt_diff(old: Condition, new: Condition) -> str:
    """Lines that begin with - have gone, and those with + are new."""

    def lines(condition: Condition) -> list[str]:
        examples = condition.provenance.task.get("examples", [])
        worked = [f"(worked example: item {example['item']})" for example in examples]
        return (condition.provenance.prompt or "").splitlines() + worked

    return "\n".join(line for line in difflib.ndiff(lines(old), lines(new)) if line[0] != "?")
