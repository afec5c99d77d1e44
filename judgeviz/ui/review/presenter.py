"""The pins one at a time, in large type and with no controls. `slide` in the URL says which."""

import streamlit as st

from judgeviz.charts.snapshot import restore
from judgeviz.charts.theme import FONT_SIZE
from judgeviz.errors import InputError
from judgeviz.markup import ASSETS
from judgeviz.study.review import Pin, Review
from judgeviz.ui import html, plots
from judgeviz.ui.html import run_script

_SLIDE = "slide"
# A chart this tall is dense with text already, and keeps its size.
_TALL, _LARGE_TYPE = 620, 1.35
# Presentation remotes send the page keys.
_KEYS = {"Left": -1, "Right": 1, "PageUp": -1, "PageDown": 1}


def presenting(review: Review) -> bool:
    return _SLIDE in st.query_params and _slides(review) > 0


def offer_to_present(review: Review) -> None:
    st.button(
        "Present",
        icon=":material/co_present:",
        type="primary",
        disabled=not _slides(review),
        on_click=_go_to,
        args=[1],
    )


def present(review: Review) -> None:
    asked, last = st.query_params[_SLIDE][:6], _slides(review)
    slide = min(max(int(asked), 1), last) if asked.isdecimal() else 1
    facts = [f"{slide} of {last}"] + ["arrow keys step, and Esc leaves"] * (slide == 1)
    st.html(ASSETS / "presenter.css")
    run_script("scroll_slide")
    with st.container(key="slide"):
        if (place := slide - bool(review.conclusions)) > 0:
            scrolls = _show_pin(review.pins[place - 1])
            facts += ["the down arrow shows the rest"] * scrolls
        else:
            html.show("conclusion", conclusions=review.conclusions[-1:])
    with st.container(key="slide_keys", horizontal=True, vertical_alignment="center"):
        html.caption(" \u00b7 ".join(facts))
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


def _show_pin(pin: Pin) -> bool:
    """Whether the chart is too tall for a slide."""
    html.show("pin", pin=pin)
    try:
        figure = restore(pin.figure)
    except InputError as damaged:
        html.notice(str(damaged), kind="error")
        return False
    key = f"slide_{pin.id}"
    if figure.layout.height >= _TALL:
        plots.bare_chart(figure, pin.title, key)
        return True
    figure, size = restore(pin.figure, _LARGE_TYPE), FONT_SIZE * _LARGE_TYPE
    figure.update_xaxes(title_font_size=size).update_yaxes(title_font_size=size)
    with st.container(key="slide_chart", height=_TALL, border=False):
        plots.bare_chart(figure, pin.title, key, "stretch")
    return False


def _slides(review: Review) -> int:
    return len(review.pins) + bool(review.conclusions)


def _go_to(slide: int) -> None:
    st.query_params[_SLIDE] = str(slide)


def _leave() -> None:
    st.query_params.pop(_SLIDE, None)
