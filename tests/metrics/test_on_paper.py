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
from judgeviz.stats.equal_quality import fit_within
from judgeviz.stats.multiple_tests import p_value
from judgeviz.stats.ppi import powered_means, slices_design
from judgeviz.stats.resampling import Resampling
from judgeviz.study.responses import is_cut_short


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
