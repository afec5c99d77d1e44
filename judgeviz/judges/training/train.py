"""Train an adapter and its control, then try them beside the untrained model."""

import itertools
from functools import partial
from pathlib import Path

from judgeviz.errors import InputError
from judgeviz.judges.connect import require_local_extra
from judgeviz.judges.items import read_items
from judgeviz.judges.run import Progress, Report, started
from judgeviz.judges.spec import RunSpec
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.judges.training.spec import TrainSpec
from judgeviz.judges.training.training_set import TrainingSet, training_set_of


def train_and_try(spec: TrainSpec, folder: Path, study: Path, report: Report) -> None:
    """Adapters go into `folder`, and their scores on unseen items into `study`."""
    if spec.items is None:
        raise InputError("The spec names no `items` to train on.")
    examples = training_set_of(spec, read_items(spec.run_spec(), spec.items))
    evaluation = evaluation_of(examples, folder).model_copy(
        update={"items": spec.unseen or spec.items}
    )
    with started(evaluation, study) as run:
        train_adapters(examples, folder, report)
        run.judge(report)


def evaluation_of(examples: TrainingSet, folder: Path) -> RunSpec:
    spec = examples.spec
    judges = [spec.model, *spec.adapters(folder).values()]
    return spec.run_spec(judges=judges, only=examples.held_out or None)


def train_adapters(examples: TrainingSet, folder: Path, report: Report) -> None:
    """An adapter that is already there, from the same training set, is kept."""
    adapters = examples.spec.adapters(folder)
    records = {
        regularised: TrainingRecord.of(judge.model) for regularised, judge in adapters.items()
    }
    if any(record and record.lesson != examples.digest for record in records.values()):
        raise InputError(f"{folder} holds an adapter from other items or settings. Name another.")
    if TrainingRecord.of(examples.spec.model.model):
        raise InputError("That model is itself an adapter. Train the model that it adapts.")
    to_train = [regularised for regularised, record in records.items() if record is None]
    if not to_train:
        return
    require_local_extra()
    from judgeviz.judges.training.adapter import fit_adapter

    total, steps = examples.steps * len(to_train), itertools.count(1)

    def stepped(name: str) -> None:
        report(Progress(name, next(steps), total, training=True))

    for done, regularised in enumerate(to_train):
        judge = adapters[regularised]
        report(
            Progress(judge.judge_name, done * examples.steps, total, loading=True, training=True)
        )
        fit_adapter(examples, Path(judge.model), regularised, partial(stepped, judge.judge_name))
