"""Which columns fill a task's fields, and which one is judged, where nobody has said."""

from judgeviz.errors import InputError
from judgeviz.ingest import names
from judgeviz.judges.items import item_table
from judgeviz.judges.spec import RunSpec
from judgeviz.judges.tasks import Task
from judgeviz.numerals import listed
from judgeviz.study.customary import is_pairwise
from judgeviz.study.mapping import RESPONSE_ROLES, TEXT_ROLES, TextRole
from judgeviz.study.responses import column_for
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_SAMPLE = 200
_NOT_JUDGED = names.words(
    "reference ref expected gold golden ground true correct ideal target id name model key"
)
_ROLES: dict[str, TextRole] = {role: role for role in TEXT_ROLES} | {
    "question": "prompt",
    "request": "prompt",
    "first": "response_a",
    "second": "response_b",
}
_OTHER_NAMES = {
    "prompt": ("question", "input", "query", "request", "instruction"),
    "question": ("prompt", "input", "query"),
    "response": ("output", "completion", "actual_output"),
    "source": ("original", "src"),
    "translation": ("mt", "hypothesis", "target"),
    "correction": ("corrected", "hypothesis"),
    "word": ("token", "target"),
    "article": ("document", "source", "text"),
    "document": ("article", "context", "source"),
    "claim": ("summary", "statement"),
    "request": ("prompt", "question", "instruction"),
    "first": ("sentence1", "response_a", "answer_a"),
    "second": ("sentence2", "response_b", "answer_b"),
}


class WhichFieldError(InputError):
    """Experiments change the judged text, so a wrong guess would accuse a sound judge."""

    def __init__(self, candidates: list[str]) -> None:
        self.candidates = candidates
        super().__init__(
            f"Which column holds the text that is judged: {listed(candidates, 'or')}? Name it as "
            f"the response, with --map response=COLUMN, or as `judged` in the task."
        )


def with_judged_field(spec: RunSpec, study: Study) -> RunSpec:
    """With the task's `judged` field, or its `pair`, filled in. A task that is written in parts
    needs neither, since its last field is judged unless another one holds the response."""
    task = spec.task
    if task.judged or task.pair:
        return spec
    offered = list(item_table(study)) if task.is_for_a_function else task.placeholders
    columns = {name: spec.fields.get(name, name) for name in offered}
    roles = {r: n for r in RESPONSE_ROLES for n in offered if columns[n] == column_for(study, r)}
    if task.item or task.question:
        is_last = roles.get("response", spec.judged_field) == spec.judged_field
        return spec if is_last else spec.with_task(judged=roles["response"])
    could_be_pairs = not task.scale or is_pairwise(Scale.parse(task.scale))
    if could_be_pairs and {"response_a", "response_b"} <= roles.keys():
        return spec.with_task(pair=(roles["response_a"], roles["response_b"]))
    if "response" in roles:
        return spec.with_task(judged=roles["response"])
    named = [name for name in offered if names_a_response(name)]
    if could_be_pairs and (pair := _pair_among(offered if task.scale else named)):
        return spec.with_task(pair=pair)
    texts = offered if task.prompt else text_columns(study) or offered
    unasked = [name for name in texts if not names.PROMPT & {*names.words_of(name)}]
    # Beside a response, `answer` is the right one.
    named = [name for name in named if name.lower() != "answer"] or named
    candidates = named or unasked or texts
    if not candidates:
        raise InputError("The items have no column of text for the judge to read.")
    if len(candidates) > 1:
        raise WhichFieldError(candidates)
    return spec.with_task(judged=candidates[0])


def named_column(study: Study, field: str) -> str | None:
    """The column of that name, or the one with that role, or one that is often called so."""
    columns = {column.lower(): column for column in item_table(study)}
    by_role = column_for(study, _ROLES[field]) if field in _ROLES else None
    usual = (columns.get(name) for name in _OTHER_NAMES.get(field, ()))
    return next(filter(None, (columns.get(field.lower()), by_role, *usual)), None)


def named_columns(study: Study, task: Task) -> dict[str, str]:
    """The column for each field that has one by a usual name. The field of a task that shows only
    one text takes the items' only text."""
    columns = {field: named_column(study, field) for field in task.fields}
    texts = text_columns(study)
    if list(columns.values()) == [None] and task.item and len(texts) == 1:
        return {task.fields[0]: texts[0]}
    return {
        field: column
        for field, column in columns.items()
        if column and (column == field or column not in task.fields)
    }


def text_columns(study: Study) -> list[str]:
    """Those that hold sentences, or that are named as a prompt or a response is."""
    sample = item_table(study).head(_SAMPLE).fillna("")
    return [
        name
        for name, cells in sample.items()
        if cells.str.contains(r"\S \S+ \S|[^\x00-\x7f]{8}").mean() > 0.5
        or (names.PROMPT | names.RESPONSE).issuperset(names.words_of(name))
    ]


def names_a_response(name: str) -> bool:
    words = set(names.words_of(name))
    is_something_else = words & (_NOT_JUDGED - {"model"}) or names.names_a_measure(name)
    return bool(words & names.RESPONSE) and not is_something_else


def _pair_among(offered: list[str]) -> tuple[str, str] | None:
    by_words = {names.words_of(name): name for name in offered}
    pairs = [
        (name, by_words[other])
        for words, name in by_words.items()
        for first, second in names.SIDES
        if first in words
        and (other := tuple(second if word == first else word for word in words)) in by_words
    ]
    named = [pair for pair in pairs if names_a_response(pair[0])] or pairs
    return named[0] if len(named) == 1 else None
