"""What the tuner gains on unseen items, how often it claims a gain that is not there, its speed.

Usage: python -m benchmarks.tuner MIRROR [PART...], where MIRROR holds the public studies.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import judgeviz
from benchmarks.timing import cpu_seconds, report
from judgeviz.ingest.public import read_public_study
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.one_fix import try_plan
from judgeviz.mitigate.out_of_fold import OutOfFold
from judgeviz.mitigate.recipe import Calibration, Map, Member, Recipe, Source
from judgeviz.mitigate.sentences import change_table
from judgeviz.mitigate.tuner import tune_conditions
from tests.support.probabilities import probability_scores, with_gold_shuffled

BUNDLED = Path(__file__).parent.parent / "data" / "reviews"
TRIALS = 100


def bundled(_: Path) -> None:
    """Each judge on 1-5 alone, against its own greedy score."""
    study = judgeviz.read_study(BUNDLED)
    gains = []
    for condition in (c for c in study.design.plain if str(c.scale) == "1-5"):
        outcome = tune_conditions(study, [condition]).outcome
        tuned = outcome.after
        member = Member(Source.of(condition), "probabilities", "greedy")
        greedy = OutOfFold.of_plan(Recipe.alone(member), tuned.answers, tuned.gold, tuned.scale)
        change, text = (
            replace(outcome, before=greedy).change("spearman"),
            METRICS["spearman"].with_interval,
        )
        line = f"{condition.judge}: greedy {text(change.before)}, tuned {text(change.after)}"
        if change.before.low > 0:
            gains.append(change.difference.value / change.before.value)
            line += f", {gains[-1]:+.0%}"
        print(line, flush=True)
    figure = f"Gain over a greedy score that is above chance, for {len(gains)} judges: mean"
    report(
        f"{figure} {np.mean(gains):.0%}, median {np.median(gains):.0%}",
        "15%",
        bool(np.mean(gains) >= 0.15),
    )


def public(mirror: Path) -> None:
    for name in ("essays", "hanna", "trec"):
        study = read_public_study(name, str(mirror))
        for metric in ("mae", "spearman"):
            for tuning in judgeviz.tune(study, metric=metric):
                change, text = tuning.outcome.change(metric), METRICS[metric].with_interval
                line = (
                    f"{name}, {tuning.criterion or 'all'}, {metric}: best as given "
                    f"{change.before.value:.3f}, constant {tuning.outcome.floor(metric):.3f}, "
                    "tuned "
                    f"{change.after.value:.3f}, gain {text(tuning.gain)}, calls {tuning.calls:g}"
                    + ("" if tuning.reliable else ", not reliable")
                )
                if (name, tuning.criterion, metric) == ("essays", "Set 1", "mae"):
                    report(line, "0.52", change.after.value <= 0.52)
                else:
                    print(line, flush=True)


def shuffled(_: Path) -> None:
    for metric in ("spearman", "mae"):
        claims = 0
        for seed in range(TRIALS):
            scores = with_gold_shuffled(probability_scores(150, judges=3, seed=seed), seed)
            claims += judgeviz.tune(judgeviz.read_study(scores), metric=metric)[0].reliable
        figure = f"Shuffled gold, {metric}: a gain claimed in {claims} of {TRIALS} trials"
        report(figure, "5%", claims <= 0.05 * TRIALS)


def speed(_: Path) -> None:
    """In processor seconds, and as a multiple of an audit of the same study."""
    for judges in (1, 5):
        study = judgeviz.read_study(probability_scores(2000, judges))
        audit = cpu_seconds(partial(judgeviz.audit, study))
        taken = cpu_seconds(partial(_tune_and_measure, study))
        figure = f"Tuning {judges} x 2,000 items: {taken:.1f} s, {taken / audit:.1f} audits"
        report(figure, "10 s", taken < 10)
    study = judgeviz.read_study(probability_scores(10_000))
    audit, (condition,) = cpu_seconds(lambda: judgeviz.audit(study)), study.conditions
    given = Member(Source.of(condition))
    expected = replace(given, basis="probabilities", readout="expected")
    settings = {
        "the expected score": (expected, None),
        "the mean of 10 draws": (replace(expected, readout="mean"), None),
        "calibration and a map": (
            replace(expected, calibration=Calibration("beta")),
            Map("isotonic"),
        ),
    }
    for name, (member, curve) in settings.items():

        def step(temperature: float, member: Member = member, curve: Map | None = curve) -> None:
            plan = Recipe(None, "1-5", (replace(member, temperature=temperature),), map=curve)
            outcome = try_plan(study, condition, plan).without_intervals()
            change_table(outcome, outcome.shown, "Before", "After")

        taken = np.median([cpu_seconds(partial(step, t)) for t in np.linspace(0.5, 3, 11)])
        figure = f"A slider's step on 10,000 items, with {name}: {taken * 1000:.0f} ms"
        report(f"{figure}, {taken / audit:.2f} of an audit", "100 ms", taken < 0.1)


def _tune_and_measure(study: judgeviz.Study) -> None:
    judgeviz.tune(study)[0].to_dict()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bundled, public, shuffled, speed)}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
