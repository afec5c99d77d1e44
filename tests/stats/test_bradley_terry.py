"""Bradley-Terry win rates, against a logistic regression and against known strengths."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.tools.numdiff import approx_fprime

from judgeviz.stats.bradley_terry import fit_bradley_terry
from judgeviz.stats.ppi import powered_win_rates
from tests.support.matches import matches, win_rate_coverage


def win_rates(leads):
    strengths = np.r_[0, leads]
    return (expit(np.subtract.outer(strengths, strengths)).sum(axis=1) - 0.5) / len(leads)


@pytest.mark.parametrize("layout", ["even", "uneven", "chain"])
def test_the_fit_and_its_errors_are_those_of_a_logistic_regression(layout):
    design, wins = matches(np.random.default_rng(1), np.linspace(0, 2, 5), 400, layout)
    wins[::7], groups = 0.5, np.arange(400) // 4
    model = sm.GLM(wins, design.toarray()[:, 1:], family=sm.families.Binomial())
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups, "use_correction": False})
    strengths = fit_bradley_terry(design, wins).strengths
    assert strengths[1:] - strengths[0] == pytest.approx(fit.params, abs=1e-7)

    rates = powered_win_rates(design, wins, wins, groups)
    slopes = approx_fprime(fit.params, win_rates, centered=True)
    assert rates.values == pytest.approx(win_rates(fit.params))
    expected = slopes @ fit.cov_params() @ slopes.T * 400 / (400 - 4)
    assert rates.covariance == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("setting", "most_width"),
    [
        ({"systems": 4, "spread": 2, "labels": 160, "layout": "uneven"}, 0.85),
        ({"systems": 5, "spread": 6, "labels": 80, "layout": "chain"}, 1),
        ({"systems": 4, "spread": 2, "labels": 120, "layout": "even", "group_size": 4}, 0.85),
        ({"systems": 4, "spread": 2, "labels": 60, "layout": "even", "right": 0}, 1.01),
    ],
)
def test_intervals_hold_the_true_win_rates_whatever_the_judge_favours(setting, most_width):
    rates, differences, width = win_rate_coverage(60, **setting)
    assert min(rates, differences) >= 0.92
    assert width <= most_width
