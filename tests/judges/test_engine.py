"""Runs of a real model, from spec to study."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, audit, read_study
from judgeviz.cli.main import main
from judgeviz.judges import connect
from judgeviz.judges.backend import Failure, Request
from judgeviz.judges.engine import fit_prompt
from judgeviz.judges.plan import Plan
from judgeviz.judges.spec import RunSpec
from judgeviz.judges.tasks import built_in_tasks
from judgeviz.resources import BUNDLED_STUDY


class NoModel:
    def __getattr__(self, name):
        raise AssertionError("the model was used")


def by_item(study, condition):
    return study.decisions_of(condition).pivot(index="item", columns="run", values="score")


def test_the_bundled_spec_regenerates_the_bundled_study(judge, chat_model):
    bundled, spec = read_study(BUNDLED_STUDY), RunSpec.read(BUNDLED_STUDY.with_suffix(".toml"))
    assert not any(map(Plan(spec, bundled).calls, spec.judges))

    again = judge(spec.model_copy(update={"sample": 4, "judges": spec.judges[1:2]}), chat_model)

    assert len(again.conditions) == 6
    for condition in again.conditions:
        fresh, kept = again.probabilities_of(condition), bundled.probabilities_of(condition)
        rows = pd.Index(kept.items).get_indexer(fresh.items)
        np.testing.assert_allclose(fresh.on_scale, kept.on_scale[rows], atol=1e-4)
        scores = by_item(again, condition)
        assert (scores.to_numpy() == by_item(bundled, condition).loc[scores.index].to_numpy()).all()


def test_the_command_runs_a_spec_and_records_how(file, tmp_path):
    file("id;text;gold\na;Awful.;1\nb;;3\nc;Wonderful!;5\n", "items.csv")
    spec = file(
        'items = "items.csv"\ntask = "review_satisfaction"\nfields = {review = "text"}\n'
        'judges = ["google/flan-t5-small"]\nscales = ["1-5", "poor,fair,good"]\n',
        "spec.toml",
    )
    for _ in range(2):
        with pytest.raises(SystemExit, match="0"):
            main(["run", str(spec), "--out", str(tmp_path / "out")])

    study = read_study(tmp_path / "out")
    made = study.conditions[0].provenance
    assert (len(study.decisions), len(study.gold)) == (18, 3)
    assert audit(study).conditions[0].reasons == {"the item has no review": 3}
    assert (len(made.revision), made.seed, made.model) == (40, 0, "google/flan-t5-small")
    assert made.precision == "float32" or made.device != "cpu"
    assert made.prompt.endswith("one whole number from 1 to 5.")


def test_a_new_temperature_and_more_runs_need_no_model(judge, spec, tmp_path):
    shutil.copytree(BUNDLED_STUDY, tmp_path / "study")
    before = read_study(BUNDLED_STUDY)

    study = judge(spec(items=None, sample=None, temperatures=[0.7, 0], runs=5), NoModel())

    (greedy,) = set(study.conditions) - set(before.conditions)
    warm = replace(greedy, temperature=0.7)
    stored = study.probabilities_of(greedy)
    assert (
        by_item(study, greedy).loc[stored.items, "5"] == stored.logprobs.argmax(axis=1) + 1
    ).all()
    assert by_item(study, warm).shape == (200, 5)
    assert (by_item(study, warm).to_numpy()[:, :3] == by_item(before, warm).to_numpy()).all()
    assert greedy.provenance.revision


def test_an_edited_prompt_is_another_variant(spec):
    study, task = read_study(BUNDLED_STUDY), built_in_tasks()["review_satisfaction"]
    edited = spec(task=task.model_copy(update={"instructions": "Be strict."}))
    plan = Plan(edited, study)
    assert plan.conditions[0].variant.startswith("review_satisfaction ")
    assert plan.calls(edited.judges[0]) == 4


def test_a_sample_is_seeded_and_spread_over_gold(spec):
    study = read_study(BUNDLED_STUDY)
    first, again, other = (
        Plan(spec(sample=10, seed=seed), study).items.index for seed in (1, 1, 2)
    )
    gold = np.sort(study.gold_for(None).means[study.items.index.get_indexer(first)])
    assert list(first) == list(again) != list(other)
    assert np.abs(gold - np.arange(5, 100, 10)).max() <= 5


def test_free_generation_keeps_answers_and_does_not_depend_on_the_batch(judge, spec, chat_model):
    run = spec(method="generate", sample=2, runs=2, max_new_tokens=6, temperatures=[1.0])
    study = judge(run, chat_model)
    assert study.decisions["answer"].nunique() > 1
    assert (study.decisions["score"].isna() == study.decisions["reason"].notna()).all()

    form = Plan(run, study).arms[0].form
    short, long = (Request(form.prompt({"review": "Bad. " * n}), 1.0, 0.9, 6, 7) for n in (1, 9))
    assert chat_model.generate([short, long])[0] == chat_model.generate([short])[0]


def test_pairwise_verdicts_are_asked_in_both_orders_and_stored_for_the_same_response(
    judge, spec, file, chat_model
):
    items = file("item,request,first,second\nx,Add 2 and 2.,4,Fish\ny,Add 2 and 2.,Fish,4\n")
    study = judge(spec(items=items, task="pairwise_preference"), chat_model)

    assert [condition.settings for condition in study.conditions] == [
        {"order": "ab"},
        {"order": "ba"},
    ]
    plain, swapped = (study.probabilities_of(c) for c in study.conditions)
    x, y = (list(plain.items).index(item) for item in "xy")
    assert swapped.logprobs[x] == pytest.approx(plain.logprobs[y][::-1], abs=1e-3)


def test_a_long_item_is_unscored_or_shortened_and_never_loses_the_question(
    judge, spec, file, chat_model, monkeypatch
):
    monkeypatch.setattr(chat_model.config, "max_position_embeddings", 120)
    text = "Fine soup. " * 100
    items = file(f"item,review\nlong,{text}\nshort,Fine.\n")

    skipped = judge(spec(items=items), chat_model)
    shortening = spec(items=items, too_long="shorten")
    shortened = judge(shortening, chat_model, "other")

    assert audit(skipped).conditions[0].reasons == {Failure.TOO_LONG: 3}
    assert "For 3 decisions, the item was shortened to fit the model." in audit(shortened).warnings
    prompt, _ = fit_prompt(
        Plan(shortening, shortened).arms[0].form, {"review": text}, shortening, chat_model
    )
    assert prompt.text.endswith("from 1 to 5.")
    assert 100 < len(chat_model.tokens.encode(prompt)) <= 120


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"task": "poetry"}, '"poetry" is not one of review_satisfaction'),
        ({"task": "similarity"}, 'needs "first".*review, category, length'),
        ({"scales": ["0..1"]}, "has no levels"),
        ({"scales": ["1-100"], "levels": "letters"}, "26 letters"),
        ({"temperature": 1}, '"temperature" is not a known key'),
        ({"format": 99}, "Upgrade judgeviz"),
        ({"judges": [{"model": "m", "server": "far"}]}, r"add \[servers.far\]"),
    ],
)
def test_a_spec_that_cannot_run_says_why(judge, spec, changes, message):
    with pytest.raises(InputError, match=message):
        judge(spec(**changes))


def test_a_missing_model_and_a_missing_extra_name_their_remedies(
    judge, spec, tmp_path, monkeypatch
):
    with pytest.raises(InputError, match="Check that it is a folder or a Hugging Face name"):
        judge(spec(judges=[str(tmp_path / "no" / "model")]))
    monkeypatch.setattr(connect, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="`local` extra"):
        judge(spec())


def test_a_worked_example_shows_its_gold_on_each_range_and_is_not_judged(
    judge, spec, file, even_judge
):
    example = {"item": "a", "fields": {"review": "So {high}!"}, "position": 0.9}
    task = {"name": "own", "item": "Text: {review}", "question": "{range}?", "examples": [example]}
    items = file("item,review\na,So {high}!\nb,Dull.\n")
    study = judge(spec(items=items, task=task, scales=["1-5", "low,high"]), even_judge)

    assert set(study.decisions["item"]) == {"b"}
    assert [text.splitlines()[1:3] for text in even_judge.read] == [
        ["Text: So {high}!", f"Answer: {gold}"] for gold in ("5", "high")
    ]
    assert "So " not in study.conditions[0].provenance.prompt
