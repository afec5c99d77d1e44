"""What every page has around it: the look, sign-in, the study and the filters."""

import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from judgeviz.config import Role
from judgeviz.errors import InputError
from judgeviz.markup import ASSETS
from judgeviz.storage.result_cache import keep_results_on_disk
from judgeviz.ui import html
from judgeviz.ui.access import FilesNeedSignIn, check_list, refuse, require_access
from judgeviz.ui.browser import TellBrowsersApart
from judgeviz.ui.html import run_script
from judgeviz.ui.navigation import RATERS_PAGE, current_page, hide_navigation
from judgeviz.ui.view import choose_view

MIDDLEWARE = [Middleware(FilesNeedSignIn), Middleware(TellBrowsersApart)]


def check_before_serving() -> None:
    try:
        check_list()
    except InputError as why:
        print(f"judgeviz: {why}", file=sys.stderr)
        sys.exit(2)


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    if not st.get_option("server.headless"):  # Streamlit opens no tab for an `st.App`.
        address, port = st.get_option("server.address") or "localhost", st.get_option("server.port")
        host = "localhost" if address in ("0.0.0.0", "::") else address
        host = f"[{host}]" if ":" in host else host
        url = f"http://{host}:{port}/{st.get_option('server.baseUrlPath')}"
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    yield


def run_current_page() -> None:
    keep_results_on_disk()
    page = current_page()
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    st.html(ASSETS / "style.css")
    run_script("download_image")
    is_for_raters = page.url_path == RATERS_PAGE
    if require_access() == Role.RATER and not is_for_raters:
        refuse("This account is for rating.", "Open the link that the organiser sent you.")
    try:
        if is_for_raters:
            hide_navigation()
        else:
            # Drawn here, since a widget that a page draws loses its place in the URL with the page.
            choose_view()
        page.run()
    except (InputError, OSError) as why:
        html.notice(str(why), kind="error")
