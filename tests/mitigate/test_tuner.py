from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, audit, read_study, tune
from judgeviz.metrics.table import METRICS, goals
from judgeviz.mitigate.one_fix import FixOutcome, judge_fix, try_plan
from judgeviz.mitigate.out_of_fold import held_out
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
    search = tune(study, metric=metric)[0].search
    first, second, *_ = held_out(search.pool.answers, search.pool.gold, 0)
    held = scores["item"].isin(search.pool.answers.ids[first])
    changed = scores.copy()
    changed.loc[held, ["gold_1", "gold_2", "gold_3"]] = 6 - scores[held].filter(like="gold")
    other = tune(read_study(changed), metric=metric)[0].search
    assert other.choose(~first) == search.choose(~first)
    assert other.baseline(~first) == search.baseline(~first)
    assert search.choose(~first).needs_gold or metric == "spearman"
    assert other.choose(~second) != search.choose(~second)


def test_a_fold_keeps_groups_whole(scores):
    grouped = read_study(scores.assign(group=scores["item"].str[-1]))
    pool = tune(grouped, budget=1)[0].search.pool
    groups = [set(pool.answers.groups[held]) for held in held_out(pool.answers, pool.gold, 0)]
    assert sorted(map(len, groups)) == [2] * 5


@pytest.mark.parametrize("group_size", [1, 3])
def test_the_names_of_items_and_groups_change_no_figure(group_size):
    table = plain_scores({"a": 1, "b": 1.5}, 60)
    table = table.assign(score=table["score"].clip(3), group=table["item"] // group_size)
    renamed = table.assign(item=table["item"] * 37 % 61, group=table["group"] * 17 % 61)
    before, after = (tune(read_study(t, scale="1-5"), metric="rmse")[0] for t in (table, renamed))
    assert before.outcome.after.mixed
    assert before.tuned["rmse"].value == pytest.approx(after.tuned["rmse"].value)


def test_row_order_changes_nothing(scores, study):
    shuffled = read_study(scores.sample(frac=1, random_state=1))
    assert tune(shuffled, metric="mae")[0].to_dict() == tune(study, metric="mae")[0].to_dict()


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_gold_gives_no_reliable_gain(seed):
    scores = with_gold_shuffled(probability_scores(80, seed=seed), seed)
    (tuning,) = tune(read_study(scores), metric=("spearman", "mae")[seed % 2])
    assert not tuning.reliable
    assert tuning.message.startswith("No fix")


@pytest.mark.parametrize("metric", [name for name in goals() if "graded" in METRICS[name].kinds])
def test_a_perfect_judge_is_left_as_it_is(metric):
    (tuning,) = tune(read_study(plain_scores({"exact": 0, "rough": 1}, 60)), metric=metric)
    assert tuning.recipe.as_given
    assert tuning.recipe.members[0].source.judge == "exact"
    assert tuning.gain.value == 0
    assert "Tuned" not in tuning.table()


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
    assert "5 groups" in tuning.warnings[0]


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


def test_without_gold_it_recommends_no_judge_and_says_what_it_needs():
    table = plain_scores({"die": 50, "exact": 0}).drop(columns="gold")
    with pytest.raises(InputError, match="needs people's labels"):
        tune(read_study(table, scale="1-5"))


def test_a_criterion_with_thin_or_picked_gold_does_not_stop_the_others():
    table = plain_scores({"a": 0.5}, 200)
    thin = table.assign(criterion="thin", gold=table["gold"].where(table["item"] < 5))
    picked = table.assign(criterion="picked", gold=table["gold"].where(table["score"] < 3))
    study, said = read_study(pd.concat([thin, picked, table.assign(criterion="whole")])), []
    assert [tuning.criterion for tuning in tune(study, warn=said.append)] == ["whole"]
    reasons = dict(note.split(" was not tuned. ") for note in said)
    assert "at least 20" in reasons['"thin"']
    assert "no random sample" in reasons['"picked"']


def test_a_small_rerun_does_not_take_the_other_items_from_the_search():
    table = plain_scores({"full": 1, "rerun": 1}, 200).query("judge == 'full' or item < 40")
    (tuning,) = tune(read_study(table))
    assert tuning.to_dict()["items"] == 200
    assert tuning.warnings == ["These scored too few labelled items, so they were left out: rerun."]


def test_a_gain_that_a_constant_answer_nearly_matches_is_stated_against_it():
    table = plain_scores({"a": 1.5}, 300)
    table = table.assign(score=table["score"].clip(4), gold=table["gold"].clip(upper=2))
    (tuning,) = tune(read_study(table, scale="1-5", gold_scale="1-5"), metric="mae")
    floor = (table["gold"] == 1).mean()
    assert tuning.gain.value > 2
    assert not tuning.reliable
    assert f"would get MAE of {floor:.2f}, so the gain over that is only 0.00" in tuning.message


@pytest.mark.parametrize("metric", ["spearman", "kendall", "mae"])
@pytest.mark.parametrize("seed", range(3))
def test_the_held_out_scores_give_the_stated_figures_again(seed, metric):
    table = plain_scores(dict.fromkeys("abcd", 2.5), 80, seed=seed)
    (tuning,) = tune(read_study(table, scale="1-5"), metric=metric)
    scores = tuning.outcome.held_out_table(tuning.shown).set_index("item")

    def recomputed(name, start=""):
        if name == "mae":
            return (scores[f"{start}score"] - scores["gold"]).abs().mean()
        method = "kendall" if name == "kendall" else "pearson"
        return scores[f"{start}{name}_score"].corr(scores[f"{name}_gold"], method)

    for name in {metric, "spearman", "mae"}:
        start = "search_" if name in tuning.outcome.capped else ""
        assert tuning.tuned[name].value == pytest.approx(recomputed(name, start))
    assert METRICS[metric].better * (recomputed(metric) - tuning.tuned[metric].value) > -1e-9
    assert scores["gold"].to_dict() == {str(i): g for i, g in table[["item", "gold"]].to_numpy()}


def test_the_luck_of_the_best_of_many_dice_is_not_claimed():
    table = plain_scores({f"die-{n}": 1000 for n in range(30)}, 60)
    study = read_study(table, scale="1-5")
    (tuning,) = tune(study, baseline=study.conditions[0].id)
    flattered = replace(tuning.outcome, capped={}).change("spearman").after
    assert tuning.tuned["spearman"].value < flattered.value - 0.1
    assert tuning.tuned["spearman"].sign <= 0
    assert not tuning.reliable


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

    assert said("expected", 1).outcome is FixOutcome.BETTER
    assert (said("draw", 8).outcome, said("draw", 8).looks_better) == (FixOutcome.WORSE, True)
    assert said("greedy", 1).outcome is FixOutcome.UNCLEAR


def test_stretching_a_weak_judge_only_makes_it_look_better():
    random = np.random.default_rng(0)
    gold = random.integers(1, 6, 300)
    table = pd.DataFrame({"score": 3 + (gold + random.normal(0, 5, 300)) / 40, "gold": gold})
    study = read_study(table, scale="1-5")
    plan = Recipe(None, "1-5", (Member(Source.of(study.conditions[0])),), map=Map("quantile"))
    outcome = try_plan(study, study.conditions[0], plan)
    assert outcome.change("utilization").after.value > 0.95
    assert judge_fix(outcome).outcome is FixOutcome.ONLY_LOOKS_BETTER
