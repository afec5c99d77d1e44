"""Studies with little gold, or none that a judge follows."""

import numpy as np
import pandas as pd

import judgeviz
from judgeviz.study.condition import Condition
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study


def study_of(judges, gold, scale):
    """`judges` has each one's scores, and `gold` is NaN where an item has none."""
    scale, ids = Scale.parse(scale), pd.Index(np.arange(len(gold)).astype(str))
    conditions = {name: Condition(name, scale) for name in judges}
    decisions = pd.concat(
        pd.DataFrame({"condition": conditions[name].id, "item": ids, "run": 1, "score": scores})
        for name, scores in judges.items()
    )
    rated = pd.DataFrame({"criterion": "", "item": ids, "rater": "one", "score": gold}).dropna()
    return Study(
        "few", pd.DataFrame(index=ids), tuple(conditions.values()), decisions, rated, {"": scale}
    )


def thirty_judges(seed, items, signal, levels=5):
    """The verdict on thirty judges that are all alike. With no signal they are pure noise."""
    random = np.random.default_rng(seed)
    quality = random.normal(size=items)

    def scores(place):
        return np.floor(levels * (0.5 + place / place.std() / 4)).clip(0, levels - 1) + 1

    judges = {f"j{n}": scores(signal * quality + random.normal(size=items)) for n in range(30)}
    study = study_of(judges, scores(quality), f"1-{levels}")
    return judgeviz.audit(study, seed=seed).verdicts[0]


def rare_mean_holds(seed, rate=0.02, labels=200):
    random = np.random.default_rng(seed)
    good = random.random(3000) < rate
    scores = np.where(good, random.random(3000) < 0.8, random.random(3000) < 0.02)
    study = study_of({"j": 1.0 * scores}, np.where(np.arange(3000) < labels, good, np.nan), "0-1")
    mean = judgeviz.corrected_mean(study).iloc[0]
    assert not mean["corrected_mean_low"] < 0
    return (
        None
        if mean["withheld"]
        else mean["corrected_mean_low"] <= rate <= mean["corrected_mean_high"]
    )
