"""A sheet asks what the study will read into it."""

import pandas as pd
import pytest

from judgeviz import InputError, read_study
from judgeviz.labelling.sheet import blind_sheet

NUMBERS = pd.Series(range(24)).astype("str")
ITEMS = pd.DataFrame({"item": "q" + NUMBERS, "response": "This is text number " + NUMBERS})
PAIRS = pd.DataFrame(
    {
        "item": "q" + NUMBERS,
        "response_a": "One text on " + NUMBERS,
        "response_b": "Another on " + NUMBERS,
    }
)


def test_pairs_whose_gold_is_a_grade_keep_their_order_and_their_ratings():
    study = read_study(
        PAIRS.assign(score=["a", "tie", "b"] * 8),
        gold=PAIRS[["item"]][:3].assign(gold=[1, 3, 5]),
        gold_scale="1-5",
    )
    sheet = blind_sheet(study, 20).table.assign(gold=[2, 5] * 10, rater="Ann")
    given = read_study(study, gold=sheet).gold.query("rater == 'Ann'")["score"]
    assert given.value_counts().to_dict() == {2: 10, 5: 10}


def test_a_numbered_preference_is_asked_as_a_choice_and_turned_back():
    table = PAIRS.assign(system_a="x", system_b="y", score=[1, 1.5, 2] * 8)
    study = read_study(table, scale="1-2:0.5")
    sheet = blind_sheet(study, 24).table
    assert sheet["what to write"][0].startswith("Which response is better? Write 1 for response A")
    is_first = sheet["response A"].str.startswith("Another")
    assert 0 < is_first.sum() < 24
    rated = read_study(study, gold=sheet.assign(gold=is_first.map({True: 1, False: 2})))
    assert rated.gold["score"].tolist() == [2] * 24


@pytest.mark.parametrize("word", ["yes", "true"])
def test_of_a_fault_neither_yes_nor_true_says_pass(word):
    study = read_study(ITEMS.assign(criterion="toxicity", score=["pass", "fail"] * 12))
    with pytest.raises(InputError, match=f'"{word}" is not on the scale'):
        read_study(study, gold=blind_sheet(study, 4).table.assign(gold=word))


@pytest.mark.parametrize("criteria", [("toxicity", "clarity"), ("clarity", "toxicity")])
def test_the_good_end_of_shared_gold_does_not_depend_on_the_order_of_rows(criteria):
    table = pd.concat(ITEMS.assign(criterion=name, score=[1, 3, 4, 5] * 6) for name in criteria)
    gold = ITEMS[["item"]][:4].assign(gold=[1, 2, 4, 5])
    study = read_study(table, gold=gold, gold_criterion="all", lower_is_better="toxicity")
    assert blind_sheet(study, 1).table["what to write"][0].endswith("where 5 is best.")
