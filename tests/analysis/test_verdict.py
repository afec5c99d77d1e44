import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from judgeviz import audit, read_study

GOLD = np.tile(np.arange(1, 6), 60)


def noisy(spread, seed, size=None):
    noise = np.random.default_rng(seed).normal(0, spread, size or len(GOLD))
    return np.clip((GOLD + noise).round(), 1, 5)


def verdict(judges, gold=GOLD, **options):
    """`judges` gives each one's runs. Returns the verdict and the judges by id."""
    golds = {} if gold is None else {f"gold_{i}": g for i, g in enumerate(np.atleast_2d(gold))}
    table = pd.concat(
        pd.DataFrame({"item": range(len(GOLD)), "judge": name, "run": run, "score": scores} | golds)
        for name, runs in judges.items()
        for run, scores in enumerate(np.atleast_2d(runs))
    )
    study = read_study(table.dropna(subset="score"), scale="1-5", **options)
    return audit(study).verdicts[0], {
        condition.id: condition.judge for condition in study.conditions
    }


def order(found):
    return [rank.condition.judge for rank in found.ranking.ranks]


def test_the_best_is_named_with_those_it_cannot_be_told_from():
    good = noisy(0.5, 1)
    twin = np.where(np.arange(300) < 10, noisy(0.9, 2), good)
    found, names = verdict({"flat": [3] * 300, "poor": noisy(3, 3), "twin": twin, "good": good})

    assert {names[found.best], *map(names.get, found.tied)} == {"good", "twin"}
    assert len(found.tied) == 1
    assert order(found)[2:] == ["poor", "flat"]


def test_a_collapsed_judge_ranks_below_one_that_runs_against_gold():
    found, _ = verdict({"flat": [3] * 300, "contrary": 6 - GOLD})
    assert order(found) == ["contrary", "flat"]
    assert found.headline.startswith("No judge clearly agrees")


def test_more_runs_give_no_head_start():
    many = noisy(1.5, 4, (10, 300))
    found, names = verdict({"many": many, "one": noisy(0.7, 5)})

    assert names[found.best] == "one"
    assert found.ranking.ranks[1].estimate.value == pytest.approx(
        spearmanr(many[0], GOLD).statistic
    )
    assert "the same items and the same number of runs" in found.message


def test_extra_runs_of_one_item_do_not_unlock_a_rivals():
    many, one = noisy(1.5, 4, (3, 300)), np.full((3, 300), np.nan)
    one[0], one[:, 0] = many[0], many[:, 0]
    assert len(verdict({"many": many, "one": one})[0].tied) == 1


def test_one_group_is_no_group():
    table = pd.DataFrame({"score": GOLD, "gold": GOLD, "group": "test"})
    assert audit(read_study(table)).verdicts[0].headline == "table agrees with people."


def test_judges_are_ranked_on_common_items():
    first_half = np.arange(300) < 150
    patchy = np.where(first_half, GOLD, 6 - GOLD)
    found, names = verdict({"patchy": patchy, "half": np.where(first_half, noisy(1, 6), np.nan)})
    assert (names[found.ranking.ranks[0].condition.id], found.ranking.items) == ("patchy", 150)
    # On all of its items, the first is no better than chance.
    assert (names[found.best], found.tied) == ("half", [])


def test_a_judge_of_a_few_items_does_not_shrink_the_ranking():
    found, _ = verdict({"few": np.where(np.arange(300) < 5, GOLD, np.nan), "all": noisy(1, 7)})
    assert (order(found), found.ranking.items) == (["all"], 300)
    assert "1 other has too few of these items" in found.message


def test_a_judge_is_held_against_one_raters_agreement_with_the_rest():
    raters = noisy(0.8, 9, (3, 300))
    assert "better than they agree" in verdict({"a": noisy(0.5, 10)}, raters)[0].message
    assert "about as well as they agree" in verdict({"a": noisy(0.8, 10)}, raters)[0].message
    assert "less well than they agree" in verdict({"a": noisy(2, 11)}, raters)[0].message


def test_labels_without_an_order_are_ranked_by_balanced_accuracy():
    found, names = verdict(
        {"near": np.minimum(GOLD + 1, 5), "right": np.where(GOLD == 5, 1, GOLD)}, nominal=True
    )
    assert (names[found.best], found.ranking.metric) == ("right", "balanced_accuracy")
    assert (found.ranking.ranks[0].estimate.value, found.ranking.floor) == pytest.approx((0.8, 0.2))


def test_a_small_rerun_is_ranked_apart_and_leaves_the_rest_as_it_was():
    few = np.arange(300) < 40
    judges = {"good": noisy(0.5, 1), "lucky": np.where(few, GOLD, noisy(2, 5))}
    before, _ = verdict(judges)

    found, _ = verdict(judges | {"small": np.where(few, noisy(3, 3), np.nan)})

    assert (found.headline, found.ranking.ranks) == ("Use good.", before.ranking.ranks)
    (apart,) = found.apart
    assert ([rank.condition.judge for rank in apart.ranks], apart.items) == (
        ["lucky", "good", "small"],
        40,
    )
    assert "1 other has too few of these items" in found.basis

    found, _ = verdict(
        {"poor": noisy(2, 1), "worse": noisy(4, 2), "small": np.where(few, GOLD, np.nan)}
    )
    assert "small was tried on only 40 of the items, and there it beats poor" in found.detail


def test_one_condition_with_far_more_items_does_not_stand_alone():
    some = np.arange(300) < 60
    judges = {name: np.where(some, noisy(1, seed), np.nan) for seed, name in enumerate("abc")}
    found, _ = verdict(judges | {"all": noisy(1, 9)})
    assert (len(order(found)), found.ranking.items) == (4, 60)


def test_without_gold_it_says_why_a_spiked_judge_cannot_rank():
    found, _ = verdict({"spiked": [4] * 240 + [5] * 60}, gold=None)

    assert found.headline.startswith("spiked gives 4 on 80% of items")
    (judge,) = audit(read_study(pd.DataFrame({"score": [4] * 240 + [5] * 60}), scale="1-5")).judges
    # (240 x 239 + 60 x 59) / (300 x 299) pairs.
    assert "68% of all pairs of items" in judge.scorecard["scale"].message


def test_a_condition_that_was_left_out_does_not_win_on_the_wider_items():
    item = np.arange(300)
    spans = {
        "a": item < 200,
        "b": item < 200,
        "few": item < 50,
        "apart": (item >= 100) & (item < 140),
    }
    scores = {"a": noisy(0.5, 1), "b": noisy(3, 2), "few": noisy(3, 3), "apart": GOLD}
    found, _ = verdict({name: np.where(spans[name], scores[name], np.nan) for name in spans})

    assert (order(found), found.ranking.items) == (["a", "b"], 200)
    assert [other.items for other in found.apart] == [50, 40]


@pytest.mark.parametrize(
    ("scores", "gold", "step"),
    [
        ([1, 2, 3, 4, 5], None, "label"),
        ([4, 4, 4, 4, 5], 1, "tune"),
        ([1, 2, 3, 4, 5], 1, "read_errors"),
    ],
)
def test_a_verdict_ends_in_the_step_that_helps_most(scores, gold, step):
    table = pd.DataFrame({"score": scores * 20} | ({"gold": [1, 2, 3, 4, 5] * 20} if gold else {}))
    (verdict,) = audit(read_study(table, scale="1-5")).verdicts
    assert verdict.next_step == step


@pytest.mark.parametrize(("spread", "best"), [(0.79, "first"), (0.1, "rejected")])
def test_a_version_that_a_search_rejected_leads_only_if_it_is_clearly_ahead(spread, best):
    first = noisy(0.8, 1)
    table = pd.concat(
        pd.DataFrame({"item": range(300), "judge": name, "score": scores, "gold": GOLD})
        for name, scores in {"first": first, "rejected": noisy(spread, 1)}.items()
    )
    study = read_study(table, scale="1-5")
    rejected = study.conditions[1].id
    assert audit(study).verdicts[0].best == rejected
    study = study.described(review=study.review.with_verdict_on(rejected, kept=False))
    assert audit(study).verdicts[0].best.startswith(best)
