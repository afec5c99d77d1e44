"""The items that a judge gets wrong, and those whose gold is doubtful."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.metrics.item_errors import ItemErrors, item_errors, worst_first
from judgeviz.metrics.sample import Matched, Sample
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study

# Gold is doubtful only where judges miss it by this share of the scale, or of their decisions.
_FAR = 0.25 - 1e-9


def errors_of(study: Study, condition: Condition) -> ItemErrors:
    return item_errors(on_every_label(study, condition))


def on_every_label(study: Study, condition: Condition) -> Matched:
    """For items to read, which include those that the condition was chosen or trained on."""
    sample, gold = Sample.of(study, condition), study.gold_for(condition.criterion)
    return (sample if sample.gold is gold else replace(sample, gold=gold)).matched


def wrong_items(study: Study, condition: Condition, among: Bools | None = None) -> Ints:
    """The furthest from gold come first."""
    matched = on_every_label(study, condition)
    wrong = item_errors(matched).wrong
    return worst_first(matched, np.flatnonzero(wrong if among is None else wrong & among))


def against_every_judge(study: Study, conditions: Sequence[Condition]) -> Ints:
    """The items that two judges or more get wrong and none gets right, the furthest first.

    Grades must all miss on the same side. A judge's conditions count together, by their mean.
    """
    errors = [errors_of(study, condition) for condition in conditions]
    misses = pd.DataFrame([np.where(e.right, 0, e.signed) for e in errors])
    by_judge = misses.groupby(np.array([condition.judge for condition in conditions])).mean()
    agreed = (by_judge.min() >= _FAR) | (by_judge.max() <= -_FAR)
    ranked = by_judge.mean()[agreed & (by_judge.count() > 1)].abs()
    return ranked.sort_values(ascending=False, kind="stable").index.to_numpy(np.int64)
