"""Buttons inside the page's own HTML, such as a cell of a table."""

from collections.abc import Callable

import streamlit as st

from judgeviz.markup import asset

_KEY = "jv_clicks"


def listen(before_drawing: Callable[[str], None]) -> str:
    """The `data-click` of the element that was just clicked, or nothing.

    `before_drawing` hears it first, while the value of any widget can still be changed.
    """

    def hear() -> None:
        if clicked := st.session_state[_KEY].get("clicked"):
            before_drawing(str(clicked))

    listener = st.components.v2.component("clicks", js=asset("clicks.js"))
    return str(listener(key=_KEY, on_clicked_change=hear).get("clicked") or "")
