"""Like with like: vary one thing, hold the rest equal, and say what was held."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeviz.arrays import Bools
from judgeviz.metrics.sample import on_equal_terms
from judgeviz.numerals import counted
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import SWEEP, Factor, apart_from, grouped
from judgeviz.study.labels import scale_name
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import numeral
from judgeviz.study.study import Study

# Under this, resamples say nothing and no interval is worth a sentence.
FEWEST_ITEMS = 5
# A condition with less than this share of the others' items would cut theirs.
_NEARLY_ALL = 0.75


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
        runs = np.max([scores.counts[self.items] for scores in self.scores.values()], axis=0)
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
    for conditions, _ in sharing_items({c: given.covered for c, given in scores.items()}):
        if len(conditions) > 1:
            made = like_with_like(study, {c: scores[c] for c in conditions}, *varies)
            apart = f" \u00b7 {counted(made.size, 'item')}" * bool(found)
            taken = sum(other.label.startswith(made.label + apart) for other in found)
            found.append(replace(made, label=made.label + apart + f" ({taken + 1})" * bool(taken)))
    return found


def like_with_like(
    study: Study, conditions: Sequence[Condition] | Mapping[Condition, Ratings], *varies: Factor
) -> Comparison:
    """On whatever items all of them have, which may be none."""
    given = (
        conditions if isinstance(conditions, Mapping) else {c: study.scores(c) for c in conditions}
    )
    if len(grouped(list(given), *varies)) > 1:
        raise ValueError(f"The conditions differ in more than {', '.join(varies)}.")
    common = np.all([scores.covered for scores in given.values()], axis=0)
    given = {condition: scores.on(common) for condition, scores in given.items()}
    # One run is all that a greedy condition needs, so it does not cut the warm ones' runs.
    warm = [c for c in given if c.temperature != 0 or "temperature" not in varies] or list(given)
    equal = dict(zip(warm, on_equal_terms(*(given[c] for c in warm)), strict=True))
    return Comparison(varies, given | equal, study.labels.across(next(iter(given)), *varies))


def sharing_items(covered: Mapping[Condition, Bools]) -> Iterator[tuple[list[Condition], Bools]]:
    """Sets of conditions and their common items, the fullest first. A small rerun thus leaves the
    others their items, and is set against them on its own."""
    counts = {condition: np.count_nonzero(items) for condition, items in covered.items()}
    fullest = sorted(filter(counts.__getitem__, covered), key=lambda c: -counts[c])
    placed: set[Condition] = set()
    for first in (condition for condition in fullest if condition not in placed):
        common, joined = covered[first], {first}
        for condition in fullest:
            both = common & covered[condition]
            # Many conditions that each lack a few items must still leave some.
            if both.sum() >= max(_NEARLY_ALL * common.sum(), min(counts[first] / 2, 30)):
                common, joined = both, joined | {condition}
        placed |= joined
        yield [condition for condition in covered if condition in joined], common
