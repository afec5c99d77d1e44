"""Text on the page. Escaping templates, never Markdown, keep users' text as text."""

import mimetypes
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.errors import StreamlitDuplicateElementKey

from judgeviz.markup import asset, render
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted
from judgeviz.progress import reported_to
from judgeviz.report.spreadsheet import spreadsheet
from judgeviz.results import digest
from judgeviz.stats.resampling import Estimate
from judgeviz.storage.files import file_stem

T = TypeVar("T")
_SAID = "said_on_page"


@dataclass(frozen=True)
class Tile:
    title: str
    value: str
    note: str = ""
    help: str = ""
    fault: bool = False

    @classmethod
    def of_metric(cls, name: str, estimate: Estimate) -> "Tile":
        metric = METRICS[name]
        return cls(metric.title, metric.text(estimate), metric.interval(estimate), metric.help)


@dataclass
class Said:
    """The page's words so far, which a pin takes along. By its key, an exhibit has the section that
    it stands in, if any, and the first caption under it. `judge` is the one that is picked."""

    lead: str = ""
    judge: str = ""
    section: tuple[str, str] | None = None
    last: str | None = None
    sections: dict[str, tuple[str, str] | None] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)

    def verdict_on(self, key: str) -> str:
        section = self.sections.get(key)
        return section[1] if section else self.lead


def said(anew: bool = False) -> Said:
    if anew or _SAID not in st.session_state:
        st.session_state[_SAID] = Said()
    return st.session_state[_SAID]


def show(template: str, **values: Any) -> None:
    st.html(render(template, **values))


def lead(title: str, note: str = "") -> None:
    """The page's answer."""
    said().lead, said().section = f"{title} {note}".strip(), None
    show("section", title=title, note=note, lead=True)


def section(title: str, note: str = "") -> None:
    said().section, said().last = (title, note), None
    show("section", title=title, note=note, lead=False)


def caption(text: str, gold: str = "") -> None:
    if last := said().last:
        said().captions[last], said().last = f"{gold} {text}".strip(), None
    show("caption", text=text, gold=gold)


def notice(*messages: str, kind: Literal["info", "success", "warning", "error"] = "info") -> None:
    if messages:
        show("notice", messages=messages, kind=kind)


def tiles(figures: Sequence[Tile]) -> None:
    show("tiles", tiles=figures)


def table(
    frame: pd.DataFrame,
    most_characters: int = 1500,
    whole: Callable[[], pd.DataFrame] | None = None,
    tools: Callable[[pd.DataFrame, str], None] | None = None,
) -> None:
    """Where `frame` is one page of a table, `whole` makes all of it for the download. `tools` draws
    more of them, given the cells as text and a key."""
    name = file_stem(" ".join(map(str, frame.columns[:3])))
    texts = frame.astype("str").fillna("")
    if whole is None and len(texts):
        texts = texts.loc[:, (texts != "").any().to_numpy()]
    rows = texts.itertuples(index=False)
    container, key = framed(f"table_{name}")
    with container:
        show("table", titles=list(texts.columns), rows=rows, most=most_characters)
        with toolbar(key):
            if tools and len(texts):
                tools(texts, key)
            csv_button(whole or (lambda: frame), name, key)


def download(label: str, name: str, make: Callable[[], str | bytes], **look: Any) -> None:
    """The file is made when the button is pressed."""
    kind, _ = mimetypes.guess_type(name)
    st.download_button(
        label, make, name, kind, icon=":material/download:", on_click="ignore", **look
    )


def download_table(label: str, name: str, make: Callable[[], pd.DataFrame], **look: Any) -> None:
    download(label, f"{name}.csv", lambda: spreadsheet(make()), **look)


def csv_button(make: Callable[[], pd.DataFrame], name: str, key: str) -> None:
    download_table("CSV", name, make, key=f"csv_{key}", type="tertiary", size="small")


def framed(name: str) -> tuple[DeltaGenerator, str]:
    """A container for a chart or a table and its toolbar, and a key that no twin of it has."""
    number = 0
    while True:
        with suppress(StreamlitDuplicateElementKey):
            return st.container(key=f"jv_{name}_{number}", gap=None), f"{name}_{number}"
        number += 1


def toolbar(key: str) -> DeltaGenerator:
    said().sections[key], said().last = said().section, key
    return st.container(
        key=f"jv_tools_{key}",
        horizontal=True,
        horizontal_alignment="right",
        vertical_alignment="center",
    )


def one_page(rows: Sequence[T], size: int, key: str) -> Sequence[T]:
    """The rows of the chosen page, under a pager if there is more than one."""
    if len(rows) <= size:
        return rows
    page = st.pagination(-(-len(rows) // size), key=f"{key}_page_{len(rows)}", bind="query-params")
    return rows[(page - 1) * size : page * size]


def data_notes(warnings: Sequence[str]) -> None:
    if warnings:
        with st.expander(f"{counted(len(warnings), 'note')} on the data", icon=":material/info:"):
            notice(*warnings, kind="warning")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def literal(text: str) -> str:
    """For a widget's label, which is Markdown."""
    return re.sub(r"[\\`*_\[\]<>#$:~|&!@]|^[-+]|(?<=-)-|\.(?=\s|[a-z])", r"\\\g<0>", text)


def run_script(name: str, again: str = "") -> None:
    """The little that only the browser can do. No user's text ever goes into a script. It runs
    anew whenever `again` changes."""
    source = f"{asset(f'{name}.js')}// {digest(again).hex()}"
    st.html(f'<script class="jv-script">{source}</script>', unsafe_allow_javascript=True)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Nothing is drawn until the work reports a step, and nothing is left when it ends."""
    place = st.empty()

    def draw(step: str, share: float) -> None:
        with place.container(gap="xsmall"):
            caption(step)  # It may name a file, and the bar's own text is Markdown.
            st.progress(share)

    try:
        with reported_to(draw):
            yield
    finally:
        place.empty()
