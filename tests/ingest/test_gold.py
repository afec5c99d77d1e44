from dataclasses import replace

import pandas as pd
import pytest

from judgeviz import InputError, UnsureError, audit, read_study, save_study
from judgeviz.labelling.ratings import ratings_table

NUMBERS = "item,score\na,1\nb,10\nc,4\nd,8\n"


@pytest.fixture
def saved(read, tmp_path):
    def save(scores, **options):
        save_study(read(scores, **options), tmp_path / "study")
        return tmp_path / "study"

    return save


@pytest.mark.parametrize(
    ("scores", "gold", "options"),
    [
        (NUMBERS, "id,rating\na,2\nb,7\nc,3\n", {}),
        (NUMBERS, "item,rater,score\na,x,2\na,y,3\nb,x,9\nb,y,9\nc,x,5\n", {}),
        (
            "item,score\na,bad\nb,ok\nc,fine\n",
            "item,gold\na,ok\nb,fine\n",
            {"scale": "bad,ok,fine"},
        ),
        ("item,score\na,cat\nb,dog\n", "item,gold\na,cat\nb,eel\n", {"nominal": True}),
        ("item,score\na,cat\nb,dog\nc,dog\n", "item,gold\na,cat\nb,cat\n", {"nominal": True}),
        (
            "item,criterion,score\na,x,1\nb,x,5\na,y,20\nb,y,90\n",
            "item,criterion,gold\na,x,2\nb,x,4\na,y,10\nb,y,70\n",
            {},
        ),
    ],
)
def test_gold_added_later_gives_what_gold_read_with_the_scores_does(
    read, file, saved, scores, gold, options
):
    path = file(gold, "people.csv")
    together, later = (
        read(scores, gold=gold, **options),
        read_study(saved(scores, **options), gold=path),
    )

    assert later.gold_scales == together.gold_scales
    assert audit(later).to_dict()["conditions"] == audit(together).to_dict()["conditions"]


@pytest.mark.parametrize(
    ("gold", "cause"),
    [
        ("item,gold\nx,1\ny,2\n", "No item of the scores has gold"),
        ("gold\n1\n2\n", "no column of the items' ids"),
        ("item,note\na,see me\nb,later on\n", "no column of ratings"),
    ],
)
def test_gold_that_does_not_fit_the_study_is_refused(file, saved, gold, cause):
    with pytest.raises(InputError, match=cause):
        read_study(saved(NUMBERS), gold=file(gold, "people.csv"))


def test_more_labels_join_those_that_the_study_has(file, saved):
    study = saved("item,score,gold\na,1,10\nb,5,95\nc,3,\n")
    more = read_study(study, gold=file("item,gold\nc,4\n", "people.csv"))

    assert str(more.gold_for(None).scale) == "0-100"
    assert more.gold_for(None).means.tolist() == [10, 95, 4]


@pytest.mark.parametrize(
    ("scores", "gold", "options", "cause"),
    [
        ("score\n1\n5\n3\n", "item,gold\n0,1\n1,5\n2,3\n", {}, "do not line up"),
        ("score\n1\n5\n3\n", "item,gold\n3,1\n1,5\n2,3\n", {}, "count the scores' rows"),
        ("item,score,gold\na,1,1\nb,5,5\n", "item,gold\na,2\n", {}, "Whose are its ratings"),
    ],
)
def test_gold_that_would_be_misread_is_refused(file, saved, scores, gold, options, cause):
    with pytest.raises(InputError, match=cause):
        read_study(saved(scores, **options), gold=file(gold, "people.csv"))


@pytest.mark.parametrize("order", [1, -1])
def test_gold_for_one_criterion_and_gold_for_all_do_not_hide_each_other(file, saved, order):
    first, later = ["item,gold\na,1\nb,5\n", "item,criterion,gold\na,x,5\nb,x,1\n"][::order]
    study = saved(
        "item,criterion,score\na,x,1\nb,x,5\na,y,2\nb,y,4\n", gold=first, gold_criterion="all"
    )
    with pytest.raises(InputError, match="one would hide the other"):
        read_study(study, gold=file(later, "people.csv"), gold_criterion="all")


def test_later_gold_updates_what_the_study_says_of_its_gold(read, file, tmp_path):
    study = read("item,note,score,gold\na,mine,1,1\nb,mine,5,5\nc,mine,3,\n")
    assert any("matched gold" in note for note in study.warnings)
    save_study(replace(study, gold_source="model-labelled"), tmp_path / "study")

    more = read_study(tmp_path / "study", gold=file("item,note,gold\nc,theirs,3\n", "people.csv"))

    assert more.gold_source == "partly model-labelled"
    assert not any("matched gold" in note for note in more.warnings)
    assert more.items.loc["c"].to_dict() == {"note": "mine", "note (people)": "theirs"}


@pytest.mark.parametrize(
    ("scores", "gold", "options"),
    [
        ("1 2 3 4 4 2", "1 3 3 5 4 N/A", {}),
        ("3 4 3 4 3 4", "1.5 5 3 4 2 4.5", {}),
        ("yes no yes no yes yes", "1 0 1 1 0 1", {"lower_is_better": "all"}),
        ("pass pass pass pass pass pass", "PASS FAIL PASS PASS FAIL -", {}),
        ("a b tie a b b", "A B A A tie B", {}),
        ("0.1 0.9 0.35 0.4 0.8 1", "0 1 0 1 1 1", {}),
    ],
)
def test_gold_as_a_column_as_a_file_or_added_later_is_the_same(tmp_path, scores, gold, options):
    table = pd.DataFrame({"item": list("uvwxyz"), "score": scores.split(), "human": gold.split()})
    judged, rated = table[["item", "score"]], table[["item", "human"]]
    save_study(read_study(judged, **options), tmp_path / "study")
    column, *others = (
        audit(study).to_dict()["conditions"]
        for study in (
            read_study(table, **options),
            read_study(judged, gold=rated, **options),
            read_study(tmp_path / "study", gold=rated),
        )
    )
    assert others == [column, column]


def labelled(count=120):
    rows = {"item": range(count), "score": [1, 2, 4, 5] * (count // 4)}
    return pd.DataFrame(rows | {"human": [1, 3, 3, 5] * (count // 4)})


def test_a_file_of_one_rating_joins_a_column_of_many():
    study = read_study(labelled(), gold=pd.DataFrame({"item": [0], "gold": [3]}))
    gold = study.gold_for(None)
    assert (gold.covered.sum(), len(gold), gold.means[0]) == (120, 121, 2)


def test_another_rating_under_the_same_name_is_a_second_person_or_a_correction():
    again = pd.DataFrame({"item": [0], "human": [3]})
    with pytest.raises(UnsureError) as asked:
        read_study(labelled(), gold=again)
    both, corrected = (read_study(labelled(), gold=again, **c.options) for c in asked.value.choices)
    assert (both.gold_for(None).means[0], corrected.gold_for(None).means[0]) == (2, 3)


def test_the_same_gold_under_another_name_is_questioned():
    copy = labelled().rename(columns={"human": "expert"}).drop(columns="score")
    with pytest.raises(UnsureError, match="the same ratings") as asked:
        read_study(labelled(), gold=copy)
    once, twice = (read_study(labelled(), gold=copy, **c.options) for c in asked.value.choices)
    assert (len(once.gold), len(twice.gold)) == (120, 240)


@pytest.mark.parametrize(
    ("title", "ratings", "averaged"),
    [
        ("human", "1.5 2.5 4.5", False),
        ("human", "1.33 2.67 4", True),
        ("human_mean", "1 2 5", True),
    ],
)
def test_gold_is_an_average_by_its_name_or_by_values_that_nobody_gives(title, ratings, averaged):
    table = pd.DataFrame({"item": list("abc"), "score": [1, 3, 5], title: ratings.split()})
    study = read_study(table, scale="1-5", gold_scale="1-5")
    assert study.described(notices=()).gold_for(None).averaged == averaged
    assert any("average of raters" in warning for warning in study.warnings) == averaged


def test_a_settlement_stands_in_for_its_ratings_after_a_trip_through_a_file():
    rated = pd.DataFrame({"item": "a", "rater": ["Ann", "Bo", "settled by Cy"], "gold": [1, 3, 5]})
    study = read_study(pd.DataFrame({"item": ["a", "b"], "score": [1, 5]}), gold=rated)
    again = read_study(
        pd.DataFrame({"item": ["a", "b"], "score": [1, 5]}), gold=ratings_table(study)
    )
    assert again.gold["settlement"].tolist() == [False, False, True]
    assert (again.gold_for(None).means[0], again.gold_for(None).raters.means[0]) == (5, 2)
