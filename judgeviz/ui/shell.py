"""What every page has around it: the look, sign-in, the study and the filters."""

import streamlit as st

from judgeviz.errors import InputError
from judgeviz.markup import ASSETS
from judgeviz.ui import html
from judgeviz.ui.access import require_access
from judgeviz.ui.navigation import current_page
from judgeviz.ui.scripts import run_script
from judgeviz.ui.view import choose_view


def run_current_page() -> None:
    page = current_page()
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    st.html(ASSETS / "style.css")
    run_script("download_image")
    require_access()
    try:
        # Drawn here, since a widget that a page draws loses its place in the URL with the page.
        choose_view()
        page.run()
    except (InputError, OSError) as why:
        html.notice(str(why), kind="error")
