import pytest

from judgeviz.judges.spec import JudgeSpec


@pytest.fixture(scope="session")
def chat_model():
    from judgeviz.judges.local.model import LocalModel

    return LocalModel(JudgeSpec(model="HuggingFaceTB/SmolLM2-135M-Instruct"))
