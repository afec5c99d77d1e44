"""What pages in several parts share: their controls, their tables, and what to do without data."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from typing import Literal, NoReturn

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.analysis.subjects import NEEDS, Topic, subjects
from judgeviz.arrays import Ints
from judgeviz.charts.pictures import TITLES, Picture, picture
from judgeviz.judges.choices import preset_for
from judgeviz.study.condition import Condition
from judgeviz.tables import readable
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose, page_file
from judgeviz.ui.rerun.form import start_from
from judgeviz.ui.view import View

ROWS_A_PAGE = 40


def show_chosen_part(
    view: View,
    parts: Mapping[str, Callable[[View], None]],
    waits: bool = True,
    idle: Collection[str] = (),
    advanced: Collection[str] = (),
) -> None:
    """Only the chosen part is computed, and the URL names it. `idle` parts cannot apply to this
    study, and are offered only to a link that names one, which is then told why."""
    linked = st.query_params.get("part")
    parts = {title: part for title, part in parts.items() if title not in idle or title == linked}
    parts = dict(sorted(parts.items(), key=lambda part: part[0] in idle))
    # Streamlit hands a key's value on to the next page, which would put it in that page's link.
    if st.session_state.get("part") not in parts:
        st.session_state.pop("part", None)
    title = st.segmented_control(
        "View",
        list(parts),
        default=next(iter(parts)),
        required=True,
        format_func=lambda title: f"Advanced: {title.lower()}" if title in advanced else title,
        key="part",
        bind="query-params",
        label_visibility="collapsed",
    )
    with st.spinner("Measuring", show_time=True) if waits else nullcontext():
        parts[title](view)


def choose_condition(view: View, among: Sequence[Condition] = ()) -> Condition:
    """The best ranked first."""
    offered = [c for c in view.ranked if not among or c in among]
    return choose("Condition", {view.label(c): c for c in offered}, "condition", width=400)


def say_missing(
    view: View, title: str, upload: str, preset: str, condition: Condition | None = None
) -> NoReturn:
    html.lead(title, upload)
    offer_experiment(preset, condition or view.ranked[0])
    st.stop()


def offer_experiment(
    preset: str,
    condition: Condition,
    label: str = "Set up the experiment",
    look: Literal["primary", "secondary"] = "primary",
) -> None:
    if st.button(label, type=look, icon=":material/science:", key=f"set_up_{preset}"):
        start_from(condition, preset_for(preset, condition))
        st.switch_page(page_file("rerun"))


def show_table(table: pd.DataFrame, columns: Sequence[str], key: str) -> None:
    show_pages(
        np.arange(len(table)),
        lambda rows: readable(table.take(rows), columns),
        ROWS_A_PAGE,
        key,
        quotes_items=False,
    )


def show_pages(
    rows: Ints, make: Callable[[Ints], pd.DataFrame], size: int, key: str, quotes_items: bool = True
) -> None:
    """A table that is made a page at a time, and whole for its download."""
    page = html.one_page(range(len(rows)), size, key)
    plots.table(make(rows[list(page)]), whole=lambda: make(rows), quotes_items=quotes_items)


def one_page(table: pd.DataFrame, key: str) -> pd.DataFrame:
    return table.iloc[list(html.one_page(range(len(table)), ROWS_A_PAGE, key))]


def show_picture(
    view: View, topic: Topic, upload: str, preset: str, key: str = "condition"
) -> Condition:
    """A study's answer and its picture, for the condition that is chosen."""
    if not (offered := subjects(view.diagnosis, topic)):
        say_missing(view, NEEDS[topic], upload, preset)
    answer, subject = st.container(), choose("Condition", offered, key, width=460)
    found = picture(view.diagnosis, topic, subject)
    with answer:
        html.lead(found.headline, found.note)
    name = next(name for name, condition in offered.items() if condition == subject)
    draw_picture(found, f"{TITLES[topic]}, for {name}")
    if found.lacks:
        offer_experiment(preset, subject, "Complete the picture", "secondary")
    return subject


def draw_picture(found: Picture, title: str) -> None:
    if found.figure:
        plots.chart(found.figure, title, verdict=f"{found.headline} {found.note}".strip())
    html.caption(found.caption)
