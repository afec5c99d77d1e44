"""A call that gave no score is still a call, and an item that a fix loses counts against it."""

import numpy as np
import pandas as pd
import pytest

import judgeviz
from judgeviz.improving.versions import one_call
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.before_after import BeforeAfter
from judgeviz.mitigate.one_fix import FixOutcome, judge_fix, try_plan
from judgeviz.mitigate.out_of_fold import OutOfFold
from judgeviz.mitigate.recipe import Member, Recipe, Source

GOLD = np.random.default_rng(0).integers(1, 6, 400)


def scores(judge, error, failing=0.0, run=1):
    rng = np.random.default_rng([run, len(judge)])
    given = (GOLD + rng.normal(0, error, len(GOLD))).round().clip(1, 5)
    given[rng.random(len(GOLD)) < failing] = np.nan
    return pd.DataFrame(
        {"item": range(400), "judge": judge, "run": run, "score": given, "gold": GOLD}
    )


def study_of(*tables):
    return judgeviz.read_study(pd.concat(tables), scale="1-5", gold_scale="1-5")


def test_asked_once_is_the_first_call_whether_or_not_it_gave_a_score():
    flaky = [scores("flaky", 0.2, failing=0.4, run=run) for run in range(1, 6)]
    study = study_of(*flaky, scores("dear", 0.2))
    (tuning,) = judgeviz.tune(study, cheapest="spearman>=0.9", prices={"flaky": 1, "dear": 20})
    assert tuning.cost > 1
    once = Recipe.alone(Member(Source.of(study.conditions[0]), runs=1))
    applied = judgeviz.apply_recipe(once, study)["score"]
    assert applied.isna().tolist() == flaky[0]["score"].isna().tolist()


@pytest.mark.parametrize("budget", [1, 2])
def test_a_judge_that_sometimes_fails_is_tuned_within_a_budget(budget):
    runs = [scores("flaky", 0.3, failing=0.2, run=run) for run in range(1, 5)]
    harsh = [run.assign(score=(run["score"] - 1).clip(lower=1)) for run in runs]
    (tuning,) = judgeviz.tune(study_of(*harsh), metric="mae", budget=budget)
    assert tuning.reliable
    assert tuning.to_dict()["items"] == pd.concat(runs).dropna()["item"].nunique()


def test_a_thin_judge_does_not_put_out_one_that_skips_a_few_items():
    main = scores("main", 0.4, failing=0.1)
    (tuning,) = judgeviz.tune(study_of(main, scores("pilot", 0.1)[:35]))
    assert tuning.to_dict()["items"] == main["score"].count()


@pytest.mark.parametrize("blend", ["mean", "ridge"])
def test_a_panel_that_loses_most_items_is_not_better(blend):
    study = study_of(scores("steady", 0.9), scores("skips", 0.3, failing=0.6))
    members = tuple(Member(Source.of(condition)) for condition in study.conditions)
    result = try_plan(study, study.conditions[0], Recipe(None, "1-5", members, blend))
    assert result.at_chance
    assert judge_fix(result).outcome is FixOutcome.WORSE


def test_a_panel_with_a_judge_that_never_scored_says_so():
    study = study_of(scores("steady", 0.9), scores("broken", 0.3, failing=1))
    members = tuple(Member(Source.of(condition)) for condition in study.conditions)
    with pytest.raises(judgeviz.InputError, match="Only 0 of this judge's 400 items"):
        try_plan(study, study.conditions[0], Recipe(None, "1-5", members, "ridge"))


def test_a_version_gains_nothing_by_skipping_a_few_items_that_the_old_one_got_wrong():
    old = scores("old", 0).assign(score=np.where(np.arange(400) < 40, 6 - GOLD, GOLD))
    new = old.assign(judge="new", score=old["score"].mask(old["item"] < 18))
    study = study_of(old, new)
    answers = Answers(study, np.arange(400))
    gold = answers.narrowed(study.gold_for(None))
    result = BeforeAfter(
        *(OutOfFold.of_plan(one_call(c), answers, gold, c.scale) for c in study.conditions)
    )
    on_the_rest = (old["score"] - GOLD)[18:].abs().mean()
    change = result.change("mae")
    assert (change.before.value, change.after.value) == pytest.approx((on_the_rest, on_the_rest))
    assert result.gain("spearman").value == 0


def test_a_judge_counts_at_chance_by_all_its_items_and_not_by_the_labelled_ones():
    table = scores("mine", 0.5)
    table.loc[:11, "score"] = table.loc[100:, "gold"] = np.nan
    study = study_of(table)
    answers, (judge,) = (
        Answers(study, np.flatnonzero(study.gold_for(None).covered)),
        study.conditions,
    )
    gold = answers.narrowed(study.gold_for(None))
    side = OutOfFold.of_plan(one_call(judge), answers, gold, judge.scale)
    assert not judgeviz.audit(study).verdicts[0].ranking.at_chance
    assert not BeforeAfter(side, side).at_chance
