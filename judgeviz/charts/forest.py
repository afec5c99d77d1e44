"""A row for each thing compared, with its estimates and their intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from judgeviz.analysis.readable import metric_of
from judgeviz.analysis.tidy import estimate_in
from judgeviz.charts import theme
from judgeviz.stats.resampling import Estimate

_GAP = 0.05
_ROW_PIXELS = 27


def forest(
    rows: pd.DataFrame,
    titles: Mapping[str, str],
    colours: Mapping[str, str],
    reference: float | Sequence[float] | None = None,
    x_range: tuple[float, float] | None = None,
    percent: bool = False,
) -> go.Figure:
    """A panel for each column of `titles`. Rows are named by `label` and coloured by `judge`."""
    titles = {n: title for n, title in titles.items() if n in rows and rows[n].notna().any()}
    width, places = (1 - _GAP * (len(titles) - 1)) / max(len(titles), 1), list(range(len(rows)))
    colour = [colours.get(judge, theme.GOLD) for judge in rows["judge"]]
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for index, (name, title) in enumerate(titles.items()):
        n, left, metric = str(index + 1) * bool(index), index * (width + _GAP), metric_of(name)
        found = [estimate_in(row, name) for _, row in rows.iterrows()]
        traces += [trace | {"xaxis": f"x{n}"} for trace in whiskers(found, colour)]
        traces.append(
            {
                "mode": "markers",
                "xaxis": f"x{n}",
                "x": [own.value for own in found],
                "y": places,
                "marker": {"color": colour, "size": 11},
                "hoverinfo": "text",
                "hovertext": [
                    f"{theme.literal(label)}<br>{title}: <b>{metric.with_interval(own)}</b>"
                    for label, own in zip(rows["label"], found, strict=True)
                ],
            }
        )
        layout[f"xaxis{n}"] = theme.axis(
            domain=[left, min(left + width, 1)],
            range=x_range,
            side="top",
            nticks=6,
            tickangle=0,
            tickformat=".0%" if percent or metric.percent else "~g",
        )
        layout["annotations"].append(theme.panel_title(title, left) | {"yshift": 24})
        for mark in [reference] if isinstance(reference, int | float) else reference or []:
            place = {"xref": f"x{n}", "yref": "paper", "x0": mark, "x1": mark, "y0": 0, "y1": 1}
            layout["shapes"].append(theme.RULE_LINE | place)
    return theme.figure(
        [{"type": "scatter"} | trace for trace in traces],
        66 + len(rows) * (_ROW_PIXELS if len(rows) > 8 else 42),
        margin={"l": 10, "r": 16, "t": 58, "b": 8},
        yaxis=theme.named_rows(list(rows["label"]), showgrid=len(titles) > 1),
        **layout,
    )


def whiskers(estimates: Sequence[Estimate], colours: Sequence[str]) -> list[dict[str, Any]]:
    """Each row's interval, as one trace a colour."""
    lines: dict[str, dict[str, list[float | None]]] = {}
    for row, (estimate, colour) in enumerate(zip(estimates, colours, strict=True)):
        line = lines.setdefault(colour, {"x": [], "y": []})
        line["x"] += [estimate.low, estimate.high, None]
        line["y"] += [row, row, None]
    return [
        {"type": "scatter", "mode": "lines", "hoverinfo": "skip", **line}
        | {"line": {"color": theme.translucent(colour, 0.55), "width": 4}}
        for colour, line in lines.items()
    ]
