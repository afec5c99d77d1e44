"""Exports of tracing and labelling tools, where people's ratings may be among the scores."""

import pandas as pd
import pytest

from judgeviz import UnsureError, read_study
from tests.support.exports import SAMPLES, brief, lines, scores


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
