import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, audit, read_study, tune
from judgeviz.metrics.table import METRICS, goals
from judgeviz.mitigate.one_fix import judge_fix, try_plan
from judgeviz.mitigate.recipe import Map, Member, Recipe, Source
from tests.support.probabilities import probability_scores, with_gold_shuffled


def plain_scores(noises, items=120, runs=1, seed=0):
    random = np.random.default_rng(seed)
    gold = random.integers(1, 6, items)
    tables = [
        pd.DataFrame({"item": range(items), "judge": judge, "run": run, "gold": gold}).assign(
            score=(gold + random.normal(0, noise, items)).round().clip(1, 5).astype(int)
        )
        for judge, noise in noises.items()
        for run in range(runs)
    ]
    return pd.concat(tables)


def test_probabilities_beat_the_greedy_score_and_the_baseline_is_the_audits(study):
    first = audit(study).conditions[0]
    (tuning,) = tune(study, baseline=first.condition.id)
    for name, estimate in tuning.baseline.items():
        assert vars(estimate) == pytest.approx(vars(first.metrics[name]), nan_ok=True), name
    assert tuning.reliable
    assert tuning.gain.value > 0.15 * tuning.baseline["spearman"].value
    assert tuning.message.startswith("Use ")


@pytest.mark.parametrize("metric", ["spearman", "mae"])
def test_no_held_out_label_reaches_a_folds_recipe(scores, study, metric):
    outcome = tune(study, metric=metric)[0].outcome
    held = scores["item"].isin(outcome.after.answers.ids[outcome.after.parts[0][1]])
    changed = scores.copy()
    changed.loc[held, ["gold_1", "gold_2", "gold_3"]] = 6 - scores[held].filter(like="gold")
    other = tune(read_study(changed), metric=metric)[0].outcome
    assert other.after.parts[0][0] == outcome.after.parts[0][0]
    assert other.before.parts[0][0] == outcome.before.parts[0][0]
    assert outcome.after.parts[0][0].needs_gold or metric == "spearman"
    assert other.after.parts[1][0] != outcome.after.parts[1][0]


def test_a_fold_keeps_groups_whole(scores):
    grouped = read_study(scores.assign(group=scores["item"].str[-1]))
    unseen = tune(grouped, budget=1)[0].outcome.after
    groups = [set(unseen.answers.groups[held]) for _, held in unseen.parts]
    assert sorted(map(len, groups)) == [2] * 5


def test_row_order_changes_nothing(scores, study):
    shuffled = read_study(scores.sample(frac=1, random_state=1))
    assert tune(shuffled, metric="mae")[0].to_dict() == tune(study, metric="mae")[0].to_dict()


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_gold_gives_no_reliable_gain(seed):
    scores = with_gold_shuffled(probability_scores(80, seed=seed), seed)
    (tuning,) = tune(read_study(scores), metric=("spearman", "mae")[seed % 2])
    assert not tuning.reliable
    assert tuning.message.startswith("No reliable gain")


@pytest.mark.parametrize("metric", [name for name in goals() if "graded" in METRICS[name].kinds])
def test_a_perfect_judge_is_left_as_it_is(metric):
    (tuning,) = tune(read_study(plain_scores({"exact": 0, "rough": 1}, 60)), metric=metric)
    assert tuning.recipe.as_given
    assert tuning.recipe.members[0].source.judge == "exact"
    assert tuning.gain.value == 0


def test_a_panel_is_chosen_only_where_the_budget_pays_for_it():
    study = read_study(plain_scores(dict.fromkeys("abc", 1.5), runs=2))
    assert len(tune(study)[0].recipe.members) == 3
    for budget in (1, 3):
        assert tune(study, budget=budget)[0].calls == budget


def test_probabilities_that_differ_by_run_cost_a_call_each():
    table = probability_scores(60, judges=3)
    study = read_study(table.assign(run=table["judge"].str[-1], judge="reasoner"))
    (tuning,) = tune(study, budget=1)
    assert (tuning.calls, tuning.recipe.members[0].basis) == (1, "runs")


def test_two_groups_are_too_few_for_a_reliable_gain():
    table = plain_scores({"a": 0.3}, 60)
    table = table.assign(score=(table["score"] + 2).clip(upper=5), group=table["item"] % 2)
    (tuning,) = tune(read_study(table, scale="1-5"), metric="mae")
    assert tuning.gain.value > 0.5
    assert not tuning.gain.has_interval
    assert not tuning.reliable
    assert "three groups" in tuning.warnings[0]


def test_labels_without_an_order_are_tuned_by_vote():
    random = np.random.default_rng(0)
    labels, gold = np.array(["cat", "dog", "owl"]), random.integers(3, size=200)
    answers = np.where(random.random((5, 200)) < 0.55, gold, random.integers(3, size=(5, 200)))
    table = pd.concat(
        pd.DataFrame(
            {"item": range(200), "judge": f"j{n}", "score": labels[answer], "gold": labels[gold]}
        )
        for n, answer in enumerate(answers)
    )
    (tuning,) = tune(read_study(table, nominal=True))
    assert (tuning.metric, tuning.recipe.blend, tuning.reliable) == (
        "balanced_accuracy",
        "vote",
        True,
    )


def test_without_gold_it_goes_by_shape_and_says_so():
    table = plain_scores({"wide": 1, "narrow": 1}).drop(columns="gold")
    table["score"] = table["score"].where(table["judge"] == "wide", table["score"].clip(4))
    (tuning,) = tune(read_study(table, scale="1-5"))
    assert tuning.recipe.members[0].source.judge == "wide"
    assert "weak evidence" in tuning.message
    assert tuning.to_dict()["gain"] == {"value": None, "low": None, "high": None}


def test_the_gain_grows_with_gold_labels():
    """Eight noisy judges, of which half are dice: it takes labels to learn which to believe."""
    table = plain_scores({f"j{n}": 1.5 if n % 2 else 50 for n in range(8)}, 400)
    (tuning,) = tune(read_study(table, scale="1-5"), metric="rmse")
    curve = tuning.gain_by_labels.set_index("labels")["gain"]
    assert curve.index.tolist() == [20, 50, 100, 200, 320]
    assert curve[320] == tuning.gain.value
    assert 0 < curve[20] < min(curve[200], curve[320]) - 0.05
    # The best that can be done, fitted in sample by NumPy, is little better.
    scores = table.pivot(index="item", columns="judge", values="score").assign(one=1)
    gold = table.groupby("item")["gold"].first()
    least = np.sqrt(np.linalg.lstsq(scores, gold)[1][0] / 400)
    assert tuning.tuned["rmse"].value == pytest.approx(least, abs=0.04)


def test_essays_beat_both_the_best_judge_and_the_best_constant(public_data):
    study = read_study(
        public_data / "essays" / "rater_data_1_for_MFRM.csv", humans=[1, 2], scale="1-6"
    )
    found = tune(study, metric="mae")[0].to_dict()
    assert found["baseline"]["mae"]["value"] == pytest.approx(1.25, abs=0.005)
    assert found["floor"] == pytest.approx(0.566, abs=0.001)
    assert found["tuned"]["mae"]["value"] <= 0.52


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"metric": "tvd"}, "cannot aim"),
        ({"budget": 0}, "at least 1"),
        ({"baseline": "x"}, "not the id"),
    ],
)
def test_a_wrong_setting_is_named(study, asked, cause):
    with pytest.raises(InputError, match=cause):
        tune(study, **asked)


def test_a_fix_is_called_better_or_worse(study):
    condition = study.conditions[0]

    def said(readout, temperature):
        member = Member(Source.of(condition), "probabilities", readout, temperature=temperature)
        return judge_fix(try_plan(study, condition, Recipe.alone(member)))

    assert said("expected", 1)[0] == "This makes the judge better."
    assert said("draw", 8)[0] == "This makes the judge worse."
    assert "more like gold's" in said("draw", 8)[1]
    assert said("greedy", 1)[0] == "This makes no clear difference."


def test_stretching_a_weak_judge_only_prettifies_it():
    random = np.random.default_rng(0)
    gold = random.integers(1, 6, 300)
    table = pd.DataFrame({"score": 3 + (gold + random.normal(0, 5, 300)) / 40, "gold": gold})
    study = read_study(table, scale="1-5")
    plan = Recipe(None, "1-5", (Member(Source.of(study.conditions[0])),), map=Map("quantile"))
    outcome = try_plan(study, study.conditions[0], plan)
    assert outcome.change("utilization").after.value > 0.95
    assert judge_fix(outcome)[0] == "This only prettifies the histogram."
