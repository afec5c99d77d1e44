"""Who may see the dashboard. Every page passes through here, however it was reached."""

import logging
from collections.abc import Mapping
from typing import Any, NoReturn

import streamlit as st
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import config as streamlit_config
from streamlit.errors import StreamlitAuthError, StreamlitSecretNotFoundError
from streamlit.url_util import make_url_path

from judgeviz import serving
from judgeviz.config import Role, config_path, load_config
from judgeviz.errors import InputError
from judgeviz.results import digest
from judgeviz.ui import html
from judgeviz.ui.html import run_script
from judgeviz.ui.navigation import hide_navigation

_HOSTS_OPTION = "server.allowedHosts"
_LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "::1"]  # As in .streamlit/config.toml.
_FILE_ROUTES = ("media", "_stcore/upload_file")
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
    if access and not (access.emails or access.domains or access.viewers or access.raters):
        raise InputError(
            "Sign-in is set up, and nobody is listed. Put who may come in under [access] in "
            f'{config_path()}, as in emails = ["name@example.org"] or domains = ["example.org"].'
        )


def require_access() -> Role:
    """The visitor's role. Without sign-in, all who can reach the dashboard are editors."""
    if not has_sign_in():
        if serves_a_team() and not serving.declared_open():
            how = f"With streamlit run, set {serving.OPEN_VARIABLE}=1 instead."
            html.notice(f"{serving.NEEDS_SIGN_IN} {how}", kind="error")
            st.stop()
        return Role.EDITOR
    if not st.user.get("is_logged_in"):
        _offer_sign_in()
        st.stop()
    if (role := _role(claims := st.user.to_dict())) is None:
        refuse(
            f"{st.user.get('email') or 'This account'} may not use this workspace.",
            "Ask whoever runs it to list your verified address, or sign in with another.",
        )
    if browser := _browser(st.context.cookies):
        _admitted[browser] = claims
    run_script("return_to_link")
    return role


def refuse(title: str, remedy: str) -> NoReturn:
    hide_navigation()
    html.lead(title, remedy)
    st.button("Sign out", on_click=st.logout, type="primary")
    st.stop()


def is_editor() -> bool:
    return not has_sign_in() or _role(st.user.to_dict()) == Role.EDITOR


def require_editor() -> None:
    """Call it before anything that changes the workspace or calls a model."""
    if not is_editor():
        raise InputError(
            "This account can read the studies, but not change them or start a run. Ask whoever "
            "runs this dashboard."
        )


class FilesNeedSignIn:
    """Streamlit serves downloads and takes uploads outside any page. This passes those requests
    only from a browser that a page has let in, and whose user may still read the studies."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and _is_for_a_file(scope["path"]) and has_sign_in():
            claims = _admitted.get(_browser(HTTPConnection(scope).cookies), {})
            if _role(claims) not in (Role.VIEWER, Role.EDITOR):
                answer = PlainTextResponse("Sign in as someone who may read the studies.", 403)
        await answer(scope, receive, send)


def _is_for_a_file(path: str) -> bool:
    base = st.get_option("server.baseUrlPath")
    return path.startswith(tuple(make_url_path(base, route) for route in _FILE_ROUTES))


def _role(claims: Mapping[str, Any]) -> Role | None:
    try:
        return load_config().access.role_of(claims)
    except InputError as why:  # A config that cannot be read admits nobody, and tells nobody why.
        logging.getLogger(__name__).error(why)
        return None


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
