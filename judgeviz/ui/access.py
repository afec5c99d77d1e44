"""Who may see the dashboard. Every page passes through here, however it was reached."""

from collections.abc import Mapping

import streamlit as st
from streamlit.errors import StreamlitAuthError, StreamlitSecretNotFoundError

from judgeviz import serving
from judgeviz.ui import html
from judgeviz.ui.scripts import run_script


def has_sign_in() -> bool:
    try:
        return "auth" in st.secrets
    except StreamlitSecretNotFoundError:
        return False


def serves_a_team() -> bool:
    return has_sign_in() or not serving.is_loopback(st.get_option("server.address"))


def signed_in_as() -> str:
    return str(st.user.get("name") or st.user.get("email") or "")


def require_access() -> None:
    if has_sign_in():
        if not st.user.get("is_logged_in"):
            _offer_sign_in()
            st.stop()
        run_script("return_to_link")
    elif serves_a_team() and not serving.declared_open():
        html.notice(
            f"{serving.NEEDS_SIGN_IN} With streamlit run, set {serving.OPEN_VARIABLE}=1 instead.",
            kind="error",
        )
        st.stop()


def _offer_sign_in() -> None:
    html.lead("Sign in to see this workspace.")
    # Streamlit comes back from the provider to the first page, with no settings.
    run_script("remember_link")
    auth = st.secrets["auth"]
    named = [name for name, own in auth.items() if isinstance(own, Mapping) and "client_id" in own]
    for provider in [None] * ("client_id" in auth or not named) + named:
        if st.button(f"Sign in with {provider}" if provider else "Sign in", type="primary"):
            try:
                st.login(provider)
            except StreamlitAuthError as why:
                html.notice(f"Sign-in is not set up: {why}", kind="error")
