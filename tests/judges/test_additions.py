"""A second run into a study that has answered part of it."""

import pandas as pd
import pytest

from judgeviz import InputError, read_study, save_study
from judgeviz.judges.engine import SHORTENED
from judgeviz.judges.jobs.job import Job
from judgeviz.judges.jobs.queue import submit
from judgeviz.judges.plan import Plan
from judgeviz.judges.run import started
from judgeviz.resources import BUNDLED_STUDY
from judgeviz.storage.store import StudyFolder
from judgeviz.storage.workspace import Workspace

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
    with started(order.spec, workspace.study(key).path) as going:
        going.judge(connect=lambda *_: even_judge)

    study = workspace.study(key).read()
    assert set(order.conditions) == {c.id for c in study.conditions if c.variant}
    assert Plan(asked, study).calls(asked.judges[0]) == 0


def test_gold_saved_during_a_run_costs_no_decision(spec, even_judge, tmp_path):
    folder, stale = tmp_path / "study", []

    def meddle(now):
        if now.done == 8:
            gold = pd.DataFrame(
                {
                    "item": read_study(folder).decisions["item"].unique()[:5],
                    "rater": "b",
                    "gold": 50,
                }
            )
            stale.append(read_study(folder, gold=gold))
        if now.done == 32:
            save_study(stale[0], folder)

    with started(spec(sample=40), folder) as going:
        going.judge(meddle, lambda *_: even_judge)
    study = read_study(folder)
    assert (len(study.decisions), len(study.gold), study.rows_read) == (120, 205, 120)


def test_a_refused_run_leaves_the_study_as_it_was(spec, judge, even_judge, file, tmp_path):
    judge(spec(), even_judge)
    folder, more = (
        StudyFolder(tmp_path / "study"),
        file("item,review,gold\nnew,Fine.,50\nold,Bad.,0\nx,Great.,100\n"),
    )
    before = folder.version()
    with folder.running():
        with pytest.raises(InputError, match="Another run is writing"):
            judge(spec(items=more), even_judge)
        with pytest.raises(InputError, match="Another run is writing"):
            save_study(read_study(file("score\n1\n2\n")), folder.path)
    with pytest.raises(InputError, match="The task needs"):
        judge(spec(items=more, task="similarity"), even_judge)
    assert folder.version() == before


def test_a_run_whose_study_is_deleted_stops_and_its_answers_are_in_the_trash(spec, even_judge):
    workspace = Workspace()
    key = workspace.save(read_study(BUNDLED_STUDY))
    with (
        started(spec(items=None, sample=12, scales=["1-7"]), workspace.study(key).path) as going,
        pytest.raises(InputError, match="has been deleted"),
    ):
        going.judge(lambda now: now.done and workspace.delete(key), lambda *_: even_judge)
    (trashed,) = workspace.trash.entries()
    assert len(read_study(trashed.path).decisions) == len(read_study(BUNDLED_STUDY).decisions) + 12
    assert workspace.names() == {}


def test_a_larger_sample_asks_only_for_the_difference_and_a_smaller_for_nothing(
    judge, spec, even_judge
):
    for sample, calls in ((30, 30), (40, 40), (25, 40)):
        judge(spec(sample=sample), even_judge)
        assert len(even_judge.read) == calls
