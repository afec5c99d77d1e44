"""The places where an answer states a score, as opposed to mentioning one."""

from dataclasses import dataclass
from enum import Enum

from judgeviz.ingest.answers.values import Mention


class Wording(Enum):
    """How a score was stated, the surest first."""

    PATTERN = "your pattern"
    ALONE = "the score alone"
    JSON = "a JSON key"
    MARKER = "a marker, as in [[4]]"
    FINAL = "a final score"
    FIELD = "a line such as Score: 4"
    FIRST_LINE = "the first line"
    GIVEN = "a sentence such as I give it a 4"
    SENTENCE = "a sentence"
    ASPECT = "a line such as Clarity: 4"
    OTHER = "a line with another name"
    LOOSE = "a mention that nothing explains"


EXPLICIT = (Wording.JSON, Wording.MARKER, Wording.FINAL, Wording.FIELD)


@dataclass(frozen=True, slots=True)
class Statement:
    """`name` is what the answer calls the score, and `opens` and `closes` say whether it begins
    or ends the answer. A statement with no value hedges or declines."""

    wording: Wording
    name: str
    mention: Mention
    opens: bool = False
    closes: bool = False

    @property
    def format(self) -> tuple[Wording, str]:
        return self.wording, self.name
