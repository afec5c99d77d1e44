"""A bound on a metric, as `--require` and `--cheapest` take it: `accuracy>=0.9`."""

import operator
import re
from dataclasses import dataclass

from judgeviz.errors import InputError
from judgeviz.metrics.table import METRICS
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.resampling import Estimate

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
    """`end` is the part of an estimate that is tested: "value", "low" or "high"."""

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
                f"\"{text}\" is not a bound. Write, in quotes, 'self_alpha>=0.8' or "
                "'self_alpha.low>=0.8'."
            )
        if match[1] not in METRICS:
            raise InputError(f'"{match[1]}" is not a metric. They are: {", ".join(METRICS)}.')
        return cls(match[0], match[1], match[2] or "value", match[3], float(match[4]))

    def is_shown_by(self, estimate: Estimate) -> bool:
        """Whether its end of the estimate meets it, and has enough behind it to say so."""
        return self.met_by(getattr(estimate, self.end)) and not self.is_idle(estimate)

    def is_idle(self, estimate: Estimate, fewest_items: int = ENOUGH_ITEMS) -> bool:
        """Whether it tests an end of an interval that says nothing."""
        return self.end != "value" and estimate.is_idle(fewest_items)

    def met_by(self, figure: float) -> bool:
        return _TESTS[self.test](figure, self.bound)
