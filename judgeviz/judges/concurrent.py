"""A judge that takes many calls at once: a model on a server, or a function. Each answer is saved
as it comes."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, MutableMapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from judgeviz.errors import InputError
from judgeviz.judges.backend import ERRORS, Answer, Backend, Unscored, Usage, is_outage
from judgeviz.judges.engine import JudgeRun, Slot
from judgeviz.judges.outcome import FirstCall
from judgeviz.judges.plan import Plan
from judgeviz.judges.questions import Question
from judgeviz.judges.reading import score_in_words
from judgeviz.judges.results import Results
from judgeviz.judges.spec import JudgeSpec
from judgeviz.study.study import Study

Reply = TypeVar("Reply")

_SECONDS_A_SAVE = 0.5
# Calls wait in line, so that no worker is idle while the study is saved.
_QUEUED_A_WORKER = 32


@dataclass(frozen=True)
class Call(Generic[Reply]):
    """Without a `slot` it reads level probabilities. `shown` is what the judge is given."""

    question: Question
    item: int
    slot: Slot | None
    shown: str
    receipt: str
    ask: Callable[[], Reply | Unscored]


class ConcurrentRun(JudgeRun, Generic[Reply]):
    def __init__(
        self,
        plan: Plan,
        judge: JudgeSpec,
        backend: Backend,
        receipts: MutableMapping[str, str],
        workers: int,
    ) -> None:
        super().__init__(plan, judge, backend)
        self._receipts, self._workers = receipts, workers
        self._results = Results(plan)
        self._running: dict[Future[Reply | Unscored], Call[Reply]] = {}
        self._failures: list[tuple[Call[Reply], Unscored]] = []
        self._recovered_from: set[int] = set()
        self._has_answered = self._has_scored

    @abstractmethod
    def _calls_on(self, question: Question, item: int) -> Iterator[Call[Reply]]: ...

    @abstractmethod
    def _add(self, call: Call[Reply], reply: Reply | Unscored) -> tuple[Answer | Unscored, Usage]:
        """Put a reply among the results. Returns what the judge said, and what that took."""

    @abstractmethod
    def _outage_message(self, last: Unscored) -> str: ...

    @property
    def calls_left(self) -> int:
        begun = sum(future.running() or future.done() for future in self._running)
        return super().calls_left - begun

    def answers(self) -> Iterator[Study]:
        """Whatever stops it, the answers that have come are handed over first."""
        pool = ThreadPoolExecutor(self._workers)
        try:
            try:
                calls = self._after_opening()
                yield from self._additions()
                yield from self._at_once(calls, pool)
                if self._failures and not self._has_answered:
                    raise self._outage()
            except (InputError, OSError, KeyboardInterrupt):
                pool.shutdown(cancel_futures=True)
                while self._running:
                    future, call = self._running.popitem()
                    if not (future.cancelled() or future.exception()):
                        self._record(call, future.result())
                yield from self._additions()
                raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def first_answers(self) -> list[str]:
        self._after_opening()
        if self._failures and not self._has_answered:
            raise self._outage()
        return [got.text for got in self._until_a_score.values() if isinstance(got, Answer)][-1:]

    def try_one(self) -> FirstCall | None:
        """An answer with a score stays among the receipts, for the run to take."""
        for call in chain.from_iterable(self._calls_by_item()):
            self._record(call, call.ask())
            if self.first_call:
                break
            self._check_for_outage()
        if self._failures and not self.first_call:
            raise self._outage()
        if not self._has_scored:
            for receipt in self.filed:
                self._receipts.pop(receipt, None)
        return self.first_call

    def _after_opening(self) -> Iterator[Call[Reply]]:
        """Calls go alone, each on another item, until one gives a score. The first also learns
        what a server takes. Returns all the others."""
        by_item, begun = self._calls_by_item(), []
        for calls in by_item:
            begun.append(calls)
            for call in islice(calls, 1):
                self._record(call, call.ask())
                self._check_for_outage()
                self._check_for_scores()
            if self._has_scored and self.first_call:
                break
        return chain.from_iterable(chain(begun, by_item))

    def _at_once(self, calls: Iterator[Call[Reply]], pool: ThreadPoolExecutor) -> Iterator[Study]:
        running, ended = self._running, SimpleQueue[Future[Reply | Unscored]]()
        due = time.monotonic() + _SECONDS_A_SAVE
        while True:
            for call in islice(calls, self._workers * _QUEUED_A_WORKER - len(running)):
                running[future := pool.submit(call.ask)] = call
                future.add_done_callback(ended.put)
            if not running:
                break
            with suppress(Empty):
                future = ended.get(timeout=_SECONDS_A_SAVE)
                self._record(running.pop(future), future.result())
                self._check_for_outage()
            if time.monotonic() > due:
                yield from self._additions()
                due = time.monotonic() + _SECONDS_A_SAVE
        yield from self._additions()

    def _calls_by_item(self) -> Iterator[Iterator[Call[Reply]]]:
        """Items that failed before come last, so that they cannot hold up the rest."""

        def calls_on(item: int, again: bool) -> Iterator[Call[Reply]]:
            for question in self.questions:
                if question.needs_model[item] and question.failed[item] == again:
                    yield from self._calls_on(question, item)

        places = range(len(self.plan.items))
        return (calls_on(item, again) for again in (False, True) for item in places)

    def _record(self, call: Call[Reply], reply: Reply | Unscored) -> None:
        self._calls_done += 1
        if isinstance(reply, Unscored) and reply.reason in ERRORS:
            self._failures.append((call, reply))
            if self._has_answered:
                self._add(call, reply)
            return
        # Until something has worked, a failure may be the set-up's, and is not stored.
        for failed, why in [] if self._has_answered else self._failures:
            self._add(failed, why)
        self._recovered_from |= {failed.item for failed, _ in self._failures}
        self._has_answered, self._failures = True, []
        answer, usage = self._add(call, reply)
        if not isinstance(reply, Unscored):
            self.filed.append(call.receipt)
            run = call.slot[3] if call.slot else call.question.run
            self._note_answer(call.question, call.item, run, answer)
            self.first_call = self.first_call or self._described(call, run, answer, usage)

    def _described(
        self, call: Call[Reply], run: int, answer: Answer | Unscored, usage: Usage
    ) -> FirstCall:
        form = self.plan.form_shown(call.question.arm, call.item, run)
        text = answer.text if isinstance(answer, Answer) else answer.answer or ""
        calls = sum(int(question.calls(call.slot is not None).sum()) for question in self.questions)
        score = score_in_words(answer, form)
        return FirstCall(self._judge_name, call.shown, text, score, calls, usage)

    def _additions(self) -> Iterator[Study]:
        if results := self._results:
            self._results = Results(self.plan)
            yield results.study(self._provenance(), self.backend.judge)

    def _check_for_outage(self) -> None:
        fresh = {call.item for call, _ in self._failures if not call.question.failed[call.item]}
        if is_outage(len(fresh), len(self._recovered_from)):
            raise self._outage()

    def _outage(self) -> InputError:
        return InputError(self._outage_message(self._failures[-1][1]))
