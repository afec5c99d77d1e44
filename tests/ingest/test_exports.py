"""Expected values are what each tool was scripted to score, or are counted from its own records."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, UnsureError, audit, read_study
from judgeviz.ingest.tables import parse_table, read_table
from tests.support.cases import case

SAMPLES = Path(__file__).parents[1] / "data" / "exports"


def scores(study):
    """By judge, criterion and scale: each item's scores in order of run, or why it has none."""
    found = {}
    for condition in study.conditions:
        counted = found[condition.judge, condition.criterion, str(condition.scale)] = []
        for row in study.decisions_of(condition).sort_values(["item", "run"]).itertuples():
            counted.append(
                row.reason if np.isnan(row.score) else condition.scale.name_of(row.score)
            )
    return found


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


FAILED = "the judge failed to give a score"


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


def test_langfuse_annotations_are_gold():
    study = read_study(SAMPLES / "langfuse.json")
    assert scores(study) == {
        ("Langfuse evaluator", "helpfulness", "1-5"): ["4", "2"],
        ("API", "grounded", "0-1"): ["1", "0"],
        ("Langfuse evaluator", "tone", "curt,warm"): ["warm", "curt"],
    }
    assert study.gold_for("helpfulness").means.tolist() == [5, 1]
    assert not study.conditions[2].scale.ordered
    assert "langfuse.json: 1 texts and corrections were left out." in study.warnings


@pytest.mark.parametrize(
    "header",
    [
        "id,traceId,observationId,source,name,dataType,value,stringValue",
        "id,trace_id,observation_id,source,name,data_type,value,string_value",
    ],
)
def test_langfuse_categories_are_ordered_by_their_configured_values(read, header):
    rows = "1,t,o1,EVAL,tone,CATEGORICAL,2,good\n2,t,o2,EVAL,tone,CATEGORICAL,0,poor\n"
    study = read(f"{header}\n{rows}3,t,,ANNOTATION,other,NUMERIC,3,\n")
    assert scores(study) == {
        ("Langfuse evaluator", "tone", "poor,good"): ["good", "poor"],
        ("annotator", "other", "1-5"): ["3"],
    }


def test_fastchat_pairs_are_read_in_both_orders(read):
    pair = {"question_id": 1, "model_1": "x", "model_2": "y", "judge": ["gpt-4", "pair-v2"]}
    games = {"turn": 1, "g1_winner": "model_1", "g2_winner": "model_2"}
    study = read(lines(pair | games, pair | games | {"turn": 2, "g2_winner": "error"}))
    by_order = {c.settings["order"]: study.scores(c).value.tolist() for c in study.conditions}
    assert (by_order, str(study.conditions[0].scale)) == ({"ab": [0, 0], "ba": [2]}, "a,tie,b")


def batch_line(item, tokens, finish="stop"):
    """Each token is a text, or its alternatives' probabilities with the chosen one first."""
    tokens = [{token: 1} if isinstance(token, str) else token for token in tokens]
    listed = [
        [{"token": t, "logprob": math.log(p)} for t, p in choices.items()] for choices in tokens
    ]
    choice = {
        "message": {"content": "".join(token[0]["token"] for token in listed)},
        "logprobs": {"content": [token[0] | {"top_logprobs": token} for token in listed]},
        "finish_reason": finish,
    }
    body = {"model": "m", "choices": [choice]}
    return {"custom_id": item, "response": {"status_code": 200, "body": body}, "error": None}


def test_batch_probabilities_are_read_at_the_scores_own_position(read):
    reasoned = [{"4": 0.9, "3": 0.1}, " slips. Score:", {" 4": 0.5, "4": 0.2, " 2": 0.3}]
    study = read(
        lines(
            batch_line("a", reasoned),
            batch_line("b", [{"5": 0.6, "Five": 0.4}], "length"),
            batch_line("c", ["There", " are", " 2"], "length"),
            {"custom_id": "d", "response": None, "error": {"code": "batch_expired"}},
        ),
        scale="1-5",
    )
    expected = ["4", "5", "the answer was cut off", "the request failed"]
    assert scores(study) == {("m", None, "1-5"): expected}
    stored = np.exp(study.probabilities_of(study.conditions[0]).logprobs)
    assert stored == pytest.approx(np.array([[0, 0.3, 0, 0.7, 0], [0, 0, 0, 0, 0.6]]))


def test_batch_answers_may_be_words(read):
    given = ({"Yes": 0.7, " no": 0.2, "I": 0.1}, {"No": 0.6, "Yes": 0.4})
    study = read(lines(*(batch_line(i, [value]) for i, value in enumerate(given))), scale="no,yes")
    stored = np.exp(study.probabilities_of(study.conditions[0]).logprobs)
    assert stored == pytest.approx(np.array([[0.2, 0.7], [0.6, 0.4]]))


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


@pytest.mark.parametrize("name", ["alvarobartt", "dreamingpanda"])
def test_published_fastchat_judgments_keep_half_points_and_tell_new_answers_apart(
    public_data, name
):
    path = public_data / "exports" / "fastchat" / f"{name}_gpt-4_single.jsonl"
    study, records = read_study(path), pd.read_json(path, lines=True)
    expected = records["score"].replace(-1, np.nan)
    np.testing.assert_array_equal(study.decisions["score"], expected)
    assert len(study.items) == len(records.drop_duplicates(["question_id", "model", "user_prompt"]))
    assert ([c.judge for c in study.conditions], study.groups.max() + 1) == (["gpt-4"], 80)


def test_published_inspect_logs_of_two_models_share_a_grader(public_data):
    folder = public_data / "exports" / "inspect"
    study = read_study(folder / "vitals_gpt4o.json")
    accuracy = study.decisions["score"].mean() / 2
    assert accuracy == pytest.approx(0.480769, abs=1e-6)  # The log's own summary.
    assert len(read_study(*folder.glob("vitals_*.json")).items) == 2 * 26
    assert scores(read_study(folder / "two_epochs_match.eval")) == {
        ("match", "match", "I,C"): ["I", "C", "C", "C"]
    }


def test_published_batch_output_whose_score_is_not_the_first_token(public_data):
    folder = public_data / "exports" / "openai_batch"
    wrapped = read_study(folder / "v04_return_json_output.jsonl", scale="1-7")
    stored = wrapped.probabilities_of(wrapped.conditions[0])
    assert wrapped.decisions["score"].tolist() == (stored.logprobs.argmax(axis=1) + 1).tolist()
    assert stored.mass == pytest.approx([1, 1], abs=1e-3)

    # "4.00" takes three tokens, and the first one's alternatives say nothing of 4.50.
    decimals = read_study(folder / "v07_decimals_output.jsonl", scale="1-7")
    assert decimals.decisions["score"].tolist() == [4, 5]
    assert len(decimals.probabilities_of(decimals.conditions[0]).items) == 1


def test_qrels_need_no_mapping(file):
    judged = file("q1 0 d1 3\nq1 0 d2 0\nq2 0 d1 1\n", "my-judge.txt")
    study = read_study(judged, gold=file("q2\tQ0\td1\t2\nq1\tQ0\td1\t3\n", "people.qrels"))
    assert scores(study) == {("my-judge", None, "0-3"): ["3", "0", "1"]}
    assert study.gold_for(None).means[[0, 2]].tolist() == [3, 2]
    assert study.items["group"].to_dict() == {"q1/d1": "q1", "q1/d2": "q1", "q2/d1": "q2"}


def brief(study):
    """By criterion, with - for any unscored decision."""
    return {
        criterion: " ".join("-" if " " in score else score for score in found)
        for (_, criterion, _), found in scores(study).items()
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


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "mlflow_genai_result_df.csv",
            {"helpfulness": ["-", "1", "5"], "correctness": ["no", "yes", "yes"]},
        ),
        (
            "mlflow_search_traces.json",
            {"helpfulness": ["-", "1", "5"], "correctness": ["no", "yes", "yes"]},
        ),
        ("braintrust_events.jsonl", {"helpfulness": ["-", "-", "0", "1"]}),
        ("braintrust_fetch_trials.json", {"helpfulness": ["0", "0.25", "0.5", "0.5", "0.75", "1"]}),
    ],
)
def test_traces_with_random_ids_give_their_scores(name, expected):
    found = brief(read_study(SAMPLES / name))
    assert {criterion: sorted(said.split()) for criterion, said in found.items()} == expected


def test_peoples_annotations_among_a_tools_scores_are_gold():
    traces, spans = (
        read_study(SAMPLES / n)
        for n in ("mlflow_search_traces.json", "phoenix_span_annotations.csv")
    )
    assert sorted(traces.gold["score"]) == [2, 4]
    assert spans.gold_for("helpfulness").means[:2].tolist() == [4.5, 2]


def test_a_repeat_under_pytest_is_a_run_since_the_output_is_the_same():
    (found,) = audit(read_study(SAMPLES / "deepeval_pytest_loop_repeat2.json")).conditions
    assert (found.items, found.runs) == (3, 2)


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("label_studio.csv", "q1 q2 q3"),
        ("label_studio_snapshot.json", "q1 q2 q3"),
        ("label_studio_min.json", "1 2 3"),
        ("argilla_to_datasets.csv", "q1 q2 q3"),
        ("argilla_to_json.json", "q1 q2 q3"),
    ],
)
def test_a_labelling_tools_ratings_are_gold_less_those_that_were_cancelled(name, ids):
    judged = pd.DataFrame({"id": ids.split(), "score": [5, 1, 3]})
    with pytest.raises(UnsureError, match="Which did the judge score"):
        read_study(judged, gold=SAMPLES / name)
    study = read_study(judged, gold=SAMPLES / name, gold_criterion="helpfulness")
    assert study.gold_for(None).means.tolist() == [4.5, 1.5, 3]


def test_argillas_suggestions_are_a_judge_beside_its_responses():
    study = read_study(SAMPLES / "argilla_to_json.json")
    assert brief(study) == {"helpfulness": "5 2 4", "correct": "yes no yes"}
    assert study.gold_for("helpfulness").means[:3].tolist() == [4.5, 1.5, 3]
    assert len(study.gold_for("helpfulness").value) == 5
    assert any("left out 2 ratings: drafts, discarded" in note for note in study.warnings)


def test_arena_hard_turns_any_spelling_of_the_second_game_back(read):
    games = [
        [{"score": "A<B"}, {"score": "B<A"}],
        [{"score": "A>>B"}, {"score": "A<<B"}],
        [None, {"score": "B=A"}],
    ]
    study = read(
        lines(*({"uid": n, "model": "m", "judge": "j", "games": g} for n, g in enumerate(games)))
    )
    assert [study.decisions_of(c)["score"].fillna(-1).tolist() for c in study.conditions] == [
        [3, 0, -1],
        [3, 0, 2],
    ]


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


@pytest.mark.parametrize("numbered", [True, False])
def test_mlflows_feedback_on_each_chunk_is_an_item_of_its_traces_group(read, numbered):
    def feedback(name, value, chunk=None):
        return {
            "assessment_name": name,
            "span_id": "s1",
            "source": {"source_type": "LLM_JUDGE", "source_id": "j"},
            "feedback": {"value": value},
            "metadata": {"chunk_index": str(chunk)} if numbered and chunk is not None else {},
        }

    chunks = [feedback("retrieval_relevance", value, n) for n, value in enumerate(["yes", "no"])]
    listed = [feedback("retrieval_relevance/precision", 0.5), *chunks]
    study = read(lines(*({"trace_id": trace, "assessments": listed} for trace in ("t1", "t2"))))
    assert brief(study) == {
        "retrieval_relevance/precision": "0.5 0.5",
        "retrieval_relevance": "yes no yes no",
    }
    assert (study.decisions["run"].nunique(), study.items["group"].nunique()) == (1, 2)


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


def test_alternatives_that_are_another_tokens_give_no_probabilities():
    study = read_study(case("39"), scale="1-5")
    with_probabilities = set(study.probabilities_of(study.conditions[0]).items)
    assert study.decisions["score"].notna().all()
    assert set(study.items.index) - with_probabilities == set(study.items.index[::5])


def test_batch_answers_may_be_tool_calls_and_a_refusal_is_never_scored(read):
    call = {"type": "function", "function": {"name": "grade", "arguments": '{"score": 4}'}}
    text = [{"type": "message", "content": [{"type": "output_text", "text": "Score: 2\n\nBut"}]}]
    bodies = [
        {"choices": [{"message": {"content": None, "tool_calls": [call]}}]},
        {"choices": [{"message": {"content": None, "refusal": "I give no score of 5."}}]},
        {"choices": [{"message": {"content": "Score: 2\n"}, "finish_reason": "content_filter"}]},
        {"output": [{"type": "function_call", "arguments": '{"score": 3}'}]},
        {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]},
        {
            "output": text,
            "status": "incomplete",
            "incomplete_details": {"reason": "content_filter"},
        },
        {"output": [{"type": "reasoning"}], "status": "incomplete"},
    ]
    records = (
        {"custom_id": f"q{n}", "response": {"body": {"model": "m"} | body}}
        for n, body in enumerate(bodies)
    )
    refused = "the model refused"
    assert scores(read(lines(*records), scale="1-5")) == {
        ("m", None, "1-5"): ["4", refused, refused, "3", refused, refused, "the answer was cut off"]
    }


def test_an_anthropic_answer_that_did_not_end_by_itself_is_unscored(read):
    content = [{"type": "text", "text": "Score: 4\n\nThe"}]
    records = (
        {"custom_id": f"q{n}", "result": {"type": "succeeded", "message": message}}
        for n, reason in enumerate(["end_turn", "refusal", "model_context_window_exceeded"])
        for message in [{"model": "m", "content": content, "stop_reason": reason}]
    )
    assert brief(read(lines(*records), scale="1-5")) == {None: "4 - -"}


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
