"""Which items are one response, that later batches have judged again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.stats.enough import FEWEST_ITEMS, count_in_and_out, count_once, first_of_each
from judgeviz.study.batch import Batch
from judgeviz.study.mapping import RESPONSE_ROLES
from judgeviz.study.same_text import comparable_text, is_cut_short
from judgeviz.study.tables import in_batches

# A few corrected ratings, or a few changed scores, make no other set of responses.
A_FEW = 0.05
# Before the number of a row that had no id, where an earlier file had that number too.
NO_ID = "#"


@dataclass(frozen=True, eq=False)
class Responses:
    """A study's items as distinct responses. `texts` has a column for each role of text.

    Items are one response if they came with the same id and the same texts. Where the response's
    text is unknown, a batch with other labels than those ids had before holds other responses.
    `ratings` are all that were ever given. A part of a study has too few of them to tell, so it
    goes by the numbers that its ids have `in_the_whole`.
    """

    texts: pd.DataFrame
    batches: Sequence[Batch]
    ratings: Sequence[pd.DataFrame]
    numbered_by_row: bool
    in_the_whole: pd.Series | None = None

    def count(self, items: Bools | Ints | None = None) -> int:
        """How many items these count as, or all of the study's, in a minimum or a caption."""
        chosen = np.full(len(self.texts), items is None)
        if items is not None:
            chosen[items] = True
        return count_once(self.repeats, chosen)

    def repeats_of(self, items: Bools | Ints) -> Ints | None:
        """The `repeats` of these items alone."""
        return None if self.repeats is None else self.repeats[items]

    def count_by(self, items: Ints, part: Ints) -> tuple[Ints, Ints]:
        """A `count` of the items in each `part`, and of those outside it."""
        return count_in_and_out(self.repeats_of(items), part, part.max(initial=0) + 1)

    def once(self, items: Bools) -> Bools:
        """One of these items for each response: the one that came first, with its text if any."""
        if self.repeats is None:
            return items
        once, order = np.zeros(len(items), bool), self._preference
        once[order] = first_of_each(self.repeats[order], items[order])
        return once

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
        first = self._preference[~known[self._preference].duplicated()]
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
        if self.in_the_whole is None:
            keys = pd.DataFrame({"id": self.by_id_and_text, "set": self._label_sets()})
        else:
            keys = self.in_the_whole[self.texts.index].to_frame("number")
        numbers = _numbered(keys)
        return numbers if np.bincount(numbers).max(initial=0) > 1 else None

    @property
    def by_item(self) -> pd.Series | None:
        """What a part of the study is given as `in_the_whole`."""
        return pd.Series(self.numbers, self.texts.index) if self._endings else None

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

    @cached_property
    def _turn(self) -> Ints:
        """0 for an item under its own id, and otherwise its batch's place, from 1."""
        if not self._endings:
            return np.zeros(len(self.texts), np.int64)
        turns = {batch.suffix: at for at, batch in enumerate(self.batches, 1) if batch.suffix}
        last = self.texts.index.str.extract(f"({'|'.join(map(re.escape, turns))})$", expand=False)
        return pd.Series(last).map(turns).fillna(0).to_numpy(np.int64)

    @cached_property
    def _lacks_text(self) -> Bools:
        return self.texts.filter(RESPONSE_ROLES).isna().all(axis=1).to_numpy()

    @cached_property
    def _preference(self) -> Ints:
        return np.lexsort((self._turn, self._lacks_text))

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

    def _label_sets(self) -> Ints:
        """Among ids with a text missing, a new number for each batch that came with labels other
        than the last ones. A batch without labels goes with the first."""
        numbers, turn = self.by_id_and_text, self._turn
        unsure = np.isin(numbers, numbers[self._lacks_text]) & (np.bincount(numbers) > 1)[numbers]
        labels = self._labels_in_files(unsure)
        labels = labels.assign(id=numbers[labels["at"]], turn=turn[labels["at"]])
        keys = ["id", "criterion", "turn"]
        turns = labels[keys].drop_duplicates().sort_values("turn")
        turns["last"] = turns.groupby(keys[:2], observed=True)["turn"].shift(fill_value=-1)
        before = labels[[*keys, "score"]].rename(columns={"turn": "last", "score": "was"})
        both = labels.merge(turns).merge(before, how="left")
        agree = both.assign(same=np.isclose(both["score"], both["was"])).groupby(keys)["same"].any()
        same = agree.groupby("turn")
        # A handful of labels may agree by chance, unless they are all that the batch could have.
        fewest = np.minimum(FEWEST_ITEMS, np.bincount(turn[unsure])[same.size().index])
        is_other = ((same.mean() < 1 - A_FEW) | (same.size() < fewest)).drop(0, errors="ignore")
        return np.where(unsure, is_other.cumsum().reindex(turn, fill_value=0), 0)

    def _labels_in_files(self, items: Bools) -> pd.DataFrame:
        """The mean rating that each file gave the item `at` each place. Later ratings and
        corrections change none of these, and so cannot split a response."""
        rated = pd.concat(self.ratings).reindex(columns=["item", "criterion", "batch", "score"])
        rated = rated[~in_batches(rated, self.batches, "labels")]
        rated = rated.assign(at=self.texts.index.get_indexer(pd.Index(rated["item"])))
        rated = rated[items[rated["at"]] & rated["score"].notna()].astype({"criterion": "str"})
        files = rated.groupby(["at", "criterion", "batch"], dropna=False, observed=True)
        return files["score"].mean().reset_index()


def _numbered(keys: pd.DataFrame) -> Ints:
    return keys.groupby(list(keys), dropna=False).ngroup().to_numpy()
