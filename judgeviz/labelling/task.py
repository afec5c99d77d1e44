"""What a rater is asked, and of which items."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools
from judgeviz.study.kinds import TIE, A, kind_of, side_of
from judgeviz.study.responses import judges_pairs
from judgeviz.study.scale import Scale
from judgeviz.study.study import Criterion, Study
from judgeviz.study.tables import is_in

# By how many levels each side of a pair has.
_DEGREES = {1: [""], 2: ["much ", ""], 3: ["much ", "", "slightly "]}


@dataclass(frozen=True)
class RatingTask:
    """One criterion to rate. `key` is the name that its gold is kept under."""

    key: str
    criterion: str | None
    scale: Scale
    rubric: str = field(compare=False)
    lower_is_better: bool = field(compare=False)
    is_pair: bool = field(compare=False)

    @property
    def sought(self) -> str:
        """Which response of a pair to name: the one that the judges name."""
        return "worse" if self.lower_is_better else "better"

    def preferences(self, titles: Sequence[str] = ("First", "Second")) -> list[str]:
        """What each level of a pair's scale says, such as "First is much better"."""
        sides = side_of(self.scale.levels, self.scale).tolist()
        strengths = sides.count(A)
        degrees = _DEGREES.get(strengths) or [f"{n} steps " for n in range(strengths, 0, -1)]
        first, second = (
            [f"{side} is {degree}{self.sought}" for degree in degrees] for side in titles
        )
        return [*first, *["Tie"] * sides.count(TIE), *second[::-1]]


def rating_task(study: Study, criterion: str | None) -> RatingTask:
    """Without a rubric of their own, raters get the instructions that the judge had."""
    key = study.gold_key(criterion)
    rubric = study.declared_criteria.get(key, Criterion()).rubric
    tasks = (c.provenance.task for c in study.design.plain if c.criterion == criterion)
    instructions = next(filter(None, tasks), {}).get("instructions", "")
    if not rubric and "{" not in instructions:
        rubric = instructions
    scale = study.rating_scale(criterion)
    alike = (c for c in study.conditions if (c.criterion, c.scale) == (criterion, scale))
    is_a_number = not scale.continuous and any(judges_pairs(study, c) for c in alike)
    is_pair = is_a_number or kind_of(scale) == "pairwise"
    return RatingTask(key, criterion, scale, rubric, study.is_low_gold_better(criterion), is_pair)


def rating_tasks(study: Study) -> list[RatingTask]:
    """Criteria that share one gold are one task."""
    tasks = (rating_task(study, criterion) for criterion in study.criteria or (None,))
    return list({task.key: task for task in tasks}.values())


def items_to_rate(
    study: Study, tasks: Sequence[RatingTask], seed: int = 0
) -> tuple[pd.Index, Bools]:
    """The judged items in the labelling order, and item x task, what each was judged on."""
    judged = np.full((len(study.items), len(tasks)), study.decisions.empty)
    for at, task in enumerate(tasks):
        asked = [c.id for c in study.conditions if study.gold_key(c.criterion) == task.key]
        rows = study.decisions["condition"].isin(asked)
        judged[study.decisions["item"].array.codes[rows], at] = True
        judged[:, at] = study.responses.with_repeats(judged[:, at])
    order = study.labelling_order(seed, among=judged.sum(axis=1) > 0)
    return study.items.index[order], judged[order]


def with_repeats(study: Study, ids: pd.Index) -> pd.Index:
    """These ids and the others of the same responses, of which `items_to_rate` has only one."""
    return study.items.index[study.responses.with_repeats(is_in(study.items.index, ids))]
