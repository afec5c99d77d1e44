"""A figure as JSON that outlasts the code that drew it, and back.

A snapshot comes back in studies that anyone may have written. So it is restored with only the
kinds of trace and layout that fetch nothing, and with no markup that links or loads.
"""

import json
import re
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
