"""What to write in place of a stored study, so that nobody's work is lost."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np

from judgeviz.errors import InputError
from judgeviz.storage.damage import DamagedStudyError
from judgeviz.storage.manifest import checksum
from judgeviz.storage.snapshot import Snapshot
from judgeviz.storage.trash import Trash
from judgeviz.study.combine import extended, holds_all
from judgeviz.study.study import Study


class Store(Protocol):
    @property
    def path(self) -> Path: ...

    def read(self) -> Study: ...


def revised(store: Store, change: Callable[[Study], Study]) -> tuple[Snapshot, Path]:
    """What to write in place of the stored study, and where that one is kept in the trash."""
    stored = store.read()
    snapshot = successor(change(stored), stored)
    trashed = Trash(store.path.resolve().parent).keep_copy(store.path)
    # Whoever still holds the study as it was must not bring back what was taken out.
    snapshot.manifest.id = checksum(f"{snapshot.manifest.id} {trashed.name}".encode())
    return snapshot, trashed


def reconciled(study: Study, store: Store) -> tuple[Snapshot, bool]:
    """What to write in place of the stored study, and whether that one must go to the trash."""
    snapshot = Snapshot.of(study)
    try:
        stored = store.read()
    except DamagedStudyError:
        return snapshot, True
    (now,) = stored.origins
    then = next((origin for origin in study.origins if origin.path == now.path), None)
    if then and then.version == now.version:
        study = study.described(review=stored.review.joined(study.review))
        if holds_all(study, stored):
            return successor(study, stored), False
        return Snapshot.of(study), True
    if snapshot.manifest.id == now.id:  # It is what the stored study began as.
        pinned = stored.described(review=stored.review.joined(study.review))
        return successor(pinned, stored), False
    if then is None:
        return snapshot, True
    refusal = f"{now.path.name} has changed since it was read, so nothing was saved."
    remedy = "Read it again, or save this study elsewhere."
    theirs = stored.declared_criteria
    redeclared = any(theirs.get(name, one) != one for name, one in study.declared_criteria.items())
    if then.id != now.id or redeclared or any(np.less(study.size, then.size)):
        raise InputError(f"{refusal} {remedy}")
    try:
        return successor(extended(stored, study), stored), False
    except InputError as why:
        raise InputError(f"{refusal} {why} {remedy}") from why


def successor(study: Study, stored: Study) -> Snapshot:
    snapshot = Snapshot.of(study)
    snapshot.manifest.id = stored.origins[0].id
    return snapshot
