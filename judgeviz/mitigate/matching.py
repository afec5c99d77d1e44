"""Which condition of a study each source of a recipe means. Another judge or scale is refused."""

from collections.abc import Callable, Iterable

from judgeviz.errors import InputError
from judgeviz.mitigate.recipe import Basis, Recipe, Source
from judgeviz.study.condition import JUDGE_UNNAMED, SAMPLING, Condition
from judgeviz.study.experiments import plain_conditions
from judgeviz.study.study import Study


def find_sources(
    recipe: Recipe, study: Study, warn: Callable[[str], None]
) -> dict[Source, Condition]:
    wanted = recipe.sources
    found = {
        source: _find(source, basis, study, len(wanted) == 1, warn)
        for source, basis in wanted.items()
    }
    for member in recipe.members:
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
    left = list(plain_conditions(study.conditions) or study.conditions)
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
    unnamed = all(condition.provenance.get(JUDGE_UNNAMED) for condition in left)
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
    settings = {key: own for key, own in source.settings.items() if key not in ignored}
    narrow(
        f"{judge} with the settings",
        settings,
        lambda c: {key: own for key, own in c.settings.items() if key not in ignored},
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
    names = list(dict.fromkeys("none" if own in (None, {}) else f'"{own}"' for own in values))
    return ", ".join(names[:6]) + ", ..." * (len(names) > 6)
