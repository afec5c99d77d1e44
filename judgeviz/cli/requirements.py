"""`--require`: a bound that every condition must meet."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass

from judgeviz.analysis.audit import Audit
from judgeviz.analysis.metrics import METRICS
from judgeviz.errors import InputError

_TESTS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_FORM = re.compile(
    rf"(\w+)(?:\.(value|low|high))?\s*({'|'.join(_TESTS)})\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)"
)


@dataclass(frozen=True)
class Requirement:
    text: str
    metric: str
    end: str
    test: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        match = _FORM.fullmatch(text.strip())
        if not match:
            raise InputError(
                f"--require \"{text}\" is not a bound. Write, in quotes, 'self_alpha>=0.8' or "
                "'self_alpha.low>=0.8'."
            )
        if match[1] not in METRICS:
            raise InputError(f'"{match[1]}" is not a metric. They are: {", ".join(METRICS)}.')
        return cls(match[0], match[1], match[2] or "value", match[3], float(match[4]))

    def failures(self, audit: Audit) -> Iterator[str]:
        """An undefined figure fails, so that silence never passes a gate."""
        if not audit.conditions:
            yield f"The study has no conditions to meet {self.text}."
        for found in audit.conditions:
            figure = getattr(found.metrics[self.metric], self.end)
            if not _TESTS[self.test](figure, self.bound):
                shown = "undefined" if math.isnan(figure) else f"{figure:.4g}"
                yield f"{found.label} fails {self.text}: it is {shown}."
