"""The judged responses: their columns, length and format, and the systems that wrote them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from judgeviz.arrays import Floats
from judgeviz.results import per_study
from judgeviz.structured import last_turn
from judgeviz.study.chats import chats_in
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.study import ItemRole, Study

MARKDOWN = r"(?m)\*\*|`|^\s*(?:[-*]|#+|\d+\.) "
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so each character counts.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
WORD = rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+"
# Beside a pair's two systems these run from the first to the second, as AlpacaEval's 1 to 2 does.
_PREFERENCES = ("1..2", "1-2:0.5")
_ROWS_FOR_TEXT = 200
_FILLERS = ("0", "Q0")  # TREC's unused second column.


def column_for(study: Study, role: ItemRole) -> str | None:
    column = study.item_roles.get(role, role)
    return column if column in study.items else None


@per_study
def has_text(study: Study) -> bool:
    """Whether a judge would have something to read. Parts of the id, as in TREC's, are not that."""
    sample = study.items.head(_ROWS_FOR_TEXT).fillna("")
    return any(
        column.str.contains(" ").any()
        or not all(cell in item or cell in _FILLERS for item, cell in column.items())
        for _, column in sample.items()
    )


def response_column(study: Study, condition: Condition) -> str | None:
    """The one that the judge was asked about if that is known, or else the study's."""
    made = condition.provenance
    judged = made.task.get("judged") or (len(made.fields) == 1 and next(iter(made.fields)))
    column = made.fields.get(judged or "")
    if column in study.items:
        return column
    # A task that is written in parts shows the judged text last, unless it shows the response.
    in_parts = (made.task.get("item") or made.task.get("question")) and not made.task.get("pair")
    last = [*made.fields.values()][-1] if in_parts and made.fields else None
    response = study.text_columns.get("response")
    return last if last in study.items and response not in made.fields.values() else response


def pair_columns(study: Study) -> list[str]:
    """The first and the second response, if the items are pairs."""
    sides = [study.text_columns.get("response_a"), study.text_columns.get("response_b")]
    return list(filter(None, sides)) if all(sides) else []


def system_columns(study: Study, of_pairs: bool) -> list[str]:
    """Those that name the system of a response, or of each side of a pair. Empty if any lacks."""
    roles: list[ItemRole] = ["system_a", "system_b"] if of_pairs else ["system"]
    columns = [column for role in roles if (column := column_for(study, role))]
    return columns if len(columns) == len(roles) else []


def judges_pairs(study: Study, condition: Condition) -> bool:
    """Whether its scores say which of two responses is the better, in words or as a number."""
    coded = str(condition.scale) in _PREFERENCES and bool(system_columns(study, of_pairs=True))
    return coded or kind_of(condition.scale) == "pairwise"


@per_study
def chat_columns(study: Study) -> dict[str, bool]:
    return chats_in(study.items)


@per_study
def _texts(study: Study, column: str) -> pd.Series:
    """Of a chat, only the last turn is measured."""
    cells = study.items[column]
    if column not in chat_columns(study):
        return cells
    return cells.map(lambda cell: last_turn(cell).text, na_action="ignore")


@per_study
def words(study: Study, column: str) -> Floats:
    """NaN for an item with no text."""
    return _numbers(_texts(study, column).str.count(WORD))


@per_study
def characters(study: Study, column: str) -> Floats:
    return _numbers(_texts(study, column).str.len())


@per_study
def has_markdown(study: Study, column: str) -> Floats:
    texts = _texts(study, column)
    return _numbers(texts.str.contains(MARKDOWN).astype(float).where(texts.notna()))


def as_text(words: Iterable[str]) -> str:
    """Matches of WORD joined again, with no spaces in a script that has none."""
    return re.sub(rf" (?=[{_UNSPACED}])|(?<=[{_UNSPACED}]) ", "", " ".join(words))


def surface(study: Study, column: str) -> Floats:
    """Item x 2: log words, and whether there is Markdown."""
    return np.c_[np.log2(words(study, column).clip(1)), has_markdown(study, column)]


def _numbers(column: pd.Series) -> Floats:
    return column.to_numpy(float, na_value=np.nan)
