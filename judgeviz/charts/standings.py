"""Estimates with their intervals, a named row each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from judgeviz.charts import theme
from judgeviz.stats.resampling import Estimate

_LONGEST_NAME, _ROW_PIXELS = 46, 26


@dataclass(frozen=True)
class Standing:
    """A row that `stands_out` has a filled mark, and any other a hollow one."""

    name: str
    estimate: Estimate
    text: str
    colour: str
    stands_out: bool


def standings(rows: Sequence[Standing], title: str, marks: Mapping[str, float]) -> go.Figure:
    """`marks` are named vertical lines. Each row's `text` stands in a column on the right."""
    places = list(range(len(rows)))
    whiskers: dict[str, tuple[list[float | None], list[float | None]]] = {}
    for place, row in enumerate(rows):
        x, y = whiskers.setdefault(row.colour, ([], []))
        x += [row.estimate.low, row.estimate.high, None]
        y += [place, place, None]
    lines = [
        {"type": "scatter", "mode": "lines", "x": x, "y": y, "hoverinfo": "skip", "opacity": 0.55}
        | {"line": {"color": colour, "width": 4}}
        for colour, (x, y) in whiskers.items()
    ]
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": [row.estimate.value for row in rows],
        "y": places,
        "marker": {
            "color": [row.colour for row in rows],
            "symbol": ["circle" if row.stands_out else "circle-open" for row in rows],
            "size": 12,
            "line": {"width": 2, "color": [row.colour for row in rows]},
        },
        "hoverinfo": "text",
        "hovertext": [f"{theme.literal(r.name)}<br>{theme.literal(r.text)}" for r in rows],
    }
    # Also holds the axis open as far as the marks, and gives the right-hand column its axis.
    reach = {"type": "scatter", "x": list(marks.values()), "y": [0] * len(marks), "yaxis": "y2"}
    dashed = {"color": theme.GOLD, "width": 1.5, "dash": "dash"}
    axis = {"range": [len(rows) - 0.4, -0.6], "tickvals": places, "tickfont": {"size": 14}}
    axis |= {"fixedrange": True, "automargin": True, "zeroline": False, "ticklabelstandoff": 8}
    return theme.figure(
        [*lines, points, reach | {"opacity": 0, "hoverinfo": "skip"}],
        len(rows) * _ROW_PIXELS + 90,
        margin={"l": 10, "r": 10, "t": 28, "b": 56},
        xaxis={
            "title": {"text": theme.literal(title), "font": {"size": theme.FONT_SIZE}},
            "tickfont": {"size": 14},
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
            "automargin": True,
        },
        yaxis=axis
        | {"ticktext": [theme.literal(row.name, _LONGEST_NAME) for row in rows]}
        | {"showgrid": True, "gridcolor": theme.RULE},
        yaxis2=axis
        | {"ticktext": [theme.literal(row.text) for row in rows]}
        | {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "array"},
        shapes=[
            {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "line": dashed}
            for at in marks.values()
        ],
        annotations=[
            {"text": theme.literal(name), "x": at, "yref": "paper", "y": 1, "yanchor": "bottom"}
            | {"showarrow": False, "font": {"size": 14}}
            for name, at in marks.items()
        ],
    )
