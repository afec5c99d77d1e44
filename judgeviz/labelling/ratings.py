"""Ratings as tables: a blind sheet to fill in, who rated how many, and where raters differ."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgeviz.arrays import Ints
from judgeviz.errors import InputError
from judgeviz.labelling.desk import queue_of
from judgeviz.labelling.task import RatingTask, rating_task
from judgeviz.study.study import Study, flagged

_MOST_RATERS = 100
# On a wider scale, low ratings alone would be read back as if they were on 1-5.
_SURELY_INFERRED = 5


def blind_sheet(study: Study, items: int, raters: int = 1, seed: int = 0) -> pd.DataFrame:
    """The next items in the labelling order that lack gold, each with an empty cell for a rater."""
    if items < 1 or not 1 <= raters <= _MOST_RATERS:
        raise InputError(f"A sheet needs at least 1 item, and 1 to {_MOST_RATERS} raters.")
    pieces = []
    for task, ids in unlabelled(study, seed):
        rows = study.items.loc[ids[:items], [*task.context, *task.responses]]
        if not task.scale.labels and task.scale.width > _SURELY_INFERRED:
            # With "to", since a spreadsheet takes 1-10 for a date.
            rows = rows.assign(scale=re.sub(r"(?<=\d)-", " to ", str(task.scale), count=1))
        pieces.append(rows.assign(criterion=task.key) if task.key else rows)
    sheet = pd.concat(pieces).reset_index()
    if sheet.empty:
        raise InputError("Every judged item has gold already.")
    # An item's criteria go together, so that it is read once.
    sheet = sheet.iloc[np.argsort(pd.factorize(sheet["item"])[0], kind="stable")]
    titles = ["gold"] if raters == 1 else [f"gold_{n}" for n in range(1, raters + 1)]
    return sheet.assign(**dict.fromkeys(titles, "")).fillna("")


def unlabelled(study: Study, seed: int = 0) -> Iterator[tuple[RatingTask, pd.Index]]:
    """For each criterion, the judged items that lack gold, in the labelling order."""
    criteria = study.criteria or (None,)
    for task in {(t := rating_task(study, name)).key: t for name in criteria}.values():
        rated = study.gold[(study.gold["criterion"] == task.key) & study.gold["score"].notna()]
        ids = study.items.index[queue_of(study, task.criterion, seed)]
        yield task, ids[~ids.isin(rated["item"])]


def ratings_table(study: Study) -> pd.DataFrame:
    """Every rating that stands, in the form that goes back in as gold. A skip has none."""
    gold = study.gold[~flagged(study.gold, "copied")]
    given = [
        "" if np.isnan(score) else study.gold_scales[criterion].name_of(score)
        for criterion, score in zip(gold["criterion"], gold["score"], strict=True)
    ]
    named = ["item", *["criterion"] * bool((gold["criterion"] != "").any()), "rater"]
    extra = {name: gold[name].astype("str").fillna("") for name in ("note", "time") if name in gold}
    return gold[named].astype("str").assign(gold=given, **extra)


def progress(study: Study, task: RatingTask) -> pd.DataFrame:
    rows = study.gold[study.gold["criterion"] == task.key]
    counts = rows.groupby("rater", observed=True)["score"].agg(["count", "size"])
    skipped = (counts["size"] - counts["count"]).to_numpy()
    return pd.DataFrame(
        {
            "Rater": counts.index.astype("str"),
            "Rated": counts["count"].to_numpy(),
            "Skipped": skipped,
        }
    )


def disputed(study: Study, task: RatingTask) -> Ints:
    """The items on which raters differ and that nobody has settled, the furthest apart first."""
    rows = study.gold[study.gold["criterion"] == task.key].dropna(subset="score")
    settled = rows.loc[flagged(rows, "settlement"), "item"]
    scores = rows[~rows["item"].isin(settled)].groupby("item", observed=True)["score"]
    apart = (scores.max() - scores.min()).sort_values(ascending=False, kind="stable")
    return study.items.index.get_indexer(pd.Index(apart.index[apart > 0].astype("str")))


def said_of(study: Study, task: RatingTask, item: str) -> list[tuple[str, str, str]]:
    """Each rater's name, rating and note."""
    rows = study.gold[(study.gold["criterion"] == task.key) & (study.gold["item"] == item)]
    notes = rows["note"].astype("str").fillna("") if "note" in rows else [""] * len(rows)
    return [
        (rater, "skipped" if np.isnan(score) else task.scale.name_of(score), note)
        for rater, score, note in zip(rows["rater"], rows["score"], notes, strict=True)
    ]
