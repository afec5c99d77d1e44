"""Who may see the dashboard. Every page passes through here, however it was reached."""

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from judgeviz import serving
from judgeviz.ui import html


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
            html.lead("Sign in to see this workspace.")
            st.button("Sign in", type="primary", on_click=st.login)
            st.stop()
    elif serves_a_team() and not serving.declared_open():
        html.notice(
            f"{serving.NEEDS_SIGN_IN} With streamlit run, set {serving.OPEN_VARIABLE}=1 instead.",
            kind="error",
        )
        st.stop()
