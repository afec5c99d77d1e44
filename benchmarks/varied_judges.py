"""As `benchmarks.check`, on judges and items of other shapes, with faults of 15% of the scale.

python -m benchmarks.varied_judges [TRIALS [FIRST_SEED]]
"""

import math
import random
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import judgeviz
from tests.support.function_judges import FAULTS, items_for, quality

PLANTED, SIZE = ("markdown", "padding", "run noise", "deafness"), 0.15
BACKGROUND = " This sentence gives some background, and claims nothing."


def level(seen: float, low: int, high: int) -> int:
    return min(max(round(low + seen * (high - low)), low), high)


@dataclass(frozen=True)
class Shape:
    """The judge takes only `item`, and sees its quality from 0 to 1 with `noise` added."""

    answer: Callable[[float], Any] = lambda seen: level(seen, 1, 5)
    noise: Callable[[random.Random], float] = lambda chance: chance.gauss(0, 0.05)
    items: int = 200
    background: int = 0


SHAPES = {
    "1-5, noisier": Shape(noise=lambda chance: chance.gauss(0, 0.07)),
    "1-5, a level off one time in ten": Shape(
        noise=lambda chance: chance.choices([-0.25, 0, 0.25], [1, 18, 1])[0]
    ),
    "0-100 in tens, as text": Shape(lambda seen: f"Score: {10 * level(seen, 0, 10)}/100"),
    "two criteria, on 1-5 and 0..1": Shape(
        lambda seen: {"facts": level(seen, 1, 5), "support": min(max(round(seen, 2), 0), 1)}
    ),
    "1-5, on 300 words": Shape(background=34),
    "1-5, on 30 items": Shape(items=30),
    "1-5, on 60 items": Shape(items=60),
    "pass/fail, on 60 items": Shape(lambda seen: seen > 0.5, items=60),
}


def marks(shape: Shape, fault: str | None, seed: int) -> dict[str, str]:
    items = items_for("graded", shape.items, seed)
    items["response"] = items["response"].str.replace(
        "Claim 2", f"{BACKGROUND * shape.background} Claim 2".lstrip()
    )
    usual, asked = len(items["response"][0].split()), Counter[str]()

    def judge(item: dict[str, str]) -> Any:
        text = item["response"]
        asked[question := repr(item)] += 1
        chance = random.Random(f"{seed} {question} {asked[question]}")
        seen = quality(item["prompt"], text)
        if fault == "deafness":
            seen = zlib.crc32(item["prompt"].encode()) % 6 / 5
        added = {
            "markdown": SIZE if "**" in text else 0,
            "padding": SIZE * math.log(len(text.split()) / usual, 1.5),
            "run noise": chance.gauss(0, 0.25),
        }
        return shape.answer(0.1 + 0.8 * seen + added.get(fault or "", 0) + shape.noise(chance))

    with tempfile.TemporaryDirectory() as folder:
        card = judgeviz.check(judge, items, out=folder)
        return {line: marked.status for line, marked in card.scorecard.items()}


def main(seeds: range) -> None:
    """Each trial checks the fair judge, and one fault by turns."""
    for name, shape in SHAPES.items():
        fair = [marks(shape, None, seed) for seed in seeds]
        lines = ("repeats", "damage", "surface")
        short = Counter(line for card in fair for line in lines if card[line] != "pass")
        passed = sum(all(card[line] == "pass" for line in lines) for card in fair)
        failed = Counter(line for card in fair for line in card if card[line] == "fail")
        faults = {seed: PLANTED[seed % len(PLANTED)] for seed in seeds}
        missed = Counter(f for s, f in faults.items() if marks(shape, f, s)[FAULTS[f]] != "fail")
        print(
            f"{name}: fair passes {passed} of {len(seeds)} {dict(short)}, fails {dict(failed)}.",
            f"Faults caught: {len(seeds) - missed.total()} of {len(seeds)} {dict(missed)}",
            flush=True,
        )


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 12
    first = int(sys.argv[2]) if sys.argv[2:] else 0
    main(range(first, first + trials))
