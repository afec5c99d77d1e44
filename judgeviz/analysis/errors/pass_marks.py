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


def marks_for(ratings: Ratings, lower_is_better: bool = False) -> Floats:
    """Every level but the worst or, on a fine scale, some of the scores that were given."""
    scale = ratings.scale
    if is_short(scale):
        marks = scale.levels
    else:
        marks = np.quantile(ratings.value, np.linspace(0, 1, _MOST_MARKS + 1), method="higher")
    return np.unique(marks[marks != scale.worst(lower_is_better)])


def trade_off(
    sample: Sample, rated: Gold, gold_mark: float, lower_is_better: bool = False
) -> Iterator[Row]:
    """A row for each of the judge's marks. A mark passes, and so does every better score."""

    def cut(ratings: Ratings, mark: float) -> Ratings:
        passed = passes(ratings.value, ratings.scale, mark, lower_is_better)
        return replace(ratings, scale=PASS_FAIL, value=passed)

    gold, scores = cut(rated.single_answers, gold_mark), sample.scores
    for mark in marks_for(scores, lower_is_better).tolist():
        verdicts = Sample(cut(scores, mark), gold, sample.resampling)
        figures = {name: METRICS[name].estimate(verdicts) for name in RATES}
        yield {"mark": mark, "passes_from": scores.scale.name_of(mark)} | figures
