"""A study's runs and probabilities, lined up on a list of items."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.mitigate.recipe import Source
from judgeviz.results import memo
from judgeviz.study.condition import Condition
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.ratings import Ratings
from judgeviz.study.responses import response_column, surface
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.study import Study

_MOST_KEPT_BYTES = 64_000_000


class Answers:
    """`chosen` holds positions among the study's items, and is put in the order of their ids so
    that no result depends on a file's. `found` says which condition stands for a source, and
    `compared` holds the runs of those that were put on equal terms."""

    def __init__(
        self,
        study: Study,
        chosen: Ints,
        found: Mapping[Source, Condition] | None = None,
        compared: Mapping[Condition, Ratings] | None = None,
    ) -> None:
        self.study, self._compared = study, compared or {}
        self.chosen = chosen[study.items.index[chosen].argsort()]
        self.ids = study.items.index[self.chosen]
        self.size = len(chosen)
        self.found = found or {
            Source.of(condition): condition for condition in study.design.conditions
        }
        kept = LRUCache[Any, Any](_MOST_KEPT_BYTES, lambda made: getattr(made, "nbytes", 0) + 1000)
        self.remember: Callable[[Hashable, Callable[[], Any]], Any] = memo(kept)

    @property
    def items(self) -> Bools:
        return self._place >= 0

    @cached_property
    def groups(self) -> Ints | None:
        return None if self.study.groups is None else self.study.groups[self.chosen]

    @cached_property
    def too_few_groups(self) -> bool:
        return self.groups is not None and len(np.unique(self.groups)) < 3

    @cached_property
    def units(self) -> Ints:
        """What a fold must keep whole: groups, or items where there are too few groups to deal."""
        if self.groups is None or self.too_few_groups:
            return np.arange(self.size)
        return pd.factorize(self.groups)[0].astype(np.int64)

    def narrowed(self, ratings: Ratings) -> Ratings:
        moved = ratings.moved(self._place, self.size)
        return moved.take(np.lexsort((moved.coder, moved.item)))

    def widened(self, ratings: Ratings) -> Ratings:
        """Back among the study's items, where they resample as in an audit."""
        return ratings.moved(self.chosen, len(self.study.items))

    def runs(self, source: Source) -> Ratings:
        return self.remember(("runs", source), lambda: self._runs(source))

    def probabilities(self, source: Source) -> tuple[Probabilities, Ints]:
        """The stored rows of these items, and the item that each belongs to."""
        return self.remember(("probabilities", source), lambda: self._probabilities(source))

    def surface(self, source: Source) -> Floats:
        """Item x 2: the response's log words and its Markdown, NaN where there is no response."""
        if column := response_column(self.study, self.found[source]):
            return self.remember(
                ("surface", column), lambda: surface(self.study, column)[self.chosen]
            )
        return np.full((self.size, 2), np.nan)

    def passes(self, source: Source) -> int:
        """The most sets of probabilities that an item has. A judge that reasons has one a run."""

        def count() -> int:
            stored, item = self.probabilities(source)
            distinct = pd.DataFrame(stored.logprobs).assign(item=item).drop_duplicates()
            return int(np.bincount(distinct["item"]).max(initial=1))

        return self.remember(("passes", source), count)

    def item_means(self, rows: Floats, item: Ints) -> Floats:
        """One row an item: the mean where it has several, and NaN where it has none."""
        if len(item) == self.size and (item == np.arange(self.size)).all():
            return rows
        sums = np.zeros((self.size, rows.shape[1]))
        np.add.at(sums, item, rows)
        counts = np.bincount(item, minlength=self.size)[:, None]
        return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)

    def numbers(self, count: int, seed: int) -> Floats:
        return self.remember(
            ("numbers", count, seed), lambda: steady_numbers(self.ids, count, seed)
        )

    @cached_property
    def _place(self) -> Ints:
        place = np.full(len(self.study.items), -1)
        place[self.chosen] = np.arange(self.size)
        return place

    def _runs(self, source: Source) -> Ratings:
        condition = self.found[source]
        runs = self.narrowed(self._compared.get(condition) or self.study.scores(condition))
        # A scale inferred from a few answers lists fewer labels, or in another order.
        return runs.within(source.levels)

    def _probabilities(self, source: Source) -> tuple[Probabilities, Ints]:
        stored = self.study.probabilities_of(self.found[source])
        assert stored is not None
        item = self.ids.get_indexer(pd.Index(stored.items))
        rows = np.flatnonzero((item >= 0) & np.isfinite(stored.logprobs).any(axis=1))
        rows = rows[item[rows].argsort(kind="stable")]
        return stored.keep(rows), item[rows]


def weighed_items(study: Study, condition: Condition) -> Bools:
    """The items that have probabilities."""
    stored = study.probabilities_of(condition)
    if stored is None:
        return np.zeros(len(study.items), dtype=bool)
    return study.items.index.isin(pd.Index(stored.items[np.isfinite(stored.logprobs).any(axis=1)]))
