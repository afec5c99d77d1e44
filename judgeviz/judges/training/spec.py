"""A training spec: which model learns from which gold, and where it is then tried."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from judgeviz.config import read_toml
from judgeviz.judges.spec import USUAL_TEMPERATURE, File, JudgeSpec, NamedTask, RunSpec
from judgeviz.study.scale import Scale
from judgeviz.validation import validated

FORMAT = 1
CONTROL_FOLDER = "control"


class TrainSpec(BaseModel):
    """The adapter is tried on the `unseen` items or, without them, on a `holdout` of `items`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: int = FORMAT
    name: str | None = None

    items: File | None = None
    unseen: File | None = None
    holdout: float = Field(0.4, gt=0, lt=1)
    columns: dict[str, str | list[str]] = Field(default_factory=dict)
    gold_scale: str | None = None
    gold_source: str = ""

    task: NamedTask
    fields: dict[str, str] = Field(default_factory=dict)
    criterion: str | None = None
    model: JudgeSpec
    scale: str = "1-5"
    other_scales: list[str] | None = None
    temperature: Annotated[float, Field(ge=0, le=10)] = USUAL_TEMPERATURE
    runs: int = Field(3, ge=1, le=1000)

    control: bool = True
    epochs: int = Field(4, ge=1, le=100)
    batch_size: int = Field(8, ge=2, le=256)
    learning_rate: float = Field(5e-4, gt=0, le=0.1)
    rank: int = Field(8, ge=1, le=256)
    seed: int = Field(0, ge=0)

    @classmethod
    def read(cls, path: Path) -> "TrainSpec":
        """Read a TOML spec. Its files are relative to the spec's own folder."""
        spec = cls.of(read_toml(path), path.name)
        files = {"items": spec.items, "unseen": spec.unseen}
        return spec.model_copy(update={key: f and path.parent / f for key, f in files.items()})

    @classmethod
    def of(cls, values: dict[str, Any], source: str = "The training") -> "TrainSpec":
        return validated(cls, values, FORMAT, source)

    def adapters(self, folder: Path) -> dict[bool, JudgeSpec]:
        """The judges that training makes in `folder`, by whether their loss is regularised."""
        name = self.name or f"{self.model.judge_name} + LoRA"
        shared = {"chat": self.model.chat, "family": self.model.family}
        made = {True: (folder, name), False: (folder / CONTROL_FOLDER, f"{name}, plain loss")}
        return {
            regularised: JudgeSpec.model_validate({"model": str(path), "name": judge_name} | shared)
            for regularised, (path, judge_name) in made.items()
            if regularised or self.control
        }

    def run_spec(self, **changes: object) -> RunSpec:
        """The untrained model on every range, as a run."""
        shared = "columns", "gold_scale", "gold_source", "task", "fields", "criterion", "runs"
        return RunSpec.of(
            {name: getattr(self, name) for name in shared}
            | {"judges": [self.model], "scales": [self.scale, *self._other_scales]}
            | {"temperatures": [self.temperature]}
            | changes
        )

    @property
    def _other_scales(self) -> list[str]:
        if self.other_scales is not None or Scale.parse(self.scale).labels:
            return self.other_scales or []
        return ["1-5" if self.scale == "0-9" else "0-9"]

    @field_validator("scale")
    @classmethod
    def _scale_has_levels(cls, scale: str) -> str:
        if (parsed := Scale.parse(scale)).continuous:
            raise ValueError("training needs a scale with levels, such as 1-5")
        return str(parsed)

    @model_validator(mode="after")
    def _can_be_trained(self) -> "TrainSpec":
        if not self.model.is_local:
            raise ValueError("only a model on this machine can be trained")
        if self.task.pair:
            raise ValueError("a pairwise task cannot be trained here")
        return self
