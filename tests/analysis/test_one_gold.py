"""A judge is held to the same gold wherever it is measured."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import audit, diagnose, read_study
from judgeviz.analysis.compare.timeline import by_period
from judgeviz.study.held_out import held_out
from judgeviz.study.review import HeldOutUse, Review

SIZE = 200


def verdicts(passed):
    return np.where(passed, "pass", "fail")


def test_raters_grades_are_cut_for_the_ceiling_as_they_are_for_a_pass_fail_judge():
    random = np.random.default_rng(0)
    quality = random.uniform(1, 5, SIZE)
    grades = {f"gold_{n}": random.normal(quality, 0.5).round().clip(1, 5) for n in (1, 2, 3)}
    table = pd.DataFrame({"score": verdicts(random.normal(quality) > 2.5)})
    cut = {name: verdicts(rated >= 3) for name, rated in grades.items()}
    (as_graded,), (as_cut,) = (audit(read_study(table.assign(**g))).verdicts for g in (grades, cut))
    assert as_graded.ranking.ceiling == as_cut.ranking.ceiling
    assert "less well than they agree with each other" in as_graded.detail


def test_a_rating_that_was_outvoted_does_not_make_gold_vary():
    number = np.arange(SIZE)
    raters = {"gold_1": "pass", "gold_2": "pass", "gold_3": verdicts(number != 50)}
    table = pd.DataFrame({"score": verdicts(number % 33 != 1)} | raters)
    (audited,) = audit(read_study(table)).conditions
    assert audited.possible == []
    assert not audited.metrics["kappa"].defined


def test_a_version_is_not_credited_over_time_for_the_items_that_it_was_chosen_on():
    gold, days = np.arange(SIZE) % 4 + 1, np.repeat(["2025-01-01", "2025-02-01"], SIZE // 2)
    table = pd.DataFrame({"item": range(SIZE), "time": days, "score": gold, "gold": gold})
    unseen = held_out(read_study(table))
    study = read_study(table.assign(score=gold + unseen), scale="1-5", gold_scale="1-5")
    (version,) = study.conditions
    chosen = Review(held_out_uses=(HeldOutUse(version=version.id, chosen=True),))
    assert by_period(study.described(review=chosen), version)["error"].tolist() == [1, 1]


def test_a_period_with_no_error_does_not_rule_errors_out():
    days, passed = np.repeat(["2025-01-01", "2025-02-01"], 50), verdicts(np.arange(100) % 2)
    study = read_study(pd.DataFrame({"time": days, "score": passed, "gold": passed}))
    wilson = 1.96**2 / (50 + 1.96**2)
    assert by_period(study, study.conditions[0])["error_high"][0] == pytest.approx(wilson, 1e-3)


def test_settled_gold_is_not_taken_for_reversed_gold():
    ids, scores = list(range(30)), np.arange(30) % 5 + 1
    near = (scores + (np.arange(30) % 7 == 0)).clip(1, 5)
    ratings = {"ann": 6 - scores, "bob": 6 - near, "settled by cy": near}
    gold = pd.concat(pd.DataFrame({"item": ids, "rater": r, "gold": g}) for r, g in ratings.items())
    study = read_study(pd.DataFrame({"item": ids, "score": scores}), gold=gold)
    assert study.gold_for(None).means.tolist() == near.tolist()


def test_few_fails_among_grades_are_too_few_for_an_interval_on_kappa():
    grades = np.r_[1, 1, 1, np.arange(SIZE - 3) % 3 + 3]
    table = pd.DataFrame({"score": verdicts(np.arange(SIZE) % 7), "gold": grades})
    (audited,) = audit(read_study(table, gold_scale="1-5")).conditions
    assert not audited.metrics["kappa"].has_interval


def picked_by_score(runs=1):
    random = np.random.default_rng(0)
    quality = random.integers(1, 6, 600)
    scores = {f"score_{n}": random.normal(quality).round().clip(1, 5) for n in range(1, runs + 1)}
    is_picked = random.normal(scores["score_1"], 2.2) > 4
    topics = {"item": range(600), "topic": [*"abcdef"] * 100}
    return pd.DataFrame(topics | scores | {"gold": np.where(is_picked, quality, np.nan)})


def test_picked_gold_is_picked_in_every_slice():
    study = read_study(picked_by_score())
    assert not any(study.where("topic", [topic]).gold_for(None).random for topic in "abcdef")


def test_gold_for_one_topic_alone_is_random_within_it():
    number = np.arange(600)
    scores = np.where(number < 200, number % 2 + 4, number % 2 + 1)
    gold = np.where((number < 200) & (number % 3 == 0), scores, np.nan)
    study = read_study(
        pd.DataFrame(
            {"topic": np.repeat(["law", "art", "tax"], 200), "score": scores, "gold": gold}
        )
    )
    assert not study.gold_for(None).random
    assert study.where("topic", ["law"]).gold_for(None).random


def test_more_runs_are_not_advised_on_picked_gold():
    assert diagnose(read_study(picked_by_score(runs=5))).votes()["advised"].isna().all()
