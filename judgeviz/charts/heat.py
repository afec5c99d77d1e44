"""A figure for each judge and scale, shaded by how worrying it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from judgeviz.charts import theme

_GAP, _ROW_PIXELS = 0.4, 34


@dataclass(frozen=True)
class Cell:
    """`heat` is the shade's strength, in percent."""

    text: str
    heat: int
    tip: str


def heat_grid(
    rows: Mapping[str, Sequence[Sequence[Cell | None]]],
    titles: Sequence[str],
    scales: Sequence[str],
) -> go.Figure:
    """A row has a list of cells for each title, with a place for each scale."""
    pitch = len(scales) + _GAP
    placed = [
        (block * pitch + column, row, cell)
        for row, blocks in enumerate(rows.values())
        for block, cells in enumerate(blocks)
        for column, cell in enumerate(cells)
        if cell
    ]
    x, y, cells = zip(*placed, strict=True)
    shades = {
        "type": "bar",
        "x": x,
        "base": [row - 0.46 for row in y],
        "y": [0.92] * len(cells),
        "width": 0.95,
        "marker": {"color": [theme.translucent(theme.FAULT, (c.heat + 3) / 100) for c in cells]},
        "hoverinfo": "text",
        "hovertext": [theme.literal(cell.tip) for cell in cells],
    }
    figures = {
        "type": "scatter",
        "mode": "text",
        "x": x,
        "y": y,
        "text": [cell.text for cell in cells],
        "textfont": {"size": 15 if len(titles) * len(scales) <= 12 else 12},
        "hoverinfo": "skip",
    }
    starts = [block * pitch for block in range(len(titles))]
    return theme.figure(
        [shades, figures],
        70 + len(rows) * _ROW_PIXELS,
        barmode="overlay",
        margin={"l": 10, "r": 4, "t": 62, "b": 8},
        xaxis=theme.axis(
            side="top",
            range=[-0.5, starts[-1] + len(scales) - 0.5],
            tickvals=[start + column for start in starts for column in range(len(scales))],
            ticktext=[theme.literal(scale, 14) for scale in scales] * len(titles),
            tickfont={"size": 12},
            showgrid=False,
        ),
        yaxis=theme.named_rows(list(rows), showgrid=False),
        annotations=[
            theme.panel_title(title, start - 0.5) | {"xref": "x", "yshift": 26}
            for title, start in zip(titles, starts, strict=True)
        ],
    )
