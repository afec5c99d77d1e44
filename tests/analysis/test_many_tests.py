"""Try enough things and some look clear by luck. Each correction for that has a simulation here in
which nothing is to be found, and which fails if the correction is taken out."""

import numpy as np
import pandas as pd

import judgeviz


def read(table):
    return judgeviz.read_study(pd.DataFrame(table), scale="1-5", gold_scale="1-5")


def grades(rng, quality, error=0.8):
    return (quality + rng.normal(0, error, len(quality))).round().clip(1, 5)


def rated(rng, items):
    """A fair judge and two raters."""
    quality = rng.uniform(1, 5, items)
    seen = {"score": 0.8, "gold_1": 0.4, "gold_2": 0.4}
    return {"item": range(items)} | {name: grades(rng, quality, sd) for name, sd in seen.items()}


def false_alarms(trials, alarmed):
    return sum(bool(alarmed(np.random.default_rng(seed))) for seed in range(trials))


def test_equal_systems_are_in_no_clear_order():
    def alarmed(rng):
        (board,) = judgeviz.rank_systems(read(rated(rng, 600) | {"system": systems(20, 30)}))
        return any(order.clear for order in board.orders)

    assert false_alarms(5, alarmed) <= 1


def test_a_fair_judge_favours_none_of_many_systems():
    def alarmed(rng):
        study = read(rated(rng, 1600) | {"system": systems(40, 40)})
        (judge,) = judgeviz.audit(study, thresholds=judgeviz.Thresholds(sway=0)).conditions
        return "system_bias" in [finding.kind for finding in judge.findings]

    assert false_alarms(5, alarmed) <= 1


def systems(count, items_each):
    return np.repeat([f"system {number}" for number in range(count)], items_each)


def test_a_judge_is_weak_on_none_of_many_slices():
    def alarmed(rng):
        topics = {f"topic_{n}": rng.choice(list("pqrstuvwxyz"), 800) for n in range(8)}
        (judge,) = judgeviz.audit(read(rated(rng, 800) | topics)).to_dict()["conditions"]
        return any(weak["holds"] for weak in judge["weak_slices"])

    assert false_alarms(5, alarmed) <= 1


def test_the_luckiest_of_many_equal_judges_is_not_clearly_ahead_of_them():
    tied = []
    for rng in map(np.random.default_rng, range(3)):
        items = pd.DataFrame({"item": range(100), "gold": rng.integers(1, 6, 100)})
        judges = [items.assign(judge=f"j{n}", score=grades(rng, items["gold"])) for n in range(21)]
        tied.append(len(judgeviz.audit(read(pd.concat(judges))).verdicts[0].tied))
    assert np.mean(tied) >= 19


def test_random_gold_is_not_called_picked_on_any_of_many_criteria():
    def alarmed(rng):
        table = pd.DataFrame(rated(rng, 100 * 100)).drop(columns="gold_2")
        table["criterion"], table["item"] = divmod(table["item"], 100)
        table["gold_1"] = table["gold_1"].where(rng.random(len(table)) < 0.4)
        study = read(table.assign(criterion="c" + table["criterion"].astype(str)))
        return not all(study.gold_for(criterion).random for criterion in study.criteria)

    assert false_alarms(4, alarmed) == 0


def test_a_judge_that_is_only_as_good_as_many_raters_beats_none():
    def alarmed(rng):
        quality = rng.uniform(2, 8, 100)
        seen = {name: quality + rng.normal(0, 0.5, 100) for name in ("score", *RATERS)}
        study = judgeviz.read_study(pd.DataFrame(seen), scale="0..10", gold_scale="0..10")
        return judgeviz.diagnose(study).annotator_test(epsilon=0)["beaten"].item()

    assert false_alarms(5, alarmed) <= 1


RATERS = [f"gold_{number}" for number in range(1, 41)]
