"""A task and an item, as the text that a judge reads."""

import json
import re
import string
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from judgeviz.errors import InputError
from judgeviz.judges.pasted import on_range, with_single_braces
from judgeviz.judges.tasks import PLACEHOLDER, Task, states_any_range
from judgeviz.study.scale import Scale, numeral

LevelStyle = Literal["plain", "letters"]
Cell = TypeVar("Cell")
_EXAMPLES = "worked examples"


@dataclass(frozen=True)
class Prompt:
    """`labels` is what the judge writes for each level; `cue` leads a base model up to it.

    `response_format` is JSON for a server that has structured output. An answer that is
    `read_whole` is of no use until the model has finished it.
    """

    text: str
    cue: str
    labels: tuple[str, ...]
    # Adapters record a digest of their prompts' repr, which so has to stay as it is.
    system: str = field(default="", repr=False)
    response_format: str = field(default="", repr=False)
    read_whole: bool = field(default=False, repr=False)

    @property
    def for_a_base_model(self) -> str:
        return f"{self.as_one_text}\n\n{self.cue}"

    @property
    def as_one_text(self) -> str:
        """For a model that has no system turn."""
        return _paragraphs(self.system, self.text)


@dataclass(frozen=True)
class Form:
    """One way of putting a task: a scale, how its levels are written, and in which order."""

    task: Task
    scale: Scale
    levels: LevelStyle = "plain"
    range_first: bool = False
    swapped: bool = False
    # The level in each lettered slot, where they do not rise.
    order: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if self.levels == "letters" and (self.scale.continuous or self.scale.size > 26):
            raise InputError(f"The scale {self.scale} does not fit 26 letters. Use plain levels.")

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """What the judge writes for each level of the scale, lowest first."""
        offered = tuple(self._offered[slot] for slot in np.argsort(self._levels_by_slot))
        return offered[::-1] if self.swapped else offered

    @cached_property
    def answer_scale(self) -> Scale:
        """The scale that the judge's own words are read on, before a swap is undone."""
        if self.levels == "letters":
            return Scale.of_labels(list(self._offered))
        return self.scale

    def score_of(self, answered: float) -> float:
        """The score that a value on `answer_scale` stands for."""
        lettered = self.levels == "letters"
        score = self.scale.levels[self._levels_by_slot[round(answered)]] if lettered else answered
        return float(self.scale.mirrored(score) if self.swapped else score)

    @property
    def is_on_the_tasks_scale(self) -> bool:
        return not self.task.scale or self.scale == Scale.parse(self.task.scale, self.task.nominal)

    @cached_property
    def by_criterion(self) -> dict[str, "Form"]:
        """How each score of an answer is read. A lone score has the empty name.

        A criterion with a scale of its own keeps that, so it is left out on any other range.
        """
        if not self.task.criteria:
            return {"": self}
        return {
            name: replace(self, scale=Scale.parse(scale)) if scale else self
            for name, scale in self.task.criteria.items()
            if not scale or self.is_on_the_tasks_scale
        }

    @cached_property
    def template(self) -> str:
        """The prompt with the item's fields still in braces."""
        task = self.task
        examples = f"{{{_EXAMPLES}}}" if task.examples else ""
        if task.prompt:
            blocks = [self._pasted[1]]
        elif task.is_for_a_function:
            blocks = []
        else:
            question = _paragraphs(task.question, self._json_request)
            blocks = [question, task.item] if self.range_first else [task.item, question]
        text = _paragraphs(task.instructions, examples, *blocks)
        return _fill(text, self._scale_words)

    def as_ordered(self, fields: Mapping[str, Cell]) -> Mapping[str, Cell]:
        """With a swapped pair's responses in each other's place. Fields that end as their names
        do, such as model_a and model_b, go with them."""
        if not (self.swapped and self.task.pair):
            return fields
        first, second = self.task.pair
        swapped = {**fields, first: fields[second], second: fields[first]}
        ours, theirs = ("_" + name.rpartition("_")[2] for name in (first, second))
        for name in fields:
            other = name.removesuffix(ours) + theirs
            if name.endswith(ours) and other in fields:
                swapped[name], swapped[other] = fields[other], fields[name]
        return swapped

    def prompt(self, fields: Mapping[str, str]) -> Prompt:
        task = self.task
        values = {**self.as_ordered(fields), **self._scale_words, _EXAMPLES: self._examples}
        return Prompt(
            _fill(self.template, values),
            task.cue,
            self.labels,
            _fill(self._pasted[0], values),
            self._response_format,
            task.needs_whole_answer,
        )

    @property
    def prompt_text(self) -> str:
        """All that the judge is told, with each of the item's fields in braces."""
        braces = {name: f"{{{name}}}" for name in self.task.fields}
        if self.task.is_for_a_function:
            return self.instructions(braces)
        return self.prompt(braces).as_one_text

    def instructions(self, fields: Mapping[str, str]) -> str:
        """The instructions and the worked examples, for a function that builds its own prompt."""
        told = _fill(self.task.instructions, {**fields, **self._scale_words})
        return _paragraphs(told, self._examples if self.task.examples else "")

    @cached_property
    def _pasted(self) -> tuple[str, str]:
        """The system message and the whole prompt. On their own scale, they are word for word."""
        task = self.task
        system, prompt = with_single_braces(task.system), with_single_braces(task.prompt)
        as_written = self.is_on_the_tasks_scale and self.levels == "plain"
        if not prompt or as_written or states_any_range(system + prompt):
            return system, prompt
        written = Scale.parse(task.scale)
        if self.levels == "plain" and (moved := on_range([system, prompt], written, self.scale)):
            return moved[0], moved[1]
        note = f"Use another scale this time, with the same direction. Answer with {self._range}."
        return system, _paragraphs(prompt, note)

    @cached_property
    def _scale_words(self) -> dict[str, str]:
        low, high = map(self.scale.name_of, (self.scale.low, self.scale.high))
        return {"low": low, "high": high, "range": self._range}

    @property
    def _json_request(self) -> str:
        keys = [f'"{name}": {form._range}' for name, form in self.by_criterion.items() if name]
        return "\n".join(["Reply with one JSON object that has these keys.", *keys]) if keys else ""

    @cached_property
    def _response_format(self) -> str:
        if not (self.task.criteria and self.task.structured_output):
            return ""
        if self.task.prompt:  # A schema would forbid the other keys that it asks for.
            return json.dumps({"type": "json_object"})
        scores = {name: form._schema for name, form in self.by_criterion.items()}
        schema = {"properties": scores, "required": list(scores), "additionalProperties": False}
        named = {"name": "scores", "strict": True, "schema": {"type": "object"} | schema}
        return json.dumps({"type": "json_schema", "json_schema": named})

    @property
    def _schema(self) -> dict[str, object]:
        if self.answer_scale.labels:
            return {"type": "string", "enum": self._offered}
        return {"type": "number"}

    @cached_property
    def _examples(self) -> str:
        task, scale, labels = self.task, self.scale, replace(self, swapped=False).labels
        shown = []
        for number, example in enumerate(task.examples, 1):
            value = scale.value_at(np.array([example.position]))
            answer = numeral(value[0].round(2)) if scale.continuous else labels[scale.bin(value)[0]]
            listed = "\n".join(f"{name}: {text}" for name, text in example.fields.items())
            item = _fill(task.item, example.fields) or listed
            shown.append(f"Example {number}\n{item}\n{task.cue} {answer}")
        return _paragraphs(*shown, "Now the one to judge.")

    @property
    def _levels_by_slot(self) -> tuple[int, ...]:
        return self.order or tuple(range(self.scale.size))

    @property
    def _offered(self) -> tuple[str, ...]:
        if self.levels == "letters":
            return tuple(string.ascii_uppercase[: self.scale.size])
        return self.scale.names

    @property
    def _range(self) -> str:
        scale = self.scale
        if self.levels == "letters":
            names = (scale.names[level] for level in self._levels_by_slot)
            options = zip(self._offered, names, strict=True)
            return "the letter of one option: " + ", ".join(f"({a}) {name}" for a, name in options)
        if scale.labels:
            return "one of: " + ", ".join(scale.labels)
        span = f"from {numeral(scale.low)} to {numeral(scale.high)}"
        if scale.continuous:
            return f"one number {span}"
        if scale.step == 1 and scale.low == round(scale.low):
            return f"one whole number {span}"
        return f"one number {span}, in steps of {numeral(scale.step)}"


def _paragraphs(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def _fill(template: str, values: Mapping[str, str]) -> str:
    # One pass, so that braces inside an item's text stay text.
    def value(match: re.Match[str]) -> str:
        return values.get(match[1], match[0])

    return PLACEHOLDER.sub(value, template)
