"""How many more labels are worth getting. Intervals narrow as one over the root of their number."""

import math
from dataclasses import dataclass

from judgeviz.analysis.scorecard.ranking import Ranking
from judgeviz.metrics.table import METRICS
from judgeviz.stats.resampling import Estimate
from judgeviz.study.study import Study

FIRST_LABELS = 50
# The half-width at which the leader's figure is known well enough.
WIDTH = 0.05
_LEAST_TO_TELL = 20


@dataclass(frozen=True)
class MoreLabels:
    """`to_width` reaches WIDTH, and `to_part` tells the two leaders apart if their gap is real.
    Either is None where the data cannot say. `unlabelled` is how many items are left to label."""

    to_width: int | None
    to_part: int | None
    unlabelled: int
    message: str


def more_labels(study: Study, ranking: Ranking) -> MoreLabels | None:
    """None where every judged item has gold."""
    first, *others = ranking.ranks
    gold, scored = study.gold_for(first.condition.criterion), study.scores(first.condition).covered
    left = int((scored & ~gold.covered if gold else scored).sum())
    if not left:
        return None
    have = 0 if ranking.floor is None else ranking.items
    if gold and not gold.random:
        return MoreLabels(
            None, None, left, f"Label {FIRST_LABELS} items at random to get a verdict."
        )
    if have < _LEAST_TO_TELL or not first.estimate.has_interval:
        count = min(max(FIRST_LABELS - have, have), left)
        more = " more" * bool(have)
        return MoreLabels(
            None, None, left, f"Label about {count:,}{more} items at random, for a first verdict."
        )
    to_width, to_part, metric = (
        _to_reach(first.estimate, WIDTH, have),
        None,
        METRICS[ranking.metric],
    )
    within = f"the leader's {metric.in_a_sentence} to within {metric.number(WIDTH)}"
    if not to_width:
        said = [f"These labels give {within}, which is enough to stop."]
    elif to_width <= left:
        said = [f"About {to_width:,} more labels would give {within}."]
    else:
        said = [f"Even the {left:,} items that are left would not give {within}."]
    if others and others[0].tied and others[0].lead.has_interval:
        rival = study.labels.within_criterion(others[0].condition)
        if others[0].lead.value > 0:
            # Its interval is the pair's own, so the correction for more judges adds a little.
            to_part = _to_reach(others[0].lead, others[0].lead.value, have) or None
        if to_part and to_part <= left:
            said.append(f"About {to_part:,} more would tell it from {rival}, if the gap is real.")
        elif not others[0].lead.low > 0:
            said.append(f"It is too close to {rival} for the items that are left to part them.")
    return MoreLabels(to_width, to_part, left, " ".join(said))


def _to_reach(estimate: Estimate, half_width: float, have: int) -> int:
    """To two figures, since it is itself an estimate."""
    more = have * (((estimate.high - estimate.low) / 2 / half_width) ** 2 - 1)
    return 0 if more <= 0 else int(float(f"{10 * math.ceil(more / 10):.2g}"))
