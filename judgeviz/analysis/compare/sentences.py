"""The words for a comparison of an old judge and a new one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgeviz.analysis.compare.change import ChangeOutcome
from judgeviz.analysis.compare.change_words import (
    ChangeWords,
)
from judgeviz.analysis.compare.head_to_head import Difference, HeadToHead, Moves
from judgeviz.arrays import Floats, Ints
from judgeviz.metrics.ranked import needs_equal_runs
from judgeviz.numerals import capital, counted
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

_HEADLINES = {
    ChangeOutcome.BETTER: "{new} is better than {old}.",
    ChangeOutcome.WORSE: "{new} is worse than {old}.",
    ChangeOutcome.CHANGED: "{new} judges differently from {old}.",
    ChangeOutcome.SAME: "{new} shows no clear change from {old}.",
    ChangeOutcome.UNKNOWN: "The data cannot tell whether {new} judges differently from {old}.",
}


def words_for(compared: HeadToHead) -> ChangeWords:
    study, condition = compared.new.study, compared.new.condition
    people = (study if compared.new.gold else compared.old.study).raters_name
    return ChangeWords(compared.change, people, study.lower_is_better(condition.criterion))


def paragraphs(compared: HeadToHead) -> list[str]:
    """The outcome, its evidence, what became of the responses, and what was compared."""
    return [headline(compared), evidence(compared), responses(compared), basis(compared)]


def headline(compared: HeadToHead) -> str:
    old, new = compared.old.name, compared.new.name
    said = _HEADLINES[compared.change.outcome].format(old=old, new=new)
    # A judge's own name keeps its spelling at the start of a sentence.
    return said if new.startswith(compared.new.condition.judge) else capital(said)


def evidence(compared: HeadToHead) -> str:
    said = []
    for side, sample in zip((compared.old, compared.new), compared.sides.samples, strict=True):
        if not len(sample.scores):
            said.append(f"There are no scores from {side.name}.")
        elif len(sample.scores) > 1 and sample.scores.constant:
            said.append(f"Every score from {side.name} is the same.")
    said = [*words_for(compared).evidence(), *said]
    if compared.fixed_and_broken:
        fixed, broken = map(compared.new.study.responses.count, compared.fixed_and_broken)
        said.append(f"It fixed {counted(fixed, 'item')} and broke {broken:,}.")
    return " ".join(said)


def responses(compared: HeadToHead) -> str:
    """Whether the two sides judged the same responses and, if not, how they differ."""
    words, match = words_for(compared), compared.match
    if compared.change.same_responses and not any(compared.left_out):
        if match.by_text:
            return "Both judged the same responses."
        return "The ids are the same, so both are taken to have judged the same responses."
    if compared.gold_shows_other_responses:
        said = (
            f"The ids are the same, but {words.people} rated {compared.gold_differs:,} of the "
            "items differently, so these are taken to be other responses."
        )
    elif match.rewritten:
        said = f"The same id holds another response on {counted(match.rewritten, 'item')}."
    elif compared.shared:
        said = f"The two sides have {counted(compared.shared, 'scored response')} in common."
    elif all(compared.scored):
        said = "The two sides have no response in common."
    else:
        said = ""
    return f"{said} {words.responses()}".strip()


def basis(compared: HeadToHead) -> str:
    """Which items, runs and gold the figures stand on."""
    return " ".join([*_items_and_runs(compared), *_gold_used(compared), *cautions(compared)])


def cautions(compared: HeadToHead) -> Iterator[str]:
    """What was read one way, and could have been read another."""
    old, new = compared.old, compared.new
    if cut := compared.match.cut_short:
        yield (
            f"On {counted(cut, 'item')}, one side's response is only the beginning of the "
            "other's, and they were not paired. If a spreadsheet cut the texts short, export "
            "them again or leave that column out."
        )
    numbered = old.study.numbered_by_row or new.study.numbered_by_row
    if numbered and not compared.match.by_text:
        yield "Row numbers are not ids. To pair the items, give both files a column of ids."
    if compared.change.same_responses:
        for column, count in compared.other_texts.items():
            yield f'The column "{column}" differs on {counted(count, "paired item")}.'
    if compared.joined_scale and not compared.joined_scale.labels:
        yield (
            f"The scales were read as {old.condition.scale} and {new.condition.scale}, so the "
            "scores are compared by value. If the range changed, state each file's scale."
        )


def items_note(compared: HeadToHead) -> str:
    """How many items a chart of the comparison stands on."""
    old, new = (sample.count("scored") for sample in compared.sides.samples)
    rated = [sample.count("matched") for sample in compared.sides.samples]
    if compared.change.same_responses:
        items, labels = counted(old, "common item"), rated[0]
    else:
        items, labels = f"{old:,} old and {new:,} new items", sum(rated)
    return f"{items}, {labels:,} of them labelled" if any(rated) else items


def differences_table(compared: HeadToHead) -> pd.DataFrame:
    """Each metric on both sides, as text. A figure on part of a side's scores is headed so."""
    part = ", as compared" if compared.on_a_part else ""
    return pd.DataFrame(
        [
            (
                row.metric.title,
                row.metric.text(row.old),
                row.metric.text(row.new),
                row.metric.with_interval(row.change),
                _reading(compared, row),
            )
            for row in compared.differences
        ],
        columns=["Metric", f"Old{part}", f"New{part}", "Change (95% interval)", "Reading"],
    )


def moves_table(compared: HeadToHead, moves: Moves, rows: slice = slice(None)) -> pd.DataFrame:
    """These rows of the items that moved, with their scores, gold and texts."""
    items, matched = moves.items[rows], moves.matched
    described = compared.new.study.items.iloc[items]
    columns = {
        "item": described.index,
        "Old": _cells(matched.gold, items),
        "New": _cells(matched.scores, items),
    }
    if kind_of(matched.scores.scale) == "graded":
        columns["Change, on the new scale"] = moves.by[rows].round(2)
    if gold := compared.sides.new.gold:
        columns["Gold"] = _cells(gold, items)
    described = described.dropna(axis=1, how="all").reset_index(drop=True)
    return pd.concat([pd.DataFrame(columns), described], axis=1)


def _items_and_runs(compared: HeadToHead) -> Iterator[str]:
    yield f"The figures stand on {items_note(compared)}."
    old, new = compared.left_out
    if compared.change.same_responses and (old or new):
        yield f"They leave out {old:,} old and {new:,} new items that only one side scored."
    if compared.runs_were_cut:
        yield "Averaging more runs flatters a judge, so both sides count the same number of runs."
        if any(not needs_equal_runs(row.metric) for row in compared.differences):
            yield "Accuracy counts each decision on its own, and so uses every run."
    if compared.on_a_part:
        yield "So the figures here can differ from each side's own on the Overview."


def _gold_used(compared: HeadToHead) -> Iterator[str]:
    if not compared.change.same_responses:
        return
    for side, other in ((compared.old, compared.new), (compared.new, compared.old)):
        if other.gold and not side.gold and compared.sides.labelled:
            yield f"There are no labels for {side.name}, so it is held to those of {other.name}."
    if compared.gold_differs:
        yield (
            f"The two sides' labels differ on {counted(compared.gold_differs, 'item')}, and those "
            "labels are left out."
        )


def _reading(compared: HeadToHead, row: Difference) -> str:
    if not row.change.has_interval:
        return "cannot be compared"
    if not row.change.sign:
        return "no clear difference"
    is_the_judges = compared.differences_are_the_judges
    new = "new is" if any(row is clear for clear in compared.clear_differences) else "new may be"
    if row.metric.better and is_the_judges:
        return f"{new} better" if row.change.sign == row.metric.better else f"{new} worse"
    way = f"{new} higher" if row.change.sign > 0 else f"{new} lower"
    return way if is_the_judges else f"{way}, on other responses"


def _cells(ratings: Ratings, items: Ints) -> list[str]:
    """Each item's mean grade, or all of its verdicts."""
    if kind_of(ratings.scale) == "graded":
        return _names(ratings.scale, ratings.means[items])
    shown = ratings.keep(np.isin(ratings.item, items))
    verdicts = pd.Series(_names(ratings.scale, shown.value), dtype="str").groupby(shown.item)
    return verdicts.agg(", ".join).reindex(items).fillna("").tolist()


def _names(scale: Scale, values: Floats) -> list[str]:
    return ["" if np.isnan(value) else scale.name_of(round(value, 2)) for value in values]
