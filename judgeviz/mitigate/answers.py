"""What a study's judges answered on some of its items, as a recipe reads it."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache
from numpy.typing import NDArray

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.mitigate.recipe import Source
from judgeviz.results import memo
from judgeviz.stats.folds import hashed_by_item
from judgeviz.stats.resampling import Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.ratings import Ratings
from judgeviz.study.responses import response_column, surface
from judgeviz.study.sampling import steady_numbers
from judgeviz.study.study import Study

_MOST_KEPT_BYTES = 64_000_000


class Answers:
    """A study's runs and probabilities on some of its items, as the arrays that recipes read.

    `chosen` has the items' places in the study. `conditions` says which condition stands for each
    source, by default the one that it describes. The runs in `compared` replace the study's.
    """

    def __init__(
        self,
        study: Study,
        chosen: Ints,
        conditions: Mapping[Source, Condition] | None = None,
        compared: Mapping[Condition, Ratings] | None = None,
    ) -> None:
        self.study, self._compared = study, compared or {}
        self.chosen = chosen[study.items.index[chosen].argsort()]
        self.ids = study.items.index[self.chosen]
        self.size = len(chosen)
        self.conditions = conditions or {Source.of(c): c for c in study.design.conditions}
        kept = LRUCache[Any, Any](_MOST_KEPT_BYTES, lambda made: getattr(made, "nbytes", 0) + 1000)
        self.remember: Callable[[Hashable, Callable[[], Any]], Any] = memo(kept)

    @property
    def items(self) -> Bools:
        return self._place >= 0

    @cached_property
    def groups(self) -> Ints:
        """Each item's group. In a study without groups, each is alone in one."""
        return self.chosen if self.study.groups is None else self.study.groups[self.chosen]

    def resampling(self, seed: int) -> Resampling:
        """Over these items alone, in their order."""
        return Resampling(self.groups, seed, responses=self.study.responses.repeats_of(self.chosen))

    def count(self, items: Bools | None = None) -> int:
        """How many items these count as, or some of them. A response judged again is one."""
        return self.resampling(0).count(np.ones(self.size, dtype=bool) if items is None else items)

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        """A number for each item that depends on the answers that it got, and on no name."""
        total = np.zeros(self.size, dtype=np.uint64)
        for condition in self._compared or self.conditions.values():
            source = Source.of(condition)
            runs = self.runs(source)
            position = runs.scale.position(runs.value)
            # Judges are told apart by their totals, so that it matters which of them said what.
            judge = np.full(len(runs), position.sum())
            total += self.hashed(runs.item, position, runs.turn, judge)
            total += self.hashed(np.arange(self.size), *self.surface(source).T)
            if self.study.probabilities_of(condition) is not None:
                stored, item = self.probabilities(source)
                total += self.hashed(item, *stored.logprobs.T)
        return total

    def hashed(self, item: Ints, *columns: Floats | Ints) -> NDArray[np.uint64]:
        return hashed_by_item(self.size, item, *columns)

    def narrowed(self, ratings: Ratings) -> Ratings:
        """Ratings of the study's items, cut down to these and numbered as they are."""
        moved = ratings.moved(self._place, self.size)
        return moved.take(np.lexsort((moved.coder, moved.item)))

    def widened(self, ratings: Ratings) -> Ratings:
        """The reverse of `narrowed`."""
        size = len(self.study.items)
        return self.remember(("widened", ratings), lambda: ratings.moved(self.chosen, size))

    def runs(self, source: Source) -> Ratings:
        return self.remember(("runs", source), lambda: self._runs(source))

    def turns(self, source: Source) -> Ints:
        """How many calls came before each of `runs`, on its question. One with no score counts."""
        return self.remember(("turns", source), lambda: self._turns(source))

    def probabilities(self, source: Source) -> tuple[Probabilities, Ints]:
        """The stored rows of these items, and the item that each belongs to."""
        return self.remember(("probabilities", source), lambda: self._probabilities(source))

    def surface(self, source: Source) -> Floats:
        """Item x 2: the response's log words and its Markdown, NaN where there is no response."""
        if column := response_column(self.study, self.conditions[source]):
            return self.remember(
                ("surface", column), lambda: surface(self.study, column)[self.chosen]
            )
        return np.full((self.size, 2), np.nan)

    def passes(self, source: Source) -> int:
        """The calls that an item's probabilities took. A judge that reasons takes one a run."""

        def count() -> int:
            stored, item = self.probabilities(source)
            distinct = pd.DataFrame(stored.logprobs).assign(item=item).drop_duplicates()
            return int(np.bincount(distinct["item"]).max(initial=1 + source.in_both_orders))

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
        condition = self.conditions[source]
        runs = self.narrowed(self._compared.get(condition) or self.study.scores(condition))
        # A scale inferred from a few answers lists fewer labels, or in another order.
        return runs.within(source.levels)

    def _turns(self, source: Source) -> Ints:
        runs, condition = self.runs(source), self.conditions.get(source)
        if condition is None or not len(self.study.unscored(condition)):
            return runs.turn
        calls = self.narrowed(self.study.calls(condition))
        scored = np.flatnonzero(~np.isnan(calls.value))
        scored = scored[np.lexsort((calls.turn[scored], calls.question[scored]))]
        first = np.searchsorted(calls.question[scored], runs.question)
        return calls.turn[scored[first + runs.turn]]

    def _probabilities(self, source: Source) -> tuple[Probabilities, Ints]:
        stored = self.study.probabilities_of(self.conditions[source])
        assert stored is not None
        item = self.ids.get_indexer(pd.Index(stored.items))
        rows = np.flatnonzero((item >= 0) & np.isfinite(stored.logprobs).any(axis=1))
        rows = rows[item[rows].argsort(kind="stable")]
        return stored.keep(rows), item[rows]


def items_with_probabilities(study: Study, condition: Condition) -> Bools:
    stored = study.probabilities_of(condition)
    if stored is None:
        return np.zeros(len(study.items), dtype=bool)
    return study.items.index.isin(pd.Index(stored.items[np.isfinite(stored.logprobs).any(axis=1)]))
