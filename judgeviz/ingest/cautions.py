"""What a reader should know about how their files were taken."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.ingest.answers.verdicts import OUTSIDE
from judgeviz.ingest.entries import place
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.names import FILE, NUMBERED, plain_name
from judgeviz.ingest.questions import quoted
from judgeviz.ingest.roles.columns import Column, survey
from judgeviz.ingest.scores import RawScores
from judgeviz.numerals import counted
from judgeviz.study.notice import AVERAGED_GOLD
from judgeviz.study.scale import Scale, numeral
from judgeviz.study.study import EMPTY

_EXAMPLES, _LISTED = 3, 5
_ENOUGH_TO_DOUBT, _COMPARED = 20, 2000


def about_roles(
    sources: Sequence[MappedTable], chosen: Mapping[str, Sequence[str]]
) -> Iterator[str]:
    return _by_note({source: _role_notes(source, chosen) for source in sources})


def about_tables(sources: Sequence[MappedTable]) -> Iterator[str]:
    return _by_note({source: source.table.notes for source in sources})


def about_copied_gold(entries: pd.DataFrame, ratings: pd.DataFrame) -> Iterator[str]:
    """Where the user gave it as gold, a question would only be in the way."""
    if (
        len(ratings) < _ENOUGH_TO_DOUBT
        or ratings["rater"].nunique() > ratings["criterion"].nunique()
    ):
        return
    keys = ["item", "criterion"]
    some = entries[entries["item"].isin(ratings["item"][:_COMPARED])]
    pairs = (
        some[[*keys, "judge", "score"]]
        .merge(ratings[[*keys, "score"]][:_COMPARED], on=keys)
        .dropna()
    )
    same = (pairs["score_x"] == pairs["score_y"]).groupby(pairs["judge"]).agg(["all", "size"])
    for judge in same.index[same["all"] & (same["size"] >= _ENOUGH_TO_DOUBT)]:
        yield f"Gold equals {judge} on every item. Check that it was not copied from the judge."


def _by_note(notes: Mapping[MappedTable, Iterable[str]]) -> Iterator[str]:
    """Files that were read alike share a line."""
    files: dict[str, list[str]] = {}
    for source, some in notes.items():
        for note in some:
            files.setdefault(note, []).append(source.table.name)
    for note, (first, *others) in files.items():
        yield f"{first} and {len(others)} more: {note}" if others else f"{first}: {note}"


def _role_notes(source: MappedTable, chosen: Mapping[str, Sequence[str]]) -> Iterator[str]:
    roles = source.roles
    guessed = [
        f"{role} = {', '.join(columns[:6])}{', ...' if len(columns) > 6 else ''}"
        for role, columns in roles.items()
        if columns and role not in (*chosen, "prompt")
        if not all(_is_standard(role, column) for column in columns)
    ]
    if "run" in source.named and "run" not in chosen and not roles["run"]:
        yield f"each file is taken for a run. If each is a judge, map judge={FILE}."
    if "score" not in chosen and any(map(_names_a_rater, roles.get("score", []))):
        yield "it has raters and no judge, so each rater counts as a run. Self alpha is theirs."
    if others := [c.title for c in _other_scores(source)]:
        yield f"{quoted(others)} may hold scores too. To audit them, map them as criteria."
    if guessed and not source.table.export:
        yield f"guessed {'; '.join(guessed)}."
    by_place = not source.columns("item", "prompt", "response")
    if by_place and len(source.item.cat.categories) < len(source.item):
        yield (
            "there is no item column, so the first row of each judge counts as the same item, "
            "and so on. If the rows are in another order, map a column as item."
        )
    rows = source.table.cells.index
    if not roles["item"] and len(gaps := np.flatnonzero(np.diff(rows) > 1)):
        yield (
            f"row {rows[gaps[0]] + 1} was skipped, and with no item column the rows under it move "
            "up. If it is an item without a score, write N/A in it."
        )
    rated = roles["gold"]
    if rated and all(source.table.coded(column).eq("").all() for column in rated):
        yield f'there is no gold, since every cell of "{rated[0]}" is empty.'


def about_unscored(entries: pd.DataFrame, what: str) -> Iterator[str]:
    """`entries` also holds each one's `reason`, and the scale that it was `read_on`."""
    for reason, unscored in entries[entries["reason"].notna()].groupby("reason", observed=True):
        first = unscored.iloc[0]
        if reason == OUTSIDE and first["text"]:
            if len(unscored) > max(len(entries) / 2, _EXAMPLES):
                raise InputError(
                    f"{place(first)}: {what} {first['text']} is outside the scale "
                    f"{first['read_on']}, as most are. Correct them, or set another scale."
                )
            listed = "; ".join(
                f"{entry['text']} is outside {entry['read_on']} at {place(entry)}"
                for _, entry in unscored[:_LISTED].iterrows()
            )
            yield (
                f"Unscored because {reason}: {counted(len(unscored), what)}. {listed}. "
                "Correct them, or set another scale."
            )
        else:
            held = first["text"] or first["answer"]
            cell = f' ("{held[:40]}")' if held and reason != EMPTY else ""
            yield (
                f"Unscored because {reason}: {counted(len(unscored), what)}, the first at "
                f"{place(first)}{cell}."
            )


def about_scales(
    entries: pd.DataFrame,
    declared: Mapping[RawScores, Scale | None],
    scales: Mapping[RawScores, Scale],
    gold: bool,
) -> Iterator[str]:
    together: dict[tuple[Scale, bool], list[int]] = {}
    for index, series in enumerate(declared):
        together.setdefault((scales[series], declared[series] is None), []).append(index)
    for (scale, inferred), indices in together.items():
        kept = np.isin(np.arange(len(declared)), indices)[entries["series"]]
        kept &= entries["score"].notna().to_numpy()
        on_scale = entries if kept.all() else entries[kept]
        yield from _about_scale(on_scale, scale, inferred, gold)


def _about_scale(entries: pd.DataFrame, scale: Scale, inferred: bool, gold: bool) -> Iterator[str]:
    """`entries` are the scored ones on this scale, each with its `score`."""
    scores: Floats = entries["score"].to_numpy()
    whose = "Gold's scale" if gold else "The scale"
    if inferred:
        yield f"{whose} {scale} was inferred. If another was on offer, set it."
    if scale.labels or not len(scores):
        return
    between = scale.between_levels(scores).mean()
    if gold and (between > 0.1 or _named_as_mean(entries)) and entries["judge"].nunique() == 1:
        yield (
            f"{AVERAGED_GOLD} Averaging narrows gold, so a judge's utilization is at most what is "
            "shown. Give each rater a column if you have them."
        )
    elif between > 0.5:
        finer = f"{numeral(scale.low)}..{numeral(scale.high)}"
        yield (
            f"{between:.0%} of the {'gold ratings' if gold else 'scores'} fall between the levels "
            f"of {scale}. They keep their values, and only histograms bin them. If they are not "
            f"averages, set a finer step or the scale {finer}."
        )


def _other_scores(source: MappedTable) -> list[Column]:
    if source.table.export or not source.scored:
        return []
    taken = source.columns(*source.roles)
    free = (c for c in survey(source.table).values() if c.title not in taken and c.could_be_judged)
    graded = (c for c in free if c.stem and c.kind in ("numbers", "labels") and not c.counts_up)
    # Flags are everywhere, but one next to a yes or a no of the judge's may be another.
    beside = {
        flag
        for pair in pairwise(survey(source.table).values())
        for verdict, flag in (pair, pair[::-1])
        if verdict.title in source.scored and verdict.is_two_way and flag.is_two_way
    }
    return [
        c
        for c in graded
        if c.is_named_a_score
        or c in beside
        or (not c.is_two_way and c.kind == "numbers" and c.top <= 10)
    ]


def _is_standard(role: str, column: str) -> bool:
    return plain_name(column).rstrip("0123456789").rstrip("_") == role


def _names_a_rater(column: str) -> bool:
    return bool(NUMBERED["gold"].fullmatch(plain_name(column)))


def _named_as_mean(entries: pd.DataFrame) -> bool:
    words = plain_name(entries["column"].iloc[0]).split("_")
    return bool(np.isin(words, ("avg", "mean", "average")).any())
