"""One look for every chart. The colours hold on light and dark backgrounds alike."""

import html
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from judgeviz.study.condition import Condition

# After Okabe and Ito's palette for colour-blind readers, less its black and its pale yellow.
JUDGE_COLOURS = (
    "#2b7bd0",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#7d5fd0",
    "#56b4e9",
    "#d55e00",
    "#a39a00",
)
FAULT = "#d55e00"
GOLD = "#8a909b"
GOLD_FILL = "rgba(138,144,155,0.30)"
RULE = "rgba(138,144,155,0.22)"
CLEAR = "rgba(0,0,0,0)"
FONT_SIZE = 15
RULE_LINE = {
    "type": "line",
    "layer": "below",
    "line": {"color": GOLD, "width": 1.5, "dash": "dash"},
}
NOTE = {"showarrow": False, "font": {"size": 13, "color": GOLD}}
_SYMBOLS = (
    "circle",
    "square",
    "diamond",
    "triangle-up",
    "triangle-down",
    "cross",
    "x",
    "star",
    "hexagon",
)
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
_HATCHES = ("", "/", ".", "x")


def judge_colours(conditions: Sequence[Condition]) -> dict[str, str]:
    """Give it all of a study's conditions, so that no filter changes a judge's colour."""
    return colours_in_turn(condition.judge for condition in conditions)


def colours_in_turn(judges: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(judges), cycle(JUDGE_COLOURS), strict=False))


def count(items: float) -> str:
    """An item on which votes tie is shared between cells, so a count need not be whole."""
    return f"{items:,.1f}".removesuffix(".0")


def translucent(colour: str, opacity: float) -> str:
    return f"rgba({','.join(map(str, bytes.fromhex(colour[1:])))},{opacity})"


def marker(colour: str, style: int, size: int) -> dict[str, Any]:
    return {"color": colour, "symbol": _SYMBOLS[style % len(_SYMBOLS)], "size": size}


def dash(style: int) -> str:
    return _DASHES[style % len(_DASHES)]


def hatch(style: int) -> str:
    return _HATCHES[style % len(_HATCHES)]


def axis(**settings: Any) -> dict[str, Any]:
    return {
        "gridcolor": RULE,
        "showgrid": True,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
        "tickfont": {"size": 14},
    } | settings


def axis_title(text: str, most: int = 200) -> dict[str, Any]:
    return {"text": literal(text, most), "font": {"size": FONT_SIZE}}


def named_rows(names: Sequence[str], **settings: Any) -> dict[str, Any]:
    """An axis with a row for each name, from the top down."""
    return axis(
        range=[len(names) - 0.5, -0.5],
        tickvals=list(range(len(names))),
        ticktext=[literal(name, 48) for name in names],
        ticklabelstandoff=8,
        **settings,
    )


def panel_title(title: str, left: float) -> dict[str, Any]:
    place = {"x": left, "y": 1, "xref": "paper", "yref": "paper", "yshift": 6}
    text = {"text": f"<b>{literal(title, 60)}</b>", "font": {"size": 16}, "showarrow": False}
    return place | text | {"xanchor": "left", "yanchor": "bottom"}


def literal(text: str, most: int = 200) -> str:
    """Text that Plotly shows as it is, shortened in the middle where names differ least."""
    if len(text) > most:
        text = f"{text[: most // 2]}\u2026{text[-((most - 1) // 2) :]}"
    return html.escape(text, quote=False).replace("$", "&#36;")


def figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> go.Figure:
    return go.Figure(
        traces,
        {
            "height": height,
            "template": "none",
            "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
            "font": {"size": FONT_SIZE},
            "hoverlabel": {"font": {"size": FONT_SIZE}, "align": "left"},
            "hovermode": "closest",
            "dragmode": False,
            "showlegend": False,
        }
        | layout,
    )
