"""The studies that this browser can open: bundled, saved, and its own uploads."""

from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import streamlit as st

from judgeviz import resources, serving
from judgeviz.errors import InputError
from judgeviz.storage.contents import unpack_study
from judgeviz.storage.files import file_stem
from judgeviz.storage.store import StudyFolder, pack_study
from judgeviz.storage.workspace import Workspace
from judgeviz.study.batch import Batch
from judgeviz.study.review import Review
from judgeviz.study.study import Study
from judgeviz.ui import browser
from judgeviz.ui.access import require_editor
from judgeviz.ui.snapshots import Snapshots

_UPLOADS, _SOURCES, _NEXT = "unsaved_studies", "sources", "study_to_open"
_MOST_OPEN = 6


@dataclass(frozen=True)
class ListedStudy:
    """`label` is unique, and names the study in the URL. Only a saved study has a `key`."""

    label: str
    folder: StudyFolder | None = None
    key: str | None = None

    @property
    def unsaved(self) -> bool:
        return self.folder is None

    @property
    def is_bundled(self) -> bool:
        return self.folder is not None and self.folder.path == resources.BUNDLED_STUDY

    @property
    def is_outside(self) -> bool:
        """Whether it was opened in place, from a folder that is not in the workspace."""
        return self.key in Workspace().outside

    @property
    def snapshots(self) -> Snapshots | None:
        return _snapshots(self.folder.path) if self.folder else None

    def latest(self) -> Study:
        """Its review may be older than `review()`, since a pin is no reason to read it again."""
        return self.snapshots.latest() if self.snapshots else _uploads()[self.label]

    def review(self) -> Review:
        folder = self.reviewed_in().folder
        return folder.review() if folder else self.latest().review

    def reviewed_in(self) -> "ListedStudy":
        """A study that came with the dashboard is never written to, so its review is that of its
        copy in the workspace, once it has one."""
        if self.key or self.unsaved:
            return self
        workspace = Workspace()
        copies = [_listed(workspace, key) for key in workspace.copies_of(self.latest())]
        return max(copies, key=lambda copy: copy.review() != Review(), default=self)

    def source_of(self, batch: Batch) -> Path:
        """Where the file that a batch was uploaded as is kept. It need not exist."""
        if self.folder:
            return self.folder.source_of(batch)
        return browser.private_files().path(_SOURCES, batch.id)

    def keep_source(self, batch: Batch, content: bytes) -> None:
        if self.folder:
            self.folder.keep_source(batch, content)
        else:
            browser.private_files().write(_SOURCES, batch.id, content)

    def reader(self) -> Callable[[], Study]:
        """Gives the whole study as it is then, even on a download's thread, which has no tab."""
        if self.folder:
            return self.folder.read
        study = self.latest()
        return lambda: study


def listed_studies() -> dict[str, ListedStudy]:
    """The first is the one that the dashboard opens on."""
    workspace, given = Workspace(), serving.given_study()
    first = workspace.key_of(given) if given else None
    fixed = {"given": None if first else given, "bundled": resources.BUNDLED_STUDY}
    folders = {how: StudyFolder(path) for how, path in fixed.items() if path}
    studies = [ListedStudy(f"{folder.name} ({how})", folder) for how, folder in folders.items()]
    studies += [ListedStudy(label) for label in list(_uploads())]
    for key in workspace.names():
        with suppress(InputError):  # A colleague has just deleted it.
            studies.insert(0 if key == first else len(studies), _listed(workspace, key))
    return {listed.label: listed for listed in studies}


def _listed(workspace: Workspace, key: str) -> ListedStudy:
    name = (folder := workspace.study(key)).name
    # Keys are unique and stay as they are, so a link holds whatever else is saved.
    if key in workspace.outside:
        return ListedStudy(f"{name} (given)", folder, key)
    label = name if key == file_stem(name) and not name.endswith(")") else f"{name} [{key}]"
    return ListedStudy(label, folder, key)


def open_now() -> ListedStudy:
    """The study that the picker shows."""
    if listed := listed_studies().get(st.session_state["study"]):
        return listed
    raise InputError("This study has been deleted.")


def keep_unsaved(study: Study) -> ListedStudy:
    """Open a study that nobody else can see."""
    label = _free_label(study, _uploads())
    _hold(label, study)
    open_next(label)
    return ListedStudy(label)


def save(study: Study, instead_of: ListedStudy | None = None) -> ListedStudy:
    require_editor()
    saved = open_saved(Workspace().save(study))
    if instead_of and instead_of.unsaved:
        for batch in (batch for batch in study.batches if instead_of.source_of(batch).is_file()):
            saved.keep_source(batch, instead_of.source_of(batch).read_bytes())
        discard(instead_of)
    return saved


def in_workspace(listed: ListedStudy) -> ListedStudy:
    """A study that came with the dashboard gets one copy, however often it is asked for."""
    require_editor()
    if listed.key:
        return listed
    copy = listed.reviewed_in()
    return open_saved(copy.key) if copy.key else save(listed.latest(), instead_of=listed)


def open_saved(key: str) -> ListedStudy:
    saved = next(listed for listed in listed_studies().values() if listed.key == key)
    open_next(saved.label)
    return saved


def add_to(listed: ListedStudy, change: Callable[[Study], Study]) -> ListedStudy:
    """In the study itself. One that came with the dashboard is left as it is, for a copy."""
    if listed.key and listed.folder:
        require_editor()
        listed.folder.update(change)
        _snapshots(listed.folder.path).forget()
    elif listed.unsaved:
        _hold(listed.label, change(listed.latest()))
    else:
        return keep_unsaved(change(listed.latest()))
    return listed


def take_from(listed: ListedStudy, change: Callable[[Study], Study]) -> ListedStudy:
    """As `add_to`, for a change that loses something: a saved study as it was goes to the trash."""
    if not (listed.key and listed.folder):
        return add_to(listed, change)
    require_editor()
    listed.folder.revise(change)
    _snapshots(listed.folder.path).forget()
    return listed


def rename(listed: ListedStudy, name: str) -> None:
    if listed.key:
        add_to(listed, lambda study: study.described(name=name))
        open_saved(listed.key)
        return
    keep_unsaved(listed.latest().described(name=name))
    if listed.unsaved:
        discard(listed)


def change_review(listed: ListedStudy, change: Callable[[Review], Review]) -> None:
    """A review is kept with its study, so a study that is not in the workspace goes there first."""
    require_editor()
    saved = listed.reviewed_in()
    saved = saved if saved.key else in_workspace(listed)
    assert saved.folder is not None
    saved.folder.change_review(change)


def discard(listed: ListedStudy) -> None:
    """A saved study goes to the trash."""
    from judgeviz.judges.jobs.queue import jobs_in  # The first page opens without the engine.

    if listed.key:
        require_editor()
        workspace = Workspace()
        for job in jobs_in(workspace):
            if job.order.study == listed.key:
                job.remove()  # Which also stops its worker.
        workspace.delete(listed.key)
    elif study := _uploads().pop(listed.label, None):
        private = browser.private_files()
        private.remove(_UPLOADS, listed.label)
        needed = {batch.id for other in _uploads().values() for batch in other.batches}
        for batch in (batch for batch in study.batches if batch.id not in needed):
            private.remove(_SOURCES, batch.id)


def open_next(label: str) -> None:
    """The study picker is drawn before the page, so it takes this up on the next run."""
    st.session_state[_NEXT] = label


def take_next() -> str | None:
    return st.session_state.pop(_NEXT, None)


def _uploads() -> dict[str, Study]:
    """By label. After a restart they are read from this browser's private files."""
    kept = browser.kept()
    if _UPLOADS not in kept:
        kept[_UPLOADS] = {}
        for content in browser.private_files().read(_UPLOADS):
            label, _, packed = content.partition(b"\0")
            with suppress(InputError):
                kept[_UPLOADS][label.decode()] = unpack_study(packed, label.decode())
    return kept[_UPLOADS]


def _hold(label: str, study: Study) -> None:
    _uploads()[label] = study
    with suppress(OSError):  # A workspace that cannot be written to must not keep it from opening.
        browser.private_files().write(_UPLOADS, label, label.encode() + b"\0" + pack_study(study))


def _free_label(study: Study, taken: Container[str]) -> str:
    numbered = (f"{study.name} {n}" if n > 1 else study.name for n in count(1))
    return next(label for name in numbered if (label := f"{name} (not saved)") not in taken)


@st.cache_resource(max_entries=_MOST_OPEN, show_spinner=False)
def _snapshots(path: Path) -> Snapshots:
    return Snapshots(StudyFolder(path))
