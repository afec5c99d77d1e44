"""The pages, and what all of them have around them."""

from pathlib import Path

import streamlit as st

from judgeviz import resources
from judgeviz.errors import InputError
from judgeviz.ui import html

_ASSETS = Path(__file__).with_name("assets")
_PAGES = {
    "overview": ":material/gavel:",
    "distributions": ":material/bar_chart:",
    "rerun": ":material/replay:",
    "data": ":material/database:",
}
_NAVIGATED = "navigated"


def run_current_page() -> None:
    st.set_page_config(
        page_icon=str(_ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=296
    )
    st.logo(str(_ASSETS / "logo.svg"), icon_image=str(_ASSETS / "icon.svg"), size="large")
    st.html(_ASSETS / "style.css")
    current = _navigation()
    st.set_page_config(page_title=f"{current.title} \u00b7 judgeviz")
    try:
        current.run()
    except (InputError, OSError) as why:
        html.notice(str(why), kind="error")


def enter_through_app() -> None:
    """A server that has just started runs a deep link's page without app.py, until
    `st.navigation` has been called once. Call it, and start again."""
    if _NAVIGATED not in st.session_state:
        _navigation()
        st.rerun()


def page_file(name: str) -> Path:
    return resources.PAGES / f"{name}.py"


def _navigation() -> st.Page:
    st.session_state[_NAVIGATED] = True
    pages = [
        st.Page(page_file(name), title=name.title(), icon=icon, default=name == "overview")
        for name, icon in _PAGES.items()
    ]
    return st.navigation(pages, position="top")
