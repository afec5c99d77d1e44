"""A taste for a slot, parted from a taste for a level (after Gao et al., arXiv 2609.38827)."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import auto

import numpy as np
import pandas as pd

from judgeviz.analysis.comparison import Comparison, like_with_like
from judgeviz.arrays import Floats, Ints
from judgeviz.codes import PlainEnum
from judgeviz.metrics.metric import share_estimate
from judgeviz.metrics.readouts import one_each
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.metrics.verdicts import first_runs
from judgeviz.results import cached
from judgeviz.stats import shape
from judgeviz.stats.agreement import share
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import BOTH, CONTROL, OPTIONS, pair_order, without_settings
from judgeviz.study.grid import Grid
from judgeviz.study.kinds import B
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study
from judgeviz.tables import Row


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


@dataclass(frozen=True, eq=False)
class OrderedDecisions:
    """Decisions made under several orders. `offered` is decision x slot: the level there."""

    condition: Condition
    design: str
    scores: Ratings
    offered: Ints

    @property
    def slot_names(self) -> list[str]:
        size = self.offered.shape[1]
        return list(string.ascii_uppercase[:size]) if size <= 26 else list(map(str, range(size)))


def by_design(study: Study, probes: Sequence[Condition]) -> list[OrderedDecisions]:
    """Conditions that each spell out one order are pooled."""
    pooled: dict[tuple[Condition, str], list[Condition]] = {}
    for probe in probes:
        named = str(probe.settings[OPTIONS])
        design = named if _order(named, probe.scale) is None else "as given"
        pooled.setdefault((without_settings(probe, OPTIONS), design), []).append(probe)
    found = (_pooled(study, conditions, design) for (_, design), conditions in pooled.items())
    return [asked for asked in found if len(asked.scores)]


def slot_shares(
    asked: OrderedDecisions, resampling: Resampling
) -> tuple[list[Estimate], PositionBias]:
    shares, top, excess = _slot_shares(asked.scores, asked.offered, resampling)
    return shares, PositionBias(asked.slot_names[top], excess)


def order_figures(study: Study, asked: OrderedDecisions, resampling: Resampling) -> Row:
    """An even scale's middle is its two central levels."""
    scores, gold = asked.scores, _truth(study, asked.condition)
    scale, resampler = scores.scale, resampling(scores.covered)
    level = scale.bin(scores.value)
    figures: Row = {"items": int(scores.covered.sum())}
    for name in ("level_use", "utilization"):
        figures[name] = METRICS[name].estimate(Sample(scores, gold, resampling))
    middle = (np.abs(np.arange(scale.size) - (scale.size - 1) / 2) < 1).astype(float)
    has_middle = scale.ordered and scale.size > 2
    if has_middle:
        figures["middle_of_decisions"] = share(scores.item, middle[level], resampler)
    if gold is None:
        return figures
    rated = replace(gold, scale=scale, value=Grid(scale, gold.scale).in_judge_units(gold.value))
    entries = rated.votes().crosstab(scores.item, level)
    wrong = entries.keep(~entries.right)
    figures["right"] = share(entries.item, entries.right, resampler, entries.weight)
    if has_middle:
        figures["middle_of_gold"] = share(
            entries.item, middle[entries.truth], resampler, entries.weight
        )
        figures["middle_of_errors"] = share(
            wrong.item, middle[wrong.given], resampler, wrong.weight
        )
    return figures


def both_orders(study: Study, condition: Condition) -> Comparison | None:
    """The same pairwise question as ab, and with the two responses in each other's place."""
    orders = {pair_order(other): other for other in study.design.alike(condition, "order")}
    if pair_order(condition) not in ("ab", "ba", BOTH) or not {"ab", "ba"} <= orders.keys():
        return None
    return like_with_like(study, [orders["ab"], orders["ba"]], "order")


def pair_figures(pair: Comparison, resampling: Resampling) -> Row:
    """From the first run in each order. `flips` is any change of side, a tie among them, and
    `reversals` those from one response to the other."""
    sample = _as_sample(pair, resampling)
    items, ab, ba = first_runs(sample)
    return {
        "items": len(items),
        "held": pair.held("the first run in each order"),
        "flips": share_estimate(pair.items, ab != ba, resampling),
        "reversals": share_estimate(pair.items, np.abs(ab - ba) == B, resampling),
        "first_slot": METRICS["first_shown"].estimate(sample),
    }


def flipping_pairs(pair: Comparison) -> Ints:
    """Reversals first."""
    items, ab, ba = first_runs(_as_sample(pair, Resampling()))
    return items[np.argsort(-np.abs(ab - ba), kind="stable")[: np.count_nonzero(ab != ba)]]


def _as_sample(pair: Comparison, resampling: Resampling) -> Sample:
    return Sample(Ratings.of_orders(*pair.scores.values()), None, resampling)


def position_biases(
    study: Study, condition: Condition, resampling: Resampling
) -> list[PositionBias]:
    """One for each design of lettered options, and one for a pair that was asked both ways."""
    designs = by_design(study, study.design.probes(condition, "order"))
    biases = [slot_shares(asked, resampling)[1] for asked in designs]
    if (pair := both_orders(study, condition)) and pair.size:
        first = pair_figures(pair, resampling)["first_slot"]
        biases.append(PositionBias.of_pair(first.scaled(1, -0.5)))
    return biases


def _pooled(study: Study, conditions: list[Condition], design: str) -> OrderedDecisions:
    scale = conditions[0].scale
    rows = pd.concat(
        [study.decisions_of(c).assign(order=str(c.settings[OPTIONS])) for c in conditions]
    )
    codes, spelled = pd.factorize(rows["shown"].astype("str").fillna(rows["order"]))
    orders = [_order(text, scale) or [-1] * scale.size for text in spelled]
    offered = np.array(orders, dtype=np.int64).reshape(-1, scale.size)[codes]
    kept = (offered[:, 0] >= 0) & rows["score"].notna().to_numpy()
    run = pd.factorize(pd.MultiIndex.from_frame(rows[["order", "run"]]))[0]
    item, value = rows["item"].array.codes.astype(np.int64), rows["score"].to_numpy()
    scores = Ratings(scale, len(study.items), item[kept], run[kept], value[kept])
    return OrderedDecisions(conditions[0], design, scores, offered[kept])


def _order(text: str, scale: Scale) -> list[int] | None:
    """The levels of a list such as "3,1,2", if it names each once."""
    names = [name.casefold() for name in scale.names]
    listed = [part.strip() for part in text.casefold().replace(";", ",").split(",")]
    listed = listed if len(listed) > 1 else text.casefold().split()
    return [names.index(name) for name in listed] if sorted(listed) == sorted(names) else None


def _truth(study: Study, condition: Condition) -> Ratings | None:
    """A control's right answers are a column of the items."""
    column = condition.settings.get(CONTROL)
    if column not in study.items:
        return usable_gold(study, condition)
    levels: Floats = pd.Index(condition.scale.names).get_indexer(study.items[column]).astype(float)
    return one_each(np.where(levels < 0, np.nan, levels), condition.scale)


@cached
def _slot_shares(
    scores: Ratings, offered: Ints, resampling: Resampling
) -> tuple[list[Estimate], int, Estimate]:
    """Each slot's share, and the slot with the most above what the taste for levels explains."""
    resampler, level = resampling(scores.covered), scores.scale.bin(scores.value)
    size, slot = offered.shape[1], (offered == level[:, None]).argmax(axis=1)
    chosen = shape.shares(resampler.counts(scores.item, slot, size))
    liked = shape.shares(resampler.counts(scores.item, level, size))
    placed = [shape.shares(resampler.counts(scores.item, at, size)) for at in offered.T]
    excess = chosen - np.array([(liked * there).sum(axis=-1) for there in placed]).T
    top = int(excess[0].argmax())
    shares = [resampler.estimate(draws, (0, 1)) for draws in chosen.T]
    return shares, top, resampler.estimate(excess[:, top])
