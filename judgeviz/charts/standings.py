"""Estimates with their intervals, a named row each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from judgeviz.analysis.labels import Labels
from judgeviz.analysis.metrics import METRICS
from judgeviz.analysis.ranking import Ranking
from judgeviz.charts import theme
from judgeviz.charts.forest import whiskers
from judgeviz.stats.resampling import Estimate

_ROW_PIXELS = 26


@dataclass(frozen=True)
class Standing:
    """A row that `stands_out` has a filled mark, and any other a hollow one."""

    name: str
    estimate: Estimate
    text: str
    colour: str
    stands_out: bool


def ranking_chart(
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
    figure = standings(rows[:most], f"{metric.title}, with its 95% interval", marks)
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
        len(rows) * _ROW_PIXELS + 90,
        margin={"l": 10, "r": 10, "t": 28, "b": 56},
        xaxis=theme.axis(title=theme.axis_title(title), showgrid=False),
        yaxis=theme.named_rows([row.name for row in rows]),
        yaxis2=theme.named_rows([row.text for row in rows], **on_right),
        shapes=[theme.RULE_LINE | upright | {"x0": at, "x1": at} for at in marks.values()],
        annotations=[theme.NOTE | on_top | {"text": name, "x": at} for name, at in marks.items()],
    )
