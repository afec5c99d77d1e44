"""Which columns a rater sees: the whole item, and nothing that tells its system or its scores."""

import re
from dataclasses import dataclass

from judgeviz.ingest import names
from judgeviz.labelling.doubts import doubt_about
from judgeviz.labelling.task import rating_tasks
from judgeviz.results import digest, per_study
from judgeviz.structured import last_turn, parts_of
from judgeviz.study.chats import STATES_A_SCORE
from judgeviz.study.mapping import RESPONSE_ROLES, SYSTEM_ROLES
from judgeviz.study.responses import chat_columns, column_for, pair_columns, response_column
from judgeviz.study.study import Study

_CONTEXT = names.PROMPT | names.words(
    "context contexts reference references expected source sources passage passages document "
    "documents doc docs chunk chunks snippets article rubric conversation chat dialog dialogue "
    "history messages message transcript turns utterance request task ticket truth retrieved "
    "instructions questions knowledge citations nodes search"
)
_RESPONSE = names.words(
    "response answer output completion generation reply candidate translation essay submission "
    "hypothesis text story sentence content"
)
_QUALIFIERS = names.words(
    "user customer human retrieval rag search results full original previous prior last first top "
    "k ground text texts content answer output outputs inputs response base data json list"
)
_OF_A_RESPONSE = names.words(
    "model assistant bot ai actual final generated student agent full outputs"
)
_OF_A_JUDGE = names.JUDGE | names.REASONING | names.SCORE
# How a judge's reasoning or verdict begins.
_JUDGING = re.compile(
    rf"{STATES_A_SCORE.pattern}|\b(?:the|this) (?:response|answer|reply|assistant|output)\b"
)
_ROWS_READ, _START, _LONGEST_NAME, _MOST_NAMES = 200, 200, 60, 20


@dataclass(frozen=True)
class ShownColumns:
    """`hidden` are the others that the organiser could show. The two responses of a pair
    `are_shuffled` if every criterion is a choice between them. Where there is a `doubt`, nothing is
    shown until the organiser has chosen."""

    context: tuple[str, ...]
    responses: tuple[str, ...]
    hidden: tuple[str, ...]
    are_shuffled: bool
    doubt: str = ""

    def is_swapped(self, item: str, rater: str) -> bool:
        return self.are_shuffled and digest(rater, item)[0] % 2 == 1


@per_study
def shown_columns(study: Study) -> ShownColumns:
    """Those that the organiser confirmed. Until then a column is shown only on evidence that it is
    part of the item, since any other may hold a judge's words."""
    never = [column_for(study, role) for role in SYSTEM_ROLES]
    if all(role != "group" for _, role in study.columns_read):
        never.append("group")  # It was made from the ids.
    offered = [str(name) for name in study.items if name not in never]
    responses = _judged_columns(study)
    if study.shown_to_raters is None:
        shown = [name for name in offered if _is_part_of_the_item(study, name, name in responses)]
        if doubt := doubt_about(study, shown, [name for name in responses if name in shown]):
            return ShownColumns((), (), tuple(offered), False, doubt)
    else:
        shown = [name for name in study.shown_to_raters if name in offered]
    responses = [name for name in responses if name in shown]
    if not responses and study.shown_to_raters:
        responses = shown[-1:]
    has_pairs = bool(study.conditions) and len(responses) == 2 and responses == pair_columns(study)
    return ShownColumns(
        tuple(name for name in shown if name not in responses),
        tuple(responses),
        tuple(name for name in offered if name not in shown),
        has_pairs and all(task.is_pair for task in rating_tasks(study)),
    )


def _judged_columns(study: Study) -> list[str]:
    judged = [response_column(study, condition) for condition in study.design.plain]
    known = dict.fromkeys(filter(None, judged or [column_for(study, "response")]))
    named = [name for name in study.items if _is_named(name, _RESPONSE, _OF_A_RESPONSE)]
    # Beside another response, `answer` is the right one or the judge's.
    named.sort(key=lambda name: name.lower() == "answer")
    return pair_columns(study) or list(known) or named[:1]


def _is_part_of_the_item(study: Study, column: str, is_response: bool) -> bool:
    known = [study.item_roles.get("prompt"), *(column_for(study, r) for r in RESPONSE_ROLES)]
    for made in (condition.provenance for condition in study.conditions):
        if made.prompt or is_response:  # A function is handed columns that it may never read.
            known += made.fields.values()
    if column in known:
        return True
    words = set(names.words_of(column))
    if column in chat_columns(study):
        is_likely = not words & _OF_A_JUDGE
    else:
        is_likely = is_response or _is_named(column, _CONTEXT, _QUALIFIERS)
    return is_likely and not _could_tell(study, column, words)


def _is_named(column: str, nouns: frozenset[str], qualifiers: frozenset[str]) -> bool:
    """Every word must be known: `context_notes` is not the context."""
    words = {word for word in names.words_of(column) if not word.isdecimal()}
    return bool(words & nouns) and words <= nouns | qualifiers


def _could_tell(study: Study, column: str, words: set[str]) -> bool:
    """Whether its cells read as a judge's, or could be the names of systems."""
    cells = study.items[column].dropna()
    # Of a list of passages only their texts are shown, and not the retriever's scores.
    texts = [parts_of(last_turn(cell).text)[0].text[:_START] for cell in cells.head(_ROWS_READ)]
    if 2 * sum(bool(_JUDGING.search(text)) for text in texts) >= len(texts):
        return True
    if words & {"question", "query"} or cells.str.len().max() > _LONGEST_NAME:
        return False
    are_paths = not cells.str.contains(" ").any() and cells.str.contains("[/_]").all()
    return are_paths or cells.nunique() <= min(_MOST_NAMES, len(cells) / 2)
