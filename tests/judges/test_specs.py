"""Specs and configs as people type them."""

from pathlib import Path

import pytest

import judgeviz
from judgeviz import InputError
from judgeviz.config import load_config
from judgeviz.judges.spec import RunSpec
from judgeviz.judges.training.record import TrainingRecord

QUESTION_ONLY = {"name": "own", "item": "", "question": "Rate {review} with {range}."}


@pytest.mark.parametrize(
    "changes",
    [
        {"temperatures": [0.3, 0.1 + 0.2]},
        {"experiment": {"kind": "sweep", "sizes": [3, 3]}},
        {"experiment": {"kind": "noise", "kinds": ["typos"] * 2, "rates": [0.5, 0.5]}},
        {"experiment": {"kind": "noise", "kinds": [], "harmless": ["case"] * 2}},
    ],
)
def test_a_repeated_setting_is_asked_once(judge, spec, even_judge, changes):
    decisions = judge(spec(**changes, sample=1), even_judge).decisions
    assert not decisions.duplicated(["condition", "item", "run"]).any()


def test_files_and_models_may_be_in_the_home_folder(file, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    spec = RunSpec.read(file('items = "~/a.csv"\ntask = "similarity"\njudges = ["~/m"]', "s.toml"))
    assert spec.items == tmp_path / "home" / "a.csv"
    assert Path(spec.judges[0].model) == tmp_path / "home" / "m"


def test_judges_from_python_may_be_a_tuple_and_paths(spec):
    judges = spec(judges=("org/first", Path("models/second"))).judges
    assert [judge.judge_name for judge in judges] == ["first", "second"]


def test_a_control_sees_an_item_that_the_task_puts_in_its_question(judge, spec, file, even_judge):
    items = file("item,review,topic\na,Cold soup.,food\nb,Hard bed.,hotel\n")
    order = {"kind": "order", "control": "topic"}
    judge(spec(items=items, task=QUESTION_ONLY, scales=["1-2"], experiment=order), even_judge)
    assert any("Cold soup.\n\nWhat is its topic?" in text for text in even_judge.read)


def test_a_sweep_sets_aside_the_tasks_own_scale(judge, spec, even_judge):
    sweep = {"kind": "sweep", "sizes": [2]}
    study = judge(spec(task=QUESTION_ONLY | {"scale": "0..1"}, experiment=sweep), even_judge)
    assert [str(condition.scale) for condition in study.conditions] == ["1-2"]


def test_a_name_too_long_for_a_folder_is_no_adapter():
    assert TrainingRecord.of("pasted text " * 30) is None


def test_a_pair_is_two_fields(spec):
    with pytest.raises(InputError, match="pair must name two"):
        spec(task=QUESTION_ONLY | {"pair": ["review", "review"]})


def test_a_missing_spec_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"absent\.toml cannot be read"):
        judgeviz.run(tmp_path / "absent.toml", tmp_path / "study")


@pytest.mark.parametrize("url", ["localhost:8000/v1", "http://localhost:8000v1", "http://"])
def test_a_mistyped_url_is_named_with_an_example(file, url):
    file(f'[servers.own]\nurl = "{url}"\n', "config.toml")
    with pytest.raises(InputError, match=r"servers\.own\.url., write it as in http://"):
        load_config()


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        (
            {"temperatures": [0, -1]},
            'entry 2 of "temperatures" should be greater than or equal to 0',
        ),
        ({"temperature": 1}, '"temperature" is not a known key'),
        ({"runs": "many"}, '"runs" should be a whole number.'),
        ({"judges": []}, '"judges" is empty'),
        (
            {"fields": {"reveiw": "text"}},
            '"fields" names "reveiw", and the task\'s fields are: review',
        ),
    ],
)
def test_a_fault_in_a_spec_is_a_sentence(spec, changes, sentence):
    with pytest.raises(InputError, match=sentence):
        spec(**changes)
