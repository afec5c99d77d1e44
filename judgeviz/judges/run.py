"""A run: judge what a spec asks and its study lacks, saving as it goes."""

import errno
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, cast

import pandas as pd

from judgeviz.errors import InputError
from judgeviz.judges.backend import OF_A_FUNCTION, Budget, FixedTemperatureError
from judgeviz.judges.concurrent import ConcurrentRun
from judgeviz.judges.connect import Connect, open_backend
from judgeviz.judges.criteria_gold import with_gold_unasked
from judgeviz.judges.engine import BatchRun, JudgeRun
from judgeviz.judges.function.run import FunctionRun
from judgeviz.judges.items import read_items, with_items
from judgeviz.judges.outcome import FirstCall, Outcome
from judgeviz.judges.paraphrase import write_paraphrases
from judgeviz.judges.plan import Plan, plan_run
from judgeviz.judges.reading import settled_by
from judgeviz.judges.results import Results
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.numerals import listed
from judgeviz.storage.receipts import Receipts, receipts_in
from judgeviz.storage.store import SUFFIX, StudyFolder
from judgeviz.study.batch import Batch, batch_id, now
from judgeviz.study.batches import in_batch
from judgeviz.study.study import Study

Report = Callable[["Progress"], None]
Prepare = Callable[[Study], Study]

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run(
    spec: Mapping[str, Any] | str | PathLike[str],
    out: str | PathLike[str],
    *,
    budget: int | None = None,
) -> Study:
    """Judge items with models or functions. The same call again resumes.

    Parameters
    ----------
    spec
        The path of a run spec, or a dict of its keys. In a dict, `items` may be a DataFrame, and a
        judge may be a function.
    out
        The study's folder. What it already holds is kept, and is not judged again.
    budget
        The most calls to make. A run that needs more is refused.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> def by_length(item):
    ...     return min(len(item["review"].split()), 5)
    >>> items = pd.DataFrame({"review": ["Cold soup.", "A lovely, long evening out."]})
    >>> study = judgeviz.run({"items": items, "judges": [by_length], "runs": 1}, "soup")
    >>> sorted(study.decisions["score"])
    [2.0, 5.0]
    """
    items = None
    if not isinstance(spec, Mapping):
        asked = RunSpec.read(Path(spec))
    elif isinstance(given := spec.get("items"), pd.DataFrame | Study):
        asked = RunSpec.from_caller({**spec, "items": None})
        items = read_items(asked, given)
    else:
        asked = RunSpec.from_caller(spec)
    with started(asked, Path(out), items, budget) as going:
        going.complete()
    return StudyFolder(Path(out)).read()


def plan_into(
    spec: RunSpec, path: Path, items: Study | None = None, prepare: Prepare = lambda study: study
) -> Plan:
    """What a run into the study at `path` would ask. Nothing is written."""
    if path.suffix == SUFFIX:
        raise InputError(f"A run saves as it goes, into a folder. Leave out {SUFFIX}.")
    folder, items = StudyFolder(path), items or _items_named(spec)
    if folder.exists:
        stored = prepare(folder.read())
        return plan_run(spec, with_items(stored, items) if items else stored)
    if not items:
        raise InputError(f"The spec names no `items`, and {path} is not yet a study.")
    return plan_run(spec, items)


@contextmanager
def started(
    spec: RunSpec,
    path: Path,
    items: Study | None = None,
    budget: int | None = None,
    prepare: Prepare = lambda study: study,
) -> Iterator["Run"]:
    """The only run on the study at `path`. One that is refused leaves the study as it was.

    `items` stand in for those that the spec names. A study that is there already is first
    changed by `prepare`, and then given them.
    """
    folder, items = StudyFolder(path), items or _items_named(spec)
    check_budget(plan_into(spec, path, items, prepare), budget)
    with naming_a_full_disk(), folder.running():
        if items and folder.exists:
            folder.update(lambda stored: with_items(prepare(stored), items))
        elif items:
            folder.save(items)
        yield Run(spec, folder, Budget(budget))


def _items_named(spec: RunSpec) -> Study | None:
    return read_items(spec, spec.items) if spec.items else None


def check_budget(plan: Plan, budget: int | None) -> None:
    if budget is not None and (calls := plan.all_calls) > budget:
        raise InputError(
            f"This run needs {calls:,} calls, over the budget of {budget:,}. Take fewer items with "
            "`sample`, or raise the budget."
        )


@contextmanager
def naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as why:
        if why.errno not in _NO_SPACE:
            raise
        raise InputError(
            "The disk is full. Free some space and start the run again. It goes on from the "
            "answers that it has saved."
        ) from why


def try_one_call(plan: Plan, judge: JudgeSpec, receipts: dict[str, str]) -> FirstCall | None:
    """With a server or a function, before anything is started. Its answer is left in `receipts`."""
    judging = judge_run(plan, judge, open_backend(judge), receipts, Budget())
    try:
        return cast(ConcurrentRun[Any], judging).try_one()
    except FixedTemperatureError as why:
        return try_one_call(at_fixed_temperature(plan, judge, why), judge, receipts)


def judge_run(
    plan: Plan, judge: JudgeSpec, backend: Any, receipts: MutableMapping[str, str], budget: Budget
) -> JudgeRun:
    if judge.is_local:
        return BatchRun(plan, judge, backend, budget)
    if judge.function:
        return FunctionRun(plan, judge, backend, receipts, budget)
    from judgeviz.judges.served.run import ServedRun  # The client takes long to import.

    return ServedRun(plan, judge, backend, receipts, budget)


def at_fixed_temperature(plan: Plan, judge: JudgeSpec, why: FixedTemperatureError) -> Plan:
    """A temperature that the user chose is never changed for them."""
    if plan.spec.temperatures or judge in plan.fixed_temperature:
        raise why
    return replace(plan, fixed_temperature=plan.fixed_temperature | {judge})


class Run:
    """All that it asks counts against one `budget`."""

    def __init__(self, spec: RunSpec, folder: StudyFolder, budget: Budget | None = None) -> None:
        self.folder, self.budget = folder, budget or Budget()
        self._latest, self._began = folder.read(), now()
        self.plan = plan_run(spec, self._latest)

    def read(self) -> Study:
        """The study as it is now. It is read again only if it has changed."""
        if self._latest.origins[0].version != self.folder.version():
            self._latest = self.folder.read()
        return self._latest

    def ask_next(self, spec: RunSpec) -> None:
        """Go on to another spec, on the study as it is now."""
        self.plan = replace(
            plan_run(spec, self.read()), fixed_temperature=self.plan.fixed_temperature
        )

    def draw_from_stored(self) -> None:
        """Add what stored probabilities already answer. No model is loaded."""
        results, provenance = Results(self.plan), {}
        for question in self.plan.all_questions:
            earlier = self.plan.naming.earlier(question.conditions[0])
            if earlier and question.stored.any():
                results.add_stored(question)
                provenance[earlier.prompt_id] = earlier.provenance
        if results:
            self._save(results.study(provenance, None))

    def judge(self, report: Report = lambda _: None, connect: Connect = open_backend) -> Outcome:
        if (paraphrases := write_paraphrases(self.plan, connect, self.budget)) is not None:
            self._save(Study(self.plan.study.name, paraphrases))
            self.ask_next(self.plan.spec)
        with receipts_in(self.folder.path) as receipts:
            if self.plan.needs_trial:
                connect = cache(connect)
                report = self._settle(report, connect, receipts)
            self.draw_from_stored()
            for judge in filter(self.plan.calls, self.plan.spec.judges):
                self._with(judge, connect, receipts, report, partial(self._file, receipts))
        self.folder.fold_journal()
        return self.outcome()

    def complete(self, report: Report = lambda _: None) -> Outcome:
        """Judge, and then give each of the judge's criteria the gold that is named after it."""
        outcome, spec = self.judge(report), self.plan.spec
        if outcome.scored and len(criteria := list(spec.task.criteria)) > 1:
            self.folder.update(lambda stored: with_gold_unasked(stored, criteria, spec.gold_scale))
        return outcome

    def outcome(self) -> Outcome:
        return Outcome.of(self.plan, self.read())

    def take_receipts(self, receipts: Mapping[str, str]) -> None:
        """Answers that were paid for before the run began."""
        with receipts_in(self.folder.path) as kept:
            kept.update(receipts)

    def _settle(self, report: Report, connect: Connect, receipts: Receipts) -> Report:
        """Learn the judge's criteria from its first answer. Its scale takes every answer, and they
        wait among the receipts meanwhile. Returns where to report what is then left to do."""
        task, answers = self.plan.spec.task, list[str]()

        def listen(judging: JudgeRun) -> Iterator[None]:
            if task.scale:
                answers.extend(judging.first_answers())
                return
            for addition in judging.answers():
                rows = addition.decisions
                answers.extend(rows["answer"][~rows["reason"].isin(OF_A_FUNCTION)].dropna())
                yield

        for judge in self.plan.spec.judges:
            self._with(judge, connect, receipts, report, listen)
        gold = list(self.plan.study.gold_scales.values())
        self.plan = self.plan.settled(settled_by(task, answers, gold))
        return report if task.scale else lambda _: None

    def _file(self, receipts: Receipts, judging: JudgeRun) -> Iterator[None]:
        for addition in judging.answers():
            self._save(addition)
            receipts.strike_off(judging.filed)
            judging.filed.clear()
            yield

    def _with(
        self,
        judge: JudgeSpec,
        connect: Connect,
        receipts: Receipts,
        report: Report,
        work: Callable[[JudgeRun], Iterator[None]],
    ) -> None:
        """Do the work with one judge, and report after each of its steps."""
        judges = self.plan.spec.judges
        later = sum(map(self.plan.calls, judges[judges.index(judge) + 1 :]))

        def tell(left: int, **more: Any) -> None:
            spent = self.budget.spent
            report(Progress(judge.judge_name, spent, spent + max(left, 0) + later, **more))

        tell(self.plan.calls(judge), loading=True)
        backend = connect(judge)
        while True:
            judging = judge_run(self.plan, judge, backend, receipts, self.budget)
            tell(judging.calls_left)
            try:
                for _ in work(judging):
                    tell(judging.calls_left, first_call=judging.first_call)
                return
            except FixedTemperatureError as why:
                latest = replace(self.plan, study=self.read())
                self.plan = at_fixed_temperature(latest, judge, why)

    def _save(self, addition: Study) -> None:
        judges = listed([judge.judge_name for judge in self.plan.spec.judges])
        # A run that is resumed on the same day goes on with the same batch.
        batch = Batch(
            batch_id(judges, self._began.date()), f"Run of {judges}", "run", added=self._began
        )
        self.folder.append(in_batch(addition, batch), self.plan.study.origins[0])


@dataclass(frozen=True)
class Progress:
    """Counts of calls, or of steps of training, over all judges. Every try is a call."""

    judge: str
    done: int
    total: int
    loading: bool = False
    training: bool = False
    first_call: FirstCall | None = None

    @property
    def doing(self) -> str:
        verb = "Loading" if self.loading else "Training" if self.training else "Judging with"
        return f"{verb} {self.judge}"
