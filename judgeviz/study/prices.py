"""What one call to each judge costs."""

import math

from judgeviz.results import per_study
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study


@per_study
def call_prices(study: Study) -> dict[Condition, float]:
    """The mean cost of a decision, from a cost column or from a run at the config's prices."""
    if "cost" not in study.decisions:
        return {}
    means = {c: float(study.decisions_of(c)["cost"].mean()) for c in study.design.conditions}
    return {condition: mean for condition, mean in means.items() if not math.isnan(mean)}
