"""One judge's part of a run: the questions put to it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

import numpy as np

from judgeviz.arrays import Ints
from judgeviz.errors import InputError
from judgeviz.judges.arms import Arm
from judgeviz.judges.backend import (
    Answer,
    Backend,
    BatchBackend,
    Budget,
    Failure,
    LevelLogprobs,
    NoScoresError,
    Request,
    Unscored,
)
from judgeviz.judges.outcome import FirstCall
from judgeviz.judges.plan import Plan
from judgeviz.judges.prompts import Form, Prompt
from judgeviz.judges.questions import Question
from judgeviz.judges.reading import has_score, quoted, score_in_words
from judgeviz.judges.results import Results
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.study.condition import Condition, Provenance
from judgeviz.study.experiments import TRAINED_ON_ITEM
from judgeviz.study.probabilities import call_seed
from judgeviz.study.study import Study

_BATCHES_SORTED_TOGETHER = 8
_Together = tuple[int, Arm | None]
# One decision: its question, condition, item and run.
Slot = tuple[Question, Condition, int, int]

SHORTENED = "the item was shortened to fit the model"
_LABEL_TOKENS = 8
_TRIES_FOR_A_SCORE, _FIRST_ANSWERS = 10, 3
_SET_UP = "Check the scale and the prompt, or give an answer pattern."
_MARK = " [...]"


class JudgeRun(ABC):
    def __init__(self, plan: Plan, judge: JudgeSpec, backend: Backend) -> None:
        self.plan, self.spec, self.backend = plan, plan.spec, backend
        self.first_call: FirstCall | None = None
        self.questions, self._judge_name = plan.questions[judge], judge.judge_name
        self._generates, self._calls_done = plan.spec.generates(judge), 0
        record = TrainingRecord.of(judge.model) if judge.is_local else None
        self._trained_on = set(record.seen if record else ())
        self._why_sampled: dict[Question, str | None] = {}
        stored = (c for c in plan.conditions if c in plan.study.conditions)
        self._has_scored = any(
            len(plan.study.scores(c)) for c in stored if c.judge == judge.judge_name
        )
        # The receipts of the answers that have gone into additions.
        self.filed: list[str] = []
        self._until_a_score: dict[int, Answer | Unscored] = {}
        for question in self.questions:
            self._continue_earlier(question)

    @abstractmethod
    def answers(self) -> Iterator[Study]:
        """Additions to the study."""

    @abstractmethod
    def first_answers(self) -> list[str]:
        """A few, to see what they score. They are not added to the study."""

    @property
    def calls_left(self) -> int:
        return int(sum(self._calls(q).sum() for q in self.questions)) - self._calls_done

    def _calls(self, question: Question) -> Ints:
        return question.calls(self._generates or bool(self._why_sampled.get(question)))

    def _note_answer(self, question: Question, item: int, run: int, got: Answer | Unscored) -> None:
        if not self._has_scored:
            self._has_scored = has_score(got, self.plan.form_shown(question.arm, item, run))
            self._until_a_score[item] = got

    def _check_for_scores(self) -> None:
        """Stop a run whose set-up is wrong, before the rest of it is paid for."""
        if self._has_scored or len(self._until_a_score) < _TRIES_FOR_A_SCORE:
            return
        got, form = next(reversed(self._until_a_score.values())), self.questions[0].arm.form
        text = got.text if isinstance(got, Answer) else got.answer
        said = f" Its last answer was {quoted(text)}." if text else ""
        remedy = "Give its scale, as in 1-5 or low,medium,high."
        if self.spec.task.scale or not text:
            remedy = f"The score read was {score_in_words(got, form)}. {_SET_UP}"
        raise NoScoresError(
            f"{self._judge_name} gave no score on {len(self._until_a_score)} items in a row, so "
            f"the run has stopped.{said} {remedy}"
        )

    def _prompt(self, question: Question, item: int, results: Results) -> Prompt | None:
        """None where the item cannot be asked, which `results` then records."""
        presented = self.plan.present(question.arm, item, question.run)
        prompt, shortened = fit_prompt(presented.form, presented.fields, self.spec, self.backend)
        if shortened:
            results.notes[question, item] = SHORTENED
        if self._trained_on and self.plan.digests(item) & self._trained_on:
            results.notes[question, item] = TRAINED_ON_ITEM
        if isinstance(prompt, Unscored):
            results.add_unscored(question, item, prompt)
            return None
        return prompt

    def _slots(self, question: Question, item: int) -> Iterator[Slot]:
        for temperature, run in np.argwhere(question.missing[:, item]).tolist():
            yield question, question.conditions[temperature], item, run

    def _requests(
        self, question: Question, item: int, prompt: Prompt
    ) -> Iterator[tuple[Slot, Request]]:
        spec = self.spec
        for slot in self._slots(question, item):
            _, condition, _, run = slot
            seed = call_seed(spec.seed, condition.id, self.plan.ids[item], run)
            heat = condition.temperature or 0
            yield slot, Request(prompt, heat, spec.top_p, spec.max_new_tokens, seed)

    def _continue_earlier(self, question: Question) -> None:
        """One condition must not mix two models, or two ways of judging."""
        earlier = self.plan.naming.earlier(question.conditions[0])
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
            condition.prompt_id: self.backend.provenance
            | Provenance(sampled_because=self._why_sampled.get(question))
            for question in self.questions
            for condition in question.all_conditions
        }


class BatchRun(JudgeRun):
    """For a model on this machine."""

    backend: BatchBackend

    def __init__(self, plan: Plan, judge: JudgeSpec, backend: BatchBackend, budget: Budget) -> None:
        super().__init__(plan, judge, backend)
        self._budget = budget

    def answers(self) -> Iterator[Study]:
        calls = np.sum([self._calls(question) for question in self.questions], axis=0)
        for items in self._batches():
            asked = [
                (q, item) for item in items.tolist() for q in self.questions if q.needs_model[item]
            ]
            if asked:
                self._budget.spend(count := int(calls[items].sum()))
                self._calls_done += count
                yield self._judge(asked).study(self._provenance(), self.backend.judge)
                self._check_for_scores()

    def first_answers(self) -> list[str]:
        question, requests = self.questions[0], []
        for item in np.flatnonzero(question.needs_model)[:_FIRST_ANSWERS].tolist():
            if prompt := self._prompt(question, item, Results(self.plan)):
                requests.append(next(self._requests(question, item, prompt))[1])
        self._budget.spend(len(requests))
        return [got.text for got in self.backend.generate(requests) if isinstance(got, Answer)]

    def _batches(self) -> Iterator[Ints]:
        """Items of like length together, but only within a stretch of the shuffled order, so that
        an unfinished run is still a fair sample. A resumed run has the same batches."""
        size, texts = self.backend.items_at_once, self.plan.items.fillna("").to_numpy(object)
        for start in range(0, len(texts), stretch := size * _BATCHES_SORTED_TOGETHER):
            tokens = [self.backend.count_tokens(" ".join(t)) for t in texts[start:][:stretch]]
            order = start + np.argsort(tokens, kind="stable")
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
            self._note_answer(slot[0], *slot[2:], answer)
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
        cut = {name: text[:length] + _MARK for name, text in fields.items() if len(text) > length}
        return form.prompt(fields | cut)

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
