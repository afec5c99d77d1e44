"""The parts of the Errors page."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import streamlit as st

from judgeviz.analysis.audit import ConditionAudit, audit_condition
from judgeviz.analysis.errors import items as behind
from judgeviz.analysis.errors.faults import threshold_for
from judgeviz.analysis.errors.pass_marks import RATES, marks_for, trade_off
from judgeviz.analysis.errors.slices import items_of, metrics_by
from judgeviz.analysis.errors.summary import (
    SWAYS,
    effects_table,
    flagged,
    how_held,
    summary,
    weak_findings,
)
from judgeviz.analysis.errors.sway import numeric_columns, sway_of
from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.arrays import Bools, Ints
from judgeviz.charts import errors as charts
from judgeviz.charts.forest import forest
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS, ranking_metric, shown_metrics
from judgeviz.metrics.verdicts import PASS
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid
from judgeviz.study.kinds import kind_of
from judgeviz.study.slices import slicings
from judgeviz.tables import tidy
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose, page_file
from judgeviz.ui.parts import choose_condition, one_page, show_table
from judgeviz.ui.view import View

_ITEMS_A_PAGE, _MOST_OPINIONS = 5, 40


def say_what_is_wrong(view: View) -> ConditionAudit:
    """Of the condition that is chosen."""
    answer, found = st.container(), audit_condition(view.study, choose_condition(view))
    with answer:
        html.lead(*summary(found, THRESHOLDS, view.label(found.condition)))
    return found


def parts_for(view: View, found: ConditionAudit) -> dict[str, Callable[..., None]]:
    parts: dict[str, Callable[..., None]] = {"What sways it": show_sway}
    if not found.effects and found.gold:
        parts = {"Where it fails": show_slices} | parts
    parts["Where it fails"] = show_slices
    if found.gold:
        parts["Wrong items"] = show_wrong_items
        if len({condition.judge for condition in view.conditions}) > 1:
            parts["Doubtful gold"] = show_doubtful_gold
        if kind_of(found.condition.scale) == "graded":
            parts["Pass mark"] = show_pass_mark
    return parts


def show_sway(view: View, found: ConditionAudit) -> None:
    condition, colour = found.condition, view.colours[found.condition.judge]
    kind, chart = kind_of(condition.scale), st.container()
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    numbers = numeric_columns(view.study) if kind in ("graded", "pass/fail") else []
    with controls:
        first, offered = (
            st.container(width="content"),
            {"Nothing else": None} | {n: n for n in numbers},
        )
        column = choose("Also test", offered, "feature", width=240) if numbers else None
    sway = sway_of(view.study, condition, column=column)
    if not sway.effects:
        html.notice(
            "Labels with no order cannot be swayed up or down."
            if kind == "nominal"
            else "This needs 20 items with the judged text in a column named response, or its "
            "writer "
            "in one named system. For pairs: response_a and response_b, system_a and system_b."
        )
        return
    table = effects_table(found, THRESHOLDS, sway.effects)
    with chart:
        figure = charts.effects_figure(table, kind, threshold_for(condition, THRESHOLDS), colour)
        said = " ".join(summary(found, THRESHOLDS, view.label(condition)))
        plots.chart(figure, f"What sways {view.label(condition)}", verdict=said)
        html.caption(how_held(sway.effects))
        if sway.effects[0].basis != "raters" and kind != "pairwise":
            st.page_link(
                page_file("noise"),
                label="Test it by changing only the form",
                icon=":material/graphic_eq:",
            )
    order = np.lexsort((-table["effect"].abs(), table["outcome"] != SWAYS))
    with first:
        effect = choose(
            "Show", {sway.effects[at].name: sway.effects[at] for at in order}, "effect", width=300
        )
    contrast = sway.contrast(effect)
    title = f"{contrast.title}: {view.label(condition)}"
    plots.chart(charts.contrast_figure(contrast, colour), title, verdict=f"{effect.name}.")
    read(view, condition, contrast.items, "that show it", "The plainest first.")


def show_slices(view: View, found: ConditionAudit) -> None:
    condition, colour = found.condition, view.colours[found.condition.judge]
    worst, kind = found.weak_slices or [], kind_of(condition.scale)
    if not (columns := slicings(view.study)):
        html.notice("This needs a column that sorts the items, such as a topic or a language.")
        return
    if worst:
        said = next((finding.evidence for finding in weak_findings(found, THRESHOLDS)), "")
        figure = charts.slices_figure(worst, flagged(found, THRESHOLDS), kind, colour)
        plots.chart(figure, f"The worst slices of {view.label(condition)}", verdict=said)
        html.caption(
            f"{said} Filled marks are findings. Some slice is always the worst by luck, and some "
            "only hold more of the gold levels that the judge misses everywhere."
        )
    html.section("Any metric, by any column")
    defined = [name for name, estimate in found.metrics.items() if estimate.defined]
    usual = [ranking_metric(condition.scale).name, *shown_metrics(condition.scale), "mean"]
    names = [name for name in dict.fromkeys([*usual, *defined]) if name in defined]
    with st.container(horizontal=True):
        ordered = dict.fromkeys([*(each.column for each in worst), *columns])
        column = choose("Column", {name: name for name in ordered}, "by", width=300)
        metric = choose(
            "Metric", {METRICS[n].title: METRICS[n] for n in names}, "metric", width=240
        )
    table = tidy(metrics_by(view.study, condition, column, [metric.name]))
    rows = one_page(table, "slices")
    rows = rows.assign(
        judge=condition.judge, label=rows["slice"] + rows["items"].map(" ({:,})".format)
    )
    if rows[metric.name].notna().any():
        figure = forest(
            rows, {metric.name: metric.title}, view.colours, found.metrics[metric.name].value
        )
        plots.chart(figure, f"{metric.title} of {view.label(condition)} by {column}")
        html.caption(f"{metric.help} The dashed line is all items, and the brackets count items.")
    show_table(table, ["slice", "items", metric.name], "slice_rows")
    if worst:
        chosen = choose(
            "Read the errors where", {each.name: each for each in worst}, "weak", width=400
        )
        items = behind.wrong_items(view.study, condition, items_of(view.study, chosen))
        read(view, condition, items, f"where {chosen.name}", "Furthest from gold first.")


def show_wrong_items(view: View, found: ConditionAudit) -> None:
    study, condition = view.study, found.condition
    offered: dict[str, Bools | None] = {"All errors": None}
    if (gold := study.gold_for(condition.criterion)) and kind_of(condition.scale) == "pass/fail":
        good = gold.votes(Grid(condition.scale, gold.scale).gold).mean(np.arange(2.0)) == PASS
        offered |= {"False passes": ~good, "False fails": good}
    among = choose("Read", offered, "errors", width=240) if len(offered) > 1 else None
    items = behind.wrong_items(study, condition, among)
    read(view, condition, items, "on which it differs from gold", "Furthest from gold first.")


def show_doubtful_gold(view: View, found: ConditionAudit) -> None:
    items = behind.against_every_judge(view.study, view.conditions)
    note = (
        "Gold may be wrong here, or the judges may share one fault. Correct a rating on the Data "
        "page."
    )
    read(view, found.condition, items, "on which every judge disagrees with gold", note)


def show_pass_mark(view: View, found: ConditionAudit) -> None:
    sample, name = Sample.of(view.study, found.condition), view.label(found.condition)
    assert sample.gold is not None
    marks = marks_for(sample.gold).tolist()
    if not (marks and len(marks_for(sample.scores))):
        html.notice("These scores do not vary, so no pass mark parts them.")
        return
    middle = marks[len(marks) // 2]
    offered = {sample.gold.scale.name_of(mark): mark for mark in (middle, *marks)}
    table = tidy(
        trade_off(sample, choose("A good answer has gold from", offered, "good", width=240))
    )
    plots.chart(
        charts.trade_off_figure(table),
        f"What each pass mark costs {name}",
    )
    html.caption("A higher mark passes fewer bad answers, and fails more good ones.")
    show_table(table, ["passes_from", *RATES], "marks")


def read(view: View, condition: Condition, items: Ints, what: str, note: str) -> None:
    html.section(f"{html.counted(len(items), 'item')} {what}", note if len(items) else "")
    page = items[list(html.one_page(range(len(items)), _ITEMS_A_PAGE, "reader"))]
    conditions = list(dict.fromkeys([condition, *view.ranked]))[:_MOST_OPINIONS]
    for item in behind.read_items(view.study, conditions, page):
        plots.item(
            replace(item, gold_name=view.gold_name),
            f"{view.label(condition)}: one of the items {what}",
        )
