"""The process that runs a check from the Rerun page."""

import sys
from pathlib import Path

from judgeviz.checking.run import run_check
from judgeviz.judges.jobs.job import Job, JobOrder
from judgeviz.judges.jobs.worker import give_way, work
from judgeviz.judges.outcome import Outcome
from judgeviz.judges.run import Report, Run


def check_job(order: JobOrder, run: Run, report: Report) -> Outcome:
    assert order.check is not None
    return run_check(run, order.check, report=report)[1]


if __name__ == "__main__":
    give_way(asked := Job(Path(sys.argv[1])))
    work(asked, check_job)
