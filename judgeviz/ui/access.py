"""Who may see the dashboard. Every page passes through here, however it was reached."""

import logging
import re
from collections.abc import Mapping
from typing import Any

import streamlit as st
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import config as streamlit_config
from streamlit.errors import StreamlitAuthError, StreamlitSecretNotFoundError

from judgeviz import serving
from judgeviz.config import config_path, load_config
from judgeviz.errors import InputError
from judgeviz.results import digest
from judgeviz.ui import html
from judgeviz.ui.html import run_script

_HOSTS_OPTION = "server.allowedHosts"
_LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "::1"]  # As in .streamlit/config.toml.
_FILES = re.compile(r"(?<!/static)/media/|/_stcore/upload_file/")
# What the provider said of each browser's user.
_admitted: dict[bytes, Mapping[str, Any]] = {}


def has_sign_in() -> bool:
    try:
        return "auth" in st.secrets
    except StreamlitSecretNotFoundError:
        return False


def serves_a_team() -> bool:
    return has_sign_in() or not serving.is_loopback(st.get_option("server.address"))


def allow_hosts() -> None:
    """Set the names that the dashboard answers to, unless the operator has listed others.

    A team comes by names that only the operator knows, and `require_access` guards it.
    """
    if list(st.get_option(_HOSTS_OPTION)) not in ([], _LOOPBACK_HOSTS):
        return
    shared = serves_a_team() or serving.declared_open()
    hosts = ["*"] if shared else [*_LOOPBACK_HOSTS, st.get_option("server.address")]

    def set_hosts() -> None:
        streamlit_config.set_option(_HOSTS_OPTION, hosts)

    set_hosts()
    # Streamlit forgets the option whenever one of its config files changes.
    streamlit_config.on_config_parsed(set_hosts, force_connect=True)


def signed_in_as() -> str:
    return str(st.user.get("name") or st.user.get("email") or "")


def check_list() -> None:
    """With a public provider, "signed in" means anyone at all."""
    access = load_config().access if has_sign_in() else None
    if access and not (access.emails or access.domains):
        raise InputError(
            "Sign-in is set up, and nobody is listed. Put who may come in under [access] in "
            f'{config_path()}, as in emails = ["name@example.org"] or domains = ["example.org"].'
        )


def require_access() -> None:
    if has_sign_in():
        if not st.user.get("is_logged_in"):
            _offer_sign_in()
            st.stop()
        if not _listed(claims := st.user.to_dict()):
            html.lead(
                f"{st.user.get('email') or 'This account'} may not use this workspace.",
                "Ask whoever runs it to list your verified address, or sign in with another.",
            )
            st.button("Sign out", on_click=st.logout, type="primary")
            st.stop()
        if browser := _browser(st.context.cookies):
            _admitted[browser] = claims
        run_script("return_to_link")
    elif serves_a_team() and not serving.declared_open():
        html.notice(
            f"{serving.NEEDS_SIGN_IN} With streamlit run, set {serving.OPEN_VARIABLE}=1 instead.",
            kind="error",
        )
        st.stop()


class FilesNeedSignIn:
    """Streamlit serves downloads and takes uploads outside any page. This passes those requests
    only from a browser that a page has let in, and that the list still admits."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and _FILES.search(scope["path"]) and has_sign_in():
            claims = _admitted.get(_browser(HTTPConnection(scope).cookies))
            if not (claims and _listed(claims)):
                answer = PlainTextResponse("Sign in to the dashboard first.", 403)
        await answer(scope, receive, send)


def _listed(claims: Mapping[str, Any]) -> bool:
    try:
        return load_config().access.admits(claims)
    except InputError as why:  # A config that cannot be read admits nobody, and tells nobody why.
        logging.getLogger(__name__).error(why)
        return False


def _browser(cookies: Mapping[str, str]) -> bytes:
    """A digest of Streamlit's signed identity cookie, which may come in several pieces."""
    pieces = sorted(pair for pair in cookies.items() if pair[0].startswith("_streamlit_user"))
    return digest(pieces) if pieces else b""


def _offer_sign_in() -> None:
    html.lead("Sign in to see this workspace.")
    # Streamlit comes back from the provider to the first page, with no settings.
    run_script("remember_link")
    auth = st.secrets["auth"]
    named = [
        name
        for name, section in auth.items()
        if isinstance(section, Mapping) and "client_id" in section
    ]
    for provider in [None] * ("client_id" in auth or not named) + named:
        if st.button(f"Sign in with {provider}" if provider else "Sign in", type="primary"):
            try:
                st.login(provider)
            except StreamlitAuthError as why:
                html.notice(f"Sign-in is not set up: {why}", kind="error")
