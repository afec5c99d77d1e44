"""A changed judge against a changed system: between two months, audited daily, and on the essays.

Usage: python -m benchmarks.drift FOLDER [TRIALS [months|verdicts|grades|fixed-set|essays|speed]...]
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

import judgeviz
from benchmarks.timing import cpu_seconds, report
from judgeviz.analysis.compare.history import History, lineage_of
from judgeviz.analysis.compare.timeline import changes_in, time_check
from tests.support.traffic import FIRST_DAY, Period, old_and_new, study_of, traffic

# The name of each simulated judge, how much of the range it uses, and whether it gives verdicts.
JUDGES = {
    "grades": (1.0, False),
    "narrow grades": (0.5, False),
    "pass/fail": (1.0, True),
    "narrow pass/fail": (0.5, True),
}
WATCHED: dict[str, dict[str, bool]] = {
    "verdicts": {"verdicts": True},
    "grades": {},
    "fixed-set": {"fixed_set": True},
}
DAYS, DAY_OF_CHANGE = 90, 45
# The rules were worked out on lower seeds.
FIRST_SEED = 2000


def seeds(trials: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + trials)


def months(trials: int) -> None:
    """100 fresh items a side, all labelled by one noisy rater."""
    events = {
        "nothing": {},
        "a better system": {"quality": 0.6},
        "a worse system": {"quality": -0.6},
        "a rise of half a level": {"rise": 0.5},
    }
    for judge, (spread, verdicts) in JUDGES.items():
        for event, change in events.items():
            old = Period(spread=spread)
            studies = (old_and_new(s, old, replace(old, **change), verdicts) for s in seeds(trials))
            told = Counter(judgeviz.compare_studies(*two)[0].drifted for two in studies)
            said = f"{judge}, {event}: drift in {told[True]} of {trials}, same in {told[False]}"
            if "rise" in change:
                report(said, "85%", told[True] >= 0.85 * trials)
            else:
                report(said, "5%", told[True] <= 0.05 * trials)


def first_alarm(days: list[Period], seed: int, start: int = 1, **kind: bool) -> int | None:
    """The first day, counted from 0, whose audit finds a change of the judge."""
    study = study_of(traffic(seed, days, **kind), kind.get("verdicts", False))
    lineage = lineage_of(study, study.conditions[0])
    assert lineage is not None
    for day in range(start, len(days)):
        if any(change.drifted for change in changes_in(until(lineage.history, day)).values()):
            return day
    return None


def until(history: History, day: int) -> History:
    kept = history.period <= day
    columns = ("period", "score", "item", "response", "question", "group")
    return replace(history, **{name: getattr(history, name)[kept] for name in columns})


def daily(trials: int, name: str) -> None:
    kind = WATCHED[name]
    alarms = sum(first_alarm([Period()] * DAYS, s, **kind) is not None for s in seeds(trials))
    said = f"{name}, unchanged for {DAYS} days: an alarm in {alarms} of {trials}"
    report(said, "5%", alarms <= 0.05 * trials)
    days = [Period()] * DAY_OF_CHANGE + [Period(rise=0.5)] * (DAYS - DAY_OF_CHANGE)
    first = [first_alarm(days, seed, DAY_OF_CHANGE, **kind) for seed in seeds(trials // 4)]
    delays = [day - DAY_OF_CHANGE + 1 for day in first if day is not None]
    print(
        f"{name}, half a level higher: found in {len(delays)} of {len(first)}, after a median "
        f"of {np.median(delays):g} days of its scores, and at most {max(delays)}"
    )


def essays(folder: Path) -> None:
    """Ten days of fresh essays. From the sixth, another of the four judges scores them."""
    ratings = pd.read_csv(folder / "essays" / "rater_data_1_for_MFRM.csv")
    wide = ratings.pivot(index="Essay_id", columns="Raters", values="Scores")
    wide = wide.sample(frac=1, random_state=0)
    day = np.arange(len(wide)) * 10 // len(wide)
    names = {3: "GPT-4o mini", 4: "GPT-4o", 5: "Claude 3.5 Haiku", 6: "Claude 3.5 Sonnet"}
    for old, new in [*permutations(names, 2), *((judge, judge) for judge in names)]:
        table = pd.DataFrame(
            {
                "item": wide.index,
                "time": FIRST_DAY + pd.to_timedelta(day, unit="D"),
                "judge": "production",
                "score": np.where(day < 5, wide[old], wide[new]),
                "gold_1": wide[1].to_numpy(),
                "gold_2": wide[2].to_numpy(),
            }
        )
        study = judgeviz.read_study(table, scale="1-6", gold_scale="1-6")
        check = time_check(study, study.conditions[0])
        assert check is not None
        days = [change.period + 1 for change in check.drifts]
        gap = (wide[new] - wide[old]).mean()
        print(f"{names[old]}, then {names[new]} ({gap:+.2f} levels): changes on days {days}")


def speed() -> None:
    days = [Period(items=10_000)] * 70 + [Period(rise=0.5, items=10_000)] * 30
    study = study_of(traffic(0, days))
    taken = cpu_seconds(lambda: time_check(study, study.conditions[0]))
    print(f"A million decisions over 100 days, with one change: {taken:.1f} s")


if __name__ == "__main__":
    data, count = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100
    parts = {
        "months": partial(months, count),
        **{name: partial(daily, count, name) for name in WATCHED},
        "essays": partial(essays, data),
        "speed": speed,
    }
    for part in sys.argv[3:] or parts:
        parts[part]()
