"""A choice that lives in the URL."""

from collections.abc import Mapping
from typing import Any, TypeVar

import streamlit as st

Option = TypeVar("Option")


def choose(label: str, offered: Mapping[str, Option], key: str, **look: Any) -> Option:
    """The first option is the default, and the URL leaves it out. So when another option comes
    first, a box that was never changed moves to it, as it would for whoever opens the link."""
    state, default, chosen = st.session_state, next(iter(offered)), f"chosen_{key}"
    if key in st.query_params:
        state[chosen] = st.query_params[key]
    elif state.get(key, default) not in (default, state.get(chosen)):
        state[key] = default
    return offered[st.selectbox(label, list(offered), key=key, bind="query-params", **look)]
