"""Calling a judge's function, and writing what it returns as an answer."""

import asyncio
import inspect
import json
import os
import threading
from collections.abc import Awaitable, Mapping, MutableMapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic_core import to_jsonable_python

from judgeviz.errors import InputError
from judgeviz.ingest.answers.verdicts import parse_answer
from judgeviz.ingest.answers.words import REASONS
from judgeviz.ingest.failed_calls import failure_among, failure_in
from judgeviz.judges.backend import Answer, Budget, Failure, Request, Unscored
from judgeviz.judges.function.loading import JudgeFunction
from judgeviz.judges.function.revision import SECRET_NAME
from judgeviz.judges.prompts import Form, Prompt
from judgeviz.judges.spec import JudgeSpec, OptionOrder, RunSpec, Sweep
from judgeviz.judges.tasks import Task, fields_in
from judgeviz.study.condition import Judge, Provenance

FUNCTION = "function"  # The back end that a study records.
_SHORTEST_SECRET, _LONGEST_ERROR = 8, 300


@dataclass(frozen=True)
class Arguments:
    """What one call of a function is given."""

    item: Mapping[str, Any]
    options: Mapping[str, Any]

    def __str__(self) -> str:
        return json.dumps({"item": self.item, **self.options}, ensure_ascii=False, default=str)


def check_accepts(function: JudgeFunction, spec: RunSpec) -> None:
    """Asking it the same thing again under another setting's name would record a falsehood."""
    sets_scale = len(spec.scales) > 1 or isinstance(spec.experiment, Sweep)
    if option := lacking_parameter(function, spec.task, sets_scale, bool(spec.temperatures)):
        raise InputError(
            f'The function {function.name} has no parameter "{option}", so the run cannot set '
            "that. Add the parameter, or leave the setting out."
        )
    if spec.levels == "letters" or isinstance(spec.experiment, OptionOrder):
        raise InputError(
            "A function writes its own prompt, so it cannot be offered lettered options."
        )


def lacking_parameter(
    function: JudgeFunction, task: Task, sets_scale: bool, sets_temperature: bool
) -> str | None:
    """The first setting that the function would have to be given, and has no parameter for."""
    needed = {
        "scale": sets_scale,
        "temperature": sets_temperature,
        "instructions": task.instructs_a_function,
    }
    return next((name for name in needed if needed[name] and name not in function.accepts), None)


def arguments_for(
    function: JudgeFunction, form: Form, item: Mapping[str, Any], temperature: float | None
) -> Arguments:
    """Only what the function accepts. A scale that nobody declared is not passed back to it."""
    task = form.task
    item = form.as_ordered(item)
    declared = task.scale and not (task.scale_inferred and form.is_on_the_tasks_scale)
    its_own = fields_in(function.usual_instructions)  # It fills in its own template.
    instructions = form.instructions(
        {name: f"{{{name}}}" if name in its_own else str(item[name]) for name in task.placeholders}
    )
    if instructions == function.usual_instructions.strip():
        instructions = function.usual_instructions  # With the line ends that a task takes off.
    options = {
        "scale": form.scale if declared else None,
        "temperature": temperature,
        "instructions": instructions or None,
    }
    return Arguments(
        item,
        {
            name: value
            for name, value in options.items()
            if name in function.accepts and (value is not None or function.requires(name))
        },
    )


class FunctionJudge:
    """Its calls are safe on any thread. `receipts` has the answers that are not yet in the
    study."""

    def __init__(self, spec: JudgeSpec, function: JudgeFunction) -> None:
        self.function, self.budget = function, Budget()
        self.judge = Judge(family=spec.family, twin=spec.twin)
        self.provenance = Provenance(backend=FUNCTION, revision=function.revision)
        self.receipts: MutableMapping[str, str] = {}
        self._raised: dict[str, Unscored] = {}

    def fits(self, prompt: Prompt, answer_tokens: int) -> bool:
        return True

    def call(self, arguments: Arguments) -> Answer | Unscored:
        self.budget.spend()
        try:
            # A function may change its item, and other calls share the lists in it.
            returned = self._returned(deepcopy(dict(arguments.item)), **arguments.options)
        except (Exception, SystemExit) as why:
            return Unscored(Failure.RAISED, _described(why))
        value = to_jsonable_python(returned, inf_nan_mode="null", fallback=as_builtin)
        text = _as_text(value)
        if error := (isinstance(value, dict) and failure_among(value)) or failure_in(text):
            return Unscored(Failure.CAUGHT, _without_secrets(error))
        return Answer(text)

    def call_once(self, arguments: Arguments, receipt: str) -> Answer | Unscored:
        """A call that raised is tried again by the next run, and not by this one."""
        if receipt in self.receipts:
            return Answer(self.receipts[receipt])
        answer = self._raised.get(receipt) or self.call(arguments)
        if isinstance(answer, Unscored):
            self._raised[receipt] = answer
        else:
            self.receipts[receipt] = answer.text
        return answer

    def generate(self, requests: Sequence[Request]) -> list[Answer]:
        """For a function that writes, and so takes a prompt and returns text."""
        answers = []
        for request in requests:
            self.budget.spend()
            try:
                answers.append(Answer(str(self._returned(request.prompt.as_one_text))))
            except Exception as why:
                raise InputError(f"{self.function.name} raised {_described(why)}") from why
        return answers

    def _returned(self, given: object, **options: object) -> object:
        returned = self.function.call(given, **options)
        if not inspect.isawaitable(returned):
            return returned
        with _STARTING_THE_LOOP:
            loop = _loop()
        return asyncio.run_coroutine_threadsafe(_awaited(returned), loop).result()


_STARTING_THE_LOOP = threading.Lock()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all calls, since an async client stays bound to the loop that first used it. It has
    a thread of its own, since a notebook's thread is already running a loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _awaited(pending: Awaitable[object]) -> object:
    try:
        return await pending
    except SystemExit as why:  # It would stop the loop, and every other call with it.
        raise RuntimeError("it called sys.exit") from why


def _as_text(value: object) -> str:
    """What a model would have written, so that the same code reads both."""
    if isinstance(value, dict) and "score" in value and not isinstance(value["score"], dict):
        value = {"score": value["score"]} | {k: v for k, v in value.items() if k in REASONS}
    elif isinstance(value, dict):
        value = {key: part if key in REASONS else _with_score(part) for key, part in value.items()}
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()


def as_builtin(value: Any) -> object:
    """For JSON, which has no form for NumPy's numbers and arrays."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _with_score(part: object) -> object:
    """A criterion's raw text, such as "Score: 4", with its score beside it."""
    if isinstance(part, str) and (score := parse_answer(part, None).score) is not None:
        return {"score": score, "reasoning": part}
    return part


def _described(error: BaseException) -> str:
    return _without_secrets(f"{type(error).__name__}: {error}")


def _without_secrets(said: str) -> str:
    """A client's error may quote its key, and this goes into the study."""
    for name, value in os.environ.items():
        if SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET:
            said = said.replace(value, "[key]")
    return said.encode(errors="replace").decode()[:_LONGEST_ERROR]
