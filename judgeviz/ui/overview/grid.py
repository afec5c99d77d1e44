"""The judge x scale grid."""

from collections.abc import Callable

import numpy as np
import streamlit as st

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.labels import scale_name
from judgeviz.analysis.metrics import METRICS
from judgeviz.charts.heat import Cell, heat_grid
from judgeviz.study.scale import Scale
from judgeviz.ui import html, plots
from judgeviz.ui.view import View

# How worrying a figure is, from 0 to 1.
_CONCERN: dict[str, Callable[[float], float]] = {
    "kurtosis": lambda value: float(np.log1p(max(value, 0)) / np.log1p(10)),
    "utilization": lambda value: (0.9 - value) / 0.7,
    "self_alpha": lambda value: (0.85 - value) / 0.85,
    "gold_alpha": lambda value: (0.8 - value) / 0.8,
    "spearman": lambda value: (0.8 - value) / 0.8,
    "level_use": lambda value: (0.7 - value) / 0.6,
}
# What stands in for a metric that the study cannot give.
_DEFAULTS = (("kurtosis",), ("utilization", "level_use"), ("self_alpha", "gold_alpha"))
_DEEPEST_SHADE = 58
_ROWS_A_PAGE = 40
_LONG_ROWS, _NARROW_CELLS = 16, 3


def show_grid(view: View, audit: Audit) -> None:
    available = [n for n in _CONCERN if any(f.metrics[n].defined for f in audit.conditions)]
    if not available:
        return
    default = [usable[0] for names in _DEFAULTS if (usable := [n for n in names if n in available])]
    html.section(
        "Judge by scale", "The stronger the colour, the worse. Point at a figure for its interval."
    )
    chosen = st.segmented_control(
        "Metrics",
        available,
        default=default,
        selection_mode="multi",
        format_func=lambda name: METRICS[name].title,
        key="grid",
        bind="query-params",
        label_visibility="collapsed",
    )
    names = [name for name in available if name in (chosen or default)]

    by_row: dict[str, dict[Scale, ConditionAudit]] = {}
    for found in audit.conditions:
        row = by_row.setdefault(view.auditor.labels.across_scales(found.condition), {})
        row[found.condition.scale] = found
    shown = html.one_page(list(by_row.items()), _ROWS_A_PAGE, "grid")
    scales = list(dict.fromkeys(scale for _, row in shown for scale in row))
    cells = {
        title: [[_cell(row.get(scale), name) for scale in scales] for name in names]
        for title, row in shown
    }
    rows = [
        {"name": title, "colour": view.colours[next(iter(row.values())).condition.judge]}
        | {"cells": cells[title]}
        for title, row in shown
    ]
    metrics, scale_names = [METRICS[name] for name in names], list(map(scale_name, scales))
    # A long, narrow table is set in two halves, so that the ranking stays within reach.
    halves = len(rows) > _LONG_ROWS and len(names) * len(scales) <= _NARROW_CELLS
    half = (len(rows) + 1) // 2
    blocks = [rows[:half], rows[half:]] if halves else [rows]
    html.show("grid", blocks=blocks, metrics=metrics, scales=scale_names)
    figure = heat_grid(cells, [metric.title for metric in metrics], scale_names)
    plots.table_as_chart(figure, "Judge by scale", audit.to_frame, "judge-by-scale")


def _cell(found: ConditionAudit | None, name: str) -> Cell | None:
    if found is None:
        return None
    metric, estimate = METRICS[name], found.metrics[name]
    tip = f"{found.label}: {metric.title} {metric.with_interval(estimate)}"
    if not estimate.defined:
        return Cell("\u2013", _DEEPEST_SHADE * found.constant, tip)
    heat = round(_DEEPEST_SHADE * np.clip(_CONCERN[name](estimate.value), 0, 1))
    text = f"{estimate.value:z.1f}" if name == "kurtosis" else metric.text(estimate)
    return Cell(text, heat, tip)
