"""What a search may draw on: the conditions of one criterion, on the items that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.analysis.diagnose.kin import family_of
from judgeviz.arrays import Bools
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.recipe import Source
from judgeviz.study.condition import Condition, Judge
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

MOST_ITEMS = 10_000
_LEAST_SHARED = 0.8


@dataclass(frozen=True, eq=False)
class Pool:
    """`scale` holds the units of every error. `neighbours` judge other criteria of these items."""

    criterion: str | None
    answers: Answers
    gold: Ratings
    scale: Scale
    sources: list[Source]
    neighbours: list[Source]
    with_probabilities: set[Source]
    assistants: dict[Source, Source]
    left_out: list[Condition]
    labelled: int
    incomplete: int


def gather_pool(
    study: Study,
    conditions: Sequence[Condition],
    neighbours: Sequence[Condition],
    baseline: Condition | None,
    seed: int,
) -> Pool:
    criterion = conditions[0].criterion
    gold = study.gold_for(criterion)
    assert gold is not None
    covered = {c: _covered(study, c) for c in (*conditions, *neighbours)}
    ordered = sorted(
        conditions, key=lambda c: (c != baseline, -(covered[c][0] & gold.covered).sum(), c.id)
    )
    shared = covered[ordered[0]][0] & gold.covered
    least, kept = _LEAST_SHARED * shared.sum(), []
    for condition in ordered:
        if (shared & covered[condition][0]).sum() >= least:
            shared = shared & covered[condition][0]
            kept.append(condition)
    answers = Answers(study, np.flatnonzero(shared))
    if answers.size > MOST_ITEMS:
        sample = np.random.default_rng(seed).choice(answers.chosen, MOST_ITEMS, replace=False)
        answers = Answers(study, sample)
    beside = [c for c in neighbours if c.scale.ordered and covered[c][0][shared].all()]
    beside.sort(key=lambda condition: condition.id)
    weighed = [c for c in (*kept, *beside) if covered[c][1]]
    scales = {condition.scale for condition in kept}
    return Pool(
        criterion,
        answers,
        answers.narrowed(gold),
        kept[0].scale if baseline or len(scales) == 1 else gold.scale,
        [Source.of(condition) for condition in kept],
        [Source.of(condition) for condition in beside],
        {Source.of(condition) for condition in weighed},
        {
            Source.of(condition): Source.of(found[0])
            for condition in weighed
            if (found := smaller_kin(study, condition, weighed))
        },
        [condition for condition in ordered if condition not in kept],
        int(shared.sum()),
        int(
            (np.any([study.scores(c).covered for c in kept], axis=0) & gold.covered & ~shared).sum()
        ),
    )


def assistants_for(study: Study, main: Condition, among: Sequence[Condition]) -> list[Condition]:
    """Other judges' probabilities for the same question, the smaller models of the family first."""
    asked = main.scale, main.criterion, main.variant
    others = [
        other
        for other in {condition.prompt_id: condition for condition in among}.values()
        if other.judge != main.judge
        and (other.scale, other.criterion, other.variant) == asked
        and study.probabilities_of(other) is not None
    ]
    return sorted(others, key=lambda c: (not _is_smaller_kin(study, c, main), _size(study, c)))


def smaller_kin(study: Study, main: Condition, among: Sequence[Condition]) -> list[Condition]:
    return [c for c in assistants_for(study, main, among) if _is_smaller_kin(study, c, main)]


def weighed_items(study: Study, condition: Condition) -> Bools:
    """The items that have probabilities."""
    stored = study.probabilities_of(condition)
    if stored is None:
        return np.zeros(len(study.items), dtype=bool)
    return study.items.index.isin(pd.Index(stored.items[np.isfinite(stored.logprobs).any(axis=1)]))


def _covered(study: Study, condition: Condition) -> tuple[Bools, bool]:
    """Its items, and whether enough of them have probabilities for those to be used."""
    scored = study.scores(condition).covered
    both = scored & weighed_items(study, condition)
    return (both, True) if both.sum() > _LEAST_SHARED * scored.sum() else (scored, False)


def _is_smaller_kin(study: Study, other: Condition, main: Condition) -> bool:
    """Where a size is not known, any relative may be the smaller."""
    sizes = _size(study, other), _size(study, main)
    related = family_of(study, other.judge) == family_of(study, main.judge)
    return related and (sizes[0] < sizes[1] or np.inf in sizes)


def _size(study: Study, condition: Condition) -> float:
    return study.judges.get(condition.judge, Judge()).parameters or np.inf
