"""promptfoo's results, as JSON or JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from judgeviz.ingest.exports.common import JUDGE_FAILED, export_table
from judgeviz.ingest.formats.records import Record
from judgeviz.ingest.formats.table import Table

TOOL = "promptfoo"
_READING = (
    "promptfoo results: an item is a provider's output for a prompt and a test, and an assertion "
    "is a criterion. The provider answers anew in each repeat, so repeats are items of one group."
)
_MODEL_GRADED = (
    "llm-rubric",
    "g-eval",
    "model-graded-",
    "factuality",
    "answer-relevance",
    "context-",
    "search-rubric",
    "select-best",
)


def wrote(first: Record) -> bool:
    summary = first.get("results")
    in_summary = isinstance(summary, dict) and {"results", "stats"} <= summary.keys()
    return in_summary or {"promptIdx", "testIdx", "testCase"} <= first.keys()


def read(values: Iterable[Record], name: str) -> Table:
    results = [r for v in values for r in ([v] if "testIdx" in v else v["results"]["results"])]
    tests, repeats, rows = dict[str, int](), Counter[tuple[object, ...]](), []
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
        output = (result.get("response") or {}).get("output")
        described = {"description": case.get("description"), "vars": variables, "output": output}
        rows += [item | row | {"repeat": repeats[key]} | described for row in _assertions(result)]
    rows.sort(key=lambda row: not row.pop("by_model"))
    roles = {"item": ["provider", "prompt", "test"], "system": ["provider"], "response": ["output"]}
    if max(repeats.values(), default=1) > 1:
        roles |= {"item": [*roles["item"], "repeat"], "group": ["test"]}
    return export_table(name, TOOL, _READING, rows, roles)


def _assertions(result: Record) -> Iterator[Record]:
    case, graded = result.get("testCase") or {}, result.get("gradingResult") or {}
    listed = [a for group in case.get("assert") or [] for a in group.get("assert") or [group]]
    parts = graded.get("componentResults") or [{} for _ in listed]
    parts = [part for part in parts if part.get("assertion") or not part.get("componentResults")]
    named = Counter[str]()
    for place, part in enumerate(parts):
        assertion = part.get("assertion") or (listed[place] if len(listed) == len(parts) else {})
        kind = assertion.get("type", "assertion")
        by_model = kind.removeprefix("not-").startswith(_MODEL_GRADED)
        grader = assertion.get("provider") or (case.get("options") or {}).get("provider")
        # A grader that fails is given 0: marked as an error, or else without its assertion.
        failed = (part.get("metadata") or {}).get("graderError") or not part.get("assertion")
        failure = JUDGE_FAILED if by_model and failed else None
        named[criterion := assertion.get("metric") or kind] += 1
        yield {
            "judge": _provider(grader or "default grader") if by_model else kind,
            "criterion": criterion + (f" {named[criterion]}" if named[criterion] > 1 else ""),
            "score": None if failure else part.get("score"),
            "reasoning": part.get("reason"),
            "failure": failure if part else "the provider gave no output to judge",
            "by_model": by_model,
        }


def _provider(provider: str | Record) -> str:
    if isinstance(provider, str):
        return provider
    names = (provider.get(key) for key in ("label", "id", "modelName", "text"))
    return _provider(next(filter(None, names), "unnamed provider"))
