"""Systems on HANNA, drift on simulated judges, cascades on short_answers, and the time of each.

Usage: python -m benchmarks.decisions FOLDER [TRIALS]
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import judgeviz
from benchmarks.timing import report, seconds
from judgeviz.analysis.systems.ranking import leaderboard
from judgeviz.ingest.public import read_public_study
from judgeviz.stats.multiple_tests import clearly_past
from judgeviz.study.study import Study
from tests.support.decisions import PRICES, months


def systems(folder: Path, trials: int) -> None:
    hanna, tally = read_public_study("hanna", folder), Counter[str]()
    for judge in (c for c in hanna.conditions if c.judge == "ChatGPT" and c.variant == "prompt 1"):
        gold = hanna.gold[hanna.gold["criterion"] == judge.criterion]
        whole = replace(hanna, conditions=(judge,), decisions=hanna.decisions_of(judge), gold=gold)
        truth = gold.groupby(gold["item"].map(hanna.items["system"]))["score"].mean()
        for seed in range(trials):
            prompts = np.random.default_rng(seed).choice(hanna.items["group"].unique(), 29, False)
            rated = hanna.items.index[hanna.items["group"].isin(prompts)]
            board = leaderboard(replace(whole, gold=gold[gold["item"].isin(rated)]), judge)
            tally.update(draws=1, withheld=bool(board.withheld))
            for system in board.systems * (not board.withheld):
                held = (
                    e.low <= truth[system.name] <= e.high for e in (system.corrected, system.raw)
                )
                tally.update(
                    dict(zip(("held", "raw held"), map(int, held), strict=True)), systems=1
                )
            sure = clearly_past(order.raw for order in board.orders)
            for order, raw in zip(board.orders, sure, strict=True):
                gap = truth[order.a] - truth[order.b]
                tally.update(
                    clear=order.clear, right=int(order.clear and gap * order.difference.value > 0)
                )
                tally.update(
                    {"raw clear": int(raw), "raw right": int(raw and gap * order.raw.value > 0)}
                )
    held, right = tally["held"] / tally["systems"], tally["right"] / tally["clear"]
    print(f"HANNA, 29 of 96 prompts, {tally['draws']} draws, {tally['withheld']} of them withheld")
    report(
        f"Corrected intervals held {held:.1%}; the judge's "
        f"{tally['raw held'] / tally['systems']:.1%}",
        "92%",
        held >= 0.92,
    )
    report(
        f"{right:.2%} of {tally['clear']:,} clear orders were right; "
        f"{tally['raw right'] / tally['raw clear']:.1%} of the judge's",
        "99%",
        right >= 0.99,
    )


def drift(trials: int) -> None:
    def called(shift: float, runs: int) -> int:
        return sum(
            bool(judgeviz.compare_studies(*months(s, shift, runs))[0].drifted)
            for s in range(trials)
        )

    for runs in (1, 2):
        false, true = called(0, runs), called(0.1, runs)
        report(
            f"{runs} runs, unchanged: drift in {false} of {trials}", "5%", false <= 0.05 * trials
        )
        report(
            f"{runs} runs, a tenth higher: drift in {true} of {trials}",
            "95%",
            true >= 0.95 * trials,
        )


def cascades(folder: Path, trials: int) -> None:
    study = read_public_study("short-answers", folder)
    print(judgeviz.tune(study, prices=PRICES, cheapest="accuracy>=0.94")[0].message)
    met = 0
    for seed in range(trials):
        others = dict(
            zip(
                study.items.index,
                np.random.default_rng(seed).permutation(study.items.index),
                strict=True,
            )
        )
        shuffled = replace(study, gold=study.gold.assign(item=study.gold["item"].map(others)))
        met += bool(judgeviz.tune(shuffled, prices=PRICES, cheapest="accuracy>=0.6")[0].meets)
    report(f"With shuffled gold, a bar of 60% was met in {met} of {trials}", "none", not met)


def speed(items: int = 100_000) -> None:
    random = np.random.default_rng(0)
    quality = random.uniform(1, 5, items)
    shared = {"item": range(items), "system": [f"s{n % 20}" for n in range(items)]}
    shared |= {"gold": np.where(random.random(items) < 0.1, quality.round(), np.nan)}

    def month() -> Study:
        scores = {
            j: (quality + random.normal(0, off, items)).round().clip(1, 5)
            for j, off in (("a", 0.4), ("b", 0.7), ("c", 0.9))
        }
        tables = (
            pd.DataFrame(shared | {"judge": judge, "score": given})
            for judge, given in scores.items()
        )
        return judgeviz.read_study(pd.concat(tables), scale="1-5", gold_scale="1-5")

    old, new = month(), month()
    work = {
        "systems": partial(judgeviz.rank_systems, old),
        "compare": lambda: [found.to_dict() for found in judgeviz.compare_studies(old, new)],
        "cheapest": lambda: (
            judgeviz.tune(new, prices={"a": 9, "b": 2, "c": 1}, cheapest="spearman>=0.85")[
                0
            ].message
        ),
    }
    for name, answer in work.items():
        report(
            f"{name} on 100,000 items, 3 judges: {(spent := seconds(answer)):.1f} s",
            "10 s",
            spent < 10,
        )


if __name__ == "__main__":
    data, count = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100
    speed()
    systems(data, count // 2)
    cascades(data, count // 10)
    drift(count)
