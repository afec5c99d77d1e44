"""The Ranges page: width and shift, and favourite numerals."""

import pandas as pd
import streamlit as st

from judgeviz.charts import theme
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.charts.numerals import favourites_grid
from judgeviz.study.scale import numeral
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import by_judge, say_missing, show_table
from judgeviz.ui.view import View


def show_width_and_shift(view: View) -> None:
    table = view.diagnosis.positions()
    if table.empty:
        say_missing(
            view,
            "This needs one judge on two ranges or more.",
            "Upload scores with a scale column, or run a judge on ranges of other "
            "widths and starts.",
            "ranges",
        )
    worst = table.loc[table["shift"].abs().fillna(-1).idxmax()]
    if pd.isna(worst["shift"]):
        html.lead("The ranges share no items, so only their means can be compared.")
    else:
        html.lead(
            f"{worst['judge']} places the same items {abs(worst['shift']):.0%} of the scale "
            f"{'higher' if worst['shift'] > 0 else 'lower'} on {worst['scale']} than on "
            f"{worst['shift_from']}.",
            "That is the largest move here. A judge that reads the item, and not the "
            "range, is flat.",
        )
    gold = table["gold_position"].mean()
    means = table.drop_duplicates(["judge", "scale"])
    plot = Plot(
        "Mean position on the scale",
        "Range offered",
        by_judge(view, means, "scale", "position"),
        True,
        (0, 1),
        None if pd.isna(gold) else (gold, "gold"),
    )
    plots.chart(curves([plot], 430), "Mean position on each range")
    _show_one_judge(view, table, worst["judge"])
    _show_favourites(view)


def _show_one_judge(view: View, positions: pd.DataFrame, first: str) -> None:
    html.section(
        "By position, and by numeral",
        "Lines that coincide on the left follow the place on the scale; on the right, the numeral.",
    )
    judges = {judge: judge for judge in (first, *positions["judge"])}
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        judge = choose("Judge", judges, "focus", width=400)
    of_judge = [c for c in view.conditions if c.judge == judge]
    numerals = view.diagnosis.only(*of_judge).numerals()
    ranges = dict(list(numerals.groupby("label", sort=False)))
    # Beside a short scale, a long one's numerals would be too many to tell apart.
    kinds = {"Short ranges": True, "Long ranges": False}
    kind = next(name for name, short in kinds.items() if (numerals["short"] == short).any())
    if numerals["short"].nunique() > 1:
        kind = controls.segmented_control(
            "Ranges",
            list(kinds),
            default=kind,
            required=True,
            key="length",
            bind="query-params",
            label_visibility="collapsed",
        )

    def lines(x: str) -> list[Series]:
        return [
            Series(label.removeprefix(judge).strip(" \u00b7"), rows, x, "share", colour, style)
            for style, ((label, rows), colour) in enumerate(
                zip(ranges.items(), theme.JUDGE_COLOURS, strict=False)
            )
            if rows["short"].iloc[0] == kinds[kind] and rows[x].notna().all()
        ]

    by_numeral = {"dtick": 1} if kinds[kind] else None
    panels = [
        Plot(
            "Share of decisions, by position",
            "Position",
            lines("position"),
            True,
            x_axis={"tickformat": ".0%"},
        ),
        Plot("By the numeral itself", "Numeral", lines("numeral"), True, x_axis=by_numeral),
    ]
    plots.chart(curves(panels), f"{judge} by position and by numeral")
    shown = ["label", "position", "favourite", "top_share", "effective_levels", "kurtosis"]
    show_table(positions[positions["judge"] == judge], shown, "positions")


def _show_favourites(view: View) -> None:
    favourites, families = view.diagnosis.favourites(), view.diagnosis.families()
    if favourites.empty or favourites["excess"].max() <= 0.05:
        return
    top = favourites.loc[favourites["excess"].idxmax()]
    alike = [f"{row.correlation:.2f} {row.judges}" for row in families.itertuples()]
    html.section(
        "Favourite numerals",
        f"The strongest taste is that of {top['judge']} for {numeral(top['numeral'])}."
        + f" Two judges' tastes correlate {' and '.join(alike[::-1])}, on average." * bool(alike),
    )
    plots.chart(favourites_grid(favourites, view.colours), "Each judge's favourite numerals")
    above = "gold's" if view.study.gold_for(view.conditions[0].criterion) else "an even spread"
    html.caption(
        f"A disc is a numeral's share above {above}, over the ranges that offer it, and a ring its "
        "share below. Families stand together."
    )
