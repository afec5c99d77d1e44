"""What a judge is asked. The built-in tasks are data, in tasks.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from judgeviz.study.condition import Condition

PLACEHOLDER = re.compile(r"\{(\w[\w .-]*)\}")
SCALE_WORDS = ("range", "low", "high")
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
    """A prompt in three blocks. `{range}`, `{low}` and `{high}` come from the scale, and any
    other name in braces from the item."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    name: str = Field(min_length=1)
    title: str = ""
    criterion: str | None = None
    instructions: str = ""
    item: str
    question: str
    cue: str = Field("Answer:", min_length=1)
    scale: str = "1-5"
    # Two fields that are also shown in each other's place.
    pair: tuple[str, str] | None = None
    # The field that noise changes (the item's last, if none), the changes that leave its quality
    # as it was, and whether garbling it should lower the score.
    judged: str | None = None
    harmless: tuple[Harmless, ...] = ("padding", "markdown", "spacing", "case", "confidence")
    noise_lowers_quality: bool = False
    examples: tuple[Example, ...] = ()

    @property
    def fields(self) -> list[str]:
        return fields_in(self.instructions, self.item, self.question)

    @property
    def wording(self) -> tuple[object, ...]:
        """All that a judge sees of the task."""
        return self.instructions, self.item, self.question, self.cue, self.pair, *self.examples

    @model_validator(mode="after")
    def _is_complete(self) -> "Task":
        if not self.fields:
            raise ValueError("the task shows no item: put a column in braces, as in {text}")
        if self.pair and len(set(self.pair) & set(self.fields)) < 2:
            raise ValueError(f"pair must name two of the task's fields, {self.fields}")
        for example in self.examples:
            if lacking := [name for name in self.fields if name not in example.fields]:
                raise ValueError(f'the example "{example.item}" has no "{lacking[0]}"')
        return self


def fields_in(*blocks: str) -> list[str]:
    """The names in braces that an item has to fill."""
    names = PLACEHOLDER.findall("\n".join(blocks))
    return [name for name in dict.fromkeys(names) if name not in SCALE_WORDS]


@cache
def built_in_tasks() -> dict[str, Task]:
    tables = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text("utf-8"))
    return {name: Task(name=name, **table) for name, table in tables.items()}


def task_of(condition: Condition) -> Task | None:
    """The task that a condition was judged with, if judgeviz judged it."""
    try:
        stored = Task.model_validate(condition.provenance.task)
    except ValidationError:
        return None
    # A built-in task that was stored without its settings for noise takes the present ones.
    built = built_in_tasks().get(stored.name)
    lacking = "harmless" not in stored.model_fields_set
    return built if built and lacking and built.wording == stored.wording else stored
