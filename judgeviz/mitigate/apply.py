"""Saved recipes applied to new scores. Those of another judge or scale are refused."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

from judgeviz.errors import InputError
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.recipe import Basis, Member, Recipe, Source, read_recipes
from judgeviz.mitigate.scoring import converted, features_of, levels_of, scores_of, sent_on
from judgeviz.numerals import counted, percent, some_of
from judgeviz.stats import shape
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.study.condition import SAMPLING, Condition, are_one_criterion
from judgeviz.study.kinds import labels_of
from judgeviz.study.responses import response_column
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

# New scores are unlike a recipe's if this share would have to move, and chance is this unlikely.
_UNLIKE, _BY_CHANCE = 0.25, 0.001


class ChangedScoresError(InputError):
    """The scores are unlike those that the recipe was made from, in the way that `change` says."""

    def __init__(self, change: str) -> None:
        super().__init__(f"{change} Tune again, or give --expect-change if you expected this.")
        self.change = change


def apply_recipe(
    recipe: Recipe | Sequence[Recipe] | str | PathLike[str],
    study: Study,
    *,
    rounded: bool = False,
    gold_units: bool = False,
    renamed: Mapping[str, str] | None = None,
    expect_change: bool = False,
    warn: Callable[[str], None] = warnings.warn,
) -> pd.DataFrame:
    """Score new items with a recipe. Each row has a `score`, or the `reason` that it has none.

    Parameters
    ----------
    recipe
        The path of a saved recipe, or the `recipe` of what `tune` returned.
    study
        New scores. Those of another judge or scale are refused.
    rounded
        Give the nearest level.
    gold_units
        Give scores on gold's scale, and not on the recipe's.
    renamed
        The new name of each of the recipe's judges that has one.
    expect_change
        Take scores that are unlike those that the recipe was made on, or that have fewer runs.
    warn
        Is told of each doubt about whether the recipe fits these scores.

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
    criteria = study.criteria
    fitting = [each for each in recipes if each.criterion in criteria]
    if are_one_criterion([each.criterion for each in recipes], criteria):
        fitting = recipes
    elif not fitting:
        raise InputError(
            f"The recipe is for the criteria {_criteria([each.criterion for each in recipes])}, "
            f"and these scores are of {_criteria(criteria)}."
        )
    elif others := [name for name in criteria if all(each.criterion != name for each in recipes)]:
        warn(f"There is no recipe for {_criteria(others)}, so those scores are left out.")
    tables = []
    for each in fitting:
        conditions = _find_sources(each, study, warn, renamed or {})
        for change in _changes(each, _answers(study, conditions)):
            if not expect_change:
                raise ChangedScoresError(change)
            warn(f"{change} The recipe may do worse than was measured.")
        tables.append(scored_table(each, study, conditions, rounded, gold_units))
    return pd.concat(tables, ignore_index=True)


def _answers(study: Study, conditions: Mapping[Source, Condition]) -> Answers:
    asked = np.concatenate([study.decisions_of(c)["item"].cat.codes for c in conditions.values()])
    return Answers(study, np.unique(asked).astype(np.int64), conditions)


def _changes(recipe: Recipe, answers: Answers) -> Iterator[str]:
    """A cascade's third judge sees only the hard items, so its scores are expected to differ."""
    for member in recipe.members[: 2 if recipe.blend == "cascade" else None]:
        runs = answers.runs(member.source)
        if len(runs) and runs.usual_runs < (member.runs_seen or 0):
            yield _other_runs(member, runs.usual_runs)
        old, new = np.array(member.levels_seen), levels_of(member, answers)
        if len(old) != len(new) or min(old.sum(), new.sum()) < ENOUGH_ITEMS:
            continue
        moved, used = float(shape.tvd(old.astype(float), new.astype(float))), old + new > 0
        counts = [old[used], new[used]]
        if moved > _UNLIKE and scipy.stats.chi2_contingency(counts).pvalue < _BY_CHANCE:
            yield (
                f'The scores of "{member.source.judge}" are unlike those that the recipe was made '
                f"from: {percent(moved)} of them would have to move to match. The model, the "
                "prompt or the items may have changed."
            )


def _other_runs(member: Member, runs: int) -> str:
    made_from = f'{counted(member.runs_seen or 1, "run")} of "{member.source.judge}"'
    return f"The recipe was fitted to {made_from}, and these scores have {runs}."


def scored_table(
    recipe: Recipe,
    study: Study,
    conditions: Mapping[Source, Condition],
    rounded: bool = False,
    gold_units: bool = False,
) -> pd.DataFrame:
    answers, scale = _answers(study, conditions), recipe.levels
    scores, reason = scores_of(recipe, answers), np.full(answers.size, "", dtype=object)
    for member in reversed(recipe.members):
        lacking = np.isnan(features_of(member, answers)[:, 0])
        needed = "score" if member.basis == "runs" else "probabilities"
        judges = [source.judge for source in Recipe.alone(member).sources]
        reason[lacking] = f"no {needed} from {' or '.join(judges)}"
        if member.surface:
            reason[np.isnan(answers.surface(member.source)[:, 0])] = "no response to measure"
    unscored, sent = np.isnan(scores), sent_on(recipe, answers)
    last = recipe.members[2].source.judge if recipe.members[2:] else "people"
    reason[~unscored], reason[unscored & sent] = "", f"sent on to {last}"
    if gold_units:
        if recipe.gold_scale is None:
            raise InputError("This recipe does not record the scale of the gold. Tune again.")
        onto = Scale.parse(recipe.gold_scale)
        scores, scale = converted(scores, scale, onto).round(10), onto
    level = scale.bin(np.nan_to_num(scores))
    criterion = conditions[recipe.members[0].source].criterion
    columns = {"item": answers.ids, "criterion": criterion, "score": scores, "reason": reason}
    if scale.labels:
        names = np.where(unscored, np.nan, labels_of(np.nan_to_num(scores), scale))
        columns["score" if rounded or not scale.ordered else "label"] = names
    elif rounded and not scale.continuous:
        columns["score"] = np.where(unscored, np.nan, scale.levels[level])
    columns |= {"scale": str(scale)} | ({"sent_on": sent} if recipe.blend == "cascade" else {})
    table = pd.DataFrame(columns).iloc[answers.chosen.argsort()].reset_index(drop=True)
    return table if criterion else table.drop(columns="criterion")


def _criteria(criteria: Sequence[str | None]) -> str:
    return some_of(f'"{name}"' if name else "no named criterion" for name in criteria)


def _find_sources(
    recipe: Recipe, study: Study, warn: Callable[[str], None], renamed: Mapping[str, str]
) -> dict[Source, Condition]:
    wanted, judges = recipe.sources, {condition.judge for condition in study.conditions}
    conditions = {}
    for source, basis in wanted.items():
        named = replace(source, judge=renamed.get(source.judge, source.judge))
        # A cascade's last judge is asked only once the items to send on are known.
        if recipe.blend == "cascade" and source in list(wanted)[2:] and named.judge not in judges:
            conditions[source] = Condition(named.judge, source.levels)
        else:
            conditions[source] = _find(named, basis, study, len(wanted) == 1, warn)
    for member in recipe.members:
        if member.surface and not response_column(study, conditions[member.source]):
            raise InputError(
                "The recipe corrects for length and format, and these scores come without the "
                'judged text. Add it in a column named "response".'
            )
        runs = study.scores(conditions[member.source]).usual_runs
        if min(runs, member.runs or runs) > (member.runs_seen or runs):
            warn(f"{_other_runs(member, runs)} It may not do as was measured.")
    return conditions


def _find(
    source: Source, basis: Basis, study: Study, alone: bool, warn: Callable[[str], None]
) -> Condition:
    """The condition that a recipe's source stands for. A refusal names the first difference."""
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

    if not (alone and are_one_criterion([source.criterion], study.criteria)):
        narrow("the criterion", source.criterion, lambda c: c.criterion)
    unnamed = all(condition.provenance.judge_unnamed for condition in left)
    judges = {condition.judge for condition in left}
    if alone and unnamed and len(judges) == 1 and source.judge not in judges:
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


def _fits_inferred(condition: Condition, source: Source, study: Study) -> bool:
    """A few new scores seldom reach both ends of their scale."""
    scale = source.levels
    if not condition.scale_inferred or str(condition.scale) == source.scale:
        return False
    if scale.labels or condition.scale.labels:
        return bool(condition.scale.labels) and set(condition.scale.labels) <= set(scale.labels)
    return bool(scale.contains(study.scores(condition).value).all())


def _named(values: Iterable[object]) -> str:
    return some_of("none" if value in (None, {}) else f'"{value}"' for value in values)
