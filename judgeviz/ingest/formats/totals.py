"""The rows of totals and averages that a spreadsheet often ends on."""

import re

import numpy as np
import pandas as pd

from judgeviz.ingest.numbers import to_numbers

_LABEL = re.compile(r"(?i)(?:grand |overall )?(?:totals?|sum|mean|average|avg|median):?")
_MOST_ROWS, _MOST_COLUMNS = 4, 20
_ROUNDING = 0.051


def summary_rows(cells: pd.DataFrame) -> pd.Index:
    """Last rows that are labelled so and whose figures agree, since "mean" could be an item."""
    count = 0
    while count < min(_MOST_ROWS, len(cells) - 2) and _LABEL.fullmatch(cells.iat[-1 - count, 0]):
        count += 1
    if not count:
        return cells.index[:0]
    agreeing = np.zeros(count, dtype=bool)
    for _, column in cells.iloc[:, 1:_MOST_COLUMNS].items():
        above, stated = np.split(to_numbers(column), [-count])
        if len(above := above[np.isfinite(above)]):
            figures = [above.sum(), above.mean(), np.median(above)]
            agreeing |= (np.abs(stated[:, None] - figures) < _ROUNDING).any(axis=1)
    return cells.index[-count:][agreeing]
