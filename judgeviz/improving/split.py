"""The labelled items, split once: some to learn from, some to choose on, and some held out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats
from judgeviz.errors import InputError
from judgeviz.mitigate.tuner import LEAST_LABELS
from judgeviz.results import per_study
from judgeviz.stats.enough import FEWEST_GROUPS, FEWEST_ITEMS
from judgeviz.study.responses import comparable_text
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.study import Study

_SEED = 7
_SHARE_TO_LEARN_FROM = 0.4
# Two prompts are scored on the held-out items, and each may take this share of the budget.
_SHARE_TO_PROVE = 0.2
# What is left pays for about so many prompts on all the items to choose on.
_PROMPTS = 8
_FEWEST_ASKED = 2 * LEAST_LABELS + 2 * FEWEST_ITEMS
_MORE_LABELS = "Label more items at random, on the Label page or with judgeviz sample."


@dataclass(frozen=True, eq=False)
class ItemSplit:
    """Item ids, each part in a random order so that any start of it is a fair sample."""

    learn: pd.Index
    choose: pd.Index
    held_out: pd.Index


@per_study
def held_out(study: Study) -> Bools:
    """About half of the items, in whole groups. It follows from an id alone, so no later item,
    rating or run moves one across."""
    return steady_numbers(_units(study), 1, _SEED)[:, 0] < 0.5


def in_random_order(ids: pd.Index) -> pd.Index:
    return ids[steady_numbers(ids, 3, _SEED)[:, 2].argsort(kind="stable")]


def split_items(
    study: Study, labelled: Bools, texts: pd.DataFrame, budget: int, orders: int = 1
) -> ItemSplit:
    """As many of the `labelled` items as the budget pays for. `texts` has what the judge reads
    of each item, and `orders` is how many calls it takes for one item."""
    if (asked := budget // orders) < _FEWEST_ASKED:
        raise InputError(
            f"Improving this judge needs a budget of at least {_FEWEST_ASKED * orders} calls."
        )
    ids, units, held = study.items.index, _units(study), labelled & held_out(study)
    open_items = labelled & ~held & ~_same_text_as(held, texts)
    to_prove = in_random_order(ids[held])[: max(int(asked * _SHARE_TO_PROVE), LEAST_LABELS)]
    _check_is_enough(labelled, held, open_items, units[ids.isin(to_prove)].nunique())

    chance = steady_numbers(units, 2, _SEED)[:, 1]
    if units[open_items].nunique() == 1:
        chance = steady_numbers(ids, 2, _SEED)[:, 1]
    learn = open_items & (chance < _cut(chance[open_items]))
    to_choose_on = max((asked - 2 * len(to_prove)) // _PROMPTS, FEWEST_ITEMS)
    choose = in_random_order(ids[open_items & ~learn])[:to_choose_on]
    return ItemSplit(in_random_order(ids[learn]), choose, to_prove)


def _units(study: Study) -> pd.Index:
    """Each item's group, or its id where it has none."""
    ids = study.items.index.to_series()
    return pd.Index(ids if study.groups is None else study.items["group"].fillna(ids))


def _same_text_as(held: Bools, texts: pd.DataFrame) -> Bools:
    """To learn from a copy of a held-out item would be to see that item."""
    rows = pd.util.hash_pandas_object(texts.fillna("").apply(comparable_text), index=False)
    return rows.isin(rows[held]).to_numpy()


def _cut(chance: Floats) -> float:
    """The number below which whole groups come nearest to the share to learn from."""
    numbers, sizes = np.unique(chance, return_counts=True)
    shares = sizes.cumsum()[:-1] / len(chance)
    return float(numbers[1 + np.abs(shares - _SHARE_TO_LEARN_FROM).argmin()])


def _check_is_enough(labelled: Bools, held: Bools, open_items: Bools, held_groups: int) -> None:
    if min(held.sum(), open_items.sum()) < LEAST_LABELS:
        copies = (labelled & ~held & ~open_items).sum()
        left_out = f" Another {copies:,} have the same text as a held-out item." if copies else ""
        raise InputError(
            f"Improving a judge needs {LEAST_LABELS} labelled items to work on and "
            f"{LEAST_LABELS} to hold out. These items give {open_items.sum():,} and "
            f"{held.sum():,}.{left_out} {_MORE_LABELS}"
        )
    if held_groups < FEWEST_GROUPS:
        raise InputError(
            f"Whole groups are held out, and proving a gain takes {FEWEST_GROUPS} of them. These "
            f"items give {held_groups}. Label items from more groups."
        )
