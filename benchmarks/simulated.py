"""A large file of simulated judges' scores."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

Kind = Literal["discrete", "continuous", "grouped"]

CONDITIONS, RUNS, ITEMS_A_GROUP = 20, 2, 10


def write_scores(
    path: Path,
    decisions: int,
    kind: Kind,
    topics: bool = False,
    judges: int = CONDITIONS,
    runs: int = RUNS,
    raters: int = 2,
) -> None:
    """A row a decision, on 1-5 or its continuous range.
    `topics` adds a column to slice by."""
    random = np.random.default_rng(0)
    items = decisions // (judges * runs)
    quality = random.normal(3, 1, items)

    def rate(shift: float, noise: float) -> np.ndarray:
        scores = np.clip(quality + random.normal(shift, noise, items), 1, 5)
        return scores.round(4) if kind == "continuous" else scores.round().astype(int)

    shared = {"item": [f"q{item}" for item in range(items)]}
    if topics:
        shared["topic"] = [f"topic {item % 5}" for item in range(items)]
    gold = {f"gold_{rater + 1}": rate(0, 0.5) for rater in range(raters)}
    if kind == "grouped":
        gold["group"] = np.arange(items) // ITEMS_A_GROUP
    for judge in range(judges):
        for run in range(runs):
            judged = {
                "judge": f"judge-{judge}",
                "run": run,
                "score": rate(judge / judges, 0.4 + judge / judges),
            }
            rows = pd.DataFrame(shared | judged | gold)
            rows.to_csv(path, mode="a", header=judge == run == 0, index=False)
