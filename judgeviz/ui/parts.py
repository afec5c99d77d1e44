"""What pages in several parts share: their controls, their tables, and what to do without data."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from typing import Literal, NamedTuple, NoReturn

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeviz.analysis.subjects import Topic, subjects
from judgeviz.analysis.takeaways import Takeaway, joined
from judgeviz.arrays import Ints
from judgeviz.charts.forest import forest
from judgeviz.charts.pictures import TITLES, Picture, picture
from judgeviz.judges.choices import preset_for
from judgeviz.numerals import counted
from judgeviz.study.condition import Condition
from judgeviz.tables import readable
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose, page_file
from judgeviz.ui.rerun.state import start_from
from judgeviz.ui.view import View

ROWS_A_PAGE = 40


class Needs(NamedTuple):
    """What a part needs, how to upload it, and the Rerun page's `preset` that would make it."""

    what: str
    upload: str
    preset: str


def show_chosen_part(
    view: View,
    parts: Mapping[str, Callable[[View], None]],
    waits: bool = True,
    idle: Collection[str] = (),
    advanced: Collection[str] = (),
) -> None:
    """Draw the chosen part alone, and name it in the URL.

    `idle` parts cannot apply to this study. Only a link that names one opens it, to say why.
    """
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


def choose_subject(
    view: View, able: Sequence[Condition], needs: Needs
) -> tuple[Condition, DeltaGenerator]:
    """The condition that a part is about, and the place above its selector for the part's answer.

    Those that are `able` to answer come first. Any other can be chosen or linked to: the page then
    says what that one lacks, and stops.
    """
    answer, offered = st.container(), {view.label(c): c for c in (*able, *view.ranked)}
    condition = next(iter(offered.values()))
    if len(offered) > 1:
        condition = choose("Condition", offered, "condition", width=460)
    if condition not in able:
        with answer:
            say_missing(view, condition, needs)
    return condition, answer


def say_missing(view: View, condition: Condition, needs: Needs) -> NoReturn:
    html.lead(needs.what, f"{view.label(condition)} does not have that yet. {needs.upload}")
    offer_experiment(needs.preset, condition)
    st.stop()


def say(answer: DeltaGenerator, takeaway: Takeaway) -> None:
    with answer:
        html.lead(takeaway.headline, takeaway.note)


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


def show_forest(
    view: View,
    table: pd.DataFrame,
    titles: Mapping[str, str],
    description: str,
    reference: float | None = None,
    x_range: tuple[float, float] | None = None,
) -> None:
    """A panel for each column of `titles`, and a row for each `label` with its `items`."""
    rows = one_page(table, next(iter(titles)))
    counts = zip(rows["label"], rows["items"], strict=True)
    rows = rows.assign(label=[f"{label} ({counted(items, 'item')})" for label, items in counts])
    plots.chart(forest(rows, titles, view.colours, reference, x_range), description)


def show_picture(view: View, topic: Topic, needs: Needs) -> Condition:
    """A published study's answer and its picture, for the chosen condition."""
    subject, answer = choose_subject(view, list(subjects(view.diagnosis, topic).values()), needs)
    drawn = picture(view.diagnosis, topic, subject)
    draw_picture(answer, drawn, f"{TITLES[topic]}, for {view.label(subject)}")
    if drawn.lacks:
        offer_experiment(needs.preset, subject, "Complete the picture", "secondary")
    return subject


def draw_picture(answer: DeltaGenerator, drawn: Picture, title: str) -> None:
    say(answer, Takeaway(drawn.headline, drawn.note))
    if drawn.figure:
        plots.chart(drawn.figure, title, verdict=joined(drawn.headline, drawn.note))
    html.caption(drawn.caption)
