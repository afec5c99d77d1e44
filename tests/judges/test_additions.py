"""A second run into a study that has answered part of it."""

import pytest

from judgeviz import InputError
from judgeviz.judges.engine import judge_items
from judgeviz.judges.fitting import SHORTENED
from judgeviz.judges.jobs.job import Job
from judgeviz.judges.jobs.queue import submit
from judgeviz.judges.plan import Plan
from judgeviz.study.workspace import Workspace

PAIRS = "item,source,translation,again,anew\na,Il pleut.,It rains.,Rain falls.,It is raining.\n"


def noise(**settings):
    return {"kind": "noise", "kinds": [], "harmless": []} | settings


def test_a_new_temperature_keeps_the_notes_on_its_items(judge, spec, file, even_judge):
    even_judge.room = 300
    items = file(f"item,review\nlong,{'Fine soup. ' * 100}\nshort,Fine.\n")
    for temperature in (0.7, 0):
        asked = spec(items=items, too_long="shorten", temperatures=[temperature])
        decisions = judge(asked, even_judge).decisions

    assert len(even_judge.read) == 2
    assert decisions.loc[decisions["note"] == SHORTENED, "item"].tolist() == ["long"] * 6


def test_a_new_seed_shows_the_text_that_the_judge_read(judge, spec, file, even_judge):
    items, padded = file("item,review\na,Fine.\n"), noise(harmless=["padding"])
    for seed in (0, 1):
        study = judge(spec(items=items, experiment=padded, seed=seed), even_judge)

    (shown,) = study.decisions["shown"].dropna().unique()
    assert (len(study.conditions), len(even_judge.read)) == (4, 2)
    assert f"Review: {shown}\n" in even_judge.read[1]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (noise(harmless=["case"]), {"field": "source"}, 'noise on "translation". For "source"'),
        (noise(paraphrases="again"), {"paraphrases": "anew"}, 'paraphrases from "again"'),
    ],
)
def test_noise_on_other_text_does_not_pass_for_done(
    judge, spec, file, even_judge, first, second, message
):
    asked = {"items": file(PAIRS), "task": "translation_quality"}
    judge(spec(**asked, experiment=first), even_judge)
    with pytest.raises(InputError, match=message):
        judge(spec(**asked, experiment=first | second), even_judge)


def test_a_job_adds_the_conditions_that_it_names_and_its_spec_is_then_done(
    spec, read, even_judge, monkeypatch
):
    monkeypatch.setattr(Job, "start", lambda _: None)
    study, workspace = read('item,review,score\na,"1, 5, 9",3\nb,"2, 4",2\n'), Workspace()
    asked = spec(items=None, experiment=noise(kinds=["gaussian"], repetitions=1))
    key = workspace.save(study)

    order = submit(workspace, key, Plan(asked, study)).order
    judge_items(order.spec, workspace.path(key), connect=lambda *_: even_judge)

    study = workspace.open(key)
    assert set(order.conditions) == {c.id for c in study.conditions if c.variant}
    assert Plan(asked, study).calls(asked.judges[0]) == 0
