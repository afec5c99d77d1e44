"""The Rerun page: the list of a prompt's versions, and the verdict on one of them."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeviz.analysis.distributions import JUDGES_COLUMNS, item_table
from judgeviz.arrays import Ints
from judgeviz.improving import sentences, versions
from judgeviz.improving.improvement import Improvement, by_hand, searches_of
from judgeviz.improving.judge_file import can_be_saved
from judgeviz.metrics.table import METRICS
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study
from judgeviz.ui import html, plots
from judgeviz.ui.navigation import choose
from judgeviz.ui.review.meeting import offer_to_adopt_judge
from judgeviz.ui.view import View

_ITEMS_A_PAGE = 3
_NEWEST = "rerun_newest_version"


def choose_version(view: View, old: Condition) -> Condition | Improvement | None:
    """A version, or the result of a search. The newest comes first, and is shown when it comes."""
    study = view.study
    place = {condition.id: at for at, condition in enumerate(study.design.plain)}
    listed: list[tuple[int, str, Condition | Improvement]] = []
    searches = searches_of(study, old)
    for number, search in enumerate(searches, 1):
        last = max(place.get(step.condition, 0) for step in search.tried)
        listed.append((last, f"Search {number}: {search.proof.conditions[1].variant}", search))
    winners = [search.proof.conditions[1] for search in searches]
    others = (c for c in versions.versions_of(study, old) if c not in winners)
    listed = [*reversed(listed), *((place[c.id], view.label(c), c) for c in others)]
    if not listed:
        return None
    offered = {label: version for _, label, version in sorted(listed, key=lambda row: -row[0])}
    newest = next(iter(offered))
    if st.session_state.setdefault(_NEWEST, newest) != newest:
        st.session_state[_NEWEST] = st.session_state["version"] = newest
    return choose("Version", offered, "version", width=420)


def show_version(
    view: View, old: Condition, version: Condition | Improvement, answer: DeltaGenerator
) -> None:
    improvement = version if isinstance(version, Improvement) else by_hand(view.study, old, version)
    proof = improvement.proof
    old, new = proof.conditions
    with answer:
        if improvement.is_finished:
            html.lead(*sentences.verdict(proof))
        else:
            progress = improvement.to_be_held_out, improvement.has_judged_enough
            html.lead(*sentences.unfinished(proof, *progress))
    if improvement.is_finished:
        _offer_judge(view, improvement)
    fixed, broken = proof.put_right_and_wrong
    count = view.study.responses.count
    parts: dict[str, Callable[[], None]] = {
        "What changed": partial(_show_change, improvement),
        f"Fixed ({count(fixed):,})": partial(_show_moved, view.study, [old, new], fixed, "fixed"),
        f"Broken ({count(broken):,})": partial(
            _show_moved, view.study, [old, new], broken, "broken"
        ),
    }
    if improvement.search:
        parts["Steps"] = partial(_show_steps, improvement)
    if improvement.is_finished:
        parts["Figures"] = lambda: plots.table(improvement.table(), "On the held-out items")
        parts["Scorecards"] = partial(_show_scorecards, improvement)
    for tab, show in zip(st.tabs(list(parts)), parts.values(), strict=True):
        with tab:
            show()


def show_items(study: Study, conditions: list[Condition], items: Ints, key: str) -> None:
    """With the first condition's scores and, if there is a second, the new ones."""
    page = items[list(html.one_page(range(len(items)), _ITEMS_A_PAGE, key))]
    first, *others = (item_table(study, condition, items=page) for condition in conditions)
    titles = {title: f"new {what}" for what, title in JUDGES_COLUMNS.items()}
    new = [other.filter(titles).rename(columns=titles) for other in others]
    table = pd.concat([first, *new], axis=1)
    records = table.astype("str").fillna("").to_dict("records")
    responses = [name for role, name in study.text_columns.items() if role != "prompt"]
    html.show("items", items=records, responses=responses)


def _offer_judge(view: View, improvement: Improvement) -> None:
    if not can_be_saved(view.study, improvement.recipe):
        return
    which = "the judge" if improvement.reliable else "the first judge"
    with st.container(horizontal=True):
        html.download(f"Download {which}", "judge.json", lambda: improvement.judge_file.as_json())
        html.download("Download its prompt", "prompt.txt", lambda: improvement.prompt)
        offer_to_adopt_judge(
            view,
            improvement.condition,
            lambda: improvement.judge_file.as_json(),
            improvement.message if improvement.reliable else "",
            improvement.metric,
        )


def _show_change(improvement: Improvement) -> None:
    if diff := improvement.diff:
        st.code(diff, language="diff", wrap_lines=True, height=min(80 + 24 * diff.count("\n"), 320))
    html.caption(sentences.other_changes(improvement.proof) or ("" if diff else "Nothing."))


def _show_moved(study: Study, conditions: list[Condition], items: Ints, key: str) -> None:
    html.caption("Among the items to work on.")
    show_items(study, conditions, items, key)


def _show_steps(improvement: Improvement) -> None:
    assert improvement.search is not None
    caption = sentences.steps_caption(improvement.search.chosen_on)
    plots.table(improvement.steps(), caption)
    html.caption(f"{caption}. The best looks better here than it is.")


def _show_scorecards(improvement: Improvement) -> None:
    sides = zip(st.columns(2), ("Before", "After"), improvement.proof.audits, strict=True)
    for column, title, audit in sides:
        with column:
            html.caption(f"{title}, on the held-out items")
            html.show("scorecard", lines=audit.scorecard, steps={}, metrics=METRICS, linked=False)
