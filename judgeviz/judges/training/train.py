"""Train an adapter and its control, then try them beside the untrained model."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

from judgeviz.errors import InputError
from judgeviz.judges.connect import require_local_extra
from judgeviz.judges.engine import Progress, judge_items
from judgeviz.judges.prepare import prepare_study, read_items
from judgeviz.judges.spec import RunSpec
from judgeviz.judges.training.lesson import Lesson, plan_lesson
from judgeviz.judges.training.record import Record
from judgeviz.judges.training.spec import TrainSpec


def train_and_try(
    spec: TrainSpec, folder: Path, study: Path, report: Callable[[Progress], None]
) -> None:
    """Adapters go into `folder`, and their scores on unseen items into `study`."""
    if spec.items is None:
        raise InputError("The spec names no `items` to train on.")
    lesson = plan_lesson(spec, read_items(spec.run_spec(), spec.items))
    trial = trial_of(lesson, folder).model_copy(update={"items": spec.unseen or spec.items})
    prepare_study(trial, study)
    train_adapters(lesson, folder, report)
    judge_items(trial, study, report)


def trial_of(lesson: Lesson, folder: Path) -> RunSpec:
    spec = lesson.spec
    judges = [spec.model, *spec.adapters(folder).values()]
    return spec.run_spec(judges=judges, only=lesson.held_out or None)


def train_adapters(lesson: Lesson, folder: Path, report: Callable[[Progress], None]) -> None:
    """An adapter that is already there, from the same lesson, is kept."""
    adapters = lesson.spec.adapters(folder)
    records = {regularised: Record.of(judge.model) for regularised, judge in adapters.items()}
    if any(record and record.lesson != lesson.digest for record in records.values()):
        raise InputError(f"{folder} holds an adapter from other items or settings. Name another.")
    if Record.of(lesson.spec.model.model):
        raise InputError("That model is itself an adapter. Train the model that it adapts.")
    to_train = [regularised for regularised, record in records.items() if record is None]
    if not to_train:
        return
    require_local_extra()
    from judgeviz.judges.training.adapter import fit_adapter

    total, steps = lesson.steps * len(to_train), itertools.count(1)

    def stepped(name: str) -> None:
        report(Progress(name, next(steps), total, training=True))

    for done, regularised in enumerate(to_train):
        judge = adapters[regularised]
        report(Progress(judge.judge_name, done * lesson.steps, total, loading=True, training=True))
        fit_adapter(lesson, Path(judge.model), regularised, partial(stepped, judge.judge_name))
