"""What sways a choice between two responses: length, format, position and the system."""

from collections.abc import Iterator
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
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.item_errors import misses
from judgeviz.metrics.sample import Matched, resampling_of, usable_gold
from judgeviz.results import cached
from judgeviz.stats.agreement import share
from judgeviz.stats.enough import FEWEST_ITEMS, FEWEST_TO_SPLIT
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.stats.votes import Crosstab
from judgeviz.study import responses
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import pair_order
from judgeviz.study.kinds import TIE, A, B, side_of
from judgeviz.study.study import Study


class PairEffects:
    """Accuracy where the right response has a feature, less accuracy where the wrong one has it.

    Without gold, it is the share of verdicts for the response that has it, less that for the other.
    """

    def __init__(self, study: Study, condition: Condition, seed: int) -> None:
        self.study, self.condition = study, condition
        self._resampling = resampling_of(study, seed)
        self._gold = usable_gold(study, condition, FEWEST_TO_SPLIT)
        orders = study.design.orders.get(condition, [condition])
        first, *others = pieces = list(map(self._decisions, orders))
        self._entries = sum(others, first)
        shown_first = [{"ab": A, "ba": B}.get(pair_order(one), TIE) for one in orders]
        self._shown_first = np.repeat(shown_first, [len(piece.item) for piece in pieces])

    @cached_property
    def effects(self) -> list[Effect]:
        effects, basis = [], Basis.PAIRS if self._gold else Basis.NONE
        everything = self._resampling(np.ones(len(self.study.items), dtype=bool))
        for feature, of, holder in self._holders():
            entries, has = self._decided(holder)
            if min(everything.count(entries.item[side]) for side in (has, ~has)) >= FEWEST_ITEMS:
                gap = _gap(entries, has, len(self.study.items), self._resampling)
                effects.append(Effect(feature, gap, basis, of=of))
        return with_systems_corrected(self.study, self.condition, effects)

    def by_group(self, effect: Effect) -> EffectByGroup:
        holder = next(h for f, of, h in self._holders() if (f, of) == (effect.feature, effect.of))
        entries, has = self._decided(holder)
        resampler = self._resampling(np.bincount(entries.item, minlength=len(self.study.items)) > 0)
        sides = {True: entries.keep(has), False: entries.keep(~has)}
        wrong = ~entries.right
        if self._gold:
            matched = Matched(self.study.scores(self.condition), self._gold)
            wrong = misses(matched, entries.item, entries.given)
        misled = entries.item[(has != (effect.estimate.value > 0)) & wrong]
        return EffectByGroup(
            effect,
            {key: share(e.item, e.right, resampler, e.weight) for key, e in sides.items()},
            pd.Series(misled).value_counts().index.to_numpy(np.int64),
        )

    def _decisions(self, condition: Condition) -> Crosstab:
        """Without gold, each side in turn stands for the right one."""
        scores = self.study.scores(condition)
        if self._gold:
            return Matched(scores, self._gold).decisions
        item, given = np.tile(scores.item, 2), np.tile(side_of(scores.value, scores.scale), 2)
        return Crosstab(item, given, np.repeat([A, B], len(scores)), np.ones(len(item)))

    def _decided(self, holder: Ints) -> tuple[Crosstab, Bools]:
        """The entries where one side is right and one has the feature, and whether that is one."""
        kept = (holder != TIE) & (self._entries.truth != TIE)
        return self._entries.keep(kept), (holder == self._entries.truth)[kept]

    def _holders(self) -> Iterator[tuple[Feature, str, Ints]]:
        """For each entry, the side that has more of the feature.

        Where lower is better, a verdict names the worse response, so this is the other side.
        """
        study = self.study
        way = -1 if study.lower_is_better(self.condition.criterion) else 1

        def more(a: Floats, b: Floats) -> Ints:
            return (np.sign(np.nan_to_num(way * (b - a))).astype(np.int64) + TIE)[
                self._entries.item
            ]

        if texts := responses.pair_columns(study):
            yield Feature.LENGTH, "", more(*(responses.characters(study, text) for text in texts))
            yield Feature.FORMAT, "", more(*(responses.has_markdown(study, text) for text in texts))
        yield Feature.POSITION, "", self._shown_first
        if sides := [
            study.items[column] for column in responses.system_columns(study, of_pairs=True)
        ]:
            judged = pd.concat(side.iloc[np.unique(self._entries.item)] for side in sides)
            for name in sorted(judged.value_counts().sort_index().nlargest(MOST_SYSTEMS).index):
                yield Feature.SYSTEM, name, more(*((s == name).to_numpy(float) for s in sides))


@cached
def _gap(entries: Crosstab, has: Bools, study_size: int, resampling: Resampling) -> Estimate:
    resampler = resampling(np.bincount(entries.item, minlength=study_size) > 0)
    sides = entries.keep(has), entries.keep(~has)
    with_it, without = (resampler.mean(side.item, side.right, side.weight) for side in sides)
    return resampler.estimate(with_it - without, (-1, 1))
