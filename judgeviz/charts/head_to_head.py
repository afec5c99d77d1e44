"""What changed from an old condition to a new one, and where its items went."""

import math

import numpy as np
import plotly.graph_objects as go

from judgeviz.analysis.compare import sentences
from judgeviz.analysis.compare.change_tests import Aspect
from judgeviz.analysis.compare.change_words import level_title
from judgeviz.analysis.compare.head_to_head import HeadToHead, Moves
from judgeviz.charts import theme
from judgeviz.charts.forest import Standing, standings
from judgeviz.numerals import counted
from judgeviz.study.grid import Grid
from judgeviz.study.kinds import kind_of

_CHARACTERS_ACROSS, _LONGEST_TICK, _HEIGHT = 42, 9, 380


def tests_chart(compared: HeadToHead, colour: str) -> go.Figure | None:
    """Each test that the outcome rests on. A clear change has a filled mark."""
    words = sentences.words_for(compared)
    rows = [
        Standing(words.title(aspect), test.change, words.figure(aspect), colour, test.clear)
        for aspect, test in compared.change.tests.items()
        if aspect is not Aspect.UNSCORED or test.old or test.new
    ]
    if not rows:
        return None
    title = f"New less old, on {sentences.items_note(compared)}"
    figure = standings(rows, title, {"no change": 0})
    # The rows have different units, and each one's figure stands beside it.
    figure.update_xaxes(showticklabels=False)
    return figure.update_layout(height=min(_HEIGHT, 70 * len(rows) + 90))


def levels_chart(compared: HeadToHead, colour: str) -> go.Figure | None:
    """On other responses: the judge's mean beside gold's. Parallel lines blame the responses."""
    change, scale = compared.change, compared.change.scale
    if change.scores is None or not scale.ordered:
        return None
    graded, (old, new) = kind_of(scale) == "graded", compared.scored
    lines = {"The judge": (np.array([change.scores.old, change.scores.new]), colour)}
    if change.gold and (rated := change.gold_scale):
        means = rated.low + np.array([change.gold.old, change.gold.new]) * rated.width
        shares = scale.share(Grid(scale, rated).in_judge_units(means))
        name = sentences.words_for(compared).people.capitalize()
        if not graded and kind_of(rated) == "graded":  # A mean grade is no pass rate.
            name, shares = f"{name}: mean grade, as a share of {rated}", rated.share(means)
        lines[name] = shares, theme.GOLD
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": name,
            "x": [0, 1],
            "y": scale.low + shares * scale.width if graded else shares,
            "line": {"color": shade, "width": 3, "dash": theme.dash(style)},
            "marker": theme.marker(shade, style, 14 - 6 * style),
            "hovertemplate": "%{y:.2f}" if graded else "%{y:.0%}",
        }
        for style, (name, (shares, shade)) in enumerate(lines.items())
    ]
    return theme.figure(
        traces,
        _HEIGHT,
        margin={"l": 10, "r": 4, "t": 8, "b": 10},
        showlegend=True,
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        xaxis=theme.axis(
            range=[-0.3, 1.3],
            tickvals=[0, 1],
            ticktext=[f"Old<br>{counted(old, 'item')}", f"New<br>{counted(new, 'item')}"],
            showgrid=False,
        ),
        yaxis=theme.axis(
            title=theme.axis_title(level_title(scale)),
            range=[scale.low, scale.high] if graded else [0, 1],
            tickformat="~g" if graded else ".0%",
        ),
    )


def moves_chart(moves: Moves, colour: str) -> go.Figure:
    """Items by the vote of the old runs and of the new ones, on their common grid."""
    grid, table = moves.matched.grid, moves.matched.votes.table(moves.matched.grid.size)
    x, y = np.nonzero(table)
    counts = table[x, y]
    new_names, old_names = grid.judge.names(), grid.gold.names()
    widest = max(10, min(52, (_HEIGHT - 60) / grid.size))
    # Tied runs share an item between cells, and a part of an item is not worth a number.
    has_number = (counts >= 1) & (grid.size <= 10)
    bubbles = {
        "type": "scatter",
        "mode": "markers+text",
        "x": x,
        "y": y,
        "text": np.where(has_number, [theme.count(count) for count in counts], "").tolist(),
        "textfont": {"size": 14},
        "marker": {
            "size": np.maximum(
                np.where(has_number, 17, 6), widest * np.sqrt(counts / counts.max())
            ),
            "color": colour,
            "opacity": 0.4,
            "line": {"width": 0},
        },
        "hoverinfo": "text",
        "hovertext": [
            f"{theme.count(count)} items<br>New: {theme.literal(new_names[row])}"
            f"<br>Old: {theme.literal(old_names[column])}"
            for row, column, count in zip(y, x, counts, strict=True)
        ],
    }
    ends = [-0.5, grid.size - 0.5]
    diagonal = {"type": "scatter", "mode": "lines", "x": ends, "y": ends, "hoverinfo": "skip"}
    return theme.figure(
        [diagonal | {"line": {"color": theme.GOLD, "width": 1, "dash": "dash"}}, bubbles],
        _HEIGHT,
        margin={"l": 10, "r": 4, "t": 8, "b": 10},
        xaxis=_axis(f"Old score ({counted(moves.among, 'item')})", old_names),
        yaxis=_axis("New score", new_names),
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
