"""Which system is ahead, in words, and by which judge."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import scipy

from judgeviz.analysis.audit import audit, audit_condition
from judgeviz.analysis.errors.summary import SWAYS, outcome
from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.analysis.systems.leaderboard import (
    Leaderboard,
    measured_board,
    system_columns,
    system_names,
)
from judgeviz.analysis.systems.means import LEAST_LABELS, Corrected
from judgeviz.errors import InputError
from judgeviz.numerals import counted, listed
from judgeviz.results import per_study
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.study import Study

_MOST_JUDGES, _NAMED = 12, 3
NEEDS = (
    "This needs ordered scores of two systems or more, named in a column mapped as system. For "
    "pairs, system_a and system_b."
)


def rank_systems(study: Study, *, judge: str | None = None) -> list[Leaderboard]:
    """For each criterion, the judge's own leaderboard beside the one that gold corrects.

    Parameters
    ----------
    study
        With a column that names each response's system, and gold for a random sample.
    judge
        A condition's id, or a judge's name. By default, the best ranked.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> table = pd.DataFrame({"system": ["old", "new"] * 40, "score": 4, "gold": [2, 4] * 40})
    >>> (board,) = judgeviz.rank_systems(judgeviz.read_study(table, scale="1-5"))
    >>> board.headline
    'new is ahead of old.'
    """
    usable = [c for c in study.design.plain if has_systems(study, c)]
    if not usable:
        raise InputError(NEEDS)
    chosen = usable
    if judge is not None:
        named = {replace(c, criterion=None) for c in usable if judge in (c.id, c.judge)}
        if not (chosen := [c for c in usable if replace(c, criterion=None) in named]):
            judges = ", ".join(dict.fromkeys(c.judge for c in usable))
            raise InputError(f'"{judge}" is neither the id of a condition nor one of: {judges}.')
    boards = []
    for criterion in dict.fromkeys(c.criterion for c in chosen):
        rivals = sorted((c for c in chosen if c.criterion == criterion), key=lambda c: c.id)
        ranked = audit(study, conditions=rivals).best_first if rivals[1:] else rivals
        boards.append(leaderboard(study, fullest_first(study, ranked)[0]))
    return boards


def fullest_first(study: Study, ranked: Sequence[Condition]) -> list[Condition]:
    """Those that can rank systems. One that was not asked about a system may have missed the
    best."""
    usable = [condition for condition in ranked if has_systems(study, condition)]
    return sorted(usable, key=lambda condition: -len(system_names(study, condition)))


def has_systems(study: Study, condition: Condition) -> bool:
    return condition.scale.ordered and len(system_names(study, condition)) > 1


@per_study
def leaderboard(study: Study, condition: Condition) -> Leaderboard:
    board, found = measured_board(study, condition)
    limits = *board.notes, *_not_asked(study, condition)
    if board.withheld:
        level = [
            o.b for o in board.orders if o.a == board.systems[0].name and abs(o.raw.value) < 1e-9
        ]
        first = _some([board.systems[0].name, *level]) + " level" * bool(level)
        headline = f"{study.labels.within_criterion(condition)} puts {first} first."
        unsure = f"That is not corrected, since {board.withheld}, and a judge can favour a system."
        return replace(board, headline=headline, notes=(*limits, unsure, *_agreement(study, board)))
    notes = *_backwards(board), *_favoured(study, condition), *_worth(found), *_to_settle(board)
    return replace(board, headline=_headline(board), notes=(*limits, *notes))


def _not_asked(study: Study, condition: Condition) -> Iterator[str]:
    every = study.items[system_columns(study, condition)].melt()["value"].dropna().unique()
    if missing := sorted(set(every) - set(system_names(study, condition))):
        yield f"Left out, since this judge was not asked about it: {_some(missing)}."


def _headline(board: Leaderboard) -> str:
    first, *others = board.systems
    beaten = [o.b for o in board.orders if o.clear and o.a == first.name and o.difference.value > 0]
    if len(beaten) == len(others):
        return (
            f"{first.name} is ahead of "
            f"{others[0].name if len(others) == 1 else 'every other system'}."
        )
    level = [system.name for system in others if system.name not in beaten]
    if not any(order.clear for order in board.orders):
        return "No system is clearly ahead of another."
    if not beaten:
        return f"No system is clearly first. {first.name} has the highest estimate."
    return f"{first.name} is ahead of {_some(beaten)}, and not clearly of {_some(level)}."


def _some(names: Sequence[str]) -> str:
    return listed([*names[:_NAMED], *[f"{len(names) - _NAMED} more"] * (len(names) > _NAMED)])


def _backwards(board: Leaderboard) -> Iterator[str]:
    if wrong := [f"{order.b} over {order.a}" for order in board.orders if order.backwards]:
        yield f"The judge alone has {counted(len(wrong), 'clear order')} backwards: {_some(wrong)}."
    elif level := sum(order.clear and abs(order.raw.value) < 1e-9 for order in board.orders):
        yield f"The judge alone sees no difference in {counted(level, 'clear order')}."
    elif any(order.clear for order in board.orders):
        unsettled = not all(order.clear for order in board.orders)
        yield (
            "The judge alone has every clear order right"
            + ", and may have others wrong" * unsettled
            + "."
        )


def _favoured(study: Study, condition: Condition) -> Iterator[str]:
    found = audit_condition(study, condition)
    sways = [
        e for e in found.effects if e.feature == "system" and outcome(found, THRESHOLDS, e) == SWAYS
    ]
    for verb, more in (("favours", True), ("marks down", False)):
        if names := [e.of for e in sways if (e.estimate.value > 0) == more]:
            yield f"At equal quality it {verb} {_some(names)}."


def _worth(found: Corrected) -> Iterator[str]:
    if found.alone and found.both and found.both.trust:
        worth = np.trace(found.alone.covariance) / max(np.trace(found.both.covariance), 1e-18)
        yield f"With the judge's help, a label is worth {max(worth, 1):.1f}."


def _to_settle(board: Leaderboard) -> Iterator[str]:
    """Neighbours' orders are the ones that a ranking turns on."""
    neighbours = {(a.name, b.name) for a, b in pairwise(board.systems)}
    unsure = [o.difference for o in board.orders if (o.a, o.b) in neighbours and not o.clear]
    have, every = (sum(getattr(s, name) for s in board.systems) for name in ("labelled", "items"))
    if not unsure or have == every:
        return
    if not all(gap.has_interval for gap in unsure):
        yield f"An order needs {LEAST_LABELS} labels of each system, on prompts that they share."
        return
    sides = 2 if kind_of(board.condition.scale) == "pairwise" else 1
    stricter = scipy.special.ndtri(0.025 / len(board.orders)) / scipy.special.ndtri(0.025)
    needed = [
        have * (stricter * (gap.high - gap.value) / max(gap.value, 1e-9)) ** 2 for gap in unsure
    ]
    if within := [count for count in needed if count <= every]:
        more = 10 * max(math.ceil((max(within) - have) / sides / 10), 1)
        yield (
            f"About {more:,} more labels would settle {len(within)} of the "
            f"{counted(len(unsure), 'open order')} between neighbours, if the gaps are real."
        )
    else:
        yield (
            "More labels would part the level neighbours only if their gaps are wider than they "
            "look."
        )


def _agreement(study: Study, board: Leaderboard) -> Iterator[str]:
    """Judges that agree may share one bias, so this describes and does not confirm."""
    mine = board.condition
    others = {
        c.judge: c
        for c in study.design.plain
        if c.criterion == mine.criterion and c.judge != mine.judge
    }
    firsts, taus, raw = [], [], {system.name: system.raw.value for system in board.systems}
    for other in [c for c in others.values() if has_systems(study, c)][:_MOST_JUDGES]:
        theirs = measured_board(study, other)[0].systems
        both = pd.DataFrame({"mine": raw, "theirs": {s.name: s.raw.value for s in theirs}}).dropna()
        firsts.append(theirs[0].name == board.systems[0].name)
        taus.append(
            both["mine"].corr(both["theirs"], method="kendall") if len(both) > 1 else np.nan
        )
    if firsts:
        tau = (
            f", and their orders agree with it at a median Kendall of {np.nanmedian(taus):z.2f}"
            if np.isfinite(taus).any()
            else ""
        )
        yield (
            f"{sum(firsts)} of {counted(len(firsts), 'other judge')} put the same system "
            f"first{tau}."
        )
