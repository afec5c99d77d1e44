"""Each experiment, from its spec to its table."""

import numpy as np
import pytest

from judgeviz import diagnose, read_study
from judgeviz.judges.choices import twins_on_offer
from judgeviz.judges.plan import Plan
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.resources import BUNDLED_STUDY


def test_a_sweep_gives_each_number_of_levels(judge, spec, chat_model):
    study = judge(spec(experiment={"kind": "sweep", "sizes": [2, 3, 4]}, sample=3), chat_model)
    table = diagnose(study).sweep()
    assert table["scale"].tolist() == ["1-2", "1-3", "1-4"]
    for (_, row), condition in zip(table.iterrows(), study.conditions, strict=True):
        marginal = study.probabilities_of(condition).on_scale.mean(axis=0)
        soft = np.exp(-(marginal * np.log(marginal)).sum()) / len(marginal)
        assert row["soft_utilization"] == pytest.approx(soft, abs=1e-5)


@pytest.mark.parametrize("method", ["probabilities", "generate"])
def test_balanced_orders_put_every_level_in_every_slot(judge, spec, chat_model, method):
    asked = {"scales": ["1-3"], "sample": 1, "runs": 1, "method": method, "max_new_tokens": 3}
    study = judge(spec(experiment="order", **asked), chat_model)
    (balanced,) = [c for c in study.conditions if c.settings.get("options") == "balanced"]
    assert sorted(study.decisions_of(balanced)["shown"]) == ["1,2,3", "2,3,1", "3,1,2"]


def test_noise_keeps_what_was_shown_and_a_model_writes_paraphrases(judge, spec, chat_model, file):
    items = file("item,review\na,The soup was cold and late.\n", "items.csv")
    noise = {"kind": "noise", "kinds": ["shuffled"], "rates": [1], "repetitions": 2}
    noise |= {"harmless": ["case"], "paraphraser": chat_model.spec}
    asked = spec(items=items, experiment=noise, scales=["1-5"], sample=None, runs=1)
    study = judge(asked, chat_model)
    shown = {c.settings.get("noise"): study.decisions_of(c)["shown"] for c in study.conditions}
    assert shown["case"].tolist() == ["the soup was cold and late."]
    assert shown["shuffled"].nunique() == 2
    assert any("paraphrased by" in column for column in study.items)
    assert not Plan(asked, study).calls(asked.judges[0])


def test_a_numeric_field_gets_gaussian_noise(judge, spec, even_judge, file):
    items = file('item,review\na,"1.0, 5.0, 9.0"\n', "items.csv")
    noise = {"kind": "noise", "decibels": [20, -10], "repetitions": 1, "harmless": []}
    study = judge(spec(items=items, experiment=noise, scales=["1-5"], sample=None), even_judge)
    errors = {
        c.settings["snr"]: np.array(study.decisions_of(c)["shown"].iloc[0].split(", "), float)
        - [1, 5, 9]
        for c in study.conditions
        if c.settings
    }
    assert 0 < abs(errors[20]).max() < 1.5 < abs(errors[-10]).max()


@pytest.mark.parametrize("path", sorted(BUNDLED_STUDY.with_name("experiments").glob("*.toml")))
def test_the_bundled_study_holds_all_that_its_experiments_ask(path):
    spec = RunSpec.read(path)
    plan = Plan(spec, read_study(BUNDLED_STUDY))
    assert len(spec.judges) >= 2
    assert not any(map(plan.calls, spec.judges))


@pytest.mark.parametrize("short", ["", "short,Fine.\n"])
def test_a_text_too_long_to_paraphrase_is_unscored(judge, spec, even_judge, file, short):
    even_judge.room = 300
    items = file(f"item,review\nlong,{'Fine soup. ' * 100}\n{short}")
    noise = {"kind": "noise", "kinds": [], "harmless": [], "paraphraser": "writer"}
    study = judge(spec(items=items, experiment=noise), even_judge)
    assert study.decisions.loc[study.decisions["item"] == "long", "score"].isna().all()
    assert study.decisions["score"].count() == (6 if short else 0)
    assert all(len(text) <= 300 for text in even_judge.read)


@pytest.mark.parametrize("listed", [[], ["Qwen/Qwen2.5-7B"]])
def test_a_base_twin_is_named_from_the_tuned_one(listed):
    judges = [JudgeSpec(model=model) for model in ("Qwen/Qwen2.5-7B-Instruct", *listed)]
    offered = {judge.judge_name: judge for judge in judges}
    base, _ = twins_on_offer(offered, ["Qwen2.5-7B-Instruct"], team=False).values()
    assert base.model == "Qwen/Qwen2.5-7B"
