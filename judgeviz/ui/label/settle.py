"""Settling an item: on the Label page where raters differ, and on Errors where gold is in doubt."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from judgeviz.errors import InputError
from judgeviz.labelling.ratings import GivenRating, ratings_of
from judgeviz.labelling.settlements import disputed, settle, settled, settlement_of
from judgeviz.labelling.shown import shown_columns
from judgeviz.labelling.task import RatingTask, rating_task, with_repeats
from judgeviz.results import digest
from judgeviz.study.study import SETTLED_BY, Study
from judgeviz.ui import html
from judgeviz.ui.access import require_editor
from judgeviz.ui.label.controls import offer_levels, rater_name, show_item
from judgeviz.ui.label.setup import task_of
from judgeviz.ui.studies import ListedStudy
from judgeviz.ui.view import View

_ERROR, _LAST = "settling_error", "last_settled"


def show_disputes(view: View, among: pd.Index | None) -> None:
    study, task = view.study, task_of(view)
    among = None if among is None else with_repeats(study, among)
    unsettled, done = (
        [item for item in items if among is None or item in among]
        for items in (disputed(study, task), settled(study, task))
    )
    html.lead(
        f"The raters differ on {html.counted(len(unsettled), 'item')} that nobody has settled.",
        "Your rating becomes the item's gold. Theirs are kept, and still give their agreement.",
    )
    if not (unsettled or done) or not (author := rater_name()):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        shows_done = st.toggle("Show the settled items instead", key="settled")
        last = st.session_state.get(_LAST, "")
        if (mine := settlement_of(study, task, last)) and mine.rater == SETTLED_BY + author:
            undo = _settling(view.listed, task, last, author, mine)
            st.button("Undo my last", shortcut="B", on_click=undo, args=[None], type="tertiary")
    _show_error()
    for item in html.one_page(done if shows_done else unsettled, 1, "disputes"):
        place = int(study.items.index.get_loc(item))
        with st.container(key="jv_rated_item"):
            show_item(study, shown_columns(study), item, place)
            _show_ratings(study, task, item)
            html.run_script("rating", again=f"settling {place}")
        seen = settlement_of(study, task, item)
        record = _settling(view.listed, task, item, author, seen)
        with st.container(key="jv_rating_bar", horizontal=True, vertical_alignment="bottom"):
            offer_levels(task, f"settle_{place}", record, chosen=seen.score if seen else None)
            if seen:
                st.button("Withdraw it", key=f"withdraw_{place}", on_click=record, args=[None])


def offer_correction(listed: ListedStudy, criterion: str | None, item: str) -> None:
    """Under an item of a saved study. Its figures follow once the page is drawn again."""
    key = f"correct_{digest(listed.key, criterion, item).hex()[:12]}"
    box = st.expander("Correct this label", key=key, on_change="rerun")
    if not box.open:
        return
    study = listed.latest()
    task = rating_task(study, criterion)
    with box:
        _show_ratings(study, task, item)
        if not (author := rater_name(key)):
            return
        _show_error()
        seen = settlement_of(study, task, item)
        record = _settling(listed, task, item, author, seen)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            offer_levels(task, key, record, chosen=seen.score if seen else None, has_keys=False)
            if seen:
                st.button("Withdraw it", key=f"withdraw_{key}", on_click=record, args=[None])
        html.caption("The earlier ratings are kept. To undo a correction, use Label, under Settle.")


def _settling(
    listed: ListedStudy, task: RatingTask, item: str, author: str, seen: GivenRating | None
) -> Callable[[float | None], None]:
    assert listed.folder is not None
    write = partial(settle, listed.folder, task, item, author, seen)

    def record(score: float | None) -> None:
        try:
            require_editor()
            write(score)
        except (InputError, OSError) as why:
            st.session_state[_ERROR] = str(why)
        else:
            st.session_state[_LAST] = item

    return record


def _show_error() -> None:
    if error := st.session_state.pop(_ERROR, ""):
        html.notice(error, kind="error")


def _show_ratings(study: Study, task: RatingTask, item: str) -> None:
    for rating in ratings_of(study, task, item):
        if rating.score is not None:
            html.caption(f"{rating.rater}: {task.scale.name_of(rating.score)}. {rating.note}")
        elif not rating.settles:
            html.caption(f"{rating.rater} skipped it. {rating.note}")
    if task.is_pair:
        first, *_, second = task.scale.names
        html.caption(f'"{first}" chooses the first response, and "{second}" the second.')
