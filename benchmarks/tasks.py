"""The translation and word-complexity tasks on public data, with a base model and its twin.

python -m benchmarks.tasks FOLDER_WITH_MLQE_PE_AND_COMPLEX
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

from judgeviz import audit, read_study
from judgeviz.judges.run import started
from judgeviz.judges.spec import RunSpec
from judgeviz.metrics.table import METRICS

JUDGES = ["HuggingFaceTB/SmolLM2-360M", "HuggingFaceTB/SmolLM2-360M-Instruct"]
SHOWN = ("spearman", "kurtosis", "utilization", "self_alpha", "level_mass")
TASKS: dict[str, dict[str, Any]] = {
    "translation_quality": {
        "items": "mlqe_pe/dev.roen.df.short.tsv",
        "columns": {"item": "index", "gold": "scores"},
        "gold_scale": "0-100",
        "fields": {"source": "original"},
    },
    "lexical_complexity": {
        "items": "complex/lcp_single_test.tsv",
        "columns": {"gold": "complexity"},
        "gold_scale": "0..1",
        "fields": {"word": "token"},
    },
}

if __name__ == "__main__":
    for task, settings in TASKS.items():
        shared = {"task": task, "judges": JUDGES, "sample": 100, "runs": 10}
        spec = RunSpec.of(settings | shared | {"items": Path(sys.argv[1], settings["items"])})
        with tempfile.TemporaryDirectory() as folder:
            with started(spec, Path(folder)) as run:
                run.judge()
            for found in audit(read_study(folder)).conditions:
                figures = (f"{n} {METRICS[n].with_interval(found.metrics[n])}" for n in SHOWN)
                print(f"{task}, {found.label}: {'; '.join(figures)}", flush=True)
