"""How often `check` catches a planted fault, and spares a fair judge, with no gold and 1,000 calls.

python -m benchmarks.check [TRIALS]
"""

import sys
import tempfile
from collections import Counter

import judgeviz
from benchmarks.timing import report
from tests.support.function_judges import FAULTS, Planted, items_for

KINDS = ("graded", "pass/fail", "pairwise")
# The kinds of judge that each fault is planted in, by turns.
PLANTED_IN = dict.fromkeys(FAULTS, KINDS) | {"position": ("pairwise",), "range": ("graded",)}


def marks(kind: str, fault: str | None, seed: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        card = judgeviz.check(Planted(kind, fault, seed), items_for(kind, seed=seed), out=folder)
        return {line: marked.status for line, marked in card.scorecard.items()}


def main(trials: int) -> None:
    fair = [(KINDS[seed % 3], marks(KINDS[seed % 3], None, seed)) for seed in range(trials)]
    failed = sum("fail" in card.values() for _, card in fair)
    report(f"A fair judge fails a line in {failed} of {trials}", "5%", failed <= 0.05 * trials)
    short = Counter(
        (kind, line)
        for kind, card in fair
        for line in ("repeats", "damage", "surface")
        if card[line] != "pass"
    )
    passed = sum({card["repeats"], card["damage"], card["surface"]} == {"pass"} for _, card in fair)
    said = (
        f"It passes repeats, damage and surface in {passed} of {trials}. Not passed: {dict(short)}"
    )
    report(said, "90%", passed >= 0.9 * trials)
    for fault, line in FAULTS.items():
        kinds = [PLANTED_IN[fault][seed % len(PLANTED_IN[fault])] for seed in range(trials)]
        missed = Counter(k for seed, k in enumerate(kinds) if marks(k, fault, seed)[line] != "fail")
        caught = trials - missed.total()
        said = f"{fault} fails {line} in {caught} of {trials}. Missed: {dict(missed)}"
        report(said, "95%", caught >= 0.95 * trials)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
