"""The ranked table, between the ceiling that people set and the floor of a constant answer."""

from dataclasses import dataclass

import numpy as np

from judgeviz.analysis.audit import Audit
from judgeviz.analysis.digest import RankedRow, ranked_rows, table_metrics
from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.gold import GoldSummary
from judgeviz.analysis.metrics import METRICS
from judgeviz.analysis.ranking import Ranking
from judgeviz.charts.standings import ranking_chart
from judgeviz.charts.theme import GOLD
from judgeviz.stats.resampling import Estimate
from judgeviz.ui import html, plots
from judgeviz.ui.overview.verdict import at_fault
from judgeviz.ui.view import View

_ROWS_A_PAGE, _ROWS_A_SLIDE = 40, 16
_MOST_BARS = 20


@dataclass(frozen=True)
class _Cell:
    text: str = ""
    note: str = ""
    fault: bool = False

    @classmethod
    def of(cls, name: str, estimate: Estimate, fault: bool = False) -> "_Cell":
        metric = METRICS[name]
        text = metric.text(estimate) if estimate.defined else "\u2013"
        return cls(text, metric.interval(estimate), fault)


def show_ranking(view: View, audit: Audit) -> None:
    verdict = audit.verdicts[0]
    ranking, ranked = verdict.ranking, ranked_rows(audit, verdict)
    names, metric = table_metrics(ranked, ranking.metric), METRICS[ranking.metric]
    meaning = f"{metric.title}: {metric.help[0].lower()}{metric.help[1:]}"
    if ranking.regridded:
        meaning += f" Here every scale is put on {ranking.bins} levels, to compare alike."
    html.section("Ranking", meaning)
    table = _Table(view, ranking, names)
    rows = [table.row(row) for row in html.one_page(ranked, _ROWS_A_PAGE, "ranking")]
    if ranking.floor is not None:
        gold = audit.gold[verdict.criterion]
        rows = [table.ceiling(gold), *rows, table.floor(gold, ranked)]
    marks = [
        table.at(v)
        for v in (ranking.floor, ranking.ceiling.value)
        if v is not None and np.isfinite(v)
    ]
    html.show("ranking", rows=rows, ranked=metric, metrics=[METRICS[n] for n in names], marks=marks)
    html.caption(f"{verdict.basis} The other columns use all of each condition's items and runs.")
    figure = ranking_chart(ranking, view.auditor.labels, view.colours, _ROWS_A_SLIDE)
    best = f": the best {_ROWS_A_SLIDE} of {len(ranked)}" * (len(ranked) > _ROWS_A_SLIDE)
    plots.table_as_chart(
        figure, f"Ranking by {metric.title}{best}", audit.to_frame, "audit", verdict.basis
    )


class _Table:
    def __init__(self, view: View, ranking: Ranking, names: list[str]) -> None:
        self.view, self.ranking, self.names = view, ranking, names
        self.left = min([0.0, *(r.estimate.low for r in ranking.ranks if r.estimate.low < 0)])

    def at(self, value: float) -> float:
        return round(100 * (value - self.left) / (1 - self.left), 1)

    def row(self, row: RankedRow) -> dict[str, object]:
        found, condition = row.found, row.found.condition
        first = _Cell.of(self.ranking.metric, row.estimate)
        if found.constant:
            first = _Cell("\u2013", "collapsed")
        cells = [_Cell.of(name, found.metrics[name], at_fault(found, name)) for name in self.names]
        own = distribution(self.view.study, condition, on_grid=True)
        both = np.array(
            [own.shares, 0 * own.shares if own.gold_shares is None else own.gold_shares]
        )
        bars = (100 * both / max(both.max(), 1e-9)).round().astype(int).T.tolist()
        return {
            "style": "leader" if row.tied and len(self.ranking.ranks) > 1 else "",
            "place": "=" if row.tied and row.place != 1 else row.place or "",
            "name": self.view.label(condition),
            "colour": self.view.colours[condition.judge],
            "span": self._span(row.estimate),
            "bars": bars if len(bars) <= _MOST_BARS else None,
            "cells": [first, *cells],
        }

    def ceiling(self, gold: GoldSummary) -> dict[str, object]:
        """Gold's own figures, and one rater against the rest where there are several."""
        ceiling = self.ranking.ceiling
        figures = {"kurtosis": gold.metrics["kurtosis"], "self_alpha": gold.metrics["human_alpha"]}
        if self._in_golds_units(gold):
            figures["mae"] = gold.ceiling.get("mae", Estimate())
        cells = {n: _Cell.of(n, estimate) for n, estimate in figures.items() if estimate.defined}
        if not ceiling.defined:
            return self._reference(self.view.gold_name, _Cell("", "one rater"), ceiling, cells)
        first = _Cell.of(self.ranking.metric, ceiling)
        return self._reference("Ceiling: one rater against the rest", first, ceiling, cells)

    def floor(self, gold: GoldSummary, ranked: list[RankedRow]) -> dict[str, object]:
        floor, cells = self.ranking.floor or 0.0, {}
        evidence = ranked[0].found.gold
        if evidence and "mae" in evidence.floor and self._in_golds_units(gold):
            cells["mae"] = _Cell(METRICS["mae"].number(evidence.floor["mae"]))
        first = _Cell(METRICS[self.ranking.metric].number(floor))
        return self._reference("Floor: the best constant answer", first, Estimate(floor), cells)

    def _in_golds_units(self, gold: GoldSummary) -> bool:
        return all(rank.condition.scale == gold.scale for rank in self.ranking.ranks)

    def _reference(
        self, name: str, first: _Cell, estimate: Estimate, cells: dict[str, _Cell]
    ) -> dict[str, object]:
        rest = [cells.get(metric, _Cell()) for metric in self.names]
        span = self._span(estimate)
        return {
            "style": "reference",
            "name": name,
            "colour": GOLD,
            "span": span,
            "cells": [first, *rest],
        }

    def _span(self, estimate: Estimate) -> list[float] | None:
        if not estimate.defined:
            return None
        ends = np.nan_to_num([estimate.low, estimate.value, estimate.high], nan=estimate.value)
        return [self.at(end) for end in ends]
