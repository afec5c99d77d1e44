"""The rows that need a second look, each with its reason, to take back to the file."""

from typing import Any

import pandas as pd

from judgeviz.errors import InputError

_SHOWN = ("file", "row", "column", "item", "judge", "cell", "problem")


class ProblemRowsError(InputError):
    """The message names the first row at fault, and `rows` lists them all."""

    def __init__(self, message: str, rows: pd.DataFrame) -> None:
        super().__init__(message)
        self.rows = rows


def problem_rows(*found: tuple[pd.DataFrame, pd.Series | str]) -> pd.DataFrame:
    """Entries, each with its problem, in the order of their files."""
    pieces = []
    for entries, problem in (pair for pair in found if len(pair[0])):
        text, answer = entries["text"].astype("str"), entries["answer"].astype("str")
        pieces.append(entries.assign(cell=text.where(text != "", answer), problem=problem))
    if not pieces:
        return pd.DataFrame(columns=_SHOWN)
    rows = pd.concat([piece[list(_SHOWN)] for piece in pieces], ignore_index=True)
    return rows.astype({"file": "str"}).sort_values(["file", "row"], ignore_index=True)


def of_gold(problem: Any) -> Any:
    """A problem, or a column of them, as a rating's."""
    return "gold: " + problem
