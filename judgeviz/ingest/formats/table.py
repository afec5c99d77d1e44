"""The common table. Its cells are text, so `007` and `null` stay as typed."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
import pyarrow as pa

from judgeviz.errors import InputError
from judgeviz.study.scale import Scale

# What follows the dot in `gpt-4.1` is a version.
_SUFFIXES = re.compile(r"(?i)(?<=[^/\\])(?:\.[a-z][a-z0-9]*)??(?:\.gz|\.zip)?$")


@dataclass(frozen=True, eq=False)
class Export:
    """What another tool's format settles, so that nothing has to be guessed.

    `scales` is keyed by criterion, `people` lists the judges who are gold, and `failures` gives
    the reason for each row that the tool itself could not score.
    """

    roles: Mapping[str, Sequence[str]]
    scales: Mapping[str, Scale] = field(default_factory=dict)
    people: Sequence[str] = ()
    failures: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` is indexed by row number, as a spreadsheet shows it."""

    name: str
    cells: pd.DataFrame
    has_header: bool = True
    notes: tuple[str, ...] = ()
    export: Export | None = None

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


def titled(name: str, titles: Sequence[str], cells: pd.DataFrame) -> pd.DataFrame:
    titles = [" ".join(title.split()) for title in titles]
    for title, count in Counter(titles).items():
        if count > 1:
            raise InputError(f'{name} has {count} columns named "{title}". Rename them.')
    return cells.set_axis(titles, axis=1)
