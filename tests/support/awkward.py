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


def awkward_scores(items, seed=0, deaf=False):
    """One judge, two prompts, four temperatures, two criteria and unequal runs, with gold on 1-5
    for two items in three. The strict prompt is harsher. No range or harmless change moves it,
    and noise blurs its view of an item unless it is `deaf`."""
    random, tables = np.random.default_rng(seed), []
    ids = np.array([f"i{n}" for n in range(items)])
    for criterion in ("clarity", "tone"):
        quality = random.random(items)
        gold = np.where(
            np.arange(items) % 3, _levels(quality + random.normal(0, 0.08, items), 5), np.nan
        )
        seen = quality + random.normal(0, 0.12, items)
        asked = [(f"1-{top}", "", None) for top in (3, 5, 10)] + [("2-6", "", None)]
        probes = [("1-5", "typos", 0.25), ("1-5", "typos", 0.75), ("1-5", "padding", None)]
        for variant, heat in itertools.product(("lenient", "strict"), (0, 0.3, 0.7, 1)):
            for scale, noise, rate in asked + probes * (heat == 0.7):
                low, high = map(int, scale.split("-"))
                counts = (
                    random.integers(2, 4 if noise else 7, items) if heat else np.ones(items, int)
                )
                item = np.repeat(np.arange(items), counts)
                lost = 0 if deaf else rate or 0
                place = (1 - lost) * seen[item] + lost * random.random(len(item))
                place += random.normal(0, 0.15 * heat, len(item)) - 0.3 * (variant == "strict")
                named = {
                    "judge": "mine",
                    "variant": variant,
                    "criterion": criterion,
                    "scale": scale,
                }
                named |= {"temperature": heat, "noise": noise, "noise_level": rate}
                scores = {"score": _levels(place, high - low + 1) + low - 1, "gold": gold[item]}
                runs = pd.Series(item).groupby(item).cumcount()
                tables.append(pd.DataFrame({"item": ids[item], "run": runs} | named | scores))
    return pd.concat(tables, ignore_index=True)


def _levels(place, size):
    return np.floor(place * size).clip(0, size - 1) + 1
