"""The workspace's jobs, and whose turn it is."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from judgeviz.config import Config
from judgeviz.errors import InputError
from judgeviz.judges.connect import require_local_extra
from judgeviz.judges.jobs.job import CheckOrder, ImproveOrder, Job, JobOrder, State
from judgeviz.judges.plan import Plan
from judgeviz.judges.run import started
from judgeviz.judges.spec import JudgeSpec, in_home
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.judges.training.training_set import TrainingSet
from judgeviz.storage.store import StudyBusyError
from judgeviz.storage.workspace import Workspace


def jobs_in(workspace: Workspace, refused: Callable[[str], object] = lambda _: None) -> list[Job]:
    """Newest first. `refused` hears of each that cannot be read, which holds up no other."""
    jobs = []
    for order in sorted((workspace.folder / "jobs").glob("*/order.json"), reverse=True):
        try:
            _ = (job := Job(order.parent)).order
            jobs.append(job)
        except InputError as why:
            refused(str(why))
        except FileNotFoundError:  # It was dismissed meanwhile.
            continue
    return jobs


def check_allowed(plan: Plan, config: Config, team: bool) -> None:
    """Refuse a rerun that the operator does not allow, or that cannot run here."""
    models = list(filter(plan.calls, plan.spec.judges))
    if plan.spec.paraphraser:
        models.append(plan.spec.paraphraser)
    _check(plan.most_calls, models, config, team)


def submit(
    workspace: Workspace,
    study: str,
    plan: Plan,
    receipts: Mapping[str, str] | None = None,
    check: CheckOrder | None = None,
) -> Job:
    """Add at once what stored probabilities answer, and start a worker for the rest. `receipts` are
    answers that a trial call has paid for."""
    order = JobOrder(
        study=study, spec=plan.spec, conditions=[c.id for c in plan.conditions], check=check
    )
    job = _create(workspace, order)
    with suppress(StudyBusyError), started(plan.spec, workspace.study(study).path) as run:
        run.draw_from_stored()
        run.take_receipts(receipts or {})
        if not (check or run.plan.all_calls):
            job.record(State(status="done"))
            return job
    job.start()
    return job


def check_search_allowed(first: Plan, order: ImproveOrder, config: Config, team: bool) -> None:
    _check(order.budget, [*first.spec.judges, *filter(None, [order.writer])], config, team)


def submit_search(workspace: Workspace, study: str, first: Plan, order: ImproveOrder) -> Job:
    job = _create(workspace, JobOrder(study=study, spec=first.spec, conditions=[], improve=order))
    job.start()
    return job


def adapter_folder(workspace: Workspace, examples: TrainingSet) -> Path:
    return workspace.folder / "adapters" / examples.digest


def check_training_allowed(examples: TrainingSet, config: Config, team: bool) -> None:
    spec = examples.spec
    adapters = 2 if spec.control else 1
    training = len(examples.prompts) * spec.epochs * adapters
    evaluation = len(examples.held_out) * len(spec.run_spec().scales) * (1 + adapters)
    _check(training + evaluation, [spec.model], config, team)


def submit_training(
    workspace: Workspace, study: str, examples: TrainingSet, evaluation: Plan
) -> Job:
    order = JobOrder(
        study=study,
        spec=evaluation.spec,
        conditions=[condition.id for condition in evaluation.conditions],
        training=examples.spec,
        adapter=adapter_folder(workspace, examples),
    )
    job = _create(workspace, order)
    job.start()
    return job


def must_wait(job: Job, workspace: Workspace) -> bool:
    """Behind any earlier job on the same study, or that also runs a model on this machine."""
    return any(_holds_up(other, job) for other in jobs_in(workspace))


def _holds_up(other: Job, job: Job) -> bool:
    try:
        return (
            other.place_in_queue < job.place_in_queue
            and (other.order.study == job.order.study or (is_local(other) and is_local(job)))
            and other.state().active
        )
    except FileNotFoundError:  # It was dismissed meanwhile.
        return False


def _create(workspace: Workspace, order: JobOrder) -> Job:
    return Job.create(workspace.folder / "jobs" / str(time.time_ns()), order)


def _check(calls: int, models: list[JudgeSpec], config: Config, team: bool) -> None:
    if calls > config.budget:
        raise InputError(
            f"This job may need {calls:,} model calls, over the budget of {config.budget:,}. "
            "Take fewer items, or raise `budget` in the config."
        )
    for judge in (judge for judge in models if not judge.function):  # Only listed ones get here.
        listed = config.server(judge.server).models if judge.server else config.models
        listed = listed if not judge.server or judge.server in config.servers else []
        if team and _adapted_model(judge) not in map(in_home, listed):
            raise InputError(f"{judge.model} is not among the models that the operator offers.")
        if not judge.server:
            require_local_extra()


def _adapted_model(judge: JudgeSpec) -> str:
    """An adapter that was trained in this workspace is on offer where its model is."""
    in_workspace = (
        Path(judge.model).resolve().is_relative_to((Workspace().folder / "adapters").resolve())
    )
    record = TrainingRecord.of(judge.model) if in_workspace and not judge.server else None
    return record.model if record else judge.model


def is_local(job: Job) -> bool:
    spec, writer = job.order.spec, job.order.improve and job.order.improve.writer
    return any(model and model.is_local for model in (*spec.judges, spec.paraphraser, writer))
