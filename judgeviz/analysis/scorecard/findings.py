"""The faults that a judge can have, where each begins, and what checking for one can show."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import auto
from typing import Any

from judgeviz.codes import PlainEnum
from judgeviz.metrics.sample import MOST_UNSCORED
from judgeviz.stats.enough import ENOUGH_ITEMS, FEWEST_ITEMS
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.scale import Scale


@dataclass(frozen=True)
class Thresholds:
    """Where each finding begins. Distances are shares of the scale."""

    too_few: int = ENOUGH_ITEMS
    spike: float = 0.15
    spike_without_gold: float = 0.5
    compressed: float = 0.8
    shifted: float = 0.1
    uninformative: float = 0.2
    unreliable: float = 0.8
    range_sensitive: float = 0.1
    unscored: float = MOST_UNSCORED
    level_mass: float = 0.5
    slot_preference: float = 0.05
    deaf_to_noise: float = 0.1
    surface_sensitive: float = 0.05
    lenient: float = 0.1
    harsh: float = 0.1
    sway: float = 0.05
    verdict_sway: float = 0.1
    weak_slice: float = 0.1

    def sway_on(self, scale: Scale) -> float:
        """The smallest effect at equal quality that matters."""
        return self.sway if kind_of(scale) == "graded" else self.verdict_sway

    def is_enough(self, figure: Estimate) -> bool:
        """Whether the figure can prove a fault, or rule one out."""
        return figure.is_enough(self.too_few)


THRESHOLDS = Thresholds()


class Fault(PlainEnum):
    """Worst first: no map to gold repairs the early ones, and the late ones need only that."""

    TOO_FEW = auto()
    GOLD_NOT_RANDOM = auto()
    DRIFTED = auto()
    COLLAPSED = auto()
    BELOW_CHANCE = auto()
    UNINFORMATIVE = auto()
    DEAF_TO_NOISE = auto()
    UNRELIABLE = auto()
    UNSCORED = auto()
    LENIENT = auto()
    HARSH = auto()
    SELF_PREFERENCE = auto()
    LENGTH_BIAS = auto()
    FORMAT_BIAS = auto()
    SYSTEM_BIAS = auto()
    SLOT_PREFERENCE = auto()
    ORDER_SENSITIVE = auto()
    SURFACE_SENSITIVE = auto()
    SPIKE = auto()
    COMPRESSED = auto()
    RANGE_SENSITIVE = auto()
    SHIFTED = auto()
    WEAK_SLICE = auto()


class Status(PlainEnum):
    """What a check showed, the most worrying first."""

    FOUND = auto()  # The whole interval is past the threshold.
    POSSIBLE = auto()  # Only the estimate is.
    UNCLEAR = auto()  # The estimate is fine, and the interval does not rule the fault out.
    RULED_OUT = auto()
    UNCHECKED = auto()


class Need(PlainEnum):
    """What a check lacks, to run or to rule its fault out."""

    GOLD = auto()
    RANDOM_GOLD = auto()
    VARIED_GOLD = auto()
    EACH_RATER = auto()
    VARIED_SCORES = auto()
    MORE_ITEMS = auto()
    RUNS = auto()
    SECOND_RANGE = auto()
    OTHER_ORDERS = auto()
    DAMAGED_ANSWERS = auto()
    SCORED_DAMAGE = auto()
    HARMLESS_CHANGES = auto()
    LENGTHS = auto()
    FORMATS = auto()
    SYSTEMS = auto()
    OWN_FAMILY = auto()
    SLICES = auto()
    PERIODS = auto()


@dataclass(frozen=True)
class Check:
    """One fault, looked for in one condition.

    `severity` is how far past its threshold the `figure` lies. `subject` is the result that it
    came from, such as an effect or a slice. `tested_on` is another condition of the same model,
    where the experiment was made on that one.
    """

    fault: Fault
    status: Status
    figure: Estimate = field(default_factory=Estimate)
    severity: float = 0.0
    subject: Any = None
    needs: Need | None = None
    tested_on: Condition | None = None

    @property
    def is_finding(self) -> bool:
        return self.status in (Status.FOUND, Status.POSSIBLE)


@dataclass(frozen=True)
class Finding:
    """A fault in plain words, with its `evidence` and the `advice` on what to try.

    `status` is "found", "possible" or "unchecked", and then `evidence` says what the check needs.
    `severity` is how far past its threshold it lies. `brief` can follow the judge's name. A
    judge that has drifted did so `since` an ISO date.
    """

    kind: Fault
    status: Status
    evidence: str
    advice: str = ""
    severity: float = 0.0
    brief: str = ""
    since: str | None = None

    @property
    def message(self) -> str:
        return f"{self.evidence} {self.advice}".strip()


def unchecked(fault: Fault, needs: Need) -> Check:
    return Check(fault, Status.UNCHECKED, needs=needs)


def exceeds(figure: Estimate, threshold: float, limits: Thresholds) -> Status:
    """Whether a figure lies above a threshold, for the scorecard and for the pages of evidence.

    On few items that is at most possible, and is never ruled out.
    """
    if figure.items < FEWEST_ITEMS or not figure.defined:
        return Status.UNCHECKED
    if figure.value > threshold:
        is_sure = limits.is_enough(figure) and figure.low > threshold
        return Status.FOUND if is_sure else Status.POSSIBLE
    is_sure = limits.is_enough(figure) and figure.high <= threshold
    return Status.RULED_OUT if is_sure else Status.UNCLEAR


def above(
    fault: Fault, figure: Estimate, threshold: float, limits: Thresholds, subject: Any = None
) -> Check:
    """Check for a fault that begins above the threshold."""
    if (status := exceeds(figure, threshold, limits)) == Status.UNCHECKED:
        return unchecked(fault, Need.MORE_ITEMS)
    needs = Need.MORE_ITEMS if status == Status.UNCLEAR and not limits.is_enough(figure) else None
    return Check(fault, status, figure, figure.value - threshold, subject, needs)


def below(
    fault: Fault, figure: Estimate, threshold: float, limits: Thresholds, subject: Any = None
) -> Check:
    mirrored = above(fault, figure.scaled(-1), -threshold, limits, subject)
    return replace(mirrored, figure=mirrored.figure.scaled(-1))


def repeats_check(self_alpha: Estimate, limits: Thresholds) -> Check | None:
    """Whether a judge is unreliable. None where too few repeated items vary to tell."""
    if not self_alpha.defined or self_alpha.items < FEWEST_ITEMS:
        return None
    return below(Fault.UNRELIABLE, self_alpha, limits.unreliable, limits)


def worry(check: Check) -> tuple[int, int, float]:
    """A key that sorts the most worrying check first."""
    return (
        list(Status).index(check.status),
        list(Fault).index(check.fault),
        -round(check.severity, 9),
    )


def worst(checks: Iterable[Check], otherwise: Check) -> Check:
    return min(checks, key=worry, default=otherwise)
