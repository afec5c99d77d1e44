"""A figure as JSON that outlasts the code that drew it, and back.

A snapshot comes back in studies that anyone may have written. So it is restored with only the
kinds of trace and layout that fetch nothing, and with no markup that links or loads.
"""

import json
import math
import re
from itertools import pairwise
from typing import Any

import plotly.graph_objects as go

from judgeviz.charts import theme
from judgeviz.errors import InputError

_TRACES = ("bar", "box", "heatmap", "histogram", "scatter", "violin")
_LAYOUT = re.compile(
    r"([xy]axis|legend|coloraxis)\d*|(bar|box|scatter|violin)(mode|gap|groupgap|norm)|annotations"
    r"|barcornerradius|font|grid|hoverlabel|hovermode|margin|shapes|showlegend|title|uniformtext"
)
# A style may hold no bracket but a colour's, which leaves it no way to name an address.
_STYLE = r"(?:rgba?\([\d ,.]+\)|[\w :;#.%-]){1,200}+"
_OTHER_MARKUP = re.compile(rf"<(?!/?(?:b|i|br|sub|sup|extra|span)>|span style=(['\"]){_STYLE}\1>)")
_CLIPPED = {"scatter": {"cliponaxis": True}}
_HEIGHTS, _USUAL_HEIGHT = (60, 20_000), 450


def snapshot(figure: go.Figure) -> dict[str, Any]:
    stored = json.loads(figure.to_json())
    stored["layout"].pop("template", None)
    return stored


def restore(stored: dict[str, Any], text_scale: float = 1) -> go.Figure:
    try:
        traces = [trace for trace in stored["data"] if trace.get("type", "scatter") in _TRACES]
        layout = {key: part for key, part in stored["layout"].items() if _LAYOUT.fullmatch(key)}
        low, high = _HEIGHTS
        height = min(max(int(stored["layout"].get("height", _USUAL_HEIGHT)), low), high)
        return theme.figure(_inert(traces, text_scale), height, **_inert(layout, text_scale))
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, IndexError) as why:
        raise InputError("This pin's chart is damaged, and cannot be drawn.") from why


def in_parts(stored: dict[str, Any], most_pixels: int) -> list[dict[str, Any]]:
    """A tall chart as several with some of its rows each, and all of its axes and titles."""
    try:
        layout = stored["layout"]
        height, axis = min(layout["height"], _HEIGHTS[1]), layout["yaxis"]
        bottom, top = axis["range"]
        # Named rows run downwards and have a tick each, and a row of histograms has three.
        rows = len(axis["tickvals"]) // (1 if top < bottom else 3)
        margins = layout["margin"]["t"] + layout["margin"]["b"]
        pitch = (height - margins) / rows
        count = math.ceil(rows / max((most_pixels - margins) // pitch, 1))
        cuts = [math.ceil(rows * part / count) for part in range(count + 1)]
        data, parts = [trace | _CLIPPED.get(trace.get("type"), {}) for trace in stored["data"]], []
        for first, last in pairwise(cuts):
            window = {"range": [top + (bottom - top) * row / rows for row in (last, first)]}
            axes = {name: layout[name] | window for name in ("yaxis", "yaxis2") if name in layout}
            size = {"height": round(margins + pitch * (last - first))}
            parts.append({"data": data, "layout": layout | axes | size})
    except (ArithmeticError, ValueError, KeyError, TypeError, AttributeError):
        return [stored]  # It has no rows.
    return parts if len(parts) > 1 and "xaxis" in layout and "anchor" not in axis else [stored]


def _inert(value: Any, text_scale: float, within: str = "") -> Any:
    if isinstance(value, str):
        return _OTHER_MARKUP.sub("&lt;", value)
    if isinstance(value, list):
        return [_inert(part, text_scale, within) for part in value]
    if not isinstance(value, dict):
        return value
    inert = {key: _inert(part, text_scale, key) for key, part in value.items()}
    if within.endswith("font") or within == "margin":
        sizes = {key: size for key, size in inert.items() if key in ("size", "l", "r", "t", "b")}
        inert |= {
            key: size * text_scale for key, size in sizes.items() if type(size) in (int, float)
        }
    return inert
