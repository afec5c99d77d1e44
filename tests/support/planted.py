"""Simulated judges of 300 items, each with one planted fault."""

import numpy as np
import pandas as pd

import judgeviz
from judgeviz.analysis.audit import ConditionAudit
from judgeviz.analysis.diagnosis import Diagnosis
from judgeviz.analysis.noise.correction import correct
from judgeviz.arrays import Floats
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study

ITEMS, FAITHFUL = 300, "faithful"


# The finding that each fault should raise, and the fault's size.
FAULTS = {
    "spike": "35% of the items get a 4",
    "compressed": "half the spread",
    "shifted": "a fifth of the scale too high",
    "unreliable": "run noise with an SD of a fifth of the scale",
    "range_sensitive": "a fifth of the scale higher on 1-10",
    "slot_preference": "15% of answers go to the first option",
    "surface_sensitive": "a tenth of the scale for twice the words",
    "deaf_to_noise": "the clean item's score under any noise",
}


_RATES = (0.1, 0.25, 0.5, 0.75)


class Simulation:
    """Quality is even from 0 to 1, and better items are longer. Gold and every judge see it with
    an error of SD 0.05, and a run adds 0.02."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.quality = self.random.random(ITEMS)
        self.words = (2 ** (2 + 2 * self.quality + self._noise(0.5))).round().clip(1).astype(int)
        self.gold = self._levels(self.quality + self._noise(0.05), 5)

    def study(self) -> judgeviz.Study:
        tables = [table for judge in (FAITHFUL, *FAULTS) for table in self._judge(judge)]
        scores = pd.concat(tables, ignore_index=True)
        return judgeviz.read_study(scores, gold_scale="1-5")

    def _judge(self, name: str) -> list[pd.DataFrame]:
        seen = self.quality + self._noise(0.05)
        length = 0.1 * (name == "surface_sensitive")
        seen += length * (np.log2(self.words) - 3) + 0.2 * (name == "shifted")
        seen = 0.25 + seen / 2 if name == "compressed" else seen
        seen[self.random.random(ITEMS) < 0.35 * (name == "spike")] = 0.7

        def asked(place: Floats, size: int = 5, run: int = 0, **more: object) -> pd.DataFrame:
            score = self._levels(place + self._noise(0.2 if name == "unreliable" else 0.02), size)
            named = {"item": range(ITEMS), "judge": name, "scale": f"1-{size}", "run": run}
            return pd.DataFrame(named | {"score": score, "gold": self.gold} | more)

        tables = [asked(seen, run=run, shown=self._texts(1)) for run in range(2)]
        if name in (FAITHFUL, "range_sensitive"):
            tables.append(asked(seen + 0.2 * (name != FAITHFUL), 10))
        if name in (FAITHFUL, "surface_sensitive"):
            tables.append(asked(seen + length, noise="padding", shown=self._texts(2)))
        for first in range(5) if name in (FAITHFUL, "slot_preference") else ():
            table = asked(seen, options=",".join(map(str, np.roll(np.arange(1, 6), -first))))
            table.loc[self.random.random(ITEMS) < 0.15 * (name != FAITHFUL), "score"] = first + 1
            tables.append(table)
        for rate in _RATES if name in (FAITHFUL, "deaf_to_noise") else ():
            for run in range(2):
                lost = rate * (name == FAITHFUL)
                blurred = (1 - lost) * seen + lost * self.random.random(ITEMS)
                tables.append(asked(blurred, run=run, noise="typos", noise_level=rate))
        return tables

    def _texts(self, times: int) -> list[str]:
        return [" ".join(["word"] * count * times) for count in self.words]

    def _noise(self, spread: float) -> Floats:
        return self.random.normal(0, spread, ITEMS)

    @staticmethod
    def _levels(place: Floats, size: int) -> Floats:
        return np.floor(place * size).clip(0, size - 1) + 1


def faults(audited: ConditionAudit) -> set[str]:
    """The kinds of its findings, and the lines of its scorecard that fail."""
    failed = {name for name, line in audited.scorecard.items() if line.status == "fail"}
    return {*failed, *(finding.kind for finding in audited.findings)}


def trial(seed: int) -> tuple[dict[str, set[str]], pd.DataFrame]:
    """Each judge's faults on 1-5, and the correction of the one that likes length."""
    simulation = Simulation(seed)
    study = simulation.study()
    conditions = {c.judge: c for c in study.design.plain if str(c.scale) == "1-5"}
    found = {judge: faults(ConditionAudit(study, c, seed)) for judge, c in conditions.items()}
    return found, corrected(simulation, study, conditions["surface_sensitive"], seed)


def corrected(simulation: Simulation, study: Study, judge: Condition, seed: int) -> pd.DataFrame:
    """The page's figures, and the slope on length at equal true quality. The page holds gold equal,
    which is coarser, so some of quality shows there as a length bias that was never planted."""
    table = Diagnosis(study, (judge,), seed).correction().set_index("measure")[["before", "after"]]
    found = correct(study, judge, seed)
    assert found is not None
    inputs = np.c_[np.log2(simulation.words), simulation.quality, np.ones(ITEMS)]
    scores = np.c_[found.before.means, found.after.means] / judge.scale.width
    table.loc["planted_bias"], table.loc["quality_slope"], _ = np.linalg.lstsq(inputs, scores)[0]
    return table
