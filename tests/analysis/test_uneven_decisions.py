"""Drift, systems and recipes where the two sides are not alike."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from judgeviz import (
    apply_recipe,
    audit,
    compare_studies,
    corrected_mean,
    rank_systems,
    read_study,
    tune,
)
from judgeviz.cli.main import _app
from judgeviz.mitigate.recipe import Member, Recipe, Source

GRADES = np.tile([1, 2, 3, 4, 5], 20)


def drift(old, new, gold=(None, None), **options):
    tables = (
        pd.DataFrame({"item": range(len(scores)), "judge": "j", "score": scores, "gold": truth})
        for scores, truth in zip((old, new), gold, strict=True)
    )
    (found,) = compare_studies(
        *(read_study(t.dropna(axis=1, how="all"), **options) for t in tables)
    )
    return found


@pytest.mark.parametrize("gold", [GRADES, None])
def test_a_judge_that_collapses_on_its_old_mean_has_drifted(gold):
    found = drift(GRADES, np.full(100, 3), (gold, gold), scale="1-5")
    assert (found.drifted, found.shift.value) == (True, 0)
    assert found.spread.value == pytest.approx(-1.2 / 4)


def test_a_judge_that_stops_answering_has_drifted():
    found = drift(GRADES, np.where(np.arange(100) < 80, "error", GRADES))
    assert (found.drifted, found.more_unscored.value) == (True, pytest.approx(0.8))


def test_scores_that_no_longer_follow_the_old_are_not_passed():
    assert drift(GRADES, 6 - GRADES).drifted is None
    assert drift(GRADES, GRADES).drifted is False


def test_inferred_scales_do_not_hide_a_shift():
    assert drift(GRADES + 4, GRADES).shift.value == pytest.approx(-4 / 9)
    old = np.tile(["a", "b"], 40)
    found = drift(old, np.r_[["tie"], old[1:]], (old, old))
    assert found.shift.value == pytest.approx(0.5 / 80)
    assert [len(items) for items in found.fixed_and_broken] == [0, 1]


def test_a_change_of_gold_is_no_drift_and_four_labels_prove_none():
    relabelled = drift(GRADES, GRADES, (GRADES, 6 - GRADES))
    assert relabelled.drifted is False
    assert "Gold differs on 80 items" in relabelled.message
    other = np.random.default_rng(0).permutation(GRADES)
    assert not drift(GRADES, other, (GRADES, np.r_[other[:-1], np.nan])).reasons
    few = np.r_[GRADES[:4], np.full(96, np.nan)]
    found = drift(
        GRADES, np.r_[GRADES[3::-1], GRADES[4:]], (few, few), scale="1-5", gold_scale="1-5"
    )
    assert (found.drifted, found.contest.main.gap.has_interval) == (False, False)


def test_a_system_that_had_only_the_easy_prompts_is_compared_on_those():
    prompt = np.r_[np.arange(80), np.arange(40)]
    system = np.repeat(["all", "easy"], [80, 40])
    gold = np.where(prompt < 40, 5, 1) - (system == "easy") * (prompt % 2)
    table = pd.DataFrame({"group": prompt, "system": system, "score": gold, "gold": gold})
    (board,) = rank_systems(read_study(table, scale="1-5"))
    (order,) = board.orders
    assert board.headline == "all is ahead of easy."
    assert order.difference.value == pytest.approx(0.5)
    assert [system.corrected.value for system in board.systems] == pytest.approx([3, 4.5])


def test_the_default_judge_has_seen_every_system():
    table = pd.DataFrame(
        {"item": range(100), "system": np.repeat(list("ABCD"), 25), "gold": GRADES}
    )
    rough = table.assign(judge="rough", score=GRADES.clip(2, 4))
    study = read_study(pd.concat([table[:75].assign(judge="exact", score=GRADES[:75]), rough]))
    assert rank_systems(study)[0].condition.judge == "rough"
    assert "not asked about it: D." in rank_systems(study, judge="exact")[0].message


def test_a_judge_that_sees_no_difference_puts_nothing_first():
    table = pd.DataFrame({"system": ["A", "B"] * 40, "score": 4})
    assert "puts A and B level" in rank_systems(read_study(table, scale="1-5"))[0].headline
    (board,) = rank_systems(read_study(table.assign(gold=[4, 2] * 40), scale="1-5"))
    assert "sees no difference in 1 clear order" in board.message


def test_a_chain_of_versions_gets_strengths_and_no_win_rate_of_100():
    wins = ["b"] * 34 + ["a"] * 6
    table = pd.concat(
        pd.DataFrame({"system_a": f"v{n}", "system_b": f"v{n + 1}", "score": wins, "gold": wins})
        for n in (1, 2, 3)
    )
    (board,) = rank_systems(read_study(table))
    assert board.measure.title == "Strength"
    assert np.diff([s.corrected.value for s in board.systems]) == pytest.approx([-0.35] * 3)
    assert all(s.corrected.high - s.corrected.low > 0.1 for s in board.systems)


@pytest.mark.parametrize("by", [None, "group"])
def test_means_of_two_groups_hold_the_truth(by):
    held = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        centres = random.normal(5, 1, 2)
        gold = (centres.repeat(60) + random.normal(0, 1, 120)).clip(0, 10)
        table = pd.DataFrame({"group": np.repeat(["x", "y"], 60), "score": 5, "gold": gold})
        means = corrected_mean(read_study(table, scale="0..10", gold_scale="0..10"), by=by)
        truth = centres if by else 5
        held += [
            *((means["corrected_mean_low"] <= truth) & (truth <= means["corrected_mean_high"]))
        ]
    assert np.mean(held) >= 0.9


def test_a_judge_that_skips_the_hard_items_is_not_the_cheapest():
    gold, hard = np.tile([0, 1], 100), np.arange(200) < 36
    table = pd.DataFrame({"item": range(200), "gold": gold})
    cheap = table.assign(judge="cheap", score=np.where(hard, "error", gold))
    study = read_study(pd.concat([cheap, table.assign(judge="dear", score=gold)]))
    (tuning,) = tune(study, prices={"cheap": 1, "dear": 10}, cheapest="accuracy>=0.97")
    assert [member.source.judge for member in tuning.recipe.members] == ["dear"]


def test_one_items_retries_set_neither_the_price_nor_the_runs_needed():
    table = pd.DataFrame(
        {"item": range(100), "judge": "j", "score": GRADES.clip(2), "gold": GRADES}
    )
    runs = [table.assign(run=run)[: 100 if run < 2 else 1] for run in range(6)]
    (tuning,) = tune(read_study(pd.concat(runs), scale="1-5"), metric="mae", prices={"j": 1})
    assert tuning.bill.cost == pytest.approx(2.04)
    new = read_study(pd.concat(runs[:2]), scale="1-5")
    assert apply_recipe(tuning.recipe, new)["score"].count() == 100


def test_a_vote_of_two_orders_that_disagree_is_a_tie():
    verdicts = {"ab": ["a", "a", "b", "b"], "ba": ["a", "b", "a", "b"]}
    study = read_study(
        pd.concat(
            pd.DataFrame({"item": range(4), "judge": "j", "order": order, "score": given})
            for order, given in verdicts.items()
        )
    )
    vote = Recipe.alone(Member(Source.of(study.design.plain[0]), readout="vote"))
    assert apply_recipe(vote, study)["label"].tolist() == ["a", "tie", "tie", "b"]


def test_a_recipe_for_a_pass_mark_applies_with_it_and_not_without(tmp_path):
    pd.DataFrame({"score": GRADES, "gold": GRADES}).to_csv(
        scores := tmp_path / "j.csv", index=False
    )
    recipe, out, mark = tmp_path / "recipe.json", tmp_path / "out.csv", ["--pass-at", 4]

    def run(*words):
        return CliRunner().invoke(_app(words[0]), list(map(str, words)))

    run("tune", scores, *mark, "--out", recipe)
    assert "--pass-at" in str(run("apply", recipe, scores, "--out", out).exception)
    run("apply", recipe, scores, *mark, "--out", out)
    assert pd.read_csv(out)["label"].tolist() == np.where(GRADES >= 4, "pass", "fail").tolist()


@pytest.mark.parametrize("mark", [2, 3, 4, 5])
def test_a_copy_of_finer_gold_is_right_at_every_pass_mark(mark):
    gold = np.arange(101)
    table = pd.DataFrame({"score": 1 + (gold + 0.5) * 5 // 101, "gold": gold})
    study = read_study(table, scale="1-5", gold_scale="0-100", pass_at=mark)
    assert audit(study).conditions[0].metrics["accuracy"].value == 1


def test_pairs_asked_once_are_not_said_to_have_both_orders():
    table = {"item": range(80), "order": ["ab", "ba"] * 40, "score": ["a", "a", "b", "b"] * 20}
    study = read_study(pd.DataFrame(table | {"gold": ["a", "b", "b", "b"] * 20}))
    assert "with 1 run each" in audit(study).verdicts[0].message


def test_a_judge_that_now_passes_everything_has_drifted():
    gold = np.where(np.arange(200) < 14, "fail", "pass")
    found = drift(gold, np.full(200, "pass"), (gold, gold))
    assert (found.drifted, found.agreement.gap.value) == (True, pytest.approx(-0.5))


def test_one_gold_stays_on_its_scale_when_the_judges_range_changes():
    found = drift(GRADES, 2 * GRADES, (GRADES, GRADES), gold_scale="1-5")
    assert "Gold differs" not in found.message


def test_systems_with_no_prompt_in_common_are_in_no_clear_order():
    prompts = {"A": range(40), "B": range(40), "C": range(40, 80)}
    table = pd.concat(
        pd.DataFrame({"group": own, "system": name, "gold": GRADES[:40].clip(lowest)})
        for (name, own), lowest in zip(prompts.items(), (1, 3, 5), strict=True)
    )
    (board,) = rank_systems(read_study(table.assign(score=3), scale="1-5"))
    assert [(order.a, order.b) for order in board.orders if order.clear] == [("B", "A")]


def test_a_change_of_range_leaves_each_sides_errors_as_its_audit_has_them():
    found = drift(GRADES, 2 * GRADES, (GRADES, GRADES))
    assert [len(items) for items in found.fixed_and_broken] == [0, 0]
    assert "compared by value" in found.message


def test_four_labels_on_a_link_make_no_order_clear():
    def link(n, verdicts, labelled):
        gold = verdicts[:labelled] + [None] * (len(verdicts) - labelled)
        return pd.DataFrame(
            {"system_a": f"v{n}", "system_b": f"v{n + 1}", "score": verdicts, "gold": gold}
        )

    even = ["a", "b"] * 15
    table = pd.concat([link(1, even, 20), link(2, sorted(even), 4), link(3, even, 20)])
    (board,) = rank_systems(read_study(table))
    assert board.withheld is None
    assert not any(order.clear for order in board.orders)
