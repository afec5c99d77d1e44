"""Which conditions are versions of one judge, each of which took over from the last."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.results import per_study
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import grouped
from judgeviz.study.periods import Periods, periods_of
from judgeviz.study.study import Study

# A date or a version number at the end of a model's name.
_VERSION = re.compile(r"(?i)(?:[-_@: .](?:v?\d+|latest|preview))+$")
# With this many periods to an item, a condition has been watched on a fixed set.
_PERIODS_OF_A_FIXED_SET = 1.5


def versions_in_turn(study: Study, condition: Condition) -> list[Condition]:
    """It, with those that it replaced and those that replaced it, the earliest first."""
    return _versions(study).get(condition, [condition]) if periods_of(study) else [condition]


def without_version(judge: str) -> str:
    return _VERSION.sub("", judge)


def in_use(study: Study, conditions: Sequence[Condition]) -> list[Condition]:
    """Those that no other among them has replaced."""
    latest = {condition: versions_in_turn(study, condition)[-1] for condition in conditions}
    return [c for c in conditions if latest[c] == c or latest[c] not in latest]


def timed_rows(study: Study, periods: Periods, condition: Condition) -> tuple[Ints, Ints]:
    """The condition's rows of decisions that have a period, and the order of each in a pair."""
    parts = study.design.orders.get(condition, [condition])
    rows = [study.decisions_of(part).index.to_numpy() for part in parts]
    row, order = np.concatenate(rows), np.repeat(range(len(rows)), list(map(len, rows)))
    timed = periods.of_decision[row] >= 0
    return row[timed], order[timed]


@dataclass(frozen=True, eq=False)
class _Span:
    """When a condition judged, and what."""

    condition: Condition
    first: int
    last: int
    responses: Bools
    on_a_fixed_set: bool

    def may_lead_to(self, later: "_Span") -> bool:
        """Two conditions that each judged the same responses once are rivals, and not versions."""
        if not (self.first < later.first and self.last < later.last):
            return False
        shared = np.count_nonzero(self.responses & later.responses)
        return self.on_a_fixed_set or bool(2 * shared < np.count_nonzero(later.responses))


def _is_next_version(earlier: _Span, later: _Span) -> bool:
    """The two may overlap, as they do while a new version is rolled out."""
    old, new = (span.condition for span in (earlier, later))
    same_model = without_version(old.judge) == without_version(new.judge)
    return same_model and old.variant == new.variant and earlier.may_lead_to(later)


def _takes_over(earlier: _Span, later: _Span) -> bool:
    """Another judge or prompt. One trial of it on a fixed set is not a takeover."""
    if earlier.last > later.first or earlier.on_a_fixed_set != later.on_a_fixed_set:
        return False
    return earlier.may_lead_to(later)


@per_study
def _versions(study: Study) -> dict[Condition, list[Condition]]:
    """For each condition that replaced another or was replaced, all of its line in order."""
    periods = periods_of(study)
    assert periods is not None
    lines: dict[Condition, list[Condition]] = {}
    for alike in grouped(study.design.plain, "judge", "variant").values():
        spans = [span for c in alike if len(alike) > 1 and (span := _span(study, periods, c))]
        following: dict[_Span, _Span] = {}
        for follows in (_is_next_version, _takes_over):
            following |= _sure_links(spans, follows, following)
        for span in following.keys() - set(following.values()):
            line = [span]
            while line[-1] in following:
                line.append(following[line[-1]])
            conditions = [member.condition for member in line]
            lines |= dict.fromkeys(conditions, conditions)
    return lines


def _sure_links(
    spans: list[_Span], follows: Callable[[_Span, _Span], bool], known: dict[_Span, _Span]
) -> dict[_Span, _Span]:
    """Each span's successor: the first to follow it, unless several begin together."""
    taken = set(known.values())
    links = pd.DataFrame(
        [
            (earlier, later, earlier.last, later.first)
            for earlier, later in permutations(spans, 2)
            if earlier not in known and later not in taken and follows(earlier, later)
        ],
        columns=["earlier", "later", "ended", "began"],
    )
    links = links[links["began"] == links.groupby("earlier", sort=False)["began"].transform("min")]
    links = links[links["ended"] == links.groupby("later", sort=False)["ended"].transform("max")]
    unsure = links.duplicated("earlier", keep=False) | links.duplicated("later", keep=False)
    return dict(zip(links["earlier"][~unsure], links["later"][~unsure], strict=True))


def _span(study: Study, periods: Periods, condition: Condition) -> _Span | None:
    row = timed_rows(study, periods, condition)[0]
    if not len(row):
        return None
    period, item = periods.of_decision[row], study.decisions["item"].array.codes[row]
    response = study.responses.by_id_and_text[item]
    judged = np.bincount(response, minlength=len(study.items)) > 0
    visits = len(pd.unique(response * len(periods.names) + period))
    fixed = visits >= _PERIODS_OF_A_FIXED_SET * judged.sum()
    return _Span(condition, int(period.min()), int(period.max()), judged, bool(fixed))
