"""A served judge's part of a run: many calls at once, and each answer saved as it comes."""

import time
from collections.abc import Iterator, MutableMapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice

from judgeviz.errors import InputError
from judgeviz.ingest.answers.verdicts import parse_answer
from judgeviz.judges.backend import Failure, Request, Unscored
from judgeviz.judges.engine import JudgeRun, Slot
from judgeviz.judges.outcome import FirstCall
from judgeviz.judges.plan import Plan, Question
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.results import Results
from judgeviz.judges.served.client import Reply
from judgeviz.judges.served.model import ServedModel, answer_in, read_reply, why_unreadable
from judgeviz.judges.spec import JudgeSpec
from judgeviz.study.study import Study

_SECONDS_A_SAVE = 0.5
# Calls wait in line, so that no worker is idle while the study is saved.
_QUEUED_A_WORKER = 32
# So many items that fail in a row are an outage, and not their own fault.
_OUTAGE = 5


@dataclass(frozen=True)
class _Call:
    """Without a `slot` it reads level probabilities. `steps` is its part of the progress."""

    question: Question
    item: int
    request: Request
    slot: Slot | None = None
    steps: int = 1


class ServedRun(JudgeRun):
    backend: ServedModel

    def __init__(
        self, plan: Plan, judge: JudgeSpec, model: ServedModel, receipts: MutableMapping[str, str]
    ) -> None:
        super().__init__(plan, judge, model)
        model.receipts, self._judge_spec = receipts, judge
        self._results, self._steps, self._settled = Results(plan), 0, list[str]()
        self._failures: list[tuple[_Call, Unscored]] = []
        self._probes: dict[Request, Reply | Unscored] = {}
        self._unreadable: dict[tuple[str, ...], str | None] = {}
        self._works = any(
            len(plan.study.scores(c)) for c in plan.conditions if c.judge == judge.judge_name
        )

    def answers(self) -> Iterator[tuple[Study, int]]:
        """Whatever stops it, the answers that have come are handed over first."""
        calls, workers = self._calls(), self.backend.server.concurrency
        pool, running = ThreadPoolExecutor(workers), dict[Future[Reply | Unscored], _Call]()
        try:
            try:
                # The first call goes alone, and learns what the server takes for all the others.
                for call in islice(calls, 1):
                    self._record(call, self._ask(call))
                yield from self._saved()
                while True:
                    for call in islice(calls, workers * _QUEUED_A_WORKER - len(running)):
                        running[pool.submit(self._ask, call)] = call
                    if not running:
                        break
                    due = time.monotonic() + _SECONDS_A_SAVE
                    while running and (left := due - time.monotonic()) > 0:
                        for done in wait(running, left, FIRST_COMPLETED).done:
                            self._record(running.pop(done), done.result())
                    yield from self._saved()
                if self._failures and not self._works:
                    raise self._outage()
            except (InputError, OSError):
                pool.shutdown(cancel_futures=True)
                for future, call in running.items():
                    if not (future.cancelled() or future.exception()):
                        self._record(call, future.result(), stopping=True)
                yield from self._saved()
                raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def try_one(self) -> FirstCall | None:
        """Its answer stays among the receipts, for the run to take."""
        for call in self._calls():
            self._record(call, self._ask(call))
            if self.first_call:
                break
        if self._failures and not self.first_call:
            raise self._outage()
        return self.first_call

    def _calls(self) -> Iterator[_Call]:
        """Items that failed before come last, so that they cannot hold up the rest."""
        places = range(len(self.plan.items))
        asked = (
            (question, item)
            for retried in (False, True)
            for item in places
            for question in self.questions
            if question.needs_model[item] and question.failed[item] == retried
        )
        for question, item in asked:
            if (prompt := self._prompt(question, item, self._results)) is None:
                self._steps += int(question.calls(self.spec.method == "generate")[item])
            elif self.spec.method == "generate" or self._must_sample(question, prompt):
                for at, (slot, request) in enumerate(self._requests(question, item, prompt)):
                    yield _Call(
                        question, item, request, slot, int(self.spec.method == "generate" or not at)
                    )
            else:
                yield _Call(question, item, self._greedy(prompt))

    def _must_sample(self, question: Question, prompt: Prompt) -> bool:
        """The first reply with any text settles it, for every question with these labels."""
        labels = tuple(sorted(prompt.labels))
        if question not in self._why_sampled and labels not in self._unreadable:
            request = self._greedy(prompt)
            reply = self._probes[request] = self.backend.ask(request, logprobs=True)
            if isinstance(reply, Unscored) and reply.reason == Failure.NO_LOGPROBS:
                self._unreadable[labels] = Failure.NO_LOGPROBS
            elif isinstance(reply, Reply) and reply.text and not reply.refusal:
                self._unreadable[labels] = why_unreadable(reply, prompt.labels)
            if self._unreadable.get(labels):
                self._settled.append(self.backend.receipt_for(request, True))
        if labels in self._unreadable:
            self._why_sampled.setdefault(question, self._unreadable[labels])
        return self._why_sampled.get(question) is not None

    def _greedy(self, prompt: Prompt) -> Request:
        return Request(prompt, 0, 1, self.spec.max_new_tokens, 0)

    def _ask(self, call: _Call) -> Reply | Unscored:
        reads = call.slot is None
        probed = self._probes.pop(call.request, None) if reads else None
        return probed or self.backend.ask(call.request, logprobs=reads)

    def _record(self, call: _Call, reply: Reply | Unscored, stopping: bool = False) -> None:
        self._steps += call.steps
        if isinstance(reply, Unscored) and reply.reason in (Failure.SERVER_ERROR, Failure.REJECTED):
            self._failures.append((call, reply))
            if self._works:
                self._add(call, reply)
            fresh = {c.item for c, _ in self._failures if not c.question.failed[c.item]}
            if len(fresh) >= _OUTAGE and not stopping:
                raise self._outage()
            return
        # Until something has worked, a failure may be the set-up's, and is not stored.
        for failed, why in self._failures * (not self._works):
            self._add(failed, why)
        self._works, self._failures = True, []
        self._add(call, reply)

    def _add(self, call: _Call, reply: Reply | Unscored) -> None:
        results, prompt, count = self._results, call.request.prompt, len(self._results)
        if call.slot:
            results.add_answer(*call.slot, answer_in(reply))
        elif isinstance(
            read := read_reply(reply, prompt.labels) if isinstance(reply, Reply) else reply,
            Unscored,
        ):
            results.add_unscored(call.question, call.item, read)
        else:
            results.add_readings(call.question, {call.item: read})
        if isinstance(reply, Reply):
            results.charge(count, reply.usage)
            self._settled.append(self.backend.receipt_for(call.request, call.slot is None))
            self.first_call = self.first_call or self._described(call, reply)

    def _described(self, call: _Call, reply: Reply) -> FirstCall:
        run = call.slot[3] if call.slot else call.question.run
        form = self.plan.present(call.question.arm, call.item, run).form
        parsed = parse_answer(reply.text, form.answer_scale, reply.cut_off)
        score = (
            f"none, as {parsed.reason}"
            if parsed.score is None
            else form.scale.name_of(form.score_of(parsed.score))
        )
        calls = sum(int(question.calls(call.slot is not None).sum()) for question in self.questions)
        prompt = call.request.prompt.text
        return FirstCall(self._judge_spec.judge_name, prompt, reply.text, score, calls, reply.usage)

    def _saved(self) -> Iterator[tuple[Study, int]]:
        """The caller has saved an addition by the time that it asks for the next."""
        results, steps, settled = self._results, self._steps, self._settled
        if results:
            self._results, self._steps, self._settled = Results(self.plan), 0, []
            yield results.study(self._provenance(), self.backend.judge), steps
            for key in settled:
                self.backend.receipts.pop(key, None)

    def _outage(self) -> InputError:
        _, last = self._failures[-1]
        return InputError(
            f'The server "{self._judge_spec.server}" fails on every item: {last.answer}'
        )
