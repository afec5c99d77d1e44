"""When the columns that look like the item are not safe to show until someone has seen them."""

import re
from collections.abc import Sequence

import pandas as pd

from judgeviz.ingest import names
from judgeviz.ingest.questions import quoted
from judgeviz.structured import ASSISTANT, ends_on_a_stranger, last_turn, plain_text
from judgeviz.study.chats import NOT_THE_RESPONSE
from judgeviz.study.responses import chat_columns, column_for, pair_columns, system_columns
from judgeviz.study.same_text import comparable_text
from judgeviz.study.study import Study

_ROWS_READ, _MOST_SYSTEMS, _SHORTEST_NAME = 200, 20, 3


def doubt_about(study: Study, shown: Sequence[str], responses: Sequence[str]) -> str:
    """Why the organiser has to choose the columns. Empty where these can be shown unasked."""
    rows = study.items.head(_ROWS_READ)
    if len(rivals := _rival_answers(study, rows, shown, responses)) > 1:
        return f"{quoted(rivals)} each hold an answer, and a judge may have written one of them."
    for name in shown:
        cells = rows[name].dropna()
        if name in chat_columns(study) and cells.map(ends_on_a_stranger).mean() > 0.5:
            return (
                f'In "{name}", someone else speaks after the {ASSISTANT.lower()}: perhaps a judge.'
            )
        if name not in responses and _names_its_system(study, rows, name):
            return f'"{name}" names the system that wrote the response.'
    return ""


def _rival_answers(
    study: Study, rows: pd.DataFrame, shown: Sequence[str], responses: Sequence[str]
) -> list[str]:
    """The columns that could be the response, where they end on different words."""
    if pair_columns(study):
        return []
    # Before a user's message, a chat that ends on an answer is only what was said earlier.
    asks = column_for(study, "prompt") or any(names.PROMPT & {*names.words_of(n)} for n in shown)
    chats = (name for name, answered in chat_columns(study).items() if answered and name in shown)
    others = [] if asks and responses else [n for n in chats if not NOT_THE_RESPONSE.search(n)]
    rivals: dict[str, pd.Series] = {}
    for name in dict.fromkeys([*responses[:1], *others]):
        said = comparable_text(rows[name].fillna("").map(lambda cell: last_turn(cell).text))
        if not any((said == earlier).mean() > 0.5 for earlier in rivals.values()):
            rivals[name] = said
    return list(rivals)


def _names_its_system(study: Study, rows: pd.DataFrame, column: str) -> bool:
    """Whether a system's name is in most of its own items, and in few of the others."""
    if not (systems := system_columns(study, of_pairs=False)):
        return False
    texts = rows[column].fillna("").map(plain_text)
    system = rows[systems[0]]
    for name in system.dropna().unique()[:_MOST_SYSTEMS]:
        has_it, own = (
            texts.str.contains(rf"(?:^|[\W_]){re.escape(name)}(?:[\W_]|$)"),
            system == name,
        )
        if len(name) >= _SHORTEST_NAME and has_it[own].mean() - has_it[~own].mean() > 0.5:
            return True
    return False
