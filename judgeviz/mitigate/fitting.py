"""Fill in a plan's weights and knots. Gold enters here alone, cut down to the training items."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.errors import InputError
from judgeviz.metrics.metric import MapKind
from judgeviz.metrics.verdicts import AIMED_WEIGHT, FAIL, PASS
from judgeviz.mitigate import formulas
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.recipe import Calibration, Map, Member, Recipe, Ridge, Surface
from judgeviz.mitigate.scoring import blended, chance_of, converted, features_of, levels_of, runs_of
from judgeviz.stats.equal_quality import Quality, fit_at_equal_quality
from judgeviz.stats.resampling import Resampling
from judgeviz.study.grid import Grid
from judgeviz.study.ratings import Ratings


@dataclass(frozen=True, eq=False)
class TrainingFold:
    """The training items, and their gold if they have any."""

    items: Bools
    gold: Ratings | None

    @classmethod
    def of(cls, gold: Ratings | None, items: Bools) -> "TrainingFold":
        return cls(items, None if gold is None else gold.on(items))

    @property
    def labels(self) -> Ratings:
        assert self.gold is not None
        return self.gold

    @cached_property
    def labelled(self) -> Ints:
        return np.flatnonzero(self.labels.covered)

    @cached_property
    def ranks(self) -> Floats:
        """Each labelled item's place among them, from 0 to 1."""
        return (scipy.stats.rankdata(self.labels.means[self.labelled]) - 0.5) / len(self.labelled)


def fit(plan: Recipe, answers: Answers, training: TrainingFold) -> Recipe:
    if plan.needs_gold:  # Nothing can be learnt from an item that has no score.
        read = (
            features_of(replace(m, calibration=None, surface=None), answers) for m in plan.members
        )
        scored = np.all([~np.isnan(features[:, 0]) for features in read], axis=0)
        if not scored[training.items].all():
            training = TrainingFold.of(training.gold, training.items & scored)
            if len(training.labelled) < 2:
                raise InputError("Too few labelled items have every score that this fix needs.")
    members = tuple(_calibrate(member, answers, training) for member in plan.members)
    members = tuple(_correct(member, answers, training) for member in members)
    recipe = replace(plan, members=members)
    if plan.regresses:
        recipe = replace(recipe, ridge=_ridge(recipe, answers, training))
    if plan.map:
        curve = fit_map(plan.map.kind, blended(recipe, answers), recipe, training)
        recipe = replace(recipe, map=curve)
    return recipe


def fit_map(kind: MapKind, blend: Floats, recipe: Recipe, training: TrainingFold) -> Map:
    gold, scale, items = training.labels, recipe.levels, training.labelled
    scores, means = blend[items], converted(gold.means[items], gold.scale, scale)
    match kind:
        case "quantile":
            return formulas.quantile_map(scores, converted(gold.value, gold.scale, scale))
        case "isotonic":
            return formulas.isotonic_map(scores, means)
        case "median":
            return formulas.median_map(scores, means)
        case "clip":
            return formulas.clip_map(scores.clip(scale.low, scale.high), means)
        case "balanced" | "strict" | "lenient":
            grid = Grid(scale, gold.scale)
            votes = gold.votes(grid.gold)
            centres = grid.judge.scale.value_at((np.arange(grid.size) + 0.5) / grid.size)
            weights = np.ones(grid.size)
            if kind != "balanced":
                weights[FAIL if kind == "strict" else PASS] = AIMED_WEIGHT
            values = centres.clip(scale.low, scale.high).round(10)
            steps = formulas.balanced_map(
                blend[votes.item], votes.level, values, weights, votes.share
            )
            return replace(steps, kind=kind)


def _calibrate(member: Member, answers: Answers, training: TrainingFold) -> Member:
    if member.calibration is None:
        return member
    scale, target = member.source.levels, member.calibration.target
    if member.basis == "runs":
        runs = runs_of(member, answers).on(training.items)
        # A level that was never drawn counts as half a draw, so its weight stays finite.
        marginal = np.bincount(scale.bin(runs.value), minlength=scale.size).clip(0.5) / len(runs)
    else:
        marginal = chance_of(member, answers)[training.items].mean(axis=0).clip(1e-12)
    shares = formulas.target_shares(target, scale, None if target == "uniform" else training.labels)
    return replace(member, calibration=Calibration(target, tuple((shares / marginal).tolist())))


def _correct(member: Member, answers: Answers, training: TrainingFold) -> Member:
    if member.surface is None:
        return member
    gold, items = training.labels, training.labelled
    score = features_of(replace(member, surface=None), answers)[items, 0]
    features = answers.surface(member.source)[items]
    rated = gold.with_disputes
    quality = Quality.of(rated.item, rated.coder, rated.value, items)
    resampler, one_block = Resampling(resamples=0)(gold.covered), np.zeros_like(items)
    fitted = fit_at_equal_quality(items, score, quality, features, one_block, resampler)
    slopes = fitted.slopes[1:, 0]
    usual = float((features.mean(axis=0) * slopes).sum())
    return replace(member, surface=Surface(*np.r_[slopes, usual].round(10).tolist()))


def _ridge(recipe: Recipe, answers: Answers, training: TrainingFold) -> Ridge:
    gold, scale, items = training.labels, recipe.levels, training.labelled
    target = converted(gold.means[items], gold.scale, scale)
    if recipe.blend == "rank_ridge":
        # Ranks, with gold's own mean and spread so that the scores stay on its part of the scale.
        stretch = target.std() / max(training.ranks.std(), 1e-9)
        target = target.mean() + (training.ranks - 0.5) * stretch
    parts = [features_of(member, answers)[items] for member in recipe.members]
    intercept, weights = formulas.fit_ridge(np.hstack(parts), target)
    pieces = np.split(weights, np.cumsum([part.shape[1] for part in parts])[:-1])
    return Ridge(intercept, tuple(tuple(piece.tolist()) for piece in pieces))


def for_use(recipe: Recipe, answers: Answers, gold: Ratings | None) -> Recipe:
    """Add what `apply` needs to know about the scores and the gold that the recipe came from."""

    def described(member: Member) -> Member:
        runs = (runs_of(member, answers).usual_runs or 1) if member.basis == "runs" else None
        levels = tuple(levels_of(member, answers).tolist())
        return replace(member, runs_seen=runs, levels_seen=levels)

    gold_scale = str(gold.scale) if gold and gold.scale.ordered else None
    return replace(recipe, members=tuple(map(described, recipe.members)), gold_scale=gold_scale)
