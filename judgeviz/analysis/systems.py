"""The systems under evaluation, ranked with the judge's errors corrected."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
import scipy

from judgeviz.analysis.audit import audit, audit_condition
from judgeviz.analysis.errors.summary import SWAYS, outcome
from judgeviz.analysis.findings import THRESHOLDS
from judgeviz.analysis.means import LEAST_LABELS, Corrected, corrected, on_golds_scale
from judgeviz.analysis.tables import as_html, as_text, tidy
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.errors import InputError
from judgeviz.metrics.metric import Quantity
from judgeviz.metrics.sample import judged_items, usable_gold
from judgeviz.numerals import counted, listed
from judgeviz.results import per_study
from judgeviz.stats.ppi import Means, slices_design
from judgeviz.stats.resampling import Estimate, holm, p_past
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import B, kind_of, side_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.responses import column_for
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

MOST_SYSTEMS, _MOST_JUDGES, _NAMED = 200, 12, 3
NEEDS = (
    "This needs ordered scores of two systems or more, named in a column mapped as system. For "
    "pairs, system_a and system_b."
)
_RATE = Scale(0, 1)
_STRENGTH = Quantity(
    "Strength",
    "Too few of these systems met for a win rate. Of two that met, a lead of 0.10 in strength "
    "wins about 60% of the pairs.",
)
_NO_SHARED_PROMPT = "No two systems share a group, so part of a difference may lie in the items."
_OTHER_PROMPTS = (
    "The systems did not all answer the same prompts. Each mean is over its own, and each order "
    "is from those that the two share, if those are enough."
)


@dataclass(frozen=True)
class System:
    """`ranks` are the best and the worst place that the clear orders leave it."""

    name: str
    items: int
    labelled: int
    raw: Estimate
    corrected: Estimate
    ranks: tuple[int, int]


@dataclass(frozen=True)
class Order:
    """The first less the second. It is `clear` after Holm's correction over all pairs."""

    a: str
    b: str
    raw: Estimate
    difference: Estimate
    clear: bool

    @property
    def backwards(self) -> bool:
        return self.clear and self.raw.value * self.difference.value < 0


@dataclass(frozen=True, repr=False)
class Leaderboard:
    """Systems best first, in the units of `measure`. `withheld` says why nothing is corrected."""

    condition: Condition
    measure: Quantity
    systems: list[System]
    orders: list[Order]
    withheld: str | None
    headline: str = ""
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return as_text([self.message], self.table())

    def _repr_html_(self) -> str:
        return as_html([self.message], self.table())

    @property
    def message(self) -> str:
        return " ".join([self.headline, *self.notes])

    def table(self) -> pd.DataFrame:
        """As text."""
        written = self.measure.with_interval
        table = pd.DataFrame(
            {"Rank": " to ".join(map(str, dict.fromkeys(s.ranks))), "System": s.name}
            | {"Items": f"{s.items:,}", "Labelled": f"{s.labelled:,}"}
            | {"The judge": written(s.raw, ""), "Corrected": written(s.corrected, "")}
            for s in self.systems
        )
        return table.drop(columns=["Rank", "Corrected"] if self.withheld else [])

    def to_frame(self) -> pd.DataFrame:
        return tidy(
            {"system": s.name, "items": s.items, "labelled": s.labelled, "raw": s.raw}
            | {"corrected": s.corrected, "best_rank": s.ranks[0], "worst_rank": s.ranks[1]}
            for s in self.systems
        )

    def to_dict(self) -> dict[str, Any]:
        named = {"criterion": self.condition.criterion}
        said = {"judge": self.condition.id, "measure": self.measure.title, "message": self.message}
        return {
            "systems": [
                named
                | {"system": s.name, "items": s.items, "labelled": s.labelled}
                | {"raw": s.raw.to_dict(), "corrected": s.corrected.to_dict()}
                | {"rank": {"low": s.ranks[0], "high": s.ranks[1]}}
                for s in self.systems
            ],
            "pairs": [
                named
                | {"a": o.a, "b": o.b, "difference": o.difference.to_dict(), "clear": o.clear}
                | {"raw": o.raw.to_dict(), "backwards": o.backwards}
                for o in self.orders
            ],
            "verdicts": [named | said | {"withheld": self.withheld}],
        }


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
    return sorted(usable, key=lambda condition: -len(_names(study, condition)))


def has_systems(study: Study, condition: Condition) -> bool:
    return condition.scale.ordered and len(_names(study, condition)) > 1


@per_study
def leaderboard(study: Study, condition: Condition) -> Leaderboard:
    board, found = _measured(study, condition)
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
    every = study.items[_columns(study, condition)].melt()["value"].dropna().unique()
    if missing := sorted(set(every) - set(_names(study, condition))):
        yield f"Left out, since this judge was not asked about it: {_some(missing)}."


def _columns(study: Study, condition: Condition) -> list[str]:
    pair = [column_for(study, "system_a"), column_for(study, "system_b")]
    columns = pair if kind_of(condition.scale) == "pairwise" else [column_for(study, "system")]
    return list(filter(None, columns)) if all(columns) else []


@per_study
def _names(study: Study, condition: Condition) -> pd.Index:
    cells = study.items.loc[judged_items(study, condition), _columns(study, condition)].dropna()
    return pd.Index(sorted(pd.unique(cells.to_numpy().ravel())), dtype="str")


def _wins(verdicts: Ratings) -> Floats:
    """The share of each pair's verdicts that go to a, ties split, less a half."""
    return replace(verdicts, value=0.5 - side_of(verdicts.value, verdicts.scale) / B).means


@dataclass(frozen=True, eq=False)
class _Contest:
    """`design` has a row for each of `items`. A row of `weights`, with the `offset`, gives a
    system's figure, which is `bounded` by the scale unless it is a strength."""

    items: Ints
    design: "scipy.sparse.csr_array"
    values: tuple[Floats, Floats | None, Scale]
    measure: Quantity
    weights: Floats
    offset: float = 0.0
    bounded: bool = True

    @property
    def labelled(self) -> Bools:
        truth = self.values[1]
        return (
            np.zeros(len(self.items), dtype=bool)
            if truth is None
            else np.isfinite(truth[self.items])
        )

    def level(self, found: Corrected, means: Means | None, system: int) -> Estimate:
        figure = found.level if self.bounded else found.estimate
        return figure(means, self.weights[system], self.offset)


def _contest(study: Study, condition: Condition) -> _Contest:
    names, columns = _names(study, condition), _columns(study, condition)
    if len(names) > MOST_SYSTEMS:
        raise InputError(f"{len(names):,} systems are over the limit of {MOST_SYSTEMS}.")
    codes = np.array([names.get_indexer(pd.Index(study.items[column])) for column in columns])
    items = np.flatnonzero(judged_items(study, condition) & (codes >= 0).all(axis=0))
    design, *second = (slices_design(code[items], len(names)) for code in codes)
    each = np.eye(len(names))
    if not second:
        scores, truth, scale = values = on_golds_scale(study, condition)
        if kind_of(scale) != "pass/fail":
            return _Contest(items, design, values, Quantity(f"Mean on {scale}"), each)
        truth = None if truth is None else (truth - scale.low) / scale.width
        values = (scores - scale.low) / scale.width, truth, _RATE
        return _Contest(items, design, values, Quantity("Pass rate", percent=True), each)
    counts, gold = (design + second[0]).sum(axis=0), usable_gold(study, condition)
    if not _is_connected(design := design - second[0]):
        raise InputError("Some systems never meet the others, even through a third.")
    values = _wins(study.scores(condition)), _wins(gold) if gold else None, _RATE
    baseline = int(counts.argmax()) if counts.max() >= len(items) else None
    rivals = (1 - each) / (len(names) - 1) if baseline is None else each[baseline]
    against = "the others" if baseline is None else names[baseline]
    measure = Quantity(f"Win rate against {against}", percent=True)
    return _Contest(items, design, values, measure, each - rivals, 0.5)


def _overshoots(contest: _Contest, found: Corrected) -> bool:
    """Whether margins that add up along a chain give systems that never met over 100%."""
    unmet = (abs(contest.design).T @ abs(contest.design)).toarray() == 0
    fits = (means.values for means in (found.judge, found.both) if means)
    return any((np.subtract.outer(fit, fit)[unmet] > 0.5).any() for fit in fits)


def _measured(study: Study, condition: Condition) -> tuple[Leaderboard, Corrected]:
    names, contest = _names(study, condition), _contest(study, condition)
    found = corrected(study, condition, contest.items, contest.design, contest.values)
    notes = []
    if kind_of(condition.scale) == "pairwise":
        if found.both and not _is_connected(contest.design[np.flatnonzero(contest.labelled)]):
            unlinked = "the labelled pairs do not link every system"
            found = replace(found, alone=None, both=None, withheld=unlinked)
        if contest.weights.diagonal().all() and _overshoots(contest, found):
            centred = np.eye(len(names)) - 1 / len(names)
            contest = replace(contest, measure=_STRENGTH, weights=centred, offset=0, bounded=False)
            notes.append(_STRENGTH.help)
    systems = range(len(names))
    raw, fixed = (
        [contest.level(found, means, s) for s in systems] for means in (found.judge, found.both)
    )
    shared = _on_shared_prompts(study, condition, contest)
    notes += [_NO_SHARED_PROMPT] if shared is None else [_OTHER_PROMPTS] * bool(shared)
    shared = shared or {}

    def gaps(a: int, b: int) -> list[Estimate]:
        fit, apart = shared.get(frozenset((a, b)), found), contest.weights[a] - contest.weights[b]
        if fit is None:
            return [Estimate(found.estimate(m, apart).value) for m in (found.judge, found.both)]
        return [fit.estimate(means, apart) for means in (fit.judge, fit.both)]

    standing = np.array([[figure.value for figure in side] for side in (raw, fixed)])
    for a, b in shared:
        # A mean over other prompts is moved by what the shared ones say.
        own = np.array([side[a].value - side[b].value for side in (raw, fixed)])
        by_judge, by_gold = gaps(a, b)
        paired = [by_judge.value, by_gold.value if by_gold.defined else by_judge.value]
        moved = np.nan_to_num(paired - own) / len(names)
        standing[:, a] += moved
        standing[:, b] -= moved
    order = np.lexsort(-np.nan_to_num(standing, nan=-np.inf).round(10)).tolist()
    pairs = {(a, b): gaps(a, b) for a, b in combinations(order, 2)}
    clear = holm(np.array([p_past(gap) for _, gap in pairs.values()]))
    orders = [
        Order(names[a], names[b], gap[0], gap[1], bool(sure))
        for ((a, b), gap), sure in zip(pairs.items(), clear, strict=True)
    ]
    ahead = [(o.a, o.b) if o.difference.value > 0 else (o.b, o.a) for o in orders if o.clear]
    above, below = (Counter(pair[side] for pair in ahead) for side in (1, 0))
    counts, labels = (
        abs(contest.design).T @ rows for rows in (np.ones(len(contest.items)), contest.labelled)
    )
    ranked = [
        System(
            names[s],
            int(counts[s]),
            int(labels[s]),
            raw[s],
            fixed[s],
            (1 + above[names[s]], len(names) - below[names[s]]),
        )
        for s in order
    ]
    board = Leaderboard(condition, contest.measure, ranked, orders, found.withheld, notes=(*notes,))
    return board, found


def _on_shared_prompts(
    study: Study, condition: Condition, contest: _Contest
) -> dict[frozenset[int], Corrected | None] | None:
    """A fit for each two systems that share only some prompts, since the easier set would decide.
    A fit is None where they share too few, and the whole where no two share any."""
    if study.groups is None or kind_of(condition.scale) == "pairwise":
        return {}
    group, (_, system) = study.groups[contest.items], contest.design.nonzero()
    answered = np.zeros((contest.design.shape[1], group.max() + 1), dtype=bool)
    answered[system, group] = True
    if answered.sum(axis=0).max() < 2:
        return None
    sizes, fits = answered.sum(axis=1), dict[frozenset[int], Corrected | None]()
    for a, b in combinations(range(len(answered)), 2):
        if (both := answered[a] & answered[b]).sum() < sizes[[a, b]].max():
            rows = np.flatnonzero(both[group] & ((system == a) | (system == b)))
            fits[frozenset((a, b))] = (
                corrected(
                    study, condition, contest.items[rows], contest.design[rows], contest.values
                )
                if both.sum() >= min(LEAST_LABELS, 0.8 * sizes[[a, b]].max())
                else None
            )
    return fits


def _is_connected(design: "scipy.sparse.csr_array") -> bool:
    links = abs(design).T @ abs(design)
    return bool(scipy.sparse.csgraph.connected_components(links, directed=False)[0] == 1)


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
        theirs = _measured(study, other)[0].systems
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
