import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, apply_recipe, read_study
from judgeviz.cli.main import main
from judgeviz.mitigate.one_fix import try_plan
from judgeviz.mitigate.recipe import (
    Calibration,
    Contrast,
    Map,
    Member,
    Recipe,
    Source,
    read_recipes,
    recipes_as_json,
)
from judgeviz.mitigate.recipe_words import RecipeWords
from judgeviz.mitigate.scoring import scores_of

FIRST, SECOND = (Source(f"judge-{number}", "1-5") for number in (0, 1))
WEIGHED = Member(FIRST, "probabilities", "expected", temperature=2.5)
PLANS = [
    Recipe.alone(replace(WEIGHED, readout="vote", runs=4, top_p=0.9)),
    Recipe.alone(replace(WEIGHED, contrast=Contrast(SECOND, 0.4), calibration=Calibration("beta"))),
    Recipe(None, "1-5", (replace(WEIGHED, readout="levels"), Member(SECOND)), "ridge"),
    Recipe(None, "1-5", (replace(WEIGHED, readout="draw"), Member(SECOND)), map=Map("quantile")),
    Recipe(None, "1-5", (WEIGHED,), map=Map("isotonic")),
]
SHIFT = Recipe(None, "1-5", (Member(Source("a", "1-5")),), map=Map("isotonic", (1, 5), (1, 3)))


@pytest.fixture
def saved(tmp_path):
    def save(*recipes):
        (tmp_path / "recipe.json").write_text(recipes_as_json(recipes), encoding="utf-8")
        return tmp_path / "recipe.json"

    return save


@pytest.mark.parametrize("plan", PLANS)
def test_a_saved_recipe_gives_the_same_scores_on_any_part_of_the_items(plan, scores, study, saved):
    after = try_plan(study, study.conditions[0], plan).after
    wanted = pd.Series(scores_of(after.final, after.answers), after.answers.ids)
    some = scores[scores["item"].str.contains("[147]")].filter(regex="^(?!gold)")
    found = apply_recipe(saved(after.final), read_study(some[::-1])).set_index("item")["score"]
    assert read_recipes(saved(after.final)) == [after.final]
    assert 30 < len(found) < len(wanted)
    assert found.to_dict() == wanted[found.index].to_dict()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item,judge,score\n1,b,2\n", 'for the judge "a", and these scores have "b"'),
        (
            "item,judge,scale,score\n1,a,1-10,2\n",
            'on the scale "1-5", and these scores have "1-10"',
        ),
        ("item,judge,score\n1,a,2\n2,a,9\n", 'on the scale "1-5"'),
        ("item,judge,variant,score\n1,a,terse,2\n", 'variant none, and these scores have "terse"'),
    ],
)
def test_other_scores_are_refused_by_name(file, text, cause):
    with pytest.raises(InputError, match=cause):
        apply_recipe(SHIFT, read_study(file(text, "b.csv")), warn=print)


def test_scores_without_probabilities_are_refused(read):
    with pytest.raises(InputError, match='probabilities of "judge-0"'):
        apply_recipe(PLANS[0], read("item,judge,scale,score\n1,judge-0,1-5,2\n"))


def test_scores_that_name_no_judge_are_taken_with_a_warning(read):
    with pytest.warns(UserWarning, match='holds only if it is "a"'):
        found = apply_recipe(SHIFT, read("item,scale,score\nx,1-5,2\ny,1-5,\nz,1-5,5\n"))
    assert found["score"].tolist() == pytest.approx([1.5, np.nan, 3], nan_ok=True)
    assert found["reason"].tolist() == ["", "no score from a", ""]


def test_a_few_labels_keep_their_place_on_the_recipes_scale(read):
    source = Source("a", "poor,fair,good")
    recipe = Recipe(None, source.scale, (Member(source),), map=Map("median", (0, 1.5), (0, 1)))
    study = read("item,judge,score\nx,a,good\ny,a,fair\n", nominal=True)
    assert apply_recipe(recipe, study, warn=print)["label"].tolist() == ["fair", "poor"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 3', '"format": 4', "Upgrade"),
        ('"format": 3,', '"format": 3', "not a recipe"),
        ('"given"', '"expected"', "cannot take the readout"),
        ('"blend": "mean"', '"blend": "ridge"', "weights do not match"),
        ("5\n", "0\n", "scores must rise"),
        ("3\n", "NaN\n", "finite"),
        ('"top_p"', '"topp"', "topp"),
    ],
)
def test_a_damaged_recipe_is_explained(file, old, new, cause):
    text = recipes_as_json([SHIFT])
    assert old in text
    with pytest.raises(InputError, match=cause):
        read_recipes(file(text.replace(old, new), "recipe.json"))


def test_labels_with_a_comma_survive_a_saved_recipe(read, saved):
    study = read('item,judge,score\n1,a,no\n2,a,"partly, unclear"\n3,a,yes\n', nominal=True)
    recipe = saved(Recipe.alone(Member(Source.of(study.conditions[0]))))
    assert apply_recipe(recipe, study)["score"].tolist() == ["no", "partly, unclear", "yes"]


def test_more_runs_than_were_fitted_get_a_warning(read):
    study = read("item,judge,scale,score\n1,a,1-5,2\n1,a,1-5,3\n2,a,1-5,4\n2,a,1-5,4\n")
    (condition,) = study.conditions
    fitted = try_plan(study, condition, Recipe.alone(Member(Source.of(condition))))
    with pytest.warns(UserWarning, match="fitted to 2 runs"):
        apply_recipe(
            fitted.after.saved,
            read("item,judge,scale,run,score\n1,a,1-5,1,2\n1,a,1-5,2,2\n1,a,1-5,3,3\n"),
        )


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        (SHIFT, "a, with scores replaced by what people give such items on average"),
        (PLANS[2], "a weighted mix of judge-0 and judge-1"),
        (Recipe(None, "1-5", SHIFT.members * 8), "the average of a and 7 others"),
        (
            Recipe.alone(Member(Source("a", "cat,dog", True), runs=3)),
            "a, by the majority of 3 runs",
        ),
    ],
)
def test_a_recipe_in_plain_words(recipe, words):
    assert RecipeWords(lambda source: source.judge).recipe(recipe) == words


@pytest.mark.parametrize(
    ("name", "labels"),
    [("both", ["a", "tie", "tie", "b"]), ("first", ["a", "a", "b", "b"])],
)
def test_a_format_2_recipe_that_counted_orders_as_runs_scores_as_it_did(name, labels):
    verdicts = {"ab": ["a", "a", "b", "b"], "ba": ["a", "b", "a", "b"]}
    table = pd.concat(
        pd.DataFrame({"item": range(4), "judge": "j", "order": order, "score": given})
        for order, given in verdicts.items()
    )
    recipe = Path(__file__).parents[1] / "data" / "recipes" / f"format-2-{name}-order.json"
    assert apply_recipe(recipe, read_study(table))["label"].tolist() == labels


def test_the_command_line_tunes_then_applies(scores, tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return stopped.value.code, capsys.readouterr()

    table, recipe, out = (tmp_path / name for name in ("scores.csv", "recipe.json", "out.csv"))
    first = scores["judge"] == "judge-0"
    scores.assign(judge="a", criterion=np.where(first, "style", "facts")).to_csv(table, index=False)
    code, printed = run("tune", table, "--metric", "mae", "--json", "--out", recipe)
    criteria = {tuned["criterion"]: tuned for tuned in json.loads(printed.out)["criteria"]}
    style = criteria["style"]
    assert (code, set(criteria)) == (0, {"style", "facts"})
    assert style["recipe"] in json.loads(recipe.read_text())["recipes"]
    error = style["baseline"]["mae"]["value"] - style["tuned"]["mae"]["value"]
    assert style["gain"]["value"] == pytest.approx(error)
    assert run("apply", recipe, table, "--round", "--out", out)[0] == 0
    applied = pd.read_csv(out)
    assert len(applied) == 300
    assert {2, 3, 4} <= set(applied["score"]) <= {1, 2, 3, 4, 5}
    code, printed = run("apply", recipe, table, "--out", table)
    assert (code, "one of the inputs" in printed.err) == (2, True)
    code, printed = run("mean", table, "--json")
    mean = json.loads(printed.out)["means"][0]["corrected_mean"]
    assert mean == pytest.approx(scores.filter(like="gold").to_numpy().mean())
