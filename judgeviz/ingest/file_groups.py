"""Which files of scores can be read as one table, and which must join the study afterwards."""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from judgeviz.ingest.mapped_table import KEY_ROLES, MappedTable
from judgeviz.study.chats import chats_in, text_roles
from judgeviz.study.mapping import RESPONSE_ROLES, SYSTEM_ROLES, TEXT_ROLES, Mapping, TextRole
from judgeviz.study.same_items import match_by_id
from judgeviz.study.same_text import comparable_text, texts_differ
from judgeviz.study.tables import is_in


def file_groups(sources: Sequence[MappedTable], mapping: Mapping) -> list[list[MappedTable]]:
    """The files that can be read together. One comes after if it scores the same items again, or if
    its items have to be matched by their texts."""
    if len(sources) == 1:
        return [list(sources)]
    groups: list[list[MappedTable]] = []
    keys = cache(_keys)

    def repeats(source: MappedTable, other: MappedTable) -> bool:
        if mapping.repeats in ("runs", "last") or source.judges.isdisjoint(other.judges):
            return False
        return source.scored == other.scored and bool(keys(source).isin(keys(other)).any())

    for source in {source.batch_id: source for source in sources}.values():
        free = (
            some
            for some in groups
            if not (_needs_matching(source, some[0]) or any(repeats(source, one) for one in some))
        )
        if (group := next(free, None)) is None:
            groups.append(group := [])
        group.append(source)
    return groups


def _needs_matching(source: MappedTable, other: MappedTable) -> bool:
    """Whether the rows are in another order and have no ids, or the user has to be asked if they
    are the same items."""
    here, there = _text_titles(source), _text_titles(other)
    shared = [role for role in TEXT_ROLES if role in here and role in there]
    if not {*shared} & {*RESPONSE_ROLES}:
        return False
    mine, theirs = _texts(source, here)[shared], _texts(other, there)[shared]
    match = match_by_id(mine, theirs)
    if source.roles["item"] or other.roles["item"]:
        # Within one table, only columns with a role tell items apart.
        are_chats = not (source.columns(*RESPONSE_ROLES) and other.columns(*RESPONSE_ROLES))
        return match.doubt is not None or (are_chats and match.rewritten > 0)
    moved = mine[(match.place < 0) & is_in(mine.index, theirs.index)]
    beside = theirs.reindex(moved.index)
    return any(
        is_in(
            comparable_text(moved[role][texts_differ(moved[role], beside[role])]),
            comparable_text(theirs[role]),
        ).any()
        for role in shared
    )


def _text_titles(source: MappedTable) -> dict[TextRole, str]:
    titles = {role: source.roles[role][0] for role in TEXT_ROLES if source.roles.get(role)}
    judges_own = source.columns("answer", "reasoning")
    return text_roles(titles, lambda: chats_in(source.table.cells.drop(columns=judges_own)))


def _texts(source: MappedTable, titles: dict[TextRole, str]) -> pd.DataFrame:
    texts = pd.DataFrame({role: source.table.cells[title] for role, title in titles.items()})
    return texts.groupby(source.item.astype("str")).first()


def _keys(source: MappedTable) -> pd.Index:
    """A number for each row's item and condition, which is the same in any file."""
    columns = [source.item, *map(source.table.coded, source.columns(*KEY_ROLES, *SYSTEM_ROLES))]
    return pd.Index(pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(columns))), index=False))
