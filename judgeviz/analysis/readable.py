"""A tidy table as text that a person reads."""

from collections.abc import Sequence

import pandas as pd

from judgeviz.analysis.metrics import METRICS, Metric
from judgeviz.analysis.tidy import estimate_columns, estimate_in

_SHARES = (
    "advantage chance_agreement decision_utilization excess first_slot flips "
    "gold_position level_share middle_of_decisions middle_of_errors middle_of_gold moved position "
    "raw_agreement reversals right share shift slot_excess slot_share"
)
_TITLES = {
    "label": "Condition",
    "p_value": "p, one-sided",
    "kind": "Change",
    "mae_difference": "MAE difference",
}
_NAMES_OF_METRICS = ("metric", "measure", "guide")


def metric_of(name: str) -> Metric:
    """How a column is titled and its numbers are written."""
    title = _TITLES.get(name, name.replace("_", " ").capitalize())
    return METRICS.get(name) or Metric(title, "", name in _SHARES.split())


def readable(table: pd.DataFrame, columns: Sequence[str] = ()) -> pd.DataFrame:
    """Each estimate goes in one cell with its interval, and empty columns are left out."""
    estimates = estimate_columns(table)
    hidden = {f"{name}_{end}" for name in estimates for end in ("low", "high")}
    hidden |= {"id", "judge", "scale"} if "label" in table else set()
    text = {}
    for name in columns or [name for name in table if name not in hidden]:
        if name not in table or table[name].isna().all():
            continue
        metric = metric_of(name)
        if name in estimates:
            cells = [metric.with_interval(estimate_in(row, name)) for _, row in table.iterrows()]
        else:
            cells = [_cell(name, cell, metric) for cell in table[name].convert_dtypes().tolist()]
        text[metric.title] = [
            cell.replace("undefined", "\u2013") if name in estimates else cell for cell in cells
        ]
    return pd.DataFrame(text)


def _cell(name: str, cell: object, metric: Metric) -> str:
    if pd.isna(cell):
        return "\u2013"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float) or (isinstance(cell, int) and metric.percent):
        return f"{cell:.3f}" if name == "p_value" else metric.number(cell)
    if isinstance(cell, int):
        return f"{cell:,}"
    return metric_of(str(cell)).title if name in _NAMES_OF_METRICS else str(cell)
