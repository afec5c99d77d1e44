"""Which column fills a prompt, and which text the analyses take for the judged one."""

import pandas as pd

import judgeviz
from judgeviz.judges.choices import guess_columns
from judgeviz.judges.fields import named_columns
from judgeviz.judges.items import items_study
from judgeviz.judges.tasks import Task
from judgeviz.study.mapping import Mapping
from judgeviz.study.responses import response_column

TASK = Task(prompt="Rate from 1 to 5.\nQ: {prompt}\nA: {response}")


def texts(*titles):
    return pd.DataFrame({t: [f"The {t} of item {n}." for n in range(12)] for t in titles})


def test_the_column_that_was_named_as_the_response_fills_the_prompt():
    said = Mapping.of(columns={"response": "final"})
    items = items_study(texts("prompt", "output", "final"), said)
    assert named_columns(items, TASK) == {"prompt": "prompt", "response": "final"}


def test_the_form_offers_the_answer_as_the_response_though_the_context_is_longer():
    items = items_study(texts("prompt", "answer", "retrieved context"), Mapping())
    assert guess_columns(items, TASK.fields)["response"] == "answer"


def test_a_built_in_tasks_last_field_is_the_judged_text(tmp_path):
    spec = {"items": texts("article", "summary"), "judges": [lambda item: 3], "runs": 1}
    study = judgeviz.run(spec | {"task": "summary_coherence"}, tmp_path / "study")
    assert response_column(study, study.conditions[0]) == "summary"
