"""The Overview page: the verdict, one judge's scorecard, and the grid that picks the judge."""

from functools import partial

import streamlit as st

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.scorecard.lines import Line
from judgeviz.analysis.scorecard.rows import CriteriaTable
from judgeviz.analysis.scorecard.verdict_sentences import Step
from judgeviz.charts.heat import grid_cells, grid_metrics, grid_rows, heat_grid
from judgeviz.metrics.table import METRICS
from judgeviz.study.kinds import SHAPED
from judgeviz.study.labels import scale_name
from judgeviz.ui import clicks, html, plots, scorecard
from judgeviz.ui.navigation import choose, page_file, set_choice
from judgeviz.ui.view import View

_DESTINATION = "evidence_at"
_ROWS_A_PAGE = 40
_LONG_ROWS, _NARROW_CELLS = 16, 3


def invite(view: View) -> None:
    """The bundled study is where everyone lands, and nobody's own."""
    if view.listed.is_bundled:
        with st.container(
            horizontal=True, vertical_alignment="center", gap="xsmall", key="jv_invite"
        ):
            if st.button("Upload your scores", type="primary", icon=":material/upload:"):
                st.switch_page(page_file("data"))
            if st.button("Open a public study", help="Of GPT-4o, Claude and others."):
                st.switch_page(page_file("data"), query_params={"tab": "Public data"})


def show_verdict(audit: Audit) -> None:
    verdict = audit.verdicts[0]
    html.lead(verdict.headline, verdict.detail)
    if verdict.next_step == Step.LABEL:
        with st.container(
            horizontal=True, vertical_alignment="center", gap="xsmall", key="jv_next"
        ):
            st.page_link(page_file("label"), label="Label items", icon=":material/edit_note:")
            html.caption(verdict.advice)


def show_judge(view: View, audit: Audit) -> ConditionAudit:
    """The leader, until another judge is picked."""
    action, _, line = clicks.listen(partial(_hear, view, audit)).partition(":")
    if destination := st.session_state.pop(_DESTINATION, None):
        page, part = destination
        st.switch_page(page_file(page), query_params={"part": part} if part else {})
    picture, card = st.columns([3, 8], gap="small")
    with picture:
        offered = {view.label(condition): condition for condition in audit.best_first}
        condition = audit.best_first[0]
        if len(offered) > 1:
            condition = choose("Condition", offered, "condition", label_visibility="collapsed")
        if action == "step" and line in audit.of(condition).scorecard:
            scorecard.take_step(view, audit.of(condition), Line(line))
        scorecard.show_histogram(view, audit.of(condition))
    with card:
        scorecard.show_scorecard(audit.of(condition))
    return audit.of(condition)


def show_grid(view: View, audit: Audit, chosen: ConditionAudit) -> None:
    """With one row it would only repeat the scorecard."""
    every_row = grid_rows(audit)
    if len(audit.judges) < 2 or not any(audited.kind in SHAPED for audited in audit.judges):
        return
    linked = [name for name in st.query_params.get_all("grid") if name in METRICS]
    if len(every_row) < 2 or not (names := linked or grid_metrics(audit)):
        return
    grid = st.container(gap=None)
    shown = html.one_page(list(every_row.items()), _ROWS_A_PAGE, "grid")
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
        html.show(
            "grid",
            blocks=blocks,
            metrics=metrics,
            scales=scale_names,
            chosen=chosen.condition.id,
            items=html.counted(max(audited.scored_items for audited in audit.judges), "item"),
        )
        plots.table_as_chart(figure, "Judge by scale", audit.to_frame, "judge-by-scale")
    html.said().captions["judge-by-scale"] = " ".join(f"{m.title}: {m.help}" for m in metrics)


def show_criteria(view: View, chosen: ConditionAudit) -> None:
    """The chosen judge's lines on every criterion."""
    table = CriteriaTable(chosen)
    if len(table.rows) < 2:
        return
    html.section("Every criterion", f"For {view.label(chosen.condition)}. Click one to open it.")
    rows = html.one_page(table.rows, _ROWS_A_PAGE, "all")
    html.show("criteria", audits=rows, questions=table.questions(rows), chosen=chosen.condition.id)


def _hear(view: View, audit: Audit, clicked: str) -> None:
    action, _, name = clicked.partition(":")
    labelled = (a for a in audit.judges if view.label(a.condition) == html.said().judge)
    shown = next(labelled, audit.of(audit.best_first[0]))
    if action == "evidence" and name in shown.scorecard:
        st.session_state[_DESTINATION] = scorecard.aim_at_evidence(view, shown, Line(name))
    for condition in view.study.design.plain:
        if (action, name) == ("judge", condition.id):
            set_choice("condition", view.label(condition))
            if condition.criterion != view.conditions[0].criterion:
                st.session_state["criterion"] = condition.criterion or "(none)"
