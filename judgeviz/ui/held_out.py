"""Keeping the held-out items out of sight, on every page, while a prompt is being improved."""

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.arrays import Bools, Ints
from judgeviz.study.held_out import out_of_sight
from judgeviz.ui import browser, html
from judgeviz.ui.view import View


def set_hidden(view: View, is_hidden: bool) -> None:
    """For this study, in every tab of this browser."""
    browser.kept()[_key(view)] = is_hidden


def hidden_items(view: View) -> pd.Index:
    """The ids of the items that no page may quote now.

    They are hidden from whoever has opened the editor, and from everyone between a search and the
    team's next decision.
    """
    review = view.listed.review() if view.listed.key else view.whole.review
    if browser.kept().get(_key(view), review.is_searching):
        return view.whole.items.index[out_of_sight(view.whole)]
    return pd.Index([], dtype="str")


def may_quote(view: View, ids: pd.Index, key: str) -> Bools:
    """Which of a list's items may be shown. If any may not, the page says so here."""
    is_hidden = np.asarray(ids.isin(hidden_items(view)))
    if is_hidden.any():
        hidden = view.whole.responses.count(view.whole.items.index.isin(ids[is_hidden]))
        with st.container(horizontal=True, vertical_alignment="center"):
            html.caption(
                f"This list leaves out {html.counted(hidden, 'item')} held out to test "
                "the prompt that is being improved."
            )
            st.button(
                "Show held-out items",
                f"held_out_{key}",
                "If you read them and then edit the prompt, its test will flatter it.",
                on_click=set_hidden,
                args=(view, False),
                type="tertiary",
            )
    return ~is_hidden


def quotable(view: View, items: Ints, key: str) -> Ints:
    """As `may_quote`, for places in the view's study."""
    return items[may_quote(view, view.study.items.index[items], key)]


def _key(view: View) -> str:
    return f"hides the held-out items of {view.listed.label}"
