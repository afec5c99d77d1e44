"""A run spec: which judges read which items, and how."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from judgeviz.config import read_toml
from judgeviz.judges.prompts import LevelStyle
from judgeviz.judges.tasks import Harmless, Task, built_in_tasks
from judgeviz.study.scale import Scale
from judgeviz.validation import validated

FORMAT = 3
USUAL_TEMPERATURE = 0.7


def in_home(name: str) -> str:
    """With `~/` as the home folder. Any other tilde stays, as in a server's name for a model."""
    return os.path.expanduser(name) if name.startswith(("~/", "~\\")) else name


def _named_task(task: object) -> object:
    if isinstance(task, str) and task not in built_in_tasks():
        raise ValueError(f'"{task}" is not one of {", ".join(built_in_tasks())}')
    return built_in_tasks()[task] if isinstance(task, str) else task


T = TypeVar("T")
NamedTask = Annotated[Task, BeforeValidator(_named_task)]
File = Annotated[Path, AfterValidator(lambda path: Path(in_home(str(path))))]
# Each entry becomes a condition, which a repeat would fill twice.
Distinct = Annotated[list[T], AfterValidator(lambda values: list(dict.fromkeys(values)))]


class JudgeSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: Annotated[str, Field(min_length=1), AfterValidator(in_home)]
    name: str | None = None
    server: str | None = None
    revision: str | None = None
    chat: bool | None = None
    family: str | None = None
    twin: str | None = None

    @property
    def judge_name(self) -> str:
        short = self.model.rstrip("/\\").replace("\\", "/").rsplit("/", 1)[-1]
        return self.name or (f"{short} on {self.server}" if self.server else short)

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, judge: object) -> object:
        return {"model": os.fspath(judge)} if isinstance(judge, str | os.PathLike) else judge


class Sweep(BaseModel):
    """The scales 1-K, for each K of `sizes`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["sweep"] = "sweep"
    sizes: Distinct[Annotated[int, Field(ge=2, le=100)]] = Field(list(range(2, 15)), min_length=1)


class OptionOrder(BaseModel):
    """Lettered options in balanced and in random order. `control` is an item column of labels."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["order"] = "order"
    control: str | None = None


NoiseKind = Literal["typos", "dropped", "shuffled", "gaussian"]


class Noise(BaseModel):
    """Left out, `field`, `kinds` and `harmless` follow the task and what the field holds."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["noise"] = "noise"
    field: str | None = None
    kinds: Distinct[NoiseKind] | None = None
    rates: Distinct[Annotated[float, Field(gt=0, le=1)]] = [0.1, 0.25, 0.5, 0.75]
    decibels: Distinct[Annotated[float, Field(ge=-60, le=60)]] = [20, 10, 5, 0, -10]
    repetitions: int = Field(5, ge=1, le=100)
    harmless: Distinct[Harmless] | None = None
    paraphrases: str | None = None
    paraphraser: JudgeSpec | None = None

    def paraphrase_column(self, of: str) -> str | None:
        written = self.paraphraser and f"{of}, paraphrased by {self.paraphraser.judge_name}"
        return self.paraphrases or written or None


class RunSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: int = FORMAT
    name: str | None = None
    description: str = ""

    items: File | None = None
    columns: dict[str, str | list[str]] = Field(default_factory=dict)
    gold_scale: str | None = None
    gold_source: str = ""
    sample: int | None = Field(None, ge=1)
    only: list[str] | None = Field(None, min_length=1)

    task: NamedTask
    fields: dict[str, str] = Field(default_factory=dict)
    criterion: str | None = None
    judges: list[JudgeSpec] = Field(min_length=1)
    scales: list[str] = Field(default_factory=list)
    levels: LevelStyle = "plain"
    range_first: bool = False
    too_long: Literal["skip", "shorten"] = "skip"

    method: Literal["probabilities", "generate"] = "probabilities"
    max_new_tokens: int = Field(32, ge=1, le=32_768)
    # Without any: the usual one, or the model's own if it takes no other.
    temperatures: list[Annotated[float, Field(ge=0, le=10)]] = Field(default_factory=list)
    top_p: float = Field(1.0, gt=0, le=1)
    runs: int = Field(3, ge=1, le=1000)
    seed: int = Field(0, ge=0)

    experiment: Annotated[Sweep | OptionOrder | Noise, Field(discriminator="kind")] | None = None

    @property
    def judged_field(self) -> str:
        chosen = self.experiment.field if isinstance(self.experiment, Noise) else None
        return chosen or self.task.judged or self.task.fields[-1]

    @property
    def paraphraser(self) -> JudgeSpec | None:
        return self.experiment.paraphraser if isinstance(self.experiment, Noise) else None

    @classmethod
    def read(cls, path: Path) -> "RunSpec":
        """Read a TOML spec. Its `items` is relative to the spec's own folder."""
        spec = cls.of(read_toml(path), path.name)
        return spec.model_copy(update={"items": spec.items and path.parent / spec.items})

    @classmethod
    def of(cls, values: dict[str, Any], source: str = "The run") -> "RunSpec":
        return validated(cls, values, FORMAT, source)

    @model_validator(mode="after")
    def _judges_one_of_the_fields(self) -> "RunSpec":
        if self.judged_field not in self.task.fields:
            raise ValueError(f'"{self.judged_field}" is not one of the fields {self.task.fields}')
        if unknown := [name for name in self.fields if name not in self.task.fields]:
            known = ", ".join(self.task.fields)
            raise ValueError(f'"fields" names "{unknown[0]}", and the task\'s fields are: {known}')
        return self

    @field_validator("experiment", mode="before")
    @classmethod
    def _named_experiment(cls, experiment: object) -> object:
        return {"kind": experiment} if isinstance(experiment, str) else experiment

    @field_validator("judges")
    @classmethod
    def _names_differ(cls, judges: list[JudgeSpec]) -> list[JudgeSpec]:
        if len({judge.judge_name for judge in judges}) < len(judges):
            raise ValueError("two judges would have the same name; give one a `name`")
        return judges

    @field_validator("scales")
    @classmethod
    def _scales_parse(cls, scales: list[str]) -> list[str]:
        return list(dict.fromkeys(str(Scale.parse(scale)) for scale in scales))
