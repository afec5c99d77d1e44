"""The judged responses: their columns, length and format, and the systems that wrote them."""

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats
from judgeviz.results import per_study
from judgeviz.study.condition import Condition
from judgeviz.study.study import ItemRole, Study

MARKDOWN = r"(?m)\*\*|`|^\s*(?:[-*]|#+|\d+\.) "


def column_for(study: Study, role: ItemRole) -> str | None:
    column = study.item_roles.get(role, role)
    return column if column in study.items else None


def response_column(study: Study, condition: Condition) -> str | None:
    """The one that the judge was asked about if that is known, or else the one with the role."""
    made = condition.provenance
    judged = made.task.get("judged") or (len(made.fields) == 1 and next(iter(made.fields)))
    column = made.fields.get(judged or "")
    return column if column in study.items else column_for(study, "response")


@per_study
def words(study: Study, column: str) -> Floats:
    """NaN for an item with no text."""
    return _numbers(study.items[column].str.count(r"\S+"))


@per_study
def characters(study: Study, column: str) -> Floats:
    return _numbers(study.items[column].str.len())


@per_study
def has_markdown(study: Study, column: str) -> Floats:
    texts = study.items[column]
    return _numbers(texts.str.contains(MARKDOWN).astype(float).where(texts.notna()))


def surface(study: Study, column: str) -> Floats:
    """Item x 2: log words, and whether there is Markdown."""
    return np.c_[np.log2(words(study, column).clip(1)), has_markdown(study, column)]


def comparable_text(texts: pd.Series | pd.Index) -> pd.Series | pd.Index:
    """Texts without the differences of line ending, spacing and width that nobody sees.

    Two responses are the same one if these are equal.
    """
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFKC").str.replace("[\u200b-\u200d\ufeff]", "", regex=True)
    return texts.str.replace(r"\s+", " ", regex=True).str.strip()


def is_cut_short(first: pd.Series, second: pd.Series) -> Bools:
    """Where one text is only the beginning of the other, as when a spreadsheet has cut a cell.

    Such a pair may be one response or two, so it is for the user to say.
    """
    pairs = zip(comparable_text(first).fillna(""), comparable_text(second).fillna(""), strict=True)
    cut = [a != b and bool(a and b) and (a.startswith(b) or b.startswith(a)) for a, b in pairs]
    return np.array(cut, dtype=bool)


def _numbers(column: pd.Series) -> Floats:
    return column.to_numpy(float, na_value=np.nan)
