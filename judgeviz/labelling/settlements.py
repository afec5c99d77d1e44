"""One person's last word on an item, where raters differ or its gold looks wrong."""

from dataclasses import replace

import pandas as pd

from judgeviz.errors import InputError
from judgeviz.labelling.ratings import GivenRating, as_addition, credit_people, ratings_of
from judgeviz.labelling.task import RatingTask
from judgeviz.storage.store import StudyFolder
from judgeviz.study.study import SETTLED_BY, Study
from judgeviz.study.tables import flagged


def disputed(study: Study, task: RatingTask) -> list[str]:
    """The items on which raters differ and that nobody has settled, the furthest apart first."""
    rows = _scored(study, task)
    scores = rows[~rows["item"].isin(settled(study, task))].groupby("item", observed=True)["score"]
    apart = (scores.max() - scores.min()).sort_values(ascending=False, kind="stable")
    return apart.index[apart > 0].tolist()


def settled(study: Study, task: RatingTask) -> list[str]:
    """The items that have a settlement, the latest first."""
    rows = _scored(study, task)
    return list(dict.fromkeys(rows["item"][flagged(rows, "settlement")][::-1]))


def settlement_of(study: Study, task: RatingTask, item: str) -> GivenRating | None:
    latest_first = reversed(ratings_of(study, task, item))
    return next((r for r in latest_first if r.settles and r.score is not None), None)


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
        study = folder.excerpt(pd.Index([item], "str"))
        if study.items.empty or study.gold_scales.get(task.key) != task.scale:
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


def _scored(study: Study, task: RatingTask) -> pd.DataFrame:
    return study.gold[study.gold["criterion"] == task.key].dropna(subset="score")
