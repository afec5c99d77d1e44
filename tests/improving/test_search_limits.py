"""A search keeps to its budget, resumes, and outlasts a judge or a writer that fails."""

import random

import numpy as np
import pytest

import judgeviz
from judgeviz import InputError
from judgeviz.improving.writer import instructions_in
from judgeviz.judges.tasks import Task
from tests.support.rules import (
    RULES,
    Copier,
    Follower,
    labelled_items,
    proved_on,
    words_told,
    worth,
)


def test_a_function_that_raises_on_changed_responses_still_gets_its_verdict():
    items = labelled_items(size=120, share=0.6)
    known = {text: text for text in items["response"]}

    def looks_up(item, instructions=""):
        return worth(known[item["response"]], words_told(instructions)) > 2.5

    improved = judgeviz.improve(looks_up, items, writer=Copier(), budget=600)
    assert (improved.reliable, improved.is_finished) == (True, True)
    assert "has not been tested for a bias" in improved.message


def test_it_resumes_and_pays_for_nothing_twice(tmp_path):
    items, options = labelled_items(size=160), {"budget": 400, "concurrency": 1}
    whole = judgeviz.improve(Follower(), items, writer=Copier(), **options)

    judge, options = Follower(), options | {"out": tmp_path / "j.json"}
    writer, outages = Copier(), [True]

    def fails_once(prompt):
        if outages and outages.pop():
            raise ConnectionError("down")
        return writer(prompt)

    with pytest.raises(InputError, match="down"):
        judgeviz.improve(judge, items, writer=fails_once, **options)
    resumed = judgeviz.improve(judge, items, writer=fails_once, **options)
    assert (resumed.instructions, resumed.gain) == (whole.instructions, whole.gain)
    assert len(judge.calls) + len(writer.prompts) == whole.calls
    again = judgeviz.improve(judge, items, writer=fails_once, **options)
    assert (again.calls, again.proof.uses, again.gain) == (0, 1, whole.gain)

    other = judgeviz.improve(judge, items, writer=lambda _: RULES["refund"], **options)
    assert other.proof.uses == 2
    assert "have now tested 2 versions" in other.message


@pytest.mark.parametrize("budget", [60, 150])
def test_a_small_budget_holds(budget):
    judge, writer = Follower(), Copier()
    improved = judgeviz.improve(judge, labelled_items(), writer=writer, budget=budget)
    assert improved.calls == len(judge.calls) + len(writer.prompts) <= budget


def test_instructions_that_break_the_answers_do_not_stop_the_search():
    def judge(item, instructions=""):
        return "Let me think." if instructions else worth(item["response"], []) > 2.5

    improved = judgeviz.improve(judge, labelled_items(size=120), writer=Copier(), budget=400)
    assert (improved.reliable, improved.gain.value) == (False, 0)


@pytest.mark.parametrize(
    ("items", "options", "cause"),
    [
        (labelled_items(size=30), {}, "needs 40 labelled items"),
        (labelled_items().drop(columns="gold"), {}, "needs people's labels"),
        (labelled_items().assign(response="With 3 tips."), {}, "same text as a held-out item"),
        (labelled_items().assign(group=np.arange(300) % 6), {}, "more groups"),
        (labelled_items(), {"lower_is_better": "tone"}, "not a criterion"),
        (labelled_items("graded"), {"scale": "1-5", "pass_at": 9}, "pass mark"),
        (labelled_items(), {"budget": 59}, "at least 60 calls"),
    ],
)
def test_a_search_that_could_prove_nothing_is_refused_before_any_call(items, options, cause):
    judge = Follower()
    with pytest.raises(InputError, match=cause):
        judgeviz.improve(judge, items, **options)
    assert not judge.calls


@pytest.mark.parametrize(
    ("reply", "instructions"),
    [
        ("Here:\n```text\nBe strict.\n```\nGood luck.", "Be strict."),
        ("<think>Hm.</think> Use {range}, and see {note}.", "Use {range}, and see (note)."),
        (" ", None),
        ("x" * 9000, None),
    ],
)
def test_a_writers_reply_cannot_bring_another_column_into_the_prompt(reply, instructions):
    assert instructions_in(reply, Task(item="{text}")) == instructions


def test_a_small_budget_leaves_the_writer_its_turn():
    def judge(item, instructions="", scale=None, temperature=None):
        return Follower("graded", 0)(item, instructions, scale)

    items = labelled_items("graded", 200, share=0.5)
    improved = judgeviz.improve(judge, items, writer=Copier(), scale="1-5", budget=200)
    assert (improved.reliable, words_told(improved.instructions)) == (True, ["refund"])


def test_a_call_that_raises_is_made_again_and_does_not_count_against_its_version():
    steady, chance, calls = Follower(spread=0), random.Random(0), []

    def flaky(item, instructions=""):
        calls.append(asked := (item["response"], instructions))
        if calls.count(asked) == 1 and chance.random() < 0.15:
            raise TimeoutError
        return steady(item, instructions)

    items = labelled_items(size=120, share=0.6)
    improved = judgeviz.improve(flaky, items, writer=Copier(), budget=500, concurrency=1)
    assert (improved.reliable, improved.proof.unscored) == (True, [0, 0])
    assert improved.after["balanced_accuracy"].value == 1
    assert len(calls) <= 500


def test_a_function_that_raises_on_another_range_is_improved_in_other_ways():
    def judge(item, instructions="", scale=None):
        if (scale and scale.high != 5) or "ticket7" in item["response"]:
            raise ValueError
        return worth(item["response"], words_told(instructions))

    items = labelled_items("graded", 120, share=0.6)
    improved = judgeviz.improve(judge, items, writer=Copier(), scale="1-5", budget=500)
    lost = proved_on(improved, items)["response"].str.contains("ticket7").sum()
    assert improved.reliable
    assert f"left {lost} items unscored, and the first one {lost}." in improved.message
