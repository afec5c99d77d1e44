"""Simulated judges with planted faults."""

import json

import numpy as np
import pandas as pd
import pytest

from judgeviz import Scale, Thresholds, audit, read_study

random = np.random.default_rng(0)
GOLD = np.tile(np.arange(1, 6), 60)
NOISE = random.integers(1, 6, size=(3, len(GOLD)))


def audited(runs, gold=GOLD, scale="1-5", thresholds=None, **options):
    columns = {f"score_{run}": scores for run, scores in enumerate(np.atleast_2d(runs))}
    table = pd.DataFrame(columns | ({} if gold is None else {"gold": gold}))
    return audit(read_study(table, scale=scale, **options), thresholds=thresholds).conditions[0]


def kinds(findings):
    return [finding.kind for finding in findings]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([GOLD, GOLD], []),
        (NOISE[0], ["uninformative"]),
        ([GOLD, GOLD, NOISE[0]], ["unreliable"]),
        (np.clip(GOLD, 2, 4), ["spike", "compressed"]),
        (np.where(GOLD == 1, 1, np.where(GOLD == 5, 5, 3)), ["spike", "compressed"]),
        (np.minimum(GOLD + 1, 5) - (np.arange(300) % 50 == 0), ["shifted"]),
        (np.where(np.arange(300) < 60, np.nan, GOLD), ["unscored"]),
    ],
)
def test_a_planted_fault_is_found_and_nothing_else(runs, expected):
    assert kinds(audited(runs).findings) == expected


SCALES = {
    **{
        f"{low}-{high}": (low, high, 1)
        for low, high in [
            (0, 1),
            (1, 3),
            (0, 4),
            (1, 5),
            (1, 7),
            (0, 9),
            (1, 10),
            (0, 10),
            (1, 100),
            (0, 100),
            (-2, 2),
        ]
    },
    "1-5:0.5": (1, 5, 0.5),
    "0..1": (0, 1, 0),
}


@pytest.mark.parametrize("of_gold", SCALES)
def test_a_judge_that_copies_gold_onto_any_other_scale_is_faithful(of_gold):
    """The copy is made by the formula in docs/methods.md, and not by Scale."""

    def placed(positions, low, high, step):
        if not step:
            return low + positions * (high - low)
        levels = round((high - low) / step) + 1
        return low + step * np.floor(positions * levels + 1e-9).clip(0, levels - 1)

    low, high, step = SCALES[of_gold]
    gold = placed(np.random.default_rng(1).beta(2, 1.6, 400), low, high, step)
    for of_judge in SCALES.keys() - {of_gold}:
        copy = placed((gold - low + step / 2) / (high - low + step), *SCALES[of_judge])
        found = audited(copy, gold, of_judge, gold_scale=of_gold)

        assert (kinds(found.findings), kinds(found.possible)) == ([], []), of_judge
        ran = {"spike", "compressed", "shifted", "uninformative"}
        assert not ran & set(kinds(found.unchecked))
        if of_judge != "0-1":
            assert found.metrics["utilization"].value == pytest.approx(1, abs=0.2), of_judge


def test_a_copy_stretched_from_end_to_end_is_not_shifted():
    gold = (np.arange(300) < 270).astype(int)
    assert kinds(audited(1 + 4 * gold, gold, "1-5", gold_scale="0-1").findings) == []


def test_a_peaked_copy_onto_levels_that_do_not_nest_is_not_compressed():
    gold = np.repeat([3, 4, 5, 6, 7], [10, 40, 200, 200, 50])
    copy = Scale(1, 7).bin(gold, 5) + 1
    assert kinds(audited(copy, gold, "1-5", gold_scale="1-7").findings) == []


def test_a_finding_quotes_the_score_as_it_was_given():
    assert 'answers "4.5" every time' in audited([4.5] * 300).findings[0].message


def test_half_points_count_as_answers_and_averages_as_their_levels():
    assert audited([4, 4.5, 5], None).metrics["effective_levels"].value == pytest.approx(3)
    assert audited([4, 4.33, 3.67], None).metrics["effective_levels"].value == pytest.approx(1)


def test_0_to_100_and_1_to_100_compare_by_value():
    gold = np.arange(1, 101)
    found = audited(gold, gold, "1-100", gold_scale="0-100")
    assert [found.metrics[name].value for name in ("mae", "tvd", "qwk")] == [0, 0, 1]


def test_levels_that_do_not_nest_are_split_by_overlap():
    # All on the second of seven levels, which spans 1/7 to 2/7: 40% of it lies under 1/5.
    found = audited([2] * 10, [1] * 10, "1-7", gold_scale="1-5")
    assert found.metrics["tvd"].value == pytest.approx(0.6)


def test_a_score_between_levels_keeps_its_value_and_is_binned_upwards():
    found = audited([3.5, 3.5], [3, 3])
    assert (found.histogram["4"], found.metrics["bias"].value) == (2, 0.5)


def test_a_judge_drawn_from_golds_own_fine_distribution_is_not_compressed():
    for seed in range(10):
        judge, gold = np.random.default_rng(seed).integers(1, 101, size=(2, 200))
        found = audited(judge, gold, "1-100")
        assert "compressed" not in kinds(found.findings + found.possible)


def test_a_constant_judge_is_collapsed_and_its_figures_are_undefined():
    found = audited(np.full((3, 300), 4))
    assert kinds(found.findings)[0] == "collapsed"
    for name in ("self_alpha", "gold_alpha", "kurtosis", "pearson", "spearman", "kendall"):
        assert not found.metrics[name].defined


def test_a_constant_judge_of_constant_gold_is_not_collapsed():
    assert kinds(audited([4] * 40, [4] * 40).findings) == []


def test_on_too_few_items_a_fault_is_at_most_possible():
    found = audited(NOISE[:, :29], GOLD[:29])
    assert kinds(found.findings) == ["too_few"]
    assert "unreliable" in kinds(found.possible)
    assert "shifted" in kinds(found.unchecked)


def test_an_estimate_past_its_threshold_is_only_possible_until_the_interval_is():
    def off_by_one_on(items):
        gold = np.resize([1, 2, 3, 4], items)
        return audited(gold + (np.arange(items) % 20 < 9), gold)

    assert "shifted" in kinds(off_by_one_on(40).possible)
    assert "shifted" in kinds(off_by_one_on(2000).findings)


def test_checks_that_could_not_run_say_what_they_need():
    found = audited(GOLD, gold=None)
    needs = {check.kind: check.evidence for check in found.unchecked}
    assert set(needs) == {
        "drifted",
        *("uninformative", "unreliable", "compressed", "range_sensitive", "shifted"),
        *("slot_preference", "surface_sensitive", "deaf_to_noise"),
        *("length_bias", "format_bias", "system_bias", "self_preference", "weak_slice"),
    }
    assert "labels" in needs["compressed"]


def test_without_gold_a_spike_needs_five_levels():
    mostly_top = np.where(np.arange(300) < 240, 3, 1)
    assert kinds(audited(mostly_top, None, "1-5").findings) == ["spike"]
    assert "spike" in kinds(audited(mostly_top, None, "1-3").unchecked)


def test_thresholds_can_be_set():
    found = audited(np.clip(GOLD, 2, 4), thresholds=Thresholds(compressed=0.4, spike=0.3))
    assert kinds(found.findings) == []


def test_a_shift_is_called_fixable_only_where_the_order_holds():
    ordered, jumbled = (audited(np.maximum(scores, 4)).findings[-1] for scores in (GOLD, NOISE[0]))
    assert (ordered.kind, jumbled.kind) == ("shifted", "shifted")
    assert "Shift its scores" in ordered.message
    assert "ranks poorly" in jumbled.message


def test_an_order_that_is_only_in_doubt_is_not_called_poor():
    found = audited([4, 4, 4, 5, 5] * 4 + [5, 4, 5, 4, 4] * 2, GOLD[:30])
    assert found.metrics["spearman"].low < 0.2 < found.metrics["spearman"].value
    assert "Its order may hold" in found.findings[-1].message
    assert "cannot be told" in audited(np.maximum(GOLD, 4), [1] * 300).findings[-1].message


def test_a_judge_that_keeps_its_numerals_on_another_range_is_range_sensitive():
    def on_ranges(second):
        rows = [{"item": i, "scale": "1-5", "score": g} for i, g in enumerate(GOLD)]
        rows += [{"item": i, "scale": "1-10", "score": second(g)} for i, g in enumerate(GOLD)]
        return audit(read_study(pd.DataFrame(rows))).conditions[0]

    assert kinds(on_ranges(lambda level: level).findings) == ["range_sensitive"]
    assert "25% of the scale higher" in on_ranges(lambda level: level).findings[0].message
    assert kinds(on_ranges(lambda level: 2 * level).findings) == []


def test_probability_off_the_scale_is_an_unscored_finding():
    table = pd.DataFrame(
        {"logprob_1": np.log([0.3, 0.1] * 20), "logprob_2": np.log([0.1, 0.3] * 20)}
    )
    (found,) = audit(read_study(table)).conditions
    assert kinds(found.findings) == ["unscored"]
    assert found.metrics["level_mass"].value == pytest.approx(0.4)
    assert found.metrics["soft_utilization"].value == pytest.approx(1)


def test_partial_gold_is_compared_on_matched_items_alone():
    found = audited([*GOLD[:100], *[5] * 200], [*GOLD[:100], *[None] * 200])
    assert found.gold.matched == 100
    assert (found.metrics["tvd"].value, found.histogram["5"]) == (0, 220)


@pytest.mark.parametrize("seed", range(30))
def test_any_small_ragged_study_gives_strict_json_with_intervals_around_their_values(seed):
    random = np.random.default_rng(seed)
    rows = random.choice([1, 2, 5, 40, 150])

    def scores(top):
        drawn = random.integers(1, random.integers(2, top + 2), rows).astype(float)
        return np.where(random.random(rows) < random.choice([0, 0.3, 0.95]), np.nan, drawn)

    item = random.integers(max(1, rows // 2), size=rows)
    table = pd.DataFrame(
        {
            "item": item,
            "judge": random.choice(list("abc"), rows),
            "score": scores(5),
            "gold_1": scores(5)[item],
            "gold_2": scores(5)[item],
        }
    )
    if seed % 3 == 0:
        table["group"] = item // 4

    result = audit(read_study(table, scale="1-5", nominal=seed % 4 == 0, repeats="runs")).to_dict()

    json.dumps(result, allow_nan=False)
    for figure in (f for condition in result["conditions"] for f in condition["metrics"].values()):
        assert figure["low"] is None or figure["low"] <= figure["value"] <= figure["high"]
