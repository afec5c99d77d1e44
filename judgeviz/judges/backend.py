"""What the engine needs from a judge, wherever it runs."""

import threading
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Protocol

from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.ingest.answers.verdicts import Unread
from judgeviz.judges.prompts import Prompt
from judgeviz.study.condition import Judge, Provenance
from judgeviz.study.probabilities import Paths


class Failure(StrEnum):
    """Why a judge gave no answer. Studies store the values, so a change needs a migration."""

    TOO_LONG = "the prompt is too long for the model"
    SERVER_ERROR = "the server kept failing on it"
    REJECTED = "the server rejected the request"
    NO_ROOM = "the answer was cut off, with all the room that it could be given"
    NO_LOGPROBS = "the server gives no log-probabilities"
    RAISED = "the function raised an exception"
    CAUGHT = "the function said that its call had failed"


_OUTAGE, _LONGEST_OUTAGE = 5, 40
# Beside these, a decision's answer is the function's error.
OF_A_FUNCTION = (Failure.RAISED, Failure.CAUGHT)
# Many of these in a row are an outage, and not the items' fault.
ERRORS = (Failure.SERVER_ERROR, Failure.REJECTED, *OF_A_FUNCTION)
# Another try may mend these, so a served model or a function is asked again.
WORTH_RETRYING = (*ERRORS, Failure.NO_ROOM, Unread.CUT_OFF, Unread.EMPTY)


class FixedTemperatureError(InputError):
    """The model runs at its own temperature, which is 1, and at no other."""


class NoScoresError(InputError):
    """The judge answers, and no score can be read from what it says."""


class BudgetSpentError(InputError):
    pass


class Budget:
    """Counts every call that is made, on any thread, and refuses the one past its limit."""

    def __init__(self, limit: int | None = None) -> None:
        self.limit, self.spent, self._turn = limit, 0, threading.Lock()

    def spend(self, calls: int = 1) -> None:
        with self._turn:
            if self.limit is not None and self.spent + calls > self.limit:
                raise BudgetSpentError(
                    f"The budget of {self.limit:,} calls is spent. The answers so far are saved, "
                    "and starting the run again goes on from them."
                )
            self.spent += calls


@dataclass(frozen=True)
class Usage:
    """What one call took, with the tries that it needed."""

    attempts: int = 1
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        both = zip(astuple(self), astuple(other), strict=True)
        return Usage(*(a if b is None else b + (a or 0) for a, b in both))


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

    def fits(self, prompt: Prompt, answer_tokens: int) -> bool:
        """Whether the model has room for the prompt and its answer, as far as is known."""

    def generate(self, requests: Sequence[Request]) -> Sequence[Answer | Unscored]: ...


class BatchBackend(Backend, Protocol):
    @property
    def items_at_once(self) -> int:
        """How many items to judge between two saves."""

    def count_tokens(self, text: str) -> int: ...

    def probabilities(
        self, prompts: Sequence[Sequence[Prompt]]
    ) -> Sequence[Sequence[LevelLogprobs | Unscored]]:
        """The level probabilities for each item and each of its prompts."""


def is_outage(in_a_row: int, recovered_from: int) -> bool:
    """Whether so many items have failed in a row that it is no use to go on. A judge that has
    failed now and then, and has recovered, is allowed more."""
    return in_a_row >= min(_OUTAGE + 2 * recovered_from, _LONGEST_OUTAGE)
