"""The guide's DeepEval and Inspect judges, as it prints them, against a model on loopback.

Those packages need older versions of some that judgeviz uses, so they have a Python of their own.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from judgeviz import read_study
from tests.support.function_judges import items_for, quality
from tests.support.mock_server import says

GUIDE = Path(__file__).parents[2] / "docs" / "check.md"


def graded(body):
    """As GEval and as model_graded_qa ask to be answered."""
    asked = json.dumps(body["messages"])
    level = quality(asked, asked)
    said = json.dumps({"score": round(10 * level), "reason": "I counted."})
    if "GRADE" in asked:
        said = f"I counted.\nGRADE: {'C' if level > 0.5 else 'I'}"
    message = {"role": "assistant", "content": said}
    status, reply = says(top=None, message=message, finish_reason="stop", index=0)
    reply["usage"]["total_tokens"] = 610
    return status, reply | {"id": "1", "model": "m", "object": "chat.completion", "created": 0}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "score"), [("deepeval", lambda q: q), ("inspect_ai", lambda q: int(q > 0.5))]
)
def test_the_guides_judge_is_checked(server, file, tmp_path, missing, package, score):
    if not (python := os.environ.get("FRAMEWORKS_PYTHON")):
        missing("FRAMEWORKS_PYTHON does not name a Python with deepeval and inspect-ai")
    blocks = re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)
    file(next(block for block in blocks if f"from {package}" in block), "my_eval.py")
    file(items_for("graded", 4).to_csv(index=False), "items.csv")
    server.answer = graded
    model = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"}
    private = {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "HOME": str(tmp_path)}
    command = [python, "-m", "judgeviz", "check", "my_eval.py:judge", "items.csv", "--out", "study"]

    subprocess.run(command, cwd=tmp_path, env=os.environ | model | private, check=True)

    study = read_study(tmp_path / "study")
    true = [score(quality(*item)) for item in study.items[["prompt", "response"]].to_numpy()]
    assert study.scores(study.conditions[0]).means.tolist() == pytest.approx(true)
    assert len(server.bodies) == study.decisions["score"].count() == 32
