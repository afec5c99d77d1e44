"""The leaderboard of systems, and a judge over time."""

import plotly.graph_objects as go

from judgeviz.analysis.compare.timeline import Timeline
from judgeviz.analysis.systems.leaderboard import Leaderboard
from judgeviz.charts import theme
from judgeviz.charts.curves import Plot, Series, curves
from judgeviz.charts.forest import forest
from judgeviz.metrics.table import METRICS


def leaderboard_figure(board: Leaderboard, colour: str, most: int = 40) -> go.Figure:
    """Both panels have one range, so that the judge's error shows as a move."""
    rows = board.to_frame().head(most)
    rows = rows.assign(label=rows["system"], judge="")
    ends = rows.filter(regex="^(raw|corrected)")
    low, high = ends.min().min(), ends.max().max()
    margin = (high - low) / 20 or 0.1
    titles = {"raw": "The judge alone", "corrected": "Corrected by gold"}
    return forest(
        rows,
        titles,
        {"": colour},
        x_range=(low - margin, high + margin),
        percent=board.measure.percent,
    )


def timeline_figure(found: Timeline, colour: str) -> go.Figure:
    plots = [
        Plot(
            METRICS[name].title,
            "From",
            [Series("", found.table, "period", name, colour)],
            METRICS[name].percent,
        )
        for name in found.metrics
    ]
    figure, periods = curves(plots), found.table["period"].tolist()
    for name, when in found.changes.items():
        panel, at = found.metrics.index(name), periods.index(when) - 0.5
        place = {"xref": f"x{panel + 1 if panel else ''}", "yref": "paper"}
        figure.add_shape(theme.RULE_LINE | place | {"x0": at, "x1": at, "y0": 0, "y1": 1})
        figure.add_annotation(
            theme.NOTE | place | {"x": at, "y": 1, "text": "changed", "xanchor": "left"}
        )
    return figure
