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
_DEFAULTS = (("kurtosis",), ("utilization", "level_use"), ("self_alpha", "gold_alpha"))
_DEEPEST_SHADE = 58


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


def _cell(found: ConditionAudit | None, name: str) -> Cell | None:
    if found is None:
        return None
    metric, estimate = METRICS[name], found.metrics[name]
    tip = f"{found.label}: {metric.title} {metric.with_interval(estimate)}"
    if not estimate.defined:
        return Cell("\u2013", _DEEPEST_SHADE * found.constant, tip)
    heat = round(
        _DEEPEST_SHADE * np.clip(metric.concern(estimate.value) if metric.concern else 0, 0, 1)
    )
    text = f"{estimate.value:z.1f}" if name == "kurtosis" else metric.text(estimate)
    return Cell(text, heat, tip)


def shaded_metrics(audit: Audit) -> list[str]:
    """Those that the grid can show for this study."""
    shaded = (name for name, metric in METRICS.items() if metric.concern)
    return [name for name in shaded if any(f.metrics[name].defined for f in audit.conditions)]


def usual_metrics(available: Sequence[str]) -> list[str]:
    return [usable[0] for names in _DEFAULTS if (usable := [n for n in names if n in available])]


def grid_rows(audit: Audit) -> dict[str, dict[Scale, ConditionAudit]]:
    """Each plain condition, by the name of its row and then by its scale."""
    study, rows = audit.study, dict[str, dict[Scale, ConditionAudit]]()
    several = len({found.condition.criterion for found in audit.conditions}) > 1
    for found in (found for found in audit.conditions if study.design.is_plain(found.condition)):
        condition = found.condition
        name = study.labels.across(condition, "scale") + f": {condition.criterion}" * several
        rows.setdefault(name, {})[condition.scale] = found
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
