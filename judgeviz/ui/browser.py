"""What belongs to one browser and to nobody else, and outlasts a reload: its uploads."""

import secrets
import threading
from collections.abc import MutableMapping
from typing import Any

import cachetools
import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judgeviz.storage.private import PrivateFiles
from judgeviz.storage.workspace import Workspace

_COOKIE, _KEPT, _TOKEN_BYTES = "judgeviz_browser", "kept_for_browser", 32
_TAB = "tab_token"
_MOST_BROWSERS, _IDLE_SECONDS = 100, 12 * 3600

_kept: MutableMapping[object, dict[str, Any]] = cachetools.TTLCache(_MOST_BROWSERS, _IDLE_SECONDS)
_turn = threading.Lock()


def kept() -> dict[str, Any]:
    """In the server's memory. Another person who signs in on this browser has their own."""
    in_tab: dict[str, Any] = st.session_state.setdefault(_KEPT, {})
    if (owner := _owner()) is None:
        return in_tab
    with _turn:
        st.session_state[_KEPT] = _kept[owner] = _kept.get(owner, in_tab)
    return st.session_state[_KEPT]


def private_files() -> PrivateFiles:
    """On the server's disk, so that they outlast a restart. Without a cookie they are the tab's."""
    owner = _owner() or st.session_state.setdefault(_TAB, secrets.token_urlsafe(_TOKEN_BYTES))
    return PrivateFiles.of(Workspace().folder, repr(owner))


def _owner() -> tuple[object, ...] | None:
    token = st.context.cookies.get(_COOKIE)
    if not isinstance(token, str) or len(token) < _TOKEN_BYTES:
        return None
    return token, st.user.get("iss"), st.user.get("sub")


class TellBrowsersApart:
    """Streamlit begins a new session at each reload, so the page comes with a cookie."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                secure = "; Secure" if scope["scheme"] == "https" else ""
                cookie = f"{_COOKIE}={secrets.token_urlsafe(_TOKEN_BYTES)}; Path=/; HttpOnly"
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", f"{cookie}; SameSite=Lax{secure}")
                headers["cache-control"] = "no-store"
            await send(message)

        asked = HTTPConnection(scope) if scope["type"] == "http" else None
        is_new = (
            asked
            and "text/html" in asked.headers.get("accept", "")
            and _COOKIE not in asked.cookies
        )
        await self._app(scope, receive, with_cookie if is_new else send)
