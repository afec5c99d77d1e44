"""Simulated traffic on 1-5: a judge and one noisy rater, period by period."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.study.condition import Condition
from judgeviz.study.pass_mark import PASS_FAIL
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

FIRST_DAY = pd.Timestamp("2026-03-02")


@dataclass(frozen=True)
class Period:
    """`quality` is how much better the responses are than at first, and `rise` how much higher the
    judge scores them. A judge with a `spread` of 0.5 uses half of the range that people use."""

    quality: float = 0.0
    rise: float = 0.0
    spread: float = 1.0
    noise: float = 0.5
    items: int = 100
    labels: int = 100


def traffic(seed, periods, fixed_set=False, verdicts=False):
    """A row for each decision, one period a day. Grades of 4 and 5 are the verdict "pass"."""
    random, tables = np.random.default_rng(seed), []
    for day, period in enumerate(periods):
        if not (fixed_set and day):
            quality = random.normal(3 + period.quality, 0.9, period.items)
            gold = (quality + random.normal(0, 0.5, period.items)).round().clip(1, 5)
            ids = [f"{day}-{item}" for item in range(period.items)]
        seen = 3 + period.spread * (quality - 3) + period.rise
        score = (seen + random.normal(0, period.noise, period.items)).round().clip(1, 5)
        score, label = (score >= 4, gold >= 4) if verdicts else (score, gold)
        table = {
            "item": ids,
            "time": FIRST_DAY + pd.Timedelta(days=day),
            "judge": "mine",
            "score": score.astype(float),
            "gold": np.where(np.arange(period.items) < period.labels, label, np.nan),
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


def study_of(table, verdicts=False):
    """The study of such a table, made without the reader, which would take most of a trial."""
    scale = PASS_FAIL if verdicts else Scale(1, 5)
    condition = Condition("mine", scale)
    run = table.groupby("item").cumcount() + 1
    rated = table.dropna(subset="gold").drop_duplicates("item")
    return Study(
        "traffic",
        pd.DataFrame(index=table["item"].unique()),
        (condition,),
        table[["item", "score", "time"]].assign(condition=condition.id, run=run),
        rated[["item"]].assign(criterion="", rater="rater", score=rated["gold"]),
        {"": scale},
    )


def old_and_new(seed, old, new, verdicts=False):
    """Two studies of fresh responses."""
    days = traffic(seed, [old, new], verdicts=verdicts).groupby("time")
    return [study_of(table, verdicts) for _, table in days]
