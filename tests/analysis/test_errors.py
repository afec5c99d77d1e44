"""Kinds of verdict, what sways a judge and where it fails, against outside answers."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as oracle
from statsmodels.sandbox.regression.gmm import IV2SLS
from statsmodels.stats.proportion import proportion_confint
from typer.testing import CliRunner

import judgeviz
from judgeviz.analysis.errors.items import against_every_judge
from judgeviz.analysis.errors.reader import read_items
from judgeviz.analysis.errors.score_effects import fit_effects
from judgeviz.cli.main import _app
from judgeviz.mitigate.recipe import recipes_as_json
from judgeviz.stats.equal_quality import Quality, fit_at_equal_quality
from judgeviz.stats.resampling import Resampler
from tests.support import swayed


def kinds(found):
    return {finding.kind for finding in found.findings}


def only(table, **options):
    (found,) = judgeviz.audit(judgeviz.read_study(pd.DataFrame(table), **options)).conditions
    return found


def command(*words):
    return CliRunner().invoke(_app(words[0]), list(map(str, words)))


@pytest.fixture(scope="module")
def llmbar(public_data):
    folder = public_data / "llmbar"
    return judgeviz.audit(judgeviz.read_study(folder / "verdicts.csv", gold=folder / "pairs.csv"))


def vanilla(audit, judge):
    wanted = judge, "Vanilla", {"order": "both"}
    return next(
        f
        for f in audit.conditions
        if (f.condition.judge, f.condition.variant, f.condition.settings) == wanted
    )


@pytest.mark.parametrize(
    ("judge", "expected"),
    [
        ("GPT-4", (0.8449, 0.9550, 0.7873, 0.5119, 0.8938, 0.8257)),
        ("ChatGPT", (0.3998, 0.8150, 0.1940, 0.6468, 0.6150, 0.3191)),
        ("ChatGPT-0301", (0.4809, 0.8400, 0.2873, 0.6706, 0.6504, 0.4178)),
        ("LLaMA2", (0.4426, 0.8050, 0.2463, 0.5598, 0.7920, 0.3141)),
    ],
)
def test_llmbar_has_its_published_figures(llmbar, judge, expected):
    found = vanilla(llmbar, judge)
    one = judgeviz.audit(llmbar.study, conditions=[found.condition])
    by_subset = one.by("subset").set_index("slice")["accuracy"]
    sway = fit_effects(llmbar.study, found.condition)
    longer, shorter = sway.by_group(sway.effects[0]).groups.values()
    figures = found.metrics["accuracy"].value, by_subset["Natural"], by_subset["Neighbor"]
    figures += found.metrics["first_shown"].value, longer.value, shorter.value

    # Two of LLaMA2's pairs lack one order, and can be counted in more ways than one.
    assert figures == pytest.approx(expected, abs=0.0011 if judge == "LLaMA2" else 5e-5)
    assert sway.effects[0].estimate.value == pytest.approx(longer.value - shorter.value)


def test_llmbar_ranks_and_gates_a_judge_over_both_orders(llmbar):
    (verdict,) = llmbar.verdicts
    assert verdict.headline == "Use GPT-4 · Vanilla."
    assert {rank.condition.settings["order"] for rank in verdict.ranking.ranks} == {"both"}
    assert (len(llmbar.conditions), len(verdict.ranking.ranks)) == (54, 18)
    assert llmbar.to_dict()["rows"]["scored"] == 419 * 36 - 46
    assert {"length_bias", "weak_slice", "below_chance"} <= kinds(vanilla(llmbar, "ChatGPT"))
    assert "length_bias" not in kinds(vanilla(llmbar, "PaLM2"))


def test_the_reader_has_both_responses_and_each_orders_reasoning(llmbar):
    study = llmbar.study
    reasons = next(c for c in study.design.plain if c.variant == "CoT")
    (item,) = read_items(study, [reasons], study.items.index.get_indexer(["Natural-0"]))
    assert (list(item.context), list(item.responses)) == (["instruction"], ["output_a", "output_b"])
    assert [verdict for verdict, _ in item.opinions[0].reasons] == [
        "a with a first",
        "a with b first",
    ]


def test_short_answers_has_its_published_rates(public_data):
    folder = public_data / "short_answers"
    study = judgeviz.read_study(folder / "llm_labels.csv", gold=folder / "human_labels.csv")
    expected = {
        "Claude 3.5 Sonnet": (0.9321, 0.0217, 0.1177),
        "Claude 3.5 Haiku": (0.9298, 0.0922, 0.0468),
        "GPT-4o": (0.9558, 0.0530, 0.0346),
        "Llama 3.1 8b": (0.8208, 0.2120, 0.1437),
    }
    full = [c for c in study.conditions if c.variant == "Full" and c.judge in expected]
    for found in judgeviz.audit(study, conditions=full).conditions:
        rates = [found.metrics[name].value for name in ("accuracy", "false_pass", "false_fail")]
        assert rates == pytest.approx(expected[found.condition.judge], abs=5e-5)
        assert not found.metrics["kurtosis"].defined
        assert ("lenient" in kinds(found)) == (found.condition.judge == "Llama 3.1 8b")


@pytest.mark.parametrize("seed", range(4))
def test_verdict_metrics_match_scikit_learn(seed):
    random = np.random.default_rng(seed)
    gold = random.random(90) < 0.6
    given = gold ^ (random.random(90) < 0.2)
    found = only({"score": np.where(given, "pass", "fail"), "gold": np.where(gold, "pass", "fail")})
    expected = {
        "accuracy": oracle.accuracy_score(gold, given),
        "false_pass": 1 - oracle.recall_score(~gold, ~given),
        "false_fail": 1 - oracle.recall_score(gold, given),
        "precision": oracle.precision_score(gold, given),
        "kappa": oracle.cohen_kappa_score(gold, given),
    }
    assert {name: found.metrics[name].value for name in expected} == pytest.approx(expected)


def test_no_false_pass_in_a_few_items_keeps_wilsons_interval_however_many_runs():
    gold = [0] * 6 + [1] * 34
    found = only(
        {"gold": gold} | {f"run_{n}": [*gold[:-1], 0] for n in range(1, 6)},
        scale="0-1",
        columns={"score": [f"run_{n}" for n in range(1, 6)]},
    )
    assert found.metrics["false_pass"].high == pytest.approx(
        proportion_confint(0, 6, method="wilson")[1]
    )


def test_a_tie_is_never_counted_as_a_vote_for_b():
    found = only({"score": ["tie"] * 20 + ["a"] * 20, "gold": ["b"] * 20 + ["a"] * 20})
    assert found.metrics["accuracy"].value == found.metrics["balanced_accuracy"].value == 0.5


@pytest.mark.parametrize("seed", range(4))
def test_the_fit_is_that_of_instrumental_variables(seed):
    random, size = np.random.default_rng(seed), 200
    quality = random.normal(size=size)
    length = 0.5 * quality + random.normal(size=size)
    score = 0.7 * quality + 0.3 * length + random.normal(0, 0.3, size)
    ratings = quality + random.normal(0, 0.6, (2, size))
    ratings[1] += 1
    item, rater = np.tile(np.arange(size), 2), np.repeat([0, 1], size)
    items = np.arange(size)
    gold = Quality.of(item, rater, ratings.ravel(), items)
    fit = fit_at_equal_quality(
        items, score, gold, length[:, None], items * 0, Resampler(items >= 0)
    )

    others = np.c_[length[item], rater, 1 - rater]
    stacked = IV2SLS(
        score[item], np.c_[ratings.ravel(), others], np.c_[ratings[::-1].ravel(), others]
    )
    assert fit.slopes[:, 0] == pytest.approx(stacked.fit().params[:2], abs=0.003)


@pytest.mark.parametrize("seed", range(2))
def test_planted_sways_are_found_and_fair_judges_are_not_accused(seed):
    found = swayed.trial(seed, raters=2, items=600)
    assert [judge for judge, (kind, _) in swayed.PLANTED.items() if kind not in found[judge]] == []
    assert not {*swayed.SWAYS, *swayed.VERDICT_FAULTS} & set().union(*map(found.get, swayed.FAIR))
    assert "self_preference" not in found["partial"]


def test_with_one_rater_a_fair_judge_is_at_most_possibly_swayed():
    audit = judgeviz.audit(swayed.Responses(0, raters=1, items=3000).graded())
    found = {each.condition.judge: each for each in audit.conditions}
    assert found["fair"].effects[0].estimate.low > 0.05
    assert "length_bias" not in kinds(found["fair"])
    assert "second rater" in next(
        f.advice for f in found["fair"].possible if f.kind == "length_bias"
    )
    assert "length_bias" in kinds(found["wordy"])


def test_the_tuner_subtracts_length_and_a_recipe_carries_it(tmp_path):
    given = swayed.Responses(1)
    given.random.shuffle(given.words)
    scores = given.levels(given.quality + 0.4 * np.log(given.words / 33) + given.noise(0.07))
    alone = given.study({"wordy": scores}, list(map(given.levels, given.ratings)), "1-5")
    (tuning,) = judgeviz.tune(alone, metric="pearson")
    assert tuning.reliable
    assert "corrected for length" in tuning.message
    (path := tmp_path / "recipe.json").write_text(recipes_as_json([tuning.recipe]))

    new = pd.DataFrame(
        {"judge": "wordy", "score": 3, "response": ["word " * 10, "word " * 90, None]}
    )
    scores = judgeviz.apply_recipe(path, judgeviz.read_study(new, scale="1-5"))
    assert scores["score"][0] > scores["score"][1]
    assert scores["reason"][2] == "no response to measure"
    with pytest.raises(judgeviz.InputError, match="without the judged text"):
        judgeviz.apply_recipe(path, judgeviz.read_study(new[["judge", "score"]], scale="1-5"))


def test_tuning_for_false_passes_lowers_them_and_says_what_it_costs():
    random = np.random.default_rng(0)
    good = random.random(500) < 0.5
    runs = {f"run_{n}": 1 * (good ^ (random.random(500) < 0.25)) for n in range(3)}
    table = pd.DataFrame(runs | {"gold": 1 * good})
    study = judgeviz.read_study(table, scale="0-1", columns={"score": list(runs)})
    (tuning,) = judgeviz.tune(study, metric="false_pass")
    assert tuning.tuned["false_pass"].value < 0.03 < tuning.baseline["false_pass"].low
    assert tuning.tuned["false_fail"].value < 0.65
    assert "In exchange, false fail goes from" in tuning.message
    assert judgeviz.tune(study)[0].metric == "balanced_accuracy"


def test_grades_are_read_as_pass_fail_at_a_mark_and_gated(tmp_path):
    table = {"score": [2, 4, 4, 5] * 10, "gold": [1, 3, 5, 4] * 10, "topic": [*"xxyy"] * 10}
    pd.DataFrame(table).to_csv(path := tmp_path / "scores.csv", index=False)
    asked = "audit", path, "--scale", "1-5", "--pass-at"
    done = command(*asked, 4, "--json", "--by", "topic", "--require", "false_pass<=0.1")
    (found,) = json.loads(done.stdout)["conditions"]

    assert (done.exit_code, found["kind"]) == (1, "pass/fail")
    assert found["metrics"]["false_pass"]["value"] == 0.5
    by_topic = {each["value"]: each["metrics"]["accuracy"]["value"] for each in found["slices"]}
    assert by_topic == {"x": 0.5, "y": 1.0}
    with pytest.raises(judgeviz.InputError, match="not a score above the lowest"):
        judgeviz.read_study(path, scale="1-5", pass_at=9)


def test_gold_is_doubted_only_where_every_judge_misses_on_one_side():
    scores = {"a": [5, 5, 1, 3], "b": [4, 1, 1, 3]}
    table = pd.concat(
        pd.DataFrame({"item": [*"wxyz"], "judge": judge, "score": given, "gold": [1, 3, 4, 3]})
        for judge, given in scores.items()
    )
    study = judgeviz.read_study(table, scale="1-5", gold_scale="1-5")
    assert list(study.items.index[against_every_judge(study, study.conditions)]) == ["w", "y"]


def test_moving_with_the_range_is_said_once_a_judge():
    gold = np.tile(np.arange(1, 6), 12)
    given = {"1-5": gold, "2-6": (gold + 2).clip(2, 6), "3-7": (gold + 1).clip(3, 7)}
    table = pd.concat(
        pd.DataFrame({"item": range(60), "scale": scale, "score": scores})
        for scale, scores in given.items()
    )
    audited = judgeviz.audit(judgeviz.read_study(table)).conditions
    assert sum("range_sensitive" in kinds(found) for found in audited) == 1


@pytest.mark.parametrize(("lower", "favoured"), [(None, "longer"), ("all", "shorter")])
def test_the_response_that_a_pair_names_is_the_worse_one_where_lower_is_better(lower, favoured):
    long_first = np.arange(120) % 2 == 0
    judged = only(
        {
            "item": range(120),
            "response_a": np.where(long_first, "a longer one", "short"),
            "response_b": np.where(long_first, "short", "a longer one"),
            "score": np.where(long_first, "a", "b"),
            "gold": ["a", "a", "b", "b"] * 30,
        },
        lower_is_better=lower,
    )
    assert f"favours {favoured} answers" in judged.scorecard["surface"].message
