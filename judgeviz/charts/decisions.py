"""The leaderboard of systems."""

import plotly.graph_objects as go

from judgeviz.analysis.systems.leaderboard import Leaderboard
from judgeviz.charts.forest import forest

_MOST_DRAWN = 40


def leaderboard_figure(board: Leaderboard, colour: str) -> go.Figure:
    """Both panels have one range, so that the judge's error shows as a move."""
    rows = board.to_frame().head(_MOST_DRAWN)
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
