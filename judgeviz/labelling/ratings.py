"""People's ratings: writing one to a study, and all of them as tables."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from judgeviz.labelling.task import RatingTask
from judgeviz.storage.store import StudyFolder
from judgeviz.study.batch import Batch, batch_id, now
from judgeviz.study.batches import in_batch
from judgeviz.study.gold_source import joined_source
from judgeviz.study.study import Study
from judgeviz.study.tables import GOLD_KEYS, flagged, has_keys_of


@dataclass(frozen=True)
class GivenRating:
    """`key` is its task's. A skip has no score, and one that `settles` stands in for the rest."""

    key: str
    item: str
    rater: str
    score: float | None
    note: str = ""
    settles: bool = False


def given_ratings(rows: pd.DataFrame) -> list[GivenRating]:
    """Rows of a study's gold, which are in the order that they were added."""
    notes = rows["note"].astype("str").fillna("") if "note" in rows else [""] * len(rows)
    scores = [None if np.isnan(score) else score for score in rows["score"].tolist()]
    settles = flagged(rows, "settlement").tolist()
    return list(map(GivenRating, *(rows[key] for key in GOLD_KEYS), scores, notes, settles))


def ratings_of(study: Study, task: RatingTask, item: str) -> list[GivenRating]:
    gold = study.gold_in_force
    return given_ratings(gold[(gold["criterion"] == task.key) & (gold["item"] == item)])


def as_addition(task: RatingTask, rating: GivenRating, author: str) -> Study:
    """The rating as a study to append, in the batch of the person who entered it."""
    row = {
        "criterion": task.key,
        "item": rating.item,
        "rater": rating.rater,
        "time": datetime.now(UTC),
        "score": np.nan if rating.score is None else rating.score,
        "skipped": rating.score is None,
    }
    stated = {"note": rating.note, "settlement": rating.settles}
    gold = pd.DataFrame([row | {name: value for name, value in stated.items() if value}])
    addition = Study(
        "", pd.DataFrame(index=[rating.item]), gold=gold, gold_scales={task.key: task.scale}
    )
    batch = Batch(batch_id("labels", author), f"Ratings by {author}", "labels", added=now())
    return in_batch(addition, batch)


def credit_people(folder: StudyFolder) -> None:
    """Call it before a person's rating is added: gold from a model is then not all there is."""
    source = folder.manifest().gold_source
    if (with_people := joined_source([source, ""])) != source:
        folder.update(lambda study: study.described(gold_source=with_people))


def ratings_table(study: Study) -> pd.DataFrame:
    """Every rating that stands, in the form that goes back in as gold. A skip has none."""
    gold = study.gold_in_force
    # On reading, only an item with no rating gets its response's. Any other needs them all listed.
    gold = gold[has_keys_of(gold, study.gold, ["criterion", "item"])]
    given = [
        "" if np.isnan(score) else study.gold_scales[criterion].name_of(score)
        for criterion, score in zip(gold["criterion"], gold["score"], strict=True)
    ]
    named = ["item", "criterion", "rater"] if (gold["criterion"] != "").any() else ["item", "rater"]
    extra = {name: gold[name].astype("str").fillna("") for name in ("note", "time") if name in gold}
    return gold[named].astype("str").assign(gold=given, **extra)


def progress(study: Study, task: RatingTask) -> pd.DataFrame:
    rows = study.gold_in_force[study.gold_in_force["criterion"] == task.key]
    rows = rows[~(flagged(rows, "settlement") | flagged(rows, "copied"))]
    counts = rows.groupby("rater", observed=True)["score"].agg(["count", "size"])
    return pd.DataFrame(
        {
            "Rater": counts.index.astype("str"),
            "Rated": counts["count"].to_numpy(),
            "Skipped": (counts["size"] - counts["count"]).to_numpy(),
        }
    )
