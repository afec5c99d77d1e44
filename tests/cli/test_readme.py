"""The README's commands, run in their order on a table with no ids and no labels."""

import os
import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import judgeviz
from judgeviz.storage.workspace import Workspace
from judgeviz.ui.studies import listed_studies
from tests.support.commands import command

README = Path(__file__).parents[2] / "README.md"
CODE = '''
import os

def judge(item, instructions="""
Rate the response from 1 to 5.
"""):
    tips = next((int(word) for word in item["response"].split() if word in list("12345")), 1)
    bonus = 0 if "strict" in instructions else 2
    return min(tips + bonus + int(os.environ.get("LENIENCY", 0)), 5)

def writer(prompt):
    return "Be strict."
'''


def write_items(path, first=0, levels=5):
    numbers = range(first, first + 200)
    prompts = [f"Where is order {n}?" for n in numbers]
    responses = [f"Here are {n % levels + 1} tips on order {n}." for n in numbers]
    pd.DataFrame({"prompt": prompts, "response": responses}).to_csv(path, index=False)


def fill_in(path):
    book = openpyxl.load_workbook(path)
    titles, *rows = book.active.rows
    for row in rows:
        cells = {title.value: cell for title, cell in zip(titles, row, strict=True)}
        cells["gold"].value = int(cells["response"].value.split()[2])
    book.save(path)


def run(lines, day):
    for line in lines:
        ended = command(*shlex.split(line.replace("$(date +%F)", f"2025-03-0{day}")))
        assert ended.status == 0 or "--fail-on" in line, ended.err
        if line.startswith("sample"):
            assert "judgeviz add study sheet.xlsx" in ended.err
            fill_in("sheet.xlsx")
    return ended


def test_the_commands_follow_from_one_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_eval.py").write_text(CODE)
    write_items("items.csv")
    write_items("new.csv", first=200, levels=2)
    *once, score, add, gate = re.findall(r"(?m)^judgeviz (.*)", README.read_text("utf-8"))

    run(once, day=1)
    assert pd.read_csv("scores.csv")["score"].tolist() == [1, 2] * 100
    variants = {condition.variant for condition in judgeviz.read_study("study").conditions}
    assert [name for name in variants if name.startswith("as given")] == ["as given"]

    assert [run([score, add, gate], day).status for day in (1, 2)] == [0, 0]
    with monkeypatch.context() as patch:
        patch.setenv("LENIENCY", "1")
        changed = run([score, add, gate], day=3)
    assert (changed.status, "higher since 3 March" in changed.err) == (1, True)

    # Worse responses in the same rows are not the judge's doing.
    shutil.rmtree("daily")
    run([score, add], day=1)
    assert run([score.replace("items.csv", "new.csv"), add, gate], day=2).status == 0


@pytest.mark.parametrize(("options", "key"), [([], "checked"), (["--pass-at", 3], None)])
def test_a_study_in_the_workspace_opens_as_itself_unless_it_is_read_another_way(
    options, key, tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "environ", os.environ | {"JUDGEVIZ_WORKSPACE": str(tmp_path)})
    monkeypatch.setattr("sys.argv", [])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("judgeviz.ui.studies._uploads", dict)
    opened = []
    monkeypatch.setattr(
        "runpy.run_module", lambda *_, **__: opened.extend(listed_studies().values())
    )
    study = judgeviz.read_study(pd.DataFrame({"item": range(5), "score": [1, 2, 3, 4, 5]}))
    path = Workspace().study(Workspace().save(study.described(name="checked"))).path
    assert command("serve", path, *options).status == 0
    assert opened[0].key == key
