"""The words for the standings of systems, and for corrected means."""

from collections.abc import Iterator, Sequence

from judgeviz.analysis.systems.contest import Measure
from judgeviz.analysis.systems.correction import Uncorrected
from judgeviz.analysis.systems.standings import OpenOrders, Order, Prompts, Standings
from judgeviz.metrics.metric import Quantity
from judgeviz.numerals import counted, some_of
from judgeviz.stats.enough import FEWEST_ITEMS

NEEDS = (
    "Ranking systems needs grades or verdicts for two systems or more, and a column that names "
    "each response's system. For pairs, it needs the columns system_a and system_b."
)
MEAN_NEEDS = (
    "A corrected mean needs grades or pass/fail, and gold for two items or more. For pairs, "
    "`judgeviz systems` gives win rates."
)
UNLINKED = (
    "These systems cannot be put in one order, because some never meet the rest, even through "
    "another system. Add pairs that link them."
)
_WITHHELD = {
    Uncorrected.NO_GOLD: "there is no gold",
    Uncorrected.PICKED_GOLD: "the items with gold are not a random sample",
    Uncorrected.UNLINKED_LABELS: "the labelled pairs do not link every system",
    Uncorrected.FEW_LABELS: f"an interval needs {FEWEST_ITEMS} labels",
}
_PROMPTS = {
    Prompts.PARTLY_SHARED: (
        "The systems did not all answer the same prompts, so each two are compared on the "
        "prompts that both answered. A system with a worse mean can therefore be ahead."
    ),
    Prompts.HARDLY_SHARED: (
        "Each two systems are compared on the prompts that both answered. Some share too few "
        "prompts for that, so no order between them is clear."
    ),
    Prompts.NONE_SHARED: (
        "No two systems answered the same prompt, so one may look better because its prompts "
        "were easier."
    ),
}
_BRADLEY_TERRY = (
    "A win rate is what the system would win if it met every other equally often (Bradley-Terry)."
)


def why_withheld(reason: Uncorrected | None) -> str | None:
    """A clause that can follow "because"."""
    return _WITHHELD[reason] if reason else None


def quantity(standings: Standings) -> Quantity:
    """How the systems' figure is titled and written."""
    title = {
        Measure.MEAN: f"Mean on {standings.scale}",
        Measure.PASS_RATE: "Pass rate",
        Measure.HEAD_TO_HEAD: "Win rate against the other",
        Measure.AGAINST_BASELINE: f"Win rate against {standings.baseline}",
        Measure.AGAINST_ALL: "Win rate against the others",
    }[standings.measure]
    if standings.measure == Measure.MEAN and standings.scale.labels:
        title += ", numbered from 0"
    if standings.lower_is_better:
        title += " (lower is better)"
    return Quantity(title, percent=standings.measure != Measure.MEAN)


def headline(standings: Standings, judge: str) -> str:
    first, *others = (system.name for system in standings.systems)
    if standings.withheld:
        if not standings.systems[0].raw.defined:
            return f"{judge} scored too few items to put any system first."
        level = [o.b for o in standings.orders if o.a == first and o.level_by_the_judge]
        return f"{judge} puts {some_of([first, *level])} {'level first' if level else 'first'}."
    beaten = [loser for winner, loser in standings.wins if winner == first]
    if len(beaten) == len(others):
        return f"{first} is ahead of {'every other system' if others[1:] else others[0]}."
    if not standings.wins:
        return "No system is clearly ahead of another."
    if not beaten:
        return f"No system is clearly first. {first} has the best estimate."
    close = [name for name in others if name not in beaten]
    return f"{first} is ahead of {some_of(beaten)}, but not clearly ahead of {some_of(close)}."


def limits(standings: Standings, not_asked: Sequence[str]) -> Iterator[str]:
    """What the figures are, and are not, of."""
    if standings.measure == Measure.AGAINST_ALL:
        yield _BRADLEY_TERRY
    if standings.prompts in _PROMPTS:
        yield _PROMPTS[standings.prompts]
    if not_asked:
        yield f"This judge was not asked about {some_of(not_asked)}."


def uncorrected(standings: Standings, same_first: Sequence[bool]) -> Iterator[str]:
    """`same_first` says of each other judge whether it has the same system first."""
    yield (
        "A judge can favour a system, and this order is not corrected for that, because "
        f"{why_withheld(standings.withheld)}."
    )
    if same_first:
        others = counted(len(same_first), "other judge")
        yield f"{sum(same_first)} of {others} put the same system first."


def corrected(
    standings: Standings, raters: str, favoured: Sequence[str], marked_down: Sequence[str]
) -> Iterator[str]:
    """What the labels changed, and what more of them would."""
    yield from _judge_alone(standings.orders, raters)
    biases = {"favours": favoured, "marks down": marked_down}
    if leanings := [f"{verb} {some_of(names)}" for verb, names in biases.items() if names]:
        yield f"Among answers that {raters} rate alike, the judge {', and '.join(leanings)}."
    if worth := standings.label_worth:
        yield f"With the judge's help, each label tells as much as {worth:.1f} labels would alone."
    if standings.open_orders:
        yield _to_settle(standings.open_orders)


def outcome(order: Order) -> str:
    if order.backwards:
        return "clear, and the judge has it backwards"
    return "clear" if order.clear else "too close to call"


def _judge_alone(orders: Sequence[Order], raters: str) -> Iterator[str]:
    clear = [order for order in orders if order.clear]
    if wrong := [f"{order.b} over {order.a}" for order in clear if order.backwards]:
        backwards = counted(len(wrong), "clear order")
        yield f"The judge alone has {backwards} backwards: {some_of(wrong, 3)}."
    elif level := sum(order.level_by_the_judge for order in clear):
        pairs = counted(level, "pair")
        yield f"The judge alone sees no difference in {pairs} of systems that {raters} tell apart."
    elif clear and all(order.raw.defined for order in clear):
        yield "Where one system clearly beats another, the uncorrected judge agrees."


def _to_settle(orders: OpenOrders) -> str:
    if not orders.intervals:
        return (
            f"To compare two systems, each needs {FEWEST_ITEMS} labels on prompts that they share."
        )
    if not orders.within_reach:
        return (
            "If the close systems are as close as they look, labelling the rest will not part them."
        )
    return (
        f"About {orders.more_labels:,} more labels would settle {orders.within_reach} of "
        f"{counted(orders.count, 'close call')}, if the gaps are real."
    )
