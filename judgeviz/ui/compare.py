"""An old condition beside a new one, from the open study or another, and one judge over time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
import streamlit as st

from judgeviz.analysis.compare import sentences, time_sentences
from judgeviz.analysis.compare.change import JudgeChange, Obstacle
from judgeviz.analysis.compare.change_words import ITEMS_TO_JUDGE_AGAIN
from judgeviz.analysis.compare.drift import counterpart, paired_conditions
from judgeviz.analysis.compare.head_to_head import HeadToHead, Moves, Side
from judgeviz.analysis.compare.timeline import DatedChange, TimeCheck, by_period, time_check
from judgeviz.charts.head_to_head import levels_chart, moves_chart, tests_chart
from judgeviz.charts.timeline import timeline_figure
from judgeviz.errors import InputError
from judgeviz.judges.choices import Preset
from judgeviz.judges.old_items import old_items
from judgeviz.study.condition import Condition, are_one_criterion
from judgeviz.study.periods import is_later
from judgeviz.study.responses import has_text
from judgeviz.study.review import AcceptedChange
from judgeviz.study.study import Study
from judgeviz.ui import html, narrowing, plots, studies
from judgeviz.ui.access import signed_in_as
from judgeviz.ui.held_out import may_quote
from judgeviz.ui.navigation import choose, page_file
from judgeviz.ui.parts import choose_condition, show_pages
from judgeviz.ui.rerun.state import start_from
from judgeviz.ui.studies import ListedStudy
from judgeviz.ui.view import View

_ROWS_A_PAGE, _PERIODS_A_PAGE = 10, 20


@dataclass(frozen=True)
class _TwoStudies:
    """The open study and the `other`, which may be the same one."""

    view: View
    listed: ListedStudy
    other: Study
    open_is_new: bool

    @property
    def are_one(self) -> bool:
        return self.listed == self.view.listed

    @cached_property
    def pairs(self) -> list[tuple[Condition, Condition]]:
        """All that `judgeviz compare` tests, with the open study's condition first."""
        return [] if self.are_one else self._paired({})

    def _paired(self, judges: dict[str, str]) -> list[tuple[Condition, Condition]]:
        """`judges` has the other study's name for one of the open study's, as `--pair` gives it."""
        if not self.open_is_new:
            return paired_conditions(self.view.study, self.other, judges)
        turned = {there: here for here, there in judges.items()}
        return [(new, old) for old, new in paired_conditions(self.other, self.view.study, turned)]

    def head_to_head(self, here: Condition, there: Condition) -> HeadToHead:
        pairs = self.pairs if here.judge == there.judge else self._paired({here.judge: there.judge})
        tests = len(pairs) if (here, there) in pairs else 1
        old = self._side(self.other, self.listed, there)
        new = self._side(self.view.study, self.view.listed, here)
        return HeadToHead(*((old, new) if self.open_is_new else (new, old)), tests=tests)

    def listing_of(self, side: Side) -> ListedStudy:
        return self.view.listed if side.study is self.view.study else self.listed

    def _side(self, study: Study, listed: ListedStudy, condition: Condition) -> Side:
        name = study.labels.full(condition)
        if not self.are_one:
            # A judge that took its file's name has the study's name too.
            name = listed.label if name == study.name else f"{name} in {listed.label}"
        return Side(study, condition, name)


def show_pair(view: View) -> None:
    answer = st.container()
    old_box, new_box, study_box, swap_box = st.columns([4, 4, 4, 2], vertical_alignment="bottom")
    with study_box:
        listed = _choose_study(view)
    swapped = swap_box.toggle("Swap", key="swap", bind="query-params", help="Swap Old and New.")
    try:
        other = view.study if listed == view.listed else narrowing.narrowed_alike(listed.latest())
    except InputError as why:
        with answer:
            html.lead(f"{listed.label} cannot be read as the sidebar asks.", str(why))
        return
    both = _TwoStudies(view, listed, other, open_is_new=_open_is_later(view, listed) != swapped)
    boxes = [("New", new_box), ("Old", old_box)]
    (here_title, here_box), (there_title, there_box) = boxes if both.open_is_new else boxes[::-1]
    with here_box:
        here = _choose(here_title, "a", view.study, _latest_first(view))
    if not (offered := _likeliest_first(both, here)):
        with answer:
            html.lead(
                f"{listed.label} has nothing else to compare on this criterion.",
                "Choose another study under Compare with, such as last month's.",
            )
        return
    with there_box:
        there = _choose(there_title, "b", other, offered)
    shared = [pair for pair in both.pairs if pair[0] in view.conditions]
    compared = both.head_to_head(here, there)
    headline, evidence, responses, basis = sentences.paragraphs(compared)
    with answer:
        html.lead(headline, f"{evidence} {responses}")
        fewer_labels = min(compared.new, compared.old, key=lambda side: len(side.gold or ()))
        _offer_steps(compared.change, both.listing_of(fewer_labels), compared.old)
    _show_evidence(compared, basis, view.colours[here.judge])
    if compared.moves:
        _show_moves(view, compared, compared.moves)
    if len(shared) > 1:
        _show_shared_conditions(both, shared)


def has_history(view: View) -> bool:
    return any(time_check(view.study, condition) for condition in view.conditions)


def has_one_judge(view: View) -> bool:
    """Whether all the conditions on show are versions of one judge over time."""
    check = time_check(view.study, view.conditions[0])
    return check is not None and set(view.conditions) <= set(check.versions)


def show_timeline(view: View) -> None:
    answer = st.container()
    condition = view.conditions[0] if has_one_judge(view) else choose_condition(view)
    if (check := time_check(view.study, condition)) is None:
        with answer:
            html.lead(
                f"{view.label(condition)} has scores from only one period.",
                "Add later scores on the Data page to follow it over time.",
            )
        return
    name = view.label(check.versions[-1])
    with answer:
        step = "" if check.drifts else time_sentences.time_step(check)
        story = " ".join([*time_sentences.time_story(check), step])
        html.lead(f"{name} {time_sentences.time_predicate(check)}.", story)
        if check.open_question and not check.drifts:
            unsettled, periods = check.open_question
            before = narrowing.of_periods(view.study, periods)
            _offer_steps(unsettled, view.listed, Side(before, check.versions[-1], name))
        _offer_to_accept(view, check)
    figure = timeline_figure(view.study, condition, view.colours[condition.judge])
    plots.chart(figure, f"{name} over time")
    table = time_sentences.periods_table(by_period(view.study, condition), condition.scale, check)
    show_pages(
        np.arange(len(table))[::-1], table.take, _PERIODS_A_PAGE, "periods", quotes_items=False
    )


def _choose(title: str, key: str, study: Study, conditions: Sequence[Condition]) -> Condition:
    return choose(title, {study.labels.full(c): c for c in conditions}, key)


def _choose_study(view: View) -> ListedStudy:
    listed = studies.listed_studies()
    others = {label: other for label, other in listed.items() if other != view.listed}
    linked = st.query_params.get("against")
    if linked and linked not in listed and "against" not in st.session_state:
        html.notice(f'The link compares with "{linked}", which is not here.', kind="warning")
    label = st.selectbox(
        "Compare with",
        list(others),
        index=None,
        placeholder="This study",
        key="against",
        bind="query-params",
        help="Another study, such as last month's.",
    )
    return view.listed if label is None else others[label]


def _open_is_later(view: View, other: ListedStudy) -> bool:
    """Where their times do not say, it is the one that was saved last."""
    if other == view.listed:
        return True
    if (later := is_later(view.whole, other.latest())) is not None:
        return later
    if view.listed.folder and other.folder:
        return view.listed.folder.path.stat().st_mtime_ns > other.folder.path.stat().st_mtime_ns
    return view.listed.unsaved


def _latest_first(view: View) -> list[Condition]:
    """Of two, the one that was added later. Of more, a judge's latest version, or else the best."""
    if len(view.conditions) == 2 and not has_one_judge(view):
        return sorted(view.conditions, key=view.study.design.plain.index, reverse=True)
    check = time_check(view.study, view.ranked[0])
    versions = [c for c in reversed(check.versions) if c in view.conditions] if check else []
    return list(dict.fromkeys([*versions, *view.ranked]))


def _likeliest_first(both: _TwoStudies, here: Condition) -> list[Condition]:
    """The other study's conditions on the same criterion."""
    study, other = both.view.study, both.other
    lone = are_one_criterion(study.criteria, other.criteria)
    offered = [c for c in other.design.conditions if lone or c.criterion == here.criterion]
    if both.are_one:
        # Against one order, a judge with both would be cut to its first.
        halves = study.design.joined if here in study.design.orders else {}
        return [c for c in (*_latest_first(both.view), *offered) if c != here and c not in halves]
    same = counterpart(study, here, other, here.judge)
    return sorted(
        offered, key=lambda c: (c != same, not other.design.is_plain(c), c.judge != here.judge)
    )


def _offer_steps(change: JudgeChange, to_label: ListedStudy, old: Side) -> None:
    """Where the outcome is unknown, the ways to find it out."""
    if change.obstacle in (None, Obstacle.FEW_ITEMS, Obstacle.OTHER_SCALES):
        return
    with st.container(horizontal=True):
        if st.button("Label some items", type="primary", icon=":material/edit_note:"):
            studies.open_next(to_label.label)
            st.switch_page(page_file("label"))
        again = f"Judge {ITEMS_TO_JUDGE_AGAIN} old items again"
        can_repeat = has_text(old.study) and len(old.study.scores(old.condition))
        if can_repeat and st.button(again, icon=":material/replay:"):
            _judge_again(old)


def _judge_again(old: Side) -> None:
    sample = old_items(old.study, old.condition, ITEMS_TO_JUDGE_AGAIN)
    studies.keep_unsaved(sample)
    preset = Preset(
        "whether the judge still scores these items as it did, which Compare will then say",
        scales=(str(old.condition.scale),),
        runs=old.study.scores(old.condition).usual_runs,
        own_prompt=True,
    )
    start_from(sample.design.plain[0], preset)
    st.switch_page(page_file("rerun"))


def _offer_to_accept(view: View, check: TimeCheck) -> None:
    changes = [change for change in check.changes if change.measured.drifted is not False]
    with st.container(horizontal=True):
        for change in changes:
            day = html.literal(time_sentences.period_name(check, change.period))
            if not change.accepted:
                _acceptance_form(view, check.versions[-1], change, day)
            elif st.button(f"Undo the acceptance of {day}", type="tertiary"):
                _toggle_acceptance(view, change.accepted)


def _acceptance_form(view: View, condition: Condition, change: DatedChange, day: str) -> None:
    with (
        st.popover(f"Accept the change of {day}"),
        st.form(f"accept_{change.period}", border=False),
    ):
        html.caption("It stays on the chart, and no longer counts against the judge.")
        note = st.text_input("Why it is fine", max_chars=2000)
        if st.form_submit_button("Accept it", type="primary"):
            accepted = AcceptedChange(
                judge=condition.judge,
                criterion=condition.criterion or "",
                since=date.fromisoformat(change.since),
                note=note.strip(),
                author=signed_in_as(),
            )
            _toggle_acceptance(view, accepted)


def _toggle_acceptance(view: View, accepted: AcceptedChange) -> None:
    """It is written as a change of the study, so that every page measures the judge again."""
    undo = accepted in view.whole.review.accepted_changes

    def toggled(study: Study) -> Study:
        others = tuple(other for other in study.review.accepted_changes if other != accepted)
        kept = others if undo else (*others, accepted)
        return study.described(review=study.review.model_copy(update={"accepted_changes": kept}))

    try:
        studies.add_to(view.listed, toggled)
    except (InputError, OSError) as why:
        html.notice(f"That was not saved. {why}", kind="error")
    else:
        st.rerun()


def _show_evidence(compared: HeadToHead, basis: str, colour: str) -> None:
    both = f"{compared.old.name} (old) and {compared.new.name} (new)"
    figures = {f"What changed between {both}": tests_chart(compared, colour)}
    if compared.moves is None:
        figures[f"The mean scores of {both}"] = levels_chart(compared, colour)
    elif not compared.new.in_both_orders:
        figures[f"Each item's score from {both}"] = moves_chart(compared.moves, colour)
    drawn = {title: figure for title, figure in figures.items() if figure}
    columns = st.columns([3, 2], gap="large") if len(drawn) > 1 else [st.container()]
    for column, (title, figure) in zip(columns, drawn.items(), strict=False):
        with column:
            plots.chart(figure, title)
    if compared.differences:
        plots.table(sentences.differences_table(compared), f"The metrics of {both}")
    html.caption(basis)


def _show_moves(view: View, compared: HeadToHead, moves: Moves) -> None:
    items = html.counted(moves.among, "item")
    html.section(
        "The items that moved most", f"The answer changed on {moves.changed:,} of {items}."
    )
    kept = may_quote(view, compared.new.study.items.index[moves.items], "moved")
    if compared.fixed_and_broken:
        fixed, broken = compared.fixed_and_broken
        offered = {"All that moved": moves.items, "Fixed": fixed, "Broken": broken}
        kept &= np.isin(moves.items, choose("Show", offered, "moved", width=240))
    moves = replace(moves, items=moves.items[kept], by=moves.by[kept])
    if count := len(moves.items):
        page = html.one_page(range(count), _ROWS_A_PAGE, "moved")
        plots.table(
            sentences.moves_table(compared, moves, slice(page[0], page[-1] + 1)),
            whole=lambda: sentences.moves_table(compared, moves),
            quotes_items=True,
            most_characters=400,
        )


def _show_shared_conditions(
    both: _TwoStudies, pairs: Sequence[tuple[Condition, Condition]]
) -> None:
    def table(some: Sequence[tuple[Condition, Condition]]) -> pd.DataFrame:
        rows = []
        for here, there in some:
            compared = both.head_to_head(here, there)
            rows.append(
                (both.view.label(here), compared.change.outcome, sentences.evidence(compared))
            )
        return pd.DataFrame(rows, columns=["Condition", "Outcome", "Evidence"])

    html.section("Every condition that both studies have")
    plots.table(table(html.one_page(pairs, _ROWS_A_PAGE, "shared")), whole=lambda: table(pairs))
