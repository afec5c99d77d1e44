"""Faults in plain words. One fires only when its whole interval is past the threshold."""

from dataclasses import dataclass
from typing import Literal

from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.metrics.table import METRICS
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.resampling import Estimate
from judgeviz.study.kinds import EVERY_KIND, SHAPED, VERDICTS, Kind, kind_of
from judgeviz.study.scale import Scale

Status = Literal["found", "possible", "unchecked"]


@dataclass(frozen=True)
class Thresholds:
    """Where each finding begins. Distances are shares of the scale."""

    too_few: int = 30
    spike: float = 0.15
    spike_without_gold: float = 0.5
    compressed: float = 0.8
    shifted: float = 0.1
    uninformative: float = 0.2
    unreliable: float = 0.8
    range_sensitive: float = 0.1
    unscored: float = 0.05
    level_mass: float = 0.5
    slot_preference: float = 0.05
    deaf_to_noise: float = 0.1
    surface_sensitive: float = 0.05
    lenient: float = 0.1
    harsh: float = 0.1
    sway: float = 0.05
    verdict_sway: float = 0.1
    weak_slice: float = 0.1


THRESHOLDS = Thresholds()


@dataclass(frozen=True)
class Finding:
    """A check that did not pass. For an unchecked one, `evidence` says what the check needs.
    `severity` is how far past its threshold it lies, and orders findings of one kind. `brief`
    follows the judge's name."""

    kind: str
    status: Status
    evidence: str
    advice: str = ""
    severity: float = 0.0
    brief: str = ""

    @property
    def message(self) -> str:
        return f"{self.evidence} {self.advice}".strip()


# Worst first: no map to gold repairs the early ones, and the late ones are a matter of calibration.
KINDS = {
    "too_few": "Too few items",
    "gold_not_random": "Gold is no random sample",
    "collapsed": "Gives only one score",
    "below_chance": "Worse than guessing",
    "uninformative": "Does not follow gold",
    "deaf_to_noise": "Does not notice noise",
    "unreliable": "Disagrees with itself",
    "unscored": "Answers off the scale",
    "lenient": "Passes bad answers",
    "harsh": "Fails good answers",
    "self_preference": "Favours its own family",
    "length_bias": "Swayed by length",
    "format_bias": "Swayed by Markdown",
    "system_bias": "Swayed by the system",
    "slot_preference": "Prefers a position",
    "order_sensitive": "Moves with the order",
    "surface_sensitive": "Swayed by form",
    "spike": "Has a favourite score",
    "compressed": "Uses too few levels",
    "range_sensitive": "Moves with the range",
    "shifted": "Sits too high or low",
    "weak_slice": "Weak on a slice",
}
ONCE_A_JUDGE = ("range_sensitive",)
_ORDERED: tuple[Kind, ...] = ("graded", "pass/fail", "pairwise")
_ONLY_FOR: dict[str, tuple[Kind, ...]] = {
    "below_chance": VERDICTS,
    "order_sensitive": ("pairwise",),
    **dict.fromkeys(("lenient", "harsh"), ("pass/fail",)),
    **dict.fromkeys(("spike", "compressed"), SHAPED),
    **dict.fromkeys(("range_sensitive", "shifted"), ("graded",)),
    **dict.fromkeys(("self_preference", "length_bias", "format_bias", "system_bias"), _ORDERED),
}


# What the tuner aims at to mend each.
GOALS = {
    "uninformative": "spearman",
    "unreliable": "spearman",
    "range_sensitive": "spearman",
    "spike": "qwk",
    "compressed": "qwk",
    "shifted": "mae",
    "length_bias": "spearman",
    "format_bias": "spearman",
    "lenient": "false_pass",
    "harsh": "false_fail",
}


def applies(finding: str, scale: Scale) -> bool:
    return kind_of(scale) in _ONLY_FOR.get(finding, EVERY_KIND)


def magnitude(figure: Estimate, unit: float = 1.0) -> Estimate:
    """The figure turned to be positive, in `unit`s."""
    return figure.magnitude().scaled(1 / unit)


@dataclass(frozen=True)
class Check:
    """A figure from so many `items`. From too few, a fault is at most possible, and is never
    ruled out."""

    kind: str
    items: int
    limit: Thresholds

    @classmethod
    def against_gold(cls, kind: str, evidence: Evidence, limit: Thresholds) -> "Check":
        return cls(kind, evidence.gold.matched if evidence.gold else 0, limit)

    def above(self, figure: Estimate, threshold: float, *words: str) -> Finding | None:
        """`words` are the evidence, the advice and the brief."""
        enough = self.items >= self.limit.too_few
        if self.items < FEWEST_ITEMS or not (enough or figure.value > threshold):
            return self.needs(f"{self.limit.too_few} items, to rule it out")
        if not figure.value > threshold:
            bare = figure.defined and not figure.has_interval
            return self.needs("data enough for an interval, to rule it out") if bare else None
        status: Status = "found" if enough and figure.low > threshold else "possible"
        return Finding(self.kind, status, words[0], words[1], figure.value - threshold, words[2])

    def below(self, figure: Estimate, threshold: float, *words: str) -> Finding | None:
        return self.above(Estimate(-figure.value, -figure.high, -figure.low), -threshold, *words)

    def needs(self, what: str) -> Finding:
        return Finding(self.kind, "unchecked", what)


def can_aim(kind: str, scale: Scale) -> bool:
    """Whether the tuner has a goal for such a finding on this scale."""
    goal = METRICS[GOALS[kind]] if kind in GOALS else None
    return bool(goal and goal.suits(scale) and (kind_of(scale) == "graded" or not goal.needs_order))
