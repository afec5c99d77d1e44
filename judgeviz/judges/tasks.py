"""What a judge is asked. The built-in tasks are data, in tasks.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from judgeviz.study.condition import Condition

PLACEHOLDER = re.compile(r"\{(\w[\w .-]*)\}")
SCALE_WORDS = ("range", "low", "high")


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

    @property
    def fields(self) -> list[str]:
        names = PLACEHOLDER.findall("\n".join([self.instructions, self.item, self.question]))
        return [name for name in dict.fromkeys(names) if name not in SCALE_WORDS]

    @property
    def wording(self) -> tuple[object, ...]:
        """All that a judge sees of the task."""
        return self.instructions, self.item, self.question, self.cue, self.pair

    @model_validator(mode="after")
    def _is_complete(self) -> "Task":
        if not self.fields:
            raise ValueError("the task shows no item: put a column in braces, as in {text}")
        if self.pair and not set(self.pair) <= set(self.fields):
            raise ValueError(f"pair must name two of the task's fields, {self.fields}")
        return self


@cache
def built_in_tasks() -> dict[str, Task]:
    tables = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text("utf-8"))
    return {name: Task(name=name, **table) for name, table in tables.items()}


def task_of(condition: Condition) -> Task | None:
    """The task that a condition was judged with, if judgeviz judged it."""
    try:
        return Task.model_validate(condition.provenance.get("task"))
    except ValidationError:
        return None
