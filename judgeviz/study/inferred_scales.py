"""The scales that nobody declared, worked out from all that a study holds."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from judgeviz.arrays import Floats
from judgeviz.study.condition import Condition
from judgeviz.study.corrections import rescaled, with_gold_scale
from judgeviz.study.customary import customary_scale, level_of
from judgeviz.study.numeric_scales import among_siblings, infer_scales
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import ANY_CRITERION, Study


@dataclass(frozen=True, eq=False)
class _Series:
    """A condition's scores or, with no `condition`, a criterion's ratings."""

    criterion: str
    scale: Scale
    values: Floats
    inferred: bool
    condition: Condition | None = None

    @property
    def is_numeric(self) -> bool:
        return self.scale.ordered and not self.scale.labels


def with_scales_inferred(study: Study) -> Study:
    """The same scores always give the same scales, whichever files they came in."""
    if not (study.inferred_gold or any(c.scale_inferred for c in study.conditions)):
        return study
    study = rescaled(study, _declared_later(study))
    criteria: dict[str, list[_Series]] = {}
    for series in _series_of(study):
        shared = ANY_CRITERION in study.gold_scales
        criteria.setdefault(ANY_CRITERION if shared else series.criterion, []).append(series)
    scales: dict[_Series, Scale] = {}
    for among in criteria.values():
        scales |= _of_numbers([series for series in among if series.is_numeric])
        scales |= _of_labels([series for series in among if not series.is_numeric])
    scales |= _of_one_rubric(scales)
    changed = {series: scale for series, scale in scales.items() if scale != series.scale}
    for series, scale in changed.items():
        if series.condition is None:
            study = with_gold_scale(study, series.criterion, scale, inferred=True)
    moved = {s.condition: replace(s.condition, scale=changed[s]) for s in changed if s.condition}
    return rescaled(study, moved)


def _declared_later(study: Study) -> dict[Condition, Condition]:
    """A judge's scale that one batch declares also holds for a batch that leaves it out."""
    declared: dict[str, list[Condition]] = {}
    for condition in study.conditions:
        if not condition.scale_inferred:
            declared.setdefault(condition.id_without_scale, []).append(condition)
    return {
        condition: alike[0]
        for condition in study.conditions
        if condition.scale_inferred and study.probabilities_of(condition) is None
        if len(alike := declared.get(condition.id_without_scale, [])) == 1
        if _holds(alike[0].scale, study.scores(condition))
        and not _overlap(study, condition, alike[0])
    }


def _holds(scale: Scale, scores: Ratings) -> bool:
    return not (scale.labels or scores.scale.labels) and bool(scale.contains(scores.value).all())


def _overlap(study: Study, first: Condition, second: Condition) -> bool:
    return bool((study.decided(first) * study.decided(second)).any())


def _series_of(study: Study) -> list[_Series]:
    scores, series = study.decisions["score"].to_numpy(), []
    for condition in study.conditions:
        values = np.append(scores[study.rows_of(condition)], condition.provenance.offered)
        inferred = condition.scale_inferred and study.probabilities_of(condition) is None
        criterion = condition.criterion or ANY_CRITERION
        series.append(
            _Series(criterion, condition.scale, values[~np.isnan(values)], inferred, condition)
        )
    for criterion, scale in study.gold_scales.items():
        values = study.gold["score"][study.gold["criterion"] == criterion].dropna().to_numpy()
        series.insert(0, _Series(criterion, scale, values, criterion in study.inferred_gold))
    return series


def _of_numbers(among: list[_Series]) -> dict[_Series, Scale]:
    inferred = {series: series.values for series in among if series.inferred and len(series.values)}
    declared = [series for series in among if not series.inferred]
    gold = [series for series in inferred if series.condition is None]
    scales = infer_scales(inferred, [*dict.fromkeys(series.scale for series in declared)], gold)
    offered = {series.scale for series in declared}
    for rated in gold:
        # Judges that never leave gold's range, on a wider scale, are on the scale that gold is on.
        alike = all(scales[rated].contains(series.values).all() for series in declared)
        if len(offered) == 1 and alike and declared[0].scale.contains(rated.values).all():
            scales[rated] = declared[0].scale
    usual = next((scales[series] for series in scales if series.condition), None)
    unscored = [series for series in among if series.inferred and not len(series.values)]
    return scales | {series: usual for series in unscored if usual and series.condition}


def _of_labels(among: list[_Series]) -> dict[_Series, Scale]:
    """Batches that spell their labels differently, or that each lack some, share one scale."""
    inferred = [series for series in among if series.inferred]
    if len({series.scale for series in inferred}) < 2:
        return {}
    counts = Counter[str]()
    for series in inferred:
        levels, numbers = np.unique(series.values, return_counts=True)
        counts.update(dict(zip(map(series.scale.name_of, levels), numbers.tolist(), strict=True)))
    if not any(series.scale.ordered for series in inferred):
        return dict.fromkeys(inferred, Scale.of_categories(counts))
    shared = customary_scale(counts)
    if shared is None or any(level_of(label, shared) is None for label in counts):
        return {}
    return dict.fromkeys(inferred, shared)


def _of_one_rubric(scales: dict[_Series, Scale]) -> dict[_Series, Scale]:
    """A criterion's judges and gold move together. A total is on a scale of its own."""
    families: dict[tuple[str, Scale], list[_Series]] = {}
    for series, scale in scales.items():
        if series.is_numeric and "total" not in series.criterion.lower():
            families.setdefault((series.criterion, scale), []).append(series)
    shared: dict[_Series, Scale] = {}
    for (criterion, scale), family in families.items():
        siblings = {other for name, other in families if name != criterion}
        values = np.concatenate([series.values for series in family])
        if siblings and len(values):
            shared |= dict.fromkeys(
                family, among_siblings(criterion, values, scale, sorted(siblings, key=str))
            )
    return shared
