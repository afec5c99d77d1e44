"""Simulated judges of 300 responses, where better ones are longer and systems differ in quality."""

import numpy as np
import pandas as pd

import judgeviz
from tests.support.planted import faults

SYSTEMS = ("llama-8b", "mistral-7b", "qwen-7b", "gemma-9b")
FAIR = ("fair", "narrow", "harsh", "fair verdicts", "fair pairs")
SWAYS = ("length_bias", "format_bias", "system_bias", "self_preference", "weak_slice")
VERDICT_FAULTS = ("lenient", "harsh", "below_chance")

# Each judge, the finding that it should raise, and its fault.
PLANTED = {
    "wordy": ("length_bias", "15% of the scale from short to long"),
    "dressy": ("format_bias", "15% of the scale for Markdown"),
    "partial": ("system_bias", "15% of the scale for one system"),
    "qwen-72b": ("self_preference", "15% of the scale for its own family"),
    "patchy": ("weak_slice", "the scale reversed on a quarter of the items"),
    "lax verdicts": ("lenient", "a quarter of fails turned to passes"),
    "stern verdicts": ("harsh", "a quarter of passes turned to fails"),
    "contrary verdicts": ("below_chance", "70% of verdicts reversed"),
    "wordy pairs": ("length_bias", "the longer response on 35% of pairs"),
}


class Responses:
    """Quality has an SD of 0.2 of the scale, and correlates 0.5 with log words. A rater sees it
    with an error of SD 0.1, and the second rates a twentieth of the scale lower. A judge's is
    0.07."""

    def __init__(self, seed, raters=2, items=300):
        self.random = random = np.random.default_rng(seed)
        self.size, self.raters = items, raters
        self.system = random.integers(len(SYSTEMS), size=items)
        standard = (0.4 * (self.system - 1.5) + random.normal(0, 0.9, items)).round(6)
        self.quality = 0.5 + 0.2 * standard
        self.words = np.exp(3.5 + 0.25 * standard + self.noise(0.43)).round().clip(2).astype(int)
        self.markdown = random.random(items) < 0.4 + 0.1 * standard
        self.topic = random.choice(["maths", "law", "travel", "code"], items)
        self.ratings = [self.quality + self.noise(0.1) - 0.05 * rater for rater in range(raters)]

    def noise(self, spread):
        return self.random.normal(0, spread, self.size)

    def some(self, share):
        return self.random.random(self.size) < share

    def graded(self):
        length = np.log(self.words) - np.log(self.words).mean()
        length, own = length / np.ptp(np.quantile(length, [0.1, 0.9])), self.system == 2
        seen = {
            "fair": self.quality,
            "narrow": 0.25 + self.quality / 2,
            "harsh": self.quality - 0.2,
            "wordy": self.quality + 0.15 * length,
            "dressy": self.quality + 0.15 * (self.markdown - 0.4),
            "partial": self.quality + 0.15 * (self.system == 1),
            "qwen-72b": self.quality + 0.15 * own,
            "patchy": np.where(self.topic == "law", 1 - self.quality, self.quality),
        }
        scores = {judge: self.levels(place + self.noise(0.07)) for judge, place in seen.items()}
        return self.study(scores, [self.levels(rating) for rating in self.ratings], "1-5")

    def verdicts(self):
        """Verdicts are for clear cases: the raters and a fair judge are wrong on 3% each."""
        good = self.quality > 0.5
        passes = {
            "fair verdicts": good ^ self.some(0.03),
            "lax verdicts": good | self.some(0.25),
            "stern verdicts": good & ~self.some(0.25),
            "contrary verdicts": good ^ self.some(0.7),
        }
        gold = [(good ^ self.some(0.03)).astype(int) for _ in range(self.raters)]
        return self.study({judge: p.astype(int) for judge, p in passes.items()}, gold, "0-1")

    def pairs(self):
        """The better response is the longer on two pairs in three."""
        better = self.some(0.5)
        longer = better ^ self.some(1 / 3)
        texts = {
            "response_a": np.where(longer, "short", "a longer one"),
            "response_b": np.where(longer, "a longer one", "short"),
        }
        side = np.array(["a", "b"])
        gold = {f"gold_{n + 1}": side[1 * (better ^ self.some(0.03))] for n in range(self.raters)}
        swayed, tables = self.some(0.35), []
        for order in ("ab", "ba"):
            for judge in ("fair pairs", "wordy pairs"):
                picks = np.where(swayed & (judge != "fair pairs"), longer, better ^ self.some(0.15))
                named = {"item": range(self.size), "judge": judge, "order": order}
                tables.append(pd.DataFrame(named | {"score": side[1 * picks]} | texts | gold))
        return judgeviz.read_study(pd.concat(tables))

    def study(self, scores, gold, scale):
        texts = [
            ("**word**" if dressed else "word") + " word" * (count - 1)
            for count, dressed in zip(self.words, self.markdown, strict=True)
        ]
        items = {"item": range(self.size), "response": texts, "topic": self.topic}
        items |= {"system": np.array(SYSTEMS)[self.system]}
        items |= {f"gold_{rater + 1}": levels for rater, levels in enumerate(gold)}
        tables = [pd.DataFrame(items | {"judge": j, "score": s}) for j, s in scores.items()]
        return judgeviz.read_study(pd.concat(tables), scale=scale, gold_scale=scale)

    @staticmethod
    def levels(place):
        return np.floor(place * 5).clip(0, 4) + 1


def trial(seed, raters, items=300):
    """Each judge's findings and failed lines."""
    responses = Responses(seed, raters, items)
    return {
        found.condition.judge: faults(found)
        for study in (responses.graded(), responses.verdicts(), responses.pairs())
        for found in judgeviz.audit(study, seed=seed, conditions=study.design.plain).conditions
    }
