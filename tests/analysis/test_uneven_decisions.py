"""Drift, systems and recipes where the two sides are not alike."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from judgeviz import (
    apply_recipe,
    audit,
    read_study,
    tune,
)
from judgeviz.cli.main import _app
from judgeviz.mitigate.recipe import Member, Recipe, Source

GRADES = np.tile([1, 2, 3, 4, 5], 20)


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
    assert tuning.cost == pytest.approx(2.04)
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
    (judge,) = audit(study).judges
    assert not judge.metrics["consistency"].defined
    assert "both orders" not in judge.scorecard["range"].message
