"""What moves a judge's score at equal quality: length, format and the system."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.analysis.errors.effects import (
    MOST_SYSTEMS,
    Basis,
    Effect,
    EffectByGroup,
    Feature,
    with_systems_corrected,
)
from judgeviz.analysis.errors.pair_effects import PairEffects
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.sample import resampling_of, usable_gold
from judgeviz.numerals import to_numbers
from judgeviz.results import cached, per_study
from judgeviz.stats.enough import FEWEST_ITEMS, FEWEST_TO_SPLIT
from judgeviz.stats.equal_quality import (
    Quality,
    fit_at_equal_quality,
    fit_within,
    has_second_ratings,
)
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study import responses
from judgeviz.study.condition import Condition
from judgeviz.study.gold import Gold
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.slices import slicings
from judgeviz.study.study import Study

# A feature with less of its variance within systems cannot be told from the system.
_WITHIN_SYSTEMS = 0.05


@per_study
def effects_on(study: Study, condition: Condition, seed: int = 0) -> list[Effect]:
    """How length, format, position and the system each move the judge, as far as can be tested."""
    return fit_effects(study, condition, seed).effects


def fit_effects(
    study: Study, condition: Condition, seed: int = 0, column: str | None = None
) -> "ScoreEffects | PairEffects":
    """`column` is a numeric item column to fit beside length and format."""
    if kind_of(condition.scale) == "pairwise":
        return PairEffects(study, condition, seed)
    return ScoreEffects(study, condition, seed, column)


@dataclass(frozen=True)
class _Fitted:
    """`slopes` are the features' and `strata` the systems'. The other lists hold both in turn."""

    slopes: list[Estimate]
    strata: list[Estimate]
    reversed: list[Estimate]
    gold_slopes: list[float]
    instrumented: list[bool]
    rated_twice: bool = False


class ScoreEffects:
    """For grades and pass/fail, from one fit of the score on gold, the features and the system."""

    def __init__(self, study: Study, condition: Condition, seed: int, column: str | None) -> None:
        self.study, self.condition, self._column = study, condition, column
        self._resampling, self._scores = resampling_of(study, seed), study.scores(condition)
        gold = usable_gold(study, condition, FEWEST_TO_SPLIT)
        self._gold = gold if gold and not gold.on(self._scores.covered).constant else None
        self._text = responses.response_column(study, condition)

    @cached_property
    def effects(self) -> list[Effect]:
        if not self.condition.scale.ordered or not (self._features or len(self._systems[1]) > 1):
            return []
        fitted, basis = self._fitted, Basis.NONE
        if self._gold:
            basis = Basis.DISCORDANT_RATERS if fitted.rated_twice else Basis.ONE_RATER
        names = {Feature.COLUMN: self._column or ""}
        # A system is set against the others, so those must be enough too.
        stratum, systems = self._systems
        others = self.study.responses.count_by(np.flatnonzero(self._items), stratum)[1]
        effects = [
            Effect(feature, estimate, basis, of=names.get(feature, ""))
            for feature, estimate in zip(self._features, fitted.slopes, strict=True)
        ] + [
            Effect(
                Feature.SYSTEM,
                gap if rest >= FEWEST_ITEMS else gap.without_interval(),
                basis,
                of=name,
            )
            for name, gap, rest in zip(systems, fitted.strata, others, strict=True)
        ]
        for at, back in enumerate(fitted.reversed):
            opposed = back.high < 0 if effects[at].estimate.value > 0 else back.low > 0
            if fitted.instrumented[at]:
                effects[at] = replace(effects[at], basis=Basis.RATERS)
            else:
                effects[at] = replace(effects[at], confirmed=opposed)
        return with_systems_corrected(self.study, self.condition, effects)

    def by_group(self, effect: Effect) -> EffectByGroup:
        """Each group's mean score, had all groups had the same quality and other features."""
        items, (stratum, systems), fitted = np.flatnonzero(self._items), self._systems, self._fitted
        scale = self.condition.scale
        score = scale.share(self._scores.means[items])
        parts = {
            feature: slope.value * values[items]
            for (feature, values), slope in zip(self._features.items(), fitted.slopes, strict=True)
        }
        left = score - sum(parts.values())
        if self._gold:
            at = len(parts) + systems.index(effect.of) if effect.feature == Feature.SYSTEM else 0
            left = left - fitted.gold_slopes[at] * quality_of(self._gold, items).mean
        parts[Feature.SYSTEM] = (np.bincount(stratum, left) / np.bincount(stratum))[stratum]
        unexplained = left - parts[Feature.SYSTEM]
        level = score.mean() + unexplained + parts[effect.feature] - parts[effect.feature].mean()
        if effect.feature == Feature.SYSTEM:
            feature = (stratum == systems.index(effect.of)).astype(float)
            code, groups = stratum, list[bool | str | tuple[float, float]](systems)
        else:
            feature = self._features[effect.feature][items]
            code, groups = self._groups(effect.feature, items)
        pull = (feature - feature.mean()) * (level - level.mean()) * effect.estimate.value
        pull = pull * feature if effect.feature == Feature.SYSTEM else pull
        level = level if kind_of(scale) == "pass/fail" else scale.low + level * scale.width
        counts = self.study.responses.count_by(items, code)[0].tolist()
        means = zip(groups, np.bincount(code, level) / np.bincount(code), counts, strict=True)
        return EffectByGroup(
            effect,
            {group: Estimate(mean, items=count) for group, mean, count in means},
            items[np.argsort(-pull, kind="stable")[: np.count_nonzero(pull > 0)]],
        )

    def _groups(
        self, feature: Feature, items: Ints
    ) -> tuple[Ints, list[bool | str | tuple[float, float]]]:
        """Each item's group, and the groups: without and with Markdown, or else quarters."""
        values = self._given[feature][items]
        if feature == Feature.FORMAT:
            return values.astype(np.int64), [False, True]
        if feature == Feature.LENGTH and self._text:
            values = responses.words(self.study, self._text)[items]
        inner = np.unique(np.quantile(values, [0.25, 0.5, 0.75]))
        band = pd.factorize(np.searchsorted(inner, values), sort=True)[0].astype(np.int64)
        ends = pd.Series(values).groupby(band).agg(["min", "max"])
        return band, list(ends.itertuples(index=False, name=None))

    @cached_property
    def _given(self) -> dict[Feature, Floats]:
        given: dict[Feature, Floats] = {}
        if self._text:
            surface = responses.surface(self.study, self._text)
            given[Feature.LENGTH], given[Feature.FORMAT] = surface.T
        if self._column:
            given[Feature.COLUMN] = to_numbers(self.study.item_column(self._column).fillna(""))
        usable = self._scores.covered & (self._gold.covered if self._gold else True)
        usable = self.study.responses.once(usable)
        return {f: v for f, v in given.items() if np.isfinite(v[usable]).sum() >= FEWEST_TO_SPLIT}

    @cached_property
    def _items(self) -> Bools:
        rated = [self._gold.covered] if self._gold else []
        return np.all([self._scores.covered, *rated, *map(np.isfinite, self._given.values())], 0)

    @cached_property
    def _once(self) -> Bools:
        """Which of `_items` count towards having enough."""
        return self.study.responses.once(self._items)[self._items]

    @cached_property
    def _systems(self) -> tuple[Ints, list[str]]:
        """Each item's stratum, and their names. Systems with few items share one with no name."""
        if not (column := responses.column_for(self.study, "system")):
            return np.zeros(self._items.sum(), dtype=np.int64), [""]
        written = self.study.items[column][self._items]
        numbers = pd.Series(self.study.responses.numbers[self._items], written.index)
        counts = numbers.groupby(written).nunique().sort_values(ascending=False, kind="stable")
        common = counts.index[counts >= FEWEST_ITEMS][:MOST_SYSTEMS]
        codes, names = pd.factorize(written.where(written.isin(common), ""), sort=True)
        return codes.astype(np.int64), list(names)

    @cached_property
    def _features(self) -> dict[Feature, Floats]:
        """Those that vary enough, each in steps of the move that its effect is stated for."""
        features, stratum = {}, self._systems[0]
        for feature, values in self._given.items() if self._once.sum() >= FEWEST_TO_SPLIT else ():
            seen = values[self._items]
            step = float(np.ptp(np.quantile(seen, [0.1, 0.9])))
            if feature == Feature.FORMAT:
                step = float(
                    min(seen[self._once].sum(), (1 - seen[self._once]).sum()) >= FEWEST_ITEMS
                )
            within = seen - (np.bincount(stratum, seen) / np.bincount(stratum))[stratum]
            if step and within.var() > _WITHIN_SYSTEMS * seen.var():
                features[feature] = values / step
        return features

    @cached_property
    def _fitted(self) -> _Fitted:
        features = np.array([v[self._items] for v in self._features.values()])
        features = features.reshape(-1, self._items.sum()).T
        return _fit(
            self._items, self._scores, self._gold, features, self._systems[0], self._resampling
        )


def quality_of(gold: Gold, items: Ints) -> Quality:
    """As a share of gold's scale."""
    rated = gold.with_disputes
    return Quality.of(rated.item, rated.coder, rated.value / gold.scale.width, items)


@cached
def _fit(
    chosen: Bools,
    scores: Ratings,
    gold: Gold | None,
    features: Floats,
    stratum: Ints,
    resampling: Resampling,
) -> _Fitted:
    items, resampler = np.flatnonzero(chosen), resampling(chosen)
    score = scores.means[items] / scores.scale.width

    def estimates(*several: Floats) -> list[Estimate]:
        return [resampler.estimate(draws) for rows in several for draws in rows]

    if gold is None:
        fit = fit_within(items, score, features, stratum, resampler)
        return _Fitted(estimates(fit.slopes), estimates(fit.strata), [], [], [])
    quality = quality_of(gold, items)
    fit = fit_at_equal_quality(items, score, quality, features, stratum, resampler)
    back = fit_within(items, quality.mean, np.c_[score, features], stratum, resampler)
    fits, strata = [fit] * features.shape[1], fit.strata.copy()
    for code in range(len(strata)):
        chosen_fit = fit
        # Raters who hardly agree within a system may still agree on which systems are better.
        if not fit.instrumented and len(strata) > 2 and np.isfinite(quality.variance).any():
            alone = (stratum == code).astype(np.int64)
            apart = fit_at_equal_quality(items, score, quality, features, alone, resampler)
            if apart.instrumented:
                chosen_fit, strata[code] = apart, apart.strata[1]
        fits.append(chosen_fit)
    return _Fitted(
        estimates(fit.slopes[1:]),
        estimates(strata),
        estimates(back.slopes[1:], back.strata),
        [float(each.slopes[0, 0]) for each in fits],
        [each.instrumented for each in fits],
        has_second_ratings(items, quality, resampler),
    )


@per_study
def numeric_columns(study: Study) -> list[str]:
    """The item columns that could be tested as a feature."""
    sliced = (name for name in slicings(study) if name in study.items and name != "group")
    cells = {name: pd.Index(study.items[name].dropna().unique()) for name in sliced}
    return [
        name
        for name, seen in cells.items()
        if len(seen) > 1 and np.isfinite(to_numbers(seen)).all()
    ]
