"""What sways a judge, where it fails, and the trade that a pass mark makes."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from judgeviz.analysis.errors.effects import SwayPicture
from judgeviz.analysis.errors.slices import WeakSlice
from judgeviz.charts import theme
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.charts.forest import Standing, standings
from judgeviz.metrics.metric import Quantity
from judgeviz.metrics.table import METRICS
from judgeviz.study.kinds import Kind
from judgeviz.tables import estimate_in, figure_in, tidy

_UNITS: dict[Kind, str] = {
    "graded": "Move in score, as a share of the scale",
    "pass/fail": "Move in the pass rate",
    "pairwise": "Gain in accuracy when the better response is so",
}
_ROW_PIXELS, _FEW_ROWS = 44, 8


def effects_figure(table: pd.DataFrame, kind: Kind, threshold: float, colour: str) -> go.Figure:
    """`table` is an `effects_table`. Effects too small to matter lie in the shaded band."""
    rows = [
        Standing(
            row["feature"],
            estimate_in(row, "effect"),
            f"{figure_in(row, 'effect')}, {row['outcome']}",
            theme.FAULT if row["outcome"] == "sways it" else colour,
            row["outcome"] == "sways it",
        )
        for _, row in table.iterrows()
    ]
    alone = (table["outcome"] == "association").all()
    title = "Lead in the share of verdicts" if alone and kind == "pairwise" else _UNITS[kind]
    figure = _spaced(standings(rows, title, {"no effect": 0.0}), len(rows))
    band = {"fillcolor": theme.RULE, "opacity": 0.6, "line_width": 0, "layer": "below"}
    return figure if alone else figure.add_vrect(-threshold, threshold, **band)


def contrast_figure(contrast: SwayPicture, colour: str) -> go.Figure:
    rows = tidy({"group": group, "level": level} for group, level in contrast.groups.items())
    number = Quantity("", percent=contrast.percent).number
    bars = Series(contrast.title, rows, "group", "level", colour, kind="bars")
    top = 1.12 if contrast.percent else 1.15 * rows["level"].max()
    plot = Plot(contrast.title, "", [bars], contrast.percent, (min(0, rows["level"].min()), top))
    figure = curves([plot], 330)
    for at, row in enumerate(rows.itertuples()):
        above = rows.iloc[at][["level", "level_high"]].max()
        text = f"<b>{number(row.level)}</b>"
        figure.add_annotation(x=at, y=above, text=text, showarrow=False, yanchor="bottom")
    return figure


def slices_figure(
    found: Sequence[WeakSlice], flagged: Sequence[bool], kind: Kind, colour: str
) -> go.Figure:
    rows = [
        Standing(
            weak.name,
            weak.excess,
            f"{weak.items:,} items, {weak.share_of_errors:.0%} of errors",
            theme.FAULT if flag else colour,
            flag,
        )
        for weak, flag in zip(found, flagged, strict=True)
    ]
    unit = "Error, as a share of the scale," if kind == "graded" else "Share of wrong decisions"
    return _spaced(standings(rows, f"{unit} above that of the rest", {"the rest": 0.0}), len(rows))


def trade_off_figure(table: pd.DataFrame) -> go.Figure:
    shades = {"false_pass": theme.FAULT, "false_fail": theme.JUDGE_COLOURS[0]}
    lines = [
        Series(METRICS[name].title, table, "passes_from", name, shade, style)
        for style, (name, shade) in enumerate(shades.items())
    ]
    return curves([Plot("Error rates", "The judge passes from", lines, True, (0, 1.02))])


def _spaced(figure: go.Figure, rows: int) -> go.Figure:
    if rows <= _FEW_ROWS:
        figure.update_layout(height=90 + rows * _ROW_PIXELS)
    return figure.update_xaxes(tickformat=".0%")
