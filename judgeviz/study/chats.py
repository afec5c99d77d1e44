"""The columns that hold chats, and which of them end on the judged response."""

import re
from collections.abc import Callable, Mapping

import pandas as pd

from judgeviz.structured import ASSISTANT, last_turn
from judgeviz.study.mapping import RESPONSE_ROLES, TextRole

# A chat of such a name is the judge's own, or ends before the judged answer.
NOT_THE_RESPONSE = re.compile(r"(?i)judg|grad|eval|history|context|prev|prior")
STATES_A_SCORE = re.compile(
    r"(?i)\d ?(?:/|out of) ?(?:5|10)\b|^\W*(?:pass|fail)\b"
    r"|\b(?:score|rating|grade|verdict)\W{1,4}(?:of |is )?(?:\d|pass|fail)"
    r"|\[\[[\w>=.]{1,5}\]\]|\[result\]"
)
_ROWS_READ = 20


def text_roles(
    mapped: dict[TextRole, str], find_chats: Callable[[], Mapping[str, bool]]
) -> dict[TextRole, str]:
    """The column for each role. If no response is `mapped`, the chats that end on an answer hold
    the response, or a pair's two. `find_chats` gives them as `chats_in` does."""
    if mapped.keys() & {*RESPONSE_ROLES}:
        return mapped
    chats = find_chats()
    answered = sorted(name for name in chats if chats[name] and not NOT_THE_RESPONSE.search(name))
    if "".join(name[-1] for name in answered).lower() in ("ab", "12"):
        return mapped | dict(zip(RESPONSE_ROLES[1:], answered, strict=True))
    return mapped | {"response": answered[0]} if len(answered) == 1 else mapped


def chats_in(table: pd.DataFrame) -> dict[str, bool]:
    """Each column that holds lists of messages, and whether it ends on an assistant's answer.
    One that ends on a score is the judge's own call."""
    chats = {}
    for name, cells in table.head(_ROWS_READ).items():
        ends = [last_turn(cell) for cell in cells.dropna() if cell]
        if 2 * sum(bool(end.heading) for end in ends) > len(ends):
            answers = (
                end.heading == ASSISTANT and not STATES_A_SCORE.search(end.text) for end in ends
            )
            chats[str(name)] = 2 * sum(answers) > len(ends)
    return chats
