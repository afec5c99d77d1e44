"""The process that runs a search from the Rerun page."""

import sys
from pathlib import Path

from judgeviz.improving.improvement import good_scores_in
from judgeviz.improving.run import run_search
from judgeviz.judges.jobs.job import Job, JobOrder
from judgeviz.judges.jobs.worker import give_way, work
from judgeviz.judges.outcome import Outcome
from judgeviz.judges.run import Report, Run


def improve_job(order: JobOrder, run: Run, report: Report) -> Outcome:
    assert order.improve is not None
    good = good_scores_in(run.read(), order.spec.criterion)
    run_search(run, order.improve, good, report)
    return run.outcome()


if __name__ == "__main__":
    give_way(asked := Job(Path(sys.argv[1])))
    work(asked, improve_job)
