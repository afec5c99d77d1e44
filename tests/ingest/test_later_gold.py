from dataclasses import replace

import pytest

from judgeviz import InputError, audit, read_study, save_study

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
        ("score\n1\n5\n3\n", "item,gold\n0,1\n1,5\n2,3\n", {}, "perhaps only by their rows"),
        (
            "item,score\na,cat\nb,dog\n",
            "item,gold\na,cat\nb,eel\n",
            {"nominal": True},
            "labels that",
        ),
        ("item,score,gold\na,1,1\nb,5,5\n", "item,gold\na,2\n", {}, "If this is a second rater"),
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
