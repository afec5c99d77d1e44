"""Honest on little or odd gold."""

import numpy as np
import pandas as pd
import pytest

import judgeviz
from judgeviz.analysis.errors.slices import thin_slices
from judgeviz.analysis.scorecard import gate
from judgeviz.labelling.sheet import unlabelled
from judgeviz.metrics.bounds import Requirement
from judgeviz.storage.store import save_study
from tests.support.commands import command
from tests.support.few_labels import rare_mean_holds, study_of, thirty_judges


def failures(audit, text):
    return list(gate.unmet(Requirement.parse(text), audit.judges))


def flagged_gold(also=()):
    random = np.random.default_rng(0)
    bad = random.random(2000) < 0.1
    judges = {
        "poor": 1.0 * np.where(bad, random.random(2000) < 0.5, random.random(2000) < 0.02),
        "good": 1.0 * (bad ^ (random.random(2000) < 0.03)),
    }
    rated = (judges["poor"] == 1) | np.isin(np.arange(2000).astype(str), also)
    return study_of(judges, np.where(rated, bad, np.nan), "0-1")


def test_gold_on_flagged_items_gives_no_verdict_mean_gate_or_fix():
    audit = judgeviz.audit(study := flagged_gold())
    assert audit.verdicts[0].best is None
    assert "no random sample" in audit.verdicts[0].headline
    assert audit.conditions[0].findings[0].kind == "gold_not_random"
    assert len(failures(audit, "accuracy>=0")) == 2
    assert judgeviz.corrected_mean(study)["corrected_mean"].isna().all()
    with pytest.raises(judgeviz.InputError, match="no random sample"):
        judgeviz.tune(study)


@pytest.mark.parametrize("name", ["mean", "diagnose"])
def test_a_command_says_that_picked_labels_are_left_out(name, tmp_path):
    save_study(flagged_gold(also=unlabelled(flagged_gold()).index[:200]), tmp_path / "study")
    assert "are left out, because" in " ".join(command(name, tmp_path / "study").err.split())


def test_a_random_sheet_mends_picked_gold():
    study = flagged_gold(also=unlabelled(flagged_gold()).index[:200])
    audit = judgeviz.audit(study)
    assert audit.verdicts[0].best.startswith("good")
    assert any("are left out, because" in warning for warning in audit.warnings)
    means = judgeviz.corrected_mean(study)
    assert ((means["corrected_mean_low"] < 0.1) & (means["corrected_mean_high"] > 0.1)).all()


def test_random_gold_is_seldom_called_picked():
    def is_random(seed):
        random = np.random.default_rng(seed)
        quality = random.integers(1, 6, 500)
        judges = {name: (quality + random.integers(-1, 2, 500)).clip(1, 5) for name in "abc"}
        gold = np.where(np.arange(500) < 40, quality, np.nan)
        return study_of(judges, gold, "1-5").gold_for(None).random

    assert sum(map(is_random, range(100))) >= 95


def test_three_positives_do_not_pass_a_gate():
    gold = 1.0 * (np.arange(200) < 3)
    audit = judgeviz.audit(study_of({"j": gold}, gold, "0-1"))
    assert audit.conditions[0].metrics["balanced_accuracy"].low == pytest.approx(0.719, abs=0.001)
    assert failures(audit, "balanced_accuracy.low>=0.95")
    assert [unmet.breach for unmet in failures(audit, "kappa.low>=0.5")] == ["no_interval"]


def test_the_mean_of_a_rare_rate_is_covered_and_never_negative():
    assert np.mean([held for s in range(60) if (held := rare_mean_holds(s)) is not None]) > 0.92


def test_three_equal_labels_get_no_interval():
    gold = np.r_[[5.0] * 3, [np.nan] * 37]
    mean = judgeviz.corrected_mean(study_of({"j": [4, 5] * 20}, gold, "1-5")).iloc[0]
    assert np.isnan(mean["corrected_mean_low"])
    assert mean["withheld"] == "an interval needs 10 labels"


def test_skipping_the_hardest_items_neither_wins_nor_moves_the_mean():
    random = np.random.default_rng(1)
    gold = random.integers(1, 6, 1500)
    hard = random.random(1500) < np.where(gold < 3, 0.6, 0.1)
    steady = (gold + random.normal(0, np.where(hard, 1.0, 0.6))).round().clip(1, 5)
    skips = np.where(hard, np.nan, (gold + random.normal(0, 0.4, 1500)).round().clip(1, 5))
    study = study_of(
        {"skips": skips, "steady": steady}, np.where(np.arange(1500) < 400, gold, np.nan), "1-5"
    )
    (verdict,) = judgeviz.audit(study).verdicts
    assert verdict.best.startswith("steady")
    assert "count as guesses" in verdict.basis
    mean = judgeviz.corrected_mean(study).iloc[0]
    assert mean["items"] == 1500
    assert mean["corrected_mean_low"] < gold.mean() < mean["corrected_mean_high"]


def test_the_best_of_many_is_not_taken_for_a_good_one():
    assert [thirty_judges(seed, 30, signal=0).best for seed in range(3)] == [None] * 3
    assert len(thirty_judges(0, 60, signal=1).tied) >= 27


def test_verdicts_are_not_ranked_without_gold():
    random = np.random.default_rng(0)
    judges = {"real": 1.0 * (random.random(100) < 0.9), "coin": 1.0 * (random.random(100) < 0.5)}
    (verdict,) = judgeviz.audit(study_of(judges, np.full(100, np.nan), "0-1")).verdicts
    assert (verdict.best, verdict.ranking.in_order) == (None, False)
    assert verdict.labels_needed.startswith("Label about 50 items")


def test_averaged_gold_cannot_clear_a_narrow_judge():
    random = np.random.default_rng(0)
    quality = random.integers(2, 5, 300)
    gold = (quality[:, None] + random.integers(-1, 2, (300, 9))).mean(axis=1)
    audit = judgeviz.audit(study_of({"narrow": quality}, gold, "1-5"))
    (found,) = audit.conditions
    assert found.metrics["utilization"].value > 0.8
    assert "compressed" in [check.kind for check in found.unchecked]
    assert failures(audit, "utilization>=0.8")


def test_a_slice_that_is_one_label_short_is_named_with_its_errors():
    topic = np.repeat(["law", "other", "other", "other"], 50)
    rated = np.r_[0:9, 50:90]
    wrong = np.isin(np.arange(200), np.r_[0:5, 50:58])
    gold = np.where(np.isin(np.arange(200), rated), np.arange(200) % 2, np.nan)
    table = {"item": range(200), "topic": topic, "score": np.arange(200) % 2 ^ wrong, "gold": gold}
    study = judgeviz.read_study(pd.DataFrame(table), scale="0-1")
    (thin,) = thin_slices(study, study.conditions[0])
    assert (thin.value, thin.labels_needed) == ("law", 1)
    assert (thin.error, thin.error_elsewhere) == pytest.approx((5 / 9, 8 / 40))
