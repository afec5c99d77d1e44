"""What one call to each judge costs."""

import math

from judgeviz.results import per_study
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study

# The name under which the price of one rating by a person is kept.
PEOPLE = "people"


def call_prices(study: Study) -> dict[Condition, float]:
    """The prices that were saved with the study and, for other judges, the recorded costs."""
    saved = study.review.prices
    priced = {c: saved[c.judge] for c in study.design.conditions if c.judge in saved}
    return recorded_costs(study) | priced


@per_study
def recorded_costs(study: Study) -> dict[Condition, float]:
    """The mean cost of a decision, from a cost column or from a run at the config's prices."""
    if "cost" not in study.decisions:
        return {}
    means = {c: float(study.decisions_of(c)["cost"].mean()) for c in study.design.conditions}
    return {condition: mean for condition, mean in means.items() if not math.isnan(mean)}
