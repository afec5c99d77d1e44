"""What tabs share: results by their inputs, and the last snapshot while a new one is measured."""

import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from judgeviz import audit, results
from judgeviz.metrics.metric import _Question
from judgeviz.metrics.table import METRICS
from judgeviz.storage.store import StudyFolder
from judgeviz.study.review import Conclusion
from judgeviz.ui import snapshots
from judgeviz.ui.snapshots import Snapshots

SCORES = "item,judge,score\na,one,1\nb,one,5\n"


def add_a_run(folder, run):
    stored = folder.read()
    folder.append(
        replace(stored, decisions=stored.decisions[:1].assign(run=run)), stored.origins[0]
    )


def test_tabs_that_ask_at_once_measure_once(read, monkeypatch):
    study, estimate, made = read(SCORES), _Question.estimate, []

    def slowly(question):
        made.append(question.digest)
        time.sleep(0.01)
        return estimate(question)

    results.forget()
    monkeypatch.setattr(_Question, "estimate", slowly)
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(lambda _: audit(replace(study)), range(4)))
    assert len(made) == len(set(made)) == len(METRICS)


def test_pages_show_the_last_snapshot_until_the_new_one_is_measured(read, tmp_path, monkeypatch):
    (folder := StudyFolder(tmp_path / "study")).save(read(SCORES))
    shared, may_finish = Snapshots(folder), threading.Event()
    before, _ = shared.measured(0)
    monkeypatch.setattr(snapshots, "audit", lambda *_, **__: may_finish.wait())

    add_a_run(folder, "2")
    assert shared.measured(0.05) == (before, False)
    assert len(shared.latest().decisions) == 3
    may_finish.set()
    assert shared.measured(60) == (shared.latest(), True)


def test_a_pin_reads_nothing_again_and_old_versions_are_freed(read, tmp_path):
    (folder := StudyFolder(tmp_path / "study")).save(read(SCORES))
    shared, versions = Snapshots(folder), []
    for run in "2345":
        add_a_run(folder, run)
        versions.append(weakref.ref(shared.measured(60)[0]))
    folder.change_review(lambda review: review.concluded(Conclusion(text="Done.")))

    assert shared.latest() is versions[-1]()
    assert [version() is not None for version in versions] == [False] * 3 + [True]
