"""The pages."""

from functools import partial
from pathlib import Path

import streamlit as st

from judgeviz import resources

ASSETS = Path(__file__).with_name("assets")
_ICONS = {
    "overview": ":material/gavel:",
    "distributions": ":material/bar_chart:",
    "ranges": ":material/straighten:",
    "reliability": ":material/repeat:",
    "noise": ":material/graphic_eq:",
    "fix": ":material/tune:",
    "rerun": ":material/replay:",
    "data": ":material/database:",
    "review": ":material/co_present:",
}
_NAVIGATED = "navigated"


def current_page() -> st.Page:
    st.session_state[_NAVIGATED] = True
    # First, or the browser fetches the page's Material icon from Google as its favicon.
    configure = partial(
        st.set_page_config,
        page_icon=str(ASSETS / "icon.svg"),
        layout="wide",
        initial_sidebar_state=296,
    )
    configure()
    home, *others = (
        st.Page(
            page_file(name),
            title=name.title(),
            icon=icon,
            url_path="home" if name == "overview" else name,
            default=name == "overview",
        )
        for name, icon in _ICONS.items()
        if page_file(name).exists()
    )
    # The default page lives at /, and people also type its name.
    by_name = st.Page(
        lambda: st.switch_page(home), title="Overview", url_path="overview", visibility="hidden"
    )
    page = st.navigation([home, *others, by_name], position="top")
    configure(page_title=f"{page.title} \u00b7 judgeviz")
    return page


def enter_through_app() -> None:
    """A server that has just started runs a deep link's page without app.py, until
    `st.navigation` has been called once. Call it, and start again."""
    if _NAVIGATED not in st.session_state:
        current_page()
        st.rerun()


def page_file(name: str) -> Path:
    return resources.PAGES / f"{name}.py"
