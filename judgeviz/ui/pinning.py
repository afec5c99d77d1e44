"""The button under a chart that pins it to the study's review."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from judgeviz.charts import theme
from judgeviz.charts.snapshot import snapshot
from judgeviz.errors import InputError
from judgeviz.results import digest
from judgeviz.study.review import Pin
from judgeviz.ui import html, navigation, studies
from judgeviz.ui.access import signed_in_as
from judgeviz.ui.studies import ListedStudy

_LONGEST_TITLE, LONGEST_NOTE = 300, 5000
_JUST_SAVED = "saved_by_pinning"
_FORM_PIXELS = 340

Note = str | Callable[[], str]


@st.fragment
def offer_pin(figure: go.Figure, description: str, key: str, said: Note = "") -> None:
    """`said` is what the page says of the chart. The note starts as that."""
    popover = st.popover(
        "Pin",
        icon=":material/keep:",
        type="tertiary",
        size="small",
        key=f"pin_{key}",
        on_change="rerun",
    )
    if st.session_state.pop(_JUST_SAVED, False):
        st.toast("Saved to the workspace, and pinned on its Review page.", icon=":material/keep:")
    # The form is drawn on the run that closes it too, since that run takes its text.
    if not (popover.open or st.session_state.pop(f"closing_{key}", False)):
        popover.space(_FORM_PIXELS)  # So that it opens on the side where the form will fit.
        return

    def close() -> None:
        st.session_state[f"pin_{key}"], st.session_state[f"closing_{key}"] = False, True

    try:
        listed = studies.open_now()
        with popover, st.form(f"pin_form_{key}", border=False, width=380):
            said = (said() if callable(said) else said) or st.session_state.get(html.LEAD, "")
            title, note = title_and_note(description, said, key)
            say_where_it_is_kept(listed)
            label = "Pin it" if listed.key else "Save the study and pin it"
            if not st.form_submit_button(label, type="primary", on_click=close):
                return
        page, settings = navigation.here()
        pin = Pin(
            title=title,
            note=note,
            page=page,
            settings=settings,
            figure=snapshot(figure),
            shows_gold=any(figure.select_traces({"fillcolor": theme.GOLD_FILL})),
            author=signed_in_as(),
        )
        studies.change_review(listed, lambda review: review.pinned(pin))
    except (InputError, OSError) as why:
        html.notice(str(why), kind="error")
        return
    if not listed.key:
        st.session_state[_JUST_SAVED] = True
        st.rerun()
    st.toast("Pinned on the Review page.", icon=":material/keep:")


def title_and_note(title: str, note: str, key: str) -> tuple[str, str]:
    # A box keeps what it first held for as long as its key lasts, and a colleague's edit would be
    # saved over with that. So other text gets another key.
    key = f"{key}_{digest(title, note).hex()[:12]}"
    typed = st.text_input(
        "Title", title, max_chars=max(_LONGEST_TITLE, len(title)), key=f"title_{key}"
    )
    note = st.text_area(
        "Note",
        note,
        max_chars=max(LONGEST_NOTE, len(note)),
        placeholder="What should the team see here?",
        key=f"note_{key}",
    )
    return typed.strip() or title, note.strip()


def say_where_it_is_kept(listed: ListedStudy) -> None:
    if not listed.key:
        html.caption(
            f"A review is kept with its study, so {'this one' if listed.unsaved else 'a copy'} "
            "goes to the workspace, where all who use this dashboard can open it."
        )
