"""One person's last word on an item, where raters differ or its gold looks wrong."""

from dataclasses import replace

import pandas as pd

from judgeviz.errors import InputError
from judgeviz.labelling.ratings import GivenRating, as_addition, credit_people, given_ratings
from judgeviz.labelling.task import RatingTask
from judgeviz.storage.store import StudyFolder
from judgeviz.study.study import SETTLED_BY, Study
from judgeviz.study.tables import flagged


def disputed(study: Study, task: RatingTask) -> list[str]:
    """The items on which raters differ and that nobody has settled, the furthest apart first."""
    gold = study.every_rating(task.criterion)
    if gold is None:
        return []
    once = study.responses.once((gold.raters.spread > 0) | gold.tied)
    gaps = pd.Series(gold.raters.spread, study.items.index)[once]
    gaps = gaps.drop(study.settlements(task.key)["item"], errors="ignore")
    return gaps.sort_values(ascending=False, kind="stable").index.tolist()


def settled(study: Study, task: RatingTask) -> list[str]:
    """The items that were settled, the latest first."""
    rows = study.settlements(task.key)
    return rows["item"][~flagged(rows, "copied")].tolist()[::-1]


def settlement_of(study: Study, task: RatingTask, item: str) -> GivenRating | None:
    rows = study.settlements(task.key)
    return next(iter(given_ratings(rows[rows["item"] == item])), None)


def settle(
    folder: StudyFolder,
    task: RatingTask,
    item: str,
    author: str,
    seen: GivenRating | None,
    score: float | None,
) -> None:
    """Make `score` the item's gold, or with None withdraw the settlement that was `seen`.

    It is refused if the item's settlement is no longer the one that its author saw.
    """
    credit_people(folder)
    with folder.extending() as append:
        study = folder.read()
        if item not in study.items.index or study.gold_scales.get(task.key) != task.scale:
            raise InputError("The study has just changed, so nothing was saved. Read it again.")
        if settlement_of(study, task, item) != seen:
            raise InputError(
                "Someone has just changed this item's settlement, so yours was not saved. Read "
                "theirs first."
            )
        rating = GivenRating(task.key, item, SETTLED_BY + author, score, settles=True)
        if seen and score is None:
            rating = replace(rating, rater=seen.rater)
        append(as_addition(task, rating, author))
