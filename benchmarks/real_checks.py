"""Whether the lines that need no gold foretell agreement with people, on real local models.

python -m benchmarks.real_checks FOLDER_OF_PUBLIC_DATA [BUDGET [MODEL...]]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

import judgeviz
from judgeviz.ingest.public import read_public_study

MODELS = ["google/flan-t5-small", "google/flan-t5-base", "HuggingFaceTB/SmolLM2-135M-Instruct"]
LINES = ("repeats", "range", "damage", "surface")


def main(data: Path, budget: int, models: list[str]) -> None:
    sentences = pd.read_csv(data / "stsb" / "stsb-en-dev.csv", names=["first", "second", "gold"])
    tasks = {
        "similarity": {"items": sentences, "gold_scale": "0..5"},
        "translation_quality": {
            "items": read_public_study("mlqe-pe", data).where("languages", ["ro-en"])
        },
    }
    for model in models:
        for task, items in tasks.items():
            with tempfile.TemporaryDirectory() as folder:
                card = judgeviz.check(model, task=task, budget=budget, out=folder, **items)
            judge = card.conditions[0]
            marks = ", ".join(f"{line} {card.scorecard[line].status}" for line in LINES)
            figures = (judge.metrics[name] for name in ("spearman", "self_alpha"))
            print(
                f"{model}, {task}, {card.calls} calls, {judge.items} items: {marks}.",
                "Spearman {}, alpha {}".format(*figures),
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1000, sys.argv[3:] or MODELS)
