"""The items that no search for a better prompt may see, and those that are fair to a judge."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools
from judgeviz.results import per_study
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import TRAINED_ON_ITEM
from judgeviz.study.gold import Gold
from judgeviz.study.responses import has_text
from judgeviz.study.same_text import comparable_text
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.study import Study

SPLIT_SEED = 7


@per_study
def held_out(study: Study) -> Bools:
    """About half of the items, in whole groups. It follows from an id alone, so no later item,
    rating or run moves one across."""
    return steady_numbers(split_units(study), 1, SPLIT_SEED)[:, 0] < 0.5


@per_study
def out_of_sight(study: Study) -> Bools:
    """The held-out items and their copies, which whoever edits a prompt should not read. A copy
    has the same prompt and response, or the same of whatever one of the judges' prompts shows."""
    held = held_out(study)
    if not has_text(study):
        return held
    texts = study.text_columns.values() if study.responses.have_texts else study.items.columns
    shown = {(*c.provenance.fields.values(),) for c in study.conditions if c.provenance.prompt}
    tables = (study.items.filter({*columns} - {"group"}) for columns in (texts, *shown))
    return np.any([held, *(with_copies(held, table) for table in tables if not table.empty)], 0)


def with_copies(items: Bools, texts: pd.DataFrame) -> Bools:
    """To learn from a copy of a held-out item would be to see that item."""
    rows = pd.util.hash_pandas_object(texts.fillna("").apply(comparable_text), index=False)
    return rows.isin(rows[items]).to_numpy()


def split_units(study: Study) -> pd.Index:
    """Each item's group, or its id where it has none."""
    ids = study.items.index.to_series()
    by_group = study.groups is not None or (study.cut_from_groups and "group" in study.items)
    return pd.Index(study.items["group"].fillna(ids) if by_group else ids)


def was_chosen(study: Study, condition: Condition) -> bool:
    """Whether a search picked it for doing well on the other items, which therefore flatter it."""
    return any(use.chosen and use.version == condition.id for use in study.review.held_out_uses)


def unseen_items(study: Study, condition: Condition) -> Bools:
    """The items on which a condition can be measured fairly: it was neither chosen nor trained on
    them."""
    unseen = (
        held_out(study).copy() if was_chosen(study, condition) else np.ones(len(study.items), bool)
    )
    if _has_trained_items(study):
        decisions = study.decisions_of(condition)
        unseen[decisions["item"].cat.codes[decisions["note"] == TRAINED_ON_ITEM]] = False
    return unseen


def unseen_by_all(study: Study, conditions: Iterable[Condition]) -> Bools:
    return np.all([unseen_items(study, condition) for condition in conditions], axis=0)


@per_study
def fair_gold(study: Study, condition: Condition) -> Gold | None:
    """The gold that a condition is measured against: its criterion's, on its unseen items."""
    gold = study.gold_for(condition.criterion)
    return gold and gold.on(unseen_items(study, condition))


@per_study
def _has_trained_items(study: Study) -> bool:
    return bool((study.decisions["note"] == TRAINED_ON_ITEM).any())
