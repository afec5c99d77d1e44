"""The common table. Its cells are text, so `007` and `null` stay as typed."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import pandas as pd
import pyarrow as pa

from judgeviz.ingest.problems import ProblemRowsError
from judgeviz.study.scale import Scale

# What follows the dot in `gpt-4.1` is a version.
_SUFFIXES = re.compile(r"(?i)(?<=[^/\\])(?:\.[a-z][a-z0-9]*)??(?:\.gz|\.zip)?$")


@dataclass(frozen=True, eq=False)
class Export:
    """What another tool's format settles, so that nothing has to be guessed.

    `scales` is keyed by criterion, `people` lists the judges who are gold, and `failures` gives
    the reason for each row that the tool itself could not score. `criteria` names the criterion of
    each column of scores. A table that `has_users_columns` may have more roles than these.
    `lower_is_better` has only the criteria whose direction the tool states.
    """

    tool: str
    roles: Mapping[str, Sequence[str]]
    scales: Mapping[str, Scale] = field(default_factory=dict)
    people: Sequence[str] = ()
    failures: Mapping[int, str] = field(default_factory=dict)
    criteria: Mapping[str, str] = field(default_factory=dict)
    repeats: Literal["runs"] | None = None
    has_users_columns: bool = False
    lower_is_better: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` is indexed by row number, as a spreadsheet shows it."""

    name: str
    cells: pd.DataFrame
    has_header: bool = True
    notes: tuple[str, ...] = ()
    export: Export | None = None
    sheets: tuple[str, ...] = ()  # All of its workbook's that have cells, its own first.
    sheet_column: str | None = None  # Names each row's sheet, where several were joined.
    encoding: str | None = None  # As it was read, if it is text.
    separator: str | None = None
    # On how many rows each of a column's cells stands, where one row has become several.
    copies: dict[str, int] = field(default_factory=dict)

    @property
    def stem(self) -> str:
        return _SUFFIXES.sub("", self.name)

    def place(self, row: object, column: str) -> str:
        return f'{self.name}, row {row}, column "{column}"'

    def coded(self, column: str) -> pd.Series:
        """A column as categories, so that each distinct text is looked at once."""
        if column not in self._coded:
            self._coded[column] = pd.Series(categories(self.cells[column]), self.cells.index)
        return self._coded[column]

    @cached_property
    def _coded(self) -> dict[str, pd.Series]:
        return {}


@dataclass(frozen=True)
class Part:
    """Where in a file its table is and how it is written, if the user has said: which sheet, or
    which list of a JSON file, and the row of its header. Row 0 means that it has none."""

    sheet: str | None = None
    header_row: int | None = None
    encoding: str | None = None
    separator: str | None = None


# Sees the start of a file with more than LONG_ROWS, and their count, and may refuse it.
Foresight = Callable[[Table, int], None]
LONG_ROWS = 500_000


def categories(cells: pd.Series) -> pd.Categorical:
    """In order of appearance. macOS spells an accented letter as two characters, others as one."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.array
    codes, distinct = pd.factorize(cells.array)
    distinct = pd.Index(distinct, dtype="str")
    if not distinct.str.isascii().all():
        merged, distinct = pd.factorize(distinct.str.normalize("NFC"))
        codes = merged[codes]
    return pd.Categorical.from_codes(codes, distinct, validate=False)


def text_cells(pieces: Sequence[pa.Table]) -> pd.DataFrame:
    """Tables of text end to end. A cell that is absent is empty."""
    joined = pa.concat_tables(pieces, promote_options="default")
    columns = zip(joined.column_names, joined.columns, strict=True)
    return pd.DataFrame(
        {name: pd.Series(cells.fill_null(""), dtype="str").str.strip() for name, cells in columns},
        copy=False,
    )


def titled(titles: Sequence[str], cells: pd.DataFrame) -> pd.DataFrame:
    """A title that comes again is numbered: score, score (2)."""
    counts, unique = Counter[str](), dict[str, None]()
    for title in (" ".join(title.split()) for title in titles):
        numbered = title
        while numbered in unique:
            counts[title] += 1
            numbered = f"{title} ({counts[title] + 1})"
        unique[numbered] = None
    return cells.set_axis(list(unique), axis=1)


def required(table: Table, column: str, what: str) -> pd.Series:
    cells = table.coded(column)
    if "" in cells.cat.categories:
        rows, problem = cells.index[cells == ""], f"the {what} is empty"
        raise ProblemRowsError(
            f"{table.place(rows[0], column)}: {problem}. Fill it in, or remove the row.",
            pd.DataFrame({"file": table.name, "row": rows, "column": column, "problem": problem}),
        )
    return cells
