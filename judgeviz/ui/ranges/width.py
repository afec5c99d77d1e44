"""The Ranges page: width and shift, and favourite numerals."""

from itertools import cycle

import pandas as pd
import streamlit as st

from judgeviz.analysis import conclusions
from judgeviz.charts import theme
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.charts.numerals import favourites_grid
from judgeviz.charts.pictures import around, position_plot
from judgeviz.study.condition import Condition
from judgeviz.ui import html, plots
from judgeviz.ui.parts import show_picture, show_table
from judgeviz.ui.view import View

_MOST_COMPARED = 16


def show_width_and_shift(view: View) -> None:
    upload = (
        "Upload scores with a scale column, or run a judge on ranges of other widths and starts."
    )
    subject = show_picture(view, "range", upload, "ranges", "focus")
    _show_numerals(view, subject)
    table = view.diagnosis.positions()
    if table["comparison"].nunique() > 1:
        said = conclusions.of_positions(table)
        html.section("Every condition", f"{said.headline} {said.note}")
        page = html.one_page(table["comparison"].unique().tolist(), _MOST_COMPARED, "positions")
        plot = position_plot(view.diagnosis, table[table["comparison"].isin(page)])
        plots.chart(curves([plot], 430), "Mean position on each range", verdict=said.headline)
    _show_favourites(view)


def _show_numerals(view: View, subject: Condition) -> None:
    html.section(
        "By position, and by numeral",
        "Lines that coincide on the left follow the place on the scale; on the right, the numeral.",
    )
    alike = view.diagnosis.on_every_range(subject)
    numerals, positions = (
        around(table, subject) for table in (alike.numerals(), alike.positions())
    )
    # Beside a short scale, a long one's numerals would be too many to tell apart.
    kinds = {"Short ranges": True, "Long ranges": False}
    kind = next(name for name, short in kinds.items() if (numerals["short"] == short).any())
    if numerals["short"].nunique() > 1:
        kind = st.segmented_control(
            "Ranges",
            list(kinds),
            default=kind,
            required=True,
            key="length",
            bind="query-params",
            label_visibility="collapsed",
        )
    ranges = list(zip(numerals.groupby("scale", sort=False), cycle(theme.JUDGE_COLOURS)))

    def lines(x: str) -> list[Series]:
        return [
            Series(scale, rows, x, "share", colour, style)
            for style, ((scale, rows), colour) in enumerate(ranges)
            if rows["short"].iloc[0] == kinds[kind] and rows[x].notna().all()
        ]

    by_position, by_numeral = {"tickformat": ".0%"}, {"dtick": 1} if kinds[kind] else None
    panels = [
        Plot(
            "Share of decisions, by position",
            "Position",
            lines("position"),
            True,
            x_axis=by_position,
        ),
        Plot("By the numeral itself", "Numeral", lines("numeral"), True, x_axis=by_numeral),
    ]
    plots.chart(curves(panels), f"{positions['comparison'].iloc[0]} by position and by numeral")
    shown = ["scale", "position", "favourite", "top_share", "effective_levels", "kurtosis"]
    show_table(positions, shown, "ranges")
    if "assistant" in (contrast := around(alike.contrast(), subject)):
        show_table(
            contrast,
            ["scale", "spearman", "contrastive", "gain", "assistant", "strength"],
            "contrast",
        )


def _show_favourites(view: View) -> None:
    """Only where a judge has one, since chance alone draws discs."""
    favourites = view.diagnosis.favourites()
    found = (finding for audited in view.audit().conditions for finding in audited.findings)
    if favourites.empty or not any(finding.kind == "spike" for finding in found):
        return
    html.section("Favourite numerals", _likeness(view.diagnosis.families()))
    page = html.one_page(favourites["comparison"].unique().tolist(), _MOST_COMPARED, "favourites")
    figure = favourites_grid(favourites[favourites["comparison"].isin(page)], view.colours)
    plots.chart(figure, "Each judge's favourite numerals")
    above = "gold's" if view.study.gold_for(view.conditions[0].criterion) else "an even spread"
    html.caption(
        f"A disc is a numeral's share above {above}, over the ranges that offer it, and a ring its "
        "share below. Families stand together."
    )


def _likeness(families: pd.DataFrame) -> str:
    alike = [f"{row.correlation:.2f} {row.judges}" for row in families.itertuples()]
    return f"Two judges' tastes correlate {' and '.join(alike[::-1])}, on average." * bool(alike)
