"""Open, fetch, save, download, delete and restore studies."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeviz.errors import InputError
from judgeviz.ingest.add import Delivery, with_delivery
from judgeviz.ingest.public import PUBLIC_STUDIES, read_public_study
from judgeviz.numerals import day_name
from judgeviz.results import digest
from judgeviz.storage.files import file_stem
from judgeviz.storage.store import SUFFIX, StudyFolder, pack_study
from judgeviz.storage.workspace import Workspace
from judgeviz.study.mapping import Mapping
from judgeviz.ui import html, studies
from judgeviz.ui.access import is_editor, require_editor
from judgeviz.ui.html import progress_bar
from judgeviz.ui.navigation import page_file
from judgeviz.ui.studies import ListedStudy
from judgeviz.ui.view import View

_TRASHED_A_PAGE = 10


def show_studies(view: View) -> None:
    offered = studies.listed_studies()
    for listed in offered.values():
        with framed_row(listed.label):
            _show_row(listed, view.listed)
    if is_editor():
        _show_trash(Workspace())


def _show_row(listed: ListedStudy, open_now: ListedStudy) -> None:
    label, is_open = listed.label, listed == open_now
    html.show("heading", title=label, facts=["open now"] if is_open else [], tag="b")
    if st.button("Open", key=f"open_{label}", disabled=is_open):
        studies.open_next(label)
        st.rerun()
    if listed.unsaved and st.button("Save", key=f"save_{label}", type="primary"):
        studies.save(listed.latest(), instead_of=listed)
        st.rerun()
    if not is_open and st.button("Add to the open one", key=f"join_{label}"):
        delivery = Delivery([], studies=[listed.reader()()])

        def join() -> None:
            studies.add_to(open_now, lambda study: with_delivery(study, delivery, Mapping()).study)

        fate = "Its batches are copied. Items with the same id count as the same item."
        confirm(f"Add {label} to {open_now.label}?", fate, "Add its batches", join)
    read, name = listed.reader(), file_stem(label) + SUFFIX
    html.download("Download", name, lambda: pack_study(read()), key=f"download_{label}")
    can_go = (listed.key or listed.unsaved) and not listed.is_outside
    if can_go and st.button("Delete", key=f"delete_{label}"):
        fate = "It goes to the trash below, with its pins, and its reruns stop."
        fate = "It was never saved, so it cannot be restored." if listed.unsaved else fate
        button = "Discard it" if listed.unsaved else "Move it to the trash"
        confirm(f"Delete {label}?", fate, button, lambda: studies.discard(listed))


def _show_trash(workspace: Workspace) -> None:
    if not (entries := workspace.trash.entries()):
        return
    html.section(
        "Trash",
        "A deleted study stays here, whole, until someone erases it. So does a study as it was "
        "before a batch was taken out.",
    )
    for trashed in html.one_page(entries, _TRASHED_A_PAGE, "trash"):
        folder, key = StudyFolder(trashed.path), trashed.path.name
        name = folder.name if folder.name != key else trashed.name
        with framed_row(key):
            when = f"put here {day_name(trashed.time)}, {trashed.time:%H:%M} UTC"
            html.show("heading", title=name, facts=[when], tag="b")
            if st.button("Restore", key=f"restore_{key}"):
                studies.open_saved(workspace.restore(trashed))
                st.rerun()
            if st.button("Erase", key=f"erase_{key}"):
                erase = partial(workspace.erase, trashed)
                confirm(f"Erase {name}?", "Nothing can bring it back.", "Erase it for good", erase)


def framed_row(name: str) -> DeltaGenerator:
    """Keyed by its study and not by its place, so that nothing passes to the row that moves up."""
    key = f"study_row_{digest(name).hex()[:12]}"
    return st.container(border=True, horizontal=True, vertical_alignment="center", key=key)


@st.dialog("Are you sure?")
def confirm(question: str, fate: str, button: str, act: Callable[[], object]) -> None:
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
        require_editor()
        with progress_bar():
            key = Workspace().save_once(read_public_study(name))
    except InputError as why:
        html.notice(str(why), kind="error")
        return
    studies.open_saved(key)
    st.switch_page(page_file("overview"))
