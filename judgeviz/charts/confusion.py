"""A confusion matrix. Its cells are bars, since heatmaps report no selection."""

import numpy as np
import plotly.graph_objects as go

from judgeviz.analysis.distributions import Confusion
from judgeviz.charts import theme


def confusion_matrix(table: Confusion, colour: str, height: int) -> go.Figure:
    """A selected point's `customdata` is gold's level and the judge's."""
    gold, judge = np.nonzero(table.counts)
    counts, size = table.counts[gold, judge], len(table.counts)
    shades = [theme.translucent(colour, round(0.1 + 0.62 * n / counts.max(), 2)) for n in counts]
    cells = {
        "type": "bar",
        "name": "cells",
        "x": judge.tolist(),
        "base": (gold - 0.47).tolist(),
        "y": [0.94] * len(counts),
        "width": 0.94,
        "marker": {"color": shades},
        "customdata": np.column_stack([gold, judge]).tolist(),
        "hoverinfo": "text",
        "hovertext": [
            f"{theme.count(count)} items<br>judge: {theme.literal(table.judge_names[column])}"
            f"<br>gold: {theme.literal(table.gold_names[row])}"
            for row, column, count in zip(gold, judge, counts, strict=True)
        ],
    }
    numbers = {
        "type": "scatter",
        "mode": "text",
        "x": judge,
        "y": gold,
        "text": [f"{theme.count(count)}" for count in counts],
        "textfont": {"size": 16 if size <= 7 else 13},
        "hoverinfo": "skip",
    }
    corners = np.array([[-0.5, 0.5, 0.5, -0.5, -0.5, np.nan], [-0.5, -0.5, 0.5, 0.5, -0.5, np.nan]])
    x, y = (np.add.outer(np.arange(size), side).ravel() for side in corners)
    line = {"color": theme.GOLD, "width": 1.2}
    diagonal = {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": line,
        "hoverinfo": "skip",
    }
    return theme.figure(
        [cells, diagonal, numbers],
        height,
        barmode="overlay",
        margin={"l": 10, "r": 4, "t": 12, "b": 10},
        xaxis=_axis("Judge", table.judge_names),
        yaxis=_axis("Gold", table.gold_names),
    )


def _axis(title: str, names: list[str]) -> dict[str, object]:
    return theme.axis(
        title=theme.axis_title(title),
        range=[-0.52, len(names) - 0.48],
        tickvals=list(range(len(names))),
        ticktext=[theme.literal(name, 16) for name in names],
        showgrid=False,
    )
