"""Who rates which item next. All raters of a study share one queue."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.labelling.ratings import GivenRating, as_addition, credit_people, given_ratings
from judgeviz.labelling.task import RatingTask, items_to_rate, rating_tasks, with_repeats
from judgeviz.storage.store import StudyFolder
from judgeviz.study.same_text import plainly_spelled
from judgeviz.study.study import Study

EVERY_SHARED = 5
_HELD_SECONDS = 600


@dataclass(frozen=True)
class RatingStep:
    """One criterion of one item."""

    item: str
    task: RatingTask


class LabelQueue:
    """A rater gets each criterion of an item in turn, and every fifth item goes to two raters.

    It keeps the ratings in memory, and `read`s the study again only when something else has
    written to it.
    """

    tasks: list[RatingTask]
    ids: pd.Index

    def __init__(self, folder: StudyFolder, read: Callable[[], Study]) -> None:
        self._folder, self._read, self._lock = folder, read, threading.Lock()
        self._held: dict[str, tuple[str, float]] = {}
        self._load()

    def catch_up(self) -> None:
        with self._lock:
            self._catch_up()

    def known_as(self, name: str) -> str:
        """One person's name typed in two ways is one rater."""
        with self._lock:
            names = pd.Index([*self._ratings, name], dtype="str")
        spelled = plainly_spelled(names)
        return str(names[spelled == spelled[-1]][0])

    def next_for(self, rater: str, among: pd.Index | None = None) -> RatingStep | None:
        """Its item is held for them for a while, so that a colleague gets another."""
        with self._lock:
            now, taken = time.monotonic(), self._counts.copy()
            for other, (item, until) in self._held.items():
                if other != rater and until > now and item in self.ids:
                    given = self._ratings.get(other, {})
                    to_come = [RatingStep(item, task) not in given for task in self.tasks]
                    taken[self.ids.get_loc(item)] += to_come
            is_open = taken < self._wanted
            for step in self._ratings.get(rater, ()):
                is_open[self._cell(step)] = False
            if among is not None:
                is_open[~self.ids.isin(with_repeats(self.study, among))] = False
            item, _ = self._held.pop(rater, ("", 0))
            if not is_open.any():
                return None
            if item not in self.ids or not is_open[self.ids.get_loc(item)].any():
                item = self.ids[is_open.any(axis=1).argmax()]
            self._held[rater] = str(item), now + _HELD_SECONDS
            return RatingStep(str(item), self.tasks[is_open[self.ids.get_loc(item)].argmax()])

    def record(self, rater: str, step: RatingStep, score: float | None, note: str = "") -> None:
        """It is on disk when this returns. The rater's earlier one stays there as history."""
        rating = GivenRating(step.task.key, step.item, rater, score, note)
        credit_people(self._folder)
        with self._lock, self._folder.extending() as append:
            self._catch_up()
            task = next((task for task in self.tasks if task.key == step.task.key), None)
            if step.item not in self.ids or task is None or task.scale != step.task.scale:
                raise InputError("The study's items or scales have just changed.")
            append(as_addition(task, rating, rater))
            self._version = self._folder.version()
            self._keep(task, rating)

    def of(self, rater: str) -> dict[RatingStep, GivenRating]:
        """In the order that they were given."""
        with self._lock:
            return dict(self._ratings.get(rater, {}))

    @property
    def labelled(self) -> int:
        return int(self._counts.any(axis=1).sum())

    def _catch_up(self) -> None:
        if self._version != self._folder.version():
            self._load()

    def _load(self) -> None:
        self.study = study = self._read()
        self._version, self.tasks = study.origins[0].version, rating_tasks(study)
        self.ids, judged = items_to_rate(study, self.tasks)
        # Beside an average of several people, a second rating would not show how well two agree.
        golds = (study.every_rating(task.criterion) for task in self.tasks)
        has_raters = np.array([not (gold and gold.averaged) for gold in golds], dtype=bool)
        raters = 1 + np.outer(np.arange(len(self.ids)) % EVERY_SHARED == 0, has_raters)
        self._wanted, self._counts = judged * raters, np.zeros(judged.shape, np.int64)
        self._ratings: dict[str, dict[RatingStep, GivenRating]] = {}
        tasks = {task.key: task for task in self.tasks}
        for rating in given_ratings(study.gold_in_force):
            if rating.item in self.ids and rating.key in tasks:
                self._keep(tasks[rating.key], rating)

    def _cell(self, step: RatingStep) -> tuple[int, int]:
        return self.ids.get_loc(step.item), self.tasks.index(step.task)

    def _keep(self, task: RatingTask, rating: GivenRating) -> None:
        step, given = RatingStep(rating.item, task), self._ratings.setdefault(rating.rater, {})
        had_a_score = step in given and given[step].score is not None
        self._counts[self._cell(step)] += (rating.score is not None) - had_a_score
        given[step] = rating
