"""promptfoo's results, as JSON or JSON Lines."""

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from judgeviz.ingest.exports.common import JUDGE_FAILED, Reader, export_table
from judgeviz.ingest.formats.records import Record, cell_text
from judgeviz.ingest.formats.table import Table
from judgeviz.study.scale import Scale

_TOOL = "promptfoo"
_READING = (
    "promptfoo results: an item is a provider's output for a prompt and a test, and an assertion "
    "is a criterion. The provider answers anew in each repeat, so repeats are items of one group."
)
# The value of such an assertion says what the grader looks for.
_RUBRIC = re.compile(r"(?:not-)?(?:\w+-rubric|g-eval|model-graded-closedqa)")
_MODEL_GRADED = re.compile(
    rf"{_RUBRIC.pattern}|(?:not-)?(?:(?:model-graded-)?factuality|answer-relevance|context-\w+"
    r"|conversation-relevance|select-best|trajectory:goal-success)"
)
# A grader that fails is given 0. Most versions mark that only by promptfoo's own message.
_GRADER_FAILURE = re.compile(
    r"Could not (?:extract JSON|perform remote grading)|No (?:output|embedding)$"
    r"|Error parsing output|Error calling |API (?:call |response )?error"
    r"|(?:\S+|Model grader) produced (?:a )?malformed|Factuality checker output|LLM-proposed"
    r"|LLM does not propose|Invalid select-best"
)
_LONGEST_NAME = 60


def _wrote(first: Record) -> bool:
    summary = first.get("results")
    in_summary = isinstance(summary, dict) and {"results", "stats"} <= summary.keys()
    return in_summary or {"promptIdx", "testIdx", "testCase"} <= first.keys()


def _read(values: Iterable[Record], name: str) -> Table:
    summaries: list[Any] = [{"results": [v]} if "testIdx" in v else v["results"] for v in values]
    results = [r | {"time": each.get("timestamp")} for each in summaries for r in each["results"]]
    tests, repeats, graded = dict[str, int](), Counter[tuple[object, ...]](), []
    for result in sorted(results, key=lambda result: result.get("testIdx", 0)):
        case, variables = result.get("testCase") or {}, result.get("vars") or {}
        # Each repeat has an index of its own, so a test is known by what it holds.
        held = json.dumps([variables, case.get("description"), case.get("assert")], sort_keys=True)
        item = {
            "provider": _provider(result["provider"]),
            "prompt": result["prompt"].get("label") or result["prompt"]["raw"],
            "test": variables.get("id") or tests.setdefault(held, len(tests) + 1),
        }
        repeats[key := tuple(item.values())] += 1
        item |= {"repeat": repeats[key], "description": case.get("description"), "vars": variables}
        item |= {"output": (result.get("response") or {}).get("output"), "time": result["time"]}
        graded.append([item | row for row in _assertions(result)])
    rows = sorted(_with_criteria(graded), key=lambda row: not row.pop("by_model"))
    verdicts = _verdicts(rows)
    roles = {"item": ["provider", "prompt", "test"], "system": ["provider"], "response": ["output"]}
    if max(repeats.values(), default=1) > 1:
        roles |= {"item": [*roles["item"], "repeat"], "group": ["test"]}
    scales = {row["criterion"]: Scale.parse("fail,pass") for row in verdicts}
    return export_table(name, _TOOL, _READING, rows + verdicts, roles, scales)


def _assertions(result: Record) -> Iterator[Record]:
    case, graded = result.get("testCase") or {}, result.get("gradingResult") or {}
    listed = [a for group in case.get("assert") or [] for a in group.get("assert") or [group]]
    parts = graded.get("componentResults") or [{} for _ in listed]
    parts = [part for part in parts if part.get("assertion") or not part.get("componentResults")]
    for place, part in enumerate(parts):
        assertion = part.get("assertion") or (listed[place] if len(listed) == len(parts) else {})
        kind = assertion.get("type", "assertion")
        by_model = bool(_MODEL_GRADED.fullmatch(kind))
        grader = assertion.get("provider") or (case.get("options") or {}).get("provider")
        failure = JUDGE_FAILED if by_model and _grader_failed(part) else None
        yield {
            "judge": _provider(grader or "default grader") if by_model else kind,
            "criterion": assertion.get("metric") or kind,
            "text": cell_text(assertion.get("value")),
            "score": None if failure else part.get("score"),
            "passed": None if failure else part.get("pass"),
            "reasoning": part.get("reason"),
            "failure": failure if part else "the provider gave no output to judge",
            "by_model": by_model,
        }


def _grader_failed(part: Record) -> bool:
    marked = (part.get("metadata") or {}).get("graderError") or not part.get("assertion")
    return bool(
        marked or (not part.get("score") and _GRADER_FAILURE.match(part.get("reason") or ""))
    )


def _with_criteria(results: list[list[Record]]) -> Iterator[Record]:
    """A rubric is named by its text, as is any assertion of which a test has several. Those that
    are written for one test alone would each have one item, so they are taken together."""
    tests: dict[tuple[str, str], set[object]] = {}
    doubled: set[str] = set()
    for rows in results:
        counts = Counter(row["criterion"] for row in rows)
        doubled |= {label for label, count in counts.items() if count > 1}
        for row in rows:
            tests.setdefault((row["criterion"], row["text"]), set()).add(row["test"])
    fewest = min(len(set().union(*tests.values())), 2)
    names, taken = dict[tuple[str, str], str](), Counter[str]()
    for (label, text), sharing in tests.items():
        if text and len(sharing) >= fewest and (_RUBRIC.fullmatch(label) or label in doubled):
            plain = _RUBRIC.fullmatch(label) and not label.startswith("not-")
            name = textwrap.shorten(text if plain else f"{label}: {text}", _LONGEST_NAME)
            names[label, text] = _numbered(name, taken)
    for rows in results:
        in_test = Counter[str]()
        for row in rows:
            name = names.get((row["criterion"], row.pop("text"))) or row["criterion"]
            yield row | {"criterion": _numbered(name, in_test)}


def _numbered(name: str, counts: Counter[str]) -> str:
    counts[name] += 1
    return name if counts[name] == 1 else f"{name} {counts[name]}"


def _verdicts(rows: list[Record]) -> list[Record]:
    """Each assertion's own pass or fail, as another criterion, unless its scores already are."""
    passes = [row.pop("passed") for row in rows]
    paired = list(zip(rows, passes, strict=True))
    graded = {row["criterion"] for row, passed in paired if passed not in (None, row["score"])}
    spelled = {True: "pass", False: "fail"}
    return [
        row | {"criterion": f"{row['criterion']} (pass)", "score": spelled.get(passed)}
        for row, passed in paired
        if row["criterion"] in graded
    ]


def _provider(provider: str | Record) -> str:
    if isinstance(provider, str):
        return provider
    names = (provider.get(key) for key in ("label", "id", "modelName", "text"))
    return _provider(next(filter(None, names), "unnamed provider"))


READER = Reader(_TOOL, _wrote, _read)
