"""What a judge is asked, and which of its answers a study still lacks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.judges.arms import Arm
from judgeviz.judges.backend import WORTH_RETRYING
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study


@dataclass(frozen=True, eq=False)
class Question:
    """One judge and one arm. Each criterion that an answer scores has a condition for each
    temperature. An arm with repetitions has a question for each `run`."""

    arm: Arm
    by_criterion: dict[str, list[Condition]]
    missing: Bools  # temperature x item x run
    stored: Bools  # items whose probabilities the study has
    failed: Bools  # items that the judge failed on, and that are missing again
    run: int = 0

    @cached_property
    def conditions(self) -> list[Condition]:
        """Those of the first criterion, which stand for the call."""
        return next(iter(self.by_criterion.values()))

    @cached_property
    def all_conditions(self) -> list[Condition]:
        return [condition for alike in self.by_criterion.values() for condition in alike]

    @cached_property
    def needs_model(self) -> Bools:
        return self.missing.any(axis=(0, 2)) & ~self.stored

    def calls(self, sampled: bool) -> Ints:
        """For each item: one prompt to read or, if `sampled`, an answer for every decision."""
        return self.needs_model * (self.missing.sum(axis=(0, 2)) if sampled else 1)


def questions_of(
    arm: Arm,
    by_criterion: dict[str, list[Condition]],
    study: Study,
    ids: pd.Index,
    usual_runs: int,
    retries: bool,
) -> Iterator[Question]:
    """With `retries`, a decision that failed for a passing reason counts as missing."""
    by_temperature, runs = next(iter(by_criterion.values())), arm.runs(usual_runs)
    missing = np.zeros((len(by_temperature), len(ids), runs), dtype=bool)
    failed = np.zeros(len(ids), dtype=bool)
    for conditions in by_criterion.values():
        for todo, condition in zip(missing, conditions, strict=True):
            lacking, again = _missing(condition, study, ids, runs, retries)
            todo |= lacking
            failed |= again
    if arm.sizes:
        missing &= np.arange(len(ids))[:, None] < arm.sizes
    probabilities = study.probabilities.get(by_temperature[0].prompt_id)
    stored = ids.isin(probabilities.items if probabilities else [])
    if arm.repetitions is None:
        yield Question(arm, by_criterion, missing, stored, failed)
    for run in range(arm.repetitions or 0):
        yield Question(arm, by_criterion, missing & (np.arange(runs) == run), stored, failed, run)


def _missing(
    condition: Condition, study: Study, ids: pd.Index, runs: int, retries: bool
) -> tuple[Bools, Bools]:
    """The item x run that a condition lacks, and the items that lack one by a failure."""
    missing, failed = np.ones((len(ids), runs), dtype=bool), np.zeros(len(ids), dtype=bool)
    if condition not in study.conditions:
        return missing, failed
    done = study.decisions_of(condition)
    if retries and (again := done["reason"].isin(WORTH_RETRYING)).any():
        done, failed = done[~again], ids.isin(done["item"][again])
    names = pd.Index([str(run + 1) for run in range(runs)])
    item, run = ids.get_indexer(done["item"]), names.get_indexer(done["run"])
    asked = (item >= 0) & (run >= 0)
    missing[item[asked], run[asked]] = False
    return missing, failed
