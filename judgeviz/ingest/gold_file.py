"""A file of gold beside the scores: whether it lines up with them, and with their own gold."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.names import PEOPLE, words_of
from judgeviz.ingest.roles.assign import (
    listed_columns,
    score_roles,
)
from judgeviz.ingest.roles.catalogue import Chosen
from judgeviz.ingest.roles.draft import Known


def _gold_beside_scores(source: MappedTable, chosen: Chosen, known: Known) -> list[str]:
    """The columns that would be gold, were there no file of it."""
    if not any(PEOPLE.intersection(words_of(title)) for title in source.table.cells):
        return []
    alone = {role: columns for role, columns in chosen.items() if role != "gold"}
    with suppress(InputError):  # The user's roles may be for a table that was then reshaped.
        return score_roles(source.table, alone, replace(known, gold=None), asking=False)["gold"]
    return []


def _quotes(gold: MappedTable, scores: MappedTable) -> bool:
    """Whether gold's ids are the scores' row numbers, as its copy of each response shows."""
    shared = [c for c in scores.columns("response", "response_a") if c in gold.table.cells]
    if scores.roles["item"] or not shared:
        return False
    mine, theirs = (
        pd.MultiIndex.from_arrays(
            [
                s.item.astype("str"),
                s.table.coded(shared[0]).astype("str").str.strip().str.lstrip("'"),
            ]
        )
        for s in (gold, scores)
    )
    return bool(mine.isin(theirs).all())


def check_gold_file(gold: MappedTable, scores: MappedTable) -> None:
    table = gold.table
    if not gold.roles["gold"]:
        raise InputError(
            f"{table.name} has no column of ratings. Map one of these as gold: "
            f"{listed_columns(table)}."
        )
    by_row = not gold.roles["item"], not scores.roles["item"]
    lined_up = (
        gold.item.nunique() == scores.item.nunique() if all(by_row) else _quotes(gold, scores)
    )
    if any(by_row) and not lined_up:
        raise InputError(
            f"{table.name if by_row[0] else scores.table.name} has no item column, so scores and "
            "gold cannot be matched. Map a column as item in both files."
        )


def with_their_own_gold(
    scores: Sequence[MappedTable], gold: MappedTable, chosen: Chosen, known: Known
) -> tuple[list[MappedTable], list[str]]:
    """A sheet has the items that lacked gold, so a gold column stays. A file that rates any of the
    same items replaces it, with a note."""
    kept, notes = [], []
    for source in scores:
        own = _gold_beside_scores(source, chosen, known)
        rated = source.item[(source.table.cells[own].astype("str").fillna("") != "").any(axis=1)]
        if rated.isin(gold.item).any():
            notes.append(f'{gold.table.name} is the gold, in place of the column "{own[0]}".')
        elif len(rated):
            source = replace(source, roles=source.roles | {"gold": own})
        kept.append(source)
    return kept, notes
