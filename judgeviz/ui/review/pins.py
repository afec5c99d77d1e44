"""The study's pins, in the order in which they are presented."""

from collections.abc import Callable

import streamlit as st

from judgeviz.charts.snapshot import restore
from judgeviz.errors import InputError
from judgeviz.study.review import Pin, Review
from judgeviz.ui import html, navigation, plots, studies
from judgeviz.ui.pinning import say_where_it_is_kept, title_and_note
from judgeviz.ui.studies import ListedStudy

_PINS_A_PAGE = 8
_REFUSED = "review_change_refused"


def show_pins(listed: ListedStudy, review: Review) -> None:
    if why := st.session_state.pop(_REFUSED, None):
        html.notice(why, kind="warning")
    if not review.pins:
        html.notice(
            'Press "Pin" under any chart, table or item. The pin keeps it as it is then, with what '
            "the page said of it and your note."
        )
        return
    say_where_it_is_kept(listed)
    for place, pin in html.one_page(list(enumerate(review.pins)), _PINS_A_PAGE, "pins"):
        with st.container(border=True, key=f"pin_card_{pin.id}"):
            with st.container(horizontal=True):
                link = navigation.link_to(pin.page, pin.settings | {"study": [listed.label]})
                live = not listed.unsaved and navigation.page_file(pin.page).exists()
                html.show("pin", pin=pin, number=place + 1, link=link if live else "")
                _show_buttons(listed, pin, place == 0, place == len(review.pins) - 1)
            try:
                if pin.is_chart:
                    plots.pinned_chart(restore(pin.figure), pin.title)
            except InputError as damaged:
                html.notice(str(damaged), kind="error")
            html.show("pinned", pin=pin)


def _show_buttons(listed: ListedStudy, pin: Pin, first: bool, last: bool) -> None:
    def change(how: Callable[[Review], Review]) -> None:
        try:
            studies.change_review(listed, how)
        except (InputError, OSError) as why:
            st.session_state[_REFUSED] = str(why)

    with st.container(horizontal=True, width="content", gap="xsmall"):
        for title, icon, places, at_end in (("Up", "up", -1, first), ("Down", "down", 1, last)):
            st.button(
                title,
                icon=f":material/arrow_{icon}ward:",
                size="medium",
                key=f"{icon}_{pin.id}",
                disabled=at_end,
                on_click=change,
                args=[lambda review, places=places: review.moved(pin, places)],
            )
        if st.button("Edit", size="medium", key=f"edit_{pin.id}"):
            _edit(listed, pin)
        with st.popover("Remove", size="medium", key=f"remove_{pin.id}"):
            # A callback holds the pin as it was on the screen, not as it is on the next run.
            st.button(
                "Remove it for everyone",
                type="primary",
                key=f"unpin_{pin.id}",
                on_click=change,
                args=[lambda review: review.unpinned(pin)],
            )


@st.dialog("Edit the pin", width="medium")
def _edit(listed: ListedStudy, seen: Pin) -> None:
    with st.form("edit_pin", border=False):
        title, note = title_and_note(seen.title, seen.note, seen.id)
        saved = st.form_submit_button("Save", type="primary")
    if saved:
        change_and_close(listed, lambda review: review.edited(seen, title, note))


def change_and_close(
    listed: ListedStudy, change: Callable[[Review], Review], from_elsewhere: bool = False
) -> None:
    """The dialog stays open, with what was typed, if the change is refused."""
    try:
        studies.change_review(listed, change)
    except (InputError, OSError) as why:
        html.notice(str(why), kind="error")
    else:
        if from_elsewhere:
            st.switch_page(navigation.page_file("review"))
        st.rerun()
