"""Honesty on few labels, and what the labelling queue promises.

Usage: python -m benchmarks.few_labels FOLDER [TRIALS]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import judgeviz
from benchmarks.timing import report
from judgeviz.analysis.scorecard.more_labels import WIDTH, more_labels
from judgeviz.analysis.scorecard.ranking import rank
from tests.support.few_labels import rare_mean_holds, thirty_judges

_JUDGES, _PILOT, _STEP = ("GPT-4o", "Claude 3.5 Haiku", "GPT-4o mini", "Llama 3.1 8b"), 50, 10


def best_of_many(trials: int) -> None:
    for items, levels in ((30, 5), (60, 5), (60, 2)):
        used = sum(thirty_judges(seed, items, 0, levels).best is not None for seed in range(trials))
        figure = (
            f"30 judges of pure noise, {items} items, {levels} levels: recommended in {used} of "
            f"{trials}"
        )
        report(figure, "5%", used <= 0.05 * trials)
    tied = [sum(r.tied for r in thirty_judges(s, 60, 1).ranking.ranks) for s in range(trials)]
    print(f"30 equal judges on 60 items: {1 - np.mean(tied) / 30:.1%} fall out of the tie")


def rare_means(trials: int) -> None:
    held = [found for seed in range(trials) if (found := rare_mean_holds(seed)) is not None]
    figure = (
        f"A rate of 2% from 200 labels: covered {np.mean(held):.1%}, withheld in "
        f"{trials - len(held)} of {trials}"
    )
    report(figure, "92%", np.mean(held) >= 0.92)


def replay(folder: Path, trials: int) -> None:
    """short_answers' human labels, in the queue's order, for one judge at a time."""
    whole = judgeviz.read_study(folder / "llm_labels.csv", gold=folder / "human_labels.csv")
    ratios, held = [], []
    for judge in (c for c in whole.conditions if c.variant == "Full" and c.judge in _JUDGES):
        alone = replace(whole, conditions=(judge,), decisions=whole.decisions_of(judge))
        truth = rank(alone, [judge])[0].ranks[0].estimate.value
        for seed in range(trials):
            ids = alone.items.index[alone.labelling_order(seed)]

            def after(count: int) -> tuple[judgeviz.Estimate, int | None]:
                study = replace(alone, gold=alone.gold[alone.gold["item"].isin(ids[:count])])  # noqa: B023
                ranking = rank(study, study.conditions)[0]
                more = more_labels(study, ranking)
                return ranking.ranks[0].estimate, more.to_width if more else 0

            if (more := after(_PILOT)[1]) is None:
                continue
            stop = after(min(_PILOT + more, len(ids)))[0]
            held.append(stop.low <= truth <= stop.high)
            needed = _PILOT
            while needed < len(ids) and (found := after(needed)[0]).high - found.low > 2 * WIDTH:
                needed += max(_STEP, needed // 10)
            ratios.append((_PILOT + more) / needed)
    within = np.mean(np.abs(np.log2(ratios)) <= 1)
    figure = (
        f"Labels needed, said after {_PILOT}: within a factor of two in {within:.0%} of "
        f"{len(ratios)}, median {np.median(ratios):.2f} times"
    )
    report(figure, "a factor of two", 0.5 <= np.median(ratios) <= 2)
    report(
        f"Intervals at that stop held the full value {np.mean(held):.1%}",
        "92%",
        np.mean(held) >= 0.92,
    )


if __name__ == "__main__":
    count = int(sys.argv[2]) if sys.argv[2:] else 100
    replay(Path(sys.argv[1]) / "short_answers", count // 4)
    rare_means(10 * count)
    best_of_many(count)
