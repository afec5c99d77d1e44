"""The scores in a judge's answer. They are read by the code that reads uploaded answers."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from judgeviz.errors import InputError
from judgeviz.ingest.answers.criteria import criteria_in, shared_criteria
from judgeviz.ingest.answers.verdicts import AnswerReader, Parsed, Unread, parse_answer, usual_top
from judgeviz.ingest.failed_calls import without_failure_marks
from judgeviz.ingest.names import plain_name
from judgeviz.judges.backend import Answer, Unscored
from judgeviz.judges.prompts import Form
from judgeviz.judges.tasks import Task
from judgeviz.numerals import listed
from judgeviz.study.customary import customary_scale, is_pairwise
from judgeviz.study.numeric_scales import infer_scales, scale_without_strays
from judgeviz.study.scale import Scale, numeral

_FENCE = re.compile(r"^\s*```(?:json)?|```\s*$")
_LONGEST_QUOTE = 200


def scores_in(answer: Answer | Unscored, form: Form) -> dict[str, Parsed]:
    """Each criterion's score, with lettered options and a swapped pair undone. A lone score has
    the empty name."""
    if isinstance(answer, Unscored):
        return dict.fromkeys(form.by_criterion, Parsed(reason=answer.reason))
    cells, scores = _cells(answer.text, list(form.by_criterion)), {}
    for name, asked in form.by_criterion.items():
        if not name:
            parsed = _read(answer, asked.answer_scale, form.task.answer_pattern)
        elif cells[name]:
            parsed = _read(Answer(cells[name]), asked.answer_scale)
        else:
            lacking = Unread.NO_SCORE if answer.text.strip() else Unread.EMPTY
            parsed = Parsed(reason=Unread.CUT_OFF if answer.cut_off else lacking)
        score = None if parsed.score is None else asked.score_of(parsed.score)
        scores[name] = replace(parsed, score=score)
    return scores


def has_score(answer: Answer | Unscored, form: Form) -> bool:
    """Whether it gives any score, on whatever criteria and scale the task leaves open."""
    if isinstance(answer, Answer):
        with suppress(InputError):
            form = _as_shown_by(answer, form)
            return any(parsed.score is not None for parsed in scores_in(answer, form).values())
    return False


def score_in_words(answer: Answer | Unscored, form: Form) -> str:
    if isinstance(answer, Answer):
        with suppress(InputError):
            form = _as_shown_by(answer, form)
    words = []
    for name, parsed in scores_in(answer, form).items():
        scale = form.by_criterion[name].scale
        score = f"none, as {parsed.reason}" if parsed.score is None else scale.name_of(parsed.score)
        words.append(f"{name} {score}".strip())
    return listed(words)


def settled_by(task: Task, answers: Sequence[str], gold: Sequence[Scale] = ()) -> Task:
    """The task with the criteria and the scale that it left open, as these answers show them."""
    changes: dict[str, Any] = {}
    names = list(task.criteria)
    if task.may_have_criteria and not names and (names := shared_criteria(answers)):
        # Structured output would take away any prose that the prompt asks for beside its JSON.
        only_json = all(isinstance(_json_in(answer), dict) for answer in answers)
        changes = {"criteria": dict.fromkeys(names, ""), "structured_output": only_json}
    open_names = [name for name in names if not task.criteria.get(name)] if names else [""]
    if open_names and not task.scale:
        cells = [_cells(answer, open_names) for answer in answers]
        columns = {name: [row[name] for row in cells] for name in open_names}
        scales = _scales_of(columns, task, gold)
        usual = Counter(scales.values()).most_common(1)[0][0]
        apart = {name: str(scale) for name, scale in scales.items() if scale != usual}
        criteria = dict.fromkeys(names, "") | task.criteria | apart
        changes |= {"scale": str(usual), "scale_inferred": True, "criteria": criteria}
    return task.model_copy(update=changes)


def quoted(answer: str) -> str:
    return f'"{" ".join(answer.split())[:_LONGEST_QUOTE]}"'


def _as_shown_by(answer: Answer, form: Form) -> Form:
    task = settled_by(form.task, [answer.text])
    scale = Scale.parse(task.scale) if task.scale and not form.task.scale else form.scale
    return replace(form, task=task, scale=scale)


@lru_cache(maxsize=256)  # Most judges give the same few answers.
def _read(answer: Answer, scale: Scale, pattern: str | None = None) -> Parsed:
    if pattern:
        (parsed,) = AnswerReader([answer.text], pattern).read(scale)
        may_go_on = answer.cut_off and (not parsed.span or parsed.span[1] == len(answer.text))
        return Parsed(reason=Unread.CUT_OFF) if may_go_on else parsed
    return parse_answer(answer.text, scale, answer.cut_off)


def _cells(answer: str, names: list[str]) -> dict[str, str]:
    """The part of the answer that holds each criterion's score. Empty where it has none."""
    if names == [""]:
        return {"": answer}
    cells = {plain_name(name): rating.score for name, rating in criteria_in(answer).items()}
    if isinstance(whole := _json_in(answer), dict):  # A key that was asked for needs no guessing.
        cells = {plain_name(key): _as_cell(part) for key, part in whole.items()} | cells
    return {name: cells.get(plain_name(name), "") for name in names}


def _scales_of(
    columns: dict[str, list[str]], task: Task, gold: Sequence[Scale]
) -> dict[str, Scale]:
    numbers, scales, stated = {}, {}, set[str]()
    for name, cells in columns.items():
        filled = [cell for cell in cells if cell.strip()]
        reader = AnswerReader(filled, None if name else task.answer_pattern)
        as_numbers = reader.read(None)
        read = [parsed for parsed in as_numbers if parsed.score is not None]
        if 2 * len(read) > len(filled):
            top = usual_top(read)
            read, tops = [p for p in read if p.out_of in (None, top)], [top] if top else []
            scores = without_failure_marks(np.array([parsed.score for parsed in read], float))
            numbers[name] = np.array([*scores[~np.isnan(scores)], *tops])
            stated |= {name} if tops else set()
        elif scale := customary_scale(Counter(map(_bare_score, filled))) or _in_prose(reader):
            scales[name] = scale
        elif filled or not name:
            unread = (
                c for c, parsed in zip(filled, as_numbers, strict=True) if parsed.score is None
            )
            example = quoted(next(unread, ""))
            raise InputError(
                f"The judge's scale cannot be told from answers such as {example}. "
                "Give the scale, as in 1-5 or low,medium,high."
            )
    numeric = [scale for scale in gold if scale.ordered and not scale.labels]
    scales |= infer_scales(numbers, numeric, ())
    for name, values in numbers.items():
        is_known = name in stated or scales[name] in numeric
        if not is_known and (narrow := scale_without_strays(values)):
            stray = numeral(values[~narrow.contains(values)][0])
            raise InputError(
                f"Nearly all of the judge's scores are on {narrow}, but it also gave {stray}. Give "
                "its scale."
            )
    if not scales or (task.pair and not all(map(is_pairwise, scales.values()))):
        raise InputError(
            "The judge's scale cannot be told from its answers. Give it. For a pair, the judge "
            'answers "a", "b" or "tie".'
        )
    return scales


def _in_prose(reader: AnswerReader) -> Scale | None:
    scale, share = reader.likeliest_scale
    return scale if share > 0.5 else None


def _bare_score(answer: str) -> str:
    whole = _json_in(answer)
    return _as_cell(whole) if isinstance(whole, dict) and "score" in whole else answer.strip()


def _as_cell(part: object) -> str:
    score = part.get("score") if isinstance(part, dict) else part
    if score is None:
        return ""
    return score if isinstance(score, str) else json.dumps(score)


def _json_in(answer: str) -> object:
    try:
        return json.loads(_FENCE.sub("", answer))
    except (ValueError, RecursionError):
        return None
