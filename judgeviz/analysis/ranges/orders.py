"""Whether a judge favours a slot, whatever stands in it (after Gao et al., arXiv 2609.38827).

A slot is a place in the prompt: option A, B or C where the levels are offered as lettered options,
or the first or second response of a pair.
"""

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import auto

import numpy as np
import pandas as pd

from judgeviz.analysis.comparison import Comparison, HeldEqual, ScoreSource, like_with_like
from judgeviz.analysis.ranges.sweep import prompt_of
from judgeviz.analysis.scorecard.findings import Check, Fault, Thresholds, above
from judgeviz.arrays import Ints
from judgeviz.codes import PlainEnum
from judgeviz.metrics.metric import share_estimate
from judgeviz.metrics.readouts import one_each
from judgeviz.metrics.sample import Matched, Sample, usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.metrics.verdicts import first_runs
from judgeviz.results import cached
from judgeviz.stats import shape
from judgeviz.stats.agreement import at_least_wilson, share
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import (
    CONTROL,
    OPTIONS,
    experiment_of,
    unprobed,
    without_settings,
)
from judgeviz.study.kinds import B
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study


class PairSlot(PlainEnum):
    FIRST = auto()
    SECOND = auto()


@dataclass(frozen=True)
class PositionBias:
    """The slot that a judge favours whatever it holds, and the extra share of decisions it takes.

    `slot` is an option's letter, or a `PairSlot`.
    """

    slot: str
    excess: Estimate

    @classmethod
    def of_pair(cls, first_excess: Estimate) -> "PositionBias":
        """From the share of verdicts for the response shown first, less a half."""
        slot = PairSlot.SECOND if first_excess.value < 0 else PairSlot.FIRST
        return cls(slot, first_excess.magnitude())


@dataclass(frozen=True)
class SlotShare:
    """The share of decisions on the nth slot, and the share on the nth level."""

    slot: str
    slot_share: Estimate
    level: str
    level_share: float


@dataclass(frozen=True)
class OptionOrders:
    """One `task`, with its options in the orders of one `design`, such as balanced or random.

    `right` is the share of decisions that match gold. The last three are the middle level's share,
    or that of the two central levels on an even scale.
    """

    condition: Condition
    label: str
    task: str
    design: str
    slots: list[SlotShare]
    favourite_slot: str
    slot_excess: Estimate
    items: int
    level_use: Estimate
    utilization: Estimate
    right: Estimate
    middle_of_decisions: Estimate
    middle_of_gold: Estimate
    middle_of_errors: Estimate


@dataclass(frozen=True)
class PairOrders:
    """What swapping a pair's responses changes.

    `flips` is any change of verdict, and `reversals` only those from one response to the other.
    `first_shown` is the share of verdicts for the response shown first.
    """

    condition: Condition
    held: HeldEqual
    label: str
    items: int
    flips: Estimate
    reversals: Estimate
    first_shown: Estimate


@dataclass(frozen=True, eq=False)
class _Decisions:
    """Decisions under the orders of one design. `offered` is decision x slot: the level there."""

    condition: Condition
    design: str
    scores: Ratings
    offered: Ints


def slot_check(favoured: PositionBias | OptionOrders, limits: Thresholds) -> Check:
    """Whether the favourite slot matters, for the scorecard and for the Ranges page."""
    excess = favoured.excess if isinstance(favoured, PositionBias) else favoured.slot_excess
    return above(Fault.SLOT_PREFERENCE, excess, limits.slot_preference, limits, favoured)


def position_biases(
    study: Study, condition: Condition, resampling: Resampling
) -> list[PositionBias]:
    """One for each design of lettered options, and one for a pair that was asked both ways."""
    designs = _by_design(study, study.design.probes(condition, "order"))
    biases = [_slots(decisions, resampling)[1] for decisions in designs]
    for pair in pair_orders(study, condition, resampling):
        biases.append(PositionBias.of_pair(pair.first_shown.scaled(1, -0.5)))
    return biases


def option_orders(
    study: Study, conditions: Sequence[Condition], resampling: Resampling
) -> Iterator[OptionOrders]:
    for decisions in _by_design(study, option_probes(study, conditions)):
        condition, scores = decisions.condition, decisions.scores
        gold, control = _right_answers(study, condition), condition.settings.get(CONTROL)
        slots, bias = _slots(decisions, resampling)
        sample = Sample(scores, gold, resampling)
        yield OptionOrders(
            condition,
            study.labels.across(unprobed(condition), "scale"),
            f"{control} (control)" if control else str(condition.scale),
            decisions.design,
            slots,
            bias.slot,
            bias.excess,
            resampling.count(scores.covered),
            METRICS["level_use"].estimate(sample),
            METRICS["utilization"].estimate(sample),
            *_right_and_middle(scores, gold, resampling),
        )


def option_probes(study: Study, conditions: Sequence[Condition]) -> list[Condition]:
    """The conditions that offer these prompts' levels, or a control's labels, as options."""
    prompts = set(map(prompt_of, conditions))
    return [c for c in study.conditions if experiment_of(c) == "order" and prompt_of(c) in prompts]


def pair_orders(study: Study, condition: Condition, resampling: Resampling) -> Iterator[PairOrders]:
    """One result if some pairs were asked in both orders. A flip is between their first runs."""
    if (pair := both_orders(study, condition)) and pair.size:
        every_run = (study.scores(order).on(pair.items) for order in pair.scores)
        sample = Sample(Ratings.of_orders(*every_run), None, resampling)
        _, ab, ba = first_runs(sample)
        yield PairOrders(
            condition,
            pair.scored_by(ScoreSource.FIRST_RUN).held,
            pair.label,
            pair.size,
            flips=share_estimate(pair.items, ab != ba, resampling),
            reversals=share_estimate(pair.items, np.abs(ab - ba) == B, resampling),
            first_shown=METRICS["first_shown"].estimate(sample),
        )


def both_orders(study: Study, condition: Condition) -> Comparison | None:
    """The condition's pairs with response a shown first, and with b shown first."""
    orders = study.design.orders.get(study.design.joined.get(condition, condition))
    return like_with_like(study, orders, "order") if orders else None


def flipping_pairs(pair: Comparison) -> Ints:
    """The items whose verdict changes with the order, with the reversals first."""
    items, ab, ba = first_runs(Sample(Ratings.of_orders(*pair.scores.values()), None, Resampling()))
    return items[np.argsort(-np.abs(ab - ba), kind="stable")[: np.count_nonzero(ab != ba)]]


def _by_design(study: Study, probes: Sequence[Condition]) -> list[_Decisions]:
    """Conditions that each spell out one order, as in "3,1,2", make one design together."""
    designs: dict[tuple[Condition, str], list[Condition]] = {}
    for probe in probes:
        named = str(probe.settings[OPTIONS])
        design = named if _levels_listed(named, probe.scale) is None else "as given"
        designs.setdefault((without_settings(probe, OPTIONS), design), []).append(probe)
    pooled = (_pooled(study, conditions, design) for (_, design), conditions in designs.items())
    return [decisions for decisions in pooled if len(decisions.scores)]


def _pooled(study: Study, conditions: list[Condition], design: str) -> _Decisions:
    scale = conditions[0].scale
    rows = pd.concat(
        [study.decisions_of(c).assign(order=str(c.settings[OPTIONS])) for c in conditions]
    )
    codes, spelled = pd.factorize(rows["shown"].astype("str").fillna(rows["order"]))
    orders = [_levels_listed(text, scale) or [-1] * scale.size for text in spelled]
    offered = np.array(orders, dtype=np.int64).reshape(-1, scale.size)[codes]
    kept = (offered[:, 0] >= 0) & rows["score"].notna().to_numpy()
    run = pd.factorize(pd.MultiIndex.from_frame(rows[["order", "run"]]))[0]
    item, value = rows["item"].array.codes.astype(np.int64), rows["score"].to_numpy()
    scores = Ratings(scale, len(study.items), item[kept], run[kept], value[kept])
    return _Decisions(conditions[0], design, scores, offered[kept])


def _levels_listed(text: str, scale: Scale) -> list[int] | None:
    """The levels of a list such as "3,1,2", if it names each once."""
    names = [name.casefold() for name in scale.names]
    listed = [part.strip() for part in text.casefold().replace(";", ",").split(",")]
    listed = listed if len(listed) > 1 else text.casefold().split()
    return [names.index(name) for name in listed] if sorted(listed) == sorted(names) else None


def _slots(decisions: _Decisions, resampling: Resampling) -> tuple[list[SlotShare], PositionBias]:
    scores, scale = decisions.scores, decisions.scores.scale
    shares, favourite, excess = _slot_shares(scores, decisions.offered, resampling)
    names = string.ascii_uppercase if scale.size <= 26 else list(map(str, range(scale.size)))
    levels = np.bincount(scale.bin(scores.value), minlength=scale.size) / len(scores)
    slots = list(map(SlotShare, names, shares, scale.names, levels))
    return slots, PositionBias(names[favourite], excess)


@cached
def _slot_shares(
    scores: Ratings, offered: Ints, resampling: Resampling
) -> tuple[list[Estimate], int, Estimate]:
    """Each slot's share, and the slot with the most above what the levels placed there explain."""
    resampler, level = resampling(scores.covered), scores.scale.bin(scores.value)
    size, slot = offered.shape[1], (offered == level[:, None]).argmax(axis=1)
    chosen = shape.shares(resampler.counts(scores.item, slot, size))
    liked = shape.shares(resampler.counts(scores.item, level, size))
    placed = [shape.shares(resampler.counts(scores.item, at, size)) for at in offered.T]
    excess = chosen - np.array([(liked * there).sum(axis=-1) for there in placed]).T
    top = int(excess[0].argmax())
    shares = [at_least_wilson(resampler.estimate(draws, (0, 1))) for draws in chosen.T]
    return shares, top, resampler.estimate(excess[:, top])


def _right_answers(study: Study, condition: Condition) -> Ratings | None:
    """Gold or, for a control task, the item column that holds its labels."""
    column = condition.settings.get(CONTROL)
    if column not in study.items:
        return usable_gold(study, condition)
    levels = pd.Index(condition.scale.names).get_indexer(study.items[column])
    return one_each(np.where(levels < 0, np.nan, levels), condition.scale)


def _right_and_middle(
    scores: Ratings, gold: Ratings | None, resampling: Resampling
) -> tuple[Estimate, Estimate, Estimate, Estimate]:
    """The share that is right, and the middle level's share of decisions, gold and errors.

    Gold on a coarser scale has no level that is the judge's middle one.
    """
    scale, resampler = scores.scale, resampling(scores.covered)
    level = scale.bin(scores.value)
    middle = np.abs(np.arange(scale.size) - (scale.size - 1) / 2) < 1
    has_middle = scale.ordered and scale.size > 2
    right = of_decisions = of_gold = of_errors = Estimate()
    if has_middle:
        of_decisions = share(scores.item, middle[level], resampler)
    if gold is not None:
        matched = Matched(scores, gold)
        resampler = resampling(matched.covered)
        rated, wrong = matched.decisions, matched.decisions.keep(~matched.decisions.right)
        right = share(rated.item, rated.right, resampler, rated.weight)
        if has_middle and matched.grid.judge_verdicts.size == scale.size:
            of_gold = share(rated.item, middle[rated.truth], resampler, rated.weight)
            of_errors = share(wrong.item, middle[wrong.given], resampler, wrong.weight)
    return right, of_decisions, of_gold, of_errors
