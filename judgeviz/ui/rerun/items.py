"""The items that a rerun judges: the open study's, or an upload's."""

from functools import partial

import streamlit as st

from judgeviz.ingest.propose.assign import item_roles
from judgeviz.ingest.read import study_from_items
from judgeviz.judges.choices import has_text
from judgeviz.study.combine import extended
from judgeviz.study.mapping import Mapping, Roles
from judgeviz.study.study import Study
from judgeviz.ui import html
from judgeviz.ui.data.uploaded import UnansweredError, choose_roles, read_upload, remembered
from judgeviz.ui.view import View

_DEFAULT_SAMPLE = 100


def choose_items(view: View) -> tuple[Study, int | None] | None:
    """The study that the results will join, and the size of the sample."""
    st.session_state.setdefault("rerun_source", "This study's")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        source = st.segmented_control(
            "Items",
            ["This study's", "An upload"],
            required=True,
            key="rerun_source",
        )
        sample = st.number_input(
            "How many",
            min_value=1,
            value=_DEFAULT_SAMPLE,
            step=50,
            key="rerun_sample",
            persist_state="session",
            width=170,
            help="A seeded sample, spread evenly over gold. A larger number takes all items.",
        )
    study = _uploaded(view) if source == "An upload" else view.study
    if study is None:
        return None
    if not has_text(study):
        html.notice(
            "A judge needs the items' text, and these items have only ids. Choose An upload, and "
            "bring a table with the same ids and their text."
        )
        return None
    return study, sample if sample < len(study.items) else None


def _uploaded(view: View) -> Study | None:
    file = st.file_uploader("A table with a row an item: its text, and gold if you have it")
    if file is None:
        return None
    try:
        table = read_upload(file, "items")
    except UnansweredError:
        return None
    chosen: Roles = st.session_state.setdefault(f"item_roles_{file.file_id}", {})
    found = item_roles(table, chosen)
    roles = {role: found[role] for role in ("item", "gold", "group")}
    choose_roles(roles, table, {}, file.file_id, chosen.update)
    gold_scale = roles["gold"] and st.text_input("Gold's scale", placeholder="Inferred", width=200)
    read = partial(study_from_items, table, Mapping(columns=roles, gold_scale=gold_scale or None))
    study = remembered("items_read", (table, roles, gold_scale), read)
    if st.checkbox(
        "These ids are the open study's items, so the results join it",
        value=not has_text(view.study) or _has_the_same_texts(view.study, study),
    ):
        study = remembered("items_study", (study, view.study), partial(extended, view.study, study))
    html.data_notes(study.warnings)
    return study


def _has_the_same_texts(study: Study, upload: Study) -> bool:
    known = study.items.reindex(index=upload.items.index, columns=upload.items.columns)
    return has_text(upload) and known.astype("str").equals(upload.items)
