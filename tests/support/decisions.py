"""Two months of one judge, and list prices for short_answers."""

import numpy as np
import pandas as pd

import judgeviz

# US dollars for a million input tokens and a million output tokens, as listed in January 2025.
LIST_PRICES = {
    "GPT-4o": (2.5, 10),
    "GPT-4o mini": (0.15, 0.6),
    "OpenAI o1": (15, 60),
    "Claude 3.5 Sonnet": (3, 15),
    "Claude 3.5 Haiku": (0.8, 4),
    "Gemini 1.5 Pro": (1.25, 5),
    "Gemini 1.5 Flash": (0.075, 0.3),
    "Gemini 1.5 Flash 8b": (0.0375, 0.15),
}
# For a thousand calls of 500 tokens in and 5 out.
PRICES = {
    judge: (500 * read + 5 * written) / 1000 for judge, (read, written) in LIST_PRICES.items()
}


def months(seed, shift=0.0, runs=2, items=300):
    """The shift is a share of the scale's width."""
    random = np.random.default_rng(seed)
    quality = random.uniform(1, 5, items)
    seen, gold = quality + random.normal(0, 0.5, items), (quality + random.normal(0, 0.4, items))

    def month(moved):
        scores = {
            f"score_{run}": (seen + 4 * moved + random.normal(0, 0.4, items)).round().clip(1, 5)
            for run in range(1, runs + 1)
        }
        table = {"item": range(items), "judge": "j", "gold": gold.round().clip(1, 5)} | scores
        return judgeviz.read_study(pd.DataFrame(table), scale="1-5", gold_scale="1-5")

    return month(0), month(shift)
