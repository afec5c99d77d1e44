"""The one rule for too little data.

A figure is always shown. On too little its interval is withheld, and whatever is claimed needs an
interval, so every sentence, table and chart follows from this. The limits come from
`benchmarks/coverage.py`. A corrected mean is not resampled, and Student's t widens its interval for
few groups, so it needs only the items.
"""

from dataclasses import dataclass
from enum import auto

import numpy as np

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.codes import PlainEnum

FEWEST_ITEMS, FEWEST_GROUPS = 10, 5
# An effect or a slice sets some items against the others, and each side needs the fewest.
FEWEST_TO_SPLIT = 2 * FEWEST_ITEMS
# From here on, a figure can carry a finding or a recommendation. A fix's gain on held-out items
# needs only an interval: it is one test, and `benchmarks/improve.py` counts how often it misleads.
ENOUGH_ITEMS = 30
# How many labels to ask of someone who has too few.
FIRST_LABELS = 50


class Lack(PlainEnum):
    ITEMS = auto()
    GROUPS = auto()
    # Items whose verdict is not the commonest one.
    MINORITY = auto()
    GOLD_LEVELS = auto()


@dataclass(frozen=True)
class Shortfall:
    """Why an interval is withheld: what the figure lacks, and how many of those it needs."""

    lack: Lack
    needed: int


def shortfall(
    items: int, groups: int, fewest_items: int = FEWEST_ITEMS, fewest_groups: int = FEWEST_GROUPS
) -> Shortfall | None:
    """None if there is enough for an interval. An item with no group is a group of its own."""
    if items < fewest_items:
        return Shortfall(Lack.ITEMS, fewest_items)
    return Shortfall(Lack.GROUPS, fewest_groups) if groups < fewest_groups else None


def first_of_each(responses: Ints | None, items: Bools) -> Bools:
    """These items, less those that repeat an earlier one's number in `responses`. A response that
    is judged again is no fresh evidence, so it counts once towards every minimum."""
    if responses is None:
        return items
    at, once = np.flatnonzero(items), np.zeros(len(items), dtype=bool)
    once[at[np.unique(responses[at], return_index=True)[1]]] = True
    return once


def count_once(responses: Ints | None, items: Bools) -> int:
    """How many of the items `first_of_each` keeps."""
    distinct = items if responses is None else np.bincount(responses[items])
    return int(np.count_nonzero(distinct))


def count_in_and_out(responses: Ints | None, part: Ints, parts: int) -> tuple[Ints, Ints]:
    """For each of so many parts, `count_once` of its items, and of all the others. `part` says
    which one each item is in."""
    if responses is None:
        inside = np.bincount(part, minlength=parts)
        return inside, len(part) - inside
    response, part = np.divmod(np.unique(responses * parts + part), parts)
    spread = np.bincount(response)
    only_here = np.bincount(part[spread[response] == 1], minlength=parts)
    return np.bincount(part, minlength=parts), np.count_nonzero(spread) - only_here


def weights_once(responses: Ints | None, among: Bools) -> Floats:
    """A weight for each item, so that those `among` them add up to 1 for each response."""
    if responses is None:
        return among.astype(float)
    return among / np.bincount(responses, among)[responses].clip(1)


def share_once(responses: Ints | None, some: Bools, among: Bools) -> float:
    """The share that `some` have `among` the items, where each response weighs the same."""
    weight = weights_once(responses, among)
    return round(float(weight[some].sum() / max(weight.sum(), 1)), 9)
