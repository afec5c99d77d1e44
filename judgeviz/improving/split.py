"""The labelled items, split once: some to learn from, some to choose on, and some held out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats
from judgeviz.errors import InputError
from judgeviz.improving.examples import shown_columns
from judgeviz.judges.fields import text_columns
from judgeviz.judges.items import item_table
from judgeviz.judges.jobs.job import ImproveOrder
from judgeviz.judges.spec import RunSpec
from judgeviz.mitigate.tuner import LEAST_LABELS
from judgeviz.stats.enough import ENOUGH_ITEMS, FEWEST_GROUPS, FEWEST_ITEMS
from judgeviz.study.held_out import SPLIT_SEED, held_out, split_units, with_copies
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.study import Study

_SHARE_TO_LEARN_FROM = 0.4
# Two prompts are scored on the held-out items, and each may take this share of the budget.
_SHARE_TO_PROVE = 0.2
# Testing both for a bias takes no more than this share.
_SHARE_TO_PROBE = 0.2
# What is left pays for about so many prompts on all the items to choose on. With a writer, more
# rounds are worth more than surer ones.
_PROMPTS, _PROMPTS_WITH_A_WRITER = 6, 10
# On few items luck picks the version, so a small budget pays for as few prompts as this instead.
_FEWEST_PROMPTS = 5
LEAST_TO_IMPROVE = 2 * LEAST_LABELS
_FEWEST_ASKED = LEAST_TO_IMPROVE + 2 * FEWEST_ITEMS
# Ids split the labels as a coin would. Of 50, fewer than this fall on one side 3 times in 1,000.
_FEWEST_A_SIDE = 15
_MORE_LABELS = "Label more items at random, on the Label page or with judgeviz sample."


@dataclass(frozen=True, eq=False)
class ItemSplit:
    """Item ids, each part in a random order so that any start of it is a fair sample. Calls are
    set aside to test two versions for a bias on `to_probe` of the held-out items."""

    learn: pd.Index
    choose: pd.Index
    held_out: pd.Index
    to_probe: int


def in_random_order(ids: pd.Index) -> pd.Index:
    return ids[steady_numbers(ids, 3, SPLIT_SEED)[:, 2].argsort(kind="stable")]


def split_items(
    study: Study, labelled: Bools, spec: RunSpec, order: ImproveOrder, changes: int
) -> ItemSplit:
    """As many of the `labelled` items as the budget pays for. The test for a bias makes so many
    `changes` to an item."""
    budget, orders = order.budget, spec.task.orders
    if (asked := budget // orders) < _FEWEST_ASKED:
        raise InputError(
            f"Improving this judge needs a budget of at least {_FEWEST_ASKED * orders} calls."
        )
    labelled = study.responses.once(labelled)
    ids, units, held = study.items.index, split_units(study), labelled & held_out(study)
    open_items = labelled & ~held & ~_copies_as_shown(study, spec)
    to_prove = in_random_order(ids[held])[: max(int(asked * _SHARE_TO_PROVE), LEAST_LABELS)]
    _check_is_enough(labelled, held, open_items, units[ids.isin(to_prove)].nunique())

    chance = steady_numbers(units, 2, SPLIT_SEED)[:, 1]
    if units[open_items].nunique() == 1:
        chance = steady_numbers(ids, 2, SPLIT_SEED)[:, 1]
    learn = open_items & (chance < _cut(chance[open_items]))
    can_probe = 0 < 2 * changes * ENOUGH_ITEMS <= asked * _SHARE_TO_PROBE
    to_probe = ENOUGH_ITEMS if can_probe and len(to_prove) >= ENOUGH_ITEMS else 0
    to_search = asked - 2 * (len(to_prove) + changes * to_probe)
    prompts = _PROMPTS_WITH_A_WRITER if order.writer else _PROMPTS
    enough = min(ENOUGH_ITEMS, to_search // _FEWEST_PROMPTS)
    to_choose = max(to_search // prompts, enough, FEWEST_ITEMS)
    choose = in_random_order(ids[open_items & ~learn])[:to_choose]
    return ItemSplit(in_random_order(ids[learn]), choose, to_prove, to_probe)


def _copies_as_shown(study: Study, spec: RunSpec) -> Bools:
    """The items whose texts this judge cannot tell from a held-out one's. It may also be handed
    ids, counts or a system's name, but the writer would still have read those texts."""
    shown = item_table(study)[list(dict.fromkeys(shown_columns(spec, study).values()))]
    texts = shown.filter(text_columns(study))
    return with_copies(held_out(study), shown if texts.empty else texts)


def _cut(chance: Floats) -> float:
    """The number below which whole groups come nearest to the share to learn from. That share is
    smaller where it would leave too few items to choose on."""
    wanted = min(_SHARE_TO_LEARN_FROM, 1 - FEWEST_ITEMS / len(chance))
    numbers, sizes = np.unique(chance, return_counts=True)
    shares = sizes.cumsum()[:-1] / len(chance)
    return float(numbers[1 + np.abs(shares - wanted).argmin()])


def _check_is_enough(labelled: Bools, held: Bools, open_items: Bools, held_groups: int) -> None:
    sides = held.sum(), open_items.sum()
    if sum(sides) < LEAST_TO_IMPROVE or min(sides) < _FEWEST_A_SIDE:
        copies = (labelled & ~held & ~open_items).sum()
        left_out = f" Another {copies:,} have the same text as a held-out item." if copies else ""
        raise InputError(
            f"Improving a judge needs {LEAST_TO_IMPROVE} labelled items, with {_FEWEST_A_SIDE} to "
            f"work on and {_FEWEST_A_SIDE} to hold out. These items give {open_items.sum():,} and "
            f"{held.sum():,}.{left_out} {_MORE_LABELS}"
        )
    if held_groups < FEWEST_GROUPS:
        raise InputError(
            f"Whole groups are held out, and proving a gain takes {FEWEST_GROUPS} of them. These "
            f"items give {held_groups}. Label items from more groups."
        )
