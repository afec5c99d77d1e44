"""The versions of a saved study that all tabs share: the latest, and the last that was measured."""

import threading
from concurrent.futures import Future
from contextlib import suppress

from judgeviz.analysis.audit import audit
from judgeviz.storage.store import StudyFolder
from judgeviz.study.study import Study


class Snapshots:
    """A rerun saves every few seconds. Pages go on showing the study as it was last measured, while
    one thread measures what has changed since."""

    def __init__(self, folder: StudyFolder) -> None:
        self._folder = folder
        self._reading, self._turn = threading.Lock(), threading.Lock()
        self._latest: Study | None = None
        self._measured: Study | None = None
        self._work: Future[None] | None = None

    @property
    def measuring(self) -> bool:
        return self._work is not None and not self._work.done()

    def latest(self) -> Study:
        with self._reading:
            if self._latest is None or _version(self._latest) != self._folder.version():
                self._latest = self._folder.read()
            return self._latest

    def measured(self, patience: float, catch_up: bool = True) -> tuple[Study, bool]:
        """The study, and whether it is the latest. It waits `patience` seconds for that."""
        wanted = self._folder.version()
        with self._turn:
            if self._measured is None or self._measured.origins[0].id != self._folder.manifest().id:
                self._measured = self.latest()
                return self._measured, True
            if _version(shown := self._measured) == wanted:
                return shown, True
            if catch_up and not self.measuring:
                self._work = Future()
                threading.Thread(target=self._measure, args=[self._work], daemon=True).start()
            work = self._work
        if work and catch_up:
            with suppress(TimeoutError):
                work.result(patience)
        elif work and work.done():
            work.result()  # Raises what stopped it, such as damage.
        shown = self._measured or shown
        return shown, _version(shown) in (wanted, self._folder.version())

    def forget(self) -> None:
        """Whoever has just changed the study wants to wait for its new figures."""
        with self._turn:
            self._measured = None

    def _measure(self, work: Future[None]) -> None:
        try:
            before, study = self._measured, self.latest()
            audit(study, conditions=study.design.plain)
            with self._turn:
                if self._measured is before:
                    self._measured = study
        except Exception as why:
            work.set_exception(why)
        else:
            work.set_result(None)


def _version(study: Study) -> str:
    return study.origins[0].version
