"""The judges that contrastive decoding can subtract from a main one."""

from collections.abc import Sequence
from dataclasses import replace

from judgeviz.study.condition import Condition, Judge
from judgeviz.study.families import is_smaller_relative, size_of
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
        related, trained = (
            is_smaller_relative(study, other.judge, main.judge),
            bool(other.provenance.training),
        )
        return not related, trained, mine != theirs, size_of(study, other.judge), other.judge

    return sorted(others, key=unlikeness)


def smaller_relatives(study: Study, main: Condition, among: Sequence[Condition]) -> list[Condition]:
    return [
        c
        for c in assistants_for(study, main, among)
        if is_smaller_relative(study, c.judge, main.judge)
    ]
