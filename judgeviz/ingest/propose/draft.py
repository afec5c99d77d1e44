"""A table's roles while they are being worked out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from judgeviz.ingest import names
from judgeviz.ingest.columns import Column, survey
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.keys import combined
from judgeviz.numerals import to_numbers
from judgeviz.results import per_study
from judgeviz.study.customary import meaning
from judgeviz.study.mapping import TEXT_ROLES, Roles
from judgeviz.study.same_text import comparable_text
from judgeviz.study.scale import Scale

_ROWS_COMPARED, _ROWS_TO_BE_SURE = 5000, 20
_SUMMARIES = names.AVERAGE | names.words("total sum")
_MOST_STRETCHES, _COLUMNS_COMPARED = 7, 6
_ROUNDING = 0.051  # A mean may be written to one decimal.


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
        self._counts: dict[tuple[frozenset[str], frozenset[str]], int] = {}

    @property
    def free(self) -> list[Column]:
        taken = set(self.of(*self.roles))
        return [column for title, column in self.columns.items() if title not in taken]

    @property
    def possible_gold(self) -> list[Column]:
        """Here or in its own file, before it is settled which columns those are."""
        apart = survey(self.known.gold).values() if self.known.gold else ()
        beside = (column for column in self.free if column.by_people)
        return [c for c in (*apart, *beside) if c.could_be_rated] + self.columns_of("gold")

    @property
    def ids(self) -> list[str]:
        """The columns that tell items apart: their id, or else their text."""
        return self.of("item") or self.of("prompt") or self.of("response")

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
        texts = frozenset(titles).intersection(self.of(*TEXT_ROLES))
        if (key := (frozenset(titles), texts)) not in self._counts:
            coded = pd.DataFrame(
                {
                    t: _same_texts(self.table, t) if t in texts else self.table.coded(t)
                    for t in titles
                }
            )
            self._counts[key] = len(pd.unique(combined(coded)))
        return self._counts[key]

    def varies(self, column: Column, within: Sequence[str]) -> bool:
        return bool(within) and self.count(*within, column.title) > self.count(*within)

    def side_by_side(self, *columns: Column) -> pd.DataFrame:
        """The first rows in which all of them are filled."""
        cells = self.table.cells[[column.title for column in columns]]
        filled = (cells != "").all(axis=1)
        return cells[filled & (filled.cumsum() <= _ROWS_COMPARED)]

    def follows(self, coarse: Column, fine: Column) -> bool:
        """Whether one could be worked out from the other, as a pass is from a grade."""
        shared = self.side_by_side(fine, coarse)
        if not shared.drop_duplicates()[fine.title].is_unique:
            return False
        # Columns that fill different rows never contradict each other, which shows nothing.
        return len(shared) > min(len(self.side_by_side(one)) for one in (fine, coarse)) / 2

    def stands_beside(self, column: Column, others: Sequence[Column]) -> bool:
        columns = list(self.columns.values())
        return any(abs(columns.index(column) - columns.index(other)) == 1 for other in others)

    def restated_by(
        self, column: Column, others: Sequence[Column], either_way: bool = False
    ) -> bool:
        """Whether it is another column over again, as `clarity_pass` is of `clarity_score`.

        Of the two, the finer or else the earlier one counts. Their names must agree too, since two
        criteria may match on a few rows by chance.
        """
        is_general = not column.topic and len(column.cells) >= _ROWS_TO_BE_SURE
        for other in (
            c for c in others if c is not column and (is_general or c.topic == column.topic)
        ):
            comes_first = self._precedence(other) < self._precedence(column)
            if comes_first and self._is_cut_from(column, other):
                return True
            if either_way and self._is_cut_from(other, column):
                return True
        return False

    def sums_up(self, column: Column, among: Sequence[Column]) -> bool:
        """Whether it is the mean or the vote of the others: by its name or, where it stands at
        either end of them, by its values."""
        is_named_so = bool(column.words & _SUMMARIES)
        if not is_named_so and column in among[1:-1]:
            return False
        parts = [other for other in among if other is not column and not other.words & _SUMMARIES]
        if len(parts) < 2 or (is_named_so and _says_no_more(column, parts)):
            return len(parts) > 1
        if any(c.kind != "numbers" for c in (column, *parts)) or not (column.numbers % 1).any():
            return False
        shared = self.side_by_side(column, *parts)[:_ROWS_TO_BE_SURE]
        cells = np.column_stack([to_numbers(texts) for _, texts in shared.items()])
        if len(cells) < 5 or np.ptp(cells[:, 1:], axis=1).max() < 4 * _ROUNDING:
            return False
        return bool(np.abs(cells[:, 0] - cells[:, 1:].mean(axis=1)).max() <= _ROUNDING)

    def compares(self, flag: Column, scores: Sequence[Column], others: Sequence[Column]) -> bool:
        """Whether it only says where a score matches another column, as `is_correct` may. The two
        may be spelled apart, as A and A>B are."""
        if not flag.is_two_way:
            return False
        for score, other in product(scores[:_COLUMNS_COMPARED], others[:_COLUMNS_COMPARED]):
            if len({flag, score, other}) == 3 and other.shares_scale([score]):
                cells = self.side_by_side(flag, score, other)
                agree = _meanings(cells[score.title]) == _meanings(cells[other.title])
                cases = set(zip(agree, cells[flag.title], strict=True))
                if agree.any() and agree.nunique() == len(cases) == len(flag.counts):
                    return True
        return False

    def _precedence(self, column: Column) -> tuple[bool, int, bool, bool, int]:
        is_restated = len(column.topic) < len(set(column.stem))
        place = int(self.table.cells.columns.get_loc(column.title))
        return column.kind != "numbers", -len(column.counts), not column.topic, is_restated, place

    def _is_cut_from(self, coarse: Column, fine: Column) -> bool:
        """Each of its values stands for one stretch of the other's, as a pass does of grades."""
        if not self.follows(coarse, fine):
            return False
        cells = self.side_by_side(fine, coarse).drop_duplicates()
        values = cells[coarse.title].iloc[np.argsort(to_numbers(cells[fine.title]))]
        if fine.kind == "numbers" and np.isfinite(numbers := to_numbers(values)).all():
            return bool((np.diff(numbers) >= 0).all() or (np.diff(numbers) <= 0).all())
        stretches = (values != values.shift()).sum() if fine.kind == "numbers" else values.nunique()
        return bool(stretches == values.nunique() <= _MOST_STRETCHES)


@per_study
def _same_texts(table: Table, title: str) -> pd.Series:
    cells = table.coded(title)
    same, distinct = pd.factorize(comparable_text(cells.cat.categories))
    return pd.Series(
        pd.Categorical.from_codes(same[cells.cat.codes], range(len(distinct))), cells.index
    )


def _meanings(cells: pd.Series) -> pd.Series:
    ends = {cell: meaning(cell) for cell in cells.unique()}
    return cells.map(
        {cell: str(np.sign(end.rank)) if end else cell.lower() for cell, end in ends.items()}
    )


def _says_no_more(summary: Column, parts: Sequence[Column]) -> bool:
    """As `judge_mean` does beside the judges, and as `priority_mean` does not."""
    said = {word for column in parts for word in column.words}
    return set(summary.stem) <= said | _SUMMARIES | names.OVERALL | {"all", "judges", "of"}
