"""What a judge is asked. The built-in tasks are data, in tasks.toml."""

import os
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from judgeviz.config import read_toml
from judgeviz.errors import InputError
from judgeviz.ingest.answers.verdicts import AnswerReader
from judgeviz.ingest.formats.text import decoded, encoding_of
from judgeviz.judges.pasted import stated_scale, with_single_braces
from judgeviz.study.condition import Condition
from judgeviz.study.scale import Scale
from judgeviz.validation import explain

PLACEHOLDER = re.compile(r"\{(\w[\w .-]*)\}")
SCALE_WORDS = ("range", "low", "high")
AS_GIVEN = "as given"
_JSON = re.compile(r"""\bjson\b|\{\s*["']\w""", re.IGNORECASE)
Harmless = Literal["padding", "markdown", "spacing", "case", "confidence", "typos"]


class Example(BaseModel):
    """An item that the prompt shows with its right answer, at this `position` from 0 to 1 on any
    scale."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    item: str
    fields: dict[str, str]
    position: float = Field(ge=0, le=1)

    def __hash__(self) -> int:
        return hash((self.item, self.position))


class Task(BaseModel):
    """What a judge is asked: a whole `prompt` as its author wrote it, or one that is built from
    `instructions`, `item` and `question`. A function needs neither.

    `{range}`, `{low}` and `{high}` come from the scale, and any other name in braces from the item.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    name: str = Field(default=AS_GIVEN, min_length=1)
    title: str = ""
    criterion: str | None = None
    system: str = ""
    prompt: str = ""
    instructions: str = ""
    item: str = ""
    question: str = ""
    cue: str = Field(default="Answer:", min_length=1)
    # Empty until a function's answers have shown it.
    scale: str = "1-5"
    scale_inferred: bool = False
    # Its labels have no order.
    nominal: bool = False
    # Those that one answer scores, each with its scale where that is not the task's.
    criteria: dict[str, str] = Field(default_factory=dict)
    # Whether a server is asked to answer them with JSON and nothing else.
    structured_output: bool = True
    answer_pattern: str | None = None
    # Two fields that are also shown in each other's place.
    pair: tuple[str, str] | None = None
    # The field that experiments change (the item's last, if none), and the changes that leave its
    # quality as it was.
    judged: str | None = None
    harmless: tuple[Harmless, ...] = ("padding", "markdown", "spacing", "case", "confidence")
    # Whether a few typos should lower the score, and whether a plainly worse text should.
    noise_lowers_quality: bool = False
    rates_quality: bool = True
    examples: tuple[Example, ...] = ()

    def __hash__(self) -> int:
        return hash(self.wording)

    @property
    def placeholders(self) -> list[str]:
        system, prompt = with_single_braces(self.system), with_single_braces(self.prompt)
        return fields_in(system, self.instructions, prompt, self.item, self.question)

    @property
    def is_for_a_function(self) -> bool:
        return not (self.prompt or self.item or self.question)

    @property
    def instructs_a_function(self) -> bool:
        """Whether a function needs an `instructions` parameter to be given this task."""
        return self.is_for_a_function and bool(self.instructions or self.examples)

    @property
    def fields(self) -> list[str]:
        """The item's fields that the task names. A function gets all the others too."""
        named = [*(self.pair or ()), self.judged] if self.is_for_a_function else []
        return list(dict.fromkeys([*self.placeholders, *filter(None, named)]))

    @property
    def asks_for_json(self) -> bool:
        return bool(self.criteria or (self.prompt and _JSON.search(self.system + self.prompt)))

    @property
    def may_have_criteria(self) -> bool:
        """Whether the judge's first answer may turn out to score several."""
        return not self.answer_pattern and (self.is_for_a_function or self.asks_for_json)

    @property
    def needs_whole_answer(self) -> bool:
        """The score cannot be read from the probabilities of one token."""
        return self.asks_for_json or bool(self.answer_pattern)

    @property
    def orders(self) -> int:
        """How many ways round an item is asked: a pair in both, and anything else in one."""
        return 2 if self.pair else 1

    @property
    def wording(self) -> tuple[object, ...]:
        """All that a judge sees of the task, and how its answers are read. Studies name variants
        by a digest of this, so a part that is not in use adds nothing to it."""
        parts = {
            "system": self.system,
            "prompt": self.prompt and (self.prompt, self.scale),
            "criteria": tuple(self.criteria.items()) if self.item or self.question else (),
            "answer_pattern": self.answer_pattern,
        }
        in_use = ((name, part) for name, part in parts.items() if part)
        blocks = self.instructions, self.item, self.question, self.cue, self.pair
        return *blocks, *self.examples, *in_use

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        task = dict(given)
        if isinstance(task.get("criteria"), list | tuple):
            task["criteria"] = dict.fromkeys(task["criteria"], "")
        if not (task.get("item") or task.get("question")) and not task.get("scale"):
            text = f"{task.get('system', '')}\n{task.get('prompt', '')}"
            task["scale"] = "1-5" if states_any_range(text) else str(stated_scale(text) or "")
        return task

    @model_validator(mode="after")
    def _is_complete(self) -> "Task":
        if self.prompt and (self.item or self.question):
            raise ValueError("give a whole prompt, or an item and a question, but not both")
        if not (self.is_for_a_function or self.placeholders):
            raise ValueError("the task shows no item: put a column in braces, as in {text}")
        if self.pair and len(set(self.pair) & set(self.fields)) < 2:
            raise ValueError(f"pair must name two of the task's fields, {self.fields}")
        for example in self.examples:
            if lacking := [name for name in self.placeholders if name not in example.fields]:
                raise ValueError(f'the example "{example.item}" has no "{lacking[0]}"')
        for scale in filter(None, (self.scale, *self.criteria.values())):
            Scale.parse(scale)
        AnswerReader([], self.answer_pattern)  # It refuses a pattern that cannot work.
        return self


def states_any_range(text: str) -> bool:
    """Whether the text takes its range from the scale, by a name in braces."""
    return any(name in SCALE_WORDS for name in PLACEHOLDER.findall(with_single_braces(text)))


def fields_in(*blocks: str) -> list[str]:
    """The names in braces that an item has to fill."""
    names = PLACEHOLDER.findall("\n".join(blocks))
    return [name for name in dict.fromkeys(names) if name not in SCALE_WORDS]


@cache
def built_in_tasks() -> dict[str, Task]:
    tables = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text("utf-8"))
    return {name: Task(name=name, **table) for name, table in tables.items()}


def task_named(name: str | Path) -> Task:
    """A built-in task, a TOML file of a task's keys, or any other file as a whole prompt."""
    path = Path(name)
    if name in built_in_tasks():
        return built_in_tasks()[str(name)]
    if not os.path.isfile(path):
        raise InputError(f'"{name}" is not a file, nor one of {", ".join(built_in_tasks())}.')
    if path.suffix == ".toml":
        table = read_toml(path)
        keys = table["task"] if isinstance(table.get("task"), dict) else table
    else:
        content = path.read_bytes()
        keys = {"prompt": decoded(content, path.name, encoding_of(content, path.name))}
    return task_from({"name": path.stem} | keys, path.name)


def task_from(keys: Mapping[str, Any], source: str = "The task") -> Task:
    try:
        return Task.model_validate(dict(keys))
    except ValidationError as why:
        raise InputError(f"{source}: {explain(why)}.") from why


def task_of(condition: Condition) -> Task | None:
    """The task that a condition was judged with, if judgeviz judged it."""
    if not condition.provenance.task:
        return None
    try:
        stored = Task.model_validate(condition.provenance.task)
    except ValidationError:
        return None
    # A built-in task that was stored without some of its settings takes the present ones.
    built = built_in_tasks().get(stored.name)
    if not (built and built.wording == stored.wording):
        return stored
    return built.model_copy(update={key: getattr(stored, key) for key in stored.model_fields_set})
