"""The judged responses: their columns, length and format, and the systems that wrote them."""

import json
import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats
from judgeviz.results import per_study
from judgeviz.structured import ASSISTANT, last_turn, structured
from judgeviz.study.condition import Condition
from judgeviz.study.mapping import RESPONSE_ROLES, TEXT_ROLES, TextRole
from judgeviz.study.study import ItemRole, Study

MARKDOWN = r"(?m)\*\*|`|^\s*(?:[-*]|#+|\d+\.) "
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so each character counts.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
WORD = rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+"
# A chat of such a name is the judge's own, or ends before the judged answer.
NOT_THE_RESPONSE = re.compile(r"(?i)judg|grad|eval|history|context|prev|prior")
STATES_A_SCORE = re.compile(
    r"(?i)\d ?(?:/|out of) ?(?:5|10)\b|^\W*(?:pass|fail)\b"
    r"|\b(?:score|rating|grade|verdict)\W{1,4}(?:of |is )?(?:\d|pass|fail)"
    r"|\[\[[\w>=.]{1,5}\]\]|\[result\]"
)
_CHAT = r"""\[\s*\{|\{\s*["']messages"""
_ROWS_READ, _ROWS_FOR_TEXT = 20, 200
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
    # A task that is written in parts shows the judged text last.
    in_parts = (made.task.get("item") or made.task.get("question")) and not made.task.get("pair")
    last = [*made.fields.values()][-1] if in_parts and made.fields else None
    return text_column(study, "response") or (last if last in study.items else None)


def text_column(study: Study, role: TextRole) -> str | None:
    mapped = {role: name for role in TEXT_ROLES if (name := column_for(study, role))}
    return text_roles(mapped, lambda: chat_columns(study)).get(role)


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


def pair_columns(study: Study) -> list[str]:
    """The first and the second response, if the items are pairs."""
    sides = [text_column(study, "response_a"), text_column(study, "response_b")]
    return list(filter(None, sides)) if all(sides) else []


def system_columns(study: Study, of_pairs: bool) -> list[str]:
    """Those that name the system of a response, or of each side of a pair. Empty if any lacks."""
    roles: list[ItemRole] = ["system_a", "system_b"] if of_pairs else ["system"]
    columns = [column for role in roles if (column := column_for(study, role))]
    return columns if len(columns) == len(roles) else []


@per_study
def chat_columns(study: Study) -> dict[str, bool]:
    return chats_in(study.items)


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


def comparable_text(texts: pd.Series | pd.Index) -> pd.Series | pd.Index:
    """Two responses are the same one if these are equal. A chat's JSON is written in one way."""
    if texts.str.match(_CHAT, na=False).any():
        texts = texts.map(_as_standard_json, na_action="ignore").astype("str")
    if texts.str.startswith("'", na=False).any():  # It keeps a spreadsheet from running a formula.
        texts = texts.str.replace(r"^'+(\s*[-=+@])", r"\1", regex=True)
    return evenly_spaced(texts)


def evenly_spaced(texts: pd.Series | pd.Index) -> pd.Series | pd.Index:
    """Texts without the differences of line ending, spacing and width that nobody sees. Ids on
    sheets are made from these, so they must not change."""
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFKC").str.replace("[\u200b-\u200d\ufeff]", "", regex=True)
    return texts.str.replace(r"\s+", " ", regex=True).str.strip()


def _as_standard_json(cell: str) -> str:
    if not re.match(_CHAT, cell) or isinstance(value := structured(cell), str):
        return cell
    standard = json.loads(
        json.dumps(value, default=str, skipkeys=True),
        object_hook=lambda record: {k: v for k, v in sorted(record.items()) if v is not None},
    )
    written = json.dumps(standard, ensure_ascii=False)
    return written.encode(errors="replace").decode()


def is_cut_short(first: pd.Series, second: pd.Series) -> Bools:
    """Where one text is only the beginning of the other, as when a spreadsheet has cut a cell.

    Such a pair may be one response or two, so it is for the user to say.
    """
    pairs = zip(comparable_text(first).fillna(""), comparable_text(second).fillna(""), strict=True)
    cut = [a != b and bool(a and b) and (a.startswith(b) or b.startswith(a)) for a, b in pairs]
    return np.array(cut, dtype=bool)


def _numbers(column: pd.Series) -> Floats:
    return column.to_numpy(float, na_value=np.nan)
