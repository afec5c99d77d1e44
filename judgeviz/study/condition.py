"""Who judged, and under which settings."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from judgeviz.study.scale import Scale, numeral

Setting = str | int | float | bool
# In the provenance of scores that named no judge, and so took their file's name.
JUDGE_UNNAMED = "judge_unnamed"
# Settings that change how scores are drawn, and leave the probabilities as they are.
SAMPLING = ("top_p", "seed")


@dataclass(frozen=True)
class Judge:
    """What is known of a model beyond its name."""

    family: str | None = None
    parameters: int | None = None
    tuning: Literal["base", "instruct"] | None = None
    twin: str | None = None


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
    provenance: Mapping[str, Any] = field(default_factory=dict, compare=False)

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
        kept = {key: value for key, value in self.settings.items() if key not in SAMPLING}
        return replace(self, temperature=None, settings=kept).id
