"""Ratings and settlements in a study that has gained batches."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import add, read_study
from judgeviz.labelling.queue import LabelQueue
from judgeviz.labelling.ratings import progress, ratings_table
from judgeviz.labelling.settlements import settle, settlement_of
from judgeviz.labelling.sheet import blind_sheet
from judgeviz.labelling.task import rating_task
from judgeviz.storage.store import StudyFolder
from judgeviz.study.batches import without_batch


def scored(levels, start=0):
    numbers = range(start, start + 30)
    return pd.DataFrame(
        {
            "item": [f"i{n}" for n in numbers],
            "response": [f"The reply to ticket {n}." for n in numbers],
            "score": np.resize(levels, 30),
        }
    )


def rated(levels):
    return scored(levels).assign(gold=np.roll(np.resize(levels, 30), 1))


def settled(folder, item, author, score):
    study = folder.read()
    task = rating_task(study, None)
    settle(folder, task, item, author, settlement_of(study, task, item), score)


def gold_of(study, item):
    return study.gold_for(None).means[study.items.index.get_loc(item)]


def rate_all(folder, score):
    queue = LabelQueue(folder, folder.read)
    while step := queue.next_for("ann"):
        queue.record("ann", step, score)


@pytest.fixture
def folder(tmp_path):
    return StudyFolder(tmp_path / "study")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["A", "B"], ["A", "tie", "B"]),
        (["no", "yes"], ["no", "partial", "yes"]),
        ([1, 2, 3, 4, 5], [0, 5]),
    ],
)
def test_a_rating_after_a_scale_has_gained_a_level_changes_no_other(folder, before, after):
    add(folder.path, rated(before), batch="March")
    add(folder.path, scored(after, start=30), batch="April")
    earlier = ratings_table(folder.read())["gold"].tolist()
    settled(folder, "i40", "bo", 2.0)
    rate_all(folder, 2.0)
    assert ratings_table(folder.read())["gold"].tolist()[:30] == earlier
    folder.fold_journal()
    assert ratings_table(folder.read())["gold"].tolist()[:30] == earlier


def test_an_item_that_was_scored_again_keeps_its_gold_through_a_skip_and_a_settlement(folder):
    add(folder.path, rated([1, 2, 3, 4, 5]), batch="March")
    add(folder.path, scored([2, 3, 4, 5, 1]), batch="April")
    rate_all(folder, None)
    study = folder.read()
    assert study.gold_for(None).covered.all()
    assert progress(study, rating_task(study, None))["Rated"].sum() == 30

    settled(folder, "i1", "bo", 4.0)
    settled(folder, "i1@April", "cy", 3.0)
    assert [gold_of(folder.read(), item) for item in ("i1", "i1@April")] == [3, 3]
    settled(folder, "i2@April", "cy", 5.0)
    settled(folder, "i2@April", "cy", None)
    assert gold_of(folder.read(), "i2@April") == 2


def test_the_latest_settlement_stands_when_a_withdrawal_is_taken_out(folder):
    add(folder.path, rated([1, 2, 3, 4, 5]))
    for author, score in (("ann", 1.0), ("cy", None), ("bo", 5.0)):
        settled(folder, "i1", author, score)
    study = folder.read()
    withdrawal = next(batch for batch in study.batches if batch.name == "Ratings by cy")
    assert gold_of(without_batch(study, withdrawal.id), "i1") == 5


def test_no_warning_says_that_gold_is_lacking_once_every_item_is_rated(folder):
    table = rated([1, 2, 3, 4, 5])
    add(folder.path, table.assign(gold=table["gold"].where(table.index < 10)))
    assert any("no gold" in warning for warning in folder.read().warnings)
    rate_all(folder, 3.0)
    assert not any("no gold" in warning for warning in folder.read().warnings)


def test_a_sheet_says_what_a_pairs_numbers_stand_for():
    pairs = scored([0, 1, 2]).rename(columns={"response": "response_a"}).assign(response_b="No.")
    sheet = blind_sheet(read_study(pairs, scale="0,2,1"), items=5)
    assert "0 for response A, 2 for a tie or 1 for response B" in sheet.table.to_csv()
