"""What a function returns is read as the same values in a file would be."""

import json

import numpy as np
import pandas as pd
import pytest

import judgeviz
from judgeviz.judges.items import items_study
from judgeviz.judges.plan import plan_run
from judgeviz.judges.prompts import Form
from judgeviz.judges.spec import RunSpec
from judgeviz.judges.tasks import Task
from judgeviz.study.mapping import Mapping

SIZE = 40
GRADES = np.arange(SIZE) % 5 + 1
ITEMS = pd.DataFrame({"item": range(SIZE), "response": [f"A text, no. {n}." for n in range(SIZE)]})


def run(returned, folder, items=ITEMS, **keys):
    def judge(item):
        return returned[int(item["item"])]

    return judgeviz.run({"items": items, "judges": [judge], "runs": 1} | keys, folder / "study")


def scores(study):
    (condition,) = study.conditions
    means = study.scores(condition).means
    return [None if np.isnan(score) else condition.scale.name_of(score) for score in means]


@pytest.mark.parametrize(
    ("scale", "true", "false"),
    [
        ("0-1", "1", "0"),
        ("fail,pass", "pass", "fail"),
        ("yes,no", "yes", "no"),
        ("1,0", "1", "0"),
        ("2,1", "2", "1"),
    ],
)
def test_a_boolean_is_one_of_two_levels(scale, true, false, tmp_path):
    booleans, expected = [True, False] * 20, [true, false] * 20
    as_json = [json.dumps({"reasoning": "It has 1 flaw.", "score": value}) for value in booleans]
    assert scores(run(booleans, tmp_path, scales=[scale])) == expected
    assert scores(judgeviz.read_study(ITEMS.assign(score=booleans), scale=scale)) == expected
    assert scores(judgeviz.read_study(ITEMS.assign(answer=as_json), scale=scale)) == expected


@pytest.mark.parametrize("scale", ["a,b", "toxic,not toxic", "unsafe,safe", "spam,ham"])
def test_a_boolean_that_could_mean_either_level_is_unscored(scale):
    table = ITEMS.assign(score=[*scale.split(","), "true", "false"] * 10)
    assert scores(judgeviz.read_study(table, scale=scale))[:4] == [*scale.split(","), None, None]


def test_a_function_may_say_that_the_response_could_not_be_parsed(tmp_path):
    returned = [{"score": 0, "reasoning": "Could not parse the response as JSON."}, {"score": 1}]
    assert scores(run(returned * 20, tmp_path)) == ["0", "1"] * 20


@pytest.mark.parametrize("title", ["human_{criterion}_{rater}", "human_{rater}_{criterion}"])
def test_a_raters_name_may_stand_beside_the_criterions(title, tmp_path):
    gold = {"accuracy": GRADES, "tone": 6 - GRADES}
    rated = {title.format(criterion=c, rater=r): g for c, g in gold.items() for r in ("ann", "bo")}
    scored = pd.DataFrame(gold)
    roles = {"criteria": list(gold), "gold": list(rated)}
    uploaded = judgeviz.read_study(ITEMS.join(scored).assign(**rated), columns=roles)
    for study in (run(scored.to_dict("records"), tmp_path, ITEMS.assign(**rated)), uploaded):
        assert study.gold_for("tone").means.tolist() == gold["tone"].tolist()
        assert study.gold_for("tone").counts.max() == 2


@pytest.mark.parametrize(
    "failure",
    [{"score": -1, "reasoning": "No."}, {"score": 1, "reasoning": "[API error: timeout]"}],
)
def test_a_default_that_stands_for_a_failed_call_is_unscored(failure, tmp_path):
    returned = [
        {"score": int(grade), "reasoning": f"It reads well, {n}."} if n % 10 else failure
        for n, grade in enumerate(GRADES)
    ]
    expected = [str(grade) if n % 10 else None for n, grade in enumerate(GRADES)]
    for study in (run(returned, tmp_path), judgeviz.read_study(ITEMS.join(pd.DataFrame(returned)))):
        assert (str(study.conditions[0].scale), scores(study)) == ("1-5", expected)


def test_gold_of_a_longer_name_is_no_rater_of_a_criterion(tmp_path):
    rated = {"gold_accuracy": GRADES, "gold_citation_accuracy": 6 - GRADES, "gold_tone": GRADES}
    returned = [{"accuracy": int(grade), "tone": 3, "style": 2} for grade in GRADES]
    study = run(returned, tmp_path, ITEMS.assign(**rated))
    assert study.gold_for("style") is None
    assert study.gold_for("accuracy").means.tolist() == GRADES.tolist()


def test_gold_among_the_items_can_be_reversed():
    study = items_study(ITEMS.assign(gold=GRADES), Mapping.of(reversed_gold="all"))
    assert study.gold_for(None).means.tolist() == (5 - GRADES).tolist()


def test_an_experiment_changes_the_response_wherever_the_task_puts_it():
    study = items_study(ITEMS.assign(prompt="What is it?"), Mapping())
    task = {"item": "{response}\nIt answers: {prompt}", "question": "Rate it {range}."}
    spec = RunSpec.of({"task": task, "judges": ["model"], "experiment": "noise"})
    assert plan_run(spec, study).spec.judged_field == "response"


def test_a_swapped_response_takes_its_systems_name_along():
    prompt = "{model_a}: {response_a} / {model_b}: {response_b}"
    task = Task(prompt=prompt, scale="a,b", pair=("response_a", "response_b"))
    fields = {"model_a": "x", "response_a": "X", "model_b": "y", "response_b": "Y"}
    shown = Form(task, judgeviz.Scale.parse("a,b"), swapped=True).prompt(fields)
    assert shown.text.startswith("y: Y / x: X")


@pytest.mark.parametrize("written", [list, json.dumps])
def test_a_check_changes_only_the_last_answer_of_a_chat(written):
    def chat(number):
        question = {"role": "user", "content": f"Question {number}. Help me."}
        answer = f"Sure, it is {number}. That is all that I know. Ask again soon."
        return written([question, {"role": "assistant", "content": answer}])

    seen = []

    def judge(item):
        turns = item["messages"] if written is list else json.loads(item["messages"])
        seen.append([turn["content"] for turn in turns])
        return int(item["item"]) % 3 + 3

    items = pd.DataFrame({"item": range(60), "messages": [chat(number) for number in range(60)]})
    checked = judgeviz.check(judge, items, scale="1-5", budget=600)
    assert checked.scorecard["surface"].status == "pass"
    assert len({question for question, _ in seen}) <= 60 < len({answer for _, answer in seen})


def test_a_run_goes_on_after_its_gold_was_corrected_in_the_study(tmp_path):
    items, returned = ITEMS.assign(gold=GRADES.clip(1, 4)), GRADES.tolist()
    run(returned, tmp_path, items)
    judgeviz.add(tmp_path / "study", gold_scale="1-5")
    judgeviz.add(tmp_path / "study", gold=pd.DataFrame({"item": [0], "gold": [5]}), repeats="last")
    study = run(returned, tmp_path, items, runs=2)
    gold = study.gold_for(None)
    assert (len(study.decisions), str(gold.scale), gold.means[0]) == (2 * SIZE, "1-5", 5)
    with pytest.raises(judgeviz.InputError, match="has another label in the study"):
        run(returned, tmp_path, ITEMS.assign(gold=6 - GRADES))
    with pytest.raises(judgeviz.InputError, match="different scales"):
        run(returned, tmp_path, items, gold_scale="1-10")


def test_a_failed_call_is_found_in_an_uploaded_answer_and_under_a_criterion(tmp_path):
    failed, judged = (
        {"score": 1, "reasoning": "API error: timeout"},
        {"score": 5, "reasoning": "Ok"},
    )
    answers = ITEMS.assign(answer=[json.dumps(judged), json.dumps(failed)] * 20)
    assert scores(judgeviz.read_study(answers, scale="1-5")) == ["5", None] * 20
    assert (
        scores(judgeviz.read_study(answers, scale="1-5", columns={"failed": []})) == ["5", "1"] * 20
    )
    returned = [{"tone": one, "style": one} for one in (judged, failed) * 20]
    assert run(returned, tmp_path, scales=["1-5"]).decisions["score"].count() == SIZE


def test_one_stray_score_does_not_set_the_scale(tmp_path):
    with pytest.raises(judgeviz.InputError, match="on 1-5, but it also gave 99"):
        run([*GRADES[1:].tolist(), 99], tmp_path)


def test_gold_for_a_criterion_that_is_not_judged_serves_no_other(tmp_path):
    items = ITEMS.assign(gold_tone=GRADES, gold_fluency=6 - GRADES)
    study = run([{"tone": int(grade), "accuracy": 3} for grade in GRADES], tmp_path, items)
    assert study.gold_for("accuracy") is None


def test_the_criterion_that_gold_is_said_to_be_for_gets_the_raters_that_name_it():
    rated = ITEMS.assign(human_ann_tone=GRADES, human_bo_tone=GRADES)
    roles = {"criteria": ["tone", "style"], "gold": ["human_ann_tone", "human_bo_tone"]}
    table = rated.assign(tone=GRADES.clip(2, 5), style=GRADES)
    uploaded = judgeviz.read_study(table, columns=roles, gold_criterion="tone")
    checked = judgeviz.check(
        lambda item: {"tone": int(item["item"]) % 5 + 1, "style": 3}, rated, gold_criterion="tone"
    )
    for study in (uploaded, checked.study):
        assert (study.gold_for("tone").counts.max(), study.gold_for("style")) == (2, None)


@pytest.mark.parametrize(
    ("key", "failed", "fine"),
    [("judge_error", "API timeout", None), ("parse_ok", False, True), ("error", "HTTP 429", "")],
)
def test_a_default_beside_a_flag_of_failure_is_unscored(key, failed, fine, tmp_path):
    returned = [{"score": 4, key: fine}] * 3 + [{"score": 1, key: failed}]
    assert scores(run(returned * 10, tmp_path, scales=["1-5"])) == ["4", "4", "4", None] * 10


def test_an_error_that_the_judge_found_is_no_failure_of_its_own(tmp_path):
    found = {"error": "NameError on line 3", "parsed": "FAIL", "parse_error": []}
    returned = [{"score": 2} | found] * SIZE
    assert scores(run(returned, tmp_path, scales=["1-5"])) == ["2"] * SIZE


def test_one_answer_out_of_ten_does_not_set_the_scale_of_those_out_of_five(tmp_path):
    returned = ["Score: 8/10", *(f"Score: {grade}/5" for grade in GRADES[1:])]
    assert scores(run(returned, tmp_path)) == [None, *map(str, GRADES[1:])]
