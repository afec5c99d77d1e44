"""What sways a judge, where it fails, and the trade that a pass mark makes."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from judgeviz.analysis.errors import sentences
from judgeviz.analysis.errors.effects import EffectByGroup
from judgeviz.analysis.errors.slices import WeakSlice
from judgeviz.analysis.scorecard.findings import Check, Status
from judgeviz.charts import theme
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.charts.forest import Standing, standings
from judgeviz.metrics.metric import PERCENT, Quantity
from judgeviz.metrics.table import METRICS
from judgeviz.study.kinds import Kind
from judgeviz.study.slices import slice_name
from judgeviz.tables import tidy

_UNITS: dict[Kind, str] = {
    "graded": "Move in score, as a share of the scale",
    "pass/fail": "Move in the pass rate",
    "pairwise": "Gain in accuracy when the better answer has it",
}
_ROW_PIXELS, _FEW_ROWS = 44, 8


def effects_figure(checks: Sequence[Check], kind: Kind, threshold: float, colour: str) -> go.Figure:
    """A row for each effect's check. Effects too small to matter lie in the shaded band."""
    rows = [
        Standing(
            sentences.effect_name(check.subject),
            check.subject.estimate,
            f"{PERCENT.with_interval(check.subject.estimate)}, {sentences.OUTCOMES[check.status]}",
            theme.FAULT if check.status == Status.FOUND else colour,
            check.status == Status.FOUND,
        )
        for check in checks
    ]
    alone = all(check.status == Status.UNCHECKED for check in checks)
    title = "Lead in the share of verdicts" if alone and kind == "pairwise" else _UNITS[kind]
    figure = _spaced(standings(rows, title, {"no effect": 0.0}), len(rows))
    band = {"fillcolor": theme.RULE, "opacity": 0.6, "line_width": 0, "layer": "below"}
    return figure if alone else figure.add_vrect(-threshold, threshold, **band)


def groups_figure(shown: EffectByGroup, kind: Kind, colour: str) -> go.Figure:
    title, percent = sentences.group_title(shown.effect, kind), kind != "graded"
    rows = tidy(
        {"group": f"{name} ({level.items:,} items)", "level": level}
        for name, level in zip(sentences.group_names(shown), shown.groups.values(), strict=True)
    )
    number = Quantity("", percent=percent).number
    bars = Series(title, rows, "group", "level", colour, kind="bars")
    top = 1.12 if percent else 1.15 * rows["level"].max()
    plot = Plot(title, "", [bars], percent, (min(0, rows["level"].min()), top))
    figure = curves([plot], 330)
    for at, row in enumerate(rows.itertuples()):
        above = rows.iloc[at][["level", "level_high"]].max()
        text = f"<b>{number(row.level)}</b>"
        figure.add_annotation(x=at, y=above, text=text, showarrow=False, yanchor="bottom")
    return figure


def slices_figure(
    worst: Sequence[WeakSlice], checks: Sequence[Check], kind: Kind, colour: str
) -> go.Figure:
    rows = [
        Standing(
            slice_name(weak.column, [weak.value]),
            weak.excess,
            f"{weak.items:,} items, {weak.share_of_errors:.0%} of errors",
            theme.FAULT if check.status == Status.FOUND else colour,
            check.status == Status.FOUND,
        )
        for weak, check in zip(worst, checks, strict=True)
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
