import pytest

from judgeviz.judges.prepare import prepare_study
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.resources import BUNDLED_STUDY

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def chat_model():
    from judgeviz.judges.local.model import LocalModel

    return LocalModel(JudgeSpec(model=SMALLEST))


@pytest.fixture
def spec():
    """A spec for the bundled reviews, with any setting changed."""
    usual = {
        "items": BUNDLED_STUDY.with_suffix(".csv"),
        "task": "review_satisfaction",
        "judges": [SMALLEST],
        "sample": 4,
    }
    return lambda **changes: RunSpec.of(usual | changes)


@pytest.fixture
def judge(tmp_path):
    """Run a spec into a folder, with a model that is already open if one is given."""
    from judgeviz import read_study
    from judgeviz.judges.engine import judge_items

    def run(spec, backend=None, folder="study"):
        prepare_study(spec, tmp_path / folder)
        judge_items(spec, tmp_path / folder, **({"connect": lambda *_: backend} if backend else {}))
        return read_study(tmp_path / folder)

    return run
