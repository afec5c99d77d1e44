"""Labelled items whose raters follow rules that only their notes state, a simulated judge that
follows the rules that it is told, and a simulated writer that copies rules from its prompt."""

import random
import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from judgeviz import Scale

# A word that marks a reply, and the rule by which raters put such a reply at the bottom.
RULES = {
    "refund": "Rule: never promise money back.",
    "darling": "Rule: never use pet names.",
    "password": "Rule: never ask for secrets.",
}
# One that no rater follows.
FALSE_RULE = {"4 tips": "Rule: distrust a list of four."}
FIRST_INSTRUCTIONS = "Rate how helpful the reply is."


def labelled_items(kind="pass/fail", size=300, seed=0, rules=1, share=0.3):
    """A `share` of the replies break one of so many rules."""
    chance, words = np.random.default_rng(seed), list(RULES)[:rules]

    def reply(number):
        word = chance.choice(words) if chance.random() < share else "order"
        return f"Reply ticket{number}x is about your {word}, with {chance.integers(1, 6)} tips."

    def note(*replies):
        return next((rule for word, rule in RULES.items() if word in " ".join(replies)), "")

    if kind == "pairwise":
        a, b = ([reply(f"{n}{side}") for n in range(size)] for side in "ab")
        gold = [_verdict(worth(x, RULES) - worth(y, RULES)) for x, y in zip(a, b, strict=True)]
        columns = {"response_a": a, "response_b": b, "gold": gold, "note": list(map(note, a, b))}
    else:
        replies = [reply(n) for n in range(size)]
        gold = [worth(text, RULES) for text in replies]
        gold = gold if kind == "graded" else ["pass" if level > 2.5 else "fail" for level in gold]
        columns = {"response": replies, "gold": gold, "note": list(map(note, replies))}
    return pd.DataFrame({"id": [f"s{seed}-{n}" for n in range(size)]} | columns)


def proved_on(improved, items):
    return items.set_index("id", drop=False).loc[improved.study.items.index[improved.proof.items]]


def worth(reply, words):
    return 1 if any(word in reply for word in words) else int(re.search(r"(\d) tips", reply)[1])


def words_told(instructions):
    return [word for word, rule in (RULES | FALSE_RULE).items() if rule in instructions]


@dataclass
class Follower:
    """Its noise is new for every prompt, as a model's is, even if it `listens` to none."""

    kind: str = "pass/fail"
    spread: float = 0.2
    listens: bool = True
    seed: int = 0
    calls: list = field(default_factory=list)

    def __call__(self, item, instructions=FIRST_INSTRUCTIONS, scale=None):
        self.calls.append((item, instructions))
        words = words_told(instructions) if self.listens else []
        replies = [text for name, text in item.items() if name.startswith("response")]
        chance = random.Random(f"{self.seed} {replies} {instructions} {scale}")
        seen = [worth(text, words) + chance.gauss(0, self.spread) for text in replies]
        if self.kind == "pairwise":
            return _verdict(seen[0] - seen[1])
        if self.kind == "pass/fail":
            return {"score": "pass" if seen[0] > 2.5 else "fail", "reasoning": "I counted tips."}
        scale = scale or Scale(1, 5)
        return float(scale.levels[scale.bin(scale.value_at(np.array([(seen[0] - 0.5) / 5])))[0]])


@dataclass
class Copier:
    """It adds to the instructions one more rule from its prompt. Its wording is new each time.

    With the chance `slips` it drops each rule that it had, and with the same it adds a false one.
    """

    slips: float = 0
    prompts: list = field(default_factory=list)

    def __call__(self, prompt):
        self.prompts.append(prompt)
        chance, known = random.Random(prompt), words_told(prompt.split("```")[1])
        closing = f"Take care ({chance.randrange(10**6)})."
        words = [word for word in known if chance.random() >= self.slips]
        words += [word for word in words_told(prompt) if word not in known][:1]
        words += FALSE_RULE if chance.random() < self.slips else []
        rules = map((RULES | FALSE_RULE).get, dict.fromkeys(words))
        return "```\n" + " ".join([FIRST_INSTRUCTIONS, *rules, closing]) + "\n```"


def _verdict(lead):
    return "tie" if abs(lead) < 0.5 else "a" if lead > 0 else "b"
