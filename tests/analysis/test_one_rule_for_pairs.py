"""Every page counts a pair's orders, sides and strengths alike."""

import json

import numpy as np
import pandas as pd
import pytest

from judgeviz import audit, compare_studies, diagnose, read_study
from judgeviz.analysis.compare.timeline import by_period
from judgeviz.analysis.inventory import condition_table
from judgeviz.analysis.scorecard.sentences import errors_summary
from judgeviz.judges.choices import task_like
from judgeviz.labelling.sheet import blind_sheet
from judgeviz.study.customary import meaning
from judgeviz.study.kinds import TIE, labels_of, side_of
from judgeviz.study.review import Review
from judgeviz.study.scale import Scale


def test_a_change_of_strength_is_no_flip():
    verdicts = {"ab": ["A>>B", "A>B", "B>A", "A=B"], "ba": ["A>B", "B>A", "B>>A", "A>B"]}
    table = pd.concat(
        pd.DataFrame({"item": range(40), "judge": "j", "order": order, "score": given * 10})
        for order, given in verdicts.items()
    )
    study = read_study(table)
    (row,) = diagnose(study).pairs().itertuples()
    both = next(found for found in audit(study).conditions if found.condition in study.design.plain)
    assert (row.flips, both.metrics["consistency"].value) == (0.5, 0.5)
    assert diagnose(study).self_agreement().empty  # Two orders are not two runs.


@pytest.mark.parametrize(("order", "slot"), [("ab", "first"), ("ba", "second")])
def test_a_taste_for_a_slot_is_found_in_one_order(order, slot):
    gold = np.tile(["a", "b"], 100)
    swayed = np.where(np.arange(200) < 80, "a", gold)
    tables = (
        pd.DataFrame(
            {"item": range(200), "judge": judge, "order": order, "score": given, "gold": gold}
        )
        for judge, given in (("swayed", swayed), ("fair", gold))
    )
    found, fair = audit(read_study(pd.concat(tables))).conditions
    (said,) = (f.message for f in found.findings if f.kind == "slot_preference")
    assert f"favours the answer shown {slot}" in said
    assert "wins 20 points above a fair share" in said
    assert "slot_preference" not in {f.kind for f in (*fair.findings, *fair.possible)}


def pairs(judge="j", orders=("ab",), **columns):
    verdicts = {"item": range(60), "judge": judge, "score": ["a", "b"] * 30} | columns
    return pd.concat(pd.DataFrame(verdicts | {"order": order}) for order in orders)


def test_a_pairs_two_orders_are_one_run_and_two_calls():
    gold = ["a", "b"] * 30
    tables = pairs("twice", ("ab", "ba"), gold=gold), pairs("once", gold=gold)
    study = read_study(pd.concat(tables))
    assert condition_table(study, study.design.plain)["Runs"].tolist() == [1, 1]
    priced = audit(study.described(review=Review(prices={"twice": 1, "once": 1.5})))
    assert priced.verdicts[0].recommendation.leader.judge == "once"


def test_length_sways_a_choice_between_two_chats():
    def chat(answer):
        turns = {"user": "Why?", "assistant": answer}
        return json.dumps([{"role": role, "content": text} for role, text in turns.items()])

    long, short = chat("A longer one."), chat("Short.")
    chats = {"conversation_a": [long, short] * 30, "conversation_b": [short, long] * 30}
    (judge,) = audit(read_study(pairs(gold=["a", "a", "b", "b"] * 15, **chats))).judges
    assert "favours longer answers" in judge.scorecard["surface"].message


@pytest.mark.parametrize(("lower", "named"), [(None, "better"), ("all", "worse")])
def test_raters_and_a_rerun_are_asked_for_the_response_that_the_judge_names(lower, named):
    texts = {f"response_{side}": [f"Text {side} {n}" for n in range(60)] for side in "ab"}
    study = read_study(pairs(**texts), lower_is_better=lower)
    assert f"is {named}?" in blind_sheet(study, 1).table["what to write"][0]
    assert f"is {named}?" in task_like(study, *study.conditions)[0].question


@pytest.mark.parametrize(("lower", "mark"), [(None, "fail"), ("all", "pass")])
def test_naming_the_damaged_response_notices_it_where_lower_is_better(lower, mark):
    table = pd.concat([pairs(), pairs(score="b", damage="cut short")])
    study = read_study(table, columns={"settings": "damage"}, lower_is_better=lower)
    assert audit(study).judges[0].scorecard["damage"].status == mark


@pytest.mark.parametrize("scale", ["a,b", "a,tie,b", "A>>B,A>B,A=B,B>A,B>>A"])
def test_a_pairs_label_is_on_the_side_that_it_is_measured_as(scale):
    scale = Scale.parse(scale)
    scores = np.linspace(scale.low, scale.high, 17)
    named = [np.sign(meaning(label).rank) + TIE for label in labels_of(scores, scale)]
    assert named == side_of(scores, scale).tolist()


@pytest.mark.parametrize(("runs", "swapped"), [(3, 200), (1, 20)])
def test_keeping_to_one_position_is_the_floor_however_uneven_the_orders(runs, swapped):
    items = pd.DataFrame({"item": range(200), "judge": "kit", "gold": ["b"] + ["a"] * 199})
    items.loc[::10, "gold"] = "b"
    shown = [items.assign(order="ab", score="a", run=run) for run in range(runs)]
    table = pd.concat([*shown, items[:swapped].assign(order="ba", score="b", run=0)])
    result = audit(read_study(table, scale="a,b"))
    judge = result.judges[0]
    assert judge.metrics["accuracy"].value == pytest.approx(judge.gold.floor["accuracy"])
    assert result.verdicts[0].best is None
    assert set(judge.scores.means[:swapped]) == {0.5}


def test_how_strongly_a_verdict_is_put_changes_no_side():
    scale, first_wins = "A>>B,A>B,A=B,B>A,B>>A", np.arange(200) % 5 > 0
    strong, mild = np.where(first_wins, "A>>B", "B>>A"), np.where(first_wins, "A>B", "B>A")
    items = pd.DataFrame({"item": range(200), "judge": "kit", "gold_1": strong, "gold_2": mild})
    old, new = (read_study(items.assign(score=said), scale=scale) for said in (strong, mild))
    assert compare_studies(old, new)[0].outcome == "same"
    assert not old.gold_for(None).tied.any()
    assert (old.gold_for(None).right_answers < 2).tolist() == first_wins.tolist()
    orders = [items.assign(order="ab", score=strong), items.assign(order="ba", score=mild)]
    judge = audit(read_study(pd.concat(orders), scale=scale)).judges[0]
    assert judge.metrics["order_alpha"].value == 1


def test_kappa_is_undefined_where_a_is_always_the_better_response():
    verdicts = np.where(np.arange(60) % 10, "a", "b")
    study = read_study(pairs(orders=("ab", "ba"), score=verdicts, gold="a"))
    metrics = audit(study).judges[0].metrics
    assert (metrics["accuracy"].value, metrics["kappa"].defined) == (pytest.approx(0.9), False)


def test_the_first_position_is_counted_over_every_run_on_the_page_too():
    runs = [("ab", 1, ["a", "b"] * 30), ("ab", 2, "a"), ("ba", 1, ["a", "b"] * 30)]
    study = read_study(pd.concat(pairs(orders=[o], run=run, score=s) for o, run, s in runs))
    on_paper = (0.75 + 0.5) / 2
    assert audit(study).judges[0].metrics["first_shown"].value == pytest.approx(on_paper)
    assert diagnose(study).pairs()["first_shown"].tolist() == pytest.approx([on_paper])


def test_two_strengths_of_one_side_do_not_split_its_vote():
    def run(number, verdicts):
        return pd.DataFrame({"item": range(60), "run": number, "score": verdicts * 30})

    runs = [run(1, ["A>B", "B>A"]), run(2, ["A>>B", "B>>A"]), run(3, ["B>A", "A>B"])]
    study = read_study(pd.concat(runs).assign(gold=["A>B", "B>A"] * 90))
    assert diagnose(study).votes().set_index("runs")["by_vote"][3] == 1


def test_a_periods_preference_goes_by_side_as_its_test_does():
    days = {"2025-01-01": ["A>B", "B>>A"], "2025-02-01": ["A>>B", "B>A"]}
    tables = (
        pd.DataFrame({"item": [f"{day}/{n}" for n in range(60)], "time": day, "score": two * 30})
        for day, two in days.items()
    )
    study = read_study(pd.concat(tables))
    assert by_period(study, study.conditions[0])["score"].tolist() == [0.5, 0.5]


def test_errors_does_not_clear_a_judge_that_takes_the_first_where_people_tie():
    gold = np.array(["a", "b", "tie"] * 200)
    orders = (
        pairs(orders=[o], item=range(600), gold=gold, score=np.where(gold == "tie", o[0], gold))
        for o in ("ab", "ba")
    )
    (judge,) = audit(read_study(pd.concat(orders))).judges
    assert "slot_preference" in [finding.kind for finding in judge.findings]
    assert "not swayed by position" not in " ".join(errors_summary(judge, "j"))
