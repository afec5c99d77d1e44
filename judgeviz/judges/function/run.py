"""A function's part of a run."""

from collections.abc import Iterator, MutableMapping
from functools import partial

from judgeviz.judges.backend import Answer, Budget, Unscored, Usage
from judgeviz.judges.concurrent import Call, ConcurrentRun
from judgeviz.judges.function.judge import FunctionJudge, arguments_for
from judgeviz.judges.plan import Plan
from judgeviz.judges.questions import Question
from judgeviz.judges.spec import JudgeSpec
from judgeviz.results import digest


class FunctionRun(ConcurrentRun[Answer]):
    backend: FunctionJudge

    def __init__(
        self,
        plan: Plan,
        judge: JudgeSpec,
        backend: FunctionJudge,
        receipts: MutableMapping[str, str],
        budget: Budget,
    ) -> None:
        super().__init__(plan, judge, backend, receipts, backend.function.concurrency)
        backend.receipts, backend.budget = receipts, budget

    def _calls_on(self, question: Question, item: int) -> Iterator[Call[Answer]]:
        function, form = self.backend.function, question.arm.form
        columns = self.plan.columns_shown(question.arm, item, question.run)
        for slot in self._slots(question, item):
            _, condition, _, run = slot
            arguments = arguments_for(function, form, columns, condition.temperature)
            # Not by the condition, whose scale and criteria the answers may have yet to show.
            asked = condition.judge, function.revision, question.arm.settings, form.swapped, run
            receipt = digest(*asked, shown := str(arguments)).hex()
            ask = partial(self.backend.call_once, arguments, receipt)
            yield Call(question, item, slot, shown, receipt, ask)

    def _add(self, call: Call[Answer], reply: Answer | Unscored) -> tuple[Answer | Unscored, Usage]:
        assert call.slot is not None
        self._results.add_answer(*call.slot, reply)
        return reply, Usage()

    def _outage_message(self, last: Unscored) -> str:
        return f"{self._judge_name} fails on item after item. {last.answer}"
