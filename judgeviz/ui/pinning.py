"""The button under a chart, a table or an item that pins it to the study's review."""

import secrets
from collections.abc import Callable
from typing import Any, TypeAlias

import plotly.graph_objects as go
import streamlit as st

from judgeviz.charts import theme
from judgeviz.charts.snapshot import snapshot
from judgeviz.errors import InputError
from judgeviz.results import digest
from judgeviz.study.review import Pin, PinnedTable, ReadItem
from judgeviz.ui import html, navigation, studies
from judgeviz.ui.access import signed_in_as
from judgeviz.ui.studies import ListedStudy

_LONGEST_TITLE, LONGEST_NOTE = 300, 5000
_JUST_SAVED = "saved_by_pinning"
_FORM_PIXELS = 340

Words = str | Callable[[], str]
Exhibit: TypeAlias = go.Figure | PinnedTable | ReadItem


@st.fragment
def offer_pin(
    exhibit: Exhibit, description: str, key: str, verdict: Words = "", judge: str = ""
) -> None:
    """Without a `verdict` of its own, it takes that of its section or its page."""
    state, draft = st.session_state, f"draft_of_{key}"

    def close() -> None:
        state[f"pin_{key}"], state[f"closing_{key}"] = False, True

    popover = st.popover(
        "Pin",
        icon=":material/keep:",
        type="tertiary",
        size="small",
        key=f"pin_{key}",
        on_change="rerun",
    )
    if state.pop(_JUST_SAVED, False):
        st.toast("Saved to the workspace, and pinned on its Review page.", icon=":material/keep:")
    # The form is drawn on the run that closes it too, since that run takes its text.
    if not (state.pop(f"closing_{key}", False) or popover.open):
        popover.space(_FORM_PIXELS)  # So that it opens on the side where the form will fit.
        return
    # A draft keeps its id until it is pinned, so what was typed outlasts a click outside the box.
    # The button is the draft's too, so a second click cannot pin the next draft.
    pin_id = state.setdefault(draft, secrets.token_hex(8))
    try:
        listed = studies.open_now().reviewed_in()
        with popover, st.container(width=380):
            title, note = title_and_note(description, "", pin_id, persist_state="session")
            say_where_it_is_kept(listed)
            label = "Pin it" if listed.key else "Save the study and pin it"
            if not st.button(label, type="primary", on_click=close, key=f"pin_it_{pin_id}"):
                return
        page, settings = navigation.here()
        pin = Pin(
            id=pin_id,
            title=title,
            judge=judge,
            note=note,
            verdict=(verdict() if callable(verdict) else verdict) or html.said().verdict_on(key),
            caption=html.said().captions.get(key, ""),
            page=page,
            settings=settings,
            author=signed_in_as(),
            **_stored(exhibit),
        )
        studies.change_review(listed, lambda review: review.pinned(pin))
        del state[draft]
    except (InputError, OSError) as why:
        html.notice(str(why), kind="error")
        return
    if not listed.key:
        state[_JUST_SAVED] = True
        st.rerun()
    st.toast("Pinned on the Review page.", icon=":material/keep:")


def _stored(exhibit: Exhibit) -> dict[str, Any]:
    if isinstance(exhibit, PinnedTable | ReadItem):
        return {"table" if isinstance(exhibit, PinnedTable) else "item": exhibit}
    shows_gold = any(exhibit.select_traces({"fillcolor": theme.GOLD_FILL}))
    return {"figure": snapshot(exhibit), "shows_gold": shows_gold}


def title_and_note(title: str, note: str, key: str, **kept: Any) -> tuple[str, str]:
    # A box keeps what it first held for as long as its key lasts, and a colleague's edit would be
    # saved over with that. So other text gets another key.
    key = f"{key}_{digest(title, note).hex()[:12]}"
    typed = st.text_input(
        "Title", title, max_chars=max(_LONGEST_TITLE, len(title)), key=f"title_{key}", **kept
    )
    note = st.text_area(
        "Note",
        note,
        max_chars=max(LONGEST_NOTE, len(note)),
        placeholder="What should the team see here?",
        key=f"note_{key}",
        **kept,
    )
    return typed.strip() or title, note.strip()


def say_where_it_is_kept(listed: ListedStudy) -> None:
    if not listed.reviewed_in().key:
        html.caption(
            f"A review is kept with its study, so {'this one' if listed.unsaved else 'a copy'} "
            "goes to the workspace, where all who use this dashboard can open it."
        )
