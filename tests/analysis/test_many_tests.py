"""Try enough things and some look clear by luck. Each correction for that has a simulation here in
which nothing is to be found, and which fails if the correction is taken out."""

from functools import partial
from types import SimpleNamespace as Stub

import numpy as np
import pandas as pd

import judgeviz
from judgeviz.analysis.compare.change import judge_change
from judgeviz.analysis.compare.history import lineage_of
from judgeviz.analysis.compare.timeline import changes_in
from judgeviz.analysis.ranges import sentences as range_sentences
from judgeviz.analysis.reliability import runs
from judgeviz.analysis.scorecard.more_labels import more_labels
from judgeviz.analysis.scorecard.ranking import Rank, Ranking, rank
from judgeviz.analysis.systems.standings import _open_orders
from judgeviz.mitigate.one_fix import judge_fix
from judgeviz.stats.change_points import PeriodSums, change_points
from tests.support import few_labels, traffic

RATERS = [f"gold_{number}" for number in range(1, 41)]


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


def ranks_of_equal_judges(rng, count, judge):
    gold = rng.integers(1, 6, 100)
    judges = {f"j{n}": judge(gold) for n in range(count)}
    study = few_labels.study_of(judges, gold, "1-5")
    return rank(study, study.conditions)[0].ranks


def test_the_luckiest_of_many_equal_judges_is_not_clearly_ahead_of_them():
    behind = 0
    for rng in map(np.random.default_rng, range(3)):
        behind += sum(not one.tied for one in ranks_of_equal_judges(rng, 40, partial(grades, rng)))
    assert behind <= 6


def test_none_of_many_dice_beats_chance():
    def alarmed(rng):
        return any(one.beats_chance for one in ranks_of_equal_judges(rng, 60, rng.permutation))

    assert false_alarms(5, alarmed) <= 1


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


def no_effects(rng, count):
    """Estimates of 0, so rough that any threshold is small beside their error of 10."""
    return [
        judgeviz.Estimate(value, value - 19.6, value + 19.6, 100)
        for value in rng.normal(0, 10, count)
    ]


def test_none_of_many_twins_is_said_to_differ():
    def alarmed(rng):
        twins = [
            Stub(
                condition=Stub(judge=f"tuned {n}"),
                base=f"base {n}",
                differences={"kurtosis_difference": gap},
            )
            for n, gap in enumerate(no_effects(rng, 20))
        ]
        return range_sentences.of_twins(twins).claims

    assert false_alarms(200, alarmed) <= 15


def test_none_of_many_remedies_is_said_to_gain():
    def alarmed(rng):
        return range_sentences._clear_gains([Stub(gain=gain) for gain in no_effects(rng, 20)])

    assert false_alarms(200, alarmed) <= 15


def test_a_fix_that_does_nothing_moves_neither_of_its_two_metrics():
    def alarmed(rng):
        gains = dict(zip(("spearman", "mae", "tvd"), no_effects(rng, 3), strict=True))
        level = judgeviz.Estimate(1, 0, 2)
        verdict = judge_fix(
            Stub(
                unchanged=False,
                after=Stub(gold=Stub(), scale=judgeviz.Scale(1, 5)),
                gain=gains.get,
                gain_over_floor=gains.get,
                change=lambda _: Stub(before=level, after=level, difference=level),
            )
        )
        return verdict.gains or verdict.losses

    assert false_alarms(2000, alarmed) <= 130


def test_a_judge_responds_to_none_of_many_noises_that_do_nothing():
    def alarmed(rng):
        # A clean run that varied would lend its luck to every noise at once.
        clean = pd.DataFrame({"item": range(40), "judge": "j", "score": 3})
        noisy = [
            clean.assign(noise=f"noise {n}", noise_level=0.5, score=grades(rng, clean["score"], 2))
            for n in range(60)
        ]
        study = judgeviz.read_study(pd.concat([clean, *noisy]), scale="1-5")
        return "responds" in judgeviz.diagnose(study).slopes()["verdict"].tolist()

    assert false_alarms(3, alarmed) == 0


def test_none_of_many_unchanged_judges_has_drifted():
    rng = np.random.default_rng(0)
    items = pd.DataFrame({"item": range(30), "gold": np.tile([1, 2, 3, 4, 5], 6)})
    old, new = (
        read(
            pd.concat(
                items.assign(judge=f"j{n}", score=grades(rng, items["gold"], 2)) for n in range(100)
            )
        )
        for _ in range(2)
    )
    assert not any(drift.drifted for drift in judgeviz.compare_studies(old, new))


def test_a_steady_series_changes_on_none_of_many_days():
    def alarmed(rng):
        sums = PeriodSums.of(np.arange(90).repeat(30), rng.normal(size=2700), 90)
        return change_points([sums], least=0, tests=89, level=0.05)

    assert false_alarms(200, alarmed) <= 10


def history_of(table):
    study = traffic.study_of(table)
    return lineage_of(study, study.conditions[0]).history


def drifts_as_one_of_a_hundred(table):
    return judge_change(*history_of(table).sides(0, 1, 2, seed=0), tests=100).drifted


def test_a_steady_judge_has_not_drifted_in_any_of_many_comparisons():
    def alarmed(rng):
        period = traffic.Period(noise=1.5, items=40, labels=40)
        return drifts_as_one_of_a_hundred(traffic.traffic(rng, [period] * 2, fixed_set=True))

    assert false_alarms(50, alarmed) == 0


def test_better_responses_are_not_blamed_on_an_exact_judge_in_any_of_many_comparisons():
    """With one noisy rater the first regression always blames it, so the second one decides."""

    def alarmed(rng):
        table = traffic.traffic(rng, [traffic.Period()] * 2)
        quality = rng.integers(2, 4, 200) + np.repeat([0, 1], 100)
        gold = quality + rng.integers(-1, 2, 200)
        return drifts_as_one_of_a_hundred(table.assign(score=1.0 * quality, gold=1.0 * gold))

    assert false_alarms(50, alarmed) <= 1


def test_a_steady_judge_changes_on_none_of_many_dates():
    def alarmed(rng):
        days = [traffic.Period(noise=1.5, items=30, labels=30)] * 20
        return changes_in(history_of(traffic.traffic(rng, days)))

    assert false_alarms(15, alarmed) == 0


# A gap of one standard error on 100 labels is clear alone at 100 x 1.96^2 = 384 labels, and as one
# of ten at 100 x 2.807^2 = 788.
ONE_ERROR_AHEAD = judgeviz.Estimate(0.1, 0.1 - 0.196, 0.1 + 0.196)


def test_the_labels_to_part_two_judges_allow_for_the_other_judges():
    gold = np.where(np.arange(2000) < 100, 1.0 + np.arange(2000) % 5, np.nan)
    study = few_labels.study_of({"j": 1.0 + np.arange(2000) % 5}, gold, "1-5")
    ranks = [Rank(study.conditions[0], ONE_ERROR_AHEAD, True, ONE_ERROR_AHEAD)] * 11
    assert more_labels(study, Ranking("spearman", ranks, 100, 1, floor=0)).to_part == 690


def test_the_labels_to_part_two_systems_allow_for_the_other_pairs():
    orders = [Stub(a="a", b=b, difference=ONE_ERROR_AHEAD, clear=False) for b in "bcdefghijk"]
    assert _open_orders([Stub(name="a"), Stub(name="b")], orders, 100, 2000).more_labels == 690


def test_none_of_many_numbers_of_runs_that_add_nothing_is_advised():
    def gap(draws):
        return judgeviz.Estimate(draws[0], draws[0] - 19.6, draws[0] + 19.6, 100)

    def alarmed(rng):
        sizes = [(count, readout) for count in range(2, 9) for readout in ("vote", "mean")]
        options = {runs._ONE_RUN: np.zeros(1)} | {size: rng.normal(0, 10, 1) for size in sizes}
        return runs._advice(options, Stub(gap=gap))

    assert false_alarms(200, alarmed) <= 15
