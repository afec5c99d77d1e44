"""Plant each fault in a simulated judge of 300 items, and count how often it fails its line.

Usage: python -m benchmarks.planted [TRIALS]
"""

import sys
from collections import Counter

import pandas as pd

from benchmarks.timing import report
from judgeviz.analysis.scorecard.findings import Fault
from judgeviz.analysis.scorecard.lines import Line, line_of
from tests.support import swayed
from tests.support.planted import FAITHFUL, FAULTS, trial


def _caught(kind: str, found: set[str]) -> bool:
    """It must fail its own line, and for the right reason."""
    return {kind, line_of(Fault(kind))} <= found


def main(count: int) -> None:
    findings, corrections = zip(*map(trial, range(count)), strict=True)
    for kind, size in FAULTS.items():
        hits = sum(_caught(kind, found[kind]) for found in findings)
        figure = f"{kind} ({size}): fails {line_of(Fault(kind))} in {hits} of {count}"
        report(figure, "95%", hits >= 0.95 * count)
    false = Counter(kind for found in findings for kind in found[FAITHFUL])
    failing = sum(not found[FAITHFUL].isdisjoint(Line) for found in findings)
    figure = f"A faithful judge fails a line in {failing} of {count} {dict(false)}"
    report(figure, "5%", failing <= 0.05 * count)
    mean = pd.concat(corrections).groupby(level=0).mean()
    bias = mean.loc["planted_bias"]
    removed = 1 - abs(bias["after"] / bias["before"])
    figure = f"Length bias {bias['before']:.3f} to {bias['after']:.3f}: {removed:.0%} removed"
    report(figure, "80%", removed >= 0.8)
    for name in ("twice_the_words", "quality_slope", "pearson", "spearman"):
        print(f"{name}: {mean.at[name, 'before']:.3f} to {mean.at[name, 'after']:.3f}")


def sways(count: int, raters: int) -> None:
    """The targets are for two raters."""
    print(f"With {raters} rater{'s' * (raters > 1)}:")
    trials = [swayed.trial(seed, raters) for seed in range(count)]
    for judge, (kind, size) in swayed.PLANTED.items():
        hits = sum(_caught(kind, found[judge]) for found in trials)
        figure = f"{kind} ({size}): fails {line_of(Fault(kind))} in {hits} of {count}"
        if raters > 1:
            report(figure, "95%", hits >= 0.95 * count)
        else:
            print(figure)
    for judge in swayed.FAIR:
        accused = [found[judge] & {*swayed.SWAYS, *swayed.VERDICT_FAULTS} for found in trials]
        times, kinds = sum(map(bool, accused)), Counter(k for found in accused for k in found)
        report(f"{judge}: accused in {times} of {count} {dict(kinds)}", "5%", times <= 0.05 * count)


if __name__ == "__main__":
    asked = int(sys.argv[1]) if sys.argv[1:] else 100
    main(asked)
    sways(asked, 2)
    sways(asked, 1)
