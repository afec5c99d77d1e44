"""A choice that lives in the URL."""

from collections.abc import Mapping
from typing import Any, TypeVar

import streamlit as st

Option = TypeVar("Option")

_CHOICES = "choices"


def keep_choices_for(study: str) -> None:
    """Choices follow the analyst from page to page, but not to another study."""
    if st.session_state.setdefault(_CHOICES, (study, {}))[0] != study:
        st.session_state[_CHOICES] = study, {}


def choose(label: str, offered: Mapping[str, Option], key: str, **look: Any) -> Option:
    """The first option is the default, and the URL leaves it out. So when another option comes
    first, a box that was never changed moves to it, as it would for whoever opens the link."""
    state, default = st.session_state, next(iter(offered))
    _, chosen = state[_CHOICES]
    if key in st.query_params:
        chosen[key] = st.query_params[key]
    elif state.get(key, default) not in (default, chosen.get(key)):
        state[key] = default
    return offered[st.selectbox(label, list(offered), key=key, bind="query-params", **look)]
