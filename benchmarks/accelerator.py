"""A GPU beside the CPU: the same probabilities, and how much faster it judges and trains.

Usage: python -m benchmarks.accelerator MODEL...

Only each model's config and tokenizer are read. Its weights are random, so it works offline.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from scipy.special import softmax

from benchmarks.timing import report, seconds
from judgeviz.judges.items import read_items
from judgeviz.judges.local.hardware import best_device
from judgeviz.judges.local.model import LocalModel
from judgeviz.judges.run import started
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.judges.training.adapter import fit_adapter
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.judges.training.spec import TrainSpec
from judgeviz.judges.training.training_set import training_set_of
from judgeviz.resources import BUNDLED_STUDY
from judgeviz.storage.store import StudyFolder
from judgeviz.study.study import Study

ITEMS = BUNDLED_STUDY.with_suffix(".csv")
ASKED = {"items": ITEMS, "task": "review_satisfaction", "gold_scale": "0-100"}


def random_twin(name: str, folder: Path) -> str:
    torch.manual_seed(0)
    config = transformers.AutoConfig.from_pretrained(name)
    seq2seq = config.is_encoder_decoder
    kind = transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
    kind.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return str(folder)


def judged(model: LocalModel, folder: Path, **settings: object) -> tuple[Study, float]:
    spec = RunSpec.of(ASKED | {"judges": [model.spec], "sample": 64} | settings)
    with started(spec, folder) as run:
        taken = seconds(partial(run.judge, connect=lambda *_: model))
    return StudyFolder(folder).read(), taken


def compare_judging(name: str, model: str, work: Path, gpu: str) -> None:
    chances, times = [], []
    for device in ("cpu", gpu):
        loaded = LocalModel(JudgeSpec(model=model), device)
        folder = Path(tempfile.mkdtemp(dir=work))
        judged(loaded, folder / "warm", scales=["1-5", "0-9"], sample=8)
        study, taken = judged(loaded, folder / "timed", scales=["1-5", "0-9", "1-100"])
        stored = [study.probabilities_of(condition) for condition in study.conditions]
        chances.append(
            [
                softmax(readings.logprobs[readings.items.argsort()], 1)
                for readings in stored
                if readings
            ]
        )
        times.append(taken)
    written, _ = judged(loaded, folder / "written", scales=["1-5"], method="generate")
    apart = max(np.abs(a - b).sum(axis=1).max() / 2 for a, b in zip(*chances, strict=True))
    report(f"{name}: the furthest item is {apart:.3f} from the CPU's, in tvd", "0.05", apart < 0.05)
    print(
        f"{name}: 64 items on 3 ranges take {times[0]:.1f} s on the CPU and {times[1]:.2f} s on "
        f"{gpu}, {times[0] / times[1]:.0f} times faster. It wrote {len(written.decisions)} answers."
    )


def compare_training(name: str, model: str, work: Path, gpu: str) -> None:
    spec = TrainSpec.of(ASKED | {"model": model, "epochs": 2, "holdout": 0.8})
    examples, steps = training_set_of(spec, read_items(spec.run_spec(), ITEMS)), []
    for device in ("cpu", gpu):
        ends: list[float] = []
        folder = Path(tempfile.mkdtemp(dir=work))
        fit_adapter(examples, folder, True, partial(_note_time, ends), device)
        record = TrainingRecord.of(folder)
        steps.append(float(np.median(np.diff(ends))))
        print(
            f"{name}: a step on {device} takes {steps[-1]:.2f} s; loss {record and record.losses}"
        )
    tried, _ = judged(LocalModel(JudgeSpec(model=str(folder)), gpu), work / "tried", scales=["1-5"])
    scored = tried.decisions["score"].notna().sum()
    print(f"{name}: it trains {steps[0] / steps[1]:.0f} times faster, then gave {scored} scores.")


def _note_time(ends: list[float]) -> None:
    ends.append(time.perf_counter())


if __name__ == "__main__":
    if (accelerator := best_device()) == "cpu":
        sys.exit("This benchmark needs a GPU.")
    for source in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            twin = random_twin(source, Path(scratch) / "model")
            compare_judging(Path(source).name, twin, Path(scratch), accelerator)
            compare_training(Path(source).name, twin, Path(scratch), accelerator)
