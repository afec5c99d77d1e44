"""The providers that need no config, and where their keys go."""

import pandas as pd

from judgeviz import read_study
from judgeviz.config import Config
from judgeviz.judges.choices import judges_on_offer


def test_a_providers_key_is_all_the_set_up_but_never_a_teams(monkeypatch):
    study = read_study(pd.DataFrame({"judge": "gpt-4o", "score": [1, 2]}))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert "gpt-4o" not in judges_on_offer(study, Config(), None, team=False)
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    assert judges_on_offer(study, Config(), None, team=False)["gpt-4o"].server == "openai"
    assert judges_on_offer(study, Config(), None, team=True) == {}


def test_a_providers_key_goes_to_no_other_address():
    servers = {"openai": {"url": "http://127.0.0.1:1/v1"}, "groq": {"concurrency": 2}}
    config = Config.model_validate({"servers": servers})
    assert config.server("openai").key_variable is None
    assert (config.server("groq").key_variable, config.server("groq").concurrency) == (
        "GROQ_API_KEY",
        2,
    )
