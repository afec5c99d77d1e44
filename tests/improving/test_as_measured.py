"""A judge is shown the same thing in a run, in a search and from its judge file."""

import numpy as np
import pandas as pd
import pytest

import judgeviz
from judgeviz.improving.examples import as_examples
from judgeviz.judges.choices import twins_on_offer
from judgeviz.judges.prompts import Form
from judgeviz.judges.served.client import Reply, _tokens
from judgeviz.judges.served.model import read_reply
from judgeviz.judges.spec import JudgeSpec
from judgeviz.judges.tasks import Task
from judgeviz.study.responses import response_column
from judgeviz.study.scale import Scale
from tests.improving.test_judge_file import saved
from tests.support.mock_server import says


def test_a_function_gets_no_gold_from_its_judge_file(tmp_path):
    seen = []

    def by_number(item):
        seen.append(set(item))
        return int(item["response"].split()[-1]) % 5 + 1

    responses = [f"it is so {n}" for n in range(80)]
    items = pd.DataFrame({"response": responses, "gold_tone": np.arange(80) % 5 + 1})
    items = items.assign(gold_facts=np.arange(80) % 3 + 1, note="A rater wrote this.")
    said = {"scale": "1-5", "columns": {"gold": "gold_tone"}}
    judgeviz.improve(by_number, items, out=tmp_path / "judge.json", **said)
    judge, new = (
        judgeviz.load_judge(tmp_path / "judge.json", by_number),
        items.assign(human_score=3),
    )
    judge(new.iloc[0].to_dict())
    judge.score(new[:2])
    assert set.union(*seen) == {"item", "response"}


def test_a_worked_example_has_the_answer_that_the_audit_counts_as_right():
    table = pd.DataFrame({"item": ["x", "y"], "score": [10, 90], "gold": [10, 50]})
    study = judgeviz.read_study(table, scale="1-100", gold_scale="0-100")
    texts, scale = pd.DataFrame({"text": ["X", "Y"]}, ["x", "y"]), Scale.parse("1-100")
    examples = as_examples(study, study.gold_for(None), scale, texts)
    prompt = Form(Task(item="{text}", question="How good?", examples=examples), scale).prompt_text
    assert "X\nAnswer: 10\n" in prompt
    assert "Y\nAnswer: 50\n" in prompt


@pytest.mark.parametrize("ending", ["-Instruct", "-it", "-chat"])
def test_a_tuned_model_is_offered_with_its_base(ending):
    offered = {f"small-2b{end}": JudgeSpec(model=f"maker/small-2b{end}") for end in ("", ending)}
    assert twins_on_offer(offered, [f"small-2b{ending}"], team=True) == offered


def test_a_model_reads_lists_and_chats_alike_in_a_run_and_from_its_judge_file(server, tmp_path):
    server.answer = lambda body: says("4", top=None)
    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Grüß dich"}]
    items = pd.DataFrame({"response": [chat], "passages": [["one passage", "another"]]})
    task = {"prompt": "Rate from 1 to 5. {passages} {response}"}
    judges = [{"model": "m", "server": "mock"}]
    judge = judgeviz.load_judge(saved(tmp_path, judges, items=items, task=task, method="generate"))
    judge.score(items)
    judge(items.iloc[0].to_dict())
    assert len(server.bodies) >= 3
    assert len({str(body["messages"]) for body in server.bodies}) == 1


def test_the_judged_text_is_one_that_the_judge_was_shown(server, tmp_path):
    server.answer = lambda body: says("4", top=None)
    items = pd.DataFrame(
        {"source": ["Es ist so."], "translation": ["It is so."], "response": ["No."]}
    )
    task = {"item": "{source}\n{translation}", "question": "Answer with {range}."}
    spec = {"items": items, "judges": [{"model": "m", "server": "mock"}], "method": "generate"}
    study = judgeviz.run(spec | {"task": task}, tmp_path / "study")
    assert response_column(study, study.conditions[0]) == "translation"


def test_a_function_keeps_a_column_that_was_empty_when_it_was_measured(tmp_path):
    def by_reference(item):
        return 5 if item["reference"] else int(item["response"].split()[-1]) % 4 + 1

    items = pd.DataFrame({"response": [f"it is so {n}" for n in range(80)], "reference": ""})
    items.assign(gold=np.arange(80) % 4 + 1).to_csv(tmp_path / "items.csv", index=False)
    judgeviz.improve(by_reference, tmp_path / "items.csv", scale="1-5", out=tmp_path / "j.json")
    judge = judgeviz.load_judge(tmp_path / "j.json", by_reference)
    assert judge({"response": "it is so 1", "reference": "It is so."}).score == 5


@pytest.mark.parametrize(
    ("listed", "chances"),
    [([("4", 0.7), ("3", 0.2), ("4", 0.01)], [0.2, 0.71]), ([("3", 0.2)], [0.2, 0.7])],
)
def test_a_servers_token_counts_whether_it_is_listed_twice_or_not_at_all(listed, chances):
    alternatives = [{"token": text, "logprob": np.log(p)} for text, p in listed]
    tokens = _tokens(
        {"content": [{"token": "4", "logprob": np.log(0.7), "top_logprobs": alternatives}]}
    )
    assert np.exp(read_reply(Reply("4", tokens=tokens), ("3", "4")).logprobs) == pytest.approx(
        chances
    )


def test_a_nested_column_loses_its_gold_and_keeps_the_rest(tmp_path):
    seen = []

    def by_number(item):
        seen.append(item)
        return int(item["response"].split()[-1]) % 5 + 1

    rows = [
        {"response": f"it is so {n}", "human": {"score": n % 5 + 1, "desk": "north"}}
        for n in range(80)
    ]
    pd.DataFrame(rows).to_json(path := tmp_path / "items.jsonl", orient="records", lines=True)
    judgeviz.improve(by_number, path, scale="1-5", out=tmp_path / "judge.json")
    judgeviz.load_judge(tmp_path / "judge.json", by_number)(rows[0])
    assert seen[-1] == {"response": "it is so 0", "human": {"desk": "north"}}
