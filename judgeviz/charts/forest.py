"""Estimates with their intervals, a named row each: forests, and the ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from judgeviz.analysis.scorecard.ranking import Ranking
from judgeviz.analysis.scorecard.verdict_sentences import ranking_heading
from judgeviz.charts import theme
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted
from judgeviz.stats.resampling import Estimate
from judgeviz.study.labels import Labels
from judgeviz.tables import estimate_in, quantity_of

_GAP = 0.05
_ROW_PIXELS = 27

_STANDING_PIXELS = 26


def forest(
    rows: pd.DataFrame,
    titles: Mapping[str, str],
    colours: Mapping[str, str],
    reference: float | None = None,
    x_range: tuple[float, float] | None = None,
    percent: bool = False,
) -> go.Figure:
    """A panel for each column of `titles`. Rows are named by `label` and coloured by `judge`."""
    titles = {n: title for n, title in titles.items() if n in rows and rows[n].notna().any()}
    width, places = (1 - _GAP * (len(titles) - 1)) / max(len(titles), 1), list(range(len(rows)))
    colour = [colours.get(judge, theme.GOLD) for judge in rows["judge"]]
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for index, (name, title) in enumerate(titles.items()):
        n, left, metric = str(index + 1) if index else "", index * (width + _GAP), quantity_of(name)
        found = [estimate_in(row, name) for _, row in rows.iterrows()]
        traces += [trace | {"xaxis": f"x{n}"} for trace in whiskers(found, colour)]
        traces.append(
            {
                "mode": "markers",
                "xaxis": f"x{n}",
                "x": [estimate.value for estimate in found],
                "y": places,
                "marker": {"color": colour, "size": 11},
                "hoverinfo": "text",
                "hovertext": [
                    f"{theme.literal(label)}<br>{title}: <b>{metric.with_interval(estimate)}</b>"
                    for label, estimate in zip(rows["label"], found, strict=True)
                ],
            }
        )
        layout[f"xaxis{n}"] = theme.axis(
            domain=[left, min(left + width, 1)],
            range=x_range,
            side="top",
            nticks=6,
            tickangle=0,
            tickformat=".0%" if percent or metric.percent else "~g",
        )
        layout["annotations"].append(theme.panel_title(title, left) | {"yshift": 24})
        if reference is not None:
            place = {
                "xref": f"x{n}",
                "yref": "paper",
                "x0": reference,
                "x1": reference,
                "y0": 0,
                "y1": 1,
            }
            layout["shapes"].append(theme.RULE_LINE | place)
    return theme.figure(
        [{"type": "scatter"} | trace for trace in traces],
        66 + len(rows) * (_ROW_PIXELS if len(rows) > 8 else 42),
        margin={"l": 10, "r": 16, "t": 58, "b": 8},
        yaxis=theme.named_rows(list(rows["label"]), showgrid=len(titles) > 1),
        **layout,
    )


def whiskers(estimates: Sequence[Estimate], colours: Sequence[str]) -> list[dict[str, Any]]:
    """Each row's interval, as one trace a colour."""
    lines: dict[str, dict[str, list[float | None]]] = {}
    for row, (estimate, colour) in enumerate(zip(estimates, colours, strict=True)):
        line = lines.setdefault(colour, {"x": [], "y": []})
        line["x"] += [estimate.low, estimate.high, None]
        line["y"] += [row, row, None]
    return [
        {"type": "scatter", "mode": "lines", "hoverinfo": "skip", **line}
        | {"line": {"color": theme.translucent(colour, 0.55), "width": 4}}
        for colour, line in lines.items()
    ]


@dataclass(frozen=True)
class Standing:
    """A row that `stands_out` has a filled mark, and any other a hollow one."""

    name: str
    estimate: Estimate
    text: str
    colour: str
    stands_out: bool


def ranking_figure(
    ranking: Ranking, labels: Labels, colours: Mapping[str, str], most: int
) -> go.Figure | None:
    """The best `most`, between floor and ceiling. The first stands out, with those tied with it."""
    metric = METRICS[ranking.metric]
    rows = [
        Standing(
            labels.within_criterion(rank.condition),
            rank.estimate,
            metric.with_interval(rank.estimate),
            colours[rank.condition.judge],
            rank.tied,
        )
        for rank in ranking.ranks
        if rank.estimate.defined
    ]
    marks = {} if ranking.floor is None else {"a constant answer": ranking.floor}
    marks |= {"one rater": ranking.ceiling.value} if ranking.ceiling.defined else {}
    if not rows:
        return None
    title = f"{ranking_heading(ranking)} on {counted(ranking.items, 'item')}, with its 95% interval"
    figure = standings(rows[:most], title, marks)
    return figure.update_xaxes(tickformat=".0%" if metric.percent else "~g")


def standings(rows: Sequence[Standing], title: str, marks: Mapping[str, float]) -> go.Figure:
    """`marks` are named vertical lines. Each row's `text` stands in a column on the right."""
    estimates, colours = [row.estimate for row in rows], [row.colour for row in rows]
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": [estimate.value for estimate in estimates],
        "y": list(range(len(rows))),
        "marker": {
            "color": colours,
            "symbol": ["circle" if row.stands_out else "circle-open" for row in rows],
            "size": 12,
            "line": {"width": 2, "color": colours},
        },
        "hoverinfo": "text",
        "hovertext": [f"{theme.literal(r.name)}<br>{theme.literal(r.text)}" for r in rows],
    }
    # Also holds the axis open as far as the marks, and gives the right-hand column its axis.
    reach = {"type": "scatter", "x": list(marks.values()), "y": [0] * len(marks), "yaxis": "y2"}
    upright = {"yref": "paper", "y0": 0, "y1": 1}
    on_top = {"yref": "paper", "y": 1, "yanchor": "bottom"}
    on_right = {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "array"}
    return theme.figure(
        [*whiskers(estimates, colours), points, reach | {"opacity": 0, "hoverinfo": "skip"}],
        len(rows) * _STANDING_PIXELS + 90,
        margin={"l": 10, "r": 10, "t": 28, "b": 56},
        xaxis=theme.axis(title=theme.axis_title(title), showgrid=False),
        yaxis=theme.named_rows([row.name for row in rows]),
        yaxis2=theme.named_rows([row.text for row in rows], **on_right),
        shapes=[theme.RULE_LINE | upright | {"x0": at, "x1": at} for at in marks.values()],
        annotations=[theme.NOTE | on_top | {"text": name, "x": at} for name, at in marks.items()],
    )
