"""For whoever organises the labelling: which items, what raters see, the rubric and the link."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from judgeviz.labelling.queue import EVERY_SHARED
from judgeviz.labelling.sheet import blind_sheet, unlabelled, workbook
from judgeviz.labelling.shown import shown_columns
from judgeviz.labelling.task import RatingTask, rating_task
from judgeviz.numerals import some_of
from judgeviz.report.spreadsheet import spreadsheet
from judgeviz.results import digest
from judgeviz.stats.enough import FIRST_LABELS
from judgeviz.study.periods import periods_of
from judgeviz.study.study import Criterion, Study
from judgeviz.ui import html, narrowing, studies
from judgeviz.ui.label.controls import show_item
from judgeviz.ui.label.link import LATEST, latest_items, raters_link
from judgeviz.ui.label.rate import show_rating
from judgeviz.ui.view import View

_MOST_NAMED = 8


def task_of(view: View) -> RatingTask:
    """The criterion that is chosen in the sidebar."""
    return rating_task(view.study, view.conditions[0].criterion)


def choose_items(view: View) -> pd.Index | None:
    """Those of the sidebar's slice, and of the latest period if that is asked for. None for all."""
    study, among = view.study, None
    if periods := periods_of(study):
        label = f"Only the latest period ({html.literal(periods.names[-1])})"
        if st.toggle(label, key=LATEST, bind="query-params", help="To see if the judge changed."):
            among = latest_items(study)
    if (part := narrowing.sliced(study)) is not study:
        among = part.items.index if among is None else among.intersection(part.items.index)
        items = study.responses.count(study.items.index.isin(among))
        html.notice(
            f"This page and its sheets keep to the slice in the sidebar: "
            f"{html.counted(items, 'item')}. Its labels also count in the figures for all "
            "items, so label no more of it than you need."
        )
    return among


def require_saved_study(view: View, among: pd.Index | None) -> None:
    shown = shown_columns(view.study)
    if shown.doubt:
        html.lead("Choose what raters see, and check it in the preview.", shown.doubt)
    elif not shown.responses:
        remedy = "Choose it below" if shown.hidden else "Upload the scores with their texts"
        html.lead(
            "A rater needs the judged text, and no column is known to hold it.",
            f"{remedy}, or label a sheet.",
        )
    elif not view.listed.key:
        html.lead(
            "Ratings are kept with their study, so it goes to the workspace first.",
            "All who use this dashboard can then open it, and raters get a link of their own.",
        )
        if st.button("Save the study and start", type="primary", shortcut="Enter"):
            studies.in_workspace(view.listed)
            st.rerun()
    else:
        return
    _choose_columns(view)
    if not shown.doubt:
        _offer_sheet(view, among)
    st.stop()


def show_organisers_rating(view: View, among: pd.Index | None) -> None:
    hidden = shown_columns(view.study).hidden
    if hidden and view.study.shown_to_raters is None:
        named = some_of(hidden, _MOST_NAMED)
        html.caption(f"Raters do not see {named}. Confirm or change that under Set up.")
    show_rating(view.listed, among)


def show_setup(view: View, among: pd.Index | None) -> None:
    html.lead(
        "Send raters this link. It opens on rating, and shows nothing else.",
        "They get different items, in one random order whatever the slice, so the figures hold "
        f"whenever you stop. One item in {EVERY_SHARED} goes to two raters.",
    )
    st.code(raters_link(view.listed, bool(st.session_state.get(LATEST))), language=None)
    _choose_columns(view)
    _edit_rubric(view, task_of(view))
    _offer_sheet(view, among)


def _choose_columns(view: View) -> None:
    study, shown = view.study, shown_columns(view.study)
    now = [*shown.context, *shown.responses]
    if not (now or shown.hidden):
        return
    html.section(
        "What raters see",
        "Add whatever they need to judge an item. Leave out anything that a judge wrote, or that "
        "names a system.",
    )
    key = f"shown_{digest(view.listed.label, now).hex()[:12]}"
    chosen = tuple(st.multiselect("Columns", [*now, *shown.hidden], now, key=key))
    is_confirmed = chosen == tuple(now) and study.shown_to_raters is not None
    label = "Confirmed" if is_confirmed else "Confirm these columns"
    if st.button(label, type="primary", disabled=is_confirmed or not chosen):
        studies.add_to(view.listed, lambda stored: stored.described(shown_to_raters=chosen))
        st.rerun()
    if chosen:
        preview = study.described(shown_to_raters=chosen)
        fullest = study.items[list(chosen)].count(axis=1).idxmax()
        with st.container(height=360, border=False):
            show_item(preview, shown_columns(preview), str(fullest), place=-1)


def _edit_rubric(view: View, task: RatingTask) -> None:
    title = f"The rubric for {task.key}" if task.key else "The rubric"
    html.section(title, "Raters see it above the buttons.")

    def with_rubric(stored: Study) -> Study:
        declared = stored.declared_criteria.get(task.key, Criterion())
        changed = {task.key: replace(declared, rubric=rubric.strip())}
        return stored.described(declared_criteria={**stored.declared_criteria, **changed})

    with st.form(f"rubric_{task.key}_{task.rubric}", border=False):
        rubric = st.text_area("Rubric", task.rubric, max_chars=10_000, label_visibility="collapsed")
        if st.form_submit_button("Save the rubric"):
            studies.add_to(view.listed, with_rubric)
            st.rerun()


def _offer_sheet(view: View, among: pd.Index | None) -> None:
    is_done = unlabelled(view.study, among=among).empty
    how = "When it is filled in, add it on the Studies page as gold."
    html.section("In a spreadsheet", "Every item has a label already." if is_done else how)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        items = st.number_input("Items", 1, None, FIRST_LABELS, width=140)
        sheet = partial(blind_sheet, view.study, items, among=among)
        offer = partial(html.download, disabled=is_done)
        offer("Blind sheet, CSV", "to-label.csv", lambda: spreadsheet(sheet().table))
        offer("Blind sheet, Excel", "to-label.xlsx", lambda: workbook(sheet()))
