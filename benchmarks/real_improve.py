"""What `improve` gains for a real model on three tasks with people's ratings, beside plain GEPA.

Usage: python -m benchmarks.real_improve DATA [BUDGET [TASK...]]
"""

import csv
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import spearmanr
from sklearn.metrics import balanced_accuracy_score

import judgeviz
from benchmarks.plain_gepa import Row, plain_gepa
from benchmarks.timing import report
from judgeviz.improving.split import in_random_order
from judgeviz.judges.backend import Request
from judgeviz.judges.local.model import LocalModel
from judgeviz.judges.prompts import Form, Prompt
from judgeviz.judges.spec import USUAL_TEMPERATURE, JudgeSpec
from judgeviz.judges.tasks import Task, built_in_tasks
from judgeviz.study.held_out import held_out
from judgeviz.study.scale import Scale

JUDGE, WRITER = "google/flan-t5-base", "HuggingFaceTB/SmolLM2-135M-Instruct"
BUDGET, ITEMS, WRITERS_TOKENS = 300, 300, 48
LEAST_AGREEMENT = 0.1
SHORT_ANSWER = Task(
    instructions="Grade a student's answer.",
    item="Criteria: {criteria}\nStudent's answer: {response}",
    question="Does the answer meet the criteria? Answer with {range}.",
    scale="no,yes",
)


def stsb(data: Path) -> tuple[pd.DataFrame, Task, str]:
    items = pd.read_csv(data / "stsb" / "stsb-en-dev.csv", names=["first", "second", "gold"])
    return items, built_in_tasks()["similarity"], "0..5"


def short_answers(data: Path) -> tuple[pd.DataFrame, Task, str]:
    questions, answers = (
        pd.read_csv(data / "short_answers" / name) for name in ("items.csv", "human_labels.csv")
    )
    rows = answers.merge(questions, on="item").dropna(subset="response")
    items = rows[["response"]].assign(
        criteria=rows["criteria_for_scoring"], gold=rows["human_avg"].map({0: "no", 1: "yes"})
    )
    return items, SHORT_ANSWER, "no,yes"


def complexity(data: Path) -> tuple[pd.DataFrame, Task, str]:
    path = data / "complex" / "lcp_single_test.tsv"
    rows = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
    items = rows[["sentence"]].assign(word=rows["token"], gold=rows["complexity"])
    return items, built_in_tasks()["lexical_complexity"], "0..1"


@cache
def model(name: str) -> LocalModel:
    return LocalModel(JudgeSpec(model=name))


def write(prompt: str) -> str:
    """Both searches get the same writer. Its replies are cut short, to keep the run short."""
    request = Request(Prompt(prompt, "", (), read_whole=True), 1, 1, WRITERS_TOKENS, 0)
    return model(WRITER).generate([request])[0].text


@cache
def logprobs(prompt: Prompt) -> Any:
    """GEPA asks many questions twice. Each still counts as a call."""
    ((read,),) = model(JUDGE).probabilities([[prompt]])
    return read.logprobs.astype(float)


def measure(items: pd.DataFrame, task: Task, gold_scale: str, budget: int) -> dict[str, Any]:
    items = items.sample(ITEMS, random_state=0)
    items = items.assign(id=[f"item {number}" for number in items.index])
    with tempfile.TemporaryDirectory() as folder:
        options = {"gold_scale": gold_scale, "budget": budget, "study": Path(folder) / "study"}
        result = judgeviz.improve(JUDGE, items, task=task.model_dump(), writer=write, **options)
    print(f"{result!r}\n{result.steps().to_string(index=False)}\n{result.diff}", flush=True)

    scale, rated = Scale.parse(task.scale), Scale.parse(gold_scale)
    study, rows, chance = result.study, items.set_index("id"), np.random.default_rng(0)
    unseen = rows.loc[study.items.index[result.proof.items]]

    def judge(row: Row, instructions: str) -> str:
        """As `improve` is given it: one draw at the usual temperature."""
        form = Form(task.model_copy(update={"instructions": instructions}), scale)
        read = logprobs(form.prompt({name: row[name] for name in task.fields}))
        return chance.choice(scale.names, p=softmax(read / USUAL_TEMPERATURE))

    def merit(row: Row, answer: str) -> float:
        if scale.labels:
            return float(answer == row["gold"])
        return 1 - abs((float(answer) - scale.low) / scale.width - row["gold"] / rated.width)

    def agreement(answers: Any) -> float:
        if scale.labels:
            return balanced_accuracy_score(unseen["gold"], answers)
        return spearmanr(unseen["gold"], np.array(answers, dtype=float)).statistic

    assert result.search is not None
    others = rows.loc[in_random_order(study.items.index[~held_out(study)])].to_dict("records")
    choose, learn = others[: result.search.chosen_on], others[result.search.chosen_on :]
    to_search = budget - 2 * len(unseen)
    best, calls = plain_gepa(task.instructions, judge, merit, write, learn, choose, to_search)
    print(f"GEPA's instructions: {best!r}", flush=True)

    name, stored = result.proof.aims[0], study.probabilities_of(result.proof.conditions[0])
    likeliest = pd.Series(np.array(scale.names)[stored.logprobs.argmax(axis=1)], stored.items)
    given, found = (np.nan_to_num(side[name].value) for side in (result.before, result.after))
    by_gepa = given
    if best != task.instructions:
        by_gepa = agreement([judge(row, best) for row in unseen.to_dict("records")])
    kept = [step for step in result.tried if step.kept]
    rises = np.diff([step.figures.get(name, 0) for step in kept])
    return {
        "metric": name,
        "held out": len(unseen),
        "as given": given,
        "at temperature 0": agreement(likeliest[unseen.index]),
        "best found": found,
        "proved in": result.metric if result.reliable else "",
        "saved": found if result.reliable else given,
        "steps": ", ".join(
            f"{s.lever} {rise:+.2f}" for s, rise in zip(kept[1:], rises, strict=True)
        ),
        "calls": result.calls,
        "GEPA": by_gepa,
        "GEPA's calls": calls + 2 * len(unseen),
    }


TASKS = {task.__name__: task for task in (stsb, short_answers, complexity)}

if __name__ == "__main__":
    budget, measured = int(sys.argv[2]) if sys.argv[2:] else BUDGET, {}
    for name in sys.argv[3:] or TASKS:
        measured[name] = measure(*TASKS[name](Path(sys.argv[1])), budget)
        print(name, measured[name], f"{time.process_time():.0f} s of CPU so far", flush=True)
    table = pd.DataFrame.from_dict(measured, orient="index")
    print(table.round(2).T.to_string())
    rises = table["saved"] - table["as given"]
    # As a share of almost nothing, any rise would swamp the mean.
    gains = (rises / table["as given"])[table["as given"] >= LEAST_AGREEMENT]
    mean = f"The mean gain on {', '.join(gains.index)} is {gains.mean():.0%}"
    report(mean, "25% or more", gains.mean() >= 0.25)
    report(f"The least rise is {rises.min():.2f}", "no task worse", rises.min() >= 0)
