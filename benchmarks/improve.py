"""On simulated judges: how often `improve` claims a gain that is not there, how well it finds
planted rules beside plain GEPA, and what `load_judge` adds to a call.

Usage: python -m benchmarks.improve [PART[=TRIALS]...]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, mean_absolute_error

import judgeviz
from benchmarks.plain_gepa import Row, plain_gepa
from benchmarks.timing import cpu_seconds, report
from judgeviz.improving.split import in_random_order
from judgeviz.study.held_out import held_out
from tests.support.rules import (
    FIRST_INSTRUCTIONS,
    RULES,
    Copier,
    Follower,
    labelled_items,
    words_told,
)

BUDGET = 1000
# Past those on which the search was developed.
_FIRST_SEED = 500


def improved(judge: Any, items: pd.DataFrame, **options: Any) -> judgeviz.Improvement:
    with tempfile.TemporaryDirectory() as folder:
        return judgeviz.improve(judge, items, study=Path(folder) / "study", **options)


def no_gain(trials: int = 100) -> None:
    """Graded and pass/fail judges take turns. Each new prompt gets new noise."""
    _false_gains(trials, labels=100)


def no_gain_on_few(trials: int = 100) -> None:
    """As `no_gain`, with few more labels than `improve` needs."""
    _false_gains(trials, labels=50)


def _false_gains(trials: int, labels: int) -> None:
    claims, tested, refused = Counter[str](), Counter[str](), 0
    for seed in range(trials):
        for fault in ("shuffled gold", "a judge that ignores its prompt"):
            kind, shuffles = ("graded", "pass/fail")[seed % 2], fault == "shuffled gold"
            items, judge = labelled_items(kind, labels, seed), Follower(kind, 0.8, shuffles, seed)
            if shuffles:
                items["gold"] = np.random.default_rng(seed).permutation(items["gold"])
            try:
                result = improved(judge, items, writer=Copier(), budget=160)
            except judgeviz.InputError as why:  # The ids may put too few items on one side.
                print(f"Seed {seed}: {why}", file=sys.stderr)
                refused += 1
                continue
            claims[fault] += result.reliable
            tested[fault] += not result.proof.result.unchanged
        print(f"{seed + 1} trials: claims {dict(claims)}, tested {dict(tested)}", file=sys.stderr)
    made = trials - refused // 2
    for fault, count in claims.items():
        said = f"{count} of {made} trials claim a gain; {tested[fault]} reached the test"
        report(f"With {labels} labels and {fault}, {said}", "at most 5%", count <= 0.05 * made)


def planted(trials: int = 20) -> None:
    """Raters follow three rules that only their notes state, each broken by 13% of the items."""
    _beside_gepa("pass/fail", trials, noted=1, slips=0)


def fallible(trials: int = 20) -> None:
    """As `planted`, on grades. Half of the notes are missing, and the writer makes mistakes."""
    _beside_gepa("graded", trials, noted=0.5, slips=0.25)


def _beside_gepa(kind: str, trials: int, noted: float, slips: float) -> None:
    seeds = range(_FIRST_SEED, _FIRST_SEED + trials)
    table = pd.DataFrame([_trial(kind, seed, noted, slips) for seed in seeds])
    figure = "MAE" if kind == "graded" else "balanced accuracy"
    for name in ("GEPA", "GEPA, split alike"):
        table[f"improve less {name}"] = table["improve"] - table[name]
    print(f"{kind}, {trials} trials: {figure} on 2,000 new items")
    print(table.astype(float).agg(["mean", "sem"]).T.round(3).to_string(), flush=True)


def _trial(kind: str, seed: int, noted: float, slips: float) -> dict[str, float]:
    items, fresh = (
        labelled_items(kind, size, seed + at, rules=3, share=0.4)
        for size, at in ((300, 0), (2000, 1000))
    )
    items.loc[np.random.default_rng([seed, 1]).random(len(items)) >= noted, "note"] = ""
    follower = Follower(kind, spread=0.4, seed=seed)
    result = improved(follower, items, writer=Copier(slips), budget=BUDGET)

    def judge(row: Row, instructions: str) -> Any:
        answer = follower({"response": row["response"]}, instructions)
        return answer if kind == "graded" else answer["score"]

    def merit(row: Row, answer: Any) -> float:
        return 1 - abs(answer - row["gold"]) / 4 if kind == "graded" else answer == row["gold"]

    assert result.search is not None
    ids = in_random_order(result.study.items.index[~held_out(result.study)])
    rows, calls = items.set_index("id").loc[ids].to_dict("records"), BUDGET - 2 * result.held_out
    kept = {"as given": FIRST_INSTRUCTIONS}
    sizes = {"GEPA": int(0.6 * len(rows)), "GEPA, split alike": result.search.chosen_on}
    for name, size in sizes.items():
        asked = judge, merit, Copier(slips), rows[size:], rows[:size], calls, seed
        kept[name], _ = plain_gepa(FIRST_INSTRUCTIONS, *asked)

    measure = mean_absolute_error if kind == "graded" else balanced_accuracy_score
    new_rows, row = fresh.to_dict("records"), {"proved": result.reliable, "calls": result.calls}
    for name, instructions in (kept | {"improve": result.prompt}).items():
        row[name] = measure(fresh["gold"], [judge(new, instructions) for new in new_rows])
        row[f"rules known, {name}"] = len(RULES.keys() & words_told(instructions))
    return row


def overhead(trials: int = 1000) -> None:
    def judge(item: dict[str, str], instructions: str = "") -> int:
        return len(item["response"]) % 5 + 1

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "judge.json"
        improved(judge, labelled_items("graded", 100), budget=60, out=path)
        loaded = judgeviz.load_judge(path, judge)
    items = [{"response": f"Reply {number}"} for number in range(trials)]
    each = 1000 * cpu_seconds(lambda: list(map(loaded, items))) / trials
    report(f"load_judge adds {each:.2f} ms to a call", "under 5 ms", each < 5)
    imported = "streamlit" in sys.modules
    report(f"Streamlit imported: {imported}", "not imported", not imported)


PARTS = {part.__name__: part for part in (overhead, no_gain, no_gain_on_few, planted, fallible)}

if __name__ == "__main__":
    for asked in sys.argv[1:] or PARTS:
        name, *trials = asked.split("=")
        PARTS[name](*map(int, trials))
