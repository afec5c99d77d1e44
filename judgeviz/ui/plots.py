"""Charts, tables and items on the page, each with a way to pin it and to download it."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeviz.charts.phone import is_wide
from judgeviz.charts.snapshot import snapshot
from judgeviz.markup import render
from judgeviz.numerals import listed
from judgeviz.results import digest
from judgeviz.storage.files import file_stem
from judgeviz.study.review import PinnedTable, ReadItem
from judgeviz.ui import html
from judgeviz.ui.pinning import Words, offer_pin

_CONFIG = {"displayModeBar": False, "scrollZoom": False}
_SELECTED, _RESETS = "selected_point", "chart_resets"


def chart(figure: go.Figure, description: str, key: str | None = None, verdict: Words = "") -> None:
    with _framed(figure, description, verdict=verdict) as frame_key:
        bare_chart(figure, description, key or f"plot_{frame_key}")


def selectable_chart(figure: go.Figure, description: str, name: str) -> list[int] | None:
    """The `customdata` of the point that was just clicked, once."""
    key = f"{name}_{st.session_state.get(_RESETS, 0)}"

    def remember() -> None:
        points = [
            p["customdata"] for p in st.session_state[key].selection.points if "customdata" in p
        ]
        if points:
            st.session_state[f"{_SELECTED}_{name}"] = points[0]

    with _framed(figure, description), _room_for(figure, key):
        st.plotly_chart(
            figure,
            config=_CONFIG,
            alt=description,
            key=key,
            on_select=remember,
            selection_mode="points",
        )
    return st.session_state.pop(f"{_SELECTED}_{name}", None)


def pinned_chart(figure: go.Figure, description: str) -> None:
    with _framed(figure, description, pinnable=False) as key:
        bare_chart(figure, description, f"plot_{key}")


def table_as_chart(
    figure: go.Figure | None,
    description: str,
    exact: Callable[[], pd.DataFrame],
    name: str,
    verdict: str = "",
) -> None:
    """The tools under a chart that the page draws as a table. `figure` is its pin and image."""
    with html.toolbar(name):
        if figure:
            offer_pin(figure, description, name, verdict)
            _offer_image(description, json.dumps(snapshot(figure)))
        html.csv_button(exact, name, name)


def table(
    frame: pd.DataFrame,
    description: str = "",
    whole: Callable[[], pd.DataFrame] | None = None,
    quotes_items: bool = False,
    most_characters: int = 1500,
) -> None:
    """A pin keeps the rows on show. Without a description, it is named for its section."""
    section = html.said().section
    # A table of several judges names them itself.
    judge = "" if {"Judge", "Condition"} & set(frame.columns) else html.said().judge

    def pin(texts: pd.DataFrame, key: str) -> None:
        pinned = PinnedTable(list(map(str, texts)), texts.to_numpy().tolist(), quotes_items)
        title = description or (section[0] if section else listed(pinned.titles[:3]).capitalize())
        offer_pin(pinned, title, key, judge=judge)

    html.table(frame, most_characters, whole, pin)


def item(shown: ReadItem, description: str) -> None:
    frame, key = html.framed(f"item_{digest(shown.id).hex()[:12]}")
    with frame:
        html.show("reader", item=shown)
        with html.toolbar(key):
            offer_pin(shown, description, key, html.said().lead)


def bare_chart(
    figure: go.Figure,
    description: str,
    key: str,
    height: Literal["content", "stretch"] = "content",
    scrolls: bool = True,
) -> None:
    with _room_for(figure, key, height, scrolls):
        st.plotly_chart(figure, config=_CONFIG, alt=description, key=key, height=height)


def _room_for(
    figure: go.Figure,
    key: str,
    height: Literal["content", "stretch"] = "content",
    scrolls: bool = True,
) -> DeltaGenerator:
    """On a phone, a chart of several panels or long names keeps its width and scrolls sideways."""
    wide = scrolls and is_wide(figure)
    return st.container(key=f"jv_{'wide' if wide else 'narrow'}_{key}", height=height, border=False)


def clear_selections() -> None:
    """A chart under a new key has no selection, so that the same bar can be clicked again."""
    st.session_state[_RESETS] = st.session_state.get(_RESETS, 0) + 1


@contextmanager
def _framed(
    figure: go.Figure, description: str, pinnable: bool = True, verdict: Words = ""
) -> Iterator[str]:
    frame, key = html.framed(f"chart_{file_stem(description)}")
    with frame:
        yield key
        with html.toolbar(key):
            if pinnable:
                offer_pin(figure, description, key, verdict)
            _offer_image(description)


def _offer_image(description: str, figure: str = "") -> None:
    named = {"name": file_stem(description), "description": description, "figure": figure}
    st.html(render("image_button", **named), width="content")
