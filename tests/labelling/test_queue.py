import pandas as pd
import pytest

import judgeviz
from judgeviz.labelling.queue import LabelQueue, RatingStep
from judgeviz.labelling.settlements import disputed, settle, settlement_of
from judgeviz.storage.store import StudyFolder
from tests.support.chats import chat_scores


@pytest.fixture
def folder(tmp_path):
    judgeviz.save_study(judgeviz.read_study(chat_scores(3)), tmp_path / "study")
    return StudyFolder(tmp_path / "study")


def test_raters_take_turns_and_each_rates_all_of_an_item(folder):
    queue, steps = LabelQueue(folder, folder.read), {"Ann": [], "Bo": []}
    for rater in ["Ann", "Ann", "Ann", "Bo"] * 2 + ["Bo", "Ann"] * 8:
        if step := queue.next_for(rater):
            queue.record(rater, step, 1)
            steps[rater].append(step)
    for taken in steps.values():
        assert [step.item for step in taken[::2]] == [step.item for step in taken[1::2]]
    counts = folder.read().gold.groupby("item").size()
    assert counts[queue.ids].tolist() == [4, 2, 2, 2, 2, 4]


def test_a_correction_made_elsewhere_reaches_the_queue(folder):
    queue, elsewhere = (LabelQueue(folder, folder.read) for _ in range(2))
    queue.record("Ann", step := queue.next_for("Ann"), 1)
    elsewhere.record("Ann", step, 0 if step.task.scale.labels else 2, "corrected")
    queue.catch_up()
    assert queue.of("Ann")[step].note == "corrected"


def test_a_settlement_is_not_replaced_unseen_and_can_be_withdrawn(folder):
    queue = LabelQueue(folder, folder.read)
    step = queue.next_for("Ann")
    item, task = step.item, step.task
    queue.record("Ann", step, 1)
    queue.record("Bo", step, 5)

    def gold():
        study = folder.read()
        return study.gold_for(task.criterion).means[study.items.index.get_loc(item)]

    settle(folder, task, item, "Cy", None, 4)
    with pytest.raises(judgeviz.InputError, match="yours was not saved"):
        settle(folder, task, item, "Di", None, 2)
    assert (gold(), disputed(folder.read(), task)) == (4, [])
    for score, expected in ((2, 2), (None, 4), (None, 3)):
        settle(folder, task, item, "Di", settlement_of(folder.read(), task, item), score)
        assert gold() == expected
    assert disputed(folder.read(), task) == [item]


def test_averaged_gold_needs_no_second_rater_and_stays_averaged_after_one(tmp_path):
    table = pd.DataFrame({"item": range(30), "score": [2, 4] * 15, "gold": [2.33, 3.67] * 15})
    table["response"] = "This is answer " + table["item"].astype("str")
    study = judgeviz.read_study(table, scale="1-5", gold_scale="1-5")
    judgeviz.save_study(study, tmp_path / "study")
    folder = StudyFolder(tmp_path / "study")
    queue = LabelQueue(folder, folder.read)
    assert queue.next_for("Ann") is None
    queue.record("Ann", RatingStep("0", queue.tasks[0]), 2)
    assert folder.read().gold_for(None).averaged
