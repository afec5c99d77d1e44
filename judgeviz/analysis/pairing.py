"""Two conditions, of one study or of two, put on equal terms: the same items and as many runs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judgeviz.analysis.draws import on_equal_terms, usual_runs
from judgeviz.arrays import Bools, Ints
from judgeviz.stats.resampling import Resampler
from judgeviz.study.condition import Condition
from judgeviz.study.grid import comparable
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_ENOUGH_TO_PAIR = 30


@dataclass(frozen=True)
class Side:
    study: Study
    condition: Condition
    name: str


@dataclass(frozen=True)
class Sample:
    """The scores of one side that are compared, and their gold."""

    scores: Ratings
    gold: Ratings | None
    groups: Ints | None
    seed: int

    def resample(self, items: Bools) -> Resampler:
        return Resampler(items, self.groups, self.seed)


@dataclass(frozen=True)
class Pairing:
    """Paired samples both index the first study's items, and resample alike."""

    a: Sample
    b: Sample
    paired: bool
    basis: str


def pair(a: Side, b: Side, seed: int) -> Pairing:
    """Items with the same id are the same item. Sides that share too few stay unpaired."""
    first, second = _sample(a, b, seed), _sample(b, a, seed + 1)
    equal = on_equal_terms(first.scores, _onto(second.scores, b.study, a.study))
    fewest = equal[0].counts
    common = int(np.count_nonzero(fewest))
    sizes = [int(own.scores.covered.sum()) for own in (first, second)]
    if common < max(1, min(_ENOUGH_TO_PAIR, min(sizes) / 2)):
        runs = min(usual_runs(own.scores) for own in (first, second))
        first, second = (
            replace(own, scores=own.scores.keep(own.scores.turn < runs)) for own in (first, second)
        )
        basis = (
            f"Not paired, since they share {common:,} of their {sizes[0]:,} and {sizes[1]:,} "
            "scored items, so part of any difference may lie in the items. Each item counts up to "
            f"{_runs(runs)}."
        )
        return Pairing(first, second, False, basis)

    groups = first.groups
    if groups is None and second.groups is not None:
        groups = second.groups[b.study.items.index.get_indexer(a.study.items.index)]
    gold = second.gold and _onto(second.gold, b.study, a.study)
    first, second = Sample(equal[0], first.gold, groups, seed), Sample(equal[1], gold, groups, seed)
    runs = usual_runs(equal[0])
    each = f"{_runs(runs)} each"
    if fewest.sum() != runs * common:
        each = f"runs cut to the same number on each (mostly {runs})"
    sentences = [f"Paired on {common:,} common item{'s' * (common != 1)}, with {each}."]
    if max(sizes) > common:
        sentences.append(
            f"Left out: {sizes[0] - common:,} of A's and {sizes[1] - common:,} of B's."
        )
    sentences += _cautions(a, b, first, second)
    return Pairing(first, second, True, " ".join(sentences))


def _sample(own: Side, other: Side, seed: int) -> Sample:
    """A study with no gold of its own borrows the other's."""
    criterion = own.condition.criterion
    gold = own.study.gold_for(criterion)
    if gold is None and (borrowed := other.study.gold_for(criterion)):
        gold = _onto(borrowed, other.study, own.study)
    usable = gold if gold and comparable(own.condition.scale, gold.scale) else None
    return Sample(own.study.scores(own.condition), usable, own.study.groups, seed)


def _onto(ratings: Ratings, source: Study, target: Study) -> Ratings:
    if source is target:
        return ratings
    item = target.items.index.get_indexer(source.items.index)[ratings.item].astype(np.int64)
    return replace(ratings, study_size=len(target.items), item=item).keep(item >= 0)


def _cautions(a: Side, b: Side, first: Sample, second: Sample) -> list[str]:
    common, cautions = first.scores.covered, []
    if first.gold and second.gold and first.gold is not second.gold:
        golds = [own.scale.position(own.means)[common] for own in (first.gold, second.gold)]
        if differing := np.count_nonzero(np.abs(golds[0] - golds[1]) > 1e-9):
            cautions.append(f"Each is held to its own gold, which differs on {differing:,} items.")
    if a.study is not b.study:
        ids = a.study.items.index[common]
        for column in a.study.items.columns.intersection(b.study.items.columns):
            texts = pd.concat([side.study.items.loc[ids, column] for side in (a, b)], axis=1)
            known = texts.dropna()
            if differing := np.count_nonzero(known.iloc[:, 0] != known.iloc[:, 1]):
                cautions.append(f'{differing:,} items with the same id differ in "{column}".')
    return cautions


def _runs(count: int) -> str:
    return f"{count} run{'s' * (count != 1)}"
