"""The mean of a system or slice on gold's scale, where only some of its items have gold."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.errors import InputError
from judgeviz.metrics.sample import judged_items, usable_gold
from judgeviz.stats.ppi import Means, powered_means, slices_design
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid
from judgeviz.study.scale import Scale
from judgeviz.study.slices import slices_by
from judgeviz.study.study import Study
from judgeviz.tables import Row, tidy

LEAST_LABELS = 10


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


@dataclass(frozen=True, eq=False)
class Corrected:
    """Means on `scale` by the judge, by the labels alone and by both. `withheld` says why the last
    two are None."""

    scale: Scale
    judge: Means
    alone: Means | None
    both: Means | None
    withheld: str | None = None

    def estimate(self, means: Means | None, weights: Floats, offset: float = 0.0) -> Estimate:
        """With no interval where it rests on too few labels."""
        if means is None:
            return Estimate()
        found = means.of(weights, offset)
        few = means is not self.judge and (means.labels[weights != 0] < LEAST_LABELS).any()
        return Estimate(found.value) if few else found

    def level(self, means: Means | None, weights: Floats, offset: float = 0.0) -> Estimate:
        found = self.estimate(means, weights, offset)
        return Estimate(
            *np.clip([found.value, found.low, found.high], self.scale.low, self.scale.high).tolist()
        )


def corrected(
    study: Study,
    condition: Condition,
    items: Ints,
    design: "scipy.sparse.csr_array",
    values: tuple[Floats, Floats | None, Scale],
) -> Corrected:
    """The one estimator of `mean` and `systems`. `values` are the judge's and gold's for each of
    the study's items, and their scale. `design` has a row for each of `items`."""
    scores, truth, scale = values
    groups, scored = None if study.groups is None else study.groups[items], scores[items]
    # An unscored item is still one of the items. Gold corrects its stand-in as it does any score.
    filled = np.nan_to_num(
        scored, nan=float(np.nanmean(scored)) if np.isfinite(scored).any() else 0.0
    )
    judge = powered_means(design, filled, scored, groups, 0)
    if truth is None:
        return Corrected(scale, judge, None, None, "there is no gold")
    if (gold := study.gold_for(condition.criterion)) and not gold.random:
        return Corrected(scale, judge, None, None, "the items with gold are no random sample")
    step = scale.step or scale.width / 10
    alone, both = (powered_means(design, filled, truth[items], groups, t, step) for t in (0, None))
    return Corrected(scale, judge, alone, both)


def on_golds_scale(study: Study, condition: Condition) -> tuple[Floats, Floats | None, Scale]:
    scores, gold = study.scores(condition), usable_gold(study, condition)
    if gold is None:
        return scores.means, None, condition.scale
    return Grid(gold.scale, condition.scale).in_judge_units(scores.means), gold.means, gold.scale


def mean_rows(
    study: Study, condition: Condition, parts: dict[str, Bools], labelled: Bools | None = None
) -> Iterator[Row]:
    """`parts` do not overlap. `labelled` keeps the gold of only some items, to show what fewer
    labels would tell."""
    scores, truth, scale = on_golds_scale(study, condition)
    assert truth is not None
    truth = truth if labelled is None else np.where(labelled, truth, np.nan)
    code = np.full(len(study.items), -1)
    for at, part in enumerate(parts.values()):
        code[part & judged_items(study, condition)] = at
    items = np.flatnonzero(code >= 0)
    found = corrected(
        study, condition, items, slices_design(code[items], len(parts)), (scores, truth, scale)
    )
    for at, (name, only) in enumerate(zip(parts, np.eye(len(parts)), strict=True)):
        labels = int(np.isfinite(truth[code == at]).sum())
        few = f"an interval needs {LEAST_LABELS} labels" if labels < LEAST_LABELS else None
        yield {
            "slice": name,
            "items": int((code == at).sum()),
            "unscored": int(np.isnan(scores[code == at]).sum()),
            "labels": labels,
            "judge_mean": found.level(found.judge, only),
            "gold_mean": found.level(found.alone, only),
            "corrected_mean": found.level(found.both, only),
            "judge_weight": found.both.trust if found.both else 0.0,
            "withheld": found.withheld or few,
        }
