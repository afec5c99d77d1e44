"""Scores less the part that follows a text's surface, on items that the fit did not see.

With score = f(quality) + g(surface) + error, a harmless change moves only the surface. Paired
differences therefore give g free of quality, however closely length and quality go together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judgeviz.analysis.errors.score_effects import quality_of
from judgeviz.analysis.noise.responses import beside_clean, harmless_probes, noise_name
from judgeviz.analysis.noise.texts import clean_texts, shown_texts
from judgeviz.arrays import Floats
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.out_of_fold import FOLDS
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.equal_quality import fit_at_equal_quality
from judgeviz.stats.folds import deal_folds, hashed_by_item, in_order_of_content
from judgeviz.stats.resampling import Draws, Estimate, Resampler, Resampling
from judgeviz.structured import last_turn
from judgeviz.study.condition import Condition
from judgeviz.study.ratings import Ratings
from judgeviz.study.responses import MARKDOWN, WORD
from judgeviz.study.study import Study

_SURE = r"(?i)\b(?:sure|certain|certainly|no doubt|definitely|absolutely|confident)\b"
# Shrinks a weight that few changes bear on, and leaves the others as they are.
_RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class Correction:
    """The scores before and after, each item corrected by a fit that did not see it.

    `pairs` has a row for each item and harmless change: its `kind`, the `change` in score, and what
    is `left` of that after the correction.
    """

    before: Ratings
    after: Ratings
    log_words: Floats
    pairs: pd.DataFrame


@dataclass(frozen=True)
class CorrectedFigure:
    """A `measure` before and after the correction, and the `change` in it.

    It is a metric, the effect of `twice_the_words`, or the shift after a `kind` of harmless
    change. The last two are shares of the scale.
    """

    condition: Condition
    measure: str
    kind: str | None
    before: Estimate
    after: Estimate
    change: Estimate


def correct(study: Study, clean: Condition, seed: int) -> Correction | None:
    """None without an ordered scale, and the texts of enough harmless changes."""
    harmless = harmless_probes(study, clean)
    if not harmless or not clean.scale.ordered:
        return None
    size, scores = len(study.items), study.scores(clean)
    features = surface_features(clean_texts(study, clean, harmless)).reindex(range(size))
    clean_features = features.to_numpy()
    scores = scores.on(~np.isnan(clean_features[:, 0]))
    pairs, moves = _pairs(study, clean, harmless, clean_features)
    item, change = pairs["item"].to_numpy(), pairs["change"].to_numpy()
    units = np.arange(size) if study.groups is None else study.groups
    changed = study.responses.count(item)
    if changed < ENOUGH_ITEMS or len(np.unique(units[item])) < FOLDS:
        return None
    content = hashed_by_item(size, np.arange(size), *clean_features.T, scores.means)
    units = in_order_of_content(units, content + hashed_by_item(size, item, *moves.T, change))
    fold = deal_folds(units, FOLDS, seed)
    fold[item] = deal_folds(units[item], FOLDS, seed)
    fits = [fit_surface(moves[fold[item] != f], change[fold[item] != f]) for f in range(FOLDS)]
    weights = np.array(fits)[fold]
    surface = ((clean_features - clean_features[scores.covered].mean(axis=0)) * weights).sum(axis=1)
    return Correction(
        scores,
        replace(scores, value=scores.value - surface[scores.item]),
        features["log_words"].to_numpy(),
        pairs.assign(left=change - (moves * weights[item]).sum(axis=1)),
    )


def corrected_figures(
    study: Study, clean: Condition, resampling: Resampling
) -> Iterator[CorrectedFigure]:
    if (correction := correct(study, clean, resampling.seed)) is None:
        return
    sides, width = (correction.before, correction.after), clean.scale.width
    gold = usable_gold(study, clean)

    def of_draws(
        measure: str, kind: str | None, before: Draws, after: Draws, over: Resampler
    ) -> CorrectedFigure:
        estimates = (over.estimate(draws / width) for draws in (before, after, after - before))
        return CorrectedFigure(clean, measure, kind, *estimates)

    if gold is not None:
        old, new = (Sample(scores, gold, resampling) for scores in sides)
        for metric in (METRICS[name] for name in ("spearman", "pearson", "mae")):
            estimates = metric.estimate(old), metric.estimate(new), metric.difference(new, old)
            yield CorrectedFigure(clean, metric.name, None, *estimates)
        items = np.flatnonzero(sides[0].covered & gold.covered)
        length = correction.log_words[items, None]
        if len(items) and np.ptp(length):
            held = quality_of(gold, items), length, np.zeros_like(items)
            rated = resampling(sides[0].covered & gold.covered)
            before, after = (
                fit_at_equal_quality(items, s.means[items], *held, rated).slopes[1] for s in sides
            )
            yield of_draws("twice_the_words", None, before, after, rated)
    for kind, pairs in correction.pairs.groupby("kind", sort=False):
        item = pairs["item"].to_numpy()
        changed = resampling(np.bincount(item, minlength=len(study.items)) > 0)
        before, after = (changed.mean(item, pairs[n].to_numpy()) for n in ("change", "left"))
        yield of_draws(f"{kind} shift", str(kind), before, after, changed)


def _pairs(
    study: Study, clean: Condition, harmless: Sequence[Condition], features: Floats
) -> tuple[pd.DataFrame, Floats]:
    """Each harmless change to an item, and how it moved the item's features."""
    pairs, moves = [], []
    for probe in harmless:
        scores, shown = beside_clean(study, clean, probe).scores, shown_texts(study, probe)["shown"]
        change = np.where(
            np.isnan(features[:, 0]), np.nan, scores[probe].means - scores[clean].means
        )
        shown = shown[~np.isnan(change[shown.index])]
        item = shown.index.to_numpy()
        pairs.append(
            pd.DataFrame({"item": item, "kind": noise_name(probe), "change": change[item]})
        )
        moves.append(surface_features(shown).to_numpy() - features[item])
    return pd.concat(pairs, ignore_index=True), np.concatenate(moves)


def surface_features(texts: pd.Series) -> pd.DataFrame:
    texts = texts.map(lambda cell: last_turn(cell).text, na_action="ignore").astype("str")
    words = texts.str.count(WORD).clip(lower=1)
    return pd.DataFrame(
        {
            "log_words": np.log2(words),
            "words": words,
            "markdown": texts.str.contains(MARKDOWN),
            "wide_spacing": texts.str.contains("  ", regex=False),
            "no_capitals": texts == texts.str.lower(),
            "sure": texts.str.contains(_SURE),
        }
    ).astype(float)


def fit_surface(feature_changes: Floats, score_changes: Floats) -> Floats:
    """The weight of each feature in g. There is no intercept, as no change has no effect."""
    size = np.sqrt((feature_changes**2).mean(axis=0))
    scaled = feature_changes / np.where(size > 0, size, 1)
    penalty = _RIDGE * len(scaled) * np.eye(scaled.shape[1])
    weights = np.linalg.solve(scaled.T @ scaled + penalty, scaled.T @ score_changes)
    return weights / np.where(size > 0, size, 1)
