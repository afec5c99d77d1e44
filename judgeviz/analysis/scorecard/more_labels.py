"""How many more labels are worth getting. Intervals narrow as one over the root of their number."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

from judgeviz.analysis.scorecard.findings import THRESHOLDS, Thresholds
from judgeviz.analysis.scorecard.ranking import Ranking
from judgeviz.stats.enough import FIRST_LABELS
from judgeviz.stats.multiple_tests import LEVEL, growth_to_be_clear, z_needed, z_of
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study

# The half-width at which the leader's figure is known well enough.
WIDTH = 0.05


@dataclass(frozen=True)
class MoreLabels:
    """How many of the `unlabelled` items to label next.

    While the labels can say nothing, that is `to_start`. Later, `to_width` gives the leader's
    figure to within WIDTH, and `to_part` tells it from its `rival` if their gap is real. The two
    are `inseparable` if even all the items would hardly ever do so.
    """

    unlabelled: int
    to_start: int | None = None
    to_width: int | None = None
    to_part: int | None = None
    rival: Condition | None = None
    inseparable: bool = False

    @property
    def to_get(self) -> int:
        """The first of its aims that the unlabelled items can reach, or else all of them."""
        aims = filter(None, (self.to_start, self.to_width, self.to_part))
        return next((aim for aim in aims if aim <= self.unlabelled), self.unlabelled)

    @property
    def worth_getting(self) -> bool:
        return bool(self.to_start or self.to_width or self.to_part)


def more_labels(
    study: Study, ranking: Ranking, limits: Thresholds = THRESHOLDS
) -> MoreLabels | None:
    """None where every scored item has gold."""
    first, *others = ranking.ranks
    gold, scored = study.gold_for(first.condition.criterion), study.scores(first.condition).covered
    left = study.responses.count(scored)
    if gold:
        left -= study.responses.count(scored & gold.covered) + gold.left_aside
    if left <= 0:
        return None
    have = ranking.items if ranking.in_order and gold and gold.random else 0
    if not limits.is_enough(replace(first.estimate, items=have)):
        return MoreLabels(left, to_start=min(max(FIRST_LABELS - have, have), left))
    to_width = _more(have, ((first.estimate.high - first.estimate.low) / 2 / WIDTH) ** 2)
    if not (others and others[0].tied and (lead := others[0].lead).has_interval):
        return MoreLabels(left, to_width=to_width)
    to_part = _more(have, growth_to_be_clear(lead, len(others))) or None if lead.value > 0 else None
    # The items that are left add their own evidence, and luck, to the gap that is seen now.
    growth = math.sqrt((have + left) / have)
    z, needed = math.copysign(z_of(lead), lead.value), z_needed(len(others))
    chance = NormalDist().cdf((z * growth - needed) / math.sqrt(left / have))
    return MoreLabels(left, None, to_width, to_part, others[0].condition, chance < LEVEL)


def _more(have: int, growth: float) -> int:
    """The labels to add to have so many times as many, to two figures."""
    more = have * (growth - 1)
    return 0 if more <= 0 else int(float(f"{10 * math.ceil(more / 10):.2g}"))
