"""Python functions as judges."""

import asyncio
import threading
import time

import numpy as np
import pandas as pd
import pytest

import judgeviz
from judgeviz import InputError, Scale, read_study
from judgeviz.judges.backend import Failure
from judgeviz.judges.spec import JudgeSpec, RunSpec
from tests.support.commands import command

ITEMS = pd.DataFrame(
    {"response": [f"Reply number {n}." for n in range(20)], "level": np.arange(20) % 5 + 1}
)


@pytest.fixture
def run(tmp_path):
    def of(judge, items=ITEMS, budget=None, **keys):
        spec = {"items": items, "judges": [judge], "runs": 1} | keys
        return judgeviz.run(spec, tmp_path / "study", budget=budget)

    return of


def named_scores(study, condition):
    rows = study.decisions_of(condition)
    levels = study.items["level"][rows["item"]].astype(int)
    return dict(zip(levels, map(condition.scale.name_of, rows["score"]), strict=True))


@pytest.mark.parametrize(
    ("answer", "scale", "lowest", "highest"),
    [
        (lambda n: n, "1-5", "1", "5"),
        (lambda n: np.float32(n / 8), "0..1", "0.125", "0.625"),
        (lambda n: n > 2, "false,true", "false", "true"),
        (lambda n: "pass" if n > 2 else "fail", "fail,pass", "fail", "pass"),
        (lambda n: f"It has 2 slips.\nScore: {n}/10", "1-10", "1", "5"),
        (lambda n: {"score": n, "reasoning": "I count 3.", "seconds": 2}, "1-5", "1", "5"),
        (lambda n: {"score": np.bool_(n > 2), "reason": "No."}, "false,true", "false", "true"),
    ],
)
def test_whatever_it_returns_is_read_and_shows_its_scale(run, answer, scale, lowest, highest):
    calls = []
    study = run(lambda item: calls.append(1) or answer(item["level"]))
    (condition,) = study.conditions
    scores = named_scores(study, condition)
    assert (str(condition.scale), scores[1], scores[5], len(calls)) == (scale, lowest, highest, 20)
    assert (condition.scale_inferred, condition.temperature) == (True, None)


def test_a_bool_is_a_pass_on_a_declared_scale(run):
    study = run(lambda item: item["level"] > 2, scales=["fail,pass"])
    assert named_scores(study, study.conditions[0])[3] == "pass"


def test_one_call_scores_several_criteria_each_on_its_scale(run):
    calls = []

    def rubric(item):
        calls.append(1)
        n = item["level"]
        return {
            "clarity": {"score": n, "reasoning": "So."},
            "tone": f"Score: {6 - n}",
            "safe": n > 1,
        }

    for _ in range(2):
        study = run(rubric)
    lowest = {(c.criterion, str(c.scale)): named_scores(study, c)[1] for c in study.conditions}
    assert lowest == {
        ("clarity", "1-5"): "1",
        ("tone", "1-5"): "5",
        ("safe", "false,true"): "false",
    }
    assert len(calls) == 20


def test_it_gets_the_columns_with_their_types_and_never_gold(run):
    seen = []
    items = pd.DataFrame(
        {"text": ["007", None], "context": [["a", "b"], []], "ok": [True, False], "gold": [1, 5]}
    )
    run(lambda item: seen.append(item) or 3, items)
    assert sorted(seen, key=lambda item: item["item"])[0] == {
        "item": "1",
        "text": "007",
        "context": ["a", "b"],
        "ok": True,
    }


def test_only_what_it_accepts_is_varied(run):
    given = set()

    def judge(item, scale=None, temperature=None, instructions=None):
        given.add((scale, temperature, instructions))
        return scale.high

    run(judge, scales=["1-5", "0-9"], temperatures=[0.3], task={"instructions": "Up to {high}."})
    assert given == {(Scale(1, 5), 0.3, "Up to 5."), (Scale(0, 9), 0.3, "Up to 9.")}
    for setting in ({"scales": ["1-5", "0-9"]}, {"temperatures": [0]}):
        with pytest.raises(InputError, match="has no parameter"):
            run(lambda item: 3, **setting)
    with pytest.raises(InputError, match="must take one item"):
        run(lambda question, response: 3)


@pytest.mark.parametrize("is_async", [False, True])
def test_calls_overlap_up_to_the_concurrency_even_inside_a_running_loop(run, is_async):
    busy, most = [], []

    def plain(item):
        busy.append(1)
        most.append(len(busy))
        time.sleep(0.02)
        return busy.pop()

    async def awaited(item):
        busy.append(1)
        most.append(len(busy))
        await asyncio.sleep(0.02)
        return busy.pop()

    async def notebook():
        return run({"function": awaited if is_async else plain, "concurrency": 3})

    assert (asyncio.run(notebook()).decisions["score"].count(), max(most)) == (20, 3)


@pytest.mark.parametrize("scales", [[], ["1-5"]])
def test_an_exception_is_unscored_and_tried_again_by_the_next_run(run, monkeypatch, scales):
    monkeypatch.setenv("MY_API_KEY", "secret-123")
    calls, down = [], [2]

    def flaky(item):
        calls.append(1)
        if item["level"] in down:
            raise TimeoutError("no reply for secret-123")
        return item["level"]

    lost = run(flaky, scales=scales).decisions.dropna(subset="reason")
    assert (len(calls), len(lost), set(lost["reason"])) == (20, 4, {Failure.RAISED})
    assert set(lost["answer"]) == {"TimeoutError: no reply for [key]"}
    down.clear()
    assert (run(flaky, scales=scales).decisions["score"].count(), len(calls)) == (20, 24)


@pytest.mark.parametrize("scales", [[], ["1-5"]])
def test_an_interrupted_run_pays_for_no_answer_twice(run, scales):
    paid, turn, stops = [], threading.Lock(), [KeyboardInterrupt]

    def judge(item):
        with turn:
            if len(paid) == 12 and stops:
                raise stops.pop()
            paid.append(item["response"])
        return item["level"]

    with pytest.raises(KeyboardInterrupt):
        run(judge, scales=scales)
    assert (run(judge, scales=scales).decisions["score"].count(), len(paid)) == (20, 20)


@pytest.mark.parametrize(
    ("judge", "said", "calls"),
    [
        (lambda item: "Lovely!", 'no score on 10 items in a row.*"Lovely!"', 10),
        (lambda item: item["reply"], "fails on item after item. KeyError: 'reply'", 5),
    ],
)
@pytest.mark.parametrize("scales", [[], ["1-5"]])
def test_a_judge_that_gives_no_scores_is_stopped_early(run, judge, said, calls, scales):
    made = []
    with pytest.raises(InputError, match=said):
        run(lambda item: made.append(1) or judge(item), runs=3, scales=scales)
    assert len(made) == calls


def test_a_run_over_its_budget_is_refused_before_any_call(run, tmp_path):
    with pytest.raises(InputError, match="needs 20 calls, over the budget of 19"):
        run(lambda item: pytest.fail("It was called."), budget=19)
    assert not (tmp_path / "study").exists()


def test_a_spec_names_a_file_and_an_edit_to_it_is_another_variant(file, tmp_path):
    file(ITEMS.to_csv(index=False), "items.csv")
    spec = file('items = "items.csv"\njudges = ["mine.py:judge"]\nscales = ["1-5"]', "spec.toml")
    asked = ("run", spec, "--out", tmp_path / "study")
    for score in (2, 4):
        file(f"def judge(item):\n    return {score}\n", "mine.py")
        assert "This takes 60 calls on 20 items." in command(*asked, "--dry-run").out
        assert command(*asked).status == 0
    study = read_study(tmp_path / "study")
    assert [set(study.scores(c).value) for c in study.conditions] == [{2}, {4}]
    assert "This takes 0 calls" in command(*asked, "--dry-run").out


def test_a_run_that_scores_nothing_exits_with_2(file, tmp_path):
    file(ITEMS[:3].to_csv(index=False), "items.csv")
    file("def judge(item):\n    return 9\n", "mine.py")
    spec = file('items = "items.csv"\njudges = ["mine.py:judge"]\nscales = ["1-5"]', "spec.toml")
    ended = command("run", spec, "--out", tmp_path / "study")
    assert (ended.status, "outside the scale" in ended.err) == (2, True)


def test_a_stored_spec_can_name_only_a_function_that_the_config_lists(file, tmp_path):
    code = file(f"open({str(tmp_path / 'ran')!r}, 'w')\njudge = lambda item: 3\n", "mine.py")
    stored = JudgeSpec.model_validate({"model": "m", "function": f"{code}:judge"})
    with pytest.raises(InputError, match="lists no function"):
        _ = stored.function.call
    by_name = RunSpec.of({"task": "similarity", "judges": [f"{code}:judge"]}).judges[0]
    assert (by_name.function, (tmp_path / "ran").exists()) == (None, False)

    file('[functions]\nours = "mine.py:judge"\n', "config.toml")
    assert JudgeSpec(model="ours", function="ours").function.call({}) == 3
