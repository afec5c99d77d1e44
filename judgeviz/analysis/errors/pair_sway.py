"""What sways a choice between two responses: length, format, position and the system."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.analysis.errors.effects import (
    LEAST_A_SIDE,
    MOST_SYSTEMS,
    Basis,
    Feature,
    Sway,
    SwayPicture,
    settled,
)
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.results import cached
from judgeviz.stats.agreement import share
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study import responses
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import pair_order
from judgeviz.study.kinds import TIE, A, B, side_of
from judgeviz.study.study import ItemRole, Study


class PairSway:
    """Accuracy where the right response has a feature, less accuracy where the wrong one has it.
    Without gold, the share of verdicts for the response that has it, less that for the other."""

    def __init__(self, study: Study, condition: Condition, seed: int) -> None:
        self.study, self.condition = study, condition
        self._resampling = Resampling(study.groups, seed)
        self._has_gold = usable_gold(study, condition, 2 * LEAST_A_SIDE) is not None
        orders = study.design.orders.get(condition, [condition])
        pieces = [self._decisions(one) for one in orders]
        self._item, self._given, self._truth, self._first, self._weight = map(
            np.concatenate, zip(*pieces, strict=True)
        )

    @cached_property
    def effects(self) -> list[Sway]:
        effects = []
        for feature, of, holder in self._holders():
            item, side, right, weight = self._counted(holder)
            sizes = [len(np.unique(item[side == has])) for has in (True, False)]
            if min(sizes) >= LEAST_A_SIDE:
                gap = _gap(item, side, right, weight, len(self.study.items), self._resampling)
                basis: Basis = "pairs" if self._has_gold else "none"
                effects.append(Sway(feature, gap, basis, len(np.unique(item)), of=of))
        return settled(self.study, self.condition, effects)

    def contrast(self, effect: Sway) -> SwayPicture:
        holder = next(h for f, of, h in self._holders() if (f, of) == (effect.feature, effect.of))
        item, side, right, weight = self._counted(holder)
        resampler = self._resampling(np.bincount(item, minlength=len(self.study.items)) > 0)
        names = {
            "length": ("The longer", "The shorter"),
            "format": ("The one in Markdown", "The plain one"),
            "position": ("The first shown", "The second shown"),
        }.get(effect.feature, (effect.of, "The other"))
        misled = item[(side != (effect.estimate.value > 0)) & (right == 0)]
        return SwayPicture(
            "Accuracy, by which is right" if self._has_gold else "Share of its verdicts",
            {
                name: share(item[side == has], right[side == has], resampler, weight[side == has])
                for name, has in zip(names, (True, False), strict=True)
            },
            True,
            pd.Series(misled).value_counts().index.to_numpy(np.int64),
        )

    def _decisions(self, one: Condition) -> tuple[Ints, Ints, Ints, Ints, Floats]:
        """Each decision's item, side, gold's side, and the side that was shown first."""
        scores = self.study.scores(one)
        item, given, truth = scores.item, side_of(scores.value, scores.scale), scores.item * 0
        weight = np.ones(len(item))
        if self._has_gold:
            entries = Sample.of(self.study, one).matched.decisions
            item, given, truth, weight = entries.item, entries.given, entries.truth, entries.weight
        first = {"ab": A, "ba": B}.get(pair_order(one), TIE)
        return item, given, truth, np.full(len(item), first), weight

    def _counted(self, holder: Ints) -> tuple[Ints, Bools, Floats, Floats]:
        """Each decision's item, whether the side in question has the feature, and 1 if it won."""
        item, given, truth, weight = self._item, self._given, self._truth, self._weight
        if not self._has_gold:
            item, given, holder = (np.tile(values, 2) for values in (item, given, holder))
            weight = np.tile(weight, 2)
            truth = np.repeat([A, B], len(self._item))
        kept = (holder != TIE) & (truth != TIE)
        return (
            item[kept],
            (holder == truth)[kept],
            (given == truth)[kept].astype(float),
            weight[kept],
        )

    def _holders(self) -> Iterator[tuple[Feature, str, Ints]]:
        """For each decision, the side that has more of the feature."""
        study = self.study

        def more(a: Floats, b: Floats) -> Ints:
            return (np.sign(np.nan_to_num(b - a)).astype(np.int64) + TIE)[self._item]

        def columns(*roles: ItemRole) -> list[str]:
            found = [column for role in roles if (column := responses.column_for(study, role))]
            return found if len(found) == len(roles) else []

        if texts := columns("response_a", "response_b"):
            yield "length", "", more(*(responses.characters(study, text) for text in texts))
            yield "format", "", more(*(responses.has_markdown(study, text) for text in texts))
        yield "position", "", self._first
        if sides := [study.items[column] for column in columns("system_a", "system_b")]:
            for name in sorted(pd.concat(sides).value_counts().index[:MOST_SYSTEMS]):
                yield "system", name, more(*((side == name).to_numpy(float) for side in sides))


@cached
def _gap(
    item: Ints, side: Bools, right: Floats, weight: Floats, size: int, resampling: Resampling
) -> Estimate:
    resampler = resampling(np.bincount(item, minlength=size) > 0)
    has, lacks = (
        resampler.mean(item[side == at], right[side == at], weight[side == at])
        for at in (True, False)
    )
    return resampler.estimate(has - lacks, (-1, 1))
