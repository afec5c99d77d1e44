"""What a reader should know about how their files were taken."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.columns import survey
from judgeviz.ingest.entries import place
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.names import AVERAGE, NUMBERED, plain_name
from judgeviz.ingest.questions import quoted
from judgeviz.ingest.scores import NO_SCORE, RawScores
from judgeviz.numerals import counted, percent
from judgeviz.study.mapping import FILE, Roles
from judgeviz.study.notice import Notice, coded
from judgeviz.study.scale import Scale, numeral
from judgeviz.study.study import OUTSIDE

_EXAMPLES, _LISTED = 3, 5


def about_roles(sources: Sequence[MappedTable], chosen: Roles) -> list[Notice]:
    guessed = _by_note({source: _guessed_roles(source, chosen) for source in sources})
    others = _by_note({source: _role_notes(source, chosen) for source in sources})
    return [*coded("reading", others), *coded("guessed_roles", guessed)]


def about_tables(sources: Sequence[MappedTable]) -> Iterator[str]:
    return _by_note({source: source.table.notes for source in sources})


def _by_note(notes: Mapping[MappedTable, Iterable[str]]) -> Iterator[str]:
    """Files that were read alike share a line."""
    files: dict[str, list[str]] = {}
    for source, some in notes.items():
        for note in some:
            files.setdefault(note, []).append(source.table.name)
    for note, (first, *others) in files.items():
        yield f"{first} and {len(others)} more: {note}" if others else f"{first}: {note}"


def _guessed_roles(source: MappedTable, chosen: Roles) -> Iterator[str]:
    guessed = [
        f"{role} = {', '.join(columns[:6])}{', ...' if len(columns) > 6 else ''}"
        for role, columns in source.roles.items()
        if columns and role not in (*chosen, "prompt")
        if not all(_is_standard(role, column) for column in columns)
    ]
    if guessed and not source.table.export:
        yield f"guessed {'; '.join(guessed)}."


def _role_notes(source: MappedTable, chosen: Roles) -> Iterator[str]:
    roles = source.roles
    if "run" in source.named and "run" not in chosen and not roles["run"]:
        yield f"each file is taken for a run. If each is a judge, map judge={FILE}."
    if "score" not in chosen and any(map(_names_a_rater, roles.get("score", []))):
        yield "it has raters and no judge, so each rater counts as a run. Self alpha is theirs."
    if others := _unused_scores(source):
        yield f"{quoted(others)} may hold scores too. To audit them, map them as criteria."
    if others := _unused_ratings(source):
        yield f"{quoted(others)} may hold people's ratings. To use them, map them as gold."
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
            cell = f' ("{held[:40]}")' if held and reason != NO_SCORE else ""
            yield (
                f"Unscored because {reason}: {counted(len(unscored), what)}, the first at "
                f"{place(first)}{cell}."
            )


def about_unasked(blanks: pd.DataFrame) -> Iterator[str]:
    for (judge, column), cells in blanks.groupby(["judge", "column"], observed=True):
        yield (
            f'{judge} is taken not to have been asked where "{column}" is blank '
            f'({counted(len(cells), "cell")}). If those calls failed, write "error" there.'
        )


def about_varying(varying: Mapping[MappedTable, list[str]]) -> Iterator[str]:
    return _by_note(
        {
            source: [
                f"{quoted(titles)} {'differs' if len(titles) == 1 else 'differ'} between the rows "
                "of an item, so items cannot be sliced that way."
            ]
            for source, titles in varying.items()
            if titles
        }
    )


def about_levels(entries: pd.DataFrame, scales: Mapping[RawScores, Scale]) -> Iterator[str]:
    """Scores between the levels of their scale. `entries` hold each one's `score`."""
    places: dict[Scale, list[pd.Index]] = {}
    for series, scale in scales.items():
        if not (scale.labels or scale.continuous) and (series.numbers % scale.step).any():
            places.setdefault(scale, []).append(series.entries.index)
    for scale, rows in places.items():
        scores = entries["score"].reindex(np.concatenate(rows)).dropna().to_numpy()
        if len(scores) and (between := scale.between_levels(scores).mean()) > 0.5:
            yield (
                f"{percent(between)} of the scores fall between the levels of {scale}. They keep "
                "their values, and only histograms bin them. If they are not averages, set a finer "
                f"step or the scale {numeral(scale.low)}..{numeral(scale.high)}."
            )


def _unused_scores(source: MappedTable) -> list[str]:
    """Columns that the mapping leaves out, though they are named as scores or look like them."""
    if source.table.export or not source.scored:
        return []
    taken = source.columns(*source.roles)
    columns = survey(source.table)
    free = (c for c in columns.values() if c.title not in taken and c.could_be_judged)
    scores = [columns[title] for title in source.scored[:_LISTED]]
    return [
        column.title
        for column in free
        if column.kind != "words" and not column.counts_up
        if column.is_named_a_score or any(map(column.is_just_like, scores))
    ]


def _unused_ratings(source: MappedTable) -> list[str]:
    """Columns that are named as people's, and whose cells are short enough to be ratings."""
    if source.table.export or not source.has_scores:
        return []
    taken = source.columns(*source.roles)
    return [
        column.title
        for column in survey(source.table).values()
        if column.title not in taken and column.kind not in ("empty", "text")
        if column.by_people and column.is_named_a_score
        if not (column.is_measure or column.words & AVERAGE)
    ]


def _is_standard(role: str, column: str) -> bool:
    return plain_name(column).rstrip("0123456789").rstrip("_") == role


def _names_a_rater(column: str) -> bool:
    return bool(NUMBERED["gold"].fullmatch(plain_name(column)))
