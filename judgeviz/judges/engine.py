"""Judge what a spec asks and the study lacks, saving as it goes."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from judgeviz.analysis.sampling import item_seed
from judgeviz.arrays import Ints
from judgeviz.errors import InputError
from judgeviz.judges.arms import Arm
from judgeviz.judges.backend import Backend, Reading, Request, Unscored
from judgeviz.judges.connect import Connect, open_backend
from judgeviz.judges.fitting import SHORTENED, fit_prompt
from judgeviz.judges.paraphrase import write_paraphrases
from judgeviz.judges.plan import Plan, Question
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.results import Results
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.judges.training.record import Record
from judgeviz.study import store
from judgeviz.study.experiments import TRAINED_ON_ITEM

_BATCHES_SORTED_TOGETHER = 8
_SAVES_BETWEEN_MERGES = 100
_Together = tuple[int, Arm | None]


@dataclass(frozen=True)
class Progress:
    """Counts of prompts to read, answers to generate or steps to train, over all judges."""

    judge: str
    done: int
    total: int
    loading: bool = False
    training: bool = False

    @property
    def doing(self) -> str:
        verb = "Loading" if self.loading else "Training" if self.training else "Judging with"
        return f"{verb} {self.judge}"


class StudyBusyError(InputError):
    pass


def judge_items(
    spec: RunSpec,
    folder: Path,
    report: Callable[[Progress], None] = lambda _: None,
    connect: Connect = open_backend,
) -> None:
    """Add the spec's decisions to the study in `folder`. Calling it again resumes."""
    with _only_run(folder):
        plan = Plan(spec, store.load_study(folder))
        if write_paraphrases(plan, folder, connect):
            plan = Plan(spec, store.load_study(folder))
        _draw_from_stored(plan, folder)
        done, total, saves = 0, sum(map(plan.calls, spec.judges)), itertools.count(1)
        for judge in filter(plan.calls, spec.judges):
            report(Progress(judge.judge_name, done, total, loading=True))
            for finished in _JudgeRun(plan, judge, connect(judge, spec)).save_into(folder):
                done += finished
                report(Progress(judge.judge_name, done, total))
                if next(saves) % _SAVES_BETWEEN_MERGES == 0:
                    store.merge_parts(folder)
        store.merge_parts(folder)


def draw_from_stored(spec: RunSpec, folder: Path) -> None:
    """Add only what stored probabilities already answer. No model is loaded."""
    with _only_run(folder):
        _draw_from_stored(Plan(spec, store.load_study(folder)), folder)


def _draw_from_stored(plan: Plan, folder: Path) -> None:
    results, provenance = Results(plan), {}
    for question in plan.all_questions:
        earlier = plan.earlier(question.conditions[0])
        if earlier and question.stored.any():
            results.add_stored(question)
            provenance[earlier.prompt_id] = earlier.provenance
    if results:
        store.append_results(results.study(provenance, None), folder)


@contextmanager
def _only_run(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".running", timeout=0)
    try:
        lock.acquire()
    except Timeout as why:
        raise StudyBusyError(f"Another run is writing to {folder.name}. Wait for it.") from why
    try:
        yield
    finally:
        lock.release()


class _JudgeRun:
    def __init__(self, plan: Plan, judge: JudgeSpec, backend: Backend) -> None:
        self.plan, self.spec, self.backend = plan, plan.spec, backend
        self.questions = plan.questions[judge]
        record = None if judge.server else Record.of(judge.model)
        self._trained_on = set(record.seen if record else ())
        self._why_sampled: dict[Question, str | None] = {}
        for question in self.questions:
            self._continue_earlier(question)

    def save_into(self, folder: Path) -> Iterator[int]:
        """Yields the calls that each save finished."""
        yield 0
        calls = np.sum([q.calls(self.spec.method == "generate") for q in self.questions], axis=0)
        for items in self._batches():
            asked = [
                (q, item) for item in items.tolist() for q in self.questions if q.needs_model[item]
            ]
            if asked:
                results = self._judge(asked)
                store.append_results(results.study(self._provenance(), self.backend.judge), folder)
                yield int(calls[items].sum())

    def _batches(self) -> Iterator[Ints]:
        """Items of like length together, but only within a stretch of the shuffled order, so that
        an unfinished run is still a fair sample. A resumed run has the same batches."""
        size, lengths = self.backend.items_at_once, self.plan.lengths
        for start in range(0, len(lengths), stretch := size * _BATCHES_SORTED_TOGETHER):
            order = start + np.argsort(lengths[start : start + stretch], kind="stable")
            yield from np.split(order, range(size, len(order), size))

    def _judge(self, asked: list[tuple[Question, int]]) -> Results:
        results = Results(self.plan)
        prompts: dict[Question, dict[int, Prompt]] = {}
        for question, item in asked:
            put = self.plan.put(question.arm, item, question.run)
            prompt, shortened = fit_prompt(put.form, put.fields, self.spec, self.backend)
            if shortened:
                results.notes[question, item] = SHORTENED
            if self._trained_on and self.plan.digest(item) in self._trained_on:
                results.notes[question, item] = TRAINED_ON_ITEM
            if isinstance(prompt, Unscored):
                results.add_unscored(question, item, prompt)
            else:
                prompts.setdefault(question, {})[item] = prompt

        to_read: dict[_Together, dict[Question, Prompt]] = {}
        to_generate: list[tuple[Question, int, Prompt]] = []
        for question, own in prompts.items():
            if self.spec.method == "generate" or self._must_sample(question, list(own.values())):
                to_generate += [(question, item, prompt) for item, prompt in own.items()]
            else:
                # An item's prompts share one pass, which grows as its square: arms go apart.
                apart = question.arm if question.arm.repetitions else None
                for item, prompt in own.items():
                    to_read.setdefault((item, apart), {})[question] = prompt
        self._read(to_read, results)
        self._generate(to_generate, results)
        return results

    def _read(self, prompts: dict[_Together, dict[Question, Prompt]], results: Results) -> None:
        replies = self.backend.probabilities([list(own.values()) for own in prompts.values()])
        readings: dict[Question, dict[int, Reading]] = {}
        for ((item, _), own), got in zip(prompts.items(), replies, strict=True):
            for question, reply in zip(own, got, strict=True):
                if isinstance(reply, Unscored):
                    results.add_unscored(question, item, reply)
                else:
                    readings.setdefault(question, {})[item] = reply
        for question, by_item in readings.items():
            results.add_readings(question, by_item)

    def _generate(self, prompts: list[tuple[Question, int, Prompt]], results: Results) -> None:
        spec, slots, requests = self.spec, [], []
        for question, item, prompt in prompts:
            for index, run in np.argwhere(question.missing[:, item]).tolist():
                condition = question.conditions[index]
                seed = item_seed(spec.seed, condition.id, f"{self.plan.items.index[item]}/{run}")
                slots.append((question, condition, item, run))
                requests.append(
                    Request(
                        prompt, condition.temperature or 0, spec.top_p, spec.max_new_tokens, seed
                    )
                )
        for slot, answer in zip(slots, self.backend.generate(requests), strict=True):
            results.add_answer(*slot, answer)

    def _must_sample(self, question: Question, prompts: list[Prompt]) -> bool:
        if question not in self._why_sampled:
            self._why_sampled[question] = self.backend.lacks_probabilities(prompts)
        return self._why_sampled[question] is not None

    def _continue_earlier(self, question: Question) -> None:
        """One condition must not mix two models, or two ways of judging."""
        earlier = self.plan.earlier(question.conditions[0])
        if earlier is None:
            return
        for key in ("revision", "chat_template"):
            before, now = earlier.provenance.get(key), self.backend.provenance.get(key)
            if before != now:
                raise InputError(
                    f"{earlier.judge} judged this study with {key} {before}, and now has {now}. "
                    "Set it back, or give the judge another `name`."
                )
        if question.stored.any() or "sampled_because" in earlier.provenance:
            self._why_sampled[question] = earlier.provenance.get("sampled_because")

    def _provenance(self) -> dict[str, dict[str, Any]]:
        return {
            question.conditions[0].prompt_id: self.backend.provenance
            | ({"sampled_because": why} if (why := self._why_sampled.get(question)) else {})
            for question in self.questions
        }
