import re
from pathlib import Path

import pytest
from typer.main import get_command

import judgeviz
from docs import reference
from judgeviz.analysis.scorecard.findings import Fault
from judgeviz.cli.main import _COMMANDS, _app
from judgeviz.metrics.table import METRICS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    text, made = (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(example, made)
    assert set(made["slopes"]["judge"]) == {"flan-t5-base", "SmolLM2-360M-Instruct"}
    assert (made["tuning"].reliable, made["sweep"]["levels"].tolist()) == (True, [2, 3, 4])
    assert (len(made["apps"].gold), len(made["rated"].gold)) == (40, 43)


def test_the_reference_is_todays_and_has_the_whole_api():
    text = reference.PAGE.read_text("utf-8")
    assert text == reference.reference(), "Run make reference."
    shown = set(re.findall(r"(?m)^### (?:charts\.)?(\w+)", text)) | {"charts"}
    assert shown == {*judgeviz.__all__, *judgeviz.charts.__all__}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in {re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles}


@pytest.mark.parametrize("command", _COMMANDS)
def test_the_documented_options_are_the_commands_own(command):
    usage = (ROOT / "docs" / "command-line.md").read_text("utf-8").split("```")[1]
    commands, shared = usage.split("INPUT:")
    (line,) = re.findall(rf"(?s)judgeviz \[?{command}\b.*?(?=\njudgeviz |\Z)", commands)
    documented = set(re.findall(r"--[a-z-]+", line + shared * ("[INPUT]" in line)))
    parameters = get_command(_app(command)).commands[command].params
    offered = [
        {*option.opts, *option.secondary_opts} for option in parameters if option.opts[0][0] == "-"
    ]
    assert documented <= set().union(*offered)
    assert [names for names in offered if not names & documented] == []


def test_the_methods_page_defines_every_metric_and_finding():
    keys = set(
        re.findall(
            r"`(\w+)`",
            "".join(re.findall(r"(?m)^\|[^|]*", (ROOT / "docs" / "methods.md").read_text("utf-8"))),
        )
    )
    assert keys == {*METRICS, *Fault}


def test_the_methods_page_has_the_codes_thresholds():
    rows = re.findall(r"(?m)^\| `.*", (ROOT / "docs" / "methods.md").read_text("utf-8"))
    in_words = {0.1: ["a tenth"], 0.5: ["a half"], 0.05: ["5%", "5 points"]}
    for name, limit in vars(judgeviz.Thresholds()).items():
        said = " ".join(row for row in rows if f"`{name}`" in row)
        forms = [f"{limit:g}", *in_words.get(limit, [])]
        assert any(re.search(rf"\b{form}(?!\.?\d)", said) for form in forms), name
