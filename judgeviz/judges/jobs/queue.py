"""The workspace's jobs, and whose turn it is."""

import time
from contextlib import suppress

from judgeviz.config import Config
from judgeviz.errors import InputError
from judgeviz.judges.connect import NEEDS_LOCAL_EXTRA, has_local_extra
from judgeviz.judges.engine import StudyBusyError, draw_from_stored
from judgeviz.judges.jobs.job import Job, Order, State
from judgeviz.judges.plan import Plan
from judgeviz.judges.spec import Noise
from judgeviz.study.workspace import Workspace


def jobs_in(workspace: Workspace) -> list[Job]:
    """Newest first."""
    orders = sorted((workspace.folder / "jobs").glob("*/order.json"), reverse=True)
    return [Job(order.parent) for order in orders]


def check_allowed(plan: Plan, config: Config, team: bool) -> None:
    """Refuse a rerun that the operator does not allow, or that cannot run here."""
    calls = sum(map(plan.most_calls, plan.spec.judges)) + len(plan.to_paraphrase)
    if calls > config.budget:
        raise InputError(
            f"This rerun may need {calls:,} model calls, over the budget of {config.budget:,}. "
            "Take a smaller sample, or raise `budget` in the config."
        )
    noise, models = plan.spec.experiment, list(filter(plan.calls, plan.spec.judges))
    if isinstance(noise, Noise) and noise.paraphraser:
        models.append(noise.paraphraser)
    for judge in models:
        listed = config.server(judge.server).models if judge.server else config.models
        if team and judge.model not in listed:
            raise InputError(f"{judge.model} is not among the models that the operator offers.")
        if not judge.server and not has_local_extra():
            raise InputError(NEEDS_LOCAL_EXTRA)


def submit(workspace: Workspace, study: str, plan: Plan) -> Job:
    """Add at once what stored probabilities answer, and start a worker for the rest."""
    order = Order(study=study, spec=plan.spec, conditions=[c.id for c in plan.conditions])
    job = Job.create(workspace.folder / "jobs" / str(time.time_ns()), order)
    with suppress(StudyBusyError):
        draw_from_stored(plan.spec, workspace.path(study))
        if not any(map(plan.calls, plan.spec.judges)):
            job.record(State(status="done"))
            return job
    job.start()
    return job


def must_wait(job: Job, workspace: Workspace) -> bool:
    """Behind any earlier job on the same study, or that also runs a model on this machine."""
    return any(
        other.place_in_queue < job.place_in_queue
        and (other.order.study == job.order.study or (_is_local(other) and _is_local(job)))
        and other.state().active
        for other in jobs_in(workspace)
    )


def _is_local(job: Job) -> bool:
    return any(not judge.server for judge in job.order.spec.judges)
