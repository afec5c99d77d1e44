"""The queue and its workers. The slow tests run real processes, with a real model."""

import sqlite3
import time
from functools import partialmethod

import pandas as pd
import pytest

from judgeviz import InputError, read_study
from judgeviz.config import Config
from judgeviz.judges.jobs import queue, worker
from judgeviz.judges.jobs.job import Job, JobOrder
from judgeviz.judges.jobs.queue import check_allowed, must_wait, submit
from judgeviz.judges.plan import Plan
from judgeviz.judges.run import Run
from judgeviz.resources import BUNDLED_STUDY
from judgeviz.storage.workspace import Workspace


def until(happened, seconds=120):
    deadline = time.monotonic() + seconds
    while not happened():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def new_job():
    """A job on its own copy of the bundled study. Whatever still runs is cancelled at the end."""
    workspace, jobs = Workspace(), []

    def create(spec):
        order = JobOrder(study=workspace.save(read_study(BUNDLED_STUDY)), spec=spec, conditions=[])
        jobs.append(Job.create(workspace.folder / "jobs" / str(len(jobs)), order))
        return jobs[-1]

    yield create
    for job in jobs:
        job.cancel()


def added(job):
    return (
        Workspace()
        .study(job.order.study)
        .read()
        .decisions[len(read_study(BUNDLED_STUDY).decisions) :]
    )


@pytest.mark.slow
def test_a_killed_worker_resumes_to_the_result_of_an_unbroken_run(new_job, spec, judge, chat_model):
    run = spec(sample=40, scales=["1-7", "1-10"])
    job = new_job(run)
    process = job.start()
    until(lambda: job.state().done >= 16)
    process.kill()
    process.wait()

    assert job.state().status == "interrupted"
    kept = len(added(job)) // run.runs
    assert 16 <= kept < 80
    assert Plan(run, Workspace().study(job.order.study).read()).calls(run.judges[0]) == 80 - kept

    job.start().wait()

    assert (job.state().status, job.state().done, job.state().total) == ("done", 80, 80)
    unbroken = judge(run, chat_model).decisions
    pd.testing.assert_frame_equal(
        added(job).reset_index(drop=True).astype(str), unbroken.astype(str)
    )


@pytest.mark.slow
def test_local_jobs_take_turns_and_cancelling_keeps_what_was_finished(new_job, spec):
    first, second = (new_job(spec(sample=None, scales=["0-100"])) for _ in range(2))
    process = first.start()
    second.start()
    until(lambda: first.state().done > 0 and second.state().status == "queued")

    first.cancel()
    process.wait()

    assert first.state().status == "cancelled"
    assert 0 < len(added(first)) < 600
    assert added(second).empty
    until(lambda: second.state().status == "running")


def test_a_full_disk_is_named_and_the_run_resumes(new_job, spec, even_judge, monkeypatch):
    job, connect = new_job(spec(sample=12, scales=["1-7"])), sqlite3.connect
    monkeypatch.setattr(Run, "judge", partialmethod(Run.judge, connect=lambda *_: even_judge))
    monkeypatch.setattr(worker, "_exit_when_cancelled", lambda _: None)

    def full_after_one_batch(*given, **named):
        database = connect(*given, **named)
        if '"done":4' in (job.folder / "state.json").read_text():
            database.execute("PRAGMA max_page_count = 1")
        return database

    with monkeypatch.context() as disk:
        disk.setattr(sqlite3, "connect", full_after_one_batch)
        worker.work(job)
    assert job.state().status == "failed"
    assert job.state().error.startswith("The disk is full. Free some space")
    assert len(added(job)) == 12

    worker.work(job)
    assert (job.state().status, len(added(job))) == ("done", 36)


def test_what_stored_probabilities_answer_is_done_without_a_worker(spec):
    workspace, study = Workspace(), read_study(BUNDLED_STUDY)
    job = submit(workspace, workspace.save(study), Plan(spec(temperatures=[1.5]), study))
    assert (job.state().status, len(added(job))) == ("done", 12)
    assert not (job.folder / "worker.log").exists()


def test_the_operator_sets_the_budget_and_a_teams_models(spec):
    plan = Plan(spec(scales=["1-7"]), read_study(BUNDLED_STUDY))
    with pytest.raises(InputError, match="4 model calls, over the budget of 3"):
        check_allowed(plan, Config(budget=3), team=False)
    served = Plan(spec(judges=[{"model": "m", "server": "s"}]), plan.study)
    with pytest.raises(InputError, match="12 model calls"):
        check_allowed(served, Config(budget=4), team=False)
    with pytest.raises(InputError, match="not among the models"):
        check_allowed(plan, Config(), team=True)
    check_allowed(plan, Config(models=[plan.spec.judges[0].model]), team=True)


def test_a_local_paraphraser_waits_its_turn_but_not_for_a_dismissed_job(spec, monkeypatch):
    workspace, served = Workspace(), [{"model": "m", "server": "s"}]
    reworded = spec(judges=served, experiment={"kind": "noise", "paraphraser": "local"})
    first, only_served, last = (
        Job.create(
            workspace.folder / "jobs" / name, JobOrder(study=name, spec=asked, conditions=[])
        )
        for name, asked in zip("abc", (spec(), spec(judges=served), reworded), strict=True)
    )
    assert (must_wait(only_served, workspace), must_wait(last, workspace)) == (False, True)

    listed = queue.jobs_in(workspace)
    monkeypatch.setattr(queue, "jobs_in", lambda _: listed)
    first.remove()
    assert not must_wait(last, workspace)
