"""The parts of the Distributions page."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.analysis import distributions as tables
from judgeviz.analysis.audit import ConditionAudit
from judgeviz.analysis.distributions import Distribution, distribution_of, item_table
from judgeviz.analysis.inventory import counted_items, each_counts_once
from judgeviz.analysis.scorecard.fault_words import agreement
from judgeviz.analysis.scorecard.sentences import why_withheld
from judgeviz.arrays import Bools, Ints
from judgeviz.charts.confusion import confusion_matrix
from judgeviz.charts.histograms import Panel, arrange, small_multiples
from judgeviz.metrics.table import METRICS, shown_metrics, without_stand_ins
from judgeviz.numerals import percent
from judgeviz.study.condition import Condition
from judgeviz.study.grid import is_short
from judgeviz.study.held_out import fair_gold
from judgeviz.study.kinds import SHAPED, kind_of
from judgeviz.study.slices import slicings
from judgeviz.ui import html, plots
from judgeviz.ui.held_out import quotable
from judgeviz.ui.navigation import choose, page_file
from judgeviz.ui.rerun.state import start_from
from judgeviz.ui.view import View

_ROWS_A_PAGE, _MOST_APART = 36, 6
_CLOSE_UP_HEIGHT = 380
_ITEMS_A_PAGE = 15


def choose_side_by_side(view: View) -> dict[str, Bools]:
    """The items of each value of the sidebar's slice, if they are to stand beside each other."""
    column = slicings(view.whole).get(st.session_state.get("slice") or "")
    if column is None or not st.toggle("Side by side", key="apart", bind="query-params"):
        return {}
    column = column.reindex(view.study.items.index).cat.remove_unused_categories()
    return {value: (column == value).to_numpy() for value in column.cat.categories}


def choose_items(view: View) -> bool:
    """Whether to hold the bars against gold, where that leaves items out."""
    gold = view.study.gold_for(view.conditions[0].criterion)
    if not gold or not any(
        (view.study.scores(c).covered & ~gold.covered).any() for c in view.conditions
    ):
        return True
    options = ["With gold", "All"]
    chosen = st.segmented_control(
        "Items", options, default=options[0], required=True, key="items", bind="query-params"
    )
    return chosen == options[0]


def choose_grid(view: View) -> bool:
    gold = view.study.gold_for(view.conditions[0].criterion)
    scales = {c.scale for c in view.conditions}
    if all(is_short(scale) and (not gold or scale == gold.scale) for scale in scales):
        return False  # The grid is the scale's own levels.
    levels = st.segmented_control(
        "Levels",
        ["As scored", "Common grid"],
        default="As scored",
        required=True,
        key="levels",
        bind="query-params",
        help="The common grid groups scores into a few bars, to compare unlike scales.",
    )
    return levels == "Common grid"


def say_sharpest_spike(view: View, shown: Sequence[Distribution]) -> None:
    if (spike := tables.sharpest_spike(view.study, shown)) is None:
        html.lead("There are no scores to show.")
        return
    spiked, level = spike
    name, gold, raters = view.label(spiked.condition), spiked.gold_at_level, view.study.raters_name
    headline = f'{name} gives "{spiked.names[level]}" {percent(spiked.shares[level])} of the time'
    items = html.counted(view.study.responses.count(spiked.scores.covered), "item")
    note = f"That is on {items}, and no bar below is more out of line."
    if gold is not None:
        is_coarser = spiked.matched and spiked.matched.grid.gold_is_coarser
        does = "give the matching level" if is_coarser else "do so"
        headline += f", where {raters} {does} {percent(gold[level])} of the time"
    if kind_of(spiked.condition.scale) not in SHAPED:
        note += f" {agreement(ConditionAudit(view.study, spiked.condition))}"
    html.lead(f"{headline}.", note)


def show_histograms(view: View, shown: Sequence[Distribution]) -> None:
    rows: dict[str, list[Distribution]] = {}
    for histogram in shown:
        judge = view.study.labels.across(histogram.condition, "scale")
        rows.setdefault(judge, []).append(histogram)
    rows_a_page = max(1, _ROWS_A_PAGE * 2 // max(2, *map(len, rows.values())))
    page = html.one_page(list(rows.values()), rows_a_page, "histograms")
    panels = arrange([histogram for row in page for histogram in row], view.study.labels)
    _show_panels(view, panels, "Each condition's decisions by level")


def show_side_by_side(
    view: View, values: Mapping[str, Bools], on_grid: bool, with_gold: bool
) -> None:
    """A long scale goes on the grid, where gold's share of a bar is large enough to see."""
    names = html.one_page(list(values), _MOST_APART, "values")
    conditions = html.one_page(view.conditions, _ROWS_A_PAGE // len(names), "histograms")
    panels = []
    for row, c in enumerate(conditions):
        gold, coarse = fair_gold(view.study, c), on_grid or not is_short(c.scale)
        for column, name in enumerate(names):
            scores = view.study.scores(c).on(values[name])
            shown = distribution_of(c, scores, gold if with_gold else None, coarse)
            corner = f"{name} ({view.study.responses.count(shown.scores.covered):,})"
            panels.append(Panel(shown, row, column, view.label(c), len(names), corner))
    _show_panels(view, panels, "Each judge's scores by level, for each value")


def _show_panels(view: View, panels: Sequence[Panel], title: str) -> None:
    shown = [panel.distribution for panel in panels]
    with_gold = any(histogram.gold_counts is not None for histogram in shown)
    gold = f"{view.gold_name} on the same items, placed on each judge's scale." if with_gold else ""
    most = max(view.study.responses.count(histogram.scores.covered) for histogram in shown)
    items = html.counted(most, "item")
    said = [f"Bars are each judge's scores on up to {items}. Click one to read its items."]
    if rounded := max(histogram.rounded for histogram in shown):
        said.append(f"Up to {rounded:.0%} lie between levels, and are drawn at the nearest.")
    if any(histogram.matched and histogram.matched.without_gold for histogram in shown):
        said.append("Items without labels are left out, so that both sides show the same items.")
    html.caption(" ".join(said), gold)
    if point := plots.selectable_chart(small_multiples(panels, view.colours), title, "histograms"):
        _show_bar(view, shown[point[0]], point[1])


def show_close_up(view: View, shown: Sequence[Distribution]) -> None:
    html.section("One judge up close")
    # In the study's order, since the best first would have every condition measured.
    offered = {view.label(histogram.condition): histogram for histogram in shown}
    histogram = choose("Condition", offered, "condition", width=400)
    label = view.label(histogram.condition)
    _show_figures(view, histogram.condition)
    left, right = st.columns(2, gap="large")
    with left:
        figure = small_multiples([Panel(histogram, 0, 0)], view.colours, _CLOSE_UP_HEIGHT - 42, 60)
        if point := plots.selectable_chart(figure, f"Decisions of {label} by level", "close_up"):
            _show_bar(view, histogram, point[1])
    with right:
        _show_confusion(view, histogram)
    with st.container(horizontal=True):
        _offer_items(view, histogram)
        if st.button("Rerun this judge with other settings", icon=":material/replay:"):
            start_from(histogram.condition)
            st.switch_page(page_file("rerun"))


def _offer_items(view: View, histogram: Distribution) -> None:
    """A bar cannot be reached from the keyboard, and this can."""
    commonest_first = np.argsort(-histogram.counts, kind="stable").tolist()
    if used := [level for level in commonest_first if histogram.counts[level]]:
        level = st.selectbox(
            "Level to read",
            used,
            format_func=lambda at: (
                f"Scored {histogram.names[at]} ({percent(histogram.shares.item(at))})"
            ),
            label_visibility="collapsed",
            width=240,
        )
        if st.button("Read these items"):
            _show_bar(view, histogram, level)
    unscored = np.unique(view.study.unscored(histogram.condition))
    label = (
        f"Read {html.counted(view.study.responses.count(unscored), 'item')} with unscored decisions"
    )
    if len(unscored) and st.button(label):
        what = f"that {view.label(histogram.condition)} left unscored"
        show_items(view, histogram.condition, unscored, what)


def _show_figures(view: View, condition: Condition) -> None:
    audited = ConditionAudit(view.study, condition)
    names = [*shown_metrics(condition.scale), *(["tvd"] if audited.kind in SHAPED else [])]
    names = without_stand_ins(name for name in names if audited.metrics[name].defined)
    html.tiles([html.Tile.of_metric(name, audited.metrics[name]) for name in names])
    for name in names:
        if short := audited.shortfall(name):
            html.caption(f"{METRICS[name].title} has no interval, because {why_withheld(short)}.")
    if (gold := audited.gold) and "tvd" in names:
        by_chance = METRICS["tvd"].number(gold.tvd_by_chance)
        items = html.counted(gold.matched, "labelled item")
        html.caption(f"On {items}, luck alone would give a TVD of {by_chance}.")


def _show_confusion(view: View, histogram: Distribution) -> None:
    table = tables.confusion(histogram.matched) if histogram.matched else None
    if table is None:
        needs = "fewer levels" if histogram.matched else "labels, which the Label page collects"
        html.notice(f"A confusion matrix needs {needs}.")
        return
    figure = confusion_matrix(table, view.colours[histogram.condition.judge], _CLOSE_UP_HEIGHT)
    point = plots.selectable_chart(
        figure, f"Items by the level of {view.label(histogram.condition)}, and gold's", "confusion"
    )
    counting = each_counts_once(view.study, table.matched.items)
    html.caption(f"{counting}, and a tie is shared between cells. Click a cell.")
    if point:
        gold, judge = point
        what = (
            f'where {view.label(histogram.condition)} says "{table.judge_names[judge]}" and gold '
            f'"{table.gold_names[gold]}"'
        )
        show_items(view, histogram.condition, table.items_at(gold, judge), what)


def _show_bar(view: View, histogram: Distribution, level: int) -> None:
    items = tables.furthest_from_gold_first(histogram, histogram.items_at(level))
    what = f'that {view.label(histogram.condition)} scored "{histogram.names[level]}"'
    note = "Furthest from gold first." if histogram.matched else ""
    show_items(view, histogram.condition, items, what, note)


@st.dialog("Items", width="large", on_dismiss=plots.clear_selections)
def show_items(view: View, condition: Condition, items: Ints, what: str, note: str = "") -> None:
    html.lead(f"{counted_items(view.study, items)} {what}.", note)
    items = quotable(view, items, "items")
    page = html.one_page(range(len(items)), _ITEMS_A_PAGE, "items")

    def table(of: Ints) -> pd.DataFrame:
        named = {"gold ratings": view.gold_name.lower()}
        return item_table(view.study, condition, of).rename(columns=named)

    plots.table(table(items[list(page)]), f"Items {what}", lambda: table(items), quotes_items=True)
