"""The systems under evaluation, ranked with the judge's errors corrected."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from judgeviz.analysis.systems.means import LEAST_LABELS, Corrected, corrected, on_golds_scale
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.errors import InputError
from judgeviz.metrics.metric import Quantity
from judgeviz.metrics.sample import judged_items, usable_gold
from judgeviz.results import per_study
from judgeviz.stats.multiple_tests import holm, p_value
from judgeviz.stats.ppi import Means, slices_design
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import B, kind_of, side_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.responses import column_for
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study
from judgeviz.tables import as_html, as_text, tidy

MOST_SYSTEMS = 200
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


def system_columns(study: Study, condition: Condition) -> list[str]:
    pair = [column_for(study, "system_a"), column_for(study, "system_b")]
    columns = pair if kind_of(condition.scale) == "pairwise" else [column_for(study, "system")]
    return list(filter(None, columns)) if all(columns) else []


@per_study
def system_names(study: Study, condition: Condition) -> pd.Index:
    cells = study.items.loc[
        judged_items(study, condition), system_columns(study, condition)
    ].dropna()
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
    names, columns = system_names(study, condition), system_columns(study, condition)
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


def measured_board(study: Study, condition: Condition) -> tuple[Leaderboard, Corrected]:
    names, contest = system_names(study, condition), _contest(study, condition)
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
    clear = holm(np.array([p_value(gap) for _, gap in pairs.values()]))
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
