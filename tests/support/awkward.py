"""A study as people have them: few items, partial gold, two prompts, temperatures, unequal runs."""

import itertools

import numpy as np
import pandas as pd

from judgeviz import read_study


def awkward_study(items=70, seed=3):
    random = np.random.default_rng(seed)
    quality, rows = random.normal(3, 1, items), []
    settings = itertools.product(("a-7b", "a-7b-instruct"), (5, 10), ("terse", "long"), (0, 0.7))
    for judge, top, variant, temperature in settings:
        for item in range(items if variant == "terse" else items * 4 // 5):
            for run in range(1 + (item % 3 if temperature else 0)):
                seen = (quality[item] + random.normal(0.3, 0.4 + temperature)) * top / 5
                score = None if random.random() < 0.03 else np.clip(round(seen), 1, top)
                rows.append(
                    (f"i{item}", judge, variant, f"1-{top}", temperature, run, score, item // 2)
                )
    columns = ["item", "judge", "variant", "scale", "temperature", "run", "score", "group"]
    rated = items * 5 // 7
    raters = (quality[:rated] + random.normal(0, 0.5, (2, rated))).round().clip(1, 5)
    gold = pd.DataFrame(
        {"item": [f"i{n}" for n in range(rated)], "gold_1": raters[0], "gold_2": raters[1]}
    )
    return read_study(pd.DataFrame(rows, columns=columns), gold=gold, gold_scale="1-5")
