"""Which items are one response, that later batches have judged again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.stats.enough import count_once, first_of_each
from judgeviz.study.batch import Batch
from judgeviz.study.mapping import RESPONSE_ROLES
from judgeviz.study.same_text import comparable_text, is_cut_short
from judgeviz.study.tables import flagged

# A few corrected ratings, or a few changed scores, make no other set of responses.
A_FEW = 0.05
# Before the number of a row that had no id, where an earlier file had that number too.
NO_ID = "#"


@dataclass(frozen=True, eq=False)
class Responses:
    """A study's items as distinct responses. `texts` has a column for each role of text.

    Items are one response if they came with the same id and the same texts. Where the response's
    text is unknown, a batch with other labels than those ids had before holds other responses.
    """

    texts: pd.DataFrame
    batches: Sequence[Batch]
    gold: pd.DataFrame
    numbered_by_row: bool

    def count(self, items: Bools | None = None) -> int:
        """How many items these count as, or all of the study's, in a minimum or a caption."""
        return count_once(self.repeats, np.ones(len(self.texts), bool) if items is None else items)

    def count_by(self, items: Ints, part: Ints, parts: int) -> Ints:
        """A `count` for each of so many parts. `part` says which one each of the items is in."""
        distinct = pd.unique(self.numbers[items] * parts + part)
        return np.bincount(distinct % parts, minlength=parts)

    def once(self, items: Bools) -> Bools:
        return first_of_each(self.repeats, items)

    def with_repeats(self, items: Bools) -> Bools:
        """These items, and every other one of the same responses."""
        return items if self.repeats is None else np.isin(self.repeats, self.repeats[items])

    def find(self, ids: pd.Series, texts: pd.DataFrame) -> Ints:
        """The first item that came with each of these ids and texts, or -1. The texts' columns are
        some of its own."""

        def keyed(ids: pd.Series, texts: pd.DataFrame) -> pd.MultiIndex:
            parts = (comparable_text(cells).fillna("") for _, cells in texts.items())
            return pd.MultiIndex.from_arrays([ids, *parts])

        known = keyed(self.first_ids, self.texts[texts.columns])
        first = np.flatnonzero(~known.duplicated())
        return np.r_[first, -1][known[first].get_indexer(keyed(ids, texts))]

    @property
    def have_texts(self) -> bool:
        return any(role in self.texts for role in RESPONSE_ROLES)

    @cached_property
    def first_ids(self) -> pd.Series:
        """Each item's id as its file had it, without the suffix of a later batch."""
        ids = self.texts.index.to_series()
        return ids.str.replace(self._endings, "", regex=True) if self._endings else ids

    @cached_property
    def numbers(self) -> Ints:
        """A number for each item, equal for the same response."""
        return np.arange(len(self.texts)) if self.repeats is None else self.repeats

    @cached_property
    def repeats(self) -> Ints | None:
        """The `numbers`, or None if no response is repeated."""
        if not self._endings:
            return None
        numbers = self.by_id_and_text
        if not self.have_texts:
            numbers = _numbered(pd.DataFrame({"id": numbers, "apart": self._labelled_otherwise()}))
        return numbers if np.bincount(numbers).max(initial=0) > 1 else None

    @cached_property
    def by_id_and_text(self) -> Ints:
        """Numbers that take no account of labels. A test of change starts from these, because it
        can tell other responses from the same ones that were rated again."""
        if not self._endings:
            return np.arange(len(self.texts))
        keys = pd.DataFrame({"id": self.first_ids})
        if self.numbered_by_row and not self.have_texts:
            keys["id"] = keys["id"].mask(keys["id"].str.startswith(NO_ID), keys.index.to_series())
        for role, accepted in self._texts_as_accepted().items():
            texts = comparable_text(accepted)
            keys[role] = texts.fillna(texts.groupby(keys["id"]).transform("first"))
        return _numbered(keys)

    @cached_property
    def _endings(self) -> str:
        suffixes = sorted({re.escape(batch.suffix) for batch in self.batches} - {""})
        return f"(?:{'|'.join(suffixes)})+$" if suffixes else ""

    def _texts_as_accepted(self) -> pd.DataFrame:
        """Where a later batch's text was said to be the first one's, only cut short or with the
        prompt written otherwise, it is that first text."""
        texts = self.texts.copy()
        for batch in (batch for batch in self.batches if batch.suffix and batch.overlooked):
            later = texts.index[texts.index.str.endswith(batch.suffix)]
            for role, cells in texts.items():
                first = self.first_ids[later].map(cells).astype("str")
                if batch.overlooked == "cut-short":
                    is_same = is_cut_short(first, cells[later])
                else:
                    is_same = first.notna().to_numpy() & (role == "prompt")
                texts.loc[later[is_same], role] = first[is_same]
        return texts

    def _labelled_otherwise(self) -> pd.Series:
        """Each item's suffix if its batch came with labels that are not the first items' own."""
        ids = self.texts.index.to_series()
        suffix = ids.str.extract(f"({self._endings})", expand=False).fillna("").to_numpy()
        rated = self.gold[self.gold["score"].notna() & ~flagged(self.gold, "copied")]
        given_here = [batch.id for batch in self.batches if batch.kind == "labels"]
        rated = rated[~rated.reindex(columns=["batch"])["batch"].isin(given_here)]
        labels = rated.groupby(["item", "criterion"], observed=True)["score"].mean().unstack()
        own, first = (labels.reindex(of).to_numpy(float) for of in (ids, self.first_ids))
        counts = pd.DataFrame(
            {
                "own": (~np.isnan(own)).sum(axis=1),
                "either": (~np.isnan(own) | ~np.isnan(first)).sum(axis=1),
                "same": np.isclose(own, first).sum(axis=1),
            }
        )
        batch = counts.groupby(suffix).transform("sum")
        other = (batch["own"] > 0) & (batch["same"] < (1 - A_FEW) * batch["either"])
        return pd.Series(suffix).where(other, "")


def _numbered(keys: pd.DataFrame) -> Ints:
    return keys.groupby(list(keys), dropna=False).ngroup().to_numpy()
