"""Simulated judges that give log-probabilities."""

import numpy as np
import pandas as pd
from scipy.special import log_softmax

LEVELS = np.arange(1, 6)


def probability_scores(items: int, judges: int = 1, seed: int = 0) -> pd.DataFrame:
    """Confident, generous judges on 1-5, which see quality through noise, and three raters."""
    random = np.random.default_rng(seed)
    quality = random.normal(3.3, 1, items)
    raters = (quality + random.normal(0, 0.7, (3, items))).round().clip(1, 5).astype(int)
    shared = {"item": [f"q{item}" for item in range(items)]}
    shared |= {f"gold_{rater + 1}": ratings for rater, ratings in enumerate(raters)}
    tables = []
    for judge in range(judges):
        seen = 3.9 + 0.35 * (quality - 3.3 + random.normal(0, 0.8 + judge / 5, items))
        logits = -4 * (LEVELS - seen[:, None]) ** 2 + random.normal(0, 0.3, (items, 5))
        logprobs = dict(
            zip([f"logprob_{k}" for k in LEVELS], log_softmax(logits, 1).T, strict=True)
        )
        tables.append(pd.DataFrame(shared | {"judge": f"judge-{judge}"} | logprobs))
    return pd.concat(tables, ignore_index=True)


def with_gold_shuffled(scores: pd.DataFrame, seed: int) -> pd.DataFrame:
    columns = [name for name in scores if name.startswith("gold")]
    gold = scores.drop_duplicates("item").set_index("item")[columns]
    gold.index = np.random.default_rng(seed).permutation(gold.index)
    return scores.drop(columns=columns).join(gold, on="item")
