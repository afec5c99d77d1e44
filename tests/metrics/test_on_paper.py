"""Figures and intervals of cases small enough to work out on paper or with another library."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import judgeviz
from judgeviz import Estimate
from judgeviz.analysis.errors.items import errors_of
from judgeviz.metrics.sample import Sample
from judgeviz.metrics.table import METRICS
from judgeviz.stats.equal_quality import Quality, fit_at_equal_quality, fit_within
from judgeviz.stats.multiple_tests import p_value
from judgeviz.stats.ppi import powered_means, powered_win_rates, slices_design
from judgeviz.stats.resampling import Resampling
from judgeviz.study.same_text import is_cut_short, texts_differ


def study_of(scale, **columns):
    table = pd.DataFrame(columns).reset_index(names="item")
    return judgeviz.read_study(table, scale=scale, gold_scale=scale if "gold" in table else None)


def metrics_of(study):
    return judgeviz.audit(study).conditions[-1].metrics


def test_an_items_error_is_a_share_of_the_scale():
    study = study_of("1-5", score=[5, 2, 3, 4], gold=[3, 3, 3, None])
    errors = errors_of(study, study.conditions[0]).signed
    assert errors.tolist() == pytest.approx([0.5, -0.25, 0, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("scale", "metric"),
    [("1-5", "spearman"), ("fail,pass", "balanced_accuracy"), ("a,tie,b", "accuracy")],
)
def test_each_kind_is_ranked_by_its_own_metric(scale, metric):
    low, *_, high = scale.replace("-", ",").split(",")
    study = study_of(scale, score=[low, high, high] * 4, gold=[low, high, low] * 4)
    assert judgeviz.audit(study).to_dict()["verdicts"][0]["metric"] == metric


def test_the_orders_of_a_pair_agree_on_seven_of_ten_and_the_first_slot_takes_the_rest():
    table = pd.DataFrame({"item": [*range(10)] * 2, "order": np.repeat(["ab", "ba"], 10)})
    table["score"] = list("aaaabbbaaa" + "aaaabbbbbb")
    metrics = metrics_of(judgeviz.read_study(table, scale="a,tie,b"))
    assert metrics["consistency"].value == pytest.approx(0.7)
    assert metrics["first_shown"].value == pytest.approx(13 / 20)


def test_a_judge_that_makes_no_error_has_the_interval_of_its_two_recalls():
    gold = ["pass"] * 40 + ["fail"] * 12
    perfect = metrics_of(study_of("fail,pass", score=gold, gold=gold))["balanced_accuracy"]
    below = [1 - proportion_confint(count, count, method="wilson")[0] for count in (40, 12)]
    assert (perfect.low, perfect.high) == pytest.approx((1 - np.hypot(*below) / 2, 1))


def test_the_upper_end_of_balanced_accuracy_stays_below_one_for_a_poor_judge():
    study = study_of("fail,pass", score=["pass", "fail"] * 40, gold=["pass"] * 40 + ["fail"] * 40)
    assert metrics_of(study)["balanced_accuracy"].high == pytest.approx(0.61, abs=0.02)


def test_two_items_off_the_common_verdict_give_kappa_no_interval():
    gold = ["pass"] * 58 + ["fail"] * 2
    kappa = metrics_of(study_of("fail,pass", score=["fail", *gold[1:]], gold=gold))["kappa"]
    assert (kappa.defined, kappa.has_interval) == (True, False)


def test_the_top_of_many_equal_shares_has_an_interval_that_reaches_their_true_share():
    scores = np.random.default_rng(0).integers(1, 11, 400)
    top = metrics_of(study_of("1-10", score=scores))["top_share"]
    assert top.value == np.bincount(scores).max() / 400
    assert 0.06 < top.low <= 0.1 < top.value < top.high < 0.2


def test_gold_in_thirds_is_an_average_only_where_each_item_has_one_rating():
    thirds = [1.33, 2.67, 3.33, 4.67] * 5
    assert study_of("1-5", score=[3] * 20, gold=thirds).gold_for(None).averaged
    table = pd.DataFrame({"score": 3, "gold_1": thirds, "gold_2": thirds[::-1]})
    assert not judgeviz.read_study(table, scale="1-5", gold_scale="1-5").gold_for(None).averaged


def test_a_scaled_estimate_moves_with_its_interval():
    assert Estimate(2, 1, 4).scaled(-3, 10) == Estimate(4, -2, 7)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_p_value_is_measured_from_the_threshold(sign):
    estimate = Estimate(5, 5 - 1.959964, 9).scaled(sign)
    assert p_value(estimate, threshold=2) == pytest.approx(2 * stats.norm.sf(3), rel=1e-4)


def test_a_slices_variance_is_raised_towards_the_pooled_one():
    gold = np.r_[np.tile([-1.0, 1.0], 10), np.tile([-3.0, 3.0], 15)]
    means = powered_means(slices_design(np.repeat([0, 1], [20, 30]), 2), gold, gold, step=0.1)
    pooled = (20 * 1 + 30 * 9) / 50
    variances = (20 * 1 + 10 * pooled) / (20 + 10) / 20, 9 / 30
    assert means.covariance == pytest.approx(np.diag(variances))
    # A difference takes the wider t of its two slices.
    margin = stats.t.ppf(0.975, 19) * np.sqrt(20 / 19 * sum(variances))
    assert means.of(np.array([1, -1])).high == pytest.approx(margin)


def test_labels_with_no_error_allow_for_two_unseen_ones_of_one_level():
    gold = np.full(100, 3.0)
    means = powered_means(slices_design(np.zeros(100, dtype=int), 1), gold, gold, step=0.5)
    assert means.covariance.item() == pytest.approx(2 * 0.5**2 / 100**2)


def test_a_stratum_against_the_rest_is_a_regressions_coefficient():
    rng, items = np.random.default_rng(0), np.arange(60)
    stratum, feature = (items % 3 == 0).astype(int), rng.normal(size=60)
    outcome = 2 * feature + stratum + rng.normal(size=60)
    resampler = Resampling(None, 0)(np.ones(60, dtype=bool))
    fit = fit_within(items, outcome, feature[:, None], stratum, resampler)
    _, slope, gap = sm.OLS(outcome, sm.add_constant(np.c_[feature, stratum])).fit().params
    assert (fit.slopes[0, 0], *fit.strata[:, 0]) == pytest.approx((slope, -gap, gap))


def test_a_text_is_cut_short_only_if_it_is_a_proper_beginning_of_the_other():
    first = pd.Series(["Dear Sir", "Dear  Sir", "Dear Sir", ""])
    second = pd.Series(["Dear Sir, no.", "Dear Sir\r\n", "Dear Madam", "Dear"])
    assert is_cut_short(first, second).tolist() == [True, False, False, False]


def test_a_missing_text_does_not_differ_from_any():
    first = pd.Series(["Yes.", "Yes.", None, "Yes.", None], dtype="str")
    second = pd.Series(["Yes.\r\n", "No.", "No.", None, None], dtype="str")
    assert texts_differ(first, second).tolist() == [False, True, False, False, False]


def fit_with_two_raters(error):
    """A fair judge, of responses whose length goes with their quality."""
    rng, items = np.random.default_rng(0), np.arange(400)
    truth = rng.normal(size=400)
    length, score = truth + rng.normal(size=400), truth + rng.normal(0, 0.3, 400)
    ratings = truth[:, None] + rng.normal(0, error, (400, 2))
    quality = Quality.of(items.repeat(2), np.tile([0, 1], 400), ratings.ravel(), items)
    resampler, one_stratum = Resampling()(np.ones(400, dtype=bool)), np.zeros(400, dtype=int)
    fit = fit_at_equal_quality(items, score, quality, length[:, None], one_stratum, resampler)
    return fit, score, length, ratings


def test_the_raters_noise_is_taken_out_as_one_rater_being_the_others_instrument_would():
    fit, score, length, ratings = fit_with_two_raters(error=0.8)
    first, second = (np.c_[rating, length, np.ones(400)] for rating in ratings.T)
    inputs, instruments = np.r_[first, second], np.r_[second, first]
    expected = np.linalg.solve(instruments.T @ inputs, instruments.T @ np.tile(score, 2))
    assert fit.instrumented
    # The two differ by a degree of freedom.
    assert fit.slopes[:, 0] == pytest.approx(expected[:2], abs=0.015)


def test_raters_who_are_nearly_all_noise_get_the_plain_regression():
    fit, score, length, ratings = fit_with_two_raters(error=6)
    plain = sm.OLS(score, np.c_[ratings.mean(axis=1), length, np.ones(400)]).fit().params
    assert not fit.instrumented
    assert fit.slopes[:, 0] == pytest.approx(plain[:2])


def test_a_stratum_of_one_item_is_fitted_as_a_regression_fits_it():
    rng, stratum = np.random.default_rng(0), (np.arange(20) == 0).astype(int)
    feature, outcome = rng.normal(size=(2, 20)) + 5 * stratum
    resampler = Resampling()(np.ones(20, dtype=bool))
    fit = fit_within(np.arange(20), outcome, feature[:, None], stratum, resampler)
    _, slope, _ = sm.OLS(outcome, sm.add_constant(np.c_[feature, stratum])).fit().params
    assert fit.slopes[0, 0] == pytest.approx(slope)


def test_a_slice_with_one_label_has_no_mean_and_leaves_the_others_theirs():
    gold = np.array([1.0, 3.0, 5.0, np.nan])
    means = powered_means(slices_design(np.array([0, 0, 1, 1]), 2), np.zeros(4), gold)
    assert means.of(np.array([1, 0])).value == 2
    assert not means.of(np.array([0, 1])).defined


def test_a_judge_that_is_always_right_corrects_an_unlucky_sample_of_pairs():
    wins = np.r_[np.tile([1.0, 0.0], 50), np.tile([1.0, 1.0, 1.0, 0.0], 225)]
    gold = np.where(np.arange(1000) < 100, wins, np.nan)
    first, second = (slices_design(np.full(1000, system), 2) for system in (0, 1))
    rates = powered_win_rates(first - second, wins, gold, judge_weight=1)
    assert rates.values[0] == pytest.approx(725 / 1000, abs=0.005)
    assert powered_win_rates(first - second, wins, gold).judge_weight > 0.9


def test_rmse_and_its_floor_which_is_golds_standard_deviation():
    study = study_of("1-5", score=[1, 4, 1, 1], gold=[1, 1, 1, 5])
    sample, rmse = Sample.of(study, study.conditions[0]), METRICS["rmse"]
    assert rmse.estimate(sample).value == pytest.approx(np.sqrt((9 + 16) / 4))
    assert rmse.floor(sample)[0] == pytest.approx(np.std([1, 1, 1, 5]))


def test_concern_rises_evenly_from_a_fine_figure_to_the_worst():
    concern = METRICS["utilization"].concern
    assert [concern(value) for value in (0.9, 0.55, 0.2)] == pytest.approx([0, 0.5, 1])


def test_the_items_of_a_slice_with_one_group_count_one_by_one_beside_other_groups():
    gold = np.array([0.0, 0, 2, 2, 4, 4, 1, 3, 5, 7])
    in_slice, group = np.repeat([0, 1], [6, 4]), np.array([0, 0, 1, 1, 2, 2, 3, 3, 3, 3])
    means = powered_means(slices_design(in_slice, 2), gold, gold, group)
    # The groups' residuals sum to -4, 0 and 4, and the lone group's items' are -3, -1, 1 and 3.
    pooled = (16 + 20) / 10
    allowance = ((16 + 10 * pooled) / 16 - 16 / 6) / 6
    assert means.covariance == pytest.approx(np.diag([32 / 36 + allowance, 20 / 16]))
