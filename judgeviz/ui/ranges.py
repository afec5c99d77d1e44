"""The parts of the Ranges page."""

from itertools import cycle

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.analysis.comparison import around
from judgeviz.analysis.ranges import alignment, guides, numerals, orders, sentences
from judgeviz.analysis.ranges.sweep import prompt_of
from judgeviz.charts import theme
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.charts.numerals import favourites_grid
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.slices import slicings
from judgeviz.tables import tidy
from judgeviz.ui import html, plots
from judgeviz.ui.parts import Needs, choose_subject, say, show_forest, show_picture, show_table
from judgeviz.ui.view import View

_RANGES = Needs(sentences.NEEDS_RANGES, "Upload scores with a scale column, or run them.", "ranges")
_SIZES = Needs(sentences.NEEDS_SIZES, _RANGES.upload, "sweep")
_TWINS = Needs(
    sentences.NEEDS_TWINS,
    "In an upload, twins are known by their names, such as llama-8b and llama-8b-instruct.",
    "alignment",
)
_OPTIONS = Needs(
    sentences.NEEDS_OPTIONS,
    "Upload scores with an options column that lists each order, such as 3,1,2, or run them.",
    "order",
)
_JUDGES_A_PAGE = 16
_KURTOSIS_TICKS = np.array([-2, -1, 0, 1, 3, 10, 30, 100, 300, 1000])


def show_width_and_shift(view: View) -> None:
    subject = show_picture(view, "range", _RANGES)
    _show_numerals(view, subject)
    _show_favourites(view)


def show_alignment(view: View) -> None:
    alone = view.diagnosis.only(show_picture(view, "alignment", _TWINS))
    if not (twins := view.diagnosis.across(alignment.twin_differences)):
        return
    if (column := st.session_state.get("slice")) in slicings(view.study):
        html.section("What instruction tuning changes, on each slice")
        table = alone.alignment(column)
        table["label"] = table.get("slice")
    else:
        html.section("What instruction tuning changes", sentences.of_twins(twins).headline)
        table = view.diagnosis.alignment()
    if len(table):
        shown = ("kurtosis", "top_share", "spearman")
        titles = {f"{name}_difference": METRICS[name].title for name in shown}
        show_forest(view, table, titles, "Each instruction-tuned model less its base model", 0)


def show_sweep(view: View) -> None:
    show_picture(view, "utilization", _SIZES)


def show_option_order(view: View) -> None:
    probed = set(map(prompt_of, orders.option_probes(view.study, view.conditions)))
    able = [c for c in view.ranked if prompt_of(c) in probed]
    able = [c for c in able if view.diagnosis.only(c).across(orders.option_orders)]
    subject, answer = choose_subject(view, able, _OPTIONS)
    alone, colour = view.diagnosis.only(subject), view.colours[subject.judge]
    designs = alone.across(orders.option_orders)
    say(answer, sentences.of_option_orders(designs, alone.thresholds))
    for task in dict.fromkeys(design.task for design in designs):
        by_slot, by_level = [], []
        for style, design in enumerate(design for design in designs if design.task == task):
            name, even = f"{design.design} order", (1 / len(design.slots), "even")
            slots = [(one.slot, one.slot_share) for one in design.slots]
            levels = [
                (one.level, Estimate(one.level_share, items=design.items)) for one in design.slots
            ]
            by_slot.append(Series.of(name, slots, colour, style, "bars"))
            by_level.append(Series.of(name, levels, colour, style, "bars"))
        panels = [
            Plot(f"{task}: the letter that it picks", "Option", by_slot, True, reference=even),
            Plot("The answer behind that letter", "Answer", by_level, True, reference=even),
        ]
        plots.chart(curves(panels, 320), f"The options that {designs[0].label} picks on {task}")
    html.section(
        "Does it fall back on the middle score?",
        "It does if the middle score takes a larger share of its errors than of gold.",
    )
    middle = ["middle_of_decisions", "middle_of_gold", "middle_of_errors"]
    show_table(alone.orders(), ["task", "design", "items", "right", *middle], "orders")


def show_kurtosis_guide(view: View) -> None:
    places = view.diagnosis.across(guides.kurtosis_places, view.diagnosis.thresholds)
    checks = view.diagnosis.across(guides.guide_checks)
    takeaway, table = (
        sentences.of_kurtosis_guide(view.study, places, checks),
        view.diagnosis.gold_free(),
    )
    html.lead(takeaway.headline, takeaway.note)
    rated = table.assign(items=[place.spearman.items for place in places])
    if len(rated := rated.dropna(subset=["kurtosis", "spearman"])) > 1:
        _show_scatter(view, rated.assign(stretched=np.arcsinh(rated["kurtosis"])))
    html.section("The lowest kurtosis first", "This is no ranking of quality.")
    show_table(table, ["label", "kurtosis", "self_alpha", "spearman"], "gold_free")


def _show_scatter(view: View, rated: pd.DataFrame) -> None:
    points = [
        Series(
            str(judge),
            rows,
            "stretched",
            "spearman",
            view.colours[str(judge)],
            style,
            "points",
            items=rows["items"].tolist(),
        )
        for style, (judge, rows) in enumerate(rated.groupby("judge", sort=False))
    ]
    low, high = rated["kurtosis"].min(), rated["kurtosis"].max()
    marks: list[float] = [mark for mark in _KURTOSIS_TICKS if low <= mark <= high]
    marks = [*_KURTOSIS_TICKS] if marks[1:] else np.linspace(low, high, 4).tolist()
    ticks = {"tickvals": np.arcsinh(marks).tolist(), "ticktext": [f"{mark:z.3g}" for mark in marks]}
    title = f"Agreement with {view.study.raters_name} (Spearman)"
    figure = curves([Plot(title, "Kurtosis", points, x_axis=ticks)], 470)
    plots.chart(figure, "Agreement against kurtosis, for each condition")


def _show_numerals(view: View, subject: Condition) -> None:
    shares = around(view.diagnosis.on_every_range(subject).across(numerals.numeral_shares), subject)
    # Beside a short scale, a long one's numerals would be too many to tell apart.
    short = [share for share in shares if share.short]
    shares = short if len({share.condition for share in short}) > 1 else shares
    ranges = dict(zip(dict.fromkeys(s.condition for s in shares), cycle(theme.JUDGE_COLOURS)))
    by_position, by_numeral = [], []
    for style, (condition, colour) in enumerate(ranges.items()):
        levels = [
            (s, Estimate(s.share, items=s.held.items)) for s in shares if s.condition == condition
        ]
        name = str(condition.scale)
        by_position.append(
            Series.of(name, [(s.numeral_position, y) for s, y in levels], colour, style)
        )
        by_numeral.append(Series.of(name, [(s.numeral, y) for s, y in levels], colour, style))
    html.section(
        "Does it follow the place on the scale, or the number?",
        "If the lines match on the left, it follows the place, as it should. If they match on the "
        "right, it repeats the same numbers on any range.",
    )
    panels = [
        Plot("Share of its scores", "Place", by_position, True, x_axis={"tickformat": ".0%"}),
        Plot("The same, by number", "Number", by_numeral, True),
    ]
    plots.chart(curves(panels), f"The scores of {shares[0].held.label} by place and by number")


def _show_favourites(view: View) -> None:
    """Only where several judges are compared and one has a favourite: luck alone draws discs."""
    favourites = list(numerals.favourite_numerals(view.diagnosis.across(numerals.numeral_shares)))
    has_favourite = any(one.excess > view.diagnosis.thresholds.spike for one in favourites)
    if not has_favourite or len({one.judge for one in favourites}) < 2:
        return
    likeness = sentences.of_families(list(numerals.family_likeness(view.study, favourites)))
    html.section("Does a model family share its favourite numbers?", likeness)
    labels = list(dict.fromkeys(one.held.label for one in favourites))
    page = html.one_page(labels, _JUDGES_A_PAGE, "favourites")
    shown = [one for one in favourites if one.held.label in page]
    figure = favourites_grid(tidy(view.diagnosis.rows(shown)), view.colours)
    plots.chart(figure, "Each judge's favourite numbers")
    usual = "gold" if view.study.gold_for(shown[0].criterion) else "an even spread"
    fewest = counted(min(one.held.items for one in shown), "item")
    html.caption(
        f"A disc is a number that the judge gives more often than {usual} does, and a ring less "
        f"often. Each row is based on {fewest} or more."
    )
