import time
import weakref
from concurrent.futures import ThreadPoolExecutor

from judgeviz import save_study
from judgeviz.analysis import audit
from judgeviz.judges.jobs.job import Job, Order, State
from judgeviz.judges.spec import RunSpec
from judgeviz.study.workspace import WORKSPACE_VARIABLE, Workspace
from judgeviz.ui.shelf import Shelved

SCORES = "item,judge,score\na,one,1\nb,one,5\n"
MORE = SCORES + "a,two,2\nb,two,4\n"


def test_tabs_that_ask_at_once_measure_once(read, monkeypatch):
    auditor, gather, made = audit.Auditor(read(MORE)), audit.gather, []

    def slowly(name):
        made.append(name)
        time.sleep(0.1)

    def ask(_):
        auditor.audit(auditor.plain)
        auditor.remember("table", lambda: slowly("table"))

    monkeypatch.setattr(audit, "gather", lambda *given: slowly(given[1].judge) or gather(*given))
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(ask, range(4)))

    assert made == ["one", "two", "table"]


def test_pages_hold_still_during_a_rerun_and_catch_up_when_it_ends(read, tmp_path, monkeypatch):
    monkeypatch.setenv(WORKSPACE_VARIABLE, str(tmp_path))
    key = Workspace().save(read(SCORES))
    shelved = Shelved("Scores", Workspace().path(key), key)
    spec = RunSpec.of({"task": "review_satisfaction", "judges": ["two"]})
    job = Job.create(tmp_path / "jobs" / "1", Order(study=key, spec=spec, conditions=[]))
    before = shelved.steady_auditor()

    save_study(read(MORE), shelved.folder)
    assert shelved.steady_auditor() is before
    assert len(shelved.auditor().plain) == 2

    job.record(State(status="done"))
    assert len(shelved.steady_auditor().plain) == 2


def test_many_saves_of_one_study_leave_another_open_and_free_its_old_versions(read, tmp_path):
    quiet, busy = (Shelved(name, tmp_path / name) for name in ("quiet", "busy"))
    save_study(read(SCORES), quiet.folder)
    opened, versions = quiet.auditor(), []
    for number in range(8):
        save_study(read(f"{SCORES}c{number},one,3\n"), busy.folder)
        versions.append(weakref.ref(busy.auditor()))

    assert quiet.auditor() is opened
    assert [version() is not None for version in versions] == [False] * 7 + [True]
