"""Results as tidy tables, and those as text. An estimate x takes the columns x, x_low, x_high."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from html import escape
from typing import Any

import pandas as pd

from judgeviz.metrics.metric import Quantity
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import money
from judgeviz.stats.resampling import Estimate

Row = dict[str, Any]

# A column that is not a metric is titled by its name, unless it is listed here.
_COLUMNS = {
    "best_level_use": Quantity("The most that the labels allow", percent=True),
    "by_mean": Quantity("Agreement, by mean"),
    "by_vote": Quantity("Agreement, by vote"),
    "chance_agreement": Quantity("They would by luck", percent=True),
    "design": Quantity("Order"),
    "favourite_slot": Quantity("Favourite option"),
    "flips": Quantity("Verdicts that change", percent=True),
    "guide_pearson": Quantity("Foretells agreement (Pearson)"),
    "guide_spearman": Quantity("Foretells agreement (Spearman)"),
    "held": Quantity("Based on"),
    "kind": Quantity("Change"),
    "label": Quantity("Condition"),
    "moved": Quantity("Scores that change", percent=True),
    "moved_anyway": Quantity("Between two clean runs", percent=True),
    "p_value": Quantity("p, one-sided"),
    "raw_agreement": Quantity("Two runs agree", percent=True),
    "runs_to_be_reliable": Quantity("Runs to average for a steady score"),
    "slot_excess": Quantity("Its extra share", percent=True),
    "stability": Quantity("Two such votes agree (alpha)"),
}
_OF_A_METRIC = {
    "(.+)_difference": "{} difference",
    "base_(.+)": "{}, base",
    "tuned_(.+)": "{}, tuned",
}
_SHARES = {
    *("advantage", "effect", "excess", "reversals", "right", "share", "shift"),
    *("position", "gold_position", "numeral_position", "level_share", "slot_share"),
    "mean_share",
    *("middle_of_decisions", "middle_of_errors", "middle_of_gold"),
}
_DASH = "\u2013"
_NAMES_OF_METRICS = ("metric", "measure", "guide")


def tidy(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(map(_flat, rows))


def estimate_in(row: pd.Series, name: str) -> Estimate:
    return Estimate(float(row[name]), float(row[f"{name}_low"]), float(row[f"{name}_high"]))


def figure_in(row: pd.Series, name: str) -> str:
    return quantity_of(name).with_interval(estimate_in(row, name))


def estimate_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if f"{name}_low" in table]


def _estimates(table: pd.DataFrame, name: str) -> list[Estimate]:
    figures = table.reindex(columns=[name, f"{name}_low", f"{name}_high"]).to_numpy(float)
    return [Estimate(*row) for row in figures.tolist()]


def _flat(row: Mapping[str, Any]) -> Row:
    flat: Row = {}
    for name, cell in row.items():
        if isinstance(cell, Estimate):
            flat |= {name: cell.value, f"{name}_low": cell.low, f"{name}_high": cell.high}
        else:
            flat[name] = cell.value if isinstance(cell, Enum) else cell
    return flat


def quantity_of(name: str) -> Quantity:
    """How a column is titled and its numbers are written."""
    for pattern, title in _OF_A_METRIC.items():
        if (named := re.fullmatch(pattern, name)) and (metric := METRICS.get(named[1])):
            return Quantity(title.format(metric.title), percent=metric.percent)
    by_name = Quantity(name.replace("_", " ").capitalize(), percent=name in _SHARES)
    return METRICS.get(name) or _COLUMNS.get(name) or by_name


def readable(table: pd.DataFrame, columns: Sequence[str] = ()) -> pd.DataFrame:
    """Each estimate goes in one cell with its interval, and empty columns are left out."""
    estimates = estimate_columns(table)
    hidden = {f"{name}_{end}" for name in estimates for end in ("low", "high")}
    hidden |= {"id", "judge", "scale", "comparison"} if "label" in table else set()
    text = {}
    for name in columns or [name for name in table if name not in hidden]:
        if name not in table or table[name].isna().all():
            continue
        metric = quantity_of(name)
        if name in estimates:
            cells = [metric.with_interval(one, _DASH) for one in _estimates(table, name)]
        else:
            cells = [_cell(name, cell, metric) for cell in table[name].convert_dtypes().tolist()]
        text[metric.title] = cells
    return pd.DataFrame(text)


def _cell(name: str, cell: object, metric: Quantity) -> str:
    if pd.isna(cell):
        return _DASH
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if name == "cost" and isinstance(cell, int | float):
        return money(cell)
    if isinstance(cell, float) or (isinstance(cell, int) and metric.percent):
        return f"{cell:.3f}" if name == "p_value" else metric.number(cell)
    if isinstance(cell, int):
        return f"{cell:,}"
    return quantity_of(str(cell)).title if name in _NAMES_OF_METRICS else str(cell)


def as_text(lines: Sequence[str], table: pd.DataFrame) -> str:
    """A result as the interpreter prints it."""
    return "\n".join([*lines, *([table.to_string(index=False)] if len(table) else [])])


def as_html(lines: Sequence[str], table: pd.DataFrame) -> str:
    """The same, for a notebook."""
    return "".join(f"<p>{escape(line)}</p>" for line in lines) + table.to_html(index=False)
