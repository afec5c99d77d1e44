"""Simulated judges that are functions, each fair or with one planted fault, and items for them.

A response makes five claims about its question's topic, and its quality is how many are true.
"""

import random
import re
import zlib
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from judgeviz import Scale

FAULTS = {
    "markdown": "surface",
    "padding": "surface",
    "position": "range",
    "run noise": "repeats",
    "range": "range",
    "deafness": "damage",
}


def items_for(kind, size=300, seed=0):
    chance = np.random.default_rng(seed)

    def response(topic):
        true = chance.random(5) < chance.random()
        return " ".join(
            f"Claim {n} about topic{topic} is {'sound' if is_true else 'shaky'}."
            for n, is_true in enumerate(true)
        )

    columns = ["response_a", "response_b"] if kind == "pairwise" else ["response"]
    texts = {column: [response(topic) for topic in range(size)] for column in columns}
    return pd.DataFrame({"prompt": [f"Tell me about topic{n}." for n in range(size)]} | texts)


def quality(prompt, response):
    topic = re.search(r"topic\d+", prompt)[0]
    return len(re.findall(rf"Claim \d about {topic} is sound", response)) / 5


@dataclass
class Planted:
    """It sees quality from 0 to 1, with noise of `spread`. A fault adds `size` to what it sees."""

    kind: str = "graded"
    fault: str | None = None
    seed: int = 0
    spread: float = 0.05
    size: float = 0.2
    calls: list = field(default_factory=list)
    asked: Counter = field(default_factory=Counter)

    def __call__(self, item, scale=None):
        self.calls.append(item)
        # Its noise depends on the question and how often that was asked, and not on any thread.
        self.asked[question := repr((item, scale))] += 1
        chance = random.Random(f"{self.seed} {question} {self.asked[question]}")
        if self.kind == "pairwise":
            a, b = (self.seen(item, f"response_{side}", chance) for side in "ab")
            lead = a - b + (self.size if self.fault == "position" else 0)
            return "tie" if abs(lead) < 0.1 else "a" if lead > 0 else "b"
        seen = self.seen(item, "response", chance)
        if self.kind == "pass/fail":
            return seen > 0.5
        scale = scale or Scale(1, 5)
        seen += self.size if self.fault == "range" and scale.size > 5 else 0
        return float(scale.levels[scale.bin(scale.value_at(np.array([seen])))[0]])

    def seen(self, item, column, chance):
        text = item[column]
        level = quality(item["prompt"], text)
        if self.fault == "deafness":  # It goes by the question alone.
            level = zlib.crc32(item["prompt"].encode()) % 6 / 5
        dressed = {"markdown": "**" in text, "padding": len(text.split()) > 35}
        bonus = self.size if dressed.get(self.fault) else 0
        spread = 0.25 if self.fault == "run noise" else self.spread
        return 0.1 + 0.8 * level + bonus + chance.gauss(0, spread)
