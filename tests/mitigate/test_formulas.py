"""Each fix against an outside answer, or against every possibility."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from scipy import stats
from scipy.special import log_softmax, softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import RidgeCV
from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score
from sklearn.preprocessing import StandardScaler

from judgeviz import Scale, corrected_mean, read_study
from judgeviz.metrics.readouts import one_each
from judgeviz.metrics.sample import GoldTarget
from judgeviz.metrics.table import goals
from judgeviz.mitigate import formulas
from judgeviz.mitigate.candidates import placed
from judgeviz.mitigate.fitting import TrainingFold, fit
from judgeviz.mitigate.formulas import contrasted, fit_ridge, target_shares, weighted_means
from judgeviz.mitigate.recipe import Calibration, Contrast, Member, Recipe, Source
from judgeviz.mitigate.scoring import scores_of
from judgeviz.stats.ppi import powered_means, slices_design
from judgeviz.study.ratings import Ratings

FIVE = Scale.parse("1-5")
seeds = pytest.mark.parametrize("seed", range(4))


def noisy(seed, size=80):
    random = np.random.default_rng(seed)
    quality = random.normal(3.5, 1, size)
    gold = (quality + random.normal(0, 0.5, size)).round().clip(1, 5)
    return (quality + random.normal(0, 0.7, size)).round(1), gold


def logprobs_of(scores, judge, answers):
    of_judge = scores[scores["judge"] == judge].set_index("item").loc[answers.ids]
    return of_judge.filter(like="logprob").to_numpy()


@pytest.mark.parametrize(("weight", "heat"), [(0.0, 1), (0.1, 0.5), (1.0, 2), (0.5, 4), (1, 0.6)])
def test_contrast_is_the_two_parameter_formula(scores, study, answers, weight, heat):
    main, assistant = (logprobs_of(scores, f"judge-{n}", answers) for n in (0, 1))
    wanted = softmax(main - weight * log_softmax((assistant + 7) / heat, axis=1), axis=1)
    first, second = map(Source.of, study.conditions)
    member = Member(first, "probabilities", "expected", contrast=Contrast(second, weight / heat))
    assert scores_of(Recipe.alone(member), answers) == pytest.approx(wanted @ FIVE.levels)


def test_a_level_that_the_assistant_left_out_is_floored():
    main, assistant = np.log([[0.9, 0.1, 1e-9]]), np.array([[np.log(0.5), np.log(0.5), -np.inf]])
    wanted = np.array([0.9 / 0.5, 0.1 / 0.5, 1e-9 / 1e-5])
    assert np.exp(contrasted(main, assistant, 1))[0] == pytest.approx(wanted / wanted.sum())


@pytest.mark.parametrize("target", ["uniform", "gold"])
def test_calibration_divides_by_the_marginal(scores, study, answers, target):
    chance = np.exp(logprobs_of(scores, "judge-0", answers))
    ratings = scores.filter(like="gold").to_numpy().ravel()
    shares = np.bincount(ratings)[1:] / len(ratings) if target == "gold" else 0.2
    wanted = chance * shares / chance.mean(axis=0)
    source = Source.of(study.conditions[0])
    plan = Recipe.alone(
        Member(source, "probabilities", "expected", calibration=Calibration(target))
    )
    training = TrainingFold.of(answers.narrowed(study.gold_for(None)), np.ones(answers.size, bool))
    found = scores_of(fit(plan, answers, training), answers)
    assert found == pytest.approx(wanted @ FIVE.levels / wanted.sum(axis=1))


def test_a_beta_is_integrated_over_each_level():
    positions = stats.beta(5, 2).rvs(500, random_state=0)
    a, b, *_ = stats.beta.fit(positions, floc=0, fscale=1, method="MM")
    shares = target_shares("beta", FIVE, one_each(positions, Scale.parse("0..1")))
    assert shares == pytest.approx(np.diff(stats.beta(a, b).cdf(np.linspace(0, 1, 6))), abs=1e-3)


def test_draws_are_weighted_by_their_level():
    runs = Ratings(FIVE, 2, np.array([0, 0, 0, 1]), np.arange(4), np.array([4.0, 4, 2, 5]))
    assert weighted_means(runs, np.array([1, 3, 1, 0.5, 0])) == pytest.approx([10 / 4, 5])


@seeds
def test_isotonic_matches_scikit_learn_in_any_row_order(seed):
    given, gold = noisy(seed)
    new = np.linspace(-1, 8, 200)
    wanted = IsotonicRegression(out_of_bounds="clip").fit(given, gold).predict(new)
    assert formulas.mapped(formulas.isotonic_map(given, gold), new) == pytest.approx(wanted)
    assert formulas.mapped(formulas.isotonic_map(given[::-1], gold[::-1]), new) == pytest.approx(
        wanted
    )


@seeds
def test_quantile_matching_gives_untied_scores_golds_own_histogram(seed):
    given, gold = np.random.default_rng(seed).random(80), noisy(seed)[1]
    matched = formulas.mapped(formulas.quantile_map(given, gold), given)
    assert matched[given.argsort()].tolist() == sorted(gold)


@seeds
def test_no_rising_steps_beat_the_fitted_ones(seed):
    given, gold = noisy(seed)
    level = given.round().clip(1, 5).astype(int) - 1
    every = [np.array(steps)[level] for steps in combinations_with_replacement(FIVE.levels, 5)]
    median = formulas.mapped(formulas.median_map(level * 1.0, gold), level * 1.0)
    assert abs(median - gold).mean() == pytest.approx(
        min(abs(scores - gold).mean() for scores in every)
    )

    def recall(scores):
        return np.mean([(scores == gold)[gold == value].mean() for value in np.unique(gold)])

    balanced = formulas.balanced_map(level * 1.0, gold.astype(int) - 1, FIVE.levels)
    assert recall(formulas.mapped(balanced, level * 1.0)) == pytest.approx(max(map(recall, every)))


@seeds
def test_tying_the_ends_finds_the_best_of_its_cuts(seed):
    random = np.random.default_rng(seed)
    given = random.permutation(np.arange(10.0).repeat(10))
    gold = (given + random.normal(0, 1, 100)).round().clip(2, 5)
    cuts = [(low, high) for low in range(9) for high in range(low + 1, 10)]
    best = max(stats.spearmanr(given.clip(*cut), gold)[0] for cut in cuts)
    assert stats.spearmanr(formulas.mapped(formulas.clip_map(given, gold), given), gold)[0] == (
        pytest.approx(best)
    )
    assert best > stats.spearmanr(given, gold)[0] + 0.01


@seeds
def test_ridge_matches_scikit_learn(seed):
    random = np.random.default_rng(seed)
    features = random.normal(size=(60, 8)) * np.arange(1, 9)
    target = features[:, 0] + random.normal(size=60)
    inputs = StandardScaler().fit_transform(features)
    wanted = RidgeCV(np.logspace(-3.5, 1.5, 16) * 60).fit(inputs, target).predict(inputs)
    intercept, weights = fit_ridge(features, target)
    assert intercept + features @ weights == pytest.approx(wanted)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize(
    ("goal", "wanted"),
    [
        ("spearman", lambda a, b: stats.spearmanr(a, b)[0]),
        ("pearson", lambda a, b: stats.pearsonr(a, b)[0]),
        ("mae", lambda a, b: -abs(a - b).mean()),
        ("qwk", lambda a, b: cohen_kappa_score(a, b, labels=FIVE.levels, weights="quadratic")),
        ("balanced_accuracy", lambda a, b: balanced_accuracy_score(b, a)),
    ],
)
def test_a_goals_terms_average_to_its_metric(goal, wanted):
    given, gold = noisy(0)
    given = given.round().clip(1, 5)
    aim, target = goals()[goal], GoldTarget(one_each(gold, FIVE), np.arange(80), FIVE)
    terms = aim.terms(placed(aim, given, FIVE, FIVE), target)
    assert terms.mean() == pytest.approx(wanted(given, gold))


def powered_mean(given, gold, groups=None, trust=None):
    found = powered_means(slices_design(np.zeros(len(gold), int), 1), given, gold, groups, trust)
    return found.of(np.ones(1)), found.judge_weight


@pytest.mark.parametrize("slope", [1, 0.2, 3, -1])
def test_the_corrected_mean_matches_ppi_python(slope):
    given, gold = noisy(1, 400)
    given = (3 + slope * (given - 3) / 4).clip(0, 10)
    table = pd.DataFrame({"score": given, "gold": np.where(np.arange(400) < 60, gold, np.nan)})
    row = corrected_mean(read_study(table, scale="0..10", gold_scale="0..10")).iloc[0]
    parts = gold[:60], given[:60], given[60:]
    assert row["corrected_mean"] == pytest.approx(ppi_mean_pointestimate(*parts)[0])
    ends = np.ravel(ppi_mean_ci(*parts, alpha=0.05))
    assert [row["corrected_mean_low"], row["corrected_mean_high"]] == pytest.approx(ends)


def test_copies_of_an_item_in_one_group_do_not_narrow_the_mean():
    given, gold = noisy(2, 200)
    gold[50:] = np.nan
    once, _ = powered_mean(given, gold, trust=0.5)
    copied, _ = powered_mean(given.repeat(4), gold.repeat(4), np.arange(200).repeat(4), trust=0.5)
    assert copied.value == pytest.approx(once.value)
    assert 1 < (copied.high - copied.low) / (once.high - once.low) < 1.05
    assert powered_mean(given, gold, np.zeros(200, int), trust=0.5)[0] == once
