"""Saved recipes applied to new scores. Those of another judge or scale are refused."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.recipe import Basis, Recipe, Source
from judgeviz.mitigate.recipe_file import read_recipes
from judgeviz.mitigate.scoring import features_of, scores_of
from judgeviz.study.condition import SAMPLING, Condition
from judgeviz.study.kinds import TIE, kind_of, side_of
from judgeviz.study.responses import response_column
from judgeviz.study.study import Study


def apply_recipe(
    recipe: Recipe | Sequence[Recipe] | str | PathLike[str],
    study: Study,
    *,
    rounded: bool = False,
    warn: Callable[[str], None] = warnings.warn,
) -> pd.DataFrame:
    """A row for each item and criterion, with its `score`, or the `reason` that it has none.

    Parameters
    ----------
    recipe
        The path of a saved recipe, or the `recipe` of what `tune` returned.
    study
        New scores. Those of another judge or scale are refused.
    rounded
        Give the nearest level.
    warn
        Hears of each doubt about whether the recipe fits these scores.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> old = pd.DataFrame({"judge": "mine", "score": [2, 3, 4, 5] * 10, "gold": [1, 2, 3, 4] * 10})
    >>> (tuning,) = judgeviz.tune(judgeviz.read_study(old, scale="1-5"), metric="mae")
    >>> new = judgeviz.read_study(pd.DataFrame({"judge": "mine", "score": [3, 5]}), scale="1-5")
    >>> judgeviz.apply_recipe(tuning.recipe, new)["score"].tolist()
    [2.0, 4.0]
    """
    if isinstance(recipe, str | PathLike):
        recipe = read_recipes(Path(recipe))
    recipes = [recipe] if isinstance(recipe, Recipe) else list(recipe)
    criteria = list(dict.fromkeys(condition.criterion for condition in study.conditions))
    fitting = [each for each in recipes if each.criterion in criteria]
    if len(recipes) == len(criteria) == 1 and None in (*criteria, recipes[0].criterion):
        fitting = recipes
    elif not fitting:
        raise InputError(
            f"The recipe is for the criteria {_criteria([each.criterion for each in recipes])}, "
            f"and these scores are of {_criteria(criteria)}."
        )
    elif others := [name for name in criteria if all(each.criterion != name for each in recipes)]:
        warn(f"There is no recipe for {_criteria(others)}, so those scores are left out.")
    tables = [
        scored_table(each, study, find_sources(each, study, warn), rounded) for each in fitting
    ]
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
        if member.surface:
            reason[np.isnan(answers.surface(member.source)[:, 0])] = "no response to measure"
    unscored = np.isnan(scores)
    level = scale.bin(np.nan_to_num(scores))
    criterion = found[recipe.members[0].source].criterion
    columns = {"item": answers.ids, "criterion": criterion, "score": scores, "reason": reason}
    if scale.labels:
        names = np.where(unscored, np.nan, np.array(scale.labels, dtype=object)[level])
        if kind_of(scale) == "pairwise" and scale.size % 2 == 0:
            names[~unscored & (side_of(np.nan_to_num(scores), scale) == TIE)] = "tie"
        columns["score" if rounded or not scale.ordered else "label"] = names
    elif rounded and not scale.continuous:
        columns["score"] = np.where(unscored, np.nan, scale.levels[level])
    table = pd.DataFrame(columns).iloc[answers.chosen.argsort()].reset_index(drop=True)
    return table if criterion else table.drop(columns="criterion")


def _criteria(criteria: Sequence[str | None]) -> str:
    return ", ".join(f'"{name}"' if name else "no named criterion" for name in criteria)


def find_sources(
    recipe: Recipe, study: Study, warn: Callable[[str], None]
) -> dict[Source, Condition]:
    wanted = recipe.sources
    found = {
        source: _find(source, basis, study, len(wanted) == 1, warn)
        for source, basis in wanted.items()
    }
    for member in recipe.members:
        if member.surface and not response_column(study, found[member.source]):
            raise InputError(
                "The recipe corrects for length and format, and these scores come without the "
                'judged text. Add it in a column named "response".'
            )
        runs = study.scores(found[member.source]).counts.max(initial=0)
        if member.runs_seen not in (None, min(runs, member.runs or runs)):
            warn(
                f'The recipe was fitted to {member.runs_seen} runs of "{member.source.judge}", and '
                f"these scores have {runs}. Its figures may not hold."
            )
    return found


def _find(
    source: Source, basis: Basis, study: Study, alone: bool, warn: Callable[[str], None]
) -> Condition:
    left = [*study.design.plain, *study.design.joined]
    judge = f'"{source.judge}"'

    def narrow(what: str, wanted: object, read: Callable[[Condition], object]) -> None:
        nonlocal left
        if not (kept := [condition for condition in left if read(condition) == wanted]):
            raise InputError(
                f"The recipe is for {what} {_named([wanted])}, and these scores have "
                f"{_named(map(read, left))}."
            )
        left = kept

    if not (alone and _either_unnamed(source, left)):
        narrow("the criterion", source.criterion, lambda c: c.criterion)
    unnamed = all(condition.provenance.judge_unnamed for condition in left)
    if (
        alone
        and unnamed
        and len(judges := {c.judge for c in left}) == 1
        and source.judge not in judges
    ):
        warn(f"These scores do not name their judge. The recipe holds only if it is {judge}.")
    else:
        narrow("the judge", source.judge, lambda c: c.judge)
    narrow(f"{judge} with the variant", source.variant, lambda c: c.variant)
    if basis == "runs" and len(left) == 1 and _fits_inferred(left[0], source, study):
        warn(f"These scores do not state their scale. They are read as {source.scale}.")
    else:
        narrow(f"{judge} on the scale", source.scale, lambda c: str(c.scale))
    ignored = ("seed",) if basis == "runs" else SAMPLING
    settings = {key: value for key, value in source.settings.items() if key not in ignored}
    narrow(
        f"{judge} with the settings",
        settings,
        lambda c: {key: value for key, value in c.settings.items() if key not in ignored},
    )
    if basis == "probabilities":
        left = [condition for condition in left if study.probabilities_of(condition) is not None]
        if not left:
            raise InputError(
                f"The recipe reads the probabilities of {judge}, and these scores have none. "
                "Add logprob_<level> columns, or rerun the judge."
            )
    elif len(left) > 1 or None not in (source.temperature, left[0].temperature):
        narrow(f"{judge} at the temperature", source.temperature, lambda c: c.temperature)
    return next((condition for condition in left if Source.of(condition) == source), left[0])


def _either_unnamed(source: Source, conditions: list[Condition]) -> bool:
    criteria = {condition.criterion for condition in conditions}
    return len(criteria) == 1 and None in (*criteria, source.criterion)


def _fits_inferred(condition: Condition, source: Source, study: Study) -> bool:
    """A few new scores seldom reach both ends of their scale."""
    scale = source.levels
    if not condition.scale_inferred or str(condition.scale) == source.scale:
        return False
    if scale.labels or condition.scale.labels:
        return bool(condition.scale.labels) and set(condition.scale.labels) <= set(scale.labels)
    return bool(scale.contains(study.scores(condition).value).all())


def _named(values: Iterable[object]) -> str:
    names = list(dict.fromkeys("none" if value in (None, {}) else f'"{value}"' for value in values))
    return ", ".join(names[:6]) + ", ..." * (len(names) > 6)
