"""The mean of a system or slice on gold's scale, where only some of its items have gold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgeviz.analysis.tables import Row, tidy
from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.metrics.sample import judged_items, usable_gold
from judgeviz.stats.ppi import powered_mean
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid
from judgeviz.study.slices import slices_by
from judgeviz.study.study import Study

_LEAST_LABELS = 10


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
        raise InputError("A corrected mean needs ordered scores, and gold for two items or more.")
    labels, parts = study.labels, slices_by(study, by)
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
    gold, scale = gold if labelled is None else gold.on(labelled), gold.scale
    given, step = (
        Grid(scale, condition.scale).in_judge_units(scores.means),
        scale.step or scale.width / 10,
    )

    def on_scale(found: Estimate) -> Estimate:
        return Estimate(
            *np.clip([found.value, found.low, found.high], scale.low, scale.high).tolist()
        )

    for name, part in parts.items():
        items = part & judged_items(study, condition)
        groups = None if study.groups is None else study.groups[items]
        scored, truth = given[items], gold.means[items]
        known = scored[~np.isnan(scored)]
        # An unscored item is still one of the items. Gold corrects its stand-in as it does any
        # score.
        filled = np.nan_to_num(scored, nan=known.mean() if len(known) else 0.0)
        (corrected, trust), labels = (
            powered_mean(filled, truth, groups, step=step),
            gold.covered[items].sum(),
        )
        alone, withheld = powered_mean(filled, truth, groups, 0, step)[0], None
        if not study.gold_is_random(condition.criterion):
            alone, corrected, withheld = (
                Estimate(),
                Estimate(),
                "the items with gold are no random sample",
            )
        elif labels < _LEAST_LABELS:
            alone, corrected = Estimate(alone.value), Estimate(corrected.value)
            withheld = f"an interval needs {_LEAST_LABELS} labels"
        yield {
            "slice": name,
            "items": int(items.sum()),
            "unscored": len(scored) - len(known),
            "labels": int(labels),
            "judge_mean": on_scale(powered_mean(filled, scored, groups, 0)[0]),
            "gold_mean": on_scale(alone),
            "corrected_mean": on_scale(corrected),
            "judge_weight": trust,
            "withheld": withheld,
        }
