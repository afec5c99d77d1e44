"""Open, fetch, save, combine, download, delete and restore studies."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeviz.analysis.audit import notices_on
from judgeviz.analysis.summary import condition_table
from judgeviz.errors import InputError
from judgeviz.ingest.public import PUBLIC_STUDIES, read_public_study
from judgeviz.results import digest
from judgeviz.storage.files import file_stem
from judgeviz.storage.store import SUFFIX, StudyFolder, pack_study
from judgeviz.storage.workspace import Workspace
from judgeviz.study.combine import combine_studies
from judgeviz.ui import html, studies
from judgeviz.ui.html import progress_bar
from judgeviz.ui.navigation import page_file
from judgeviz.ui.studies import ListedStudy
from judgeviz.ui.view import View

_CONDITIONS_A_PAGE, _TRASHED_A_PAGE = 12, 10


def show_studies(view: View) -> None:
    offered = studies.listed_studies()
    for listed in offered.values():
        with _row(listed.label):
            _show_row(listed, is_open=listed == view.listed)
    if len(offered) > 1:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.multiselect(
                "Combine studies",
                list(offered),
                help="Items with the same id count as the same item.",
            )
            if st.button("Combine", disabled=len(chosen) < 2):
                studies.keep_unsaved(
                    combine_studies([offered[label].reader()() for label in chosen])
                )
                st.rerun()
    _show_trash(Workspace())


def show_open_study(view: View) -> None:
    study = view.study
    html.caption(f"From {', '.join(study.sources)}." if study.sources else "")
    html.notice(*(notice.message for notice in notices_on(study)), kind="warning")
    if study.conditions:
        page = html.one_page(study.conditions, _CONDITIONS_A_PAGE, "conditions")
        html.table(condition_table(study, page))
    prompts = {
        view.study.labels.full(c): c.provenance for c in study.conditions if c.provenance.prompt
    }
    if prompts:
        made = prompts[st.selectbox("The prompt of", list(prompts), width=480)]
        st.code(
            f"{made.prompt}\n\n{made.task.get('cue', '')}",
            language=None,
            wrap_lines=True,
        )


def _show_row(listed: ListedStudy, is_open: bool) -> None:
    label = listed.label
    html.show("heading", title=label, facts=["open now"] * is_open, tag="b")
    if st.button("Open", key=f"open_{label}", disabled=is_open):
        studies.open_next(label)
        st.rerun()
    if listed.unsaved and st.button("Save", key=f"save_{label}", type="primary"):
        studies.save(listed.latest(), instead_of=listed)
        st.rerun()
    read, name = listed.reader(), file_stem(label) + SUFFIX
    html.download("Download", name, lambda: pack_study(read()), key=f"download_{label}")
    if (listed.key or listed.unsaved) and st.button("Delete", key=f"delete_{label}"):
        fate = "It goes to the trash below, with its pins, and its reruns stop."
        fate = "It was never saved, so it cannot be restored." if listed.unsaved else fate
        button = "Discard it" if listed.unsaved else "Move it to the trash"
        _confirm(f"Delete {label}?", fate, button, lambda: studies.discard(listed))


def _show_trash(workspace: Workspace) -> None:
    if not (entries := workspace.trash.entries()):
        return
    html.section("Trash", "A deleted study stays here, whole, until someone erases it.")
    for trashed in html.one_page(entries, _TRASHED_A_PAGE, "trash"):
        folder, key = StudyFolder(trashed.path), trashed.path.name
        name = folder.name if folder.name != key else trashed.name
        with _row(key):
            when = f"deleted {trashed.time.day} {trashed.time:%B %Y, %H:%M} UTC"
            html.show("heading", title=name, facts=[when], tag="b")
            if st.button("Restore", key=f"restore_{key}"):
                studies.open_saved(workspace.restore(trashed))
                st.rerun()
            if st.button("Erase", key=f"erase_{key}"):
                erase = partial(workspace.erase, trashed)
                _confirm(f"Erase {name}?", "Nothing can bring it back.", "Erase it for good", erase)


def _row(name: str) -> DeltaGenerator:
    """Keyed by its study and not by its place, so that nothing passes to the row that moves up."""
    key = f"study_row_{digest(name).hex()[:12]}"
    return st.container(border=True, horizontal=True, vertical_alignment="center", key=key)


@st.dialog("Are you sure?")
def _confirm(question: str, fate: str, button: str, act: Callable[[], None]) -> None:
    """In a dialog, which leaves no such button under the pointer for a second click."""
    html.section(question, fate)
    if st.button(button, type="primary"):
        try:
            act()
        except (InputError, OSError) as why:
            html.notice(str(why), kind="error")
        else:
            st.rerun()


def show_public_studies() -> None:
    html.caption(
        "Real judges, as their publishers released them. Each is downloaded once, checked against "
        "its checksum and saved to the workspace."
    )
    for name, listed in PUBLIC_STUDIES.items():
        with st.container(border=True, key=f"public_{name}"):
            words, source, button = st.columns([10, 1.2, 3], vertical_alignment="center")
            with words:
                html.show("public_study", study=listed)
            source.link_button("Source", listed.home, type="tertiary", key=f"source_{name}")
            if button.button(f"Open {listed.title}", width="stretch"):
                _open(name)


def _open(name: str) -> None:
    try:
        with progress_bar():
            key = Workspace().save_once(read_public_study(name))
    except InputError as why:
        html.notice(str(why), kind="error")
        return
    studies.open_saved(key)
    st.switch_page(page_file("overview"))
