"""The Overview's ranking: each judge between the raters' ceiling and a constant answer's floor."""

from dataclasses import dataclass

import numpy as np

from judgeviz.analysis.audit import Audit
from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.scorecard.ceiling import raters_alpha
from judgeviz.analysis.scorecard.rows import RankedRow, RankingTable
from judgeviz.charts.forest import ranking_figure
from judgeviz.charts.theme import GOLD
from judgeviz.metrics.table import METRICS
from judgeviz.stats.resampling import Estimate
from judgeviz.ui import html, plots
from judgeviz.ui.view import View

_ROWS_A_PAGE, _ROWS_A_SLIDE, _MOST_BARS = 40, 16, 20


def show_ranking(view: View, audit: Audit) -> None:
    verdict = audit.verdicts[0]
    table, ranking = RankingTable(audit, verdict), verdict.ranking
    if ranking.in_order:
        title = "Ranking" if len(table.rows) > 1 else "Its figures"
        html.section(title, f"{verdict.basis} {table.metric.title}: {table.metric.help}")
    else:
        html.section("Figures", "Without labels, these describe a judge and do not rank it.")
    page = list(html.one_page(table.rows, _ROWS_A_PAGE, "ranking"))
    cells = _Cells(view, table, table.columns(page))
    rows = list(map(cells.of_judge, page))
    if ranking.floor is not None:
        rows.append(cells.of_floor(Estimate(ranking.floor)))
    if ranking.ceiling.defined:
        gold = audit.gold[verdict.criterion].metrics
        raters = {
            "kurtosis": gold["kurtosis"],
            "self_alpha": raters_alpha(table.rows[0].audited.sample),
        }
        rows.insert(0, cells.of_reference("One rater against the others", ranking.ceiling, raters))
    marks = [at for at in (ranking.floor, ranking.ceiling.value) if at is not None]
    html.show(
        "ranking",
        rows=rows,
        heading=table.heading,
        ranked=table.metric,
        metrics=[METRICS[name] for name in cells.names],
        marks=[cells.across(at) for at in marks if np.isfinite(at)],
    )
    figure = ranking_figure(ranking, view.study.labels, view.colours, _ROWS_A_SLIDE)
    many = len(table.rows) > _ROWS_A_SLIDE
    description = f"The first {_ROWS_A_SLIDE} of {len(table.rows)} judges" if many else "The judges"
    plots.table_as_chart(figure, description, audit.to_frame, "audit", verdict.message)


@dataclass(frozen=True)
class _Cell:
    text: str = ""
    note: str = ""

    @classmethod
    def of(cls, name: str, estimate: Estimate, note: str = "") -> "_Cell":
        metric = METRICS[name]
        return cls(metric.text(estimate, "\u2013"), f"{metric.interval(estimate)} {note}".strip())


class _Cells:
    def __init__(self, view: View, table: RankingTable, names: list[str]) -> None:
        self.view, self.table, self.names = view, table, names
        self.left = min([0.0, *(row.estimate.low for row in table.rows if row.estimate.low < 0)])

    def across(self, value: float) -> float:
        """Where a figure lies on the drawn axis, in percent."""
        return round(100 * (value - self.left) / (1 - self.left), 1)

    def of_judge(self, row: RankedRow) -> dict[str, object]:
        audited, condition = row.audited, row.audited.condition
        shown = distribution(self.view.study, condition, on_grid=True)
        gold = np.zeros_like(shown.shares) if shown.gold_shares is None else shown.gold_shares
        both = np.array([shown.shares, gold])
        bars = (100 * both / max(both.max(), 1e-9)).round().astype(int).T.tolist()
        return {
            "style": "leader" if row.tied and len(self.table.rows) > 1 else "",
            "place": row.place,
            "name": self.view.label(condition),
            "id": condition.id,
            "colour": self.view.colours[condition.judge],
            "span": self._span(row.estimate),
            "bars": bars if len(bars) <= _MOST_BARS else None,
            "first": _Cell.of(self.table.metric.name, row.estimate, row.note),
            "cells": [_Cell.of(name, audited.metrics[name]) for name in self.names],
        }

    def of_floor(self, estimate: Estimate) -> dict[str, object]:
        """An error is in its judge's units, so only judges on one scale have one floor for it."""
        judges = [row.audited for row in self.table.rows]
        gold = judges[0].gold if len({judge.condition.scale for judge in judges}) == 1 else None
        floors = {name: Estimate(floor) for name, floor in gold.floor.items()} if gold else {}
        return self.of_reference("The best constant answer", estimate, floors)

    def of_reference(
        self, name: str, estimate: Estimate, others: dict[str, Estimate]
    ) -> dict[str, object]:
        return {
            "style": "reference",
            "name": name,
            "colour": GOLD,
            "span": self._span(estimate),
            "first": _Cell.of(self.table.metric.name, estimate),
            "cells": [_Cell.of(n, others[n]) if n in others else _Cell() for n in self.names],
        }

    def _span(self, estimate: Estimate) -> list[float] | None:
        if not estimate.defined:
            return None
        ends = np.nan_to_num([estimate.low, estimate.value, estimate.high], nan=estimate.value)
        return [self.across(end) for end in ends]
