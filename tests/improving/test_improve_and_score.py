"""The `improve` and `score` commands, and the files that they write."""

import json

import pandas as pd
import pytest

import judgeviz
from judgeviz.study.kinds import kind_of
from tests.support.commands import command
from tests.support.rules import labelled_items


@pytest.mark.parametrize("shown", [[0, 1, 2], [0]], ids=["every verdict", "one verdict"])
def test_scored_pairs_are_read_back_with_no_question(shown, tmp_path, file):
    code = file("from tests.support.rules import Follower\nj = Follower('pairwise', 0)\n", "p.py")
    judge, new, out = (tmp_path / name for name in ("judge.json", "new.csv", "scores.csv"))
    judgeviz.improve(f"{code}:j", labelled_items("pairwise", 60), budget=120, out=judge)
    pairs = {"id": [*"xyz"], "response_a": ["5 tips", "3 tips", "1 tips"], "response_b": "3 tips"}
    pd.DataFrame(pairs).loc[shown].to_csv(new, index=False)
    assert command("score", judge, new, "--function", f"{code}:j", "--out", out).status == 0
    assert pd.read_csv(out)["judge_answer"].tolist() == [["a", "tie", "b"][at] for at in shown]
    study = judgeviz.read_study(out)
    (condition,) = study.conditions
    assert (kind_of(condition.scale), len(study.gold)) == ("pairwise", 0)
    assert study.scores(condition).value.tolist() == shown


def test_the_commands_improve_a_function_and_score_with_it(tmp_path, file):
    code = file(
        "from tests.support.rules import Copier, Follower\njudge, write = Follower(), Copier()\n",
        "mine.py",
    )
    items, out = tmp_path / "items.csv", tmp_path / "judge.json"
    labelled_items(size=160).to_csv(items, index=False)
    asked = ["improve", f"{code}:judge", items, "--writer", f"{code}:write", "--budget", 400]
    asked += ["--out", out, "--prompt-out", tmp_path / "prompt.txt"]
    assert "at most 400 calls" in command(*asked, "--dry-run").out
    assert not out.exists()

    first = command(*asked, "--json")
    assert "Score: fail. It makes at most 400 calls" in first.err.replace(": pass.", ": fail.")
    result = first.json()
    metric = result["metric"]
    assert (metric, result["reliable"]) == ("balanced_accuracy", True)
    gain = result["after"][metric]["value"] - result["before"][metric]["value"]
    assert result["gain"]["value"] == pytest.approx(gain)
    assert result["instructions"] in (tmp_path / "prompt.txt").read_text()
    assert json.loads(out.read_text())["measured"]["metrics"][metric] == result["after"][metric]
    printed = command(*asked)
    assert printed.out.startswith("It now passes")
    assert "after 0 calls" in printed.err

    new = file("id,response\n=A1,Your refund: 5 tips\nb,Your order: 5 tips\nc,Hello\n", "new.csv")
    scoring = ["score", out, new, "--out", tmp_path / "scores.csv"]
    refused = command(*scoring)
    assert (refused.status, "--function" in refused.err) == (2, True)
    assert command(*scoring, "--function", f"{code}:judge").status == 0
    scores = pd.read_csv(tmp_path / "scores.csv", keep_default_na=False).sort_values("item")
    assert scores[["item", "judge_label", "reason"]].to_numpy().tolist() == [
        ["'=A1", "fail", ""],
        ["b", "pass", ""],
        ["c", "", "the function raised an exception"],
    ]
    assert judgeviz.read_study(tmp_path / "scores.csv").gold.empty
