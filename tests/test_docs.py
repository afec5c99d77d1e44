import re
from pathlib import Path

import pytest

import judgeviz

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run_and_name_the_whole_api(monkeypatch):
    monkeypatch.chdir(ROOT)
    text, made = (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(example, made)
    assert set(made["slopes"]["judge"]) == {"flan-t5-base", "SmolLM2-360M-Instruct"}
    assert made["tuning"].reliable
    assert [name for name in judgeviz.__all__ if name not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in {re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles}
