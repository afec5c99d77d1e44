"""Which system is ahead, whether a judge drifted, and which is cheap enough."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import judgeviz
from judgeviz.cli.main import _app
from judgeviz.ingest.public import read_public_study
from judgeviz.mitigate.recipe import recipes_as_json
from judgeviz.study.review import Pin
from tests.support.decisions import PRICES


def command(*words):
    return CliRunner().invoke(_app(words[0]), list(map(str, words)))


def test_a_pin_of_head_to_head_follows_it_to_compare():
    stored = {
        "title": "t",
        "page": "review",
        "figure": {},
        "settings": {"tab": ["Head to head"], "a": ["x"]},
    }
    pin = Pin.model_validate_json(json.dumps(stored))
    assert (pin.page, pin.settings) == ("compare", {"a": ["x"]})


def three_judges(seed=0):
    random = np.random.default_rng(seed)
    good = random.random(800) < 0.5
    wrong = {"small": 0.1, "mid": 0.1, "dear": 0.01}
    return pd.concat(
        pd.DataFrame(
            {
                "item": range(800),
                "judge": j,
                "score": 1 * (good ^ (random.random(800) < p)),
                "gold": 1 * good,
            }
        )
        for j, p in wrong.items()
    )


def test_a_cascade_is_priced_by_what_it_sends_on_and_lists_those(tmp_path):
    table, prices = three_judges(), {"small": 1, "mid": 2, "dear": 100}
    (tuning,) = judgeviz.tune(
        judgeviz.read_study(table, scale="0-1"), prices=prices, cheapest="accuracy>=0.96"
    )
    wide = table.pivot(index="item", columns="judge", values="score")
    sent = wide["small"] != wide["mid"]
    right = wide["dear"].where(sent, wide["small"]) == table.groupby("item")["gold"].first()
    assert (tuning.meets, tuning.recipe.blend) == (True, "cascade")
    assert (tuning.cost, tuning.tuned["accuracy"].value) == pytest.approx(
        (3 + 100 * sent.mean(), right.mean())
    )

    (path := tmp_path / "recipe.json").write_text(recipes_as_json([tuning.recipe]))
    cheap = judgeviz.read_study(table[table["judge"] != "dear"], scale="0-1")
    scores = judgeviz.apply_recipe(path, cheap)
    assert (
        scores["sent_on"].tolist()
        == sent.tolist()
        == (scores["reason"] == "sent on to dear").tolist()
    )


def test_people_can_take_the_disagreements_and_costs_come_from_a_column():
    table = three_judges().query("judge != 'dear'").assign(cost=0.01)
    (tuning,) = judgeviz.tune(
        judgeviz.read_study(table, scale="0-1"), prices={"people": 1}, cheapest="accuracy>=0.96"
    )
    assert "then people where they disagree" in tuning.message
    assert "on the items that it keeps" in tuning.message
    assert tuning.cost == pytest.approx(0.02 + tuning.to_dict()["sent_on"])


def test_with_shuffled_gold_nothing_meets_a_bar(public_data):
    study = read_public_study("short-answers", public_data)
    others = dict(
        zip(study.items.index, np.random.default_rng(0).permutation(study.items.index), strict=True)
    )
    shuffled = replace(study, gold=study.gold.assign(item=study.gold["item"].map(others)))
    (tuning,) = judgeviz.tune(shuffled, prices=PRICES, cheapest="accuracy>=0.6")
    assert tuning.message.startswith("Nothing is shown to reach accuracy of 60%.")


def test_apply_stops_on_other_scores_or_fewer_runs_unless_told():
    gold = np.tile([1, 2, 3, 4, 5], 20)
    runs = {"score_1": 2 * gold, "score_2": 2 * gold - 1}
    old = pd.DataFrame(runs | {"judge": "mine", "gold": gold})
    (tuning,) = judgeviz.tune(
        judgeviz.read_study(old, scale="1-10", gold_scale="1-5"), metric="mae"
    )

    def applied(table, **options):
        return judgeviz.apply_recipe(
            tuning.recipe, judgeviz.read_study(table.drop(columns="gold"), scale="1-10"), **options
        )

    in_golds = applied(old.assign(judge="new"), renamed={"mine": "new"}, gold_units=True)
    assert (in_golds["score"].tolist(), set(in_golds["scale"])) == (gold.tolist(), {"1-5"})
    for table, cause in (
        (old.assign(score_1=9), "unlike those"),
        (old.drop(columns="score_2"), "fitted to 2 runs"),
    ):
        with pytest.raises(judgeviz.InputError, match=cause):
            applied(table)
        with pytest.warns(UserWarning, match=cause):
            assert applied(table, expect_change=True)["score"].count() == 100
