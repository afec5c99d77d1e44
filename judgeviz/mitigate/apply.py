"""Apply saved recipes to new scores."""

import warnings
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.matching import find_sources
from judgeviz.mitigate.recipe import Recipe, Source
from judgeviz.mitigate.recipe_file import read_recipes
from judgeviz.mitigate.scoring import features_of, scores_of
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study


def apply_recipe(
    recipe: Recipe | Sequence[Recipe] | str | PathLike[str],
    study: Study,
    *,
    rounded: bool = False,
    warn: Callable[[str], None] = warnings.warn,
) -> pd.DataFrame:
    """A row for each item and criterion, with its `score`, or the `reason` that it has none.

    `recipe` is a saved file, or what the tuner returned. `rounded` gives the nearest level.
    Scores from another judge or scale are refused.
    """
    if isinstance(recipe, str | PathLike):
        recipe = read_recipes(Path(recipe))
    recipes = [recipe] if isinstance(recipe, Recipe) else list(recipe)
    criteria = list(dict.fromkeys(condition.criterion for condition in study.conditions))
    fitting = [own for own in recipes if own.criterion in criteria]
    if len(recipes) == len(criteria) == 1 and None in (*criteria, recipes[0].criterion):
        fitting = recipes
    elif not fitting:
        raise InputError(
            f"The recipe is for the criteria {_named([own.criterion for own in recipes])}, "
            f"and these scores are of {_named(criteria)}."
        )
    elif others := [name for name in criteria if all(own.criterion != name for own in recipes)]:
        warn(f"There is no recipe for {_named(others)}, so those scores are left out.")
    tables = [scored_table(own, study, find_sources(own, study, warn), rounded) for own in fitting]
    return pd.concat(tables, ignore_index=True)


def scored_table(
    recipe: Recipe, study: Study, found: dict[Source, Condition], rounded: bool = False
) -> pd.DataFrame:
    asked = np.concatenate([study.decisions_of(c)["item"].cat.codes for c in found.values()])
    answers, scale = Answers(study, np.unique(asked).astype(np.int64), found), recipe.levels
    scores, reason = scores_of(recipe, answers), np.full(answers.size, "", dtype=object)
    for member in reversed(recipe.members):
        lacking = np.isnan(features_of(member, answers)[:, 0])
        needed = "score" if member.basis == "runs" else "probabilities"
        judges = [member.source.judge] + (
            [member.contrast.assistant.judge] if member.contrast else []
        )
        reason[lacking] = f"no {needed} from {' or '.join(judges)}"
    unscored = np.isnan(scores)
    level = scale.bin(np.nan_to_num(scores))
    criterion = found[recipe.members[0].source].criterion
    columns = {"item": answers.ids, "criterion": criterion, "score": scores, "reason": reason}
    if scale.labels:
        names = np.where(unscored, np.nan, np.array(scale.labels, dtype=object)[level])
        columns["score" if rounded or not scale.ordered else "label"] = names
    elif rounded and not scale.continuous:
        columns["score"] = np.where(unscored, np.nan, scale.levels[level])
    table = pd.DataFrame(columns).iloc[answers.chosen.argsort()].reset_index(drop=True)
    return table if criterion else table.drop(columns="criterion")


def _named(criteria: Sequence[str | None]) -> str:
    return ", ".join(f'"{name}"' if name else "no named criterion" for name in criteria)
