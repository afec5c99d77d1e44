"""Who rates which item next. All raters of one criterion share a desk."""

import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from judgeviz.arrays import Ints
from judgeviz.labelling.task import RatingTask
from judgeviz.storage.store import StudyFolder
from judgeviz.study.batch import Batch, batch_id, now
from judgeviz.study.batches import in_batch
from judgeviz.study.study import SETTLED_BY, Study

EVERY_SHARED = 5
_HELD_SECONDS = 600


@dataclass(frozen=True)
class GivenRating:
    """A skip has no score. One that `settles` stands in for the item's other ratings."""

    score: float | None
    note: str = ""
    settles: bool = False


def queue_of(study: Study, criterion: str | None, seed: int = 0) -> Ints:
    """The items that were judged on a criterion, in the order to label them."""
    order = study.labelling_order(seed)
    asked = [c.id for c in study.conditions if c.criterion == criterion]
    items = study.decisions["item"].array.codes[study.decisions["condition"].isin(asked)]
    return order[np.bincount(items, minlength=len(order))[order] > 0] if len(items) else order


class Desk:
    """It holds the ratings in memory, so that a large study is not read again for each. Items are
    known by their place in the queue, which tells a rater nothing. Every fifth goes to two
    raters."""

    def __init__(self, folder: StudyFolder, study: Study, task: RatingTask) -> None:
        self._folder, self._origin, self._task = folder, study.origins[0], task
        self.ids = study.items.index[queue_of(study, task.criterion)]
        self._wanted = 1 + (np.arange(len(self.ids)) % EVERY_SHARED == 0)
        self._counts = np.zeros(len(self.ids), dtype=np.int64)
        self._ratings: dict[str, dict[int, GivenRating]] = {}
        self._held: dict[str, tuple[int, float]] = {}
        self._turn, self._version = threading.Lock(), ""

    def take_in(self, study: Study) -> None:
        """Ratings that came another way, or before a restart. What the desk knows is never
        older."""
        with self._turn:
            if self._version == (version := study.origins[0].version):
                return
            self._version, rows = version, study.gold[study.gold["criterion"] == self._task.key]
            rows = rows.sort_values("time", kind="stable") if "time" in rows else rows
            notes = rows["note"].astype("str").fillna("") if "note" in rows else [""] * len(rows)
            places = self.ids.get_indexer(pd.Index(rows["item"].astype("str")))
            for place, rater, score, note in zip(
                places.tolist(), rows["rater"], rows["score"], notes, strict=True
            ):
                if place >= 0 and place not in self._ratings.get(rater, ()):
                    self._keep(rater, place, GivenRating(None if np.isnan(score) else score, note))

    def known_as(self, name: str) -> str:
        """One person's name typed in two ways is one rater."""
        name = " ".join(name.split())
        with self._turn:
            return next((r for r in self._ratings if r.casefold() == name.casefold()), name)

    def next_for(self, rater: str) -> int | None:
        """It is held for them for a while, so that a colleague gets another."""
        with self._turn:
            now, taken = time.monotonic(), self._counts.copy()
            for other, (place, until) in self._held.items():
                taken[place] += other != rater and until > now
            is_open = taken < self._wanted
            is_open[list(self._ratings.get(rater, ()))] = False
            mine = self._held.pop(rater, (None,))[0]
            if not is_open.any():
                return None
            place = mine if mine is not None and is_open[mine] else int(is_open.argmax())
            self._held[rater] = place, now + _HELD_SECONDS
            return place

    def record(self, rater: str, place: int, rating: GivenRating) -> None:
        """It is on disk when this returns. The rater's earlier one stays there as history."""
        task, item = self._task, self.ids[place]
        batch = Batch(batch_id("labels", rater), f"Ratings by {rater}", "labels", added=now())
        rater = SETTLED_BY + rater if rating.settles else rater
        row = {"criterion": task.key, "item": item, "rater": rater, "time": datetime.now(UTC)}
        row |= {
            "score": np.nan if rating.score is None else rating.score,
            "skipped": rating.score is None,
        }
        known = {"note": rating.note, "settlement": rating.settles}
        gold = pd.DataFrame([row | {name: value for name, value in known.items() if value}])
        addition = Study(
            "", pd.DataFrame(index=[item]), gold=gold, gold_scales={task.key: task.scale}
        )
        self._folder.append(in_batch(addition, batch), self._origin)
        with self._turn:
            self._keep(rater, place, rating)

    def of(self, rater: str) -> dict[int, GivenRating]:
        """In the order that they were first given."""
        with self._turn:
            return dict(self._ratings.get(rater, {}))

    @property
    def labelled(self) -> int:
        return int(np.count_nonzero(self._counts))

    def _keep(self, rater: str, place: int, rating: GivenRating) -> None:
        given = self._ratings.setdefault(rater, {})
        before, given[place] = given.get(place, GivenRating(None)), rating
        self._counts[place] += (rating.score is not None) - (before.score is not None)
        if self._held.get(rater, (None,))[0] == place:
            del self._held[rater]
