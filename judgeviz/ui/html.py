"""Text on the page. Escaping templates, never Markdown, keep users' text as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import jinja2
import pandas as pd
import streamlit as st

from judgeviz.analysis.metrics import METRICS
from judgeviz.stats.resampling import Estimate

T = TypeVar("T")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Tile:
    title: str
    value: str
    note: str = ""
    help: str = ""
    fault: bool = False

    @classmethod
    def of_metric(cls, name: str, estimate: Estimate, fault: bool = False) -> "Tile":
        metric = METRICS[name]
        return cls(
            metric.title, metric.text(estimate), metric.interval(estimate), metric.help, fault
        )


def show(template: str, **values: Any) -> None:
    st.html(_TEMPLATES.get_template(f"{template}.html").render(values))


def lead(title: str, note: str = "") -> None:
    """The page's answer."""
    show("section", title=title, note=note, lead=True)


def section(title: str, note: str = "") -> None:
    show("section", title=title, note=note, lead=False)


def caption(text: str, gold: str = "") -> None:
    show("caption", text=text, gold=gold)


def notice(*messages: str, kind: Literal["info", "success", "warning", "error"] = "info") -> None:
    if messages:
        show("notice", messages=messages, kind=kind)


def tiles(figures: Sequence[Tile]) -> None:
    show("tiles", tiles=figures)


def table(frame: pd.DataFrame, most_characters: int = 1500) -> None:
    rows = frame.astype("str").fillna("").itertuples(index=False)
    show("table", titles=list(frame.columns), rows=rows, most=most_characters)


def one_page(rows: Sequence[T], size: int, key: str) -> Sequence[T]:
    """The rows of the chosen page, under a pager if there is more than one."""
    if len(rows) <= size:
        return rows
    page = st.pagination(-(-len(rows) // size), key=f"{key}_page_{len(rows)}")
    return rows[(page - 1) * size : page * size]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def data_notes(warnings: Sequence[str]) -> None:
    if warnings:
        with st.expander(f"{counted(len(warnings), 'note')} on the data", icon=":material/info:"):
            notice(*warnings, kind="warning")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
