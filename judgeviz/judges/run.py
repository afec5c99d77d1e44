"""A run: judge what a spec asks and its study lacks, saving as it goes."""

import errno
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

from judgeviz.errors import InputError
from judgeviz.ingest.read import mapping_of, study_from_items
from judgeviz.ingest.tables import read_table
from judgeviz.judges.backend import Backend, FixedTemperatureError
from judgeviz.judges.connect import Connect, open_backend
from judgeviz.judges.engine import BatchRun, JudgeRun
from judgeviz.judges.outcome import FirstCall, Outcome
from judgeviz.judges.paraphrase import write_paraphrases
from judgeviz.judges.plan import Plan, plan_run
from judgeviz.judges.results import Results
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.numerals import listed
from judgeviz.storage.receipts import receipts_in
from judgeviz.storage.store import SUFFIX, StudyFolder, is_saved_study, store_at
from judgeviz.study.batch import Batch, batch_id, now
from judgeviz.study.batches import in_batch
from judgeviz.study.combine import extended
from judgeviz.study.study import Study

Report = Callable[["Progress"], None]

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run(spec: Mapping[str, Any] | str | PathLike[str], out: str | PathLike[str]) -> Study:
    """Judge items with models. The same call again resumes.

    Parameters
    ----------
    spec
        The path of a run spec, or a dict of its keys.
    out
        The study's folder. What it already holds is kept, and is not judged again.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> pd.DataFrame({"review": ["Cold soup.", "Lovely."]}).to_csv("items.csv", index=False)
    >>> spec = {"items": "items.csv", "task": "review_satisfaction", "runs": 2}
    >>> study = judgeviz.run(spec | {"judges": ["google/flan-t5-small"]}, "soup")
    >>> len(study.decisions)
    4
    """
    asked = RunSpec.of(dict(spec)) if isinstance(spec, Mapping) else RunSpec.read(Path(spec))
    with started(asked, Path(out)) as going:
        going.judge()
    return StudyFolder(Path(out)).read()


@contextmanager
def started(spec: RunSpec, path: Path) -> Iterator["Run"]:
    """The only run on the study at `path`. One that is refused leaves the study as it was."""
    if path.suffix == SUFFIX:
        raise InputError(f"A run saves as it goes, into a folder. Leave out {SUFFIX}.")
    folder, items = StudyFolder(path), spec.items and read_items(spec, spec.items)
    if not folder.exists:
        if not items:
            raise InputError(f"The spec names no `items`, and {path} is not yet a study.")
        plan_run(spec, items)
    with naming_a_full_disk(), folder.running():
        if items and folder.exists:
            folder.update(lambda stored: plan_run(spec, extended(stored, items)).study)
        elif items:
            folder.save(items)
        yield Run(spec, folder)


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


def read_items(spec: RunSpec, path: Path) -> Study:
    if is_saved_study(path):
        study = store_at(path).read()
    else:
        study = study_from_items(
            read_table(path),
            mapping_of(None, columns=spec.columns or {}, gold_scale=spec.gold_scale),
        )
    return replace(
        study,
        name=spec.name or study.name,
        description=spec.description or study.description,
        gold_source=spec.gold_source or study.gold_source,
    )


def try_one_call(plan: Plan, judge: JudgeSpec, receipts: dict[str, str]) -> FirstCall | None:
    """With a served judge, before anything is started. Its answer is left in `receipts`."""
    from judgeviz.judges.served.run import ServedRun

    judging = cast(ServedRun, judge_run(plan, judge, open_backend(judge), receipts))
    try:
        return judging.try_one()
    except FixedTemperatureError as why:
        return try_one_call(at_fixed_temperature(plan, judge, why), judge, receipts)


def judge_run(
    plan: Plan, judge: JudgeSpec, backend: Any, receipts: MutableMapping[str, str]
) -> JudgeRun:
    if not judge.server:
        return BatchRun(plan, judge, backend)
    from judgeviz.judges.served.run import ServedRun  # The client takes long to import.

    return ServedRun(plan, judge, backend, receipts)


def at_fixed_temperature(plan: Plan, judge: JudgeSpec, why: FixedTemperatureError) -> Plan:
    """A temperature that the user chose is never changed for them."""
    if plan.spec.temperatures or judge in plan.fixed_temperature:
        raise why
    return replace(plan, fixed_temperature=plan.fixed_temperature | {judge})


class Run:
    def __init__(self, spec: RunSpec, folder: StudyFolder) -> None:
        self._folder, self.plan = folder, plan_run(spec, folder.read())
        self._began = now()

    def draw_from_stored(self) -> None:
        """Add what stored probabilities already answer. No model is loaded."""
        results, provenance = Results(self.plan), {}
        for question in self.plan.all_questions:
            earlier = self.plan.earlier(question.conditions[0])
            if earlier and question.stored.any():
                results.add_stored(question)
                provenance[earlier.prompt_id] = earlier.provenance
        if results:
            self._save(results.study(provenance, None))

    def judge(self, report: Report = lambda _: None, connect: Connect = open_backend) -> Outcome:
        spec = self.plan.spec
        if (paraphrases := write_paraphrases(self.plan, connect)) is not None:
            self._save(Study(self.plan.study.name, paraphrases))
            self.plan = plan_run(spec, self._folder.read())
        self.draw_from_stored()
        done, total = 0, sum(map(self.plan.calls, spec.judges))
        for judge in filter(self.plan.calls, spec.judges):
            report(Progress(judge.judge_name, done, total, loading=True))
            backend = connect(judge)
            report(Progress(judge.judge_name, done, total))
            for calls, first_call in self._saving(judge, backend):
                done += calls
                report(Progress(judge.judge_name, min(done, total), total, first_call=first_call))
        self._folder.fold_journal()
        return Outcome.of(self.plan, self._folder.read())

    def take_receipts(self, receipts: Mapping[str, str]) -> None:
        """Answers that were paid for before the run began."""
        with receipts_in(self._folder.path) as kept:
            kept.update(receipts)

    def _saving(self, judge: JudgeSpec, backend: Backend) -> Iterator[tuple[int, FirstCall | None]]:
        with receipts_in(self._folder.path) as receipts:
            while True:
                judging = judge_run(self.plan, judge, backend, receipts)
                try:
                    for addition, calls in judging.answers():
                        self._save(addition)
                        yield calls, judging.first_call
                    return
                except FixedTemperatureError as why:
                    self.plan = at_fixed_temperature(
                        replace(self.plan, study=self._folder.read()), judge, why
                    )

    def _save(self, addition: Study) -> None:
        judges = listed([judge.judge_name for judge in self.plan.spec.judges])
        # A run that is resumed on the same day goes on with the same batch.
        batch = Batch(
            batch_id(judges, self._began.date()), f"Run of {judges}", "run", added=self._began
        )
        self._folder.append(in_batch(addition, batch), self.plan.study.origins[0])


@dataclass(frozen=True)
class Progress:
    """Counts of prompts to read, answers to generate or steps to train, over all judges."""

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
