"""What a reader should know about how their files were taken."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.ingest.answers import OUTSIDE
from judgeviz.ingest.entries import place
from judgeviz.ingest.keys import combined, first_of_each
from judgeviz.ingest.lists import MEMBER, longest_list
from judgeviz.ingest.mapped_table import KEY_ROLES, MappedTable
from judgeviz.ingest.names import FILE, NUMBERED, SYNONYMS, plain_name
from judgeviz.ingest.scales import scale_without_strays
from judgeviz.ingest.scores import EMPTY, RawScores
from judgeviz.study.scale import Scale, numeral

_EXAMPLES, _LISTED = 3, 5


def about_roles(
    sources: Sequence[MappedTable], chosen: Mapping[str, Sequence[str]]
) -> Iterator[str]:
    """Files that were read alike share a line."""
    files: dict[str, list[str]] = {}
    for source in sources:
        for note in _role_notes(source, chosen):
            files.setdefault(note, []).append(source.table.name)
    for note, (first, *others) in files.items():
        yield f"{first} and {len(others)} more: {note}" if others else f"{first}: {note}"


def _role_notes(source: MappedTable, chosen: Mapping[str, Sequence[str]]) -> Iterator[str]:
    roles = source.roles
    yield from source.table.notes
    guessed = [
        f"{role} = {', '.join(columns[:6])}{', ...' if len(columns) > 6 else ''}"
        for role, columns in roles.items()
        if columns and role not in chosen and not all(_is_standard(role, c) for c in columns)
    ]
    if "run" in source.named and "run" not in chosen and not roles["run"]:
        yield f"each file is taken for a run. If each is a judge, map judge={FILE}."
    if "score" not in chosen and any(map(_names_a_rater, roles.get("score", []))):
        yield "it has raters and no judge, so each rater counts as a run. Self alpha is theirs."
    if guessed and not source.table.export:
        yield f"guessed {'; '.join(guessed)}."
    if (longest := longest_list(source.table, roles.get("judges") or roles.get("score", []))) > 30:
        yield (
            f"a cell lists {longest:,} scores, which count as runs of one item. If each is an item "
            f"of its own, say so on the Data page, or map item={MEMBER}."
        )
    if not roles["item"] and any(roles.get(role) for role in KEY_ROLES):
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


def about_names(entries: pd.DataFrame) -> Iterator[str]:
    for role in ("judge", "variant", "criterion"):
        spellings: dict[str, list[str]] = {}
        for name in entries[role].unique():
            bare = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
            spellings.setdefault(" ".join(bare.split()), []).append(name)
        for first, second, *_ in (names for names in spellings.values() if len(names) > 1):
            yield f'"{first}" and "{second}" each count as a {role}. If one, spell them alike.'


def about_repeats(
    repeats: pd.DataFrame, sources: Sequence[MappedTable], gold: bool
) -> Iterator[str]:
    if repeats.empty:
        return
    first = repeats.iloc[0]
    counted = "further ratings" if gold else "further runs"
    same = "item and rater" if gold else "item, condition and run"
    source = next(source for source in sources if source.table.name == first["file"])
    yield (
        f"The same {same} came again in {_count(len(repeats), 'score')}, the first at "
        f"{place(first)} (item {first['item']}). Nothing was dropped: repeats count as {counted}."
        f"{_unique_column(source)}"
    )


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
                f"Unscored because {reason}: {_count(len(unscored), what)}. {listed}. "
                "Correct them, or set another scale."
            )
        else:
            held = first["text"] or first["answer"]
            cell = f' ("{held[:40]}")' if held and reason != EMPTY else ""
            yield (
                f"Unscored because {reason}: {_count(len(unscored), what)}, the first at "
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
    if inferred and (narrow := scale_without_strays(scores)):
        strays = entries[~narrow.contains(scores)]
        yield (
            f"{whose} {scale} is stretched by {_count(len(strays), 'score')} outside {narrow}, "
            f"such as {numeral(strays['score'].iloc[0])} at {place(strays.iloc[0])}. To leave "
            f"such scores unscored, set the scale to {narrow}."
        )
    between = scale.between_levels(scores).mean()
    if gold and (between > 0.1 or _named_as_mean(entries)) and entries["judge"].nunique() == 1:
        yield (
            "Gold looks like an average of raters. Averaging narrows gold, which flatters a "
            "judge's utilization. Give each rater a column if you have them."
        )
    elif between > 0.5:
        finer = f"{numeral(scale.low)}..{numeral(scale.high)}"
        yield (
            f"{between:.0%} of the {'gold ratings' if gold else 'scores'} fall between the levels "
            f"of {scale}. They keep their values, and only histograms bin them. If they are not "
            f"averages, set a finer step or the scale {finer}."
        )


def _unique_column(source: MappedTable) -> str:
    cells, roles = source.table.cells, source.roles
    keys = [column for role in KEY_ROLES for column in roles.get(role, [])]
    taken = {column for columns in roles.values() for column in columns}
    free = sorted((c for c in cells if c not in taken), key=lambda c: "id" not in plain_name(c))

    def sets_apart(*columns: str) -> bool:
        key = combined(
            pd.DataFrame({column: source.table.coded(column) for column in (*keys, *columns)})
        )
        return bool(first_of_each(key).all())

    if sets_apart(*roles["item"]) or source.table.export:
        return ""
    for column in free[:30]:
        if sets_apart(column):
            return f' The column "{column}" would be unique: if it names the item, map it as item.'
    for column in free[:30]:
        if sets_apart(*roles["item"], column):
            return f' The column "{column}" tells them apart: give it a role, or add it to item.'
    return ""


def _is_standard(role: str, column: str) -> bool:
    return role in SYNONYMS and plain_name(column).rstrip("0123456789").rstrip("_") == role


def _names_a_rater(column: str) -> bool:
    return bool(NUMBERED["gold"].fullmatch(plain_name(column)))


def _named_as_mean(entries: pd.DataFrame) -> bool:
    words = plain_name(entries["column"].iloc[0]).split("_")
    return bool(np.isin(words, ("avg", "mean", "average")).any())


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
