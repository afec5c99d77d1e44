"""Each view treats settlements, ties, unscored items and too little data as the audit does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from judgeviz import (
    InputError,
    add,
    audit,
    corrected_mean,
    diagnose,
    rank_systems,
    read_study,
    tune,
)
from judgeviz.analysis.compare.head_to_head import HeadToHead, Side
from judgeviz.analysis.distributions import distribution, sharpest_spike
from judgeviz.mitigate.one_fix import try_plan
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.study.batches import without_batch

GOLD = np.tile(np.arange(1, 6), 40)


def noisy(spread, seed=0, gold=GOLD):
    return (gold + np.random.default_rng(seed).normal(0, spread, len(gold))).round().clip(1, 5)


def study_of(**judges):
    tables = (
        pd.DataFrame({"item": range(len(s)), "judge": name, "score": s, "gold": GOLD[: len(s)]})
        for name, s in judges.items()
    )
    return read_study(pd.concat(tables), scale="1-5")


def test_labels_that_were_settled_no_longer_make_a_judge_look_biased():
    truth, is_long = np.tile([2, 3, 4, 3], 50), np.random.default_rng(0).random(200) < 0.5
    texts = ["word " * (80 if long else 10) + str(n) for n, long in enumerate(is_long)]
    table = pd.DataFrame({"response": texts, "score": truth, "gold_1": truth - is_long})
    assert "length_bias" in [f.kind for f in audit(read_study(table)).conditions[0].findings]

    study = read_study(table.assign(gold_2=np.where(is_long, truth, np.nan)), scale="1-5")
    study = replace(study, gold=study.gold.assign(settlement=study.gold["rater"] == "gold_2"))
    assert audit(study).conditions[0].effects[0].estimate.value == pytest.approx(0, abs=1e-6)


def test_the_tuner_does_not_prefer_a_judge_for_skipping_items():
    skips = np.where(np.arange(200) % 6 == 0, np.nan, noisy(0.3))
    study = study_of(full=noisy(0.6, 1), skips=skips)
    (tuning,) = tune(study, budget=1)
    assert audit(study).verdicts[0].headline == "Use full."
    assert [member.source.judge for member in tuning.recipe.members] == ["full"]
    assert "so they were left out: skips." in " ".join(tuning.warnings)


def test_the_cheapest_judges_metrics_are_the_audits_and_guesses_have_their_own_row():
    gold = np.tile(["fail", "pass"], 100)
    table = pd.DataFrame(
        {"judge": "kit", "score": np.where(GOLD == 1, "error", gold), "gold": gold}
    )
    (tuning,) = tune(read_study(table), cheapest="accuracy>=0.8", prices={"kit": 0.01})
    last = tuning.table().iloc[-1]
    assert tuning.tuned["accuracy"].value == 1
    assert (last["Metric"], last["Baseline"][:3]) == ("Accuracy, unscored at chance", "90%")


def test_a_gain_has_no_interval_where_neither_side_has_one():
    (tuning,) = tune(study_of(high=(GOLD[:24] + 1).clip(1, 5)), metric="rmse")
    assert not any([tuning.tuned["rmse"].has_interval, tuning.gain.has_interval, tuning.reliable])


def test_a_thin_judge_joins_no_panel_and_heads_no_page():
    study = study_of(full=np.where(GOLD > 1, 4, 1), thin=np.ones(12))
    members = tuple(Member(Source.of(condition)) for condition in study.conditions)
    with pytest.raises(InputError, match="Only 12 of this judge's 200 items"):
        try_plan(study, study.conditions[0], Recipe(None, "1-5", members, "mean"))
    spiked, _ = sharpest_spike(study, [distribution(study, c) for c in study.conditions])
    assert spiked.condition.judge == "full"


@pytest.mark.parametrize("scale", ["cat,dog,fish", "dog,cat,fish"])
def test_a_tie_between_two_wrong_labels_is_never_the_label_between_them(scale):
    gold = np.array(["dog"] * 40 + ["cat", "fish"] * 10)
    runs = {
        f"score_{n}": np.where(gold == "dog", said, gold) for n, said in enumerate(("cat", "fish"))
    }
    table = pd.DataFrame(runs | {f"gold_{n}": gold for n in range(3)})
    study = read_study(table, scale=scale, gold_scale=scale, nominal=True)
    assert diagnose(study).annotator_test()["beaten"].tolist() == [0]


@pytest.mark.parametrize("fails", [0, 3])
def test_the_runs_that_are_worth_paying_for_have_the_audits_interval(fails):
    gold = np.where(np.arange(60) < fails, "fail", "pass")
    study = read_study(pd.DataFrame({f"score_{n}": gold for n in range(3)} | {"gold": gold}))
    audited = audit(study).conditions[0].metrics["balanced_accuracy"]
    lows = diagnose(study).votes()["by_vote_low"].iloc[[0, -1]].tolist()
    assert lows == pytest.approx([audited.low] * 2, nan_ok=True)


def test_a_printed_audit_shows_the_figures_that_its_verdict_rests_on():
    runs = [("one", 0, 0.8)] + [("five", run, 1.5) for run in range(5)]
    table = pd.concat(
        pd.DataFrame({"item": range(200), "score": noisy(spread, run), "gold": GOLD}).assign(
            judge=judge, run=run
        )
        for judge, run, spread in runs
    )
    found = audit(read_study(table))
    for rank in found.verdicts[0].ranking.ranks:
        assert f"{rank.condition.judge} {rank.estimate.value:.2f}" in " ".join(repr(found).split())


def test_four_groups_give_no_interval_and_so_no_weak_slice():
    is_law = np.arange(200) % 2 == 1
    table = pd.DataFrame({"score": np.where(is_law, 6 - GOLD, GOLD), "gold": GOLD})
    table = table.assign(topic=np.where(is_law, "law", "travel"))
    for groups in (4, 20):
        (found,) = audit(read_study(table.assign(group=np.arange(200) * groups // 200))).conditions
        is_weak = "weak_slice" in [finding.kind for finding in found.findings]
        assert is_weak == found.metrics["mae"].has_interval == (groups == 20)


@pytest.mark.parametrize("leader", ["alpha", "zeta"])
def test_a_judge_that_sees_no_difference_puts_no_system_first(leader):
    items = pd.DataFrame({"item": range(200), "system": np.where(GOLD > 3, leader, "middle")})
    table = pd.concat([items.assign(judge="kit", score=GOLD), items.assign(judge="flat", score=4)])
    (board,) = rank_systems(read_study(table, scale="1-5"), judge="kit")
    assert "0 of 1 other judge" in board.message


def test_a_judge_that_skips_a_few_and_is_still_ahead_is_tuned():
    study = study_of(
        good=np.where(np.arange(200) % 16 == 0, np.nan, noisy(0.3)), weak=noisy(2.5, 1)
    )
    (tuning,) = tune(study, budget=1)
    assert [member.source.judge for member in tuning.recipe.members] == ["good"]


@pytest.mark.parametrize(
    "labels", [("safe", "unsafe"), ("non-toxic", "toxic"), ("no", "yes"), "01"]
)
@pytest.mark.parametrize("later", [False, True])
def test_where_low_grades_are_good_two_labels_run_the_same_way(labels, later, tmp_path):
    is_toxic = GOLD > 2
    scores = pd.DataFrame({"item": range(200), "score": GOLD})
    scores["system"] = np.where(is_toxic, "dirty", "clean")
    gold = pd.DataFrame({"item": range(200), "gold": np.where(is_toxic, labels[1], labels[0])})
    said = {"scale": "1-5", "lower_is_better": "all"}
    add(tmp_path / "study", scores if later else scores.merge(gold), **said)
    if later:
        add(tmp_path / "study", gold)
    study, marked = (read_study(tmp_path / "study", pass_at=mark) for mark in (None, 2))
    assert audit(study).conditions[0].metrics["spearman"].value > 0.8
    assert [system.name for system in rank_systems(study)[0].systems] == ["clean", "dirty"]
    assert audit(marked).conditions[0].metrics["accuracy"].value == 1


def test_a_judges_mean_is_the_same_against_labels_as_against_numbers():
    table = pd.DataFrame({"score": np.tile([0.05, 0.1, 0.12, 0.2, 0.33], 40)})
    for gold in (np.where(GOLD == 5, "pass", "fail"), (GOLD == 5).astype(int)):
        means = corrected_mean(read_study(table.assign(gold=gold), scale="0..1"))
        assert means["judge_mean"].tolist() == pytest.approx([0.16])


def test_a_study_against_itself_has_no_answer_that_changed():
    study = read_study(
        pd.DataFrame({"score_1": noisy(1), "score_2": noisy(1, 1), "id": range(200)})
    )
    side = Side(study, study.conditions[0], "")
    assert HeadToHead(side, side).moves.changed == 0


def test_scores_that_two_batches_hold_outlast_the_first_batch(tmp_path):
    times = pd.date_range("2025-01-01", periods=200, freq="h").astype(str)
    table = pd.DataFrame({"item": range(200), "score": noisy(1), "gold": GOLD, "time": times})
    for name, rows in (("january", table[:120]), ("all", table)):
        add(tmp_path / "study", rows.assign(judge="kit"), batch=name, scale="1-5")
    study = read_study(tmp_path / "study")
    rest = without_batch(study, study.batches[0].id)
    assert len(study.decisions) == len(rest.decisions) == len(rest.gold) == 200
    spearman = spearmanr(table["score"], GOLD).statistic
    assert audit(rest).conditions[0].metrics["spearman"].value == pytest.approx(spearman)
