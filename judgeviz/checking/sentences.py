"""A check's plan in plain words."""

from judgeviz.judges.estimate import price_in_words
from judgeviz.judges.jobs.job import CheckOrder
from judgeviz.judges.plan import Plan
from judgeviz.judges.spec import CLEAN, RANGE, Probes
from judgeviz.numerals import counted, listed
from judgeviz.study.known_worse import KnownWorse

_DAMAGES = {
    KnownWorse.CUT_SHORT: "cut short",
    KnownWorse.SHUFFLED: "shuffled",
    KnownWorse.MISPLACED: "swapped for another item's",
}
_CHANGES = {
    "markdown": "Markdown",
    "padding": "neutral padding",
    "confidence": "a claim of confidence",
    "case": "lower case",
    "spacing": "extra spaces",
    "typos": "a few typos",
}


def experiments_in_words(plan: Plan) -> list[str]:
    """What the first round asks."""
    spec, probes, (judge,) = plan.spec, plan.spec.experiment, plan.spec.judges
    assert isinstance(probes, Probes)
    sizes, text = probes.sizes, f'"{plan.columns[spec.judged_field]}" text'
    orders = ", each in both orders" if spec.task.pair else ""
    items, repeated, *_ = sizes[CLEAN]
    again = "all" if repeated == items else f"{repeated:,}"
    said = [f"The judge scores {counted(items, 'item')}{orders}, and then {again} of them again."]
    if probed := [runs[0] for name, runs in sizes.items() if name != CLEAN]:
        said.append(f"The other experiments start on {counted(probed[0], 'item')}.")
    if RANGE in sizes:
        said.append(f"It scores those on {probes.other_scale} as well as on {spec.task.scale}.")
    elif not spec.task.scale and judge.function and judge.takes("scale"):
        said.append("If it gives grades, it scores those on a second range too.")
    if damages := listed([words for damage, words in _DAMAGES.items() if damage in sizes], "or"):
        said.append(f"Their {text} is {damages}, which should worsen the score.")
    if changes := listed([words for change, words in _CHANGES.items() if change in sizes], "or"):
        said.append(f"Their {text} gets {changes}, which should not matter.")
    return said


def calls_in_words(plan: Plan, order: CheckOrder) -> str:
    (judge,) = plan.spec.judges
    said = [
        f"That takes {counted(plan.all_calls, 'call')}.",
        f"More go to whatever is still unclear, up to {order.budget:,} in all.",
    ]
    if order.full:
        said.append("Half of those are for the other experiments of the five studies.")
    if price := price_in_words(plan, judge, order.budget):
        said.append(f"If all are made, {price}")
    return " ".join(said)
