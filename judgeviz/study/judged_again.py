"""Which items are one response, that later batches have judged again."""

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.results import per_study
from judgeviz.study.responses import comparable_text
from judgeviz.study.same_items import response_columns, texts_as_accepted
from judgeviz.study.study import Study
from judgeviz.study.tables import flagged, is_in


@per_study
def response_numbers(study: Study) -> Ints:
    """A number for each item, equal where a later batch judged the same id and text again."""
    if not any(batch.suffix for batch in study.batches):
        return np.arange(len(study.items))
    keys = pd.DataFrame({"id": study.first_ids})
    for column, as_said in texts_as_accepted(study).items():
        texts = comparable_text(as_said)
        keys[f"text {column}"] = texts.fillna(texts.groupby(keys["id"]).transform("first"))
    return keys.groupby(list(keys), dropna=False).ngroup().to_numpy()


@per_study
def sure_response_numbers(study: Study) -> Ints:
    """As `response_numbers`, for counting evidence. Without texts an id may stand for other
    responses, so it is the same one only where its labels were taken over from the first."""
    if response_columns(study) or not any(batch.suffix for batch in study.batches):
        return response_numbers(study)
    ids = study.items.index
    has_copies = is_in(ids, study.gold["item"][flagged(study.gold, "copied")])
    return pd.factorize(np.where(has_copies, study.first_ids, ids))[0].astype(np.int64)


def each_response_once(study: Study, items: Bools) -> Bools:
    """These items, less those that are an earlier one's response judged again."""
    if not any(batch.suffix for batch in study.batches):
        return items
    at, once = np.flatnonzero(items), np.zeros(len(items), dtype=bool)
    once[at[np.unique(sure_response_numbers(study)[at], return_index=True)[1]]] = True
    return once
