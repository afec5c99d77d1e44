"""Judge files, and scoring new items with them."""

import json
import subprocess
import sys

import pandas as pd
import pytest

import judgeviz
from judgeviz import InputError
from judgeviz.improving.judge_file import JudgeFile, Measured
from judgeviz.mitigate.recipe import Member, Recipe, Source
from tests.support.mock_server import error, says

ITEMS = pd.DataFrame({"id": ["a", "b"], "text": ["Fine work.", "Poor work."]})
UNMEASURED = Measured(items=0, metrics={})


def saved(tmp_path, judges, blend="mean", **spec):
    study = judgeviz.run({"items": ITEMS, "judges": judges, "runs": 1} | spec, tmp_path / "study")
    members = tuple(Member(Source.of(condition)) for condition in study.conditions)
    recipe, path = Recipe(None, members[0].source.scale, members, blend), tmp_path / "judge.json"
    path.write_text(JudgeFile.of(study, recipe, UNMEASURED).as_json())
    return path


def quick(item):
    return "Fine" in item["text"]


def fussy(item):
    return "Fine work" in item["text"]


def careful(item):
    return True


def test_a_cascade_asks_its_last_judge_only_where_the_first_two_disagree(tmp_path):
    path, asked = saved(tmp_path, [quick, fussy, careful], "cascade", scales=["fail,pass"]), []
    functions = {"quick": quick, "fussy": fussy, "careful": lambda item: not asked.append(item)}
    judge = judgeviz.load_judge(path, functions)
    labels = [judge({"text": text}).label for text in ("Fine work", "Poor", "Fine, I guess")]
    assert (labels, asked) == (["pass", "fail", "pass"], [{"text": "Fine, I guess"}])


def test_a_cascade_without_a_last_judge_leaves_the_item_to_people(tmp_path):
    path = saved(tmp_path, [quick, fussy], "cascade", scales=["fail,pass"])
    judged = judgeviz.load_judge(path, {"quick": quick, "fussy": fussy})({"text": "Fine, I guess"})
    assert (judged.score, judged.reason) == (None, "sent on to people")


def test_a_served_judge_needs_neither_torch_nor_streamlit_and_stops_at_an_outage(server, tmp_path):
    server.answer = lambda body: says("2" if "Poor" in str(body) else "5", top=None)
    path = saved(tmp_path, [{"model": "m", "server": "mock"}], task="own_task", method="generate")
    script = (
        "import sys; sys.modules.update(torch=None, streamlit=None, plotly=None); import judgeviz;"
        f"print(judgeviz.load_judge({str(path)!r})({{'text': 'Poor.'}}).score)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2.0\n"

    judge = judgeviz.load_judge(path)
    assert judge({"text": None}).reason == "the item has no text"
    with pytest.raises(InputError, match='needs "text"'):
        judge({"answer": "Poor."})
    server.answer = lambda body: error(500, "down")
    scores = judge.score(pd.DataFrame({"text": [f"Some text, number {n}." for n in range(200)]}))
    assert scores["score"].isna().all()
    assert len(server.bodies) < 40


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file | {"format": 2}, "Upgrade judgeviz"),
        (lambda file: file["recipe_file"], "not a judge file"),
        (lambda file: [], "not a judge file"),
        (lambda file: file | {"prompts": file["prompts"] * 2}, "one prompt for each"),
        (lambda file: file | {"recipe_file": {}}, "not a recipe"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(tmp_path, change, cause):
    path = saved(tmp_path, [quick], scales=["fail,pass"])
    path.write_text(json.dumps(change(json.loads(path.read_text()))))
    with pytest.raises(InputError, match=cause):
        judgeviz.load_judge(path, quick)


def test_a_file_cannot_name_code_to_run(tmp_path, file):
    code = file(f"open({str(tmp_path / 'ran')!r}, 'w')\njudge = len", "mine.py")
    path = saved(tmp_path, [quick], scales=["fail,pass"])
    path.write_text(path.read_text().replace('"quick"', json.dumps(f"{code}:judge")))
    with pytest.raises(InputError, match="holds no code"):
        judgeviz.load_judge(path)
    assert not (tmp_path / "ran").exists()
