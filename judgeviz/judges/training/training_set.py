"""The prompts and right levels that an adapter learns from, and the items kept from it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.arrays import Ints
from judgeviz.errors import InputError
from judgeviz.judges.plan import plan_run
from judgeviz.judges.prompts import Form, Prompt
from judgeviz.judges.training.record import digest, text_digest
from judgeviz.judges.training.spec import TrainSpec
from judgeviz.stats.folds import deal_folds
from judgeviz.study.grid import Grid, comparable
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

LEAST_ITEMS = 10


@dataclass(frozen=True, eq=False)
class TrainingSet:
    spec: TrainSpec
    prompts: list[Prompt]
    levels: Ints
    seen: list[str]
    held_out: list[str]
    # How many items it learns from and is tried on. A response that was judged again is one.
    sizes: tuple[int, int]

    @property
    def settings(self) -> dict[str, float]:
        names = "epochs", "batch_size", "learning_rate", "rank", "seed"
        return {name: getattr(self.spec, name) for name in names}

    @property
    def steps(self) -> int:
        return self.spec.epochs * math.ceil(len(self.prompts) / self.spec.batch_size)

    @cached_property
    def digest(self) -> str:
        model = self.spec.model
        asked = model.model, model.revision, model.chat, self.settings
        system = filter(None, (prompt.system for prompt in self.prompts))
        return digest([*asked, *system, *self.prompts, *self.levels.tolist()])


def training_set_of(spec: TrainSpec, study: Study) -> TrainingSet:
    plan, scale = plan_run(spec.run_spec(), study), Scale.parse(spec.scale)
    gold = study.gold_for(plan.spec.criterion_named)
    if gold is None:
        raise InputError("Training needs gold. Give the items a `gold` column.")
    if not comparable(scale, gold.scale):
        raise InputError(f"Gold's labels, {gold.scale}, have no order to put on {scale}.")
    gold = gold.held_to(scale).answerable_on(scale)
    answers = gold.right_answers
    texts = plan.items.reindex(study.items.index[np.isfinite(answers)]).dropna().sort_index()
    at = study.items.index.get_indexer(texts.index)
    marks = np.array([text_digest(fields) for fields in texts.to_numpy().tolist()])
    held = np.zeros(len(texts), dtype=bool)
    if spec.unseen is None and len(texts):
        # A group stays on one side; without groups, so do the copies of a text.
        units = pd.factorize(marks)[0] if study.given_groups is None else study.given_groups[at]
        count = len(np.unique(units))
        held = deal_folds(units, count, spec.seed) < round(spec.holdout * count)
    taught, kept = (study.responses.count(at[side]) for side in (~held, held))
    if taught < LEAST_ITEMS or (spec.unseen is None and kept < 2):
        raise InputError(
            f"Of {taught + kept:,} items with text and gold, {taught:,} are left to train on "
            f"and {kept:,} are held out. Training needs {LEAST_ITEMS}, and some to try it on."
        )
    form = Form(spec.task, scale)
    return TrainingSet(
        spec,
        [form.prompt(fields) for fields in texts[~held].to_dict("records")],
        scale.bin(Grid(scale, gold.scale).in_judge_units(answers[at[~held]])),
        marks[~held].tolist(),
        texts.index[held].tolist(),
        (taught, kept),
    )
