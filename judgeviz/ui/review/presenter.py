"""The pins one at a time, in large type and with no controls. `slide` in the URL says which."""

from dataclasses import replace

import streamlit as st

from judgeviz.charts.phone import for_phone
from judgeviz.charts.snapshot import in_parts, restore
from judgeviz.charts.theme import FONT_SIZE
from judgeviz.errors import InputError
from judgeviz.markup import ASSETS, asset
from judgeviz.study.review import Pin, Review
from judgeviz.ui import html, plots
from judgeviz.ui.html import run_script

_SLIDE, _WINDOW = "slide", "jv_window"
_CHART_PIXELS, _LARGE_TYPE = 450, 1.3
_TABLE_LINES, _LINE_LENGTH = 11, 70
# Presentation remotes send the page keys.
_KEYS = {"Left": -1, "Right": 1, "PageUp": -1, "PageDown": 1}


def presenting(review: Review) -> bool:
    return _SLIDE in st.query_params and bool(review.pins or review.conclusions)


def offer_to_present(review: Review) -> None:
    st.button(
        "Present",
        icon=":material/co_present:",
        type="primary",
        disabled=not (review.pins or review.conclusions),
        on_click=_go_to,
        args=[1],
    )


def present(review: Review) -> None:
    parts = [part for pin in review.pins for part in _parts(pin)]
    asked, last = st.query_params[_SLIDE][:6], len(parts) + bool(review.conclusions)
    slide = min(max(int(asked), 1), last) if asked.isdecimal() else 1
    st.html(ASSETS / "presenter.css")
    run_script("scroll_slide")
    on_phone = _on_phone()
    with st.container(key="slide"):
        if (place := slide - bool(review.conclusions)) > 0:
            _show_pin(parts[place - 1], slide, on_phone)
        else:
            html.show("conclusion", conclusions=review.conclusions[-1:])
    with st.container(key="slide_keys", horizontal=True, vertical_alignment="center"):
        html.caption(f"{slide} of {last}")
        for key, step in _KEYS.items():
            st.button(
                "Next" if step > 0 else "Back",
                key=f"slide_{key}",
                type="tertiary",
                shortcut=key,
                on_click=_go_to,
                args=[min(max(slide + step, 1), last)],
            )
        st.button(
            "Leave",
            type="tertiary",
            shortcut="Esc",
            on_click=_leave,
        )


def _on_phone() -> bool:
    known = bool(st.session_state.get(_WINDOW, {}).get("narrow"))
    window = st.components.v2.component("window", js=asset("narrow.js"))
    window(key=_WINDOW, data=known, on_narrow_change=lambda: None)
    return known


def _show_pin(pin: Pin, slide: int, on_phone: bool) -> None:
    html.show("pin", pin=pin)
    try:
        if pin.is_chart and on_phone:
            for at, part in enumerate(for_phone(restore(pin.figure))):
                plots.bare_chart(part, pin.title, f"slide_{slide}_{pin.id}_{at}", scrolls=False)
        elif pin.is_chart:
            figure, size = restore(pin.figure, _LARGE_TYPE), FONT_SIZE * _LARGE_TYPE
            figure.update_xaxes(title_font_size=size).update_yaxes(title_font_size=size)
            with st.container(key="slide_chart", height=_CHART_PIXELS, border=False):
                plots.bare_chart(figure, pin.title, f"slide_{slide}_{pin.id}", "stretch")
    except InputError as damaged:
        html.notice(str(damaged), kind="error")
    html.show("pinned", pin=pin)


def _parts(pin: Pin) -> list[Pin]:
    """What is too tall for one slide goes on several."""
    parts: list[dict[str, object]] = [{}]
    if table := pin.table:
        longest = max((len(cell) for row in table.rows for cell in row), default=0)
        size = max(_TABLE_LINES // (1 + longest // _LINE_LENGTH), 1)
        starts = range(0, len(table.rows) or 1, size)
        parts = [{"table": replace(table, rows=table.rows[at : at + size])} for at in starts]
    elif pin.is_chart:
        parts = [{"figure": figure} for figure in in_parts(pin.figure, _CHART_PIXELS)]
    if len(parts) > 1:
        parts = [p | {"title": f"{pin.title} ({n}/{len(parts)})"} for n, p in enumerate(parts, 1)]
    return [pin.model_copy(update=part) for part in parts]


def _go_to(slide: int) -> None:
    st.query_params[_SLIDE] = str(slide)


def _leave() -> None:
    st.query_params.pop(_SLIDE, None)
