"""The mean of a system or slice on gold's scale, where only some of its items have gold."""

from collections.abc import Iterator

import pandas as pd

from judgeviz.analysis.draws import usable_gold
from judgeviz.analysis.labels import Labels
from judgeviz.analysis.slices import slices_by
from judgeviz.analysis.tidy import Row, tidy
from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.stats.ppi import powered_mean
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import plain_conditions
from judgeviz.study.grid import Grid
from judgeviz.study.study import Study


def corrected_mean(study: Study, *, by: str | None = None) -> pd.DataFrame:
    """For each condition, and each slice of the item column `by`: the judge's mean, the mean of
    the gold labels alone, and the two combined by PPI++, each with its `_low` and `_high`.

    It holds only if the items that have gold were chosen at random.
    """
    rated = [c for c in plain_conditions(study.conditions) if has_mean(study, c)]
    if not rated:
        raise InputError("A corrected mean needs ordered scores, and gold for two items or more.")
    labels, parts = Labels(study.conditions), slices_by(study, by)
    return tidy(
        {"id": condition.id, "label": labels.full(condition)} | row
        for condition in rated
        for row in mean_rows(study, condition, parts)
    )


def has_mean(study: Study, condition: Condition) -> bool:
    return condition.scale.ordered and usable_gold(study, condition) is not None


def mean_rows(
    study: Study, condition: Condition, parts: dict[str, Bools], labelled: Bools | None = None
) -> Iterator[Row]:
    """`labelled` keeps the gold of only some items, to show what fewer labels would tell."""
    gold, scores = study.gold_for(condition.criterion), study.scores(condition)
    assert gold is not None
    gold = gold if labelled is None else gold.on(labelled)
    given = Grid(gold.scale, condition.scale).in_judge_units(scores.means)
    for name, part in parts.items():
        items = part & scores.covered
        groups = None if study.groups is None else study.groups[items]
        own, truth = given[items], gold.means[items]
        corrected, trust = powered_mean(own, truth, groups)
        yield {
            "slice": name,
            "items": int(items.sum()),
            "labels": int((items & gold.covered).sum()),
            "judge_mean": powered_mean(own, own, groups)[0],
            "gold_mean": powered_mean(own, truth, groups, trust=0)[0],
            "corrected_mean": corrected,
            "judge_weight": trust,
        }
