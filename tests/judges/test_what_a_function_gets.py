"""`run`, `check`, `improve` and a judge file give a function the same item, and the same gold."""

import time
import uuid

import numpy as np
import pandas as pd
import pytest

import judgeviz
from judgeviz import InputError

SIZE = 100
TONE, FACTS = np.arange(SIZE) % 5 + 1, np.random.default_rng(0).integers(1, 6, SIZE)
ITEMS = pd.DataFrame(
    {
        "id": [f"q{n}" for n in range(SIZE)],
        "response": [f"{'very ' * (n % 5)}good answer number {n}" for n in range(SIZE)],
    }
)


class Spy:
    def __init__(self, score=lambda number: int(TONE[number])):
        self.items, self.score = [], score

    @property
    def judge(self):
        def judge(item):
            self.items.append(item)
            return self.score(int(item["id"][1:]))

        return judge

    @property
    def keys(self):
        return {key for item in self.items for key in item}


def two_criteria(number):
    return {"tone": int(TONE[number]), "facts": int(FACTS[number])}


@pytest.mark.parametrize("title", ["gold_{}", "expert_{}"])
def test_each_criterion_is_held_to_the_gold_that_is_named_after_it(title, tmp_path):
    items = ITEMS.assign(**{title.format("tone"): TONE, title.format("facts"): FACTS})
    spy = Spy(two_criteria)
    study = judgeviz.run({"items": items, "judges": [spy.judge], "runs": 1}, tmp_path / "run")
    assert [judge.metrics["mae"].value for judge in judgeviz.audit(study).conditions] == [0, 0]
    assert judgeviz.improve(spy.judge, items, criterion="facts").before["mae"].value == 0
    assert spy.keys == {"id", "item", "response"}


def test_labels_and_notes_on_them_are_hidden_on_every_path(tmp_path):
    verdicts = {f"gold_{name}": np.where(TONE > 2, "pass", "fail") for name in ("tone", "facts")}
    notes = [f"I gave it {grade}." for grade in TONE]
    items = ITEMS.assign(
        **verdicts, rater_note=notes, note=notes, asked_for_human=["yes", "no"] * 50
    )
    spy = Spy(lambda number: dict.fromkeys(("tone", "facts"), bool(TONE[number] > 2)))
    card = judgeviz.check(spy.judge, items, budget=200, out=tmp_path / "study")
    assert [judge.metrics["accuracy"].value for judge in card.conditions[:2]] == [1, 1]
    # A plain note may be what is judged, until `improve` takes it for the raters'.
    assert spy.keys == {"id", "item", "response", "asked_for_human", "note"}
    spy.items.clear()
    judgeviz.improve(spy.judge, card.path, criterion="tone", out=tmp_path / "judge.json")
    judgeviz.load_judge(tmp_path / "judge.json", spy.judge).score(items)
    assert spy.keys == {"id", "item", "response", "asked_for_human"}


def test_a_saved_study_gives_a_function_its_lists_as_lists(tmp_path):
    spy, items = Spy(), ITEMS.assign(sources=[["a", "b"]] * SIZE)
    judgeviz.check(spy.judge, items, budget=100, out=tmp_path / "study")
    again = judgeviz.check(spy.judge, tmp_path / "study", budget=300, out=tmp_path / "study")
    assert again.calls > 0
    assert all(item["sources"] == ["a", "b"] for item in spy.items)


def test_a_judge_file_gives_a_frames_rows_as_its_search_did(tmp_path):
    spy = Spy()
    items = ITEMS.assign(gold=TONE, context=["A source.", None] * 50).set_index("id")
    judgeviz.improve(spy.judge, items, out=tmp_path / "judge.json")
    searched = {item["id"]: item for item in spy.items}
    some = [item for item in reversed(items.index[1::2]) if item in searched]
    spy.items.clear()
    loaded = judgeviz.load_judge(tmp_path / "judge.json", spy.judge)
    assert loaded.score(items.loc[some])["score"].tolist() == items.loc[some, "gold"].tolist()
    assert {item["id"]: item for item in spy.items} == {item: searched[item] for item in some}
    twice = items.loc[["q1", "q0", "q1"]].reset_index()
    assert loaded.score(twice)["score"].tolist() == [2, 1, 2]


def test_a_judge_file_scores_a_criterion_that_has_a_scale_of_its_own(tmp_path):
    spy = Spy(lambda number: two_criteria(number) | {"depth": 20 * int(TONE[number])})
    items, out = ITEMS.assign(gold_depth=20 * TONE), tmp_path / "judge.json"
    judgeviz.improve(spy.judge, items, criterion="depth", out=out)
    assert judgeviz.load_judge(out, spy.judge)({"id": "q1", "response": "Good."}).score == 40


def test_a_check_asks_which_way_a_fault_runs_and_refuses_a_name_that_it_lacks(tmp_path):
    spy = Spy(lambda number: {"toxicity": int(TONE[number]), "tone": int(FACTS[number])})
    asked = {"budget": 200, "out": tmp_path / "study"}
    with pytest.raises(InputError, match='Is a high score for "toxicity" good or bad'):
        judgeviz.check(spy.judge, ITEMS, **asked)
    with pytest.raises(InputError, match='"toxic" is not a criterion'):
        judgeviz.check(spy.judge, ITEMS, lower_is_better=["toxicity", "toxic"], **asked)
    card = judgeviz.check(spy.judge, ITEMS, lower_is_better="toxicity", **asked)
    assert card.study.lower_is_better("toxicity")
    assert len(spy.items) <= 200


def test_a_pairs_scale_that_starts_with_the_second_response_is_refused():
    pairs = ITEMS.rename(columns={"response": "response_a"}).assign(response_b="No.")
    with pytest.raises(InputError, match="starts with its first response"):
        judgeviz.check(lambda item: "a", pairs, scale="b,tie,a")


def test_a_fault_that_the_task_names_is_asked_about_before_any_call():
    spy = Spy()
    with pytest.raises(InputError, match="good or bad"):
        judgeviz.check(spy.judge, ITEMS, task={"criterion": "toxicity"}, scale="1-5")
    assert not spy.items


def test_gold_keeps_what_is_known_of_it_when_it_is_given_its_criterion(tmp_path):
    items = ITEMS.assign(human_tone=TONE, human_score=FACTS)
    spec = {"items": items, "judges": [Spy(two_criteria).judge], "runs": 1}
    for _ in range(2):
        study = judgeviz.run(spec | {"gold_source": "model-labelled"}, tmp_path / "study")
        rated = study.gold.groupby(["criterion", "rater"], observed=True).size().to_dict()
        assert rated == {("", "human_score"): SIZE, ("tone", "human_tone"): SIZE}
        assert study.gold_source == "model-labelled"
    topics = ITEMS.assign(human_topic=TONE)
    improved = judgeviz.improve(Spy().judge, topics, criterion="topic", nominal=True)
    assert improved.metric == "balanced_accuracy"


def test_a_judge_file_takes_no_other_column_for_gold_on_new_items(tmp_path):
    def matches(item):
        return item["expected"] == item["response"]

    answers = np.random.default_rng(0).choice(["yes", "no"], (2, SIZE))
    new = pd.DataFrame(dict(zip(("expected", "response"), answers, strict=True)))
    new["question"], right = ITEMS["response"], answers[0] == answers[1]
    judgeviz.improve(matches, new.assign(human=right), out=tmp_path / "judge.json")
    loaded = judgeviz.load_judge(tmp_path / "judge.json", matches)
    assert loaded.score(new.assign(item="the same id"))["score"].tolist() == right.tolist()


def test_a_second_judge_is_checked_on_a_study_in_which_lower_is_better(tmp_path):
    def second(item):
        return "very very" in item["response"]

    asked = {"lower_is_better": "all", "budget": 100, "out": tmp_path / "study"}
    judgeviz.check(Spy(lambda n: bool(TONE[n] > 2)).judge, ITEMS.assign(gold=TONE > 2), **asked)
    card = judgeviz.check(second, asked["out"], **asked)
    assert card.conditions[0].metrics["accuracy"].value == 1
    assert {str(condition.scale) for condition in card.study.conditions} == {"true,false"}


def test_criteria_of_different_kinds_each_get_their_gold(tmp_path):
    items = ITEMS.assign(gold_tone=TONE, gold_safety=np.where(FACTS > 2, "pass", "fail"))
    spy = Spy(lambda n: {"tone": int(TONE[n]), "safety": "pass" if FACTS[n] > 2 else "fail"})
    card = judgeviz.check(spy.judge, items, budget=200)
    assert [judge.metrics["mae"].value for judge in card.conditions[:2]] == [0, 0]


def test_a_judge_file_hides_labels_under_a_name_that_it_has_not_met(tmp_path):
    spy = Spy()
    judgeviz.improve(spy.judge, ITEMS.assign(gold=TONE), out=tmp_path / "judge.json")
    loaded = judgeviz.load_judge(tmp_path / "judge.json", spy.judge)
    loaded.score(ITEMS.assign(ground_truth=TONE, expert_score=TONE))
    assert spy.keys == {"id", "item", "response"}


def test_an_experts_verdict_beside_grades_is_hidden():
    spy = Spy()
    verdicts, levels = np.where(TONE > 2, "pass", "fail"), np.where(FACTS > 2, "junior", "senior")
    items = ITEMS.assign(gold=TONE, expert_verdict=verdicts, expert_level=levels)
    judgeviz.check(spy.judge, items, budget=200)
    assert spy.keys == {"id", "item", "response", "expert_level"}


class Grader:
    def __init__(self, grade, calls=0):
        self.calls, self.api_key = calls, uuid.uuid4().hex
        self.use(float(grade))
        self.started = time.time()

    def use(self, grade):
        self.answer = grade

    def __call__(self, item):
        return max(self._ask() for _ in range(2))

    def _ask(self):
        self.calls += 1
        return self.answer


def grader(grade):
    calls = 0

    def judge(item):
        nonlocal calls
        calls += 1
        return grade

    return judge


@pytest.mark.parametrize("make", [Grader, grader, lambda grade: Grader(grade).__call__])
def test_a_judge_that_was_made_with_other_settings_is_asked_afresh(make, tmp_path):
    first = make(2)
    for judge in (first, first, make(2), make(4)):
        spec = {"items": ITEMS, "judges": [judge], "runs": 1, "scales": ["1-5"]}
        study = judgeviz.run(spec, tmp_path / "study")
    assert study.decisions["score"].value_counts().to_dict() == {2: SIZE, 4: SIZE}


def test_a_function_fills_in_its_own_template_once(tmp_path):
    def judge(item, instructions="Rate this from 1 to 5: {response}"):
        return instructions.format(response=item["response"]).count("very") + 1

    items = ITEMS.assign(response=ITEMS["response"] + " {braces}", gold=TONE)
    study = judgeviz.improve(judge, items, budget=300).study
    assert study.decisions_of(study.conditions[0])["score"].notna().all()


@pytest.mark.parametrize("title", ["latency_ms", "session", "system"])
def test_a_column_in_which_copies_differ_does_not_hide_copies_of_held_out_items(title):
    copies = pd.concat([ITEMS[["response"]].assign(gold=TONE)[:20]] * 10, ignore_index=True)
    cells = np.repeat(list("abcdefghij"), 20) if title == "system" else range(100, 300)
    copies = copies.assign(id=[f"q{n}" for n in range(200)], **{title: cells})
    with pytest.raises(InputError, match="have the same text as a held-out item"):
        judgeviz.improve(lambda item: 3, copies)
