"""A file of gold, whenever it arrives: which of a study's items its rows are about."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.build import build_reading
from judgeviz.ingest.columns import listed_columns
from judgeviz.ingest.formats.table import categories
from judgeviz.ingest.items import id_columns, with_systems
from judgeviz.ingest.mapped_table import MappedTable, joined_ids
from judgeviz.ingest.questions import Choice, UnsureError
from judgeviz.ingest.reading import Reading
from judgeviz.numerals import counted
from judgeviz.study.mapping import RESPONSE_ROLES, SYSTEM_ROLES, Mapping, TextRole
from judgeviz.study.matching import check_gold_matches
from judgeviz.study.responses import column_for
from judgeviz.study.same_text import comparable_text, is_cut_short, texts_differ
from judgeviz.study.study import Study
from judgeviz.study.tables import is_in


def read_gold(source: MappedTable, study: Study, mapping: Mapping) -> Reading:
    """The file's ratings, under the study's ids and criteria, to be added to it."""
    if not source.roles["gold"]:
        raise _lacks(source, "ratings", "gold")
    by_row = study.numbered_by_row or not source.roles["item"]
    ids = _by_row(source, study, mapping) if by_row else _by_id(source, study)
    if "other-texts" not in mapping.accept:
        # Under another title, a text may be a reference answer, unless it has matched the rows.
        titles = {
            title: title for title in study.text_columns.values() if title in source.table.cells
        }
        titles |= _shared_titles(source, study, *RESPONSE_ROLES) if by_row else {}
        ids = _of_the_same_responses(source, study, ids, titles, mapping)
    return read_gold_of(source, ids, study, mapping)


def read_gold_of(source: MappedTable, ids: pd.Series, study: Study, mapping: Mapping) -> Reading:
    """As `read_gold`, where the study's id for each row is known."""
    scales = [*study.gold_scales.values(), *(condition.scale for condition in study.conditions)]
    if scales and not any(scale.ordered for scale in scales):
        mapping = mapping.changed(nominal=True)
    matched = replace(source, item=pd.Series(categories(ids), ids.index))
    reading = build_reading([matched], mapping, study)
    if reading.study.gold.empty:
        scale = next(iter(reading.study.gold_scales.values()), None)
        on_scale = f" on the scale {scale}. Write them in its terms" if scale else " yet"
        raise InputError(f"{source.table.name} has no ratings{on_scale}.")
    check_gold_matches(study, reading.study)
    return reading


def _by_id(source: MappedTable, study: Study) -> pd.Series:
    """An id that stood for several responses needs its system or its text too."""
    known = _other_ids(study)
    ids = with_systems(source).item
    if not is_in(ids, study.items.index.append(known.index)).any():
        ids = source.item
    ids = ids.astype("str")
    if (unknown := ~is_in(ids, study.items.index)).any():
        by_text = _by_text(source, study, ids)
        ids = ids.mask(unknown, ids.map(known).astype("str").fillna(by_text).fillna(ids))
    return ids.astype("str")


def _of_the_same_responses(
    source: MappedTable, study: Study, ids: pd.Series, titles: dict[str, str], mapping: Mapping
) -> pd.Series:
    """Where a row quotes another response than its id has, a later batch may have that one.
    `titles` has the file's title for each of the study's columns that are to be compared."""
    if not titles:
        return ids
    mine = source.table.cells[[*titles.values()]].set_axis([*titles], axis=1).apply(comparable_text)
    theirs = study.items[[*titles]].apply(comparable_text)
    differs = {}
    for title in titles:
        quoted, known = mine[title].mask(mine[title] == ""), ids.map(theirs[title]).astype("str")
        differs[title] = texts_differ(quoted, known)
        if "cut-short" in mapping.accept:
            differs[title] = differs[title] & ~is_cut_short(quoted, known)
    if not (other := np.any([*differs.values()], axis=0)).any():
        return ids
    roles = {column: role for role, column in study.text_columns.items()}
    found = study.responses.find(ids, mine.rename(columns=roles))
    placed = pd.Series(study.items.index.array.take(found, allow_fill=True), ids.index, "str")
    if (unplaced := other & placed.isna()).any():
        title = next(title for title in reversed(titles) if differs[title][unplaced].any())
        raise UnsureError(
            f'{source.table.name} and the scores have another "{title}" for '
            f'{counted(ids[unplaced].nunique(), "id")}, such as "{ids[unplaced].iloc[0]}". Gold '
            "holds only for the response that was rated, so remove any rows on other responses. "
            "Or are these the same responses?",
            [
                Choice(
                    "Yes, only cut short or written otherwise",
                    {"accept": [*mapping.accept, "other-texts"]},
                )
            ],
        )
    return ids.mask(other, placed)


def _other_ids(study: Study) -> pd.Series:
    """The study's ids by what else gold may call them: with their systems, or without a part of the
    id that never changes, such as an export's one model."""
    ids, others = study.items.index, []
    columns = [column for role in SYSTEM_ROLES if (column := column_for(study, role))]
    if columns:
        systems = [categories(study.items[column].fillna("")) for column in columns]
        others.append(joined_ids([categories(pd.Series(ids)), *systems], first_is_whole=True))
    parts = list(id_columns(study).values())
    if parts and set(parts) <= set(study.items):
        others.append(joined_ids([categories(study.items[part].fillna("")) for part in parts]))
    known = pd.Series(ids.tolist() * len(others), [name for some in others for name in some], "str")
    return known.set_axis(known.index.astype("str"))[lambda s: ~s.index.duplicated(keep=False)]


def _by_row(source: MappedTable, study: Study, mapping: Mapping) -> pd.Series:
    """Where one side has no ids, the texts tell the items, and without those the order of rows."""
    name, ids = source.table.name, source.item.astype("str")
    mine, theirs = _texts(source, study)
    quoted = mine is not None and theirs is not None
    if mine is not None and theirs is not None and study.numbered_by_row:
        # A few texts may have been edited. One that is another row's shows that rows have moved.
        elsewhere = mine[mine != ids.map(theirs)]
        if 2 * len(elsewhere) < len(mine) and not is_in(elsewhere.dropna(), theirs.dropna()).any():
            return ids
    if (by_text := _by_text(source, study, None)).notna().all():
        return by_text
    if not study.numbered_by_row:
        raise _lacks(source, "the items' ids", "item")
    lined_up = source.roles["item"] or source.item.nunique() == len(study.items)
    if quoted or not lined_up or not is_in(ids, study.items.index).all():
        raise InputError(
            f"The scores have no item column, and the rows of {name} do not line up with theirs, "
            "so scores and gold cannot be matched. Give both files a column of ids."
        )
    if source.roles["item"] and "row-ids" not in mapping.accept:
        raise UnsureError(
            f"The scores have no ids. Do the ids in {name} count the scores' rows, from 1?",
            [Choice("Yes, item 1 is the first row", {"accept": [*mapping.accept, "row-ids"]})],
        )
    return ids


def _by_text(source: MappedTable, study: Study, ids: pd.Series | None) -> pd.Series:
    """The one item with each row's response, among those that share its id if `ids` are given."""
    mine, theirs = _texts(source, study)
    if mine is None or theirs is None:
        return pd.Series(None, source.item.index, "str")
    if ids is not None:
        mine, theirs = (
            ids + " " + mine,
            theirs.index.str.replace(r"/\d+$", "", regex=True) + " " + theirs,
        )
    else:
        theirs = theirs[study.responses.once(np.ones(len(theirs), bool))]
    theirs = theirs.dropna().drop_duplicates(keep=False)
    return mine.map(pd.Series(theirs.index, theirs)).astype("str")


def _texts(source: MappedTable, study: Study) -> tuple[pd.Series, pd.Series] | tuple[None, None]:
    """The file's responses and the study's, where both have them. A pair's two are one text, and
    so are a prompt and a response where the responses alone do not tell the items apart."""
    if not (titles := _shared_titles(source, study, *RESPONSE_ROLES)):
        return None, None
    if study.numbered_by_row and study.items[[*titles]].apply(comparable_text).duplicated().any():
        titles |= _shared_titles(source, study, "prompt")
    mine, theirs = source.table.cells[[*titles.values()]], study.items[[*titles]]
    return _as_one(mine.apply(comparable_text)), _as_one(theirs.apply(comparable_text))


def _shared_titles(source: MappedTable, study: Study, *roles: TextRole) -> dict[str, str]:
    """The file's title for each of the study's columns in these roles, where it has one."""
    return {
        column: title
        for role in roles
        if (column := study.text_columns.get(role))
        for title in ([column] if column in source.table.cells else source.roles[role][:1])
    }


def _as_one(texts: pd.DataFrame) -> pd.Series:
    columns = (column.fillna("") for _, column in texts.items())
    joined = reduce(lambda start, more: start + "\n" + more, columns)
    return joined.mask(joined.str.strip() == "")


def _lacks(source: MappedTable, what: str, role: str) -> InputError:
    return InputError(
        f"{source.table.name} has no column of {what}. Map one of these as {role}: "
        f"{listed_columns(source.table)}."
    )
