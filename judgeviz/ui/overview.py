"""The Overview page: the verdict, the findings, the judge x scale grid and the ranking."""

from dataclasses import dataclass, replace

import numpy as np
import streamlit as st

from judgeviz.analysis.audit import Audit, ConditionAudit, audit_condition
from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.scorecard.checklist import Checklist, RankedRow, ranked_rows, table_metrics
from judgeviz.analysis.scorecard.findings import KINDS
from judgeviz.analysis.scorecard.ranking import GoldSummary, Ranking
from judgeviz.charts.forest import ranking_figure
from judgeviz.charts.heat import grid_cells, grid_rows, heat_grid, shaded_metrics, usual_metrics
from judgeviz.charts.histograms import Panel, small_multiples
from judgeviz.charts.theme import GOLD
from judgeviz.metrics.table import METRICS, shown_metrics
from judgeviz.stats.resampling import Estimate
from judgeviz.study.kinds import SHAPED, kind_of
from judgeviz.study.labels import scale_name
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import page_file
from judgeviz.ui.view import View

_HEADLINE_METRICS = ("utilization", "bias", "self_alpha", "top_share", "kurtosis")
_MOST_LISTED, _WORST = 50, 3
_USUAL = "usual_grid"
_STEPS = {
    "label": ("Next: label items", "edit_note"),
    "fix": ("Next: find a fix", "tune"),
    "errors": ("Next: see where it is wrong", "troubleshoot"),
    "data": ("Next: check the data", "database"),
}

_ROWS_A_PAGE = 40
_LONG_ROWS, _NARROW_CELLS = 16, 3

_ROWS_A_SLIDE = 16
_MOST_BARS = 20


def show_verdict(audit: Audit) -> None:
    """With its next step, beside the worst findings."""
    verdict = audit.verdicts[0]
    words, worst = st.columns([6, 5], gap="medium")
    with words, st.container(gap="xsmall"):
        html.show("verdict", verdict=verdict, brief=True)
        html.said().lead = f"{verdict.headline} {verdict.detail}"
        step = verdict.next_step
        label, icon = _STEPS[step.page]
        with st.container(
            horizontal=True, vertical_alignment="center", gap="xsmall", key="jv_next"
        ):
            st.page_link(page_file(step.page), label=label, icon=f":material/{icon}:")
            html.caption(step.reason)
    with worst:
        html.show("worst", faults=Checklist(audit.conditions).shown[:_WORST], titles=KINDS)


def show_leader(view: View, audit: Audit) -> None:
    verdict = audit.verdicts[0]
    first = verdict.ranking.ranks[0].condition
    found = audit_condition(view.study, first)
    names = _HEADLINE_METRICS if kind_of(first.scale) == "graded" else shown_metrics(first.scale)
    shown = [n for n in names if found.metrics[n].defined and n != verdict.ranking.metric][:3]
    html.section(view.label(first), verdict.basis)
    figures, picture = st.columns([3, 2], gap="medium")
    with figures:
        tiles = metric_tiles(found, shown)
        tiles = [_first_tile(verdict.ranking, found), *tiles] if verdict.best else tiles
        html.show("tiles", tiles=tiles, explained=True)
    with picture:
        histogram = distribution(view.study, first)
        figure = small_multiples([Panel(histogram, 0, 0)], view.colours, 150, characters=50)
        plots.chart(figure, f"Decisions of {found.label} by level", verdict=html.said().lead)
        some = " on the items with gold" * bool(found.gold and found.gold.without_gold)
        gold = "" if histogram.gold_counts is None else f"{view.gold_name}."
        html.caption(f"Bars are the judge's scores{some}.", gold)


def _first_tile(ranking: Ranking, found: ConditionAudit) -> html.Tile:
    """Level use on the ranking's grid would not match the figure in the table below."""
    if ranking.regridded:
        return html.Tile.of_metric("effective_levels", found.metrics["effective_levels"])
    return html.Tile.of_metric(ranking.metric, ranking.ranks[0].estimate)


def invite(view: View) -> None:
    """The bundled study is where everyone lands, and nobody's own."""
    if view.listed.label.endswith("(bundled)"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            if st.button("Upload your scores", type="primary", icon=":material/upload:"):
                st.switch_page(page_file("data"))
            if st.button("Open a public study of GPT-4o, Claude and others"):
                st.switch_page(page_file("data"), query_params={"tab": "Public data"})
            html.caption("Below is an example.")


def show_findings(view: View, audit: Audit) -> None:
    html.section("Findings", "Worst first, each with its clearest case and what to try.")
    html.show("findings", checks=Checklist(audit.conditions), titles=KINDS, most=_MOST_LISTED)


def metric_tiles(found: ConditionAudit, names: list[str]) -> list[html.Tile]:
    return [html.Tile.of_metric(name, found.metrics[name], at_fault(found, name)) for name in names]


def at_fault(found: ConditionAudit, metric: str) -> bool:
    return any(finding.kind == METRICS[metric].finding for finding in found.findings)


def show_grid(view: View, audit: Audit) -> None:
    available = shaded_metrics(audit)
    if not available or not any(kind_of(c.scale) in SHAPED for c in view.conditions):
        return
    default = usual_metrics(available)
    grid = st.container(gap=None)
    # Another study's default is no choice, and would leave out what stands in for it here.
    before, st.session_state[_USUAL] = st.session_state.get(_USUAL, default), default
    if (held := st.session_state.get("grid")) == [] or held == before != default:
        st.session_state["grid"] = default
    chosen = st.segmented_control(
        "Metrics",
        available,
        default=default,
        selection_mode="multi",
        format_func=lambda name: METRICS[name].title,
        key="grid",
        bind="query-params",
        label_visibility="collapsed",
    )
    names = [name for name in available if name in (chosen or default)]

    shown = html.one_page(list(grid_rows(audit).items()), _ROWS_A_PAGE, "grid")
    scales = list(dict.fromkeys(scale for _, row in shown for scale in row))
    cells = grid_cells(shown, names, scales)
    rows = [
        {"name": title, "colour": view.colours[next(iter(row.values())).condition.judge]}
        | {"cells": cells[title]}
        for title, row in shown
    ]
    metrics, scale_names = [METRICS[name] for name in names], list(map(scale_name, scales))
    # A long, narrow table is set in two halves, so that the ranking stays within reach.
    halves = len(rows) > _LONG_ROWS and len(names) * len(scales) <= _NARROW_CELLS
    half = (len(rows) + 1) // 2
    blocks = [rows[:half], rows[half:]] if halves else [rows]
    figure = heat_grid(cells, [metric.title for metric in metrics], scale_names)
    with grid:
        html.show("grid", blocks=blocks, metrics=metrics, scales=scale_names)
        plots.table_as_chart(figure, "Judge by scale", audit.to_frame, "judge-by-scale")
    html.said().captions["judge-by-scale"] = " ".join(f"{m.title}: {m.help}" for m in metrics)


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
    html.section("Ranking" if ranking.in_order else "Judges", meaning)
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
    figure = ranking_figure(ranking, view.study.labels, view.colours, _ROWS_A_SLIDE)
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
        first = replace(first, note=f"{first.note} {row.apart}".strip())
        if found.constant:
            first = _Cell("\u2013", "collapsed")
        cells = [_Cell.of(name, found.metrics[name], at_fault(found, name)) for name in self.names]
        histogram = distribution(self.view.study, condition, on_grid=True)
        both = np.array(
            [
                histogram.shares,
                0 * histogram.shares if histogram.gold_shares is None else histogram.gold_shares,
            ]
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
