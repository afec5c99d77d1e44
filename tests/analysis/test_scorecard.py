"""The scorecard's lines, the choice among tied judges, and the gate on a line."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import audit, read_study
from tests.support.commands import command

RANDOM = np.random.default_rng(0)
GOLD = RANDOM.integers(1, 6, 300)


def near(seed, share=0.1):
    random = np.random.default_rng(seed)
    return np.where(random.random(300) < share, random.integers(1, 6, 300), GOLD)


def rows(judge, score, **more):
    return pd.DataFrame({"item": range(300), "judge": judge, "score": score, "gold": GOLD} | more)


def marks(*tables, **options):
    study = read_study(pd.concat(tables), scale="1-5", **options)
    judges = audit(study).judges
    return [{name: line.status for name, line in judge.scorecard.items()} for judge in judges]


def test_a_faithful_judge_passes_what_was_checked_and_the_rest_is_unchecked():
    (card,) = marks(rows("mine", near(1), run=1), rows("mine", near(1), run=2))
    assert card == dict.fromkeys(["agreement", "scale", "repeats", "answers"], "pass") | (
        dict.fromkeys(["range", "damage", "surface", "time"], "unchecked")
    )


@pytest.mark.parametrize(
    ("score", "line"),
    [
        (RANDOM.integers(1, 6, 300), "agreement"),
        (GOLD.clip(2, 4), "scale"),
        (np.where(np.arange(300) % 4, GOLD.astype(str), "error"), "answers"),
    ],
)
def test_a_fault_fails_its_own_line_alone(score, line):
    (card,) = marks(rows("mine", score))
    assert [name for name, status in card.items() if status == "fail"] == [line]


def test_a_pass_needs_an_interval_that_rules_the_fault_out():
    """No unscored item in 40 leaves a rate of 9% possible, by Wilson's interval."""
    assert marks(rows("mine", GOLD).head(40))[0]["answers"] == "unclear"
    assert marks(rows("mine", GOLD).head(20))[0]["agreement"] == "unclear"


def test_without_gold_a_die_is_described_and_nobody_is_best():
    tables = [rows("die", RANDOM.integers(1, 6, 300)), rows("real", GOLD.clip(3))]
    result = audit(read_study(pd.concat(tables).drop(columns="gold"), scale="1-5"))
    assert (result.verdicts[0].best, result.verdicts[0].tied) == (None, [])
    assert result.conditions[0].scorecard["scale"].status == "unclear"
    assert result.conditions[0].scorecard["agreement"].status == "unchecked"


def test_a_pass_fail_judge_has_no_line_on_scale_or_range():
    table = pd.DataFrame({"score": GOLD > 2, "gold": GOLD > 2})
    assert not {"scale", "range"} & set(audit(read_study(table)).conditions[0].scorecard)


def test_a_fault_that_was_proven_on_one_prompt_is_told_of_the_models_other_prompt():
    probed = near(2, 0.5)
    table = pd.concat(
        [
            rows("mine", near(1), variant="new"),
            rows("mine", probed, variant="old"),
            rows("mine", (probed + 1).clip(max=5), variant="old", noise="markdown"),
        ]
    )
    result = audit(read_study(table, scale="1-5"))
    new, old = (judge.scorecard["surface"] for judge in result.judges)
    assert (new.status, old.status) == ("unclear", "fail")
    assert 'swayed by Markdown with its "old" prompt' in new.message
    assert result.verdicts[0].headline.startswith("Use mine · new, but it is swayed by Markdown")
    assert "format_bias" not in [finding.kind for finding in result.judges[1].unchecked]


def test_of_tied_judges_the_one_with_fewer_faults_is_best_and_then_the_cheaper():
    def best(*tables):
        (verdict,) = audit(read_study(pd.concat(tables), scale="1-6", gold_scale="1-6")).verdicts
        assert len(verdict.tied) == 1
        return verdict.best.split("_")[0]

    assert best(rows("a-high", near(1) + 1, cost=1.0), rows("fair", near(1), cost=9.0)) == "fair"
    assert best(rows("a-dear", near(1), cost=9.0), rows("cheap", near(2), cost=1.0)) == "cheap"


def test_unscored_items_count_at_chance_in_the_gate_and_not_in_the_metric(tmp_path):
    truth = np.arange(300) % 2
    score = np.where(np.arange(300) < 100, "error", truth.astype(str))
    pd.DataFrame({"score": score, "gold": truth}).to_csv(path := tmp_path / "s.csv", index=False)
    result = audit(read_study(path))

    assert result.conditions[0].metrics["balanced_accuracy"].value == 1
    assert result.verdicts[0].ranking.ranks[0].estimate.value == pytest.approx(2 / 3 + 1 / 6)
    assert command("audit", path, "--require", "accuracy>=0.83").status == 0
    assert "counted at chance" in command("audit", path, "--require", "accuracy>=0.88").err


@pytest.mark.parametrize(
    ("target", "status"),
    [("agreement", 1), ("shifted", 1), ("answers", 0), ("unreliable", 0), ("bias", 2)],
)
def test_the_gate_fails_on_a_line_or_a_finding(tmp_path, target, status):
    rows("mine", (GOLD + 1).clip(max=5)).to_csv(path := tmp_path / "scores.csv", index=False)
    ran = command("audit", path, "--scale", "1-5", "--fail-on", target)
    assert ran.status == status
    assert ("cannot check" in ran.err) == (target == "unreliable")


def test_picked_gold_passes_no_line_that_rests_on_it(tmp_path):
    table = rows("mine", GOLD).assign(gold=np.where(GOLD > 3, GOLD, np.nan))
    table.to_csv(path := tmp_path / "scores.csv", index=False)
    assert marks(table, gold_scale="1-5")[0]["agreement"] == "unclear"
    assert command("audit", path, "--fail-on", "agreement").status == 1
