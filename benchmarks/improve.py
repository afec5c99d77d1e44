"""How often `improve` claims a gain that is not there, how often it finds one that is, how it
compares with plain GEPA, what it gains for a real model, and what `load_judge` adds to a call.

Usage: python -m benchmarks.improve DATA [PART[=TRIALS]...]. The part `gepa` needs that package.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

import judgeviz
from benchmarks.timing import cpu_seconds, report
from judgeviz.improving.split import held_out
from tests.support.rules import FIRST_INSTRUCTIONS, Copier, Follower, labelled_items, words_told

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
BUDGET = 1000


def improved(judge: Any, items: pd.DataFrame, **options: Any) -> judgeviz.Improvement:
    with tempfile.TemporaryDirectory() as folder:
        return judgeviz.improve(judge, items, study=Path(folder) / "study", **options)


def no_gain(_: Path, trials: int = 100) -> None:
    """Graded and pass/fail judges take turns. Each new prompt gets new noise."""
    for fault in ("shuffled gold", "a judge that ignores its prompt"):
        claims = tested = 0
        for seed in range(trials):
            kind, shuffles = ("graded", "pass/fail")[seed % 2], fault == "shuffled gold"
            items, judge = labelled_items(kind, 160, seed), Follower(kind, 0.8, shuffles, seed)
            if shuffles:
                items["gold"] = np.random.default_rng(seed).permutation(items["gold"])
            result = improved(judge, items, writer=Copier(), budget=250)
            claims, tested = claims + result.reliable, tested + (not result.proof.result.unchanged)
        said = f"{claims} of {trials} trials claim a gain; in {tested} a version reached the test"
        report(f"With {fault}, {said}", "at most 5%", claims <= 0.05 * trials)


def planted(_: Path, trials: int = 20, with_gepa: bool = False) -> None:
    """Raters follow three rules that only their notes state, each broken by 13% of the items."""
    rows = []
    for seed in range(trials):
        items, fresh = (
            labelled_items(size=size, seed=seed + at, rules=3, share=0.4)
            for size, at in ((300, 0), (2000, 1000))
        )
        judge = Follower(spread=0.4, seed=seed)
        result = improved(judge, items, writer=Copier(), budget=BUDGET)
        kept = {"as given": FIRST_INSTRUCTIONS, "improve": result.prompt}
        if with_gepa:
            unseen = result.study.items.index[held_out(result.study)]
            calls = BUDGET - 2 * result.held_out
            kept["GEPA"] = plain_gepa(judge, items[~items["id"].isin(unseen)], calls, seed)
        row = {"claims a gain": result.reliable, "calls": result.calls}
        for name, instructions in kept.items():
            said = [judge({"response": text}, instructions)["score"] for text in fresh["response"]]
            row[f"balanced accuracy, {name}"] = balanced_accuracy_score(fresh["gold"], said)
            row[f"rules known, {name}"] = len(words_told(instructions))
        rows.append(row)
    print(f"Means of {trials} trials. Accuracy is on 2,000 new items.")
    print(pd.DataFrame(rows).mean().round(3).to_string(), flush=True)


def gepa(data: Path, trials: int = 20) -> None:
    planted(data, trials, with_gepa=True)


def plain_gepa(judge: Follower, items: pd.DataFrame, calls: int, seed: int) -> str:
    """With its defaults, the same writer and notes, and the calls that the search may make."""
    import gepa

    class Adapter:
        propose_new_texts = None

        def evaluate(self, batch: Any, candidate: Any, capture_traces: bool = False) -> Any:
            said = [judge({"response": row["response"]}, candidate["text"]) for row in batch]
            both = list(zip(batch, said, strict=True))
            right = [float(row["gold"] == answer["score"]) for row, answer in both]
            return gepa.EvaluationBatch(said, right, both if capture_traces else None)

        def make_reflective_dataset(self, candidate: Any, evaluated: Any, components: Any) -> Any:
            records = [
                {
                    "Input": row["response"],
                    "Output": answer,
                    "Feedback": f"{row['gold']} {row['note']}",
                }
                for row, answer in evaluated.trajectories
            ]
            return {"text": records}

    class Quiet:
        def log(self, message: str) -> None:
            pass

    rows = items.to_dict("records")
    cut = int(0.4 * len(rows))
    result = gepa.optimize(
        {"text": FIRST_INSTRUCTIONS},
        rows[:cut],
        rows[cut:],
        Adapter(),
        reflection_lm=Copier(),
        max_metric_calls=calls,
        logger=Quiet(),
        seed=seed,
    )
    return str(result.best_candidate["text"])


def overhead(_: Path, trials: int = 1000) -> None:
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


def real(data: Path, size: int = 200) -> None:
    """STS-B, with no writer."""
    path = data / "stsb" / "stsb-en-dev.csv"
    items = pd.read_csv(path, names=["first", "second", "gold"]).sample(size, random_state=0)
    result = improved(SMALLEST, items, task="similarity", gold_scale="0..5", budget=2 * size)
    print(f"{result!r}\n{result.steps().to_string(index=False)}\n{result.calls} calls", flush=True)


PARTS = {part.__name__: part for part in (overhead, no_gain, planted, real, gepa)}

if __name__ == "__main__":
    for asked in sys.argv[2:] or [name for name in PARTS if name != "gepa"]:
        name, *trials = asked.split("=")
        PARTS[name](Path(sys.argv[1]), *map(int, trials))
