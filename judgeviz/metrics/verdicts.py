"""The metrics of verdicts: each decision is right or wrong against the raters' vote."""

from collections.abc import Callable
from typing import Any

import numpy as np

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.metric import Goal, Metric
from judgeviz.metrics.sample import GoldTarget, Sample, verdict_of
from judgeviz.stats import agreement
from judgeviz.stats.resampling import Draws, Resampler
from judgeviz.study.kinds import VERDICTS, B, kind_of, side_of

FAIL, PASS = 0, 1
# When the tuner aims at one error rate, that rate weighs this many times the other.
AIMED_WEIGHT = 4.0


def _share(events: Callable[[Sample], tuple[Ints, Bools]]) -> dict[str, Any]:
    def terms(sample: Sample) -> tuple[Ints, Floats]:
        item, happened = events(sample)
        return item, happened.astype(float)

    return {
        "formula": lambda sample, resampler: resampler.mean(*terms(sample)),
        "estimator": lambda sample, resampler: agreement.share(*terms(sample), resampler),
        "percent": True,
        "range": (0, 1),
    }


def _wrong_where_gold_is(level: int) -> dict[str, Any]:
    def events(sample: Sample) -> tuple[Ints, Bools]:
        item, given, truth = sample.matched.verdicts
        return item[truth == level], given[truth == level] != level

    return _share(events) | {"over": "matched", "better": -1, "kinds": ("pass/fail",)}


def _right(sample: Sample) -> tuple[Ints, Bools]:
    item, given, truth = sample.matched.verdicts
    return item, given == truth


def _right_passes(sample: Sample) -> tuple[Ints, Bools]:
    item, given, truth = sample.matched.verdicts
    return item[given == PASS], truth[given == PASS] == PASS


def _commonest_gold(sample: Sample, resampler: Resampler) -> Draws:
    item, _, truth = sample.matched.verdicts
    return resampler.mean(item, (truth == np.bincount(truth).argmax()).astype(float))


def _size(sample: Sample) -> int:
    return max(sample.matched.grid.size, B + 1)


def _levels(sample: Sample) -> tuple[Ints, Ints, Ints, int]:
    """Two orders cannot outvote each other, so a pair counts each of its decisions."""
    matched = sample.matched
    pairwise = kind_of(sample.scores.scale) == "pairwise"
    item, given, truth = matched.verdicts if pairwise else (matched.items, *matched.votes)
    return item, given, truth, _size(sample)


def _hits(scores: Floats, gold: GoldTarget) -> Floats:
    return (verdict_of(scores, gold.grid) == gold.votes).astype(float)


def _recalls(scores: Floats, gold: GoldTarget) -> Floats:
    counts = np.bincount(gold.votes)
    return _hits(scores, gold) * len(scores) / counts[gold.votes] / np.count_nonzero(counts)


def _guarding(level: int) -> Callable[[Floats, GoldTarget], Floats]:
    return lambda scores, gold: _recalls(scores, gold) * AIMED_WEIGHT ** (gold.votes == level)


def first_runs(sample: Sample) -> tuple[Ints, Ints, Ints]:
    """The pairs that have both orders, and the side that each order's first run took."""
    items = np.flatnonzero(sample.items("both_orders"))
    ab, ba = (side_of(s.keep(s.turn == 0).means[items], s.scale) for s in sample.orders)
    return items, ab, ba


def _consistent(sample: Sample) -> tuple[Ints, Bools]:
    items, ab, ba = first_runs(sample)
    return items, ab == ba


def _first_shown(sample: Sample, resampler: Resampler) -> Draws:
    items, ab, ba = first_runs(sample)
    return resampler.mean(items, (B - ab + ba) / (2 * B))


VERDICT_METRICS = (
    Metric(
        "Balanced accuracy",
        "How often the runs' vote is gold's level, each level counting alike.",
        name="balanced_accuracy",
        formula=lambda sample, r: agreement.balanced_accuracy(*_levels(sample), r),
        estimator=lambda sample, r: agreement.balanced_accuracy_estimate(*_levels(sample), r),
        over="matched",
        range=(0, 1),
        better=1,
        constant=lambda sample, r: np.full_like(r.undefined(), sample.matched.chance_accuracy),
        goal=Goal(_recalls, ("balanced", "quantile"), "vote"),
        finding="below_chance",
    ),
    Metric(
        "Accuracy",
        "The share of decisions that agree with gold.",
        name="accuracy",
        over="matched",
        better=1,
        kinds=VERDICTS,
        constant=_commonest_gold,
        goal=Goal(_hits, ("median",), "vote"),
        **_share(_right),
    ),
    Metric(
        "False pass",
        "Of the answers that gold fails, the share that the judge passes.",
        name="false_pass",
        goal=Goal(_guarding(FAIL), ("strict",), "mean", traded="false_fail"),
        finding="lenient",
        **_wrong_where_gold_is(FAIL),
    ),
    Metric(
        "False fail",
        "Of the answers that gold passes, the share that the judge fails.",
        name="false_fail",
        goal=Goal(_guarding(PASS), ("lenient",), "mean", traded="false_pass"),
        finding="harsh",
        **_wrong_where_gold_is(PASS),
    ),
    Metric(
        "Precision",
        "Of the judge's passes, the share that gold passes too.",
        name="precision",
        over="matched",
        better=1,
        kinds=("pass/fail",),
        **_share(_right_passes),
    ),
    Metric(
        "Kappa",
        "Agreement with gold beyond chance (Cohen's kappa). 1 is perfect and 0 is chance.",
        name="kappa",
        formula=lambda s, r: agreement.cohens_kappa(*s.matched.verdicts, _size(s), r),
        over="matched",
        range=(-1, 1),
        better=1,
        kinds=VERDICTS,
        finding="uninformative",
    ),
    Metric(
        "Pass rate",
        "The share of decisions that are a pass.",
        name="pass_rate",
        over="scored",
        kinds=("pass/fail",),
        **_share(lambda s: (s.scores.item, s.scores.scale.bin(s.scores.value) == PASS)),
    ),
    Metric(
        "Consistency",
        "The share of pairs that get the same verdict in both orders.",
        name="consistency",
        over="both_orders",
        better=1,
        finding="unreliable",
        **_share(_consistent),
    ),
    Metric(
        "First shown",
        "The share of verdicts that go to the response shown first, ties split. Half is fair.",
        percent=True,
        name="first_shown",
        formula=_first_shown,
        over="both_orders",
        range=(0, 1),
        finding="slot_preference",
    ),
)
