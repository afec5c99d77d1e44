"""The trade between false passes and false fails, as the pass mark moves."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from judgeviz.arrays import Floats
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.study.gold import Gold
from judgeviz.study.grid import is_short
from judgeviz.study.pass_mark import PASS_FAIL, passes
from judgeviz.study.ratings import Ratings
from judgeviz.tables import Row

RATES = ("false_pass", "false_fail", "accuracy", "pass_rate")
_MOST_MARKS = 20


def marks_for(ratings: Ratings) -> Floats:
    """Every level but the lowest or, on a fine scale, some of the scores that were given."""
    scale = ratings.scale
    if is_short(scale):
        return scale.levels[1:]
    spread = np.quantile(ratings.value, np.linspace(0, 1, _MOST_MARKS + 1), method="higher")
    return np.unique(spread[spread > scale.low])


def trade_off(sample: Sample, rated: Gold, gold_mark: float) -> Iterator[Row]:
    """A row for each of the judge's marks, where gold passes from `gold_mark`."""
    gold, scores = _cut(replace(rated, value=rated.as_rated(rated.value)), gold_mark), sample.scores
    for mark in marks_for(scores).tolist():
        cut = Sample(_cut(scores, mark), gold, sample.resampling)
        figures = {name: METRICS[name].estimate(cut) for name in RATES}
        yield {"mark": mark, "passes_from": scores.scale.name_of(mark)} | figures


def _cut(ratings: Ratings, mark: float) -> Ratings:
    return replace(ratings, scale=PASS_FAIL, value=passes(ratings.value, mark))
