"""A judge beside people, period by period, with each change marked."""

import math
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from judgeviz.analysis.compare.change_tests import MARGIN
from judgeviz.analysis.compare.change_words import error_title, level_title
from judgeviz.analysis.compare.timeline import Cause, DatedChange, by_period, time_check
from judgeviz.charts import theme
from judgeviz.numerals import counted
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.study import Study

_MARKS = {Cause.JUDGE: "judge", Cause.RESPONSES: "responses", Cause.UNKNOWN: "cause unknown"}
_PANEL_PIXELS, _GAP_PIXELS, _MOST_TICKS, _MOST_MARKERS = 170, 60, 6, 40


def timeline_figure(study: Study, condition: Condition, colour: str, seed: int = 0) -> go.Figure:
    """For a condition that has a `time_check`. Each line has its 95% interval as a band."""
    check, table = time_check(study, condition, seed), by_period(study, condition, seed)
    assert check is not None
    people, graded = study.raters_name, kind_of(condition.scale) == "graded"
    panels = {
        "score": level_title(condition.scale, by_decision=True),
        "error": error_title(condition.scale, people, by_decision=True),
        "unscored": "Unscored",
    }
    if table["unscored"].max() <= MARGIN and len(panels.keys() & set(table)) > 1:
        del panels["unscored"]
    panels = {name: title for name, title in panels.items() if name in table}
    height = len(panels) * (_PANEL_PIXELS + _GAP_PIXELS) - _GAP_PIXELS
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for index, (name, title) in enumerate(panels.items()):
        axis, percent = f"y{index + 1}" if index else "y", not graded or name == "unscored"
        top = 1 - index * (_PANEL_PIXELS + _GAP_PIXELS) / height
        lines = {"The judge": (name, colour)}
        if name == "score" and "gold" in table:
            lines[people.capitalize()] = "gold", theme.GOLD
        for label, (column, shade) in lines.items():
            band, line = _band_and_line(table, column, shade, ".0%" if percent else ".2f")
            traces += [band | {"yaxis": axis}, line | {"yaxis": axis, "name": label}]
            traces[-1]["showlegend"] = len(lines) > 1
        layout[axis.replace("y", "yaxis")] = theme.axis(
            domain=[max(top - _PANEL_PIXELS / height, 0), top],
            tickformat=".0%" if percent else "~g",
            rangemode="normal" if name == "score" else "tozero",
            nticks=5,
        )
        layout["annotations"].append(theme.panel_title(title, 0) | {"y": top, "yshift": 22})
    for change in check.changes:
        line, note = _mark(change)
        layout["shapes"].append(line)
        layout["annotations"].append(note)
    ticks = range(0, len(table), math.ceil(len(table) / _MOST_TICKS))
    size = f"{counted(table['decisions'].sum(), 'decision')}, {table['labelled'].sum():,} labelled"
    return theme.figure(
        traces,
        height + 130,
        margin={"l": 10, "r": 30, "t": 56, "b": 70},
        showlegend=True,
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1.05, "yanchor": "bottom"},
        xaxis=theme.axis(
            title=theme.axis_title(f"Each period by its start ({size})"),
            anchor=axis,
            range=[-0.5, len(table) - 0.5],
            tickvals=list(ticks),
            ticktext=[theme.literal(check.periods[at], 24) for at in ticks],
            showgrid=False,
        ),
        **layout,
    )


def _band_and_line(
    table: pd.DataFrame, column: str, colour: str, form: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """A period with too few items for an interval has a hollow mark."""
    known, sure = (table.dropna(subset=name) for name in (column, f"{column}_low"))
    band = {
        "type": "scatter",
        "mode": "lines",
        "x": np.r_[sure.index, sure.index[::-1]],
        "y": np.r_[sure[f"{column}_low"], sure[f"{column}_high"][::-1]],
        "fill": "toself",
        "fillcolor": theme.translucent(colour, 0.18),
        "line": {"width": 0},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    line = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": known.index.to_numpy(),
        "y": known[column].to_numpy(),
        "line": {"color": colour, "width": 2.5},
        "marker": {
            "size": 8 if len(table) <= _MOST_MARKERS else 4,
            "symbol": np.where(known.index.isin(sure.index), "circle", "circle-open"),
        },
        "hoverinfo": "text",
        "hovertext": [
            f"{theme.literal(row['period'])}: <b>{row[column]:{form}}</b><br>"
            f"{counted(row['decisions'], 'decision')}, {row['labelled']:,} labelled"
            for _, row in known.iterrows()
        ],
    }
    return band, line


def _mark(change: DatedChange) -> tuple[dict[str, Any], dict[str, Any]]:
    alarming = change.cause is Cause.JUDGE and not change.accepted
    at, colour = change.period - 0.5, theme.FAULT if alarming else theme.GOLD
    line = theme.RULE_LINE | {"yref": "paper", "x0": at, "x1": at, "y0": 0, "y1": 1}
    note = theme.NOTE | {"yref": "paper", "x": at, "y": 1, "yanchor": "bottom"}
    return (
        line | {"line": {"color": colour, "width": 2, "dash": "dash"}},
        note | {"text": _MARKS[change.cause], "font": {"size": 14, "color": colour}},
    )
