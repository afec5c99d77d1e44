"""Who judged, and under which settings."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from judgeviz.study.scale import Scale, numeral

Setting = str | int | float | bool
# Settings that change how scores are drawn, and leave the probabilities as they are.
SAMPLING = ("top_p", "seed")


def without_sampling(settings: Mapping[str, Setting]) -> dict[str, Setting]:
    return {key: value for key, value in settings.items() if key not in SAMPLING}


@dataclass(frozen=True)
class Judge:
    """What is known of a model beyond its name."""

    family: str | None = None
    parameters: int | None = None
    tuning: Literal["base", "instruct"] | None = None
    twin: str | None = None


class Training(BaseModel):
    """How an adapter was made from `model`, which the study knows as `base_judge`."""

    model_config = ConfigDict(frozen=True, extra="allow")

    model: str
    revision: str | None
    base_judge: str
    scale: str
    regularised: bool
    settings: dict[str, float]
    losses: list[float]
    items: int


class Provenance(BaseModel):
    """How a condition's scores were made, as far as is known."""

    model_config = ConfigDict(frozen=True, extra="allow")

    model: str | None = None
    revision: str | None = None
    training: Training | None = None
    backend: str | None = None
    server: str | None = None
    fingerprint: str | None = None
    device: str | None = None
    precision: str | None = None
    chat_template: bool | None = None
    seed: int | None = None
    # Why scores were sampled where probabilities were asked for.
    sampled_because: str | None = None
    # The model takes no temperature but its own, and was asked for none.
    own_temperature: bool = False
    # The template, the task that it came from, and the item column for each of the task's fields.
    prompt: str | None = None
    task: dict[str, Any] = {}
    fields: dict[str, str] = {}
    # The item column that noise changed, and the one that held its paraphrases.
    changed: str | None = None
    paraphrases: str | None = None
    # The scores named no judge, and so took their file's name.
    judge_unnamed: bool = False
    # They named no item, so the items' ids are the numbers of their rows.
    items_unnamed: bool = False
    # Levels that the file shows were on offer, as the 10 in "7/10" does, for an inferred scale.
    offered: tuple[float, ...] = ()

    def __or__(self, later: "Provenance") -> "Provenance":
        known = self.model_dump(exclude_defaults=True)
        return Provenance(**known | later.model_dump(exclude_defaults=True))


@dataclass(frozen=True)
class Condition:
    """Judge x variant x criterion x scale x temperature x settings: one row of every table."""

    judge: str
    scale: Scale
    variant: str | None = None
    criterion: str | None = None
    temperature: float | None = None
    settings: Mapping[str, Setting] = field(default_factory=dict, hash=False)
    scale_inferred: bool = field(default=False, compare=False)
    provenance: Provenance = field(default_factory=Provenance, compare=False, repr=False)

    @property
    def asked_temperature(self) -> float | None:
        """The one to ask for again. None where the judge chose its own."""
        return None if self.provenance.own_temperature else self.temperature

    @property
    def top_p(self) -> float:
        stated = self.settings.get("top_p")
        return float(stated) if isinstance(stated, int | float) and 0 < stated <= 1 else 1.0

    @cached_property
    def id(self) -> str:
        """A readable name that depends on nothing but the condition, safe in URLs and shells."""
        temperature = None if self.temperature is None else f"t{numeral(self.temperature)}"
        parts = [self.judge, self.variant, self.criterion, str(self.scale), temperature]
        identity = json.dumps([parts, self.scale.ordered, dict(self.settings)], sort_keys=True)
        words = "_".join(re.sub(r"[^A-Za-z0-9.-]+", "-", p).strip("-.")[:32] for p in parts if p)
        return f"{words}_{hashlib.sha256(identity.encode()).hexdigest()[:10]}"

    @cached_property
    def prompt_id(self) -> str:
        """Shared by conditions that differ only in how scores are drawn from probabilities."""
        return replace(self, temperature=None, settings=without_sampling(self.settings)).id

    @cached_property
    def id_without_scale(self) -> str:
        """Shared by conditions that differ only in their scale."""
        return replace(self, scale=Scale(0, 1)).id


def are_one_criterion(ours: Sequence[str | None], theirs: Sequence[str | None]) -> bool:
    """Where each side has one criterion and either has not named it, it is the other's."""
    return len(ours) == len(theirs) == 1 and None in (*ours, *theirs)


def distinct_conditions(conditions: Iterable[Condition]) -> list[Condition]:
    """One of each, whose scale is declared if any of its copies declares it. A later run says anew
    how the scores were made, and a later file adds to what is known."""
    merged: dict[Condition, Condition] = {}
    for later in conditions:
        if (known := merged.setdefault(later, later)) is not later:
            made = later.provenance
            merged[later] = replace(
                known,
                scale_inferred=known.scale_inferred and later.scale_inferred,
                provenance=made if made.task else known.provenance | made,
            )
    return list(merged.values())
