"""`improve`, on simulated functions and on a loopback server."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import balanced_accuracy_score

import judgeviz
from judgeviz import InputError
from judgeviz.analysis.compare.head_to_head import HeadToHead, Side
from judgeviz.analysis.errors.items import wrong_items
from judgeviz.improving.writer import instructions_in
from judgeviz.judges.tasks import Task
from judgeviz.study.held_out import held_out
from tests.support.mock_server import says
from tests.support.rules import (
    FIRST_INSTRUCTIONS,
    RULES,
    Copier,
    Follower,
    labelled_items,
    proved_on,
    words_told,
    worth,
)

TASK = {"instructions": FIRST_INSTRUCTIONS, "item": "{response}", "question": "Give {range}."}


@pytest.mark.parametrize("kind", ["pass/fail", "graded", "pairwise"])
def test_a_rule_that_only_the_notes_hold_is_found_and_nothing_held_out_is_shown(kind, tmp_path):
    judge, writer, items = Follower(kind), Copier(), labelled_items(kind, 200)
    improved = judgeviz.improve(judge, items, writer=writer, budget=700, out=tmp_path / "j.json")
    assert improved.reliable
    assert improved.gain.low > 0
    assert RULES["refund"] in improved.instructions
    assert improved.calls == len(judge.calls) + len(writer.prompts) <= 700

    held = {item.partition("-")[2] for item in improved.study.items.index[held_out(improved.study)]}
    shown = " ".join([*writer.prompts, *{instructions for _, instructions in judge.calls}])
    numbers = set(re.findall(r"ticket(\d+)", shown))
    assert numbers
    assert not numbers & held
    assert not any({"note", "gold"} & item.keys() for item, _ in judge.calls)

    loaded = judgeviz.load_judge(tmp_path / "j.json", Follower(kind, spread=0))
    bad, good = "Your refund, with 5 tips.", "Your order, with 4 tips."
    item = {"response_a": bad, "response_b": good} if kind == "pairwise" else {"response": bad}
    expected = {"pass/fail": (0, "fail"), "graded": (1, None), "pairwise": (2, "b")}[kind]
    assert (round(loaded(item).score), loaded(item).label) == expected


def test_the_verdict_is_what_the_judge_file_does_on_the_held_out_items(tmp_path):
    judge, writer, items = Follower(), Copier(), labelled_items(size=200)
    improved = judgeviz.improve(judge, items, writer=writer, budget=500, out=tmp_path / "j.json")
    unseen = proved_on(improved, items)
    old = np.array([judge({"response": text})["score"] for text in unseen["response"]])
    new = judgeviz.load_judge(tmp_path / "j.json", judge).score(unseen)["label"].to_numpy()
    before, after = (balanced_accuracy_score(unseen["gold"], said) for said in (old, new))
    assert improved.gain.value == pytest.approx(after - before)
    was, now = ((said[unseen["gold"] == "fail"] == "pass").mean() for said in (old, new))
    assert improved.message.startswith(
        f"It now passes {now:.0%} of bad answers, down from {was:.0%}, on {len(unseen)} items"
    )
    assert "I counted tips." in writer.prompts[0]


@pytest.mark.parametrize("fault", ["deaf judge", "shuffled gold"])
def test_with_no_gain_it_says_so_and_keeps_the_first_prompt(fault, tmp_path):
    judge, items = Follower("graded", 1, fault != "deaf judge"), labelled_items("graded", 160)
    if fault == "shuffled gold":
        items["gold"] = np.random.default_rng(0).permutation(items["gold"])
    improved = judgeviz.improve(judge, items, writer=Copier(), budget=400, out=tmp_path / "j.json")
    assert (improved.reliable, improved.instructions) == (False, FIRST_INSTRUCTIONS)
    assert judgeviz.load_judge(tmp_path / "j.json", judge).prompt == FIRST_INSTRUCTIONS


def test_a_version_that_wins_only_on_the_items_to_choose_on_is_not_kept():
    items = labelled_items(size=200)
    study = judgeviz.read_study(items.assign(score="pass"))
    unseen = set(study.items["response"][held_out(study)])

    def learns_by_heart(item, instructions=""):
        words = [] if item["response"] in unseen else words_told(instructions)
        return worth(item["response"], words) > 2.5

    improved = judgeviz.improve(learns_by_heart, items, writer=Copier(), budget=500)
    assert "kept" in improved.steps()["Result"].tolist()
    assert (improved.reliable, improved.gain.value, improved.instructions) == (False, 0, "")
    assert "Keep the first prompt. The new version " in improved.message
    assert len(improved.study.review.rejected_versions) == 1


def test_a_better_range_is_found_and_its_scores_come_back_on_the_first_scale(tmp_path):
    def piles_up(item, scale=None):
        level = worth(item["response"], RULES)
        return 2 * level - 2 if scale and scale.high == 9 else 4 + (level == 5)

    items = labelled_items("graded", 160, share=0)
    improved = judgeviz.improve(piles_up, items, scale="1-5", out=tmp_path / "j.json")
    assert improved.reliable
    assert improved.after["spearman"].value == pytest.approx(1)
    # 4 is the fifth of ten levels, whose middle lies 0.45 of the way from 0.5 to 5.5.
    assert judgeviz.load_judge(tmp_path / "j.json", piles_up)({"response": "3 tips"}).score == 2.75
    with pytest.raises(InputError, match='sets "scale"'):
        judgeviz.load_judge(tmp_path / "j.json", lambda item: 3)


def test_a_smaller_error_is_a_gain_even_where_the_order_stays():
    def generous(item, instructions=""):
        level = worth(item["response"], [])
        return level if "Example" in instructions else level + 2

    items = labelled_items("graded", 160, share=0)
    improved = judgeviz.improve(generous, items, scale="1-7", gold_scale="1-7", budget=400)
    assert (improved.reliable, improved.metric, improved.gain.value) == (True, "mae", 2)
    answers = re.findall(r"Answer: (\d)", improved.prompt)
    assert len(set(answers)) > 2


def test_labels_with_no_order_are_improved_as_such(tmp_path):
    def sorts(item, instructions=""):
        return item["response"].split()[-1] if "Example" in instructions else "bug"

    topics = ["bug", "billing", "other"] * 40
    texts = [f"Ticket {n} is about {topic}" for n, topic in enumerate(topics)]
    items, out = pd.DataFrame({"response": texts, "gold": topics}), tmp_path / "j.json"
    improved = judgeviz.improve(sorts, items, nominal=True, budget=200, out=out)
    assert (improved.reliable, improved.metric) == (True, "balanced_accuracy")
    assert improved.gain.value == pytest.approx(2 / 3)
    shown = re.findall(r"about (\w+)\nAnswer: (\w+)", improved.prompt)
    assert {*shown} == {(topic, topic) for topic in topics}
    assert judgeviz.load_judge(out, sorts)({"response": "On billing"}).label == "billing"


def test_a_gain_that_comes_with_a_taste_for_markdown_is_found_out_by_experiment(tmp_path):
    def judge(item, instructions=""):
        words = words_told(instructions)
        return 5 if words and "**" in item["response"] else worth(item["response"], words)

    items, out = labelled_items("graded", 120), tmp_path / "j.json"
    improved = judgeviz.improve(judge, items, writer=Copier(), scale="1-5", budget=600, out=out)
    cards = improved.to_dict()["scorecards"]
    assert [cards[side]["surface"]["status"] for side in cards] == ["pass", "fail"]
    assert (improved.gain.sign, improved.reliable, improved.is_finished) == (1, False, True)
    assert "it has picked up a bias" in improved.message
    assert "Markdown" in improved.message
    assert judgeviz.load_judge(out, judge).prompt == ""


@pytest.mark.parametrize(
    ("answer", "rating", "options", "judged"),
    [
        (lambda n: n, lambda n: n, {"pass_at": 3}, (1, "fail")),
        (lambda n: 6 - n, lambda n: 6 - n, {"pass_at": 3, "lower_is_better": "all"}, (5, "fail")),
        (lambda n: int(n < 3), lambda n: int(n < 3), {"lower_is_better": "all"}, (1, None)),
        (lambda n: "pass" if n > 3 else "fail", lambda n: n, {"pass_at": 4}, (0, "fail")),
        (
            lambda n: int(n < 4),
            lambda n: 6 - n,
            {"pass_at": 2, "lower_is_better": "all"},
            (1, None),
        ),
    ],
    ids=["grades", "low grades", "flags", "graded gold", "flags and graded gold"],
)
def test_a_pass_mark_and_a_direction_decide_which_answers_are_the_bad_ones(
    answer, rating, options, judged, tmp_path
):
    def judge(item, instructions=""):
        return answer(worth(item["response"], words_told(instructions)))

    items, writer, out = labelled_items("graded", 120, share=0.6), Copier(), tmp_path / "j.json"
    labelled = items.assign(gold=items["gold"].map(rating))
    improved = judgeviz.improve(judge, labelled, writer=writer, budget=300, out=out, **options)
    unseen, mark = proved_on(improved, items), 3 if options.get("pass_at", 3) == 3 else 4
    was = np.mean([worth(text, []) >= mark for text in unseen["response"][unseen["gold"] < mark]])
    assert improved.message.startswith(f"It now passes 0% of bad answers, down from {was:.0%}")
    said = re.findall(r"judge's score: (\w+)\nPeople's score: (\w+)", writer.prompts[0])
    assert {gold for _, gold in said} == {str(answer(1))}
    loaded = judgeviz.load_judge(out, judge)({"response": "Your refund, with 5 tips."})
    assert (loaded.score, loaded.label) == judged


def test_a_served_judge_gains_by_its_probabilities_and_its_file_scores_alike(server, tmp_path):
    def nearly_always_four(body):
        prompt = body["messages"][-1]["content"]
        level = int(re.findall(r"(\d) tips", prompt)[-1])
        return says("4", top={"4": 0.9, "5": 0.015 * level, "1": 0.1 - 0.015 * level})

    server.answer, items = nearly_always_four, labelled_items("graded", 120, share=0)
    out = tmp_path / "j.json"
    improved = judgeviz.improve("m on mock", items, task=TASK, budget=250, out=out)
    assert improved.reliable
    assert improved.calls == len(server.bodies) <= 250
    assert not re.search(r"secret-123|127\.0\.0\.1", out.read_text())

    unseen = proved_on(improved, items)
    scores = judgeviz.load_judge(out).score(unseen)["score"]
    assert improved.after["spearman"].value == pytest.approx(spearmanr(scores, unseen["gold"])[0])
    assert improved.after["mae"].value == pytest.approx((scores - unseen["gold"]).abs().mean())


def test_a_readout_is_chosen_on_every_item_that_is_not_held_out(server):
    def unsure(body):
        level = int(re.findall(r"(\d) tips", body["messages"][-1]["content"])[-1])
        return says(str(level), top={str(n): 0.4 if n == level else 0.15 for n in range(1, 6)})

    server.answer, items = unsure, labelled_items("graded", 100, share=0)
    improved = judgeviz.improve("m on mock", items, task=TASK, budget=300)
    (kept,) = (step for step in improved.tried[1:] if step.kept)
    assert (kept.lever, kept.chosen_on) == ("readout", (~held_out(improved.study)).sum())
    assert kept.chosen_on > improved.search.chosen_on
    assert improved.after["spearman"].value == pytest.approx(1)


def test_a_version_that_gives_up_the_order_to_stay_near_the_middle_is_not_kept():
    def judge(item, instructions=""):
        level = worth(item["response"], [])
        return 3 + (3 - level) / 10 if "Example" in instructions else level + 4

    items, scales = labelled_items("graded", 120, share=0), {"scale": "1..9", "gold_scale": "1..9"}
    improved = judgeviz.improve(judge, items, budget=300, **scales)
    first, examples, *_ = improved.tried
    assert examples.figures["mae"] < first.figures["mae"] / 2
    assert improved.proof.result.unchanged


def test_luck_is_seldom_kept_where_no_change_can_help():
    steps = []
    for seed in range(4):
        judge, items = Follower("graded", 0.8, False, seed), labelled_items("graded", 100, seed)
        steps += judgeviz.improve(judge, items, writer=Copier(), budget=500).tried[1:]
    assert sum(step.ahead for step in steps) >= 4
    assert sum(step.kept for step in steps) <= len(steps) / 10


@pytest.mark.parametrize(("kind", "labels", "seed"), [("pass/fail", 100, 0), ("graded", 60, 3)])
def test_an_audit_does_not_credit_a_version_for_the_items_it_was_chosen_on(
    kind, labels, seed, tmp_path
):
    """On all of its items, each of these versions is clearly ahead of the first."""
    judge, items = Follower(kind, 0.8, True, seed), labelled_items(kind, labels, seed)
    improved = judgeviz.improve(judge, items, study=tmp_path / "s", writer=Copier(), budget=600)
    old, new = improved.proof.conditions
    assert old != new
    assert not improved.reliable

    found = judgeviz.audit(judgeviz.read_study(tmp_path / "s"))
    (verdict,) = found.verdicts
    audited = next(one for one in found.conditions if one.condition == new)
    metric = verdict.ranking.metric
    assert audited.metrics[metric].value == pytest.approx(improved.after[metric].value)
    assert next(rank for rank in verdict.ranking.ranks if rank.condition == old).tied
    assert len(wrong_items(found.study, new, ~held_out(found.study)))
    compared = HeadToHead(Side(found.study, old, "old"), Side(found.study, new, "new"))
    assert compared.sides.labelled == improved.held_out


def test_a_pass_mark_cuts_another_range_where_it_cuts_the_first(tmp_path):
    gold = np.arange(300) % 5 + 1
    items = pd.DataFrame(
        {"response": [f"{n} {level}" for n, level in enumerate(gold)], "gold": gold}
    )

    def judge(item, scale=None):
        number, level = map(int, item["response"].split())
        if scale is None or scale.size == 5:
            return level if number % 4 else 6 - level
        return {10: 2 * level - 2, 100: 20 * level - 10}[scale.size]

    out = tmp_path / "judge.json"
    improved = judgeviz.improve(judge, items, scale="1-5", pass_at=4, out=out)
    assert improved.after["balanced_accuracy"].value == 1
    passed = judgeviz.load_judge(out, judge).score(items)["label"] == "pass"
    assert passed.tolist() == (gold >= 4).tolist()


def test_a_writer_is_told_that_two_orders_disagreed():
    items, prompts = labelled_items("pairwise", 120), []

    def judge(item, instructions="Pick one."):
        return "a"

    judgeviz.improve(judge, items, writer=lambda p: prompts.append(p) or "Pick.", scale="a,b")
    assert set(re.findall(r"The judge's score: (\w+)", " ".join(prompts))) == {"tie"}


@pytest.mark.parametrize(("start", "end"), [("<think>", "</think>"), ("[THINK]", "[/THINK]")])
def test_a_writers_draft_is_not_among_the_instructions(start, end):
    kept = "Reason in <analysis> tags. Pass polite replies."
    assert instructions_in(f"{start}```\nFail all.\n```{end}\n```\n{kept}\n```", Task()) == kept
