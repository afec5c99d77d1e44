"""How often 95% intervals hold the truth at 200 items, with simulated judges.

The truth is each metric on 400,000 items from the same judge.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz import Condition, Estimate, Scale, Study
from judgeviz.analysis.audit import Auditor
from judgeviz.analysis.metrics import METRICS

ITEMS, POPULATION, RUNS, RATERS = 200, 400_000, 3, 2
CONTRACT = list(METRICS)[: list(METRICS).index("human_alpha") + 1]


@dataclass(frozen=True)
class Simulated:
    """A judge that sees an item's quality through its own slope, offset and noise."""

    scale: Scale
    slope: float
    offset: float
    noise: float

    def study(self, items: int, random: np.random.Generator) -> Study:
        quality = random.beta(2, 2, (items, 1))
        seen = 0.5 + self.offset + self.slope * (quality - 0.5) + random.normal(0, 0.08, (items, 1))
        judge = seen + random.normal(0, self.noise, (items, RUNS))
        people = quality + random.normal(0, 0.1, (items, RATERS))
        ids, condition = pd.Index(np.arange(items).astype(str)), Condition("judge", self.scale)
        return Study(
            "simulated",
            pd.DataFrame(index=ids),
            (condition,),
            self._long(ids, judge, "run").assign(condition=condition.id),
            self._long(ids, people, "rater").assign(criterion=""),
            {"": self.scale},
        )

    def _long(self, ids: pd.Index, positions: np.ndarray, coder: str) -> pd.DataFrame:
        scores = self.scale.levels[self.scale.bin(self.scale.value_at(positions.ravel()))]
        coders = np.tile(np.arange(positions.shape[1]), len(ids))
        return pd.DataFrame(
            {"item": ids.repeat(positions.shape[1]), coder: coders, "score": scores}
        )


JUDGES = {
    "1-5, compressed": Simulated(Scale(1, 5), 0.6, 0.1, 0.07),
    "1-5, like gold": Simulated(Scale(1, 5), 1.0, 0.0, 0.06),
    "1-5, spiked": Simulated(Scale(1, 5), 0.25, 0.2, 0.03),
    "1-100": Simulated(Scale(1, 100), 0.7, 0.1, 0.07),
}


def measured(study: Study, seed: int) -> dict[str, Estimate]:
    return Auditor(study, seed).condition(study.conditions[0]).metrics


def coverage(judge: Simulated, studies: int) -> dict[str, float]:
    random = np.random.default_rng(0)
    truth = measured(judge.study(POPULATION, random), 0)
    samples = [measured(judge.study(ITEMS, random), seed) for seed in range(studies)]
    return {
        name: float(np.mean([s[name].low <= truth[name].value <= s[name].high for s in samples]))
        for name in CONTRACT
    }


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    table = pd.DataFrame({name: coverage(judge, count) for name, judge in JUDGES.items()})
    print(f"Coverage over {count:,} studies each; * is outside the target of 92-98%")
    print(
        table.map(lambda share: f"{share:.1%}{' ' if 0.92 <= share <= 0.98 else '*'}").to_string()
    )
