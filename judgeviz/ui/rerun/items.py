"""The items that a rerun judges: the open study's, or an upload's."""

from functools import partial

import streamlit as st

from judgeviz.ingest.propose.assign import item_roles
from judgeviz.ingest.read import study_from_items
from judgeviz.study.combine import extended
from judgeviz.study.mapping import Mapping, Roles
from judgeviz.study.responses import has_text
from judgeviz.study.same_text import texts_differ
from judgeviz.study.study import Study
from judgeviz.ui import html
from judgeviz.ui.data.uploaded import UnansweredError, choose_roles, read_upload, remembered
from judgeviz.ui.rerun.state import SOURCE, THIS_STUDY, kept
from judgeviz.ui.view import View

_DEFAULT_SAMPLE = 100
_UPLOAD, _FILE = "An upload", "rerun_file"


def choose_items(view: View) -> tuple[Study, int | None] | None:
    """The study that the results will join, and the size of the sample."""
    study = choose_study(view)
    sample = st.number_input(
        "How many",
        min_value=1,
        value=_DEFAULT_SAMPLE,
        step=50,
        width=170,
        help="A seeded sample, spread evenly over gold. A larger number takes all items.",
        **kept("sample"),
    )
    return None if study is None else (study, sample if sample < len(study.items) else None)


def choose_study(view: View, upload_first: bool = False) -> Study | None:
    """With `upload_first`, the study that came with the dashboard is not the default."""
    uploads = upload_first and view.listed.is_bundled
    st.session_state.setdefault(SOURCE, _UPLOAD if uploads else THIS_STUDY)
    source = st.segmented_control(
        "Items", [THIS_STUDY, _UPLOAD], required=True, key=SOURCE, persist_state="session"
    )
    study = _uploaded(view) if source == _UPLOAD else view.study
    if study and not has_text(study):
        html.notice(
            "A judge needs the items' text, and these items have only ids. Choose An upload, and "
            "bring a table with the same ids and their text."
        )
        return None
    return study


def _uploaded(view: View) -> Study | None:
    """The uploader forgets its file on another page, so the last one is kept here."""
    label = "A table with a row an item: its text, and gold if you have it"
    if given := st.file_uploader(label):
        st.session_state[_FILE] = given
    if (file := st.session_state.get(_FILE)) is None:
        return None
    if not given:
        html.caption(f"The items are those of {file.name}. Upload another file to replace it.")
    try:
        table = read_upload(file, "items")
    except UnansweredError:
        return None
    chosen: Roles = st.session_state.setdefault(f"item_roles_{file.file_id}", {})
    found = item_roles(table, chosen)
    roles = {role: found[role] for role in ("item", "gold", "group")}
    choose_roles(roles, table, {}, file.file_id, chosen.update)
    gold_scale = roles["gold"] and st.text_input(
        "Gold's scale", placeholder="Inferred", width=200, **kept(f"gold_scale_{file.file_id}")
    )
    read = partial(study_from_items, table, Mapping(columns=roles, gold_scale=gold_scale or None))
    study = remembered("items_read", (table, roles, gold_scale), read)
    if st.checkbox(
        "These ids are the open study's items, so the results join it",
        value=not has_text(view.study) or _has_the_same_texts(view.study, study),
        **kept(f"joins_{file.file_id}"),
    ):
        study = remembered("items_study", (study, view.study), partial(extended, view.study, study))
    html.data_notes(study.warnings)
    return study


def _has_the_same_texts(study: Study, upload: Study) -> bool:
    known = study.items.reindex(index=upload.items.index, columns=upload.items.columns)
    if not has_text(upload) or not known.isna().equals(upload.items.isna()):
        return False
    return not any(texts_differ(known[c].astype("str"), upload.items[c]).any() for c in known)
