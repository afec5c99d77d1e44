"""`--require`: a bound that every condition must meet."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.scorecard.findings import THRESHOLDS
from judgeviz.errors import InputError
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted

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
        """An undefined figure fails, so that silence never passes a gate. An experiment's probes
        are not held to it: a judge ought to do badly on noise."""
        plain = {found.condition for found in audit.conditions} & {*audit.study.design.plain}
        if not plain:
            yield f"The study has no conditions to meet {self.text}."
        for found in audit.conditions:
            figure = getattr(found.metrics[self.metric], self.end)
            if found.condition not in plain:
                continue
            if doubt := self._doubt(found):
                yield f"{found.label} cannot be shown to meet {self.text}: {doubt}."
            elif not self.met_by(figure):
                yield f"{found.label} fails {self.text}: it is {self._shown(figure)}."

    def _doubt(self, found: ConditionAudit) -> str:
        if METRICS[self.metric].over == "matched" and not found.gold_is_random:
            return "the items with gold are no random sample"
        if self.metric == "utilization" and found.gold_is_averaged and "<" not in self.test:
            return "against averaged gold, utilization is only an upper bound"
        figure, matched = found.metrics[self.metric], METRICS[self.metric].over == "matched"
        items = found.gold.matched if matched and found.gold else found.scored_items
        if self.end != "value" and figure.low == figure.high and items < THRESHOLDS.too_few:
            return f"{counted(items, 'item')} that show no error do not rule one out"
        return found.withheld.get(self.metric, "") * (self.end != "value")

    def met_by(self, figure: float) -> bool:
        return _TESTS[self.test](figure, self.bound)

    def _shown(self, figure: float) -> str:
        """In full where rounding would make it look like a pass."""
        if math.isnan(figure):
            return "undefined"
        return str(figure) if self.met_by(float(f"{figure:.4g}")) else f"{figure:.4g}"
