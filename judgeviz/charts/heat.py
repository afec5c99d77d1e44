"""A figure for each judge and scale, shaded by how worrying it is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.charts import theme
from judgeviz.metrics.table import METRICS
from judgeviz.study.scale import Scale

_GAP, _ROW_PIXELS = 0.4, 34
# What stands in for a metric that the study cannot give.
_DEFAULTS = (("kurtosis",), ("utilization", "level_use"), ("self_alpha", "spearman"))
_DEEPEST_SHADE = 58


@dataclass(frozen=True)
class Cell:
    """`heat` is the shade's strength, in percent, and `id` is the condition's."""

    text: str
    heat: int
    tip: str
    id: str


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


def _cell(audited: ConditionAudit | None, name: str) -> Cell | None:
    if audited is None:
        return None
    metric, estimate = METRICS[name], audited.metrics[name]
    tip = f"{audited.label}: {metric.title} {metric.with_interval(estimate)}"
    if not estimate.defined:
        return Cell("\u2013", _DEEPEST_SHADE * audited.scores.constant, tip, audited.condition.id)
    # A shade is a claim, and a figure from too few items makes none.
    concern = metric.concern(estimate.value) if metric.concern and estimate.has_interval else 0
    text = f"{estimate.value:z.1f}" if name == "kurtosis" else metric.text(estimate)
    return Cell(text, round(_DEEPEST_SHADE * np.clip(concern, 0, 1)), tip, audited.condition.id)


def grid_metrics(audit: Audit) -> list[str]:
    """Kurtosis, utilization and self alpha, or what stands in for one that the study lacks."""

    def known(name: str) -> bool:
        return any(audited.metrics[name].defined for audited in audit.judges)

    return [name for names in _DEFAULTS if (name := next(filter(known, names), None))]


def grid_rows(audit: Audit) -> dict[str, dict[Scale, ConditionAudit]]:
    """Each plain condition, by the name of its row and then by its scale."""
    study, rows = audit.study, dict[str, dict[Scale, ConditionAudit]]()
    several = len({audited.condition.criterion for audited in audit.judges}) > 1
    for audited in audit.judges:
        condition = audited.condition
        name = study.labels.across(condition, "scale")
        name = f"{name}: {condition.criterion}" if several else name
        rows.setdefault(name, {})[condition.scale] = audited
    return rows


def grid_cells(
    rows: Iterable[tuple[str, Mapping[Scale, ConditionAudit]]],
    names: Sequence[str],
    scales: Sequence[Scale],
) -> dict[str, list[list[Cell | None]]]:
    return {
        title: [[_cell(row.get(scale), name) for scale in scales] for name in names]
        for title, row in rows
    }
