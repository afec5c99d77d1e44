"""One item at a time, with one key for each of its criteria."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import streamlit as st

from judgeviz.errors import InputError
from judgeviz.labelling.queue import LabelQueue, RatingStep
from judgeviz.labelling.ratings import GivenRating
from judgeviz.labelling.shown import shown_columns
from judgeviz.results import digest
from judgeviz.ui import html
from judgeviz.ui.label.controls import offer_levels, offer_other_name, rater_name, show_item
from judgeviz.ui.studies import ListedStudy

_MOST_QUEUES = 24


@dataclass
class _RatingTab:
    """One rater's tab. `back` counts steps into their own ratings, and `drafts` has the notes that
    they left unsaved to go back."""

    rater: str
    back: int = 0
    drafts: dict[RatingStep, str] = field(default_factory=dict)
    error: str = ""


def show_rating(listed: ListedStudy, among: pd.Index | None) -> None:
    """Of a saved study. `among` keeps the queue to some of its items."""
    assert listed.folder is not None
    if not (name := rater_name()):
        return
    queue = _queue(listed.folder.path, listed)
    rater = queue.known_as(name)
    scope = digest(listed.key, rater).hex()[:8]
    _rate(queue, st.session_state.setdefault(f"rating_{scope}", _RatingTab(rater)), scope, among)
    offer_other_name(rater)


@st.cache_resource(max_entries=_MOST_QUEUES, show_spinner=False)
def _queue(path: Path, _listed: ListedStudy) -> LabelQueue:
    assert _listed.folder is not None
    return LabelQueue(_listed.folder, _listed.latest)


@st.fragment
def _rate(queue: LabelQueue, tab: _RatingTab, scope: str, among: pd.Index | None) -> None:
    """A fragment, so that a rating does not read the study again."""
    try:
        queue.catch_up()
    except InputError as why:
        html.notice(str(why), kind="error")
        return
    mine = queue.of(tab.rater)
    step = list(mine)[-tab.back] if 0 < tab.back <= len(mine) else queue.next_for(tab.rater, among)
    saved = html.counted(sum(rating.score is not None for rating in mine.values()), "rating")
    done = f"You have saved {saved}. {queue.labelled:,} of {len(queue.ids):,} items have one."
    if step is None:
        html.notice(*filter(None, [tab.error]), kind="error")
        html.lead("There is nothing left for you to rate.", done)
        st.button("Back", shortcut="B", on_click=_go_back, args=[tab], disabled=not mine)
        return
    shown, place = shown_columns(queue.study), int(queue.ids.get_loc(step.item))
    swapped = shown.is_swapped(step.item, tab.rater)
    with st.container(key="jv_rated_item"):
        html.caption(done)
        show_item(queue.study, shown, step.item, place, swapped)
        html.run_script("rating", again=f"{scope} {place}")
    # Keys name the step, so that a key pressed twice never rates one that was not yet on show.
    key = f"{scope}_{digest(step.item, step.task.key, tab.back).hex()[:12]}"
    with st.container(key="jv_rating_bar", gap="xsmall"):
        _show_question(queue, step, key)
        _offer_rating(queue, tab, step, mine, key, swapped)
        html.notice(*filter(None, [tab.error]), kind="error")


def _show_question(queue: LabelQueue, step: RatingStep, key: str) -> None:
    task, tasks = step.task, queue.tasks
    title = f"Rate {task.key or 'this item'}"
    if task.is_pair:
        title = f"Which response is {task.sought}{f' in {task.key}' if task.key else ''}?"
    note = f"{tasks.index(task) + 1} of {len(tasks)}" if len(tasks) > 1 else ""
    html.show("question", step=key, title=title, note=note, rubric=task.rubric)


def _offer_rating(
    queue: LabelQueue,
    tab: _RatingTab,
    step: RatingStep,
    mine: dict[RatingStep, GivenRating],
    key: str,
    swapped: bool,
) -> None:
    earlier, note_key = mine.get(step), f"note_{key}"

    def record(score: float | None, keeps: bool = False) -> None:
        tab.drafts[step] = note = st.session_state[note_key].strip()
        try:
            if not (earlier and keeps):
                queue.record(tab.rater, step, score, note)
            elif note != earlier.note:
                queue.catch_up()  # The rating may have been corrected since it was shown.
                queue.record(tab.rater, step, queue.of(tab.rater).get(step, earlier).score, note)
        except (InputError, OSError) as why:
            tab.error = f"That rating was not saved. {why}"
        else:
            tab.back, tab.error = max(tab.back - 1, 0), ""
            del tab.drafts[step]

    def go_back() -> None:
        if note := st.session_state[note_key]:
            tab.drafts[step] = note
        _go_back(tab)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        offer_levels(step.task, key, record, swapped, earlier.score if earlier else None)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Keep" if earlier and earlier.score is not None else "Skip",
            shortcut="S",
            key=f"skip_{key}",
            on_click=lambda: record(None, keeps=True),
            type="tertiary",
        )
        is_first = tab.back >= len(mine)
        st.button("Back", shortcut="B", on_click=go_back, disabled=is_first, type="tertiary")
        # It is always there, since a box that closed would move the buttons in mid-click.
        st.container(key="jv_note").text_input(
            "Note",
            tab.drafts.get(step, earlier.note if earlier else ""),
            max_chars=2000,
            key=note_key,
            placeholder="Note (N)",
            label_visibility="collapsed",
        )


def _go_back(tab: _RatingTab) -> None:
    tab.back += 1
