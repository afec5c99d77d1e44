"""The public API, as a notebook meets it."""

import doctest
import inspect
import typing

import pandas as pd
import pytest

import judgeviz
from judgeviz.resources import BUNDLED_STUDY

FUNCTIONS = [
    member
    for package in (judgeviz, judgeviz.charts)
    for name in package.__all__
    if inspect.isfunction(member := getattr(package, name))
]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_public_function_names_its_parameters_and_its_example_runs(
    function, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    listed = (
        inspect.getdoc(function).partition("Parameters\n----------\n")[2].partition("Examples")[0]
    )
    named = {
        name.strip(" *")
        for line in listed.splitlines()
        if line[:1].strip()
        for name in line.split(",")
    }
    assert named == set(inspect.signature(function).parameters)

    (example,) = doctest.DocTestFinder().find(function, globs={})
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 1) == (0, True)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_the_types_that_it_returns_are_exported(function):
    returned = typing.get_type_hints(function)["return"]
    for kind in set(typing.get_args(returned) or [returned]) - {...}:
        assert (
            not kind.__module__.startswith("judgeviz") or getattr(judgeviz, kind.__name__) is kind
        )


def test_results_print_as_summaries_and_as_tables_that_keep_text_as_text():
    audit = judgeviz.audit(judgeviz.read_study(BUNDLED_STUDY))
    assert "Use SmolLM2-1.7B-Instruct" in repr(audit)
    for result in (audit, audit.verdicts, audit.conditions[0], judgeviz.diagnose(audit.study)):
        assert len(repr(result)) < 2500

    table = pd.DataFrame({"judge": "<i>", "score": [2, 3, 4, 5] * 10, "gold": [1, 2, 3, 4] * 10})
    study = judgeviz.read_study(table, scale="1-5")
    for result in (judgeviz.audit(study), judgeviz.tune(study, metric="mae")[0]):
        assert ("<table" in result._repr_html_(), "&lt;i&gt;" in result._repr_html_()) == (
            True,
            True,
        )
        assert "<i>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("scale", "scores"),
    [
        (judgeviz.Scale.parse("0-9"), [1, 2]),
        (judgeviz.Scale.of_labels(["no, never", "yes"]), ["yes", "no, never"]),
        (judgeviz.Scale.parse("cat,dog", nominal=True), ["dog", "cat"]),
    ],
)
def test_a_scale_can_be_given_as_a_scale(scale, scores):
    study = judgeviz.read_study(
        pd.DataFrame({"score": scores, "gold": scores}), scale=scale, gold_scale=scale
    )
    assert study.conditions[0].scale == study.gold_for(None).scale == scale
    assert study.decisions["score"].notna().all()


@pytest.mark.parametrize("options", [{"scale": (1, 5)}, {"gold": [1, 2]}])
def test_an_argument_of_the_wrong_kind_is_bad_input(options):
    with pytest.raises(judgeviz.InputError, match="is not a"):
        judgeviz.read_study(pd.DataFrame({"score": [1, 2]}), **options)


def test_the_charts_draw_the_studys_own_figures():
    study = judgeviz.read_study(
        pd.DataFrame({"score": [4, 4, 5, 4], "gold": [1, 3, 5, 4]}), scale="1-5"
    )
    audit = judgeviz.audit(study)
    spearman = audit.conditions[0].metrics["spearman"].value
    assert judgeviz.charts.ranking_chart(audit).data[-2].x == (spearman,)
    assert judgeviz.charts.grid_chart(audit, ["top_share"]).data[1].text == ("75%",)
    with pytest.raises(judgeviz.InputError, match="metrics from"):
        judgeviz.charts.grid_chart(audit, ["beauty"])
