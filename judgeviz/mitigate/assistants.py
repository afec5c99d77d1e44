"""The judges that contrastive decoding can subtract from a main one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from judgeviz.study.condition import Condition, Judge
from judgeviz.study.families import is_kin, size_in_name, twins
from judgeviz.study.study import Study


def assistants_for(study: Study, main: Condition, among: Sequence[Condition]) -> list[Condition]:
    """The judges that `main` can be contrasted with, smaller models of its family first."""
    others = [
        other
        for other in {condition.prompt_id: condition for condition in among}.values()
        if (other.scale, other.criterion) == (main.scale, main.criterion)
        and other.judge != main.judge
        and replace(other, judge=main.judge).prompt_id == main.prompt_id
        and study.probabilities_of(other) is not None
    ]

    def unlikeness(other: Condition) -> tuple[bool, bool, bool, float, str]:
        mine, theirs = (study.judges.get(c.judge, Judge()).tuning for c in (main, other))
        related, trained = _is_smaller_relative(study, other, main), bool(other.provenance.training)
        return not related, trained, mine != theirs, _size(study, other), other.judge

    return sorted(others, key=unlikeness)


def smaller_relatives(study: Study, main: Condition, among: Sequence[Condition]) -> list[Condition]:
    return [c for c in assistants_for(study, main, among) if _is_smaller_relative(study, c, main)]


def _is_smaller_relative(study: Study, other: Condition, main: Condition) -> bool:
    """Where a size is not known, any relative but its twin may be the smaller."""
    sizes = _size(study, other), _size(study, main)
    related = is_kin(study, main.judge, other.judge)
    twinned = any({other.judge, main.judge} == {*pair} for pair in twins(study))
    return related and not twinned and (sizes[0] < sizes[1] or np.inf in sizes)


def _size(study: Study, condition: Condition) -> float:
    stated = study.judges.get(condition.judge, Judge()).parameters
    return stated or size_in_name(condition.judge) or np.inf
