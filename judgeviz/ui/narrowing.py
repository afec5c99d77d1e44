"""The sidebar's slice and pass mark. Every page that measures gets the study that they leave."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import numpy as np
import streamlit as st
from cachetools import LRUCache

from judgeviz.results import memo, per_study
from judgeviz.study.grid import is_short
from judgeviz.study.pass_mark import graded_scales, passing_at
from judgeviz.study.periods import during, periods_of
from judgeviz.study.slices import slice_name, slices_by, slicings
from judgeviz.study.study import Study

BLANK: dict[str, object] = {"slice": None, "value": [], "contains": "", "pass_at": None}
_STUDIES_KEPT = 6
_PERIOD, _CHOSEN = "period in time", "narrowing"


@dataclass(frozen=True)
class _Slice:
    """The items whose `column` has one of the `values`, or contains the `words`."""

    column: str
    values: tuple[str, ...] = ()
    words: str = ""

    def of(self, study: Study) -> Study:
        if self.words:
            texts = study.item_column(self.column).fillna("")
            part = study.only(texts.str.contains(self.words, case=False, regex=False).to_numpy())
            where = f'{self.column} contains "{self.words}"'
        else:
            part, where = self._with_values(study), slice_name(self.column, self.values)
        return part.described(name=f"{study.name}, where {where}", origins=())

    def _with_values(self, study: Study) -> Study:
        if self.column == _PERIOD:
            return during(study, self.values)
        kept = np.zeros(len(study.items), dtype=bool)
        for name, items in slices_by(study, self.column).items():
            if name in self.values:
                kept |= items
        return study.only(kept)


def narrowed(study: Study) -> Study:
    """Its name says how, wherever it is shown. With no origin, it is never saved as the whole."""
    st.session_state[_CHOSEN] = chosen = _choose_slice(study), _choose_mark(study)
    return _narrowed(study, *chosen)


def set_slice(column: str, value: str) -> None:
    """Move the sidebar's boxes. Only a callback can, since they are drawn before the page."""
    st.session_state.update(slice=column, value=[value])


def sliced(study: Study) -> Study:
    """The open study under its slice, with its grades left as they are."""
    return _narrowed(study, st.session_state[_CHOSEN][0], None)


def of_periods(study: Study, names: list[str]) -> Study:
    return _narrowed(study, _Slice(_PERIOD, tuple(names)), None).described(name=study.name)


def narrowed_alike(other: Study) -> Study:
    """Another study under the open one's slice and pass mark. It keeps all of its periods."""
    part, mark = st.session_state[_CHOSEN]
    return _narrowed(other, None if part and part.column == _PERIOD else part, mark)


def _narrowed(study: Study, part: _Slice | None, mark: str | None) -> Study:
    kept = _derived(study)(part, lambda: part.of(study)) if part else study
    if mark is None:
        return kept
    name = f"{kept.name}, passing from {mark}"
    return _derived(kept)(mark, lambda: replace(passing_at(kept, mark), name=name))


def with_prices(study: Study, prices: dict[str, float]) -> Study:
    """A study is not read again for a change to its review, where prices are saved."""
    if prices == study.review.prices:
        return study
    review = study.review.model_copy(update={"prices": prices})
    return _derived(study)(tuple(prices.items()), lambda: study.described(review=review))


@per_study
def _derived(study: Study) -> Callable[[Hashable, Callable[[], Study]], Study]:
    return memo(LRUCache(_STUDIES_KEPT))


def _choose_slice(study: Study) -> _Slice | None:
    values = {name: list(levels.cat.categories) for name, levels in slicings(study).items()}
    if periods := periods_of(study):
        values = {_PERIOD: periods.names} | values
    if not (columns := list(dict.fromkeys([*values, *study.items.columns]))):
        return None
    column = st.selectbox(
        "Slice by", columns, index=None, placeholder="All items", key="slice", bind="query-params"
    )
    if column is None:
        return None
    if column in values:
        kept = st.multiselect(
            "Keep", values[column], key="value", bind="query-params", placeholder="All"
        )
        return _Slice(column, tuple(kept)) if kept else None
    words = st.text_input("Containing", key="contains", bind="query-params")
    return _Slice(column, words=words) if words else None


def _choose_mark(study: Study) -> str | None:
    if len(scales := graded_scales(study)) != 1:
        return None
    scale = scales[0]
    worst = {scale.worst(study.lower_is_better(name)) for name in study.criteria}
    marks = (
        [level for level in scale.levels if level not in worst]
        if is_short(scale)
        else [scale.low + scale.width * n / 10 for n in range(1, 10)]
    )
    return st.selectbox(
        "Pass from",
        [scale.name_of(mark) for mark in marks],
        index=None,
        placeholder="Keep the grades",
        key="pass_at",
        bind="query-params",
        help="Read the grades as pass/fail: this score and the better ones pass.",
    )
