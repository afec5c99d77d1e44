"""A judge's scores and its agreement with gold over time, and where they changed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.results import per_study
from judgeviz.stats.multiple_tests import p_value
from judgeviz.stats.resampling import CONFIDENCE, Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study
from judgeviz.tables import tidy

_PERIODS, _MOST_PERIODS, _LEAST_ITEMS, _MOVE = ("D", "W", "M", "Q", "Y"), 24, 30, 0.05


@dataclass(frozen=True, eq=False)
class Timeline:
    """`table` has a row for each `period`. `changes` has the first period after the clearest
    change, for each of the `metrics` that has one."""

    table: pd.DataFrame
    metrics: list[str]
    changes: dict[str, str]

    @property
    def message(self) -> str:
        said = [f"{METRICS[name].title} changed at {when}." for name, when in self.changes.items()]
        if not said:
            return "Nothing clearly changed over time."
        return " ".join([*said, "If the items changed too, that may be the cause."])


@per_study
def timeline(study: Study, condition: Condition) -> Timeline | None:
    """None unless its decisions have times on two days or more."""
    rows = study.decisions_of(condition)
    if "time" not in rows or (rows := rows.dropna(subset=["time", "score"])).empty:
        return None
    times = rows["time"].dt.tz_localize(None)
    period = next(
        (p for f in _PERIODS if (p := times.dt.to_period(f)).nunique() <= _MOST_PERIODS), None
    )
    if period is None or period.nunique() < 2:
        return None
    code, periods = pd.factorize(period, sort=True)
    names = [f"{each.start_time:%Y-%m-%d}" for each in periods]
    item, run = (rows[name].array.codes.astype(np.int64) for name in ("item", "run"))
    scores = Ratings(condition.scale, len(study.items), item, run, rows["score"].to_numpy())
    whole = Sample(scores, study.gold_for(condition.criterion), Resampling(study.groups))
    metrics = [m for m in (METRICS["mean"], ranking_metric(condition.scale)) if m.applies(whole)]
    if not metrics:
        return None
    samples = [replace(whole, scores=scores.keep(code == at)) for at in range(len(names))]
    table = tidy(
        {"period": name, "items": int(sample.scores.covered.sum())}
        | {m.name: m.estimate(sample) for m in metrics}
        for name, sample in zip(names, samples, strict=True)
    )
    changes = {}
    for metric in metrics:
        gaps: dict[str, Estimate] = {}
        for at in range(1, len(names)):
            sides = [replace(whole, scores=scores.keep(side)) for side in (code >= at, code < at)]
            if min(side.items(metric.over).sum() for side in sides) >= _LEAST_ITEMS:
                gaps[names[at]] = metric.difference(*sides)
        unit = condition.scale.width if metric.in_units else 1
        clear = {
            when: abs(gap.value) / max(gap.high - gap.low, 1e-12)
            for when, gap in gaps.items()
            if abs(gap.value) > _MOVE * unit
            and p_value(gap) * len(gaps) * len(metrics) <= 1 - CONFIDENCE
        }
        if clear:
            changes[metric.name] = max(clear, key=clear.__getitem__)
    return Timeline(table, [metric.name for metric in metrics], changes)
