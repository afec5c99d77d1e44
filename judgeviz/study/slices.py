"""An item column as a few slices to choose among."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools
from judgeviz.errors import InputError
from judgeviz.numerals import to_numbers
from judgeviz.results import per_study
from judgeviz.study.mapping import TEXT_ROLES
from judgeviz.study.responses import column_for, response_column, words
from judgeviz.study.study import Study

MOST_SLICES = 200
_MOST_NUMBERS = 20
_BANDS = 4
BLANK, _WORDS_IN = "(empty)", "words in "


def slices_by(study: Study, by: str | None, whole: str = "All items") -> dict[str, Bools]:
    """The items of each slice of the column `by`. Without one, all are in a slice named `whole`."""
    if by is None:
        return {whole: np.ones(len(study.items), dtype=bool)}
    if (column := slicings(study).get(by)) is None:
        study.item_column(by)
        raise InputError(
            f'The column "{by}" cannot be sliced. Choose one of numbers, or of up to '
            f"{MOST_SLICES} short values."
        )
    return {name: (column == name).to_numpy() for name in column.cat.categories}


def slice_name(column: str, values: Sequence[str]) -> str:
    """It follows "where"."""
    if column.startswith(_WORDS_IN):
        return f"{column.removeprefix(_WORDS_IN)} has {' or '.join(values)} words"
    return f"{column} is {' or '.join(values)}"


@per_study
def slicings(study: Study) -> dict[str, pd.Series]:
    """Each item's slice, by every column that has slices and by the length of its texts."""
    by_name = {str(name): slices(column) for name, column in study.items.items()}
    texts = [column_for(study, role) for role in TEXT_ROLES]
    texts += [response_column(study, condition) for condition in study.design.plain]
    for column in filter(None, dict.fromkeys(texts)):
        counts = pd.Series(words(study, column), study.items.index).astype("Int64").astype("str")
        by_name.setdefault(_WORDS_IN + column, slices(counts, _BANDS))
    return {name: column for name, column in by_name.items() if column is not None}


def slices(column: pd.Series, most_numbers: int = _MOST_NUMBERS) -> pd.Series | None:
    """Each item's slice, in a natural order: its value, or its quarter among many numbers.
    None for free text, which is searched instead."""
    distinct = pd.Index(column.dropna().unique())
    if len(distinct) and distinct.str.len().max() > 80:
        return None
    numbers = to_numbers(distinct)
    if len(distinct) > most_numbers and not np.isnan(numbers).any():
        values = pd.Series(to_numbers(column.fillna("")), index=column.index)
        bands = pd.qcut(values, _BANDS, duplicates="drop")
        ends = values.groupby(bands, observed=True).agg(["min", "max"])
        names = {
            band: " to ".join(map(_band_end, bounds.unique())) for band, bounds in ends.iterrows()
        }
        column, order = bands.map(names).astype(object), list(dict.fromkeys(names.values()))
    elif len(distinct) > MOST_SLICES:
        return None
    else:
        order = list(distinct[np.lexsort((distinct.to_numpy(str), numbers))])
    if column.isna().any():
        column, order = column.fillna(BLANK), list(dict.fromkeys([*order, BLANK]))
    return pd.Series(pd.Categorical(column, order), index=column.index)


def _band_end(number: float) -> str:
    """Large numbers, such as dates, are written whole: rounded, their bands would share a name."""
    return f"{number:.0f}" if abs(number) >= 1e5 else f"{number:g}"
