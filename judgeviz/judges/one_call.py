"""One item put to one judge, with no study. This imports torch only for a local model."""

from collections.abc import Mapping
from typing import Any

from judgeviz.judges.backend import Answer, Backend, Request, Unscored
from judgeviz.judges.function.judge import FunctionJudge, arguments_for
from judgeviz.judges.prompts import Form
from judgeviz.judges.spec import ROOM_TO_EXPLAIN, USUAL_TEMPERATURE


def ask(
    backend: Backend,
    form: Form,
    item: Mapping[str, Any],
    temperature: float | None = None,
    seed: int = 0,
    max_new_tokens: int = ROOM_TO_EXPLAIN,
) -> Answer | Unscored:
    """`backend` comes from `open_backend`, and `scores_in` reads the answer. `item` has a key for
    each of the task's fields."""
    if isinstance(backend, FunctionJudge):
        return backend.call(arguments_for(backend.function, form, item, temperature))
    prompt = form.prompt({name: str(item[name]) for name in form.task.placeholders})
    heat = USUAL_TEMPERATURE if temperature is None else temperature
    return backend.generate([Request(prompt, heat, 1, max_new_tokens, seed)])[0]
