"""What stands beside the cheapest recipe is that recipe's own."""

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, apply_recipe, read_study, tune
from judgeviz.charts.price import study_price_figure
from judgeviz.metrics.table import ranking_metric
from judgeviz.mitigate.one_fix import FixOutcome, judge_fix, try_plan
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.study.review import Review

PRICES = {"small": 1, "mid": 3, "dear": 50}


def verdicts(wrong, items=300, seed=0):
    random = np.random.default_rng(seed)
    good = random.random(items) < 0.5
    table = pd.DataFrame({"item": range(items), "gold": 1 * good})
    return pd.concat(
        table.assign(judge=judge, score=1 * (good ^ (random.random(items) < share)))
        for judge, share in wrong.items()
    )


def pairs(runs, wrong=0.0):
    random, gold = np.random.default_rng(0), np.tile([0, 1], 100)
    sides = np.array(["a", "b"])
    table = pd.DataFrame({"item": range(200), "judge": "j", "gold": sides[gold]})
    return pd.concat(
        table.assign(order=order, run=run, score=sides[gold ^ (random.random(200) < wrong)])
        for order in ("ab", "ba")
        for run in range(runs)
    )


@pytest.mark.parametrize("seed", range(6))
def test_price_calls_and_share_sent_on_are_those_of_applying_the_recipe(seed):
    table = verdicts({"small": 0.13, "mid": 0.12, "dear": 0.04}, seed=seed)
    study = read_study(table, scale="0-1")
    (tuning,) = tune(study, prices=PRICES, cheapest="accuracy>=0.86")
    scores = apply_recipe(tuning.recipe, study)
    sent = scores["sent_on"].mean() if tuning.recipe.blend == "cascade" else 0
    asked = [1, 1, sent or 1][: len(tuning.recipe.members)]
    prices = [PRICES[member.source.judge] for member in tuning.recipe.members]
    assert (tuning.cost, tuning.calls, tuning.sent_on) == pytest.approx(
        (np.dot(asked, prices), sum(asked), sent)
    )
    gold = table.groupby("item")["gold"].first()[scores["item"].astype(int)].to_numpy()
    assert tuning.tuned["accuracy"].value <= (scores["score"] == gold).mean() + 1e-9

    held_out = tuning.outcome.held_out_table(["accuracy"])
    right = held_out["search_score" if tuning.outcome.capped else "score"] == held_out["gold"]
    assert tuning.tuned["accuracy"].value == pytest.approx(right.mean())


@pytest.mark.parametrize("seed", range(4))
def test_nothing_dearer_than_a_single_judge_that_meets_the_target_is_chosen(seed):
    table = verdicts({"small": 0.15, "mid": 0.1, "dear": 0.02}, 100, seed)
    mid = table[table["judge"] == "mid"]
    target = f"accuracy>={(mid['score'] == mid['gold']).mean() - 0.001}"
    assert tune(read_study(table), prices=PRICES, cheapest=target)[0].cost <= PRICES["mid"]


def test_an_unscored_item_is_paid_for_and_counts_as_half_right():
    table = verdicts({"small": 0})
    table["score"] = table["score"].astype(str).where(table["item"] >= 60, "error")
    (tuning,) = tune(read_study(table), prices={"small": 2}, cheapest="accuracy>=0.95")
    assert (tuning.tuned["accuracy"].value, tuning.cost) == (1, 2)
    assert "It gets 90.0%" in tuning.message
    assert not tuning.meets


def test_a_judge_without_a_price_is_named_and_shrinks_nothing():
    table = verdicts({"small": 0.02, "dear": 0}).query("judge == 'small' or item < 250")
    (tuning,) = tune(read_study(table), prices={"small": 1}, cheapest="accuracy>=0.9")
    assert tuning.warnings == ["These have no price, so they were left out: dear."]
    assert tuning.to_dict()["items"] == 300


def test_saved_prices_come_before_recorded_costs_and_after_stated_ones():
    study = read_study(verdicts({"small": 0}).assign(cost=1))
    saved = study.described(review=Review(prices={"small": 2}))
    costs = [tune(study)[0].cost, tune(saved)[0].cost, tune(saved, prices={"small": 3})[0].cost]
    assert costs == [1, 2, 3]


def test_one_run_of_a_pair_is_both_orders_and_costs_two_calls():
    study = read_study(pairs(runs=3))
    (tuning,) = tune(study, prices={"j": 5}, cheapest="accuracy>=0.9")
    assert (tuning.recipe.members[0].runs, tuning.calls, tuning.cost) == (1, 2, 10)
    assert tune(study, budget=5)[0].calls == 4
    with pytest.raises(InputError, match="both orders"):
        tune(study, budget=1)


def test_a_vote_over_a_noisy_pairwise_judges_runs_is_called_better():
    study = read_study(pairs(runs=3, wrong=0.25))
    (condition,) = study.design.plain
    vote = Recipe.alone(Member(Source.of(condition), readout="vote"))
    assert judge_fix(try_plan(study, condition, vote)).outcome is FixOutcome.BETTER


def test_a_study_has_a_price_figure_only_if_it_has_prices():
    table = verdicts({"small": 0.2, "dear": 0})
    assert _price_figure(table) is None
    figure = _price_figure(table.assign(cost=table["judge"].map(PRICES)))
    assert (list(figure.data[0].x), figure.data[0].y[1]) == ([1, 50], 1)


def right_on(**counts):
    """Judges that are right on so many of 200 verdicts."""
    gold = np.tile([0, 1], 100)
    table = pd.DataFrame({"item": range(200), "gold": gold})
    return read_study(
        pd.concat(
            table.assign(judge=judge, score=gold ^ (np.arange(200) >= count))
            for judge, count in counts.items()
        )
    )


@pytest.mark.parametrize(
    ("target", "headline"),
    [
        ("accuracy>=0.7", "The cheapest way to reach accuracy of 70% is small,"),
        ("accuracy>=0.81", "The cheapest way that may reach accuracy of 81% is small,"),
        ("accuracy.low>=0.83", "The cheapest way to reach accuracy of 83% is dear,"),
        ("accuracy>0.85", "reach accuracy of 85% is dear,"),
        ("accuracy>=0.99", "Nothing is shown to reach accuracy of 99%."),
    ],
)
def test_a_target_is_said_to_be_reached_only_if_the_whole_interval_meets_it(target, headline):
    """Wilson's intervals are 79% to 89% for small, and 95% to 99% for dear."""
    study = right_on(small=170, dear=196)
    (tuning,) = tune(study, prices={"small": 1, "dear": 50}, cheapest=target)
    assert headline in tuning.advice[0]


def _price_figure(table):
    study = read_study(table)
    return study_price_figure(study, study.conditions, ranking_metric(study.conditions[0].scale))
