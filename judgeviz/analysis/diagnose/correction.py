"""Scores less their surface part, and what that does on items that the fit did not see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judgeviz.analysis.diagnose.noise import kind_of, strength
from judgeviz.analysis.diagnose.surface import fit_surface, surface_features
from judgeviz.analysis.diagnose.texts import clean_texts, shown_texts
from judgeviz.analysis.draws import metric_draws, usable_gold
from judgeviz.analysis.measure import Resample
from judgeviz.analysis.tidy import Row
from judgeviz.arrays import Floats, Ints
from judgeviz.stats.folds import deal_folds
from judgeviz.stats.resampling import Draws, Resampler, ratio
from judgeviz.study.condition import Condition
from judgeviz.study.grid import Grid
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Correction:
    """`pairs` has a row for each item and harmless change: its `kind`, the `change` in score, and
    what is `left` of that after the correction. All of it is out of fold."""

    before: Ratings
    after: Ratings
    log_words: Floats
    pairs: pd.DataFrame


def correct(
    study: Study, clean: Condition, probes: Sequence[Condition], least_items: int, seed: int
) -> Correction | None:
    """None without an ordered scale, and the texts of enough harmless changes."""
    harmless = [probe for probe in probes if strength(probe) is None]
    if not harmless or not clean.scale.ordered:
        return None
    size, scores = len(study.items), study.scores(clean)
    features = surface_features(clean_texts(study, clean, harmless)).reindex(range(size))
    own = features.to_numpy()
    scores = scores.on(~np.isnan(own[:, 0]))
    pairs, moves = _pairs(study, harmless, scores, own)
    item, change = pairs["item"].to_numpy(), pairs["change"].to_numpy()
    units = np.arange(size) if study.groups is None else study.groups
    if len(np.unique(item)) < least_items or len(np.unique(units[item])) < _FOLDS:
        return None
    fold = deal_folds(units, _FOLDS, seed)
    fold[item] = deal_folds(units[item], _FOLDS, seed)
    fits = [fit_surface(moves[fold[item] != f], change[fold[item] != f]) for f in range(_FOLDS)]
    weights = np.array(fits)[fold]
    surface = ((own - own[scores.covered].mean(axis=0)) * weights).sum(axis=1)
    return Correction(
        scores,
        replace(scores, value=scores.value - surface[scores.item]),
        features["log_words"].to_numpy(),
        pairs.assign(left=change - (moves * weights[item]).sum(axis=1)),
    )


def correction_rows(
    study: Study, clean: Condition, correction: Correction, resample: Resample
) -> Iterator[Row]:
    """Shifts are shares of the scale, and length bias is the shift for twice the words."""
    sides = correction.before, correction.after
    resampler, gold = resample(sides[0].covered), usable_gold(study, clean)

    def row(measure: str, before: Draws, after: Draws) -> Row:
        draws = {"before": before, "after": after, "change": after - before}
        return {"measure": measure} | {name: resampler.estimate(own) for name, own in draws.items()}

    if gold is not None:
        for name in ("spearman", "pearson", "mae"):
            yield row(name, *(metric_draws(name, own, gold, resampler) for own in sides))
        items = np.flatnonzero(sides[0].covered & gold.covered)
        quality = Grid(clean.scale, gold.scale).in_judge_units(gold.means[items])
        slopes = (
            partial_slope(items, own.means[items], correction.log_words[items], quality, resampler)
            for own in sides
        )
        yield row("length_bias", *(slope / clean.scale.width for slope in slopes))
    for kind, own in correction.pairs.groupby("kind", sort=False):
        shifts = (own[name].to_numpy() / clean.scale.width for name in ("change", "left"))
        yield row(f"{kind} shift", *(resampler.mean(own["item"].to_numpy(), s) for s in shifts))


def partial_slope(item: Ints, y: Floats, x: Floats, held: Floats, resampler: Resampler) -> Draws:
    """The least-squares slope of y on x, with `held` held constant."""

    def covariance(a: Floats, b: Floats) -> Draws:
        return resampler.mean(item, a * b) - resampler.mean(item, a) * resampler.mean(item, b)

    hh, xh = covariance(held, held), covariance(x, held)
    above = covariance(x, y) * hh - xh * covariance(held, y)
    return ratio(above, covariance(x, x) * hh - xh**2, 1e-12)


def _pairs(
    study: Study, harmless: Sequence[Condition], clean: Ratings, features: Floats
) -> tuple[pd.DataFrame, Floats]:
    """Each harmless change to an item, and how it moved the item's features."""
    pairs, moves = [], []
    for probe in harmless:
        change, shown = study.scores(probe).means - clean.means, shown_texts(study, probe)["shown"]
        shown = shown[~np.isnan(change[shown.index])]
        item = shown.index.to_numpy()
        pairs.append(pd.DataFrame({"item": item, "kind": kind_of(probe), "change": change[item]}))
        moves.append(surface_features(shown).to_numpy() - features[item])
    return pd.concat(pairs, ignore_index=True), np.concatenate(moves)
