"""Versions that were written by hand, and the items that are held out to test them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from judgeviz import InputError, read_study
from judgeviz.improving.examples import as_examples, spanning_examples
from judgeviz.improving.good_scores import GoodScores
from judgeviz.improving.improvement import by_hand
from judgeviz.improving.judge_file import PassMark
from judgeviz.improving.proof import Proof
from judgeviz.improving.versions import one_call, to_work_on
from judgeviz.study.experiments import TRAINED_ON_ITEM
from judgeviz.study.held_out import held_out
from judgeviz.study.review import HeldOutUse, Review
from judgeviz.study.scale import Scale

GOLD = np.tile(np.arange(1, 6), 40)
NOISY = (GOLD + np.random.default_rng(0).normal(0, 1.5, 200)).round().clip(1, 5)


def study_of(**versions):
    tables = (
        pd.DataFrame({"item": range(len(s)), "variant": name, "score": s, "gold": GOLD[: len(s)]})
        for name, s in versions.items()
    )
    return read_study(pd.concat(tables), scale="1-5")


def compared(study):
    return by_hand(study, *sorted(study.conditions, key=lambda c: c.variant != "old"))


def test_an_item_stays_on_its_side_as_the_study_grows():
    small, large = study_of(old=NOISY[:50]), study_of(old=NOISY)
    assert held_out(small).tolist() == held_out(large)[:50].tolist()
    assert 0.4 < held_out(large).mean() < 0.6


def test_a_group_is_held_out_whole():
    study = read_study(
        pd.DataFrame({"item": range(200), "score": NOISY, "group": np.arange(200) // 4})
    )
    assert np.ptp(held_out(study).reshape(-1, 4).astype(int), axis=1).max() == 0


def test_a_version_that_only_learnt_the_shown_items_gains_nothing():
    aside = held_out(study_of(old=NOISY))
    study = study_of(old=NOISY, new=np.where(aside, NOISY, GOLD))
    result = compared(study)
    old, (fixed, broken) = result.proof.conditions[0], result.proof.put_right_and_wrong
    wrong, every = to_work_on(study, old, GoodScores())
    assert (result.gain.value, result.reliable, len(broken)) == (0, False, 0)
    assert fixed.tolist() == sorted(wrong) == np.flatnonzero(~aside & (NOISY != GOLD)).tolist()
    assert not aside[every].any()


def test_a_real_gain_is_measured_on_the_held_out_items():
    study = study_of(old=NOISY, new=GOLD)
    result, aside = compared(study), held_out(study)
    assert result.gain.value == pytest.approx(1 - spearmanr(NOISY[aside], GOLD[aside]).statistic)
    assert (result.reliable, result.is_finished) == (True, True)


def test_a_version_whose_run_was_stopped_gets_no_verdict():
    assert not compared(study_of(old=NOISY, new=GOLD[:60])).is_finished


def test_a_slight_gain_no_longer_counts_once_the_items_have_tested_many_versions():
    wrong = np.flatnonzero(held_out(study_of(old=NOISY)) & (NOISY != GOLD))
    study = study_of(old=NOISY, new=np.where(np.isin(np.arange(200), wrong[:9]), GOLD, NOISY))
    uses = tuple(HeldOutUse(version=f"version {n}") for n in range(200))
    assert compared(study).reliable
    assert not compared(study.described(review=Review(held_out_uses=uses))).reliable


def test_trying_equal_versions_until_one_passes_seldom_gives_a_false_gain():
    """Each of 40 teams tries up to 60 versions that differ from their first by luck alone."""
    chance, gold = np.random.default_rng(0), np.arange(200) % 2
    blank = read_study(pd.DataFrame({"item": range(200), "score": gold, "gold": gold}))
    aside, gold = held_out(blank), blank.gold_for(None).means
    old, new = (replace(blank.conditions[0], variant=name) for name in ("old", "new"))

    def passes(first, version, number):
        runs = (
            pd.DataFrame(
                {"item": blank.items.index, "condition": c.id, "run": "1", "score": scores}
            )
            for c, scores in ((old, first), (new, version))
        )
        review = Review(held_out_uses=[HeldOutUse(version=f"version {n}") for n in range(number)])
        study = replace(blank, conditions=(old, new), decisions=pd.concat(runs), review=review)
        return by_hand(study, old, new).reliable

    claims = 0
    for _ in range(40):
        first, *versions = np.where(chance.random((61, 200)) < 0.25, 1 - gold, gold)
        leads = (versions == gold)[:, aside].mean(axis=1) - (first == gold)[aside].mean()
        # To save time, only the few that are well ahead get a verdict.
        claims += any(passes(first, versions[n], n) for n in np.flatnonzero(leads > 0.08))
    assert claims <= 2


def test_a_gain_that_comes_with_a_taste_for_long_answers_is_not_kept():
    is_long = np.random.default_rng(1).random(200) < 0.5
    items = pd.DataFrame({"item": range(200), "gold": GOLD})
    items["response"] = ["word " * (60 if long else 6) + str(n) for n, long in enumerate(is_long)]
    versions = {"old": NOISY, "new": (GOLD + is_long).clip(1, 5)}
    tables = (items.assign(variant=name, score=scores) for name, scores in versions.items())
    result = compared(read_study(pd.concat(tables), scale="1-5"))
    assert (result.gain.sign, result.reliable) == (1, False)
    assert "but it has picked up a bias." in result.message
    assert "favours longer answers" in result.message


def test_a_better_order_that_is_further_from_gold_than_one_answer_says_so():
    closer = "Always giving one answer would be closer to people's scores"
    in_order_but_high = np.where(GOLD > 1, 5, 4)
    result = compared(study_of(old=np.where(NOISY > 1, 5, 4), new=in_order_but_high))
    assert closer in result.message
    assert closer not in compared(study_of(old=NOISY, new=GOLD)).message


def test_a_copy_of_the_first_run_fixes_and_breaks_nothing_against_several_runs():
    runs = [np.roll(NOISY - GOLD, turn) + GOLD for turn in range(3)]
    tables = [("old", run, scores) for run, scores in enumerate(runs)] + [("new", 0, runs[0])]
    rows = pd.concat(
        pd.DataFrame({"item": range(200), "variant": name, "run": run, "score": s.clip(1, 5)})
        for name, run, s in tables
    )
    study = read_study(rows.assign(gold=GOLD[rows["item"]]), scale="1-5")
    assert [len(items) for items in compared(study).proof.put_right_and_wrong] == [0, 0]


def test_unscored_items_count_as_guesses_in_the_gain_and_in_no_metric():
    gold, skipped = np.where(GOLD > 2, "pass", "fail"), np.arange(200) % 4 == 0
    versions = {"old": np.where(NOISY > 2, "pass", "fail"), "new": np.where(skipped, "error", gold)}
    tables = (
        pd.DataFrame({"item": range(200), "variant": name, "score": scores, "gold": gold})
        for name, scores in versions.items()
    )
    study = read_study(pd.concat(tables))
    result, aside = compared(study), held_out(study)
    guessed = [skipped[aside & (gold == label)].mean() for label in ("fail", "pass")]
    before = result.before["balanced_accuracy"].value
    assert (result.after["balanced_accuracy"].value, result.after["false_pass"].value) == (1, 0)
    assert result.gain.value == pytest.approx(1 - np.mean(guessed) / 2 - before, abs=0.02)
    assert result.to_dict()["at_chance"]
    assert result.table()["Metric"].iloc[-1] == "Balanced accuracy, unscored at chance"


def test_an_examples_answer_is_the_raters_vote_and_a_tie_is_no_example():
    ratings = {"gold_1": list("aab"), "gold_2": list("abb"), "gold_3": ["b", "", "b"]}
    study = read_study(pd.DataFrame({"item": list("xyz"), "score": ["a", "tie", "b"]} | ratings))
    gold, texts = study.gold_for(None), pd.DataFrame({"text": list("XYZ")}, list("xyz"))
    assert np.nan_to_num(gold.right_answers, nan=-1).tolist() == [0, -1, gold.scale.high]
    assert [example.item for example in spanning_examples(study, gold, gold.scale, texts, 3)] == [
        "x",
        "z",
    ]
    with pytest.raises(InputError, match='tied on "y"'):
        as_examples(study, gold, gold.scale, texts)


def test_a_grade_on_the_right_side_of_the_pass_mark_is_not_listed_as_wrong():
    near = np.array([0, 2, 1, 2, 5, 4])[GOLD]
    study = study_of(old=near, new=np.where(GOLD == 3, 4, near))
    old, new = sorted(study.conditions, key=lambda c: c.variant != "old")
    wrong, every = to_work_on(study, old, GoodScores(pass_at="4"))
    fixed, broken = Proof(
        study, one_call(old), one_call(new), GoodScores(pass_at="4")
    ).put_right_and_wrong
    assert (len(wrong), len(fixed), len(every)) == (0, 0, (~held_out(study)).sum())
    assert broken.tolist() == np.flatnonzero((GOLD == 3) & ~held_out(study)).tolist()


def test_items_that_an_adapter_was_trained_on_prove_nothing():
    is_trained = np.arange(200) % 3 > 0
    study = study_of(old=NOISY, new=np.where(is_trained, GOLD, NOISY))
    notes = np.where(is_trained[study.decisions["item"].cat.codes], TRAINED_ON_ITEM, None)
    result = compared(replace(study, decisions=study.decisions.assign(note=notes)))
    assert (result.gain.value, result.reliable) == (0, False)


def test_a_judge_with_a_pass_mark_gives_the_grade_that_its_label_is_cut_from():
    (condition,) = study_of(old=NOISY).conditions
    from_another_range = one_call(replace(condition, scale=Scale(0, 9)), condition.scale)
    assert PassMark(score=4).cut(3.75, from_another_range) == (4, "pass")
