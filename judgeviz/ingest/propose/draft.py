"""A table's roles while they are being worked out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from judgeviz.ingest.columns import Column, survey
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.keys import combined
from judgeviz.study.mapping import Roles
from judgeviz.study.scale import Scale

_ROWS_COMPARED = 5000


@dataclass(frozen=True)
class Known:
    """What else the user has said that bears on a table's roles."""

    gold: Table | None = None
    scale: Scale | None = None
    humans: Sequence[str] = ()
    parses_answers: bool = False


class Draft:
    """`roles` begins as those that were `chosen`, and gains the others in turn."""

    def __init__(self, table: Table, roles: Roles, known: Known | None = None) -> None:
        self.table, self.roles, self.known = table, roles, known or Known()
        self.chosen, self.columns = frozenset(roles), survey(table)
        self._counts: dict[frozenset[str], int] = {}

    @property
    def free(self) -> list[Column]:
        taken = set(self.of(*self.roles))
        return [column for title, column in self.columns.items() if title not in taken]

    def of(self, *roles: str) -> list[str]:
        return [title for role in roles for title in self.roles.get(role, [])]

    def columns_of(self, *roles: str) -> list[Column]:
        return [self.columns[title] for title in self.of(*roles) if title in self.columns]

    def give(self, role: str, columns: Iterable[Column]) -> None:
        if role not in self.chosen:
            self.roles[role] = [column.title for column in columns]

    def settled(self, roles: Iterable[str]) -> Roles:
        return {role: self.of(role) for role in roles}

    def count(self, *titles: str) -> int:
        """How many combinations of their values there are."""
        if (key := frozenset(titles)) not in self._counts:
            coded = pd.DataFrame({title: self.table.coded(title) for title in titles})
            self._counts[key] = len(pd.unique(combined(coded)))
        return self._counts[key]

    def varies(self, column: Column, within: Sequence[str]) -> bool:
        return bool(within) and self.count(*within, column.title) > self.count(*within)

    def side_by_side(self, *columns: Column) -> pd.DataFrame:
        """The first rows in which all of them are filled."""
        cells = self.table.cells[[column.title for column in columns]][:_ROWS_COMPARED]
        return cells[(cells != "").all(axis=1)]

    def follows(self, coarse: Column, fine: Column) -> bool:
        """Whether one could be worked out from the other, as a pass is from a grade."""
        return bool(self.side_by_side(fine, coarse).drop_duplicates()[fine.title].is_unique)
