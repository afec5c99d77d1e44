"""Which items of two studies are the same."""

import numpy as np
import pandas as pd

from judgeviz.arrays import Ints
from judgeviz.study.responses import column_for, comparable_text
from judgeviz.study.study import ItemRole, Study

_TEXTS: tuple[ItemRole, ...] = ("response", "response_a", "response_b", "prompt")


def is_numbered_by_row(study: Study) -> bool:
    return any(condition.provenance.items_unnamed for condition in study.conditions)


def same_items(source: Study, target: Study) -> Ints:
    """Each of the source's items among the target's, or -1. They go by id, unless the response is
    another. Row numbers are not ids, so items that have only those go by their texts."""
    if source is target:
        return np.arange(len(source.items))
    shared = [role for role in _TEXTS if column_for(source, role) and column_for(target, role)]
    mine, theirs = (
        pd.DataFrame(
            {role: comparable_text(s.items[column_for(s, role)]) for role in shared}, s.items.index
        )
        for s in (source, target)
    )
    if is_numbered_by_row(source) or is_numbered_by_row(target):
        if not set(shared) - {"prompt"}:
            return np.full(len(source.items), -1)
        keys, known = (pd.util.hash_pandas_object(texts, index=False) for texts in (mine, theirs))
        places = pd.Series(np.arange(len(known)), known.to_numpy())[
            ~known.duplicated(keep=False).to_numpy()
        ]
        return keys.map(places).mask(keys.duplicated(keep=False)).fillna(-1).to_numpy(np.int64)
    place = target.items.index.get_indexer(source.items.index).astype(np.int64)
    theirs = theirs.reindex(mine.index)
    rewritten = (mine.notna() & theirs.notna() & (mine != theirs)).drop(
        columns="prompt", errors="ignore"
    )
    return np.where(rewritten.any(axis=1), -1, place)
