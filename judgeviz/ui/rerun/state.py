"""What the Rerun page's forms remember, and how other pages open them."""

from dataclasses import replace
from typing import Any

import streamlit as st

from judgeviz.errors import InputError
from judgeviz.judges.choices import Preset
from judgeviz.study.condition import Condition
from judgeviz.ui import html
from judgeviz.ui.navigation import page_file

CHECK, SETTINGS = "Check a judge", "Other settings"
SOURCE, THIS_STUDY = "rerun_source", "This study's"
_START, _PRESET, _STUDY, _STARTED = "rerun_start", "rerun_preset", "rerun_study", "rerun_started"
_FORM = "form_to_open"


class UnfinishedFormError(InputError):
    """Nothing is wrong yet."""


def say_why_not(why: InputError) -> None:
    html.notice(str(why), kind="info" if isinstance(why, UnfinishedFormError) else "error")


def kept(name: str) -> dict[str, Any]:
    return {"key": f"rerun_{name}", "persist_state": "session"}


def start_check(condition: Condition) -> None:
    """Go to the Rerun page, set up to check this condition's judge."""
    start_from(condition)
    st.session_state[_FORM] = CHECK
    st.switch_page(page_file("rerun"))


def start_from(condition: Condition, preset: Preset | None = None) -> None:
    """Reset the forms, so that the page opens on this condition's judge and a preset's settings."""
    _reset()
    st.session_state.update({_START: condition, _PRESET: preset, _FORM: SETTINGS})


def starting_condition() -> Condition | None:
    return st.session_state.get(_START)


def starting_preset() -> Preset:
    return st.session_state.get(_PRESET) or Preset()


def keep_form_for(study: str) -> None:
    """Another study gets a form of its own, unless a run has just made it from this one."""
    state = st.session_state
    if state.setdefault(_STUDY, study) != study and not state.get(_STARTED):
        _reset()
    if state.pop(_STARTED, False):
        state[SOURCE] = THIS_STUDY  # An upload's items are now in it.
    if form := state.pop(_FORM, None):
        state["part"] = form
    state[_STUDY] = study


def keep_form_after_start() -> None:
    """Its settings stay, and a preset's notice goes."""
    st.session_state[_STARTED] = True
    if preset := st.session_state.get(_PRESET):
        st.session_state[_PRESET] = replace(preset, purpose="")


def _reset() -> None:
    for key in [key for key in st.session_state if str(key).startswith("rerun_")]:
        del st.session_state[key]
