"""A fact that can be stated in two places is read alike from both."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import UnsureError, add, audit, read_study
from judgeviz.storage.store import StudyFolder
from judgeviz.study.combine import with_addition
from judgeviz.study.scale import Scale

ITEMS = pd.DataFrame({"item": [f"q{n}" for n in range(40)]})
GRADES = np.tile([1, 2, 3, 4, 5], 8)


def metric(study, name):
    return audit(study).conditions[0].metrics[name].value


@pytest.mark.parametrize(
    ("column", "option"), [({"scale": "b,tie,a"}, {}), ({}, {"scale": "b,tie,a"})]
)
def test_a_pairs_scale_may_start_with_the_second_response(column, option):
    verdicts = ["a", "b", "tie", "a"] * 10
    table = ITEMS.assign(score=verdicts, gold=["b", *verdicts[1:]], **column)
    assert metric(read_study(table, gold_scale="a,tie,b", **option), "accuracy") == 39 / 40


def test_a_column_of_probabilities_names_its_level_as_a_cell_does():
    chances = {"logprob_yes": 0.3, "logprob_true": 0.3, "logprob_no": 0.4}
    study = read_study(ITEMS.assign(**{k: np.log(p) for k, p in chances.items()}), scale="no,yes")
    assert study.probabilities_of(study.conditions[0]).on_scale[0] == pytest.approx([0.4, 0.6])


@pytest.mark.parametrize(("title", "form"), [("score", "{}"), ("judge_output", "Score: {}")])
def test_nothing_lies_between_two_categories(title, form):
    table = ITEMS[:4].assign(**{title: [form.format(score) for score in (1, 2, 3, 2.5)]})
    scores = read_study(table, scale="1-3", nominal=True).decisions["score"]
    assert scores.fillna(-1).tolist() == [1, 2, 3, -1]


@pytest.mark.parametrize(
    "declared", [{"scale": "bad,N/A,good"}, {"scales": {"tone": "bad,N/A,good"}}]
)
def test_a_declared_level_is_no_blank_in_gold(declared):
    scores, gold = ["bad", "good", "N/A", "good"] * 10, ["bad", "good", "N/A", "bad"] * 10
    study = read_study(ITEMS.assign(criterion="tone", score=scores, gold=gold), **declared)
    assert metric(study, "mae") == 0.5
    assert len(study.gold) == 40


@pytest.mark.parametrize("stray", [6, 99])
def test_the_answer_about_one_judges_stray_score_leaves_another_judges_scale(stray):
    scores = {"kit": np.r_[stray, 3, GRADES[2:]], "lee": GRADES * 20 - np.arange(40) % 9}
    table = pd.concat(ITEMS.assign(judge=j, score=s, gold=GRADES) for j, s in scores.items())
    with pytest.raises(UnsureError, match=f"kit gives {stray}") as unsure:
        read_study(table, gold_scale="1-5")
    study = read_study(table, gold_scale="1-5", **unsure.value.choices[0].options)
    assert [str(condition.scale) for condition in study.conditions] == ["1-5", "0-100"]


@pytest.mark.parametrize("setting", ["noise", "damage"])
def test_a_response_that_an_experiment_changed_is_the_same_item(setting):
    clean = ITEMS.assign(response="the good text of " + ITEMS["item"], **{setting: ""})
    changed = ITEMS.assign(response=ITEMS["item"] + " text good the", **{setting: "shuffled"})
    table = pd.concat([clean, changed]).assign(score=np.tile(GRADES, 2))
    assert len(read_study(table, scale="1-5", columns={"settings": setting}).items) == 40


@pytest.mark.parametrize("judges", [("kit", "lee"), ("lee", "kit")])
def test_a_judge_that_names_positions_is_asked_about_wherever_its_rows_are(judges):
    gold = ["a", "b"] * 20
    swapped = {"kit": gold[::-1], "lee": gold[:20] + gold[:19:-1]}
    table = pd.concat(
        ITEMS.assign(judge=judge, order=order, score=scores, gold=gold)
        for judge in judges
        for order, scores in (("ab", ["b", *gold[1:]]), ("ba", swapped[judge]))
    )
    with pytest.raises(UnsureError, match="kit is mostly right, except where a pair was swapped"):
        read_study(table)
    right = table[table["judge"] == "lee"].assign(judge="max", score=["b", *gold[1:], *gold])
    assert len(read_study(pd.concat([right, table])).design.orders) == 3


@pytest.mark.parametrize("first", ["original", "orig", "normal"])
def test_a_title_names_an_order_in_the_words_that_a_cell_does(first):
    table = ITEMS.assign(winner_swapped="B", **{f"winner_{first}": "A"})
    study = read_study(table, columns={"orders": list(table)[1:]}, scale="a,b")
    verdicts = {c.settings["order"]: study.scores(c).value[0] for c in study.conditions}
    assert verdicts == {"ab": 0, "ba": 1}


def test_a_topic_in_another_case_is_one_column_from_one_file_or_two():
    first = ITEMS.assign(judge="kit", score=GRADES, topic=["Billing", "Tax"] * 20)
    second = first.assign(judge="lee", score=GRADES[::-1], topic=first["topic"].str.lower())
    for study in read_study(pd.concat([first, second])), read_study(first, second):
        assert study.items["topic"].value_counts().to_dict() == {"Billing": 20, "Tax": 20}
        assert list(study.items) == ["topic"]


def test_categories_have_one_spelling_and_one_order():
    scale = Scale.of_categories(["tax", "10", "Billing", "9", "billing"])
    assert (scale.labels, scale.ordered) == (("billing", "tax", "9", "10"), False)


def test_a_later_decision_brings_its_probabilities_in_memory_and_on_disk(tmp_path):
    old, new = (
        read_study(ITEMS.assign(logprob_1=np.log(p), logprob_2=np.log(1 - p))) for p in (0.9, 0.1)
    )
    (folder := StudyFolder(tmp_path / "study")).save(old)
    folder.append(new, folder.read().origins[0])
    for study in folder.read(), with_addition(old, new):
        assert study.probabilities_of(study.conditions[0]).on_scale[0] == pytest.approx([0.1, 0.9])


def test_the_answer_about_a_stray_score_leaves_that_judges_other_criterion():
    tone = {"kit": np.r_[0, 3, GRADES[2:]], "lee": np.r_[6, 3, GRADES[2:]]}
    table = pd.concat(
        ITEMS.assign(judge=judge, criterion=criterion, score=scores, gold=gold)
        for judge in tone
        for criterion, scores, gold in (
            ("tone", tone[judge], GRADES),
            ("facts", GRADES * 20 - np.arange(40) % 9, GRADES * 20 - np.arange(40) % 7),
        )
    )
    with pytest.raises(UnsureError) as unsure:
        read_study(table)
    assert list(unsure.value.choices[0].options["scales"]) == ["tone"]


@pytest.mark.parametrize("name", ["study", "study.judgeviz"])
def test_a_scale_that_an_earlier_batch_showed_holds_in_a_folder_and_in_a_file(tmp_path, name):
    add(tmp_path / name, ITEMS[:12].assign(judge="kit", score=["2/10", "3/10", "5/10"] * 4))
    add(tmp_path / name, ITEMS[12:24].assign(judge="kit", score=[2, 3, 5] * 4))
    assert [str(c.scale) for c in read_study(tmp_path / name).conditions] == ["1-10"]


@pytest.mark.parametrize("rater", ["Ann", "ann "])
def test_a_rater_is_the_same_in_another_case(rater):
    study = read_study(ITEMS.assign(score=GRADES), gold=ITEMS.assign(rater="Ann", gold=GRADES))
    corrected = read_study(study, gold=ITEMS[:1].assign(rater=rater, gold=5))
    assert corrected.gold_for(None).means[0] == 5


def test_percentages_come_back_when_the_scale_is_corrected():
    table = ITEMS.assign(score=["10%", "20%", "30%", "80%"] * 10)
    study = read_study(read_study(table, scale="0-50"), scale="0-100")
    assert study.decisions["score"].value_counts().to_dict() == dict.fromkeys([10, 20, 30, 80], 10)


def test_gold_finds_a_response_by_its_text_after_it_is_judged_again(tmp_path):
    table = pd.DataFrame({"response": "This is the text of " + ITEMS["item"], "score": GRADES})
    add(tmp_path / "study", table, batch="one")
    add(tmp_path / "study", table.assign(score=np.roll(GRADES, 1)), batch="two")
    study = read_study(tmp_path / "study", gold=table.rename(columns={"score": "gold"})[::-1])
    assert study.gold_for(None).covered.sum() == 80


def test_raters_whose_ids_differ_only_in_case_stay_apart():
    gold = pd.concat(
        ITEMS.assign(rater=name, gold=np.roll(GRADES, n)) for n, name in enumerate(["aB", "Ab"])
    )
    study = read_study(ITEMS.assign(score=GRADES), gold=gold)
    corrected = read_study(study, gold=ITEMS[:1].assign(rater="Ab", gold=5)).gold
    assert corrected[corrected["item"] == "q0"].set_index("rater")["score"].to_dict() == {
        "aB": 1,
        "Ab": 5,
    }


def test_the_answer_about_a_stray_score_leaves_a_judge_on_a_wider_scale():
    wide = GRADES * 2 - np.arange(40) % 2
    scores = {("kit", "tone"): np.r_[0, 3, GRADES[2:]], ("kit", "facts"): np.roll(GRADES, 5)}
    scores |= {("lee", "tone"): wide, ("lee", "facts"): wide}
    table = pd.concat(
        ITEMS.assign(judge=judge, criterion=criterion, score=given, gold=GRADES)
        for (judge, criterion), given in scores.items()
    )
    with pytest.raises(UnsureError, match="kit gives 0") as unsure:
        read_study(table, gold_scale="1-5")
    assert unsure.value.choices[0].options == {"scales": {"kit": "1-5"}}
