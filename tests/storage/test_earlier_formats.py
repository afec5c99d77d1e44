"""What a release stored opens whole. tests/data/README.md says which release wrote each file."""

import json
import shutil

import pandas as pd
import pytest

from judgeviz import InputError, apply_recipe, read_study, save_study
from judgeviz.judges.jobs.job import Job
from judgeviz.judges.jobs.queue import jobs_in
from judgeviz.judges.plan import plan_run
from judgeviz.judges.spec import RunSpec
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.judges.training.spec import TrainSpec
from judgeviz.judges.training.training_set import training_set_of
from judgeviz.storage.store import StudyFolder
from judgeviz.storage.workspace import Workspace
from tests.support.studies import FORMAT_2, FORMAT_3, contents


def test_a_study_of_format_1_opens_whole():
    found = contents(read_study(FORMAT_2.with_name("format_1")))
    condition = "small_1-3_b813afef01"
    assert found["items"] == [["a", "Too cold"], ["b", "Lovely"]]
    assert found["decisions"] == [
        [condition, "a", "1", 1, None, "Score: 1", None, None],
        [condition, "a", "2", 2, None, "Score: 2", None, None],
        [condition, "b", "1", 3, None, "Score: 3", None, None],
        [condition, "b", "2", None, "the cell is empty", "No idea", None, None],
    ]
    assert found["gold"] == [["", "a", "gold", 1], ["", "b", "gold", 3]]
    assert found["probabilities"] == {condition: {"a": [-0.1, -2.5, -5], "b": [-4, -1.5, -0.3]}}
    assert (found["gold_scales"], len(found["warnings"])) == ({"": "1-3"}, 2)


def check_whole(study):
    expected, found = json.loads((FORMAT_2 / "expected.json").read_text()), contents(study)
    for key, made in expected["conditions"].items():
        expected["conditions"][key] = {
            name: value for name, value in made.items() if value is not None
        }
    assert {key: found[key] for key in expected} == expected
    shape, ranking = study.review.pins
    assert (shape.title, shape.note, ranking.page) == ("Shape", "Too high.", "overview")
    assert (shape.page, shape.settings) == ("distributions", {"scale": ["1-5"]})
    assert shape.figure["data"] == [{"type": "bar", "y": [1, 2]}]
    (decided,) = study.review.conclusions
    assert (decided.text, decided.chosen, decided.author) == ("Map it first.", "generous", "QA")


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FORMAT_2, tmp_path / "old")


@pytest.mark.parametrize("name", ["study", "study.judgeviz"])
def test_a_study_of_format_2_opens_whole_with_its_review_and_is_whole_once_written(old, name):
    before = {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
    check_whole(study := read_study(old / name))
    assert {path: path.read_bytes() for path in old.rglob("*") if path.is_file()} == before

    save_study(study, old / name)
    check_whole(read_study(old / name))


def test_the_first_pin_migrates_a_folder_and_an_earlier_read_can_still_be_saved(old):
    folder = StudyFolder(old / "study")
    rated = read_study(folder.path, gold=pd.DataFrame({"item": ["r23"], "gold": [5]}))
    folder.change_review(lambda review: review)
    assert (folder.manifest().format, (folder.path / "review.json").exists()) == (4, False)
    check_whole(folder.read())

    save_study(rated, folder.path)
    (matched,) = (note for note in folder.read().warnings if "matched gold" in note)
    assert matched.startswith("23 items matched gold; 1 judged")


@pytest.mark.parametrize("name", ["study", "study.judgeviz"])
def test_a_study_of_format_3_opens_whole_and_is_whole_once_written(tmp_path, name):
    path = shutil.copytree(FORMAT_3, tmp_path / "old") / name
    expected = json.loads((FORMAT_3 / "expected.json").read_text())
    for _ in range(2):
        study = read_study(path)
        stored = contents(study.described(gold=study.gold.drop(columns="settlement")))
        assert {key: stored[key] for key in expected.keys() & stored} == {
            key: expected[key] for key in expected.keys() & stored
        }
        gold = study.gold_for(None)
        assert pd.Series(gold.means).equals(pd.Series(expected["gold_means"], dtype=float))
        assert (gold.means[study.items.index.get_loc("r10")], gold.averaged) == (1, False)
        assert study.earlier_gold["note"].tolist() == ["Short."]
        assert study.declared_criteria[""].rubric == "How satisfied is the writer?"
        assert [pin.note for pin in study.review.pins] == ["Too low."]
        assert study.review.conclusions[0].recipe == (FORMAT_3 / "recipe.json").read_text()
        (batch,) = study.batches
        assert {*study.decisions["batch"], *study.gold["batch"]} == {batch.id}
        save_study(study, path)


def test_what_format_3_said_only_in_words_is_a_fact_and_its_guesses_are_still_guesses():
    assert read_study(FORMAT_3 / "averaged.judgeviz").described(notices=()).gold_for(None).averaged
    wider = read_study(FORMAT_3 / "study", gold=pd.DataFrame({"item": ["r58"], "expert": [6]}))
    assert (str(wider.conditions[0].scale), str(wider.gold_scales[""])) == ("1-6", "1-6")


def test_a_recipe_and_a_run_spec_of_that_release_do_what_they_did():
    scores = apply_recipe(FORMAT_3 / "recipe.json", read_study(FORMAT_3 / "scores.csv"))
    applied = pd.read_csv(FORMAT_3 / "applied.csv")["score"]
    assert scores["score"].tolist() == pytest.approx(applied.tolist(), nan_ok=True)
    plan = plan_run(RunSpec.read(FORMAT_3 / "run.toml"), read_study(FORMAT_3 / "study"))
    planned = json.loads((FORMAT_3 / "expected.json").read_text())["planned"]
    assert sorted(condition.id for condition in plan.conditions) == planned


def test_a_recipe_of_format_1_gives_the_scores_that_it_gave():
    scores = apply_recipe(FORMAT_2 / "recipe.json", read_study(FORMAT_2 / "scores.csv"))
    assert scores["score"].tolist() == pd.read_csv(FORMAT_2 / "applied.csv")["score"].tolist()


def test_specs_and_job_orders_find_their_work_done():
    study, spec, job = (
        read_study(FORMAT_2 / "study"),
        RunSpec.read(FORMAT_2 / "run.toml"),
        Job(FORMAT_2 / "job"),
    )
    for asked in (spec, job.order.spec):
        plan = plan_run(asked, study)
        assert {c.id for c in plan.conditions} == set(job.order.conditions)
        assert (len(plan.conditions), plan.calls(asked.judges[0])) == (4, 0)


def test_an_adapters_record_matches_what_its_spec_would_train():
    spec, record = (
        TrainSpec.read(FORMAT_2 / "training.toml"),
        TrainingRecord.of(FORMAT_2 / "adapter"),
    )
    planned = training_set_of(spec, read_study(spec.items))
    assert (record.lesson, record.seen) == (planned.digest, planned.seen)
    assert record.provenance.base_judge == "flan-t5-small"


def test_a_job_order_of_format_1_opens(old):
    order = json.loads((old / "job" / "order.json").read_text())
    spec = {key: value for key, value in order["spec"].items() if key not in ("experiment", "only")}
    earliest = {"format": 1, "study": "study", "spec": spec | {"format": 1}, "conditions": []}
    (old / "job" / "order.json").write_text(json.dumps(earliest))
    assert (Job(old / "job").order.spec.scales, Job(old / "job").state().done) == (
        ["1-5", "1-10"],
        24,
    )


@pytest.mark.parametrize(
    ("file", "read"),
    [
        ("study/manifest.json", lambda old: read_study(old / "study")),
        ("study/review.json", lambda old: read_study(old / "study")),
        ("job/order.json", lambda old: Job(old / "job").order),
        ("adapter/training.json", lambda old: TrainingRecord.of(old / "adapter")),
    ],
)
@pytest.mark.parametrize(
    ("change", "cause"), [({"format": 99}, "Upgrade judgeviz"), (None, "damaged")]
)
def test_a_later_format_or_a_damaged_file_is_refused(old, file, read, change, cause):
    values = json.loads((old / file).read_text())
    (old / file).write_text(json.dumps(values | change) if change else "{")
    with pytest.raises(InputError, match=cause):
        read(old)


@pytest.mark.parametrize(
    "change",
    [
        {"parts": {"items": ["../scores.csv"]}},
        {"conditions": {}},
        {"gold_scales": {}},
        {"parts": 3},
    ],
)
def test_an_earlier_manifest_that_cannot_be_trusted_is_refused(old, change):
    manifest = old / "study" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=r"damaged|no condition|no scale"):
        read_study(old / "study")


def test_a_review_that_cannot_be_read_is_never_written_over(old):
    (review := old / "study" / "review.json").write_bytes(b"[" * 100_000)
    with pytest.raises(InputError, match=r"review\.json"):
        StudyFolder(old / "study").change_review(lambda review: review)
    assert review.read_bytes() == b"[" * 100_000


def test_a_job_that_cannot_be_read_holds_up_no_other(tmp_path):
    workspace, refused = Workspace(), []
    for name in "12":
        shutil.copytree(FORMAT_2 / "job", workspace.folder / "jobs" / name)
    (workspace.folder / "jobs" / "2" / "order.json").write_text('{"format": 99}')
    assert [job.folder.name for job in jobs_in(workspace, refused.append)] == ["1"]
    assert "Upgrade judgeviz" in refused[0]


def test_a_job_order_of_format_3_asks_for_the_same_conditions():
    job = Job(FORMAT_3 / "job")
    plan = plan_run(job.order.spec, read_study(FORMAT_3 / "study"))
    assert (job.order.format, job.order.check, job.state().status) == (3, None, "cancelled")
    assert [condition.id for condition in plan.conditions] == job.order.conditions
