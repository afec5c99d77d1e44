"""The words for a judge over time."""

from collections.abc import Iterator
from datetime import date

import pandas as pd

from judgeviz.analysis.compare.change import JudgeChange
from judgeviz.analysis.compare.change_tests import Aspect, Strength
from judgeviz.analysis.compare.change_words import (
    ChangeWords,
    error_title,
    how_it_moved,
    level_title,
)
from judgeviz.analysis.compare.timeline import Cause, DatedChange, TimeCheck
from judgeviz.metrics.metric import Quantity
from judgeviz.numerals import day_name, listed
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.scale import Scale
from judgeviz.tables import estimate_in


def time_predicate(check: TimeCheck, condition: Condition | None = None) -> str:
    """What follows the judge's name: "has scored 0.6 levels higher since 24 February 2025".

    The name is that of its latest version, unless an earlier `condition` is given.
    """
    if condition and condition != (latest := check.versions[-1]):
        return (
            f"was replaced by {_names_apart(condition, latest)[1]}, which {time_predicate(check)}"
        )
    of_the_judge = [change for change in check.changes if change.cause is Cause.JUDGE]
    if check.drifts:
        # The last change may only undo the one before it.
        *before, (last, start) = (
            (_time_words(check, c.measured).phrase(_main_aspect(c)), period_name(check, c.period))
            for c in check.drifts[-2:]
        )
        if before:
            return f"{before[0][0]} from {before[0][1]}, and then {last} from {start}"
        is_latest = check.drifts[-1] is of_the_judge[-1]
        return f"has {last} since {start}" if is_latest else f"{last} from {start}"
    if check.doubts:
        return f"may have changed {_when(check, check.doubts[-1])}"
    state = "has been steady" if check.steady else "has shown no clear change"
    if of_the_judge:
        return f"{state} since its accepted change {_when(check, of_the_judge[-1])}"
    return f"{state} since {period_name(check, 0)}"


def period_name(check: TimeCheck, period: int) -> str:
    """Its first day, or its batch."""
    if not check.dated:
        return f'the batch "{check.periods[period]}"'
    return day_name(date.fromisoformat(check.periods[period]))


def time_step(check: TimeCheck) -> str:
    """What to do about a change, or what would let one be ruled out. Empty for a steady judge."""
    if check.drifts:
        return "If the change was intended, accept it on the Compare page, under Over time."
    if check.open_question is None:
        return "Another period of scores would show whether it has been steady since."
    if check.steady:
        return ""
    step = _time_words(check, check.open_question[0]).step()
    return step if check.doubts else f"A change is not ruled out. {step}"


def time_story(check: TimeCheck) -> list[str]:
    """A sentence or two for each change, with its date and whose it was."""
    story = [" ".join(_dated(check, change)) for change in check.changes]
    if check.halves and not story:
        bounds = _time_words(check, check.halves).bounds()
        story = [" ".join(["No clear change was found at any date.", *bounds])]
    if len(names := list(dict.fromkeys(version.judge for version in check.versions))) > 1:
        story.append(f"{listed(names)} are followed as one judge, since each took over in turn.")
    return story


def periods_table(periods: pd.DataFrame, scale: Scale, check: TimeCheck) -> pd.DataFrame:
    """The figures of `by_period`, as text."""
    people, level = check.raters_name, level_title(scale, by_decision=True)
    quantities = {
        "score": Quantity(f"{level}, by the judge", percent=kind_of(scale) != "graded"),
        "gold": Quantity(f"{level}, by {people}", percent=kind_of(scale) != "graded"),
        "error": Quantity(
            error_title(scale, people, by_decision=True), percent=kind_of(scale) != "graded"
        ),
    }
    table = periods[["period", "decisions", "labelled"]].rename(columns=str.capitalize)
    for name, quantity in quantities.items():
        if name in periods:
            table[quantity.title] = [
                quantity.with_interval(estimate_in(row, name), "") for _, row in periods.iterrows()
            ]
    return table


def _dated(check: TimeCheck, change: DatedChange) -> Iterator[str]:
    measured, when = change.measured, _when(check, change)
    words, gold = _time_words(check, measured), measured.gold
    if change.cause is Cause.JUDGE:
        if change.renamed:
            old, new = _names_apart(*change.renamed)
            when += f", when {new} replaced {old}"
        yield f"The judge changed {when}. {words.sentence(_main_aspect(change))}"
        if gold and gold.clear:
            yield words.responses()
    elif change.cause is Cause.RESPONSES and gold and gold.strength is not Strength.NONE:
        yield f"What was judged changed {when}. {words.responses()}"
    elif measured.scores:
        moved = how_it_moved(measured.scores, measured.scale)
        if change.cause is Cause.RESPONSES:
            yield f"What was judged changed {when}, and so the judge {moved}."
        else:
            yield f"The scores moved {when}, for an unknown cause: the judge {moved}."
    if change.cause is Cause.RESPONSES and measured.drifted is None:
        yield "The data cannot rule out that the judge changed with them."
    if accepted := change.accepted:
        yield f"This change was accepted ({accepted.signature}). {accepted.note}".strip()


def _names_apart(old: Condition, new: Condition) -> tuple[str, str]:
    if old.judge != new.judge:
        return old.judge, new.judge
    return (
        f"the prompt {old.variant or 'with no name'}",
        f"the prompt {new.variant or 'with no name'}",
    )


def _time_words(check: TimeCheck, change: JudgeChange) -> ChangeWords:
    return ChangeWords(change, check.raters_name, check.lower_is_better, by_decision=True)


def _main_aspect(change: DatedChange) -> Aspect:
    return next(iter(change.measured.with_strength(Strength.CLEAR)))


def _when(check: TimeCheck, change: DatedChange) -> str:
    return f"{'on' if check.dated else 'with'} {period_name(check, change.period)}"
