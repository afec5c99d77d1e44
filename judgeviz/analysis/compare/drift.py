"""The library's entry to comparing: each judge of an old study against itself in a new one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from judgeviz.analysis.compare import sentences
from judgeviz.analysis.compare.change import ChangeOutcome
from judgeviz.analysis.compare.change_tests import Aspect, ChangeTest
from judgeviz.analysis.compare.head_to_head import HeadToHead, Side
from judgeviz.errors import InputError
from judgeviz.numerals import listed
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition, are_one_criterion
from judgeviz.study.experiments import Factor, apart_from
from judgeviz.study.study import Study
from judgeviz.tables import as_html, as_text

# What two conditions of one judge may differ in and still be paired, the least first.
_ALLOWED: tuple[tuple[Factor, ...], ...] = (
    (),
    ("temperature", "settings"),
    ("temperature", "settings", "scale"),
    ("temperature", "settings", "scale", "variant"),
)
_JSON_NAMES = {
    Aspect.SHIFT: "shift",
    Aspect.LENIENCY: "leniency",
    Aspect.SPREAD: "spread",
    Aspect.UNSCORED: "more_unscored",
    Aspect.DECISIONS: "more_changes",
}


@dataclass(frozen=True, eq=False, repr=False)
class Drift:
    """Whether a judge changed between an old set of scores and a new one."""

    head_to_head: HeadToHead

    def __repr__(self) -> str:
        return as_text([self.message], self.table())

    def _repr_html_(self) -> str:
        return as_html([self.message], self.table())

    @property
    def outcome(self) -> ChangeOutcome:
        """What became of the judge: "better", "worse", "changed", "same" or "unknown"."""
        return self.head_to_head.change.outcome

    @property
    def drifted(self) -> bool | None:
        """True if it is better, worse or changed, and None where that cannot be told."""
        return self.head_to_head.change.drifted

    @property
    def message(self) -> str:
        """The outcome and its evidence, and whether the judged responses changed."""
        return " ".join(sentences.paragraphs(self.head_to_head))

    def table(self) -> pd.DataFrame:
        """Each metric on both sides, as text."""
        return sentences.differences_table(self.head_to_head)

    def to_dict(self) -> dict[str, Any]:
        """As `judgeviz compare --json` prints it."""
        compared, change = self.head_to_head, self.head_to_head.change
        ids = compared.new.study.items.index
        fixed, broken = compared.fixed_and_broken or ([], [])
        return {
            "criterion": compared.new.condition.criterion,
            "old": compared.old.condition.id,
            "new": compared.new.condition.id,
            "paired": change.same_responses,
            "items": compared.pairing.size if change.same_responses else 0,
            "outcome": change.outcome,
            "drift": change.drifted,
            "message": self.message,
            **{name: _change(change.tests.get(aspect)) for aspect, name in _JSON_NAMES.items()},
            "gold_shift": _change(change.gold),
            "on_a_part": compared.on_a_part,
            "metrics": {
                row.metric.name: {
                    "old": row.old.to_dict(),
                    "new": row.new.to_dict(),
                    "change": row.change.to_dict(),
                }
                for row in compared.differences
            },
            "fixed": ids[fixed].tolist(),
            "broken": ids[broken].tolist(),
        }


def compare_studies(
    old: Study, new: Study, *, pairs: Mapping[str, str] | None = None, seed: int = 0
) -> list[Drift]:
    """For each judge and criterion that both studies have: whether the judge changed.

    The studies may hold the same responses, or other ones with gold on both sides.

    Parameters
    ----------
    old, new
        Two versions or months. They may be one study, with `pairs`.
    pairs
        An old judge's new name. Two studies with one judge each need none.
    seed
        Moves the intervals.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> march = pd.DataFrame({"item": range(40), "judge": "mine", "score": [1, 2, 3, 4] * 10})
    >>> april = march.assign(score=march["score"] + 1)
    >>> old, new = (judgeviz.read_study(month, scale="1-5") for month in (march, april))
    >>> [drift.outcome for drift in judgeviz.compare_studies(old, new)]
    ['changed']
    """
    conditions = paired_conditions(old, new, pairs or {})
    if not conditions:
        raise InputError(
            f"No condition can be paired. The old study has {_contents(old)}, and the new one "
            f"has {_contents(new)}. Pair a renamed judge as OLD=NEW."
        )
    drifts = []
    for earlier, later in conditions:
        before, after = old.labels.full(earlier), new.labels.full(later)
        if before == after:
            before, after = f"the old {before}", f"the new {after}"
        sides = Side(old, earlier, before), Side(new, later, after)
        drifts.append(Drift(HeadToHead(*sides, seed, len(conditions))))
    return drifts


def paired_conditions(
    old: Study, new: Study, pairs: Mapping[str, str]
) -> list[tuple[Condition, Condition]]:
    """Each old condition with its new one. Every pair counts as one test of the comparison."""
    new_names = _new_names(old, new, pairs)
    return [
        (earlier, later)
        for earlier in old.design.plain
        if earlier.judge in new_names
        and (later := counterpart(old, earlier, new, new_names[earlier.judge]))
    ]


def counterpart(study: Study, condition: Condition, other: Study, judge: str) -> Condition | None:
    """The judge's condition in the other study that is most like this one.

    It is on the same criterion. None if there is none, or if several are as near on either side.
    """
    lone = are_one_criterion(study.criteria, other.criteria)
    criterion = other.criteria[0] if lone else condition.criterion
    wanted = replace(condition, judge=judge, criterion=criterion)
    for factors in _ALLOWED:
        candidates = _alike(other.design.plain, wanted, factors)
        if candidates:
            sure = (
                not factors
                or len(candidates) == len(_alike(study.design.plain, condition, factors)) == 1
            )
            return candidates[0] if sure else None
    return None


def _alike(
    among: Sequence[Condition], to: Condition, factors: tuple[Factor, ...]
) -> list[Condition]:
    return [
        c
        for c in among
        if c.judge == to.judge and apart_from(c, *factors) == apart_from(to, *factors)
    ]


def _judges(study: Study) -> list[str]:
    return list(dict.fromkeys(condition.judge for condition in study.design.plain))


def _new_names(old: Study, new: Study, pairs: Mapping[str, str]) -> Mapping[str, str]:
    """The name in the new study of each old judge that is to be compared."""
    before, after = _judges(old), _judges(new)
    for names, known in ((pairs.keys(), before), (pairs.values(), after)):
        if missing := [name for name in names if name not in known]:
            raise InputError(
                f'There is no judge "{missing[0]}" to pair. There are: {", ".join(known)}.'
            )
    if len(before) == len(after) == 1:
        return {before[0]: after[0]}
    return pairs or {judge: judge for judge in before}


def _contents(study: Study) -> str:
    criteria = [name or "no criterion" for name in study.criteria]
    return f"{listed(_judges(study))} on {listed(criteria)}" if criteria else "no scores"


def _change(test: ChangeTest | None) -> dict[str, float | None]:
    return (test.change if test else Estimate()).to_dict()
