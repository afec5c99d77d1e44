"""A wide chart, redrawn for a phone as narrow ones to stack. Its type keeps its size."""

import math

import plotly.graph_objects as go

from judgeviz.charts import theme

_LONG_NAME = 14
_ROW_PIXELS = 46


def is_wide(figure: go.Figure) -> bool:
    """Whether it has several panels, or long names for its rows."""
    return _columns(figure) > 1 or "xaxis2" in figure.layout or _has_long_names(figure)


def for_phone(figure: go.Figure) -> list[go.Figure]:
    if (columns := _columns(figure)) > 1:
        return [_column(figure, column) for column in range(columns)]
    axes = [name for name in figure.layout.to_plotly_json() if name.startswith("xaxis")]
    parts = [_panel(figure, axis) for axis in axes] if len(axes) > 1 else _blocks(figure)
    return [_names_above_rows(part) if _has_long_names(part) else part for part in parts]


def _columns(figure: go.Figure) -> int:
    """Histograms side by side share one hidden axis, a unit each. A pin may hold anything."""
    axis = figure.layout.xaxis
    ends = (axis.range or ()) if axis.visible is False else ()
    return max((math.floor(end + 0.5) for end in ends if _is_few(end)), default=1)


def _is_few(number: object) -> bool:
    return isinstance(number, int | float) and 1 < number < 12


def _has_long_names(figure: go.Figure) -> bool:
    names = figure.layout.yaxis.ticktext
    return isinstance(names, tuple) and any(len(str(name)) > _LONG_NAME for name in names)


def _column(figure: go.Figure, column: int) -> go.Figure:
    part = go.Figure(figure).update_layout(xaxis_range=[column - 0.02, column + 0.97])
    rows = len(figure.layout.yaxis.tickvals or ()) // 3
    for trace in part.select_traces({"mode": "text"}):
        trace.cliponaxis = True
        titles = [text for text in trace.text or () if str(text).startswith("<b>")]
        if len(titles) == rows:  # A title spans its row, so every column needs it.
            trace.x = [column] * rows
    return part


def _panel(figure: go.Figure, axis: str) -> go.Figure:
    """The panel on this x axis, across the whole width."""
    layout, x = figure.layout.to_plotly_json(), axis.replace("axis", "")
    y, left = layout[axis].get("anchor", "y"), layout[axis].get("domain", [0])[0]

    def moved(marks: list[dict[str, object]]) -> list[dict[str, object]]:
        on_axis = [m for m in marks if str(m.get("xref")).removesuffix(" domain") == x]
        titles = [m for m in marks if m.get("xref") == "paper" and m.get("x") == left]
        return [
            mark
            | {"xref": str(mark["xref"]).replace(x, "x")}
            | {"yref": str(mark.get("yref", "y")).replace(y, "y")}
            for mark in on_axis
        ] + [title | {"x": 0} for title in titles]

    return theme.figure(
        [
            trace.to_plotly_json() | {"xaxis": "x", "yaxis": "y"}
            for trace in figure.data
            if (trace.xaxis or "x") == x
        ],
        layout.pop("height"),
        **{key: part for key, part in layout.items() if "axis" not in key and key != "template"}
        | {
            "xaxis": layout[axis] | {"domain": [0, 1], "anchor": "y"},
            "yaxis": layout.get(y.replace("y", "yaxis"), {}) | {"anchor": "x"},
            "annotations": moved(layout.get("annotations", [])),
            "shapes": moved(layout.get("shapes", [])),
        },
    )


def _blocks(figure: go.Figure) -> list[go.Figure]:
    """A grid has a block of columns under each title, all on one axis."""
    titles = [
        note for note in figure.layout.annotations if (note.xref, note.yref) == ("x", "paper")
    ]
    ends = [*(title.x for title in titles), *(figure.layout.xaxis.range or ())[1:]]
    if figure.layout.xaxis.side != "top" or len(titles) < 2 or not all(map(_is_number, ends)):
        return [figure]
    return [
        go.Figure(figure)
        .update_layout(xaxis_range=[start, start + ends[-1] - ends[-2]])
        .update_layout({"annotations": [title]}, overwrite=True)
        for title, start in zip(titles, ends, strict=False)
    ]


def _names_above_rows(figure: go.Figure) -> go.Figure:
    """Beside its row, a long name would leave no room for the row."""
    axis, margin = figure.layout.yaxis, figure.layout.margin
    if not (axis.range and axis.tickvals and all(map(_is_number, (*axis.range, *axis.tickvals)))):
        return figure
    bottom, top = axis.range
    rows = [(at, name) for at, name in zip(axis.tickvals, axis.ticktext, strict=False)]
    rows = [(at, name) for at, name in rows if top < at < bottom]
    place = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "yshift": 5}
    look = {"showarrow": False, "font": {"size": 13}}
    names = [place | look | {"y": at, "text": name} for at, name in rows]
    return (
        go.Figure(figure)
        .update_layout(
            height=(margin.t or 0) + (margin.b or 0) + _ROW_PIXELS * (len(rows) + 1),
            margin={"l": 8},
            yaxis={"showticklabels": False, "range": [bottom, top - 0.3]},
            overwrite=False,
        )
        .update_layout({"annotations": [*figure.layout.annotations, *names]}, overwrite=True)
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)
