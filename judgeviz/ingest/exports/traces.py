"""Annotations on traces, as Phoenix, MLflow and Braintrust export them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from judgeviz.ingest.exports.annotations import annotation_reader, rating
from judgeviz.ingest.exports.common import JUDGE_FAILED, LOWER_IS_BETTER, having
from judgeviz.ingest.formats.records import Record
from judgeviz.structured import structured


def _phoenix(rows: list[Record]) -> Iterator[Record]:
    for row in rows:
        cell = {title.removeprefix("result.").removeprefix("context."): row[title] for title in row}
        metadata = _as_object(cell.get("metadata", "")) or {
            key: cell.get(f"metadata.{key}") for key in ("model", "direction")
        }
        rater = cell.get("identifier") or cell.get("user_id", "")
        score = cell.get("score") or cell.get("label")
        annotation = rating(cell["span_id"], rater, cell["annotation_name"], score)
        if cell["annotator_kind"] != "HUMAN":
            judge = metadata.get("model") or (score and cell["annotator_kind"])
            annotation |= {"judge": judge, "by_person": False}
        if cell.get("score"):  # A direction is that of the number, and not of the label.
            annotation["lower_is_better"] = LOWER_IS_BETTER.get(metadata.get("direction") or "")
        yield annotation | {"reasoning": cell.get("explanation"), "time": cell.get("created_at")}


def _phoenix_experiment(runs: list[Record]) -> Iterator[Record]:
    for run in runs:
        example = run["example_id"]
        item = {"item": f"{example}/{run['repetition_number']}", "group": example}
        for annotation in run["annotations"] or []:
            score = annotation["score"]
            direction = score is not None and (annotation.get("metadata") or {}).get("direction")
            yield item | {
                "judge": annotation["annotator_kind"],
                "criterion": annotation["name"],
                "score": annotation["label"] if score is None else score,
                "reasoning": annotation["explanation"],
                "failure": annotation["error"] and JUDGE_FAILED,
                "lower_is_better": LOWER_IS_BETTER.get(direction or ""),
                "time": annotation.get("start_time") or run.get("start_time"),
                "input": run["input"],
                "output": run["output"],
            }


def _mlflow(traces: list[Record]) -> Iterator[Record]:
    rows = [row for trace in traces for row in _mlflow_feedback(trace)]
    has_parts = any(row["item"] != row["group"] for row in rows)
    return (row if has_parts else row | {"group": None} for row in rows)


def _mlflow_feedback(trace: Record) -> Iterator[Record]:
    """A judge's score that a person overrode is marked as not valid, and is still the judge's."""
    listed = trace["assessments"]
    listed = (structured(listed) if isinstance(listed, str) else listed) or []
    feedback = [assessment for assessment in listed if assessment.get("feedback")]
    for assessment, part in zip(feedback, _parts_judged(feedback), strict=True):
        source, error = assessment["source"], assessment["feedback"].get("error")
        row = rating(
            "/".join([trace["trace_id"], *part]),
            source["source_id"],
            assessment["assessment_name"],
            assessment["feedback"].get("value"),
        )
        if source["source_type"] != "HUMAN":
            judge = None if error else source["source_id"]
            row |= {"judge": judge, "by_person": False, "failure": error and JUDGE_FAILED}
        elif assessment.get("valid") is False:
            continue
        yield row | {
            "group": trace["trace_id"],
            "reasoning": assessment.get("rationale"),
            "time": assessment.get("create_time") or trace.get("request_time"),
            "input": trace.get("request"),
            "output": trace.get("response"),
        }


def _parts_judged(feedback: list[Record]) -> Iterator[list[str]]:
    """What each feedback is about within its trace, if not the whole: one of several spans that
    are judged alike, or one chunk that a retriever returned."""
    spans: dict[str, set[str]] = {}
    for each in (each for each in feedback if each.get("span_id")):
        spans.setdefault(each["assessment_name"], set()).add(each["span_id"])
    chunks = Counter[tuple[object, ...]]()
    for each in feedback:
        name, span = each["assessment_name"], each.get("span_id")
        chunk = (each.get("metadata") or {}).get("chunk_index")
        of_a_chunk = name == "retrieval_relevance" and each["feedback"].get("value") in (
            "yes",
            "no",
        )
        if chunk is None and of_a_chunk:  # Earlier versions do not number them.
            chunk = chunks[key := (span, each["source"]["source_id"])]
            chunks[key] += 1
        part = [span] if span and len(spans[name]) > 1 else []
        yield part if chunk is None else [*part, f"chunk {chunk}"]


def _braintrust(events: list[Record]) -> Iterator[Record]:
    """A case is a root span, and its scores are on the scorers' spans under it."""
    spans = [span for event in events for span in event.get("events", [event])]
    roots = {span["root_span_id"]: span for span in spans if not span.get("span_parents")}
    cases: dict[str, int] = {}
    for span in spans:
        root, named = roots.get(span["root_span_id"], span), span.get("span_attributes") or {}
        case = cases.setdefault(repr(root.get("input")), len(cases) + 1)
        item = {"item": span["root_span_id"], "group": case}
        item |= {key: root.get(key) for key in ("input", "output", "expected")}
        failed = {named["name"]: None} if named.get("type") == "score" and span.get("error") else {}
        for criterion, score in (span.get("scores") or failed).items():
            yield item | {
                "criterion": criterion,
                "score": score,
                "reasoning": (span.get("metadata") or {}).get("rationale"),
                "failure": failed and JUDGE_FAILED,
                "time": span.get("created") or root.get("created"),
            }


def _is_a_span(record: Record) -> bool:
    """Or a page of them."""
    if isinstance(events := record.get("events"), list) and events and isinstance(events[0], dict):
        record = events[0]
    return {"span_id", "root_span_id", "span_parents"} <= record.keys()


def _as_object(cell: str) -> dict[str, Any]:
    return parsed if isinstance(parsed := structured(cell), dict) else {}


PHOENIX_SPANS = annotation_reader("Phoenix", having("annotation_name", "annotator_kind"), _phoenix)
PHOENIX_EXPERIMENT = annotation_reader(
    "Phoenix", having("repetition_number", "annotations"), _phoenix_experiment
)
MLFLOW = annotation_reader("MLflow", having("trace_id", "assessments"), _mlflow)
BRAINTRUST = annotation_reader("Braintrust", _is_a_span, _braintrust)
