"""One item put to one judge, as a run would put it, but with no study."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from judgeviz.judges.backend import Answer, LevelLogprobs, Request, Unscored
from judgeviz.judges.engine import fit_prompt
from judgeviz.judges.function.judge import arguments_for
from judgeviz.judges.items import as_json_text
from judgeviz.judges.prompts import Form, Prompt
from judgeviz.judges.spec import RunSpec


def ask(
    backend: Any,
    spec: RunSpec,
    form: Form,
    item: Mapping[str, Any],
    temperature: float | None = None,
    seed: int = 0,
) -> Answer | Unscored:
    """`backend` is that of the spec's one judge, and `scores_in` reads the answer. `item` has a key
    for each of the task's fields."""
    (judge,) = spec.judges
    answer: Answer | Unscored
    if judge.function:
        answer = backend.call(arguments_for(judge.function, form, item, temperature))
    elif isinstance(prompt := _prompt(backend, spec, form, item), Unscored):
        answer = prompt
    else:
        request = Request(prompt, temperature or 0, spec.top_p, spec.max_new_tokens, seed)
        answer = backend.answer(request) if judge.server else backend.generate([request])[0]
    return answer


def read_levels(
    backend: Any, spec: RunSpec, form: Form, item: Mapping[str, Any]
) -> LevelLogprobs | Unscored:
    """As `ask`, for a model's probability of each level."""
    read: LevelLogprobs | Unscored
    if isinstance(prompt := _prompt(backend, spec, form, item), Unscored):
        read = prompt
    elif spec.judges[0].server:
        read = backend.level_logprobs(Request(prompt, 0, 1, spec.max_new_tokens, 0))
    else:
        ((read,),) = backend.probabilities([[prompt]])
    return read


def _prompt(backend: Any, spec: RunSpec, form: Form, item: Mapping[str, Any]) -> Prompt | Unscored:
    texts = {name: _as_text(item[name]) for name in form.task.fields}
    return fit_prompt(form, texts, spec, backend)[0]


def _as_text(cell: Any) -> str:
    if pd.api.types.is_list_like(cell) or pd.api.types.is_bool(cell):
        return as_json_text(cell)
    return "" if pd.isna(cell) else str(cell)
