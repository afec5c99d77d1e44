"""The studies that this browser tab can open: bundled, saved, and its own uploads."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import streamlit as st

from judgeviz import resources, serving
from judgeviz.analysis.audit import Auditor
from judgeviz.errors import InputError
from judgeviz.judges.jobs.queue import jobs_in
from judgeviz.study import store
from judgeviz.study.review import Review
from judgeviz.study.study import Study
from judgeviz.study.workspace import Workspace, file_stem

_UPLOADS, _NEXT = "unsaved_studies", "study_to_open"
_MOST_OPEN, _HELD_SECONDS = 6, 30


@dataclass(frozen=True)
class Shelved:
    """`label` is unique, and names the study in the URL. Only a saved study has a `key`."""

    label: str
    folder: Path | None = None
    key: str | None = None

    @property
    def unsaved(self) -> bool:
        return self.folder is None

    def auditor(self) -> Auditor:
        if self.folder is None:
            return _uploads()[self.label]
        return _latest(self.folder).auditor()

    def steady_auditor(self) -> Auditor:
        """A rerun saves every few seconds, and each save would have every page measure the study
        afresh. So while one is going, all tabs share the study as it was a little while ago."""
        jobs = [job for job in jobs_in(Workspace()) if job.order.study == self.key]
        active = tuple(job.folder for job in jobs if job.state().active)
        return _held(active, self) if active else self.auditor()

    @property
    def source(self) -> Path | Study:
        """What the store reads it from. A download's thread needs it, as it cannot see the tab."""
        return self.folder or self.auditor().study

    def review(self) -> Review:
        return store.review_of(self.source)


def shelf() -> dict[str, Shelved]:
    """The first is the one that the dashboard opens on."""
    fixed = [(serving.given_study(), "given"), (resources.BUNDLED_STUDY, "bundled")]
    found = [Shelved(f"{store.name_of(f)} ({how})", f) for f, how in fixed if f]
    found += [Shelved(label) for label in _uploads()]
    workspace = Workspace()
    for key, name in workspace.names().items():
        # Keys are unique and stay as they are, so a link holds whatever else is saved.
        label = name if key == file_stem(name) and not name.endswith(")") else f"{name} [{key}]"
        found.append(Shelved(label, workspace.path(key), key))
    return {shelved.label: shelved for shelved in found}


def open_now() -> Shelved:
    """The study that the picker shows."""
    if shelved := shelf().get(st.session_state["study"]):
        return shelved
    raise InputError("This study has been deleted.")


def keep_in_tab(study: Study) -> None:
    """Open a study that nobody else can see."""
    label, number = f"{study.name} (not saved)", 1
    while label in _uploads():
        number += 1
        label = f"{study.name} {number} (not saved)"
    _uploads()[label] = Auditor(study)
    open_next(label)


def save(study: Study, instead_of: Shelved | None = None) -> Shelved:
    workspace = Workspace()
    key = workspace.save(study)
    if instead_of and instead_of.folder:
        store.add_review(instead_of.folder, workspace.path(key))
    if instead_of and instead_of.unsaved:
        discard(instead_of)
    saved = next(shelved for shelved in shelf().values() if shelved.key == key)
    open_next(saved.label)
    return saved


def change_review(shelved: Shelved, change: Callable[[Review], Review]) -> None:
    """A review is kept with its study, so a study that is not in the workspace goes there first."""
    if not shelved.key:
        shelved = save(shelved.auditor().study, instead_of=shelved)
    store.change_review(Workspace().path(str(shelved.key)), change)


def discard(shelved: Shelved) -> None:
    if shelved.key:
        workspace = Workspace()
        for job in jobs_in(workspace):
            if job.order.study == shelved.key:
                job.remove()  # Which also stops its worker.
        workspace.delete(shelved.key)
    else:
        del _uploads()[shelved.label]


def open_next(label: str) -> None:
    """The study picker is drawn before the page, so it takes this up on the next run."""
    st.session_state[_NEXT] = label


def take_next() -> str | None:
    return st.session_state.pop(_NEXT, None)


def _uploads() -> dict[str, Auditor]:
    return st.session_state.setdefault(_UPLOADS, {})


class _Latest:
    """Only a study's newest version is kept, so that a rerun's saves push out no other study."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._turn = folder, Lock()
        self._opened: tuple[bytes, Auditor] | None = None

    def auditor(self) -> Auditor:
        with self._turn:
            # The manifest names each part by its content, so it changes whenever the study does.
            manifest = (self._folder / store.MANIFEST).read_bytes()
            if self._opened is None or self._opened[0] != manifest:
                with st.spinner("Opening the study"):
                    self._opened = manifest, Auditor(store.load_contents(self._folder))
            return self._opened[1]


@st.cache_resource(max_entries=_MOST_OPEN, show_spinner=False)
def _latest(folder: Path) -> _Latest:
    return _Latest(folder)


@st.cache_resource(max_entries=_MOST_OPEN, ttl=_HELD_SECONDS, show_spinner=False)
def _held(jobs: tuple[Path, ...], _shelved: Shelved) -> Auditor:
    return _shelved.auditor()
