"""Whether the lines that need no gold foretell agreement with people, on real local models.

    python -m benchmarks.real_checks FOLDER_OF_PUBLIC_DATA OUT [BUDGET [MODEL...]]

It leaves a study for each task in OUT, and the same command again resumes them.
"""

import sys
from pathlib import Path

import pandas as pd

import judgeviz
from judgeviz.ingest.public import read_public_study

MODELS = [
    "google/flan-t5-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
]
BUDGET = 300
LINES = ("repeats", "range", "damage", "surface")


def main(data: Path, out: Path, budget: int, models: list[str]) -> None:
    sentences = pd.read_csv(data / "stsb" / "stsb-en-dev.csv", names=["first", "second", "gold"])
    tasks = {
        "similarity": {"items": sentences, "gold_scale": "0..5"},
        "translation_quality": {
            "items": read_public_study("mlqe-pe", data).where("languages", ["ro-en"])
        },
    }
    for model in models:
        for task, items in tasks.items():
            card = judgeviz.check(model, task=task, budget=budget, out=out / task, **items)
            judge = card.conditions[0]
            marks = ", ".join(f"{line} {card.scorecard[line].status}" for line in LINES)
            figures = (judge.metrics[name] for name in ("spearman", "self_alpha"))
            print(
                f"{model}, {task}, {card.calls} calls, {judge.items} items: {marks}.",
                "Spearman {}, alpha {}".format(*figures),
                flush=True,
            )


if __name__ == "__main__":
    calls = int(sys.argv[3]) if sys.argv[3:] else BUDGET
    main(Path(sys.argv[1]), Path(sys.argv[2]), calls, sys.argv[4:] or MODELS)
