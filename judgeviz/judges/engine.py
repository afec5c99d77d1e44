"""One judge's part of a run: the questions put to its model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

import numpy as np

from judgeviz.arrays import Ints
from judgeviz.errors import InputError
from judgeviz.judges.arms import Arm
from judgeviz.judges.backend import (
    Backend,
    BatchBackend,
    Failure,
    LevelLogprobs,
    Request,
    Unscored,
)
from judgeviz.judges.outcome import FirstCall
from judgeviz.judges.plan import Plan, Question
from judgeviz.judges.prompts import Form, Prompt
from judgeviz.judges.results import Results
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.study.condition import Condition, Provenance
from judgeviz.study.experiments import TRAINED_ON_ITEM
from judgeviz.study.probabilities import item_seed
from judgeviz.study.study import Study

_BATCHES_SORTED_TOGETHER = 8
_Together = tuple[int, Arm | None]
# One decision: its question, condition, item and run.
Slot = tuple[Question, Condition, int, int]

SHORTENED = "the item was shortened to fit the model"
_LABEL_TOKENS = 8
_MARK = " [...]"


class JudgeRun(ABC):
    def __init__(self, plan: Plan, judge: JudgeSpec, backend: Backend) -> None:
        self.plan, self.spec, self.backend = plan, plan.spec, backend
        self.first_call: FirstCall | None = None
        self.questions = plan.questions[judge]
        record = None if judge.server else TrainingRecord.of(judge.model)
        self._trained_on = set(record.seen if record else ())
        self._why_sampled: dict[Question, str | None] = {}
        for question in self.questions:
            self._continue_earlier(question)

    @abstractmethod
    def answers(self) -> Iterator[tuple[Study, int]]:
        """Additions to the study, and the calls that each finished."""

    def _prompt(self, question: Question, item: int, results: Results) -> Prompt | None:
        """None where the item cannot be asked, which `results` then records."""
        presented = self.plan.present(question.arm, item, question.run)
        prompt, shortened = fit_prompt(presented.form, presented.fields, self.spec, self.backend)
        if shortened:
            results.notes[question, item] = SHORTENED
        if self._trained_on and self.plan.digest(item) in self._trained_on:
            results.notes[question, item] = TRAINED_ON_ITEM
        if isinstance(prompt, Unscored):
            results.add_unscored(question, item, prompt)
            return None
        return prompt

    def _requests(
        self, question: Question, item: int, prompt: Prompt
    ) -> Iterator[tuple[Slot, Request]]:
        spec = self.spec
        for index, run in np.argwhere(question.missing[:, item]).tolist():
            condition = question.conditions[index]
            seed = item_seed(spec.seed, condition.id, f"{self.plan.items.index[item]}/{run}")
            request = Request(
                prompt, condition.temperature or 0, spec.top_p, spec.max_new_tokens, seed
            )
            yield (question, condition, item, run), request

    def _continue_earlier(self, question: Question) -> None:
        """One condition must not mix two models, or two ways of judging."""
        earlier = self.plan.earlier(question.conditions[0])
        if earlier is None:
            return
        for key in ("revision", "chat_template"):
            before, now = getattr(earlier.provenance, key), getattr(self.backend.provenance, key)
            if before != now:
                raise InputError(
                    f"{earlier.judge} judged this study with {key} {before}, and now has {now}. "
                    "Set it back, or give the judge another `name`."
                )
        if question.stored.any() or earlier.provenance.sampled_because:
            self._why_sampled[question] = earlier.provenance.sampled_because

    def _provenance(self) -> dict[str, Provenance]:
        return {
            question.conditions[0].prompt_id: self.backend.provenance
            | Provenance(sampled_because=self._why_sampled.get(question))
            for question in self.questions
        }


class BatchRun(JudgeRun):
    """For a model on this machine."""

    backend: BatchBackend

    def answers(self) -> Iterator[tuple[Study, int]]:
        calls = np.sum([q.calls(self.spec.method == "generate") for q in self.questions], axis=0)
        for items in self._batches():
            asked = [
                (q, item) for item in items.tolist() for q in self.questions if q.needs_model[item]
            ]
            if asked:
                results = self._judge(asked)
                yield results.study(self._provenance(), self.backend.judge), int(calls[items].sum())

    def _batches(self) -> Iterator[Ints]:
        """Items of like length together, but only within a stretch of the shuffled order, so that
        an unfinished run is still a fair sample. A resumed run has the same batches."""
        size, lengths = self.backend.items_at_once, self.plan.lengths
        for start in range(0, len(lengths), stretch := size * _BATCHES_SORTED_TOGETHER):
            order = start + np.argsort(lengths[start : start + stretch], kind="stable")
            yield from np.split(order, range(size, len(order), size))

    def _judge(self, asked: list[tuple[Question, int]]) -> Results:
        results, to_read = Results(self.plan), dict[_Together, dict[Question, Prompt]]()
        to_generate: dict[Slot, Request] = {}
        for question, item in sorted(asked, key=lambda pair: self.questions.index(pair[0])):
            if (prompt := self._prompt(question, item, results)) is None:
                continue
            if self.spec.method == "generate":
                to_generate.update(self._requests(question, item, prompt))
            else:
                # An item's prompts share one pass, which grows as its square: arms go apart.
                apart = question.arm if question.arm.repetitions else None
                to_read.setdefault((item, apart), {})[question] = prompt
        self._read(to_read, results)
        answers = self.backend.generate(list(to_generate.values()))
        for slot, answer in zip(to_generate, answers, strict=True):
            results.add_answer(*slot, answer)
        return results

    def _read(self, prompts: dict[_Together, dict[Question, Prompt]], results: Results) -> None:
        replies = self.backend.probabilities(
            [list(by_question.values()) for by_question in prompts.values()]
        )
        readings: dict[Question, dict[int, LevelLogprobs]] = {}
        for ((item, _), by_question), got in zip(prompts.items(), replies, strict=True):
            for question, reply in zip(by_question, got, strict=True):
                if isinstance(reply, Unscored):
                    results.add_unscored(question, item, reply)
                else:
                    readings.setdefault(question, {})[item] = reply
        for question, by_item in readings.items():
            results.add_readings(question, by_item)


def fit_prompt(
    form: Form, item: Mapping[str, object], spec: RunSpec, backend: Backend
) -> tuple[Prompt | Unscored, bool]:
    """The prompt, and whether it was shortened. Only the item's own text is ever cut."""
    fields = {name: text for name, text in item.items() if isinstance(text, str) and text.strip()}
    if empty := [name for name in item if name not in fields]:
        return Unscored(f"the item has no {empty[0]}"), False
    reserve = spec.max_new_tokens if spec.method == "generate" else _LABEL_TOKENS

    def cut_to(length: int) -> Prompt:
        return form.prompt({n: t[:length] + _MARK * (len(t) > length) for n, t in fields.items()})

    fits, too_long = 0, max(map(len, fields.values()))
    if backend.fits(cut_to(too_long), reserve):
        return cut_to(too_long), False
    while spec.too_long == "shorten" and too_long - fits > 1:
        middle = (fits + too_long) // 2
        if backend.fits(cut_to(middle), reserve):
            fits = middle
        else:
            too_long = middle
    if not fits:
        return Unscored(Failure.TOO_LONG), False
    return cut_to(fits), True
