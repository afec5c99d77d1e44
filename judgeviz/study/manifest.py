"""The JSON that describes a stored study and lists its parts."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints

from judgeviz.errors import InputError
from judgeviz.study.condition import Condition, Judge, Setting
from judgeviz.study.probabilities import Paths
from judgeviz.study.scale import Scale

FORMAT = 2

PartName = Annotated[str, StringConstraints(pattern=r"^parts/[a-z]+-[0-9a-f]+\.parquet$")]


class StoredCondition(BaseModel):
    judge: str
    scale: Scale
    variant: str | None = None
    criterion: str | None = None
    temperature: float | None = None
    settings: Mapping[str, Setting] = Field(default_factory=dict)
    scale_inferred: bool = False
    provenance: Mapping[str, Any] = Field(default_factory=dict)

    def restore(self) -> Condition:
        return Condition(**dict(self))


class Parts(BaseModel):
    items: list[PartName] = Field(default_factory=list)
    gold: list[PartName] = Field(default_factory=list)
    decisions: list[PartName] = Field(default_factory=list)
    probabilities: list[PartName] = Field(default_factory=list)


class Manifest(BaseModel):
    format: int = FORMAT
    name: str
    description: str = ""
    gold_source: str = ""
    sources: tuple[str, ...] = ()
    rows_read: int = 0
    warnings: tuple[str, ...] = ()
    judges: dict[str, Judge] = Field(default_factory=dict)
    gold_scales: dict[str, Scale] = Field(default_factory=dict)
    conditions: dict[str, StoredCondition] = Field(default_factory=dict)
    token_paths: dict[str, Paths] = Field(default_factory=dict)
    parts: Parts = Field(default_factory=Parts)

    @classmethod
    def read(cls, content: bytes) -> "Manifest":
        fields = json.loads(content)
        # Checked first: a later format need not validate as this one.
        if fields["format"] > FORMAT:
            raise InputError(
                f"This study has format {fields['format']}, and this judgeviz reads up to "
                f"{FORMAT}. Upgrade judgeviz."
            )
        return cls.model_validate(fields)
