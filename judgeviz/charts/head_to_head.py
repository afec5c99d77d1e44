"""Two conditions' differences, and where one's items went in the other."""

import math

import numpy as np
import plotly.graph_objects as go

from judgeviz.analysis.compare.head_to_head import HeadToHead, Moves
from judgeviz.charts import theme
from judgeviz.charts.forest import Standing, standings

# Free of the scale's units and of a like size, so that they can share an axis.
_ON_ONE_AXIS = (
    "spearman",
    "balanced_accuracy",
    "accuracy",
    "false_pass",
    "false_fail",
    "pass_rate",
    "kappa",
    "self_alpha",
    "utilization",
    "level_use",
    "top_share",
)
_CHARACTERS_ACROSS, _LONGEST_TICK, _HEIGHT = 42, 9, 380


def differences_chart(contest: HeadToHead, colour: str) -> go.Figure | None:
    rows = [
        Standing(found.metric.title, found.gap, found.reading, colour, bool(found.sign))
        for found in contest.differences
        if found.metric.name in _ON_ONE_AXIS and found.gap.defined
    ]
    if not rows:
        return None
    figure = standings(rows, "A less B, with its 95% interval", {"equal": 0})
    return figure.update_layout(height=min(_HEIGHT, 100 * (len(rows) + 1)))


def moves_chart(moves: Moves, colour: str) -> go.Figure:
    """Items by the vote of B's runs and of A's, on their common grid."""
    grid, table = moves.matched.grid, moves.matched.votes.table(moves.matched.grid.size)
    x, y = np.nonzero(table)
    counts = table[x, y]
    a_names, b_names = grid.judge.names(), grid.gold.names()
    widest = max(10, min(52, (_HEIGHT - 60) / grid.size))
    counted = grid.size <= 10
    bubbles = {
        "type": "scatter",
        "mode": "markers+text" if counted else "markers",
        "x": x,
        "y": y,
        "text": [f"{theme.count(count)}" for count in counts],
        "textfont": {"size": 14},
        "marker": {
            "size": np.maximum(17 if counted else 6, widest * np.sqrt(counts / counts.max())),
            "color": colour,
            "opacity": 0.4,
            "line": {"width": 0},
        },
        "hoverinfo": "text",
        "hovertext": [
            f"{theme.count(count)} items<br>A: {theme.literal(a_names[row])}"
            f"<br>B: {theme.literal(b_names[column])}"
            for row, column, count in zip(y, x, counts, strict=True)
        ],
    }
    ends = [-0.5, grid.size - 0.5]
    diagonal = {"type": "scatter", "mode": "lines", "x": ends, "y": ends, "hoverinfo": "skip"}
    return theme.figure(
        [diagonal | {"line": {"color": theme.GOLD, "width": 1, "dash": "dash"}}, bubbles],
        _HEIGHT,
        margin={"l": 10, "r": 4, "t": 8, "b": 10},
        xaxis=_axis(f"B: {moves.contest.b.name}", b_names),
        yaxis=_axis(f"A: {moves.contest.a.name}", a_names),
    )


def _axis(title: str, names: list[str]) -> dict[str, object]:
    longest = min(max(map(len, names)), _LONGEST_TICK)
    shown = range(0, len(names), math.ceil(len(names) * (longest + 1) / _CHARACTERS_ACROSS))
    return theme.axis(
        title=theme.axis_title(title, 44),
        range=[-0.6, len(names) - 0.4],
        tickvals=list(shown),
        ticktext=[theme.literal(names[at], _LONGEST_TICK) for at in shown],
        tickangle=0,
        showgrid=False,
    )
