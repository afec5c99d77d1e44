"""The sidebar's slice and pass mark. Every page that measures gets the study that they leave."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import streamlit as st
from cachetools import LRUCache

from judgeviz.arrays import Bools
from judgeviz.results import memo, per_study
from judgeviz.study.grid import is_short
from judgeviz.study.pass_mark import graded_scales, passing_at
from judgeviz.study.slices import slice_name, slicings
from judgeviz.study.study import Study

BLANK: dict[str, object] = {"slice": None, "value": [], "contains": "", "pass_at": None}
_STUDIES_KEPT = 6


def narrowed(study: Study) -> Study:
    """Its name says how, wherever it is shown. With no origin, it is never saved as the whole."""
    kept, where = _choose_slice(study)
    if kept is not None:
        whole, name = study, f"{study.name}, where {where}"
        study = _derived(whole)(where, lambda: whole.only(kept).described(name=name, origins=()))
    if (mark := _choose_mark(study)) is not None:
        graded, name = study, f"{study.name}, passing from {mark}"
        study = _derived(graded)(mark, lambda: replace(passing_at(graded, mark), name=name))
    return study


@per_study
def _derived(study: Study) -> Callable[[Hashable, Callable[[], Study]], Study]:
    return memo(LRUCache(_STUDIES_KEPT))


def _choose_slice(study: Study) -> tuple[Bools | None, str]:
    sliced = slicings(study)
    if not (columns := list(dict.fromkeys([*sliced, *study.items.columns]))):
        return None, ""
    column = st.selectbox(
        "Slice by", columns, index=None, placeholder="All items", key="slice", bind="query-params"
    )
    if column is None:
        return None, ""
    if column in sliced:
        values = list(sliced[column].cat.categories)
        kept = st.multiselect("Keep", values, key="value", bind="query-params", placeholder="All")
        items = sliced[column].isin(kept).to_numpy() if kept else None
        return items, slice_name(column, kept)
    words = st.text_input("Containing", key="contains", bind="query-params")
    found = study.items[column].fillna("").str.contains(words, case=False, regex=False)
    return found.to_numpy() if words else None, f'{column} contains "{words}"'


def _choose_mark(study: Study) -> str | None:
    if len(scales := graded_scales(study)) != 1:
        return None
    scale = scales[0]
    marks = (
        scale.levels[1:]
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
        help="Read the grades as pass/fail: this score and those above it pass.",
    )
