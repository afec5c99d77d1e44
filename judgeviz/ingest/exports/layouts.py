"""Tools that export a table with a column for each metric, declared by their columns' names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from judgeviz.ingest.formats.records import cell_text, structured
from judgeviz.ingest.formats.table import Export, Table
from judgeviz.ingest.names import PEOPLE, names_a_criterion, names_a_measure, words_of
from judgeviz.numerals import mostly_numeric, to_numbers
from judgeviz.study.scale import Scale


@dataclass(frozen=True)
class Layout:
    """All strings are patterns for titles. A table is the tool's if it has each of `needs`.

    `score` matches the columns of scores, and its group is the criterion, which {} stands for in
    `reasoning`. Where the tool names them freely, `by_values` lets only those that hold scores
    count. The cells of `nested` columns hold objects, and the criteria in `shares` run from 0 to 1.
    """

    tool: str
    needs: tuple[str, ...]
    score: str
    roles: Mapping[str, str] = field(default_factory=dict)
    reasoning: str = ""
    shares: str = ""
    by_values: bool = False
    nested: str = ""
    answers_anew: bool = False


_LAYOUTS = (
    Layout(
        "MLflow",
        needs=(r".+/v\d+/score",),
        score=r"(?!toxicity|flesch_kincaid|ari_grade|rouge|.+_at_\d)(.+)/v\d+/score",
        roles={"prompt": "inputs?", "response": "outputs?"},
        reasoning=r"{}/v\d+/justification",
    ),
    Layout(
        "MLflow",
        needs=("trace_id", ".+/value"),
        score=r"(?!expected_|guidelines/)(.+)/value",
        roles={"item": "trace_id", "prompt": "request", "response": "response"},
        reasoning="{}/rationale",
    ),
    Layout(
        "LangSmith",
        needs=(r"inputs?\..+", r"feedback\..+"),
        score=r"feedback\.(.+)",
        roles={"item": "example_id", "prompt": r"inputs?\..+", "response": r"outputs\..+"},
        answers_anew=True,
    ),
    Layout(
        "LangSmith",
        needs=("id", "inputs", "outputs", "session_name"),
        score=r"(?!repetition|reference_outputs|outputs)(.+)",
        roles={"item": "id", "system": "session_name", "prompt": "inputs", "response": "outputs"},
        by_values=True,
        answers_anew=True,
    ),
    Layout(
        "Phoenix",
        needs=("example_id", "repetition_number", "annotation_.+_score"),
        score="annotation_(.+)_score",
        roles={"item": "example_id", "prompt": "input", "response": "output"},
        reasoning="annotation_{}_explanation",
        answers_anew=True,
    ),
    Layout(
        "Phoenix",
        needs=(r".+_execution_details(?:\.status)?",),
        score=r"(.+)_score\.score",
        roles={"item": r"(?:context\.)?span_id", "judge": r".+_score\.metadata\.model"},
        reasoning=r"{}_score\.explanation",
        nested=".+_score",
    ),
    Layout(
        "Phoenix",
        needs=("label", r"execution_status|context\.span_id"),
        score="label()",
        roles={"item": r"(?:context\.)?span_id", "reasoning": "explanation", "answer": "response"},
    ),
    Layout(
        "Braintrust",
        needs=("input", "output", r"scores(?:\..+)?", r"metrics(?:\..+)?|created"),
        score=r"scores\.(.+)",
        roles={"prompt": "input", "response": "output"},
        nested="scores",
    ),
    Layout(
        "Ragas",
        needs=(
            "user_input|contexts",
            "response|retrieved_contexts|ground_truths?",
            r"faithfulness|(?:answer|context|factual|nv|llm_context)_.+|.*rubrics.*",
        ),
        score=r"(?!column \d|Unnamed|ground_truth|reference|response$|answer$)(.+)",
        roles={"prompt": "user_input|question", "response": "response|answer"},
        shares=r"faithfulness|(?:context|factual|nv|llm_context)_.+|answer_(?:correctness|accuracy)",
        by_values=True,
    ),
    Layout(
        "AlpacaEval",
        needs=("instruction", "annotator", "preference", "output_2|generator_2"),
        score="preference()",
        roles={
            "judge": "annotator",
            "prompt": "instruction",
            "response_a": "output_1",
            "response_b": "output_2",
            "system_a": "generator_1",
            "system_b": "generator_2",
            "cost": "(?:preference_)?price_per_example",
            "time": "(?:preference_)?time_per_example",
        },
    ),
)


def read(table: Table) -> Table | None:
    for layout in _LAYOUTS:
        if all(_titles(table, pattern) for pattern in layout.needs) and (
            found := _read(table, layout)
        ):
            return found
    return None


def _read(table: Table, layout: Layout) -> Table | None:
    table = _unnested(table, layout.nested)
    roles = {
        role: found[:1] for role, title in layout.roles.items() if (found := _titles(table, title))
    }
    criteria = {
        title: re.fullmatch(layout.score, title)[1]  # type: ignore[index]
        for title in _titles(table, layout.score)
        if PEOPLE.isdisjoint(words_of(title))
    }
    if layout.by_values:
        criteria = {t: name for t, name in criteria.items() if _holds_scores(table.cells[t])}
    if not criteria:
        return None
    scored = [title for title in criteria if (table.cells[title] != "").any()]
    scales = {criteria[title]: Scale(0, 1, 0) for title in criteria if title not in scored}
    roles["criteria" if all(criteria.values()) else "score"] = list(criteria)
    if layout.reasoning:
        patterns = (layout.reasoning.format(re.escape(name)) for name in criteria.values())
        roles["reasoning"] = [title for pattern in patterns for title in _titles(table, pattern)]
    for title in roles.get("judge", []):  # A row whose judge failed does not name it.
        named = table.cells[title].replace("", None).ffill().bfill().fillna(layout.tool)
        table = replace(table, cells=table.cells.assign(**{title: named}))
    scales |= {
        name: Scale(0, 1, 0)
        for name in criteria.values()
        if layout.shares and re.fullmatch(layout.shares, name)
    }
    if layout.answers_anew and (ids := roles.get("item")):
        table, roles = _numbered_repeats(table, roles, ids)
    if layout.tool == "AlpacaEval":
        table, scales = _alpaca_eval(table)
    export = Export(layout.tool, roles, scales, criteria=criteria, has_users_columns=True)
    return replace(
        table, notes=(*table.notes, f"read as an export of {layout.tool}."), export=export
    )


def _titles(table: Table, pattern: str) -> list[str]:
    return [title for title in table.cells if pattern and re.fullmatch(pattern, title)]


def _holds_scores(cells: pd.Series) -> bool:
    title, start = str(cells.name), cells[:1000]
    if (cells == "").all():
        return names_a_criterion(title)
    return mostly_numeric(start) and not (names_a_measure(title) or (to_numbers(start) > 10).any())


def _unnested(table: Table, pattern: str) -> Table:
    cells = table.cells
    for title in _titles(table, pattern):
        objects = [
            found if isinstance(found := structured(cell), dict) else {} for cell in cells[title]
        ]
        inner = pd.json_normalize(objects).set_axis(cells.index).map(cell_text).astype("str")
        cells = cells.drop(columns=title).assign(**inner.add_prefix(f"{title}."))
    return replace(table, cells=cells)


def _numbered_repeats(
    table: Table, roles: dict[str, list[str]], ids: list[str]
) -> tuple[Table, dict[str, list[str]]]:
    """Each repetition runs the application again, so it is an item of its own."""
    turn = table.cells.groupby([*ids, *roles.get("system", [])]).cumcount() + 1
    if turn.max() == 1:
        return table, roles
    cells = table.cells.assign(repetition=turn.astype("str"))
    return replace(table, cells=cells), roles | {
        "item": [*ids, "repetition"],
        "group": ids,
        "run": [],
    }


def _alpaca_eval(table: Table) -> tuple[Table, dict[str, Scale]]:
    """1 prefers the first output and 2 the second. A draw is 1.5, or in older files 0."""
    numbers = to_numbers(table.cells["preference"])
    spelled = table.cells["preference"].mask(numbers == 0, "1.5").mask(numbers == -1, "error")
    weighted = (numbers * 2 % 1 > 0).any()
    cells = table.cells.assign(preference=spelled)
    return replace(table, cells=cells), {"": Scale(1, 2, 0 if weighted else 0.5)}
