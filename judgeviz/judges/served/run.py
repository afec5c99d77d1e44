"""A served model's part of a run: probabilities where the server gives them, or else samples."""

from collections.abc import Iterator, MutableMapping
from functools import partial

from judgeviz.judges.backend import Answer, Budget, Failure, Request, Unscored, Usage
from judgeviz.judges.concurrent import Call, ConcurrentRun
from judgeviz.judges.engine import Slot
from judgeviz.judges.plan import Plan
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.questions import Question
from judgeviz.judges.served.client import Reply
from judgeviz.judges.served.model import ServedModel, answer_in, read_reply, why_unreadable
from judgeviz.judges.spec import JudgeSpec


class ServedRun(ConcurrentRun[Reply]):
    backend: ServedModel

    def __init__(
        self,
        plan: Plan,
        judge: JudgeSpec,
        model: ServedModel,
        receipts: MutableMapping[str, str],
        budget: Budget,
    ) -> None:
        super().__init__(plan, judge, model, receipts, model.server.concurrency)
        model.receipts, model.client.budget = receipts, budget
        self._probes: dict[Request, Reply | Unscored] = {}
        self._unreadable: dict[tuple[str, ...], str | None] = {}

    def _calls_on(self, question: Question, item: int) -> Iterator[Call[Reply]]:
        def call(slot: Slot | None, request: Request) -> Call[Reply]:
            receipt = self.backend.receipt_for(request, slot is None)
            ask = partial(self._ask, request, slot is None)
            return Call(question, item, slot, request.prompt.as_one_text, receipt, ask)

        if (prompt := self._prompt(question, item, self._results)) is None:
            self._calls_done += int(self._calls(question)[item])
        elif self._generates or self._must_sample(question, prompt):
            yield from (call(*asked) for asked in self._requests(question, item, prompt))
        else:
            yield call(None, self._greedy(prompt))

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
                self.filed.append(self.backend.receipt_for(request, True))
        if labels in self._unreadable:
            self._why_sampled.setdefault(question, self._unreadable[labels])
        return self._why_sampled.get(question) is not None

    def _greedy(self, prompt: Prompt) -> Request:
        return Request(prompt, 0, 1, self.spec.max_new_tokens, 0)

    def _ask(self, request: Request, logprobs: bool) -> Reply | Unscored:
        probed = self._probes.pop(request, None) if logprobs else None
        return probed or self.backend.ask(request, logprobs)

    def _add(self, call: Call[Reply], reply: Reply | Unscored) -> tuple[Answer | Unscored, Usage]:
        results, question, place = self._results, call.question, len(self._results)
        if call.slot:
            results.add_answer(*call.slot, answer_in(reply))
        else:
            labels = self.plan.form_shown(question.arm, call.item, question.run).labels
            read = read_reply(reply, labels) if isinstance(reply, Reply) else reply
            if isinstance(read, Unscored):
                results.add_unscored(question, call.item, read)
            else:
                results.add_readings(question, {call.item: read})
        if isinstance(reply, Unscored):
            return reply, Usage()
        results.charge(place, reply.usage)
        return answer_in(reply), reply.usage

    def _outage_message(self, last: Unscored) -> str:
        return f'The server "{self.backend.spec.server}" fails on every item: {last.answer}'
