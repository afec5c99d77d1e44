"""A run spec: which judges read which items, and how."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Final, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    field_validator,
    model_validator,
)

from judgeviz.config import read_toml
from judgeviz.errors import InputError
from judgeviz.judges.function.loading import JudgeFunction, import_function, names_code
from judgeviz.judges.prompts import LevelStyle
from judgeviz.judges.tasks import Harmless, Task, built_in_tasks
from judgeviz.study.known_worse import KnownWorse
from judgeviz.study.scale import Scale
from judgeviz.validation import check_format, validated

FORMAT = 4
USUAL_TEMPERATURE = 0.7
# Three widths (Sato et al.), and one width shifted (Fujinuma).
USUAL_RANGES = ("1-5", "0-9", "1-100", "0-4", "2-6", "3-7")
ROOM_TO_EXPLAIN = 512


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


def _listed_function(function: object) -> JudgeFunction:
    """A name in a file can only stand for a function that the operator's config lists."""
    return function if isinstance(function, JudgeFunction) else JudgeFunction(str(function))


Function = Annotated[
    JudgeFunction, PlainValidator(_listed_function), PlainSerializer(lambda function: function.name)
]


class JudgeSpec(BaseModel):
    """A model on this machine, a model on a `server`, or a `function`, which `model` then names."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: Annotated[str, Field(min_length=1), AfterValidator(in_home)]
    name: str | None = None
    server: str | None = None
    revision: str | None = None
    chat: bool | None = None
    family: str | None = None
    twin: str | None = None
    function: Function | None = None

    @property
    def is_local(self) -> bool:
        return not (self.server or self.function)

    def takes(self, option: str) -> bool:
        """Whether it can be given a scale, a temperature or instructions."""
        return not self.function or option in self.function.accepts

    @property
    def judge_name(self) -> str:
        short = self.model.rstrip("/\\").replace("\\", "/").rsplit("/", 1)[-1]
        return self.name or (f"{short} on {self.server}" if self.server else short)

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, judge: object) -> object:
        return {"model": os.fspath(judge)} if isinstance(judge, str | os.PathLike) else judge


GivenJudge = str | os.PathLike[str] | Callable[..., Any] | Mapping[str, Any] | JudgeSpec


def judge_named(
    judge: GivenJudge, folder: Path = Path(), concurrency: int | None = None
) -> JudgeSpec:
    """A judge as its caller gives it: a function, "file.py:function", "module:function",
    "MODEL on SERVER", a hub name, a folder, or a table of keys.

    This imports code, so its argument must never come from a browser or a stored file.
    """
    if isinstance(judge, JudgeSpec):
        return judge
    if isinstance(judge, Mapping):
        keys = dict(judge)
        if "function" in keys:
            named = judge_named(keys.pop("function"), folder, keys.pop("concurrency", concurrency))
            keys |= {"model": named.model, "function": named.function or named.model}
        return validated(JudgeSpec, keys, FORMAT, "The judge")
    if not callable(judge):
        text = os.fspath(judge) if isinstance(judge, os.PathLike) else str(judge).strip()
        if text.lower().endswith(".json") and os.path.isfile(folder / text):
            raise InputError(
                f"{text} is a judge file, and a function or a model is needed here. Write a "
                f'function that returns judgeviz.load_judge("{text}")(item).score, and name that. '
                "If the file's judge is a function too, give it to load_judge after the path."
            )
        model, _, server = text.rpartition(" on ")
        if os.path.isdir(text) or not (model or names_code(text)):
            return judge_named({"model": text})
        if model and not names_code(text):
            return JudgeSpec(model=model.strip(), server=server.strip())
        judge = import_function(in_home(text), folder)
    function = JudgeFunction.of(judge, concurrency)
    return JudgeSpec(model=function.name, function=function)


class Sweep(BaseModel):
    """The scales 1-K, for each K of `sizes`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["sweep"] = "sweep"
    sizes: Distinct[Annotated[int, Field(ge=2, le=100)]] = Field(
        default=list(range(2, 15)), min_length=1
    )


# The longest scale on which an order of options is suggested.
MOST_OPTIONS = 10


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


CLEAN: Final = "clean"
RANGE: Final = "range"
ArmName = Literal["clean", "range"] | Harmless | KnownWorse


class Probes(BaseModel):
    """The experiments of a check. `sizes` has, for each arm and each of its runs, how many of the
    items it takes. An arm is the clean item, the `other_scale`, a harmless change or a damage."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["probes"] = "probes"
    sizes: dict[ArmName, tuple[int, ...]]
    other_scale: str | None = None


AnyExperiment = Sweep | OptionOrder | Noise | Probes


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

    task: NamedTask = Task()
    fields: dict[str, str] = Field(default_factory=dict)
    # Item columns that a function does not get, beside those of people's ratings.
    hidden: list[str] = Field(default_factory=list)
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

    experiment: Annotated[AnyExperiment, Field(discriminator="kind")] | None = None

    @property
    def judged_field(self) -> str:
        chosen = self.experiment.field if isinstance(self.experiment, Noise) else None
        return chosen or self.task.judged or "".join(self.task.fields[-1:])

    @property
    def criterion_named(self) -> str | None:
        return self.criterion or self.task.criterion

    @property
    def paraphraser(self) -> JudgeSpec | None:
        return self.experiment.paraphraser if isinstance(self.experiment, Noise) else None

    def generates(self, judge: JudgeSpec) -> bool:
        """Whether each of the judge's decisions takes a call of its own."""
        return self.method == "generate" or bool(judge.function)

    def with_task(self, **changes: object) -> "RunSpec":
        return self.model_copy(update={"task": self.task.model_copy(update=changes)})

    @classmethod
    def read(cls, path: Path) -> "RunSpec":
        """Read a TOML spec. Its `items` and its code are relative to the spec's own folder."""
        spec = cls.from_caller(read_toml(path), path.name, path.parent)
        return spec.model_copy(update={"items": spec.items and path.parent / spec.items})

    @classmethod
    def from_caller(
        cls, values: Mapping[str, Any], source: str = "The run", folder: Path = Path()
    ) -> "RunSpec":
        """As `of`, for a spec whose author may name code: see `judge_named`."""
        check_format(values, FORMAT, source)
        if isinstance(judges := values.get("judges"), list | tuple):
            values = {**values, "judges": [judge_named(judge, folder) for judge in judges]}
        return cls.of(dict(values), source)

    @classmethod
    def of(cls, values: dict[str, Any], source: str = "The run") -> "RunSpec":
        spec = validated(cls, values, FORMAT, source)
        if spec.task.is_for_a_function and isinstance(spec.experiment, Noise):
            spec = spec.with_task(judged=spec.experiment.field or spec.task.judged)
        if not spec.task.scale:
            usual = [judge.function.usual_scale for judge in spec.judges if judge.function]
            spec = spec.with_task(scale=next(filter(None, [*spec.scales, *usual]), ""))
        if spec.task.needs_whole_answer:
            room = values.get("max_new_tokens", ROOM_TO_EXPLAIN)
            spec = spec.model_copy(update={"method": "generate", "max_new_tokens": room})
        return spec

    @model_validator(mode="after")
    def _can_be_asked(self) -> "RunSpec":
        task = self.task
        if not all(judge.function for judge in self.judges):
            if task.is_for_a_function:
                raise ValueError(
                    "a model needs a task: the name of a built-in one, or a prompt that shows the "
                    "item by a column in braces, as in {text}"
                )
            if not (task.scale or self.scales):
                raise ValueError("the prompt does not state one scale, so give it, as in 1-5")
        if not task.is_for_a_function and self.judged_field not in task.fields:
            raise ValueError(f'"{self.judged_field}" is not one of the fields {task.fields}')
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
