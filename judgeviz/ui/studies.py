"""The studies that this browser can open: bundled, saved, and its own uploads."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from judgeviz import resources, serving
from judgeviz.errors import InputError
from judgeviz.judges.jobs.queue import jobs_in
from judgeviz.storage.files import file_stem
from judgeviz.storage.store import StudyFolder
from judgeviz.storage.workspace import Workspace
from judgeviz.study.review import Review
from judgeviz.study.study import Study
from judgeviz.ui import browser
from judgeviz.ui.snapshots import Snapshots

_UPLOADS, _NEXT = "unsaved_studies", "study_to_open"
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

    def reader(self) -> Callable[[], Study]:
        """Gives the whole study as it is then, even on a download's thread, which has no tab."""
        if self.folder:
            return self.folder.read
        study = self.latest()
        return lambda: study


def listed_studies() -> dict[str, ListedStudy]:
    """The first is the one that the dashboard opens on."""
    fixed = {"given": serving.given_study(), "bundled": resources.BUNDLED_STUDY}
    folders = {how: StudyFolder(path) for how, path in fixed.items() if path}
    found = [ListedStudy(f"{folder.name} ({how})", folder) for how, folder in folders.items()]
    found += [ListedStudy(label) for label in list(_uploads())]
    workspace = Workspace()
    for key in workspace.names():
        with suppress(InputError):  # A colleague has just deleted it.
            found.append(_listed(workspace, key))
    return {listed.label: listed for listed in found}


def _listed(workspace: Workspace, key: str) -> ListedStudy:
    name = (folder := workspace.study(key)).name
    # Keys are unique and stay as they are, so a link holds whatever else is saved.
    label = name if key == file_stem(name) and not name.endswith(")") else f"{name} [{key}]"
    return ListedStudy(label, folder, key)


def open_now() -> ListedStudy:
    """The study that the picker shows."""
    if listed := listed_studies().get(st.session_state["study"]):
        return listed
    raise InputError("This study has been deleted.")


def keep_unsaved(study: Study) -> None:
    """Open a study that nobody else can see."""
    label, number = f"{study.name} (not saved)", 1
    while label in _uploads():
        number += 1
        label = f"{study.name} {number} (not saved)"
    _uploads()[label] = study
    open_next(label)


def save(study: Study, instead_of: ListedStudy | None = None) -> ListedStudy:
    key = Workspace().save(study)
    if instead_of and instead_of.unsaved:
        discard(instead_of)
    return open_saved(key)


def open_saved(key: str) -> ListedStudy:
    saved = next(listed for listed in listed_studies().values() if listed.key == key)
    open_next(saved.label)
    return saved


def add_to(listed: ListedStudy, change: Callable[[Study], Study]) -> None:
    """In the study itself. One that came with the dashboard is left as it is, for a copy."""
    if listed.key and listed.folder:
        listed.folder.update(change)
        _snapshots(listed.folder.path).forget()
    elif listed.unsaved:
        _uploads()[listed.label] = change(listed.latest())
    else:
        keep_unsaved(change(listed.latest()))


def change_review(listed: ListedStudy, change: Callable[[Review], Review]) -> None:
    """A review is kept with its study, so a study that is not in the workspace goes there first."""
    saved = listed.reviewed_in()
    saved = saved if saved.key else save(listed.latest(), instead_of=listed)
    assert saved.folder is not None
    saved.folder.change_review(change)


def discard(listed: ListedStudy) -> None:
    """A saved study goes to the trash."""
    if listed.key:
        workspace = Workspace()
        for job in jobs_in(workspace):
            if job.order.study == listed.key:
                job.remove()  # Which also stops its worker.
        workspace.delete(listed.key)
    else:
        _uploads().pop(listed.label, None)


def open_next(label: str) -> None:
    """The study picker is drawn before the page, so it takes this up on the next run."""
    st.session_state[_NEXT] = label


def take_next() -> str | None:
    return st.session_state.pop(_NEXT, None)


def _uploads() -> dict[str, Study]:
    return browser.kept().setdefault(_UPLOADS, {})


@st.cache_resource(max_entries=_MOST_OPEN, show_spinner=False)
def _snapshots(path: Path) -> Snapshots:
    return Snapshots(StudyFolder(path))
