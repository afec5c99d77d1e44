"""Slices on which a judge looks worse than elsewhere, and that have too few labels to be tested."""

from dataclasses import dataclass

import numpy as np

from judgeviz.analysis.errors.items import errors_of
from judgeviz.analysis.errors.slices import slice_means, slicings_tried
from judgeviz.metrics.sample import Sample
from judgeviz.results import per_study
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study

_WORST = 3


@dataclass(frozen=True)
class ThinSlice:
    """Its errors are measured as a `WeakSlice`'s are, on its labelled `items`."""

    column: str
    value: str
    items: int
    error: float
    error_elsewhere: float

    @property
    def labels_needed(self) -> int:
        return FEWEST_ITEMS - self.items


@per_study
def thin_slices(study: Study, condition: Condition) -> list[ThinSlice]:
    """The few that look worst, of those that have enough scored items to fill the gap."""
    matched = Sample.of(study, condition).matched.items
    if len(matched) < 2 * FEWEST_ITEMS:
        return []
    errors, scored, thin = errors_of(study, condition), study.scores(condition).covered, []
    for name, column in slicings_tried(study).items():
        code = column.cat.codes.to_numpy(np.int64)
        inside, outside = slice_means(code[matched], errors.size[matched], errors.weight[matched])
        labelled, available = np.bincount(code[matched]), np.bincount(code[scored])
        for at in np.flatnonzero((labelled < FEWEST_ITEMS) & (inside > outside + 1e-9)):
            if available[at] >= FEWEST_ITEMS:
                value, items = column.cat.categories[at], int(labelled[at])
                thin.append(ThinSlice(name, value, items, inside[at], outside[at]))
    thin.sort(key=lambda part: (part.error_elsewhere - part.error) * part.items**0.5)
    return thin[:_WORST]
