"""What every page has around it: the look, sign-in, the study and the filters."""

from pathlib import Path

import streamlit as st

from judgeviz.errors import InputError
from judgeviz.ui import html
from judgeviz.ui.access import require_access
from judgeviz.ui.navigation import current_page
from judgeviz.ui.view import choose_view

_ASSETS = Path(__file__).with_name("assets")


def run_current_page() -> None:
    icon = str(_ASSETS / "icon.svg")
    st.set_page_config(page_icon=icon, layout="wide", initial_sidebar_state=296)
    st.logo(str(_ASSETS / "logo.svg"), icon_image=icon, size="large")
    st.html(_ASSETS / "style.css")
    page = current_page()
    st.set_page_config(page_title=f"{page.title} \u00b7 judgeviz")
    require_access()
    try:
        # Drawn here, since a widget that a page draws loses its place in the URL with the page.
        choose_view()
        page.run()
    except (InputError, OSError) as why:
        html.notice(str(why), kind="error")
