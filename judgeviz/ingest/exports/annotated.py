"""Tools that list annotations, by people or by judges, each with the name of what it rates.

A reader yields a row for each. People's are gold, whether the file is given as scores or as gold.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import pandas as pd

from judgeviz.ingest.exports.common import JUDGE_FAILED, export_table
from judgeviz.ingest.formats.records import Record, cell_text, structured
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.lists import list_members

_LABEL_STUDIO_VALUES = ("rating", "number", "choices", "selected")
_LABEL_STUDIO_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_SIDES = {"left": "a", "right": "b"}
_MOST_CHOICES, _LONGEST_CHOICE = 12, 40


@dataclass(frozen=True)
class Annotations:
    """`wrote` sees the first record of a JSON file, or a table's first row."""

    TOOL: str
    wrote: Callable[[Record], bool]
    rows: Callable[[list[Record]], Iterable[Record]]

    def read(self, records: Iterable[Record], name: str) -> Table:
        rows = [row for row in self.rows(list(records)) if _is_a_score(row)]
        # A scorer that failed does not always say which model it would have called.
        judges = {
            row["criterion"]: row["judge"]
            for row in rows
            if row.get("judge") and not row.get("by_person")
        }
        rows = [
            row | {"judge": row.get("judge") or judges.get(row["criterion"], self.TOOL)}
            for row in rows
        ]
        reading = f"an export of {self.TOOL}: each name that was rated is a criterion."
        roles = {"item": ["item"], "response": ["output"], "prompt": ["input"], "group": ["group"]}
        return export_table(name, self.TOOL, reading, _without_remarks(rows), roles, repeats="runs")


def _is_a_score(row: Record) -> bool:
    return not isinstance(row["score"], list | dict)


def _without_remarks(rows: list[Record]) -> list[Record]:
    """A question may also ask for free text, or how sure the rater is."""
    texts: dict[str, list[str]] = {}
    for row in rows:
        if isinstance(row["score"], str) and not row["score"].replace(".", "").isdecimal():
            texts.setdefault(row["criterion"], []).append(row["score"])
    remarks = {
        name
        for name, said in texts.items()
        if len(set(said)) > _MOST_CHOICES
        or any(len(t) > _LONGEST_CHOICE or t.endswith(".") for t in said)
    }
    return [row for row in rows if row["criterion"] not in remarks | {"confidence"}]


def _rating(item: Any, rater: Any, criterion: str, score: Any) -> Record:
    return {
        "item": item,
        "judge": f"rater {rater}".strip() if not str(rater).startswith("rater") else rater,
        "criterion": criterion,
        "score": score,
        "by_person": True,
    }


def _label_studio(tasks: list[Record]) -> Iterator[Record]:
    for task in tasks:
        item, described = task["data"].get("id", task["id"]), {"data": task["data"]}
        for annotation in (a for a in task["annotations"] if not a.get("was_cancelled")):
            rater = annotation["completed_by"]
            rater = rater["id"] if isinstance(rater, dict) else rater
            for result in annotation["result"]:
                if (value := _chosen(result["value"])) is not None:
                    yield _rating(item, rater, result["from_name"], value) | described
        for guess in (p for p in task.get("predictions") or [] if isinstance(p, dict)):
            judged = {"item": item, "judge": guess.get("model_version") or "prediction"}
            for result in guess["result"]:
                yield judged | {"criterion": result["from_name"], "score": _chosen(result["value"])}


def _label_studio_flat(rows: list[Record]) -> Iterator[Record]:
    """A choice is a bare word, like the task's own fields, but only on rows with an annotator."""
    rows = [{title: cell_text(row.get(title)) for title in {**rows[0], **row}} for row in rows]
    frame = pd.DataFrame(rows).fillna("").drop(columns=list(_LABEL_STUDIO_OWN), errors="ignore")
    rated = [row["annotator"] != "" for row in rows]
    controls = [
        title
        for title, cells in frame.items()
        if (cells.str.startswith('[{"') | (cells == "")).all()
        or (
            cells[rated].nunique() <= min(_MOST_CHOICES, max(sum(rated) / 2, 2))
            and (cells[~pd.Series(rated)] == "").all()
            and cells.str.len().max() <= _LONGEST_CHOICE
        )
    ]
    for row in (row for row in rows if row["annotator"]):
        described = {"data": {title: row.get(title) for title in frame if title not in controls}}
        for title in (title for title in controls if row.get(title)):
            value = structured(row[title])
            value = _chosen(value[0]) if isinstance(value, list) else value
            yield _rating(row["id"], row["annotator"], title, value) | described


def _chosen(value: Record) -> Any:
    given = next((value[key] for key in _LABEL_STUDIO_VALUES if key in value), None)
    given = given[0] if isinstance(given, list) and len(given) == 1 else given
    return _SIDES.get(str(given)) if "selected" in value else given


def _argilla(records: list[Record]) -> Iterator[Record]:
    for record in records:
        described = {"fields": record["fields"], "metadata": record.get("metadata")}
        for question, responses in (record["responses"] or {}).items():
            for response in responses:
                yield (
                    _rating(record["id"], response["user_id"], question, response["value"])
                    | described
                )
        for question, guess in (record.get("suggestions") or {}).items():
            judged = {"judge": guess.get("agent") or "suggestion", "score": guess["value"]}
            yield {"item": record["id"], "criterion": question} | judged | described


def _argilla_flat(rows: list[Record]) -> Iterator[Record]:
    """Suggestions are left out, since `to_datasets` turns their labels into arbitrary numbers."""
    questions = [
        title.removesuffix(".responses") for title in rows[0] if title.endswith(".responses")
    ]
    for row in rows:
        described = {
            title: cell for title, cell in row.items() if "." not in title and title != "id"
        }
        for question in questions:
            cells = (
                row.get(f"{question}.responses{part}", "") for part in ("", ".users", ".status")
            )
            lists = (list_members(pd.Index([cell], dtype="str"), bare=True)[0] for cell in cells)
            for value, user, status in zip_longest(*lists):
                if value and status in ("submitted", None):
                    yield {"fields": described} | _rating(row["id"], user or "", question, value)


def _phoenix(rows: list[Record]) -> Iterator[Record]:
    for row in rows:
        cell = {title.removeprefix("result.").removeprefix("context."): row[title] for title in row}
        score, model = cell.get("score") or cell.get("label"), structured(cell.get("metadata", ""))
        model = model.get("model") if isinstance(model, dict) else cell.get("metadata.model")
        found = _rating(
            cell["span_id"],
            cell.get("identifier") or cell.get("user_id", ""),
            cell["annotation_name"],
            score,
        )
        if cell["annotator_kind"] != "HUMAN":
            found |= {"judge": model or (score and cell["annotator_kind"]), "by_person": False}
        yield found | {"reasoning": cell.get("explanation")}


def _phoenix_experiment(runs: list[Record]) -> Iterator[Record]:
    for run in runs:
        item = {
            "item": f"{run['example_id']}/{run['repetition_number']}",
            "group": run["example_id"],
        }
        for found in run["annotations"] or []:
            score = found["label"] if found["score"] is None else found["score"]
            judged = {"judge": found["annotator_kind"], "criterion": found["name"], "score": score}
            said = {"reasoning": found["explanation"], "failure": found["error"] and JUDGE_FAILED}
            yield item | judged | said | {"input": run["input"], "output": run["output"]}


def _mlflow(traces: list[Record]) -> Iterator[Record]:
    """A judge's score that a person overrode is marked as not valid, and is still the judge's."""
    for trace in traces:
        listed = trace["assessments"]
        for found in structured(listed) or [] if isinstance(listed, str) else listed or []:
            if "feedback" not in found:
                continue
            source, feedback = found["source"], found["feedback"]
            row = _rating(
                trace["trace_id"],
                source["source_id"],
                found["assessment_name"],
                feedback.get("value"),
            )
            if source["source_type"] != "HUMAN":
                judge = None if feedback.get("error") else source["source_id"]
                row |= {
                    "judge": judge,
                    "by_person": False,
                    "failure": feedback.get("error") and JUDGE_FAILED,
                }
            elif not found.get("valid", True):
                continue
            yield row | {
                "reasoning": found.get("rationale"),
                "input": trace.get("request"),
                "output": trace.get("response"),
            }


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
            said = {"reasoning": (span.get("metadata") or {}).get("rationale")}
            yield (
                item
                | said
                | {"criterion": criterion, "score": score, "failure": failed and JUDGE_FAILED}
            )


def _is_a_span(record: Record) -> bool:
    """Or a page of them."""
    if isinstance(events := record.get("events"), list) and events and isinstance(events[0], dict):
        record = events[0]
    return {"span_id", "root_span_id", "span_parents"} <= record.keys()


def _having(*keys: str) -> Callable[[Record], bool]:
    return lambda first: set(keys) <= first.keys()


def _has_flat_responses(first: Record) -> bool:
    return "id" in first and any(title.endswith(".responses.users") for title in first)


_EITHER = (
    Annotations(
        "Label Studio", _having("id", "annotation_id", "annotator", "lead_time"), _label_studio_flat
    ),
    Annotations("MLflow", _having("trace_id", "assessments"), _mlflow),
)
IN_JSON = (
    *_EITHER,
    Annotations("Label Studio", _having("id", "annotations", "data"), _label_studio),
    Annotations("Argilla", _having("id", "fields", "responses"), _argilla),
    Annotations("Phoenix", _having("repetition_number", "annotations"), _phoenix_experiment),
    Annotations("Braintrust", _is_a_span, _braintrust),
)
IN_TABLES = (
    *_EITHER,
    Annotations("Argilla", _has_flat_responses, _argilla_flat),
    Annotations("Phoenix", _having("annotation_name", "annotator_kind"), _phoenix),
)
