"""The mean of a system or slice on gold's scale, where only some of its items have gold."""

from collections.abc import Iterator

import pandas as pd

from judgeviz.analysis.systems import sentences
from judgeviz.analysis.systems.correction import slice_means
from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.metrics.sample import usable_gold
from judgeviz.study.condition import Condition
from judgeviz.study.responses import judges_pairs
from judgeviz.study.slices import slices_by
from judgeviz.study.study import Study
from judgeviz.tables import Row, tidy


def corrected_mean(study: Study, *, by: str | None = None) -> pd.DataFrame:
    """For each condition, and each slice of the item column `by`: the judge's mean, the mean of
    the gold labels alone, and the two combined by PPI++, each with its `_low` and `_high`.

    It holds only if the items that have gold were chosen at random. `withheld` says why a figure
    or its interval is missing.

    Parameters
    ----------
    study
        With ordered scores, and gold for some of the items.
    by
        An item column, such as the system that wrote each response.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> table = pd.DataFrame({"score": [2, 3, 4, 5] * 10, "gold": [1, 2, 3, 4] * 4 + [None] * 24})
    >>> means = judgeviz.corrected_mean(judgeviz.read_study(table, scale="1-5", gold_scale="1-5"))
    >>> means[["judge_mean", "corrected_mean"]].round(2).values.tolist()
    [[3.5, 2.5]]
    """
    rated = [c for c in study.design.plain if has_mean(study, c)]
    if not rated:
        raise InputError(sentences.MEAN_NEEDS)
    labels, parts = study.labels, slices_by(study, by)
    return tidy(
        {"id": condition.id, "label": labels.full(condition)} | row
        for condition in rated
        for row in mean_rows(study, condition, parts)
    )


def has_mean(study: Study, condition: Condition) -> bool:
    return can_be_averaged(study, condition) and usable_gold(study, condition) is not None


def can_be_averaged(study: Study, condition: Condition) -> bool:
    """A pair's verdicts are coded as numbers, whose mean would say nothing."""
    return condition.scale.ordered and not judges_pairs(study, condition)


def mean_rows(study: Study, condition: Condition, parts: dict[str, Bools]) -> Iterator[Row]:
    """Each of `slice_means` as a table's row, with the reason for what is withheld in words."""
    for mean in slice_means(study, condition, parts):
        yield vars(mean) | {"withheld": sentences.why_withheld(mean.withheld)}
