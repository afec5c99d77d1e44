"""Open, save, combine, download and delete studies."""

import streamlit as st

from judgeviz.analysis.summary import condition_table
from judgeviz.study import store
from judgeviz.study.combine import combine_studies
from judgeviz.study.workspace import file_stem
from judgeviz.ui import html, shelf
from judgeviz.ui.view import View

_CONDITIONS_A_PAGE = 12


def show_studies(view: View) -> None:
    studies = shelf.shelf()
    for index, shelved in enumerate(studies.values()):
        with st.container(
            border=True, horizontal=True, vertical_alignment="center", key=f"study_row_{index}"
        ):
            _show_row(shelved, is_open=shelved == view.shelved)
    if len(studies) > 1:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.multiselect(
                "Combine studies",
                list(studies),
                help="Items with the same id count as the same item.",
            )
            if st.button("Combine", disabled=len(chosen) < 2):
                whole = [store.study_of(studies[label].source) for label in chosen]
                shelf.keep_in_tab(combine_studies(whole))
                st.rerun()


def show_open_study(view: View) -> None:
    study = view.study
    html.caption(f"From {', '.join(study.sources)}." if study.sources else "")
    html.notice(*view.auditor.warnings(), kind="warning")
    if study.conditions:
        page = html.one_page(study.conditions, _CONDITIONS_A_PAGE, "conditions")
        html.table(condition_table(study, page))
    prompts = {
        view.auditor.labels.full(c): c.provenance
        for c in study.conditions
        if "prompt" in c.provenance
    }
    if prompts:
        made = prompts[st.selectbox("The prompt of", list(prompts), width=480)]
        st.code(
            f"{made['prompt']}\n\n{made.get('task', {}).get('cue', '')}",
            language=None,
            wrap_lines=True,
        )


def _show_row(shelved: shelf.Shelved, is_open: bool) -> None:
    label = shelved.label
    html.show("heading", title=label, facts=["open now"] * is_open, tag="b")
    if st.button("Open", key=f"open_{label}", disabled=is_open):
        shelf.open_next(label)
        st.rerun()
    if shelved.unsaved and st.button("Save", key=f"save_{label}", type="primary"):
        shelf.save(shelved.auditor().study, instead_of=shelved)
        st.rerun()
    source, name = shelved.source, file_stem(label) + store.SUFFIX
    html.download(
        "Download", name, lambda: store.pack_study(store.study_of(source)), key=f"download_{label}"
    )
    if shelved.key or shelved.unsaved:
        with st.popover("Delete"):
            if st.button("Delete it for good", key=f"delete_{label}", type="primary"):
                shelf.discard(shelved)
                st.rerun()
