"""Adding a day's scores to a large saved study, against reading them all from their file.

Times are CPU time over all threads.
"""

import statistics
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import judgeviz
from benchmarks.simulated import write_scores
from benchmarks.timing import cpu_seconds, report

MILLION, A_DAY, DAYS = 1_000_000, 10_000, 3


def main(folder: Path) -> None:
    for judges, runs in ((20, 2), (1, 1)):
        everything, day, study = (folder / f"{name}-{judges}" for name in ("all", "day", "study"))
        write_scores(everything, MILLION, "discrete", judges=judges, runs=runs)
        write_scores(day, A_DAY, "discrete", judges=judges, runs=runs)
        judgeviz.add(study, everything)
        reading, rows, times = (
            cpu_seconds(partial(judgeviz.read_study, everything)),
            pd.read_csv(day),
            [],
        )
        for number in range(DAYS):
            rows.assign(item=f"day{number}-" + rows["item"]).to_csv(day, index=False)
            times.append(cpu_seconds(partial(judgeviz.add, study, day)))
        adding, opening = statistics.median(times), cpu_seconds(partial(judgeviz.read_study, study))
        report(
            f"{MILLION // (judges * runs):,} items: adding {A_DAY:,} scores takes {adding:.2f} s, "
            f"{adding / reading:.2f} of the {reading:.1f} s of reading a million. "
            f"The saved study then opens in {opening:.1f} s",
            "0.2",
            adding <= 0.2 * reading,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
