"""Expected values are what each tool was scripted to score, or are counted from its own records."""

import json

import numpy as np
import pytest

from judgeviz import InputError, audit, read_study
from judgeviz.ingest.tables import parse_table, read_table
from tests.support.cases import case
from tests.support.exports import FAILED, SAMPLES, brief, lines, scores


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json.gz"])
def test_inspect_epochs_are_items_of_one_group_and_the_grader_is_the_judge(name):
    study = read_study(SAMPLES / name)
    assert scores(study) == {
        ("mockllm/grader", "model_graded_qa", "I,P,C"): ["C", "C", "P", "I", "I", FAILED],
        ("rubric", "rubric: clarity", "1-5"): ["2", "3", "3", "4", "4", "5"],
        ("rubric", "rubric: depth", "1-5"): ["1", "1", "2", "2", "3", "3"],
    }
    assert study.items["metadata.topic"].tolist() == ["maths"] * 2 + ["maps"] * 2 + ["maths"] * 2
    assert study.items["group"].tolist() == list("112233")
    assert not any(found.metrics["self_alpha"].defined for found in audit(study).conditions)
    assert study.decisions["reasoning"].notna().any()


def test_gold_for_an_export_needs_only_the_part_of_the_id_that_changes(file):
    gold = file(
        "id,epoch,criterion,gold\n1,1,model_graded_qa,C\n3,2,model_graded_qa,P\n", "gold.csv"
    )
    rated = read_study(SAMPLES / "inspect.eval", gold=gold).gold_for("model_graded_qa")
    assert (rated.item.tolist(), rated.value.tolist()) == ([0, 5], [2, 1])


def test_a_declared_scale_holds_for_the_criteria_that_it_fits():
    study = read_study(SAMPLES / "inspect.eval", scale="0-10")
    assert [str(condition.scale) for condition in study.conditions] == ["I,P,C", "0-10", "0-10"]


@pytest.mark.parametrize("name", ["promptfoo.json.gz", "promptfoo.jsonl.gz"])
def test_promptfoo_repeats_are_items_and_a_failed_grader_is_no_zero(name):
    study = read_study(SAMPLES / name)
    assert (len(study.items), study.items["group"].nunique()) == (6, 3)
    assert scores(study) == {
        ("file://grader.js", "Correctness", "0..1"): ["0.9", "0.9", "0.4", "0.4", FAILED, FAILED],
        ("contains", "contains", "0-1"): ["0", "0", "1", "1", "0", "0"],
        ("file://grader.js", "Correctness (pass)", "fail,pass"): [
            *("pass", "pass", "fail", "fail"),
            *(FAILED, FAILED),
        ],
    }


def test_deepeval_metrics_are_criteria(file):
    run = json.loads((SAMPLES / "deepeval.json").read_text("utf-8"))
    latest = file(json.dumps({"testRunData": run}), ".latest_test_run.json")
    for path in (SAMPLES / "deepeval.json", latest):
        assert scores(read_study(path)) == {
            ("scripted-judge", "Correctness [GEval]", "0..1"): ["0.9", "0.4", FAILED],
            ("scripted-judge", "Brevity [GEval]", "0..1"): ["0.8", "0.3", FAILED],
        }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"eval": {"task": "t", "model": "m"}}', "an Inspect log, and has no scores"),
        ('{"eval": {"task": "t", "model": "m"}, "samples": [{}]}', "Inspect, but a record lacks"),
        ('{"testCases": [3], "metricsScores": []}', "DeepEval, but a record holds a value"),
    ],
)
def test_an_export_that_departs_from_its_schema_is_explained(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_published_inspect_logs_of_two_models_share_a_grader(public_data):
    folder = public_data / "exports" / "inspect"
    study = read_study(folder / "vitals_gpt4o.json")
    accuracy = study.decisions["score"].mean() / 2
    assert accuracy == pytest.approx(0.480769, abs=1e-6)  # The log's own summary.
    assert len(read_study(*folder.glob("vitals_*.json")).items) == 2 * 26
    assert scores(read_study(folder / "two_epochs_match.eval")) == {
        ("match", "match", "I,C"): ["I", "C", "C", "C"]
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "ragas_to_pandas.csv",
            {
                "is_polite": "1 0 1 1",
                "domain_specific_rubrics": "5 1 - 4",
                "clarity": "9 6 3 8",
                "factual_correctness(mode=f1)": "1 0 0.5 1",
                "faithfulness": "1 0 0.5 0.5",
            },
        ),
        (
            "mlflow_eval_results_table.json",
            {"helpfulness": "5 1 - 4", "answer_correctness": "5 1 4 -"},
        ),
        (
            "langsmith_to_pandas.csv",
            {
                "helpfulness": "5 4 1 2 3 - 4 -",
                "correct": "True True False False True True True -",
                "tone": "plain plain plain plain unsure unsure plain -",
            },
        ),
        ("phoenix_llm_classify.csv", {None: "correct incorrect - -"}),
        ("phoenix_run_evals.csv", {None: "factual hallucinated - -"}),
        ("phoenix_evaluate_dataframe.csv", {"helpfulness": "5 1 - 4", "hallucination": "0 1 0 0"}),
        ("phoenix_span_annotations.csv", {"helpfulness": "5 1 4", "hallucination": "0 1 0 0"}),
        ("phoenix_experiment.csv", {"helpfulness": "5 5 1 1 - - 4 4"}),
        ("phoenix_experiment.json", {"helpfulness": "5 5 1 1 - - 4 4"}),
        ("alpaca_eval_annotations_weighted.json", {None: "1.9 1.2 - 1.5"}),
        ("alpaca_eval_cache.json", {None: "2 1 - 1.5"}),
        ("anthropic_batch_results.jsonl", {None: "5 - - 1 - - 3 - - 4"}),
        ("deepeval_pytest_loop.json", {"Helpfulness [GEval]": "0.9 0.1 0.7"}),
    ],
)
def test_a_tools_own_file_gives_the_scores_that_it_was_scripted_to(name, expected):
    study = read_study(SAMPLES / name)
    assert brief(study) == expected
    assert {found.runs for found in audit(study).conditions} == {1}


def test_a_repeat_under_pytest_is_a_run_since_the_output_is_the_same():
    (found,) = audit(read_study(SAMPLES / "deepeval_pytest_loop_repeat2.json")).conditions
    assert (found.items, found.runs) == (3, 2)


def test_a_column_of_the_users_own_in_an_export_still_takes_its_role(read):
    study = read(
        "user_input,response,faithfulness,human_faithfulness\nWhy?,So.,0.5,1\nHow?,Thus.,0,0\n"
    )
    assert (study.criteria, study.gold_for("faithfulness").means.tolist()) == (
        ("faithfulness",),
        [1, 0],
    )


def test_promptfoo_gives_the_score_and_the_graders_own_pass():
    said = brief(read_study(case("40")))
    assert np.mean([*map(float, said["Is polite"].split())]) == pytest.approx(0.7833, abs=1e-4)
    assert sorted(said["Is polite (pass)"].split()) == ["fail"] * 4 + ["pass"] * 8


def test_promptfoo_rubrics_are_known_by_their_text_in_any_order():
    said = {name: set(given.split()) for name, given in brief(read_study(case("41"))).items()}
    assert said == {"Is polite": {"1"}, "Cites a source": {"0"}}


def promptfoo_result(test, rubric, score, reason="Fine."):
    assertion = {"type": "llm-rubric", "value": rubric}
    part = {"pass": score == 1, "score": score, "reason": reason, "assertion": assertion}
    return {
        "provider": {"id": "p"},
        "prompt": {"label": "short"},
        "promptIdx": 0,
        "testIdx": test,
        "vars": {"id": f"q{test}"},
        "testCase": {"assert": [assertion]},
        "gradingResult": {"componentResults": [part]},
    }


def test_promptfoo_rubrics_of_one_test_each_are_one_criterion_and_a_failure_is_no_zero(read):
    results = [
        promptfoo_result(1, "Names Oslo", 1),
        promptfoo_result(2, "Names Bern", 0, "No output is in French."),
        promptfoo_result(3, "Names Rome", 0, "Could not extract JSON from llm-rubric response"),
        promptfoo_result(4, "Names Riga", 0, "API error: 429 Too Many Requests"),
    ]
    assert brief(read(lines(*results))) == {"llm-rubric": "1 0 - -"}


def test_a_score_that_was_edited_by_hand_is_not_the_judges(read):
    by_hand = {"value": "C", "provenance": {"author": "kim"}}
    given = [
        {"qa": {"value": "C", "history": [{"value": "I"}, by_hand]}},
        {"qa": {"value": "C"}, "checked": {"value": "C", "history": [by_hand]}},
        {"qa": {"value": "I", "explanation": "Grade not found in model output: Hm."}},
    ]
    samples = [{"id": n, "epoch": 1, "scores": scored} for n, scored in enumerate(given)]
    study = read(json.dumps({"eval": {"task": "t", "model": "m"}, "samples": samples}))
    assert (brief(study), len(study.gold)) == ({"qa": "I C -"}, 0)
    assert study.items["edited.qa"].iloc[0] == "C"


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("langfuse.json", "2026-01-05"),
        ("mlflow_search_traces.json", "2026-12-29"),
        ("mlflow_genai_result_df.csv", "2026-12-29"),
        ("braintrust_events.jsonl", "2026-12-29"),
        ("phoenix_span_annotations.csv", "2026-12-29"),
        ("phoenix_experiment.csv", "2026-12-29"),
        ("phoenix_experiment.json", "2026-12-29"),
    ],
)
def test_an_export_keeps_its_times(name, day):
    assert set(read_study(SAMPLES / name).decisions["time"].dt.strftime("%F")) == {day}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("phoenix_evaluate_dataframe.csv", {"helpfulness": False, "hallucination": True}),
        ("phoenix_span_annotations.csv", {"helpfulness": False, "hallucination": True}),
        (
            "azure_evaluate.json",
            {"relevance": False, "coherence": False, "f1_score": False, "rudeness": True},
        ),
    ],
)
def test_an_export_says_which_end_is_good(name, expected):
    assert read_table(SAMPLES / name).export.lower_is_better == expected


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        ([(0.0, True), (0.8, False)], {"Toxicity": True}),
        ([(1.0, True), (0.5, True)], {"Toxicity": False}),
        ([(0.5, True)], {}),
    ],
)
def test_deepevals_direction_follows_from_what_passed_its_threshold(outcomes, expected):
    metrics = [
        {"name": "Toxicity", "score": score, "threshold": 0.5, "success": success}
        for score, success in outcomes
    ]
    cases = [{"name": f"q{n}", "metricsData": [metric]} for n, metric in enumerate(metrics)]
    content = json.dumps({"testCases": cases, "metricsScores": []}).encode()
    assert parse_table(content, "run.json").export.lower_is_better == expected


def test_azure_metrics_are_criteria_once_each_and_the_users_ratings_gold():
    study = read_study(SAMPLES / "azure_evaluate.json")
    said = brief(study)
    assert list(said) == ["relevance", "coherence", "f1_score", "rudeness"]
    assert (said["relevance"], said["rudeness"]) == ("5 1 - 4", "0 6 0 0")
    assert study.gold_for("relevance").means.tolist() == [5, 2, 3, 4]
    assert list(study.items.index) == ["q1", "q2", "q3", "q4"]


def test_azures_earlier_names_are_read_once_and_on_the_evaluators_scale(read):
    rows = [
        {"inputs.query": query, "outputs.f.gpt_fluency": score}
        | dict.fromkeys(["outputs.r.relevance", "outputs.r.gpt_relevance"], score)
        for query, score in (("Why?", 1), ("How?", 3))
    ]
    study = read(json.dumps({"rows": rows, "metrics": {}, "studio_url": None}))
    assert {c.criterion: str(c.scale) for c in study.conditions} == {
        "fluency": "1-5",
        "relevance": "1-5",
    }


@pytest.mark.parametrize("score", [0, 1])
def test_a_strict_deepeval_metric_is_good_at_the_score_that_passes(score):
    metric = {"name": "Bias", "score": score, "threshold": score, "success": True}
    cases = [{"name": "q", "metricsData": [metric | {"strictMode": True}]}]
    content = json.dumps({"testCases": cases, "metricsScores": []}).encode()
    assert parse_table(content, "run.json").export.lower_is_better == {"Bias": score == 0}


def test_azures_safety_evaluators_are_good_where_they_find_nothing():
    row = {"inputs.query": "Why?", "outputs.x.xpia_label": False}
    row |= {"outputs.s.violence": "Very low", "outputs.s.violence_score": 0}
    export = parse_table(json.dumps({"rows": [row]}).encode(), "result.json").export
    assert export.lower_is_better == {"violence": True, "xpia_label": True}
