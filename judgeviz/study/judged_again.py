"""Which items are one response, that later batches have judged again."""

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.results import per_study
from judgeviz.stats.enough import count_once, first_of_each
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
def repeated_responses(study: Study) -> Ints | None:
    """As `response_numbers`, for counting evidence, or None if no response is repeated.

    Without texts an id may stand for other responses, so it is the same one only where its labels
    were taken over from the first.
    """
    if not any(batch.suffix for batch in study.batches):
        return None
    if response_columns(study):
        numbers = response_numbers(study)
    else:
        ids = study.items.index
        has_copies = is_in(ids, study.gold["item"][flagged(study.gold, "copied")])
        numbers = pd.factorize(np.where(has_copies, study.first_ids, ids))[0].astype(np.int64)
    return numbers if np.bincount(numbers).max(initial=0) > 1 else None


def each_response_once(study: Study, items: Bools) -> Bools:
    return first_of_each(repeated_responses(study), items)


def count_responses(study: Study, items: Bools | None = None) -> int:
    """How many items these count as, or all of the study's, in a minimum or a caption."""
    items = np.ones(len(study.items), dtype=bool) if items is None else items
    return count_once(repeated_responses(study), items)


def count_left_aside(study: Study, criterion: str | None) -> int:
    """How many picked items are in no figure, because a random sample has followed them."""
    every, gold = study.every_rating(criterion), study.gold_for(criterion)
    if not (every and gold):
        return 0
    return count_responses(study, every.covered) - count_responses(study, gold.covered)
