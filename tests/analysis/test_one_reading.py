"""Each part of the product reads a figure, and words it, as the others do."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, audit, compare_studies, corrected_mean, diagnose, read_study, tune
from judgeviz.analysis.compare.history import lineage_of
from judgeviz.analysis.compare.timeline import time_check
from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.ranges.orders import _slot_shares
from judgeviz.analysis.scorecard.findings import Thresholds
from judgeviz.analysis.scorecard.more_labels import MoreLabels
from judgeviz.labelling.settlements import disputed
from judgeviz.labelling.task import rating_task
from judgeviz.metrics.readouts import one_each
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.one_fix import read_as
from judgeviz.mitigate.scoring import chance_of
from judgeviz.stats.resampling import Resampling
from judgeviz.study.scale import Scale
from tests.support.traffic import Period, study_of, traffic

GOLD = np.random.default_rng(0).integers(1, 6, 300)
CLOSE = np.clip(GOLD + np.random.default_rng(1).integers(-1, 2, 300), 1, 5)


def graded(scores, gold=GOLD, **columns):
    table = pd.DataFrame({"item": range(len(scores)), "score": scores, "gold": gold} | columns)
    return read_study(table, scale="1-5", gold_scale="1-5")


@pytest.mark.parametrize(("labelled", "status"), [(GOLD <= 5, "fail"), (GOLD <= 2, "unchecked")])
def test_picked_labels_cannot_prove_that_a_judge_ignores_noise(labelled, status):
    clean = pd.DataFrame(
        {"item": range(300), "score": GOLD, "gold": np.where(labelled, GOLD, np.nan)}
    )
    table = pd.concat([clean, clean.assign(noise="typos", noise_level=0.5)])
    study = read_study(table, scale="1-5", gold_scale="1-5")
    assert audit(study).conditions[0].scorecard["damage"].status == status


def test_a_judge_that_skips_most_items_is_not_called_better_in_any_row():
    skipping = np.where(np.random.default_rng(2).random(300) < 0.6, "error", GOLD)
    (compared,) = compare_studies(graded(CLOSE), graded(skipping))
    readings = compared.table().set_index("Metric")["Reading"]
    assert compared.outcome == "worse"
    assert readings[["Spearman", "MAE"]].tolist() == ["new may be better"] * 2


def test_over_time_an_item_that_a_second_run_scored_is_no_guess():
    table = traffic(0, [Period(items=60, labels=60)] * 2)
    fails = (table["time"] == table["time"].max()) & (np.arange(120) % 4 == 0)
    first = table.assign(run=1, score=table["score"].mask(fails))
    for runs, at_chance in (([first], True), ([first, table.assign(run=2)], False)):
        study = study_of(pd.concat(runs))
        _, sides = lineage_of(study, study.conditions[0]).history.sides(0, 1, 2, 0)
        assert [side.at_chance for side in sides.whole] == [False, at_chance]


def test_old_items_are_judged_again_from_after_the_judges_last_change():
    study = study_of(traffic(0, [Period()] * 4 + [Period(rise=1)] * 4))
    check = time_check(study, study.conditions[0])
    assert check.open_question == (check.halves, check.periods[4:6])


def test_a_slot_that_takes_all_of_twelve_answers_has_wilsons_interval():
    scores, offered = one_each(np.ones(12), Scale(1, 3)), np.tile([0, 1, 2], (12, 1))
    first = _slot_shares(scores, offered, Resampling())[0][0]
    assert (first.value, first.low) == pytest.approx((1, 0.7575), abs=1e-4)


def test_a_preference_between_two_systems_has_no_mean():
    gold = GOLD % 2 + 1
    table = pd.DataFrame(
        {"system_a": "x", "system_b": "y", "score": 0.6 + 0.6 * gold, "gold": gold}
    )
    with pytest.raises(InputError, match="mean"):
        corrected_mean(read_study(table, scale="1..2", gold_scale="1..2"))


def test_a_judge_under_a_raised_threshold_is_not_said_to_follow_the_order():
    (judge,) = audit(graded(CLOSE), thresholds=Thresholds(uninformative=0.95)).conditions
    assert "in a different order from people" in judge.scorecard["agreement"].message


def test_nearly_all_is_not_written_as_all():
    (judge,) = audit(graded(np.r_[5, [4] * 299])).conditions
    assert "on over 99% of items" in judge.scorecard["scale"].message


@pytest.mark.parametrize(
    ("aims", "to_get"), [((40, 120), 40), ((900, 120), 120), ((900, 500), 240), ((0, 120), 120)]
)
def test_the_labels_to_get_are_those_of_the_first_aim_in_reach(aims, to_get):
    assert MoreLabels(240, None, *aims).to_get == to_get


def test_a_fix_starts_from_the_top_p_that_the_judge_ran_with():
    logprobs = {f"logprob_{n}": np.log(p) for n, p in enumerate([0.2, 0.2, 0.6], 1)}
    table = pd.DataFrame({"item": range(40), "score": 3, "temperature": 1, "top_p": 0.5} | logprobs)
    study = read_study(table, scale="1-3")
    member = read_as(study.conditions[0], "probabilities", "mean")
    assert chance_of(member, Answers(study, np.arange(40)))[0].tolist() == [0, 0, 1]


def test_the_tuner_says_why_it_can_show_no_gain():
    table = pd.DataFrame(
        {"score": ["pass"] * 30 + ["fail"] * 10, "gold": ["pass"] * 36 + ["fail"] * 4}
    )
    (tuned,) = tune(read_study(table), metric="spearman")
    assert "It takes 10 labelled items with another verdict" in tuned.warnings[0]


def test_how_strongly_a_label_is_put_does_not_decide_whether_a_judge_agrees():
    gold = ["A>>B"] * 2 + ["A>B"] * 38 + ["B>A"] * 18 + ["B>>A"] * 2
    table = pd.DataFrame({"score": ["A>B"] * 32 + ["B>A"] * 20 + ["A>B"] * 8, "gold": gold})
    scale = "A>>B,A>B,A=B,B>A,B>>A"
    assert audit(read_study(table, scale=scale, gold_scale=scale)).verdicts[0].best


def test_labels_that_are_too_few_for_a_verdict_are_not_enough_to_stop():
    grades = np.tile([1, 2, 3, 4, 5], 20)
    (verdict,) = audit(graded(grades, np.where(np.arange(100) < 25, grades, np.nan))).verdicts
    assert verdict.next_step == "label"
    assert verdict.labels_needed == "Label about 25 items, chosen at random, to get a verdict."


def test_a_judge_that_became_constant_is_worse_in_the_sentence_and_in_the_table():
    (compared,) = compare_studies(graded(CLOSE), graded(np.full(300, 3)))
    row = compared.table().set_index("Metric").loc["Spearman"]
    assert (row["New"], row["Reading"]) == ("undefined", "new is worse")
    assert f"Spearman went from {row['Old']} to undefined" in compared.message


def test_raters_who_agree_on_twelve_items_have_wilsons_interval():
    verdicts = ["pass", "fail"] * 6
    study = read_study(pd.DataFrame({"score": verdicts, "gold_1": verdicts, "gold_2": verdicts}))
    assert audit(study).gold[None].ceiling["accuracy"].low == pytest.approx(0.7575, abs=1e-4)


@pytest.mark.parametrize(
    ("judges", "kinship"),
    [(("Llama-8b", "llama-70b"), "within a family"), (("judge-a", "judge-b"), "between families")],
)
def test_favourite_numbers_are_compared_by_the_families_of_self_preference(judges, kinship):
    random = np.random.default_rng(0)
    table = pd.concat(
        pd.DataFrame(
            {
                "item": range(40),
                "judge": judge,
                "scale": f"1-{top}",
                "score": random.integers(1, top + 1, 40),
            }
        )
        for judge in judges
        for top in (5, 7)
    )
    assert diagnose(read_study(table)).families()["judges"].tolist() == [kinship]


def test_the_correction_for_padding_does_not_depend_on_the_items_ids():
    random = np.random.default_rng(0)
    texts = pd.Series(["word " * words + "end" for words in random.permutation(40) + 5])
    scores, rises, left = random.integers(1, 5, 40), random.integers(0, 2, 40), []
    for ids in (np.arange(40), random.permutation(40)):
        clean = pd.DataFrame(
            {"item": ids, "response": texts, "noise": "none", "shown": texts, "score": scores}
        )
        padded = clean.assign(noise="padding", shown=texts + " more" * 15, score=scores + rises)
        study = read_study(pd.concat([clean, padded]), scale="1-5")
        left.append(diagnose(study).correction()["after"][0])
    assert left[0] == pytest.approx(left[1])


@pytest.mark.parametrize("tries", [1, 3])
def test_an_item_with_no_score_is_one_guess_however_often_it_was_tried(tries):
    table = pd.DataFrame({"item": range(100), "run": 0, "gold": ["a", "b"] * 50})
    scored = table[:90].assign(score=["b", *table["gold"][1:90]])
    failed = [table[90:].assign(run=run, score="error") for run in range(tries)]
    study = read_study(pd.concat([scored, *failed]), scale="a,b")
    ranked = Sample.of(study, study.conditions[0]).counting_unscored()
    assert METRICS["accuracy"].estimate(ranked).value == pytest.approx((89 + 10 / 2) / 100)


def test_labels_that_are_named_as_means_are_binned_in_their_summary_and_histogram():
    means = np.tile([1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 3], 6)
    table = pd.DataFrame({"score": np.floor(means + 0.5), "human_mean": means})
    audited = audit(study := read_study(table, scale="1-5"))
    levels = audited.conditions[0].metrics["effective_levels"].value
    assert audited.gold[None].metrics["effective_levels"].value == pytest.approx(levels)
    assert list(distribution(study, study.conditions[0]).names) == list("12345")


def test_a_label_of_one_half_is_a_tie_in_the_summary_and_can_be_settled():
    table = pd.DataFrame({"score": [0, 1, 1, 1, 0] * 12, "gold": [0, 1, 0.5, 1, 0] * 12})
    study = read_study(table, scale="0-1")
    assert audit(study).gold[None].metrics["top_share"].value == 0.5
    assert len(disputed(study, rating_task(study, None))) == 12


def test_skipping_the_items_with_the_most_runs_gains_nothing():
    table = pd.DataFrame({"item": range(200), "gold": ["a", "b"] * 100})
    table["score"] = table["gold"].mask(table["item"] >= 160, "error")
    runs = [table[90 if run else 0 :].assign(run=run) for run in range(5)]
    study = read_study(pd.concat(runs), scale="a,b")
    ranked = Sample.of(study, study.conditions[0]).counting_unscored()
    assert METRICS["accuracy"].estimate(ranked).value == pytest.approx((440 + 200 / 2) / 640)
