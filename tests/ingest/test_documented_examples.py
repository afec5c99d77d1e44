"""Each example in docs/exports.md opens as the page says."""

import re
from pathlib import Path

import pandas as pd
import pytest

import judgeviz
from judgeviz.ingest.answers.criteria import criteria_in

PAGE = (Path(__file__).parents[2] / "docs" / "exports.md").read_text("utf-8")


def examples(heading, *languages):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return [
        text for kind, text in re.findall(r"```(\w+)\n(.*?)```", section, re.S) if kind in languages
    ]


def test_every_table_holds_the_same_scores(file, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {"pd": pd, "judgeviz": judgeviz}
    exec(*examples("Tables", "python"), names)
    texts = examples("Tables", "csv", "tsv", "text", "json", "jsonl")
    studies = [*names["studies"], *(judgeviz.read_study(file(text, "s.txt")) for text in texts)]
    assert [study.decisions["score"].tolist() for study in studies] == [[4, 2]] * 8


@pytest.mark.parametrize(
    ("place", "tool", "score"),
    [
        (0, "Inspect", "C"),
        (1, "promptfoo", "0.8"),
        (2, "DeepEval", "0.8"),
        (3, "FastChat", "8"),
        (4, "OpenAI", "4"),
        (5, "Langfuse", "0.8"),
        (6, "TREC", "3"),
    ],
)
def test_every_export_is_recognised(file, place, tool, score):
    text = examples("Other tools' exports", "csv", "text", "json", "jsonl")[place]
    study = judgeviz.read_study(file(text, "export.txt"))
    assert any("read as" in note and tool in note for note in study.warnings)
    assert [study.conditions[0].scale.name_of(given) for given in study.decisions["score"]] == [
        score
    ]


def test_every_answer_with_criteria_gives_the_same_ones():
    (answers,) = examples("Answers", "jsonl")
    expected = {"facts": ("4", "One slip."), "tone": ("2", "")}
    assert [criteria_in(answer) for answer in answers.splitlines()] == [expected] * 3
