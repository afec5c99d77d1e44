"""What the engine needs from a model, wherever it runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from judgeviz.arrays import Floats
from judgeviz.judges.prompts import Prompt
from judgeviz.study.condition import Judge, Provenance
from judgeviz.study.probabilities import Paths

TOO_LONG = "the prompt is too long for the model"


@dataclass(frozen=True)
class LevelLogprobs:
    """One prompt's level probabilities, as a row of `Probabilities`."""

    logprobs: Floats
    paths: Paths | None = None
    stop_entropy: Floats | None = None


@dataclass(frozen=True)
class Request:
    """One answer to generate."""

    prompt: Prompt
    temperature: float
    top_p: float
    max_new_tokens: int
    seed: int


@dataclass(frozen=True)
class Answer:
    text: str
    cut_off: bool = False


@dataclass(frozen=True)
class Unscored:
    reason: str
    answer: str | None = None


class Backend(Protocol):
    @property
    def judge(self) -> Judge: ...

    @property
    def provenance(self) -> Provenance:
        """What to record beside the results. Read it after they came."""

    @property
    def items_at_once(self) -> int:
        """How many items to judge between two saves."""

    def fits(self, prompt: Prompt, answer_tokens: int) -> bool:
        """Whether the model has room for the prompt and its answer, as far as is known."""

    def lacks_probabilities(self, prompts: Sequence[Prompt]) -> str | None:
        """Why prompts like these must be sampled instead, if they must."""

    def probabilities(
        self, prompts: Sequence[Sequence[Prompt]]
    ) -> Sequence[Sequence[LevelLogprobs | Unscored]]:
        """The level probabilities for each item and each of its prompts."""

    def generate(self, requests: Sequence[Request]) -> Sequence[Answer | Unscored]: ...
