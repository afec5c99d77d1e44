"""The parts of the Errors page."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import streamlit as st

from judgeviz.analysis.audit import ConditionAudit
from judgeviz.analysis.errors import sentences
from judgeviz.analysis.errors.effects import Basis
from judgeviz.analysis.errors.items import against_every_judge, on_every_label, wrong_items
from judgeviz.analysis.errors.pass_marks import RATES, marks_for, trade_off
from judgeviz.analysis.errors.reader import read_items
from judgeviz.analysis.errors.score_effects import fit_effects, numeric_columns
from judgeviz.analysis.errors.slices import ThinSlice, items_of, metrics_by, thin_slices
from judgeviz.analysis.inventory import counted_items
from judgeviz.analysis.scorecard.checks import of_effects, of_slices
from judgeviz.analysis.scorecard.findings import Status
from judgeviz.analysis.scorecard.sentences import errors_summary
from judgeviz.arrays import Bools, Ints
from judgeviz.charts import errors as charts
from judgeviz.charts.forest import forest
from judgeviz.metrics.table import METRICS, ranking_metric, shown_metrics
from judgeviz.metrics.verdicts import PASS
from judgeviz.stats.enough import FEWEST_TO_SPLIT
from judgeviz.study.condition import Condition
from judgeviz.study.slices import slice_name, slicings
from judgeviz.tables import tidy
from judgeviz.ui import html, narrowing, plots
from judgeviz.ui.access import is_editor
from judgeviz.ui.held_out import quotable
from judgeviz.ui.label.settle import offer_correction
from judgeviz.ui.navigation import choose, page_file
from judgeviz.ui.parts import choose_condition, one_page, show_table
from judgeviz.ui.view import View

_ITEMS_A_PAGE, _MOST_OPINIONS = 5, 40
_TO_LABEL = "slice_to_label"
_FURTHEST_FIRST = "The furthest from the labels come first."


def say_what_is_wrong(view: View) -> ConditionAudit:
    """Of the judge that is chosen."""
    if st.session_state.pop(_TO_LABEL, False):  # The sidebar has now taken up the slice.
        st.switch_page(page_file("label"))
    answer, judge = st.container(), ConditionAudit(view.study, choose_condition(view))
    with answer:
        html.lead(*errors_summary(judge, view.label(judge.condition)))
        _offer_labels(view, judge)
    return judge


def _offer_labels(view: View, judge: ConditionAudit) -> None:
    matched = judge.gold.matched if judge.gold else 0
    if matched < FEWEST_TO_SPLIT <= view.study.responses.count(judge.scores.covered):
        more = html.counted(FEWEST_TO_SPLIT - matched, "more item" if matched else "item")
        if st.button(f"Label {more}", type="primary", icon=":material/edit_note:"):
            st.switch_page(page_file("label"))


def _offer_thin_slices(view: View, condition: Condition) -> None:
    if thin := thin_slices(view.study, condition):
        html.section("Too few labels to tell", "It looks worse here, but that may be luck.")
    for at, part in enumerate(thin):
        with st.container(horizontal=True, vertical_alignment="center"):
            html.caption(sentences.thinness(part, condition.scale))
            label = f"Label {part.labels_needed} more"
            st.button(label, key=f"thin_{at}", on_click=_choose_to_label, args=[part])


def _choose_to_label(part: ThinSlice) -> None:
    narrowing.set_slice(part.column, part.value)
    st.session_state[_TO_LABEL] = True


def parts_for(view: View, judge: ConditionAudit) -> dict[str, Callable[..., None]]:
    """The first is one that has something to show."""
    parts: dict[str, Callable[..., None]] = {
        "What sways it": show_effects,
        "Where it fails": show_slices,
    }
    if judge.gold:
        parts["Wrong items"] = show_wrong_items
        if len({condition.judge for condition in view.conditions}) > 1:
            parts["Doubtful gold"] = show_doubtful_gold
        if judge.kind == "graded":
            parts["Pass mark"] = show_pass_mark
        if not judge.effects:
            first = "Where it fails" if slicings(view.study) else "Wrong items"
            parts = {first: parts[first]} | parts
    return parts


def show_effects(view: View, judge: ConditionAudit) -> None:
    condition, kind, name = judge.condition, judge.kind, view.label(judge.condition)
    chart, colour = st.container(), view.colours[condition.judge]
    numbers = numeric_columns(view.study) if kind in ("graded", "pass/fail") else []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first, offered = st.container(width="content"), {number: number for number in numbers}
        column = None
        if numbers:
            column = choose("Also test", {"Nothing else": None} | offered, "feature", width=240)
    fitted = fit_effects(view.study, condition, column=column)
    if not fitted.effects:
        html.notice(
            "Labels with no order cannot be swayed up or down."
            if kind == "nominal"
            else f"This needs {FEWEST_TO_SPLIT} items with the judged text, or with the system "
            "that wrote it. Say which columns those are on the Studies page."
        )
        return
    checks = of_effects(judge, fitted.effects)
    with chart:
        threshold = judge.thresholds.sway_on(condition.scale)
        plots.chart(charts.effects_figure(checks, kind, threshold, colour), f"What sways {name}")
        html.caption(sentences.method(fitted.effects))
        if fitted.effects[0].basis != Basis.RATERS and kind != "pairwise":
            test = "Test it by changing only the form"
            st.page_link(page_file("noise"), label=test, icon=":material/graphic_eq:")
    checks.sort(key=lambda check: (check.status != Status.FOUND, -check.figure.value))
    with first:
        named = {sentences.effect_name(check.subject): check.subject for check in checks}
        effect = choose("Show", named, "effect", width=300)
    shown, title = fitted.by_group(effect), f"{sentences.group_title(effect, kind)}: {name}"
    plots.chart(charts.groups_figure(shown, kind, colour), title)
    read(view, condition, shown.items, "that show it", "The plainest come first.")


def show_slices(view: View, judge: ConditionAudit) -> None:
    condition, name, worst = judge.condition, view.label(judge.condition), judge.weak_slices or []
    if not (columns := slicings(view.study)):
        html.notice("This needs a column that sorts the items, such as a topic or a language.")
        return
    if worst:
        figure = charts.slices_figure(
            worst, of_slices(judge), judge.kind, view.colours[condition.judge]
        )
        plots.chart(figure, f"Where {name} does worst")
        html.caption(
            "A filled mark is a clear weakness. A hollow one may be luck, since some group of "
            "items is always the worst."
        )
    _offer_thin_slices(view, condition)
    _show_by_column(view, judge, [*(weak.column for weak in worst), *columns])
    if worst:
        offered = {slice_name(weak.column, [weak.value]): weak for weak in worst}
        where = choose("Read the errors where", {each: each for each in offered}, "weak", width=400)
        items = wrong_items(view.study, condition, items_of(view.study, offered[where]))
        read(view, condition, items, f"that it gets wrong where {where}", _FURTHEST_FIRST)


def _show_by_column(view: View, judge: ConditionAudit, columns: list[str]) -> None:
    condition, scale = judge.condition, judge.condition.scale
    html.section("Any figure, by any column")
    names = dict.fromkeys([ranking_metric(scale).name, *shown_metrics(scale), *METRICS])
    offered = {METRICS[n].title: METRICS[n] for n in names if judge.metrics[n].defined}
    if not offered:
        return
    with st.container(horizontal=True):
        column = choose("Column", {name: name for name in columns}, "by", width=300)
        metric = choose("Metric", offered, "metric", width=240)
    # A slice stands on the items that its figure does, which may be only the labelled ones.
    table = tidy(
        row | {"items": row[metric.name].items}
        for row in metrics_by(view.study, condition, column, [metric.name])
    )
    rows = one_page(table[table[f"{metric.name}_low"].notna()], "slices")
    if len(rows):
        labels = rows["slice"] + rows["items"].map(" ({:,} items)".format)
        figure = forest(
            rows.assign(judge=condition.judge, label=labels),
            {metric.name: metric.title},
            view.colours,
            judge.metrics[metric.name].value,
        )
        plots.chart(figure, f"{metric.title} of {view.label(condition)} by {column}")
        html.caption(f"{metric.help} The dashed line is all items together.")
    if thin := int(table[f"{metric.name}_low"].isna().sum()):
        html.caption(f"Not drawn, for too few items to be sure of: {thin:,} of {len(table):,}.")
    show_table(table, ["slice", "items", metric.name], "slice_rows")


def show_wrong_items(view: View, judge: ConditionAudit) -> None:
    offered: dict[str, Bools | None] = {"All errors": None}
    if judge.kind == "pass/fail":
        good = on_every_label(view.study, judge.condition).gold_votes.mean(np.arange(2.0)) == PASS
        offered |= {"False passes": ~good, "False fails": good}
    among = choose("Read", offered, "errors", width=240) if len(offered) > 1 else None
    items = wrong_items(view.study, judge.condition, among)
    read(view, judge.condition, items, "that it gets wrong", _FURTHEST_FIRST)


def show_doubtful_gold(view: View, judge: ConditionAudit) -> None:
    items = against_every_judge(view.study, view.conditions)
    note = "The label may be wrong here, or the judges may share one fault."
    if not view.listed.key:
        note += " To correct labels here, first save the study on the Label page."
    what = "on which every judge disagrees with the labels"
    read(view, judge.condition, items, what, note)


def show_pass_mark(view: View, judge: ConditionAudit) -> None:
    assert judge.ratings is not None
    assert judge.gold is not None
    lower = view.study.lower_is_better(judge.condition.criterion)
    gold, marks = judge.ratings, marks_for(judge.ratings, lower).tolist()
    if not (marks and len(marks_for(judge.scores, lower))):
        html.notice("These scores do not vary, so no pass mark parts them.")
        return
    offered = {gold.scale.name_of(mark): mark for mark in (marks[len(marks) // 2], *marks)}
    good = choose(
        f"A good answer has a label {'up to' if lower else 'from'}", offered, "good", width=240
    )
    table = tidy(trade_off(judge.sample, gold, good, lower))
    name = view.label(judge.condition)
    plots.chart(charts.trade_off_figure(table), f"What each pass mark costs {name}")
    html.caption(
        f"A {'lower' if lower else 'higher'} mark passes fewer bad answers, and fails more good "
        f"ones. From {html.counted(judge.gold.matched, 'labelled item')}."
    )
    show_table(table, ["passes_from", *RATES], "marks")


def read(view: View, condition: Condition, items: Ints, what: str, note: str) -> None:
    html.section(f"{counted_items(view.study, items)} {what}", note if len(items) else "")
    items = quotable(view, items, "reader")
    page = items[list(html.one_page(range(len(items)), _ITEMS_A_PAGE, "reader"))]
    conditions = list(dict.fromkeys([condition, *view.ranked]))[:_MOST_OPINIONS]
    for item in read_items(view.study, conditions, page):
        plots.item(
            replace(item, gold_name=view.gold_name),
            f"{view.label(condition)}: one of the items {what}",
        )
        if item.gold and view.listed.key and is_editor():
            offer_correction(view.listed, condition.criterion, item.id)
