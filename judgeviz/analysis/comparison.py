"""Like with like: vary one thing, hold the rest equal, and say what was held."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeviz.arrays import Bools
from judgeviz.numerals import counted
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import SWEEP, Factor, apart_from, grouped
from judgeviz.study.labels import scale_name
from judgeviz.study.pairing import Pairing, pair, pairings
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import numeral
from judgeviz.study.study import Study


@dataclass(frozen=True, eq=False)
class Comparison:
    """Conditions that differ only in what it `varies`, on the same items with as many runs each.
    `label` tells it from the study's other comparisons."""

    varies: tuple[Factor, ...]
    scores: Mapping[Condition, Ratings]
    label: str

    @cached_property
    def items(self) -> Bools:
        return next(iter(self.scores.values())).covered

    @cached_property
    def size(self) -> int:
        return int(self.items.sum())

    def held(self, readout: str = "") -> str:
        """What is equal, in words. `readout` stands in for the stored runs."""
        shared = apart_from(next(iter(self.scores)), *self.varies)
        named = {
            "prompt": shared.variant,
            "criterion": shared.criterion,
            "range": None if "scale" in self.varies else scale_name(shared.scale),
            "temperature": None if shared.temperature is None else numeral(shared.temperature),
        } | {name.replace("_", " "): at for name, at in shared.settings.items() if name != SWEEP}
        runs = np.max([scores.runs[self.items] for scores in self.scores.values()], axis=0)
        fewest, most = int(runs.min(initial=1000)), int(runs.max(initial=0))
        each = f"{fewest} to " * (fewest < most) + f"{counted(most, 'run')} an item"
        said = [f"{name} {value}" for name, value in named.items() if value is not None]
        return ", ".join([*said, counted(self.size, "item"), readout or each])

    def on(self, items: Bools) -> "Comparison":
        return replace(self, scores={c: scores.on(items) for c, scores in self.scores.items()})


def comparisons(study: Study, conditions: Sequence[Condition], varies: Factor) -> list[Comparison]:
    """All that these conditions allow. Those that differ in anything else are never mixed."""
    return [
        comparison
        for alike in grouped(conditions, varies).values()
        for comparison in compare(study, {c: study.scores(c) for c in alike}, varies)
    ]


def compare(study: Study, scores: Mapping[Condition, Ratings], *varies: Factor) -> list[Comparison]:
    """One comparison, and another for each smaller set of items that only some conditions have."""
    found: list[Comparison] = []
    for pairing in pairings(scores) if scores else ():
        if len(pairing.given) > 1:
            made = _comparison(study, pairing, varies)
            label = f"{made.label} \u00b7 {counted(made.size, 'item')}" if found else made.label
            if taken := sum(other.label.startswith(label) for other in found):
                label += f" ({taken + 1})"
            found.append(replace(made, label=label))
    return found


def like_with_like(
    study: Study, conditions: Sequence[Condition] | Mapping[Condition, Ratings], *varies: Factor
) -> Comparison:
    """The first, and those of the others that share its items. With none, it has no items."""
    given = (
        conditions if isinstance(conditions, Mapping) else {c: study.scores(c) for c in conditions}
    )
    if len(grouped(list(given), *varies)) > 1:
        raise ValueError(f"The conditions differ in more than {', '.join(varies)}.")
    return _comparison(study, pair(given, needs=next(iter(given))), varies)


def _comparison(
    study: Study, pairing: Pairing[Condition], varies: tuple[Factor, ...]
) -> Comparison:
    if "temperature" in varies and any(c.temperature != 0 for c in pairing.given):
        # One run is all that a greedy condition needs, so it does not cut the warm ones' runs.
        pairing = replace(pairing, exempt=[c for c in pairing.given if c.temperature == 0])
    label = study.labels.across(next(iter(pairing.given)), *varies)
    return Comparison(varies, pairing.scores, label)
