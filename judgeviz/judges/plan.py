"""What a spec asks of a study, and how much of it is still to do."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product

import numpy as np
import pandas as pd
from cachetools import LRUCache

from judgeviz import limits
from judgeviz.arrays import Bools, Ints
from judgeviz.errors import InputError
from judgeviz.ingest.strengths import check_gold_beside
from judgeviz.judges.arms import Arm, ShownItem, arms_of, probe_arms
from judgeviz.judges.fields import text_columns, with_judged_field
from judgeviz.judges.function.judge import check_accepts
from judgeviz.judges.items import function_items, item_table
from judgeviz.judges.naming import Naming
from judgeviz.judges.prompts import Form
from judgeviz.judges.questions import Question, questions_of
from judgeviz.judges.sampling import item_order, sample_of
from judgeviz.judges.spec import (
    JudgeSpec,
    Noise,
    Probes,
    RunSpec,
)
from judgeviz.judges.tasks import Task
from judgeviz.judges.training.record import digest, text_digest
from judgeviz.structured import structured
from judgeviz.study.condition import Condition
from judgeviz.study.customary import starts_with_the_second
from judgeviz.study.experiments import DAMAGE, NOISE, OPTIONS
from judgeviz.study.gold import Gold
from judgeviz.study.probabilities import call_seed
from judgeviz.study.same_text import comparable_text
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_CHANGES_KEPT = 1024


def plan_run(spec: RunSpec, study: Study) -> "Plan":
    """The one way to a plan. It raises whatever would stop the run, short of its models."""
    if isinstance(spec.experiment, Noise | Probes):
        spec = with_judged_field(spec, study)
    if spec.task.scale:
        scale = Scale.parse(spec.task.scale, spec.task.nominal)
        if starts_with_the_second(scale):
            raise InputError("A pair's scale starts with its first response, as in a,tie,b.")
        for criterion in study.gold_scales:
            check_gold_beside(study, criterion, scale)
    plan = Plan(spec, study)
    if plan.needs_trial and (stored := plan.naming.stored_task):
        plan = plan.settled(stored)
    for judge in spec.judges:
        if judge.function:
            check_accepts(judge.function, plan.spec)
    _ = plan.questions
    return plan


@dataclass(frozen=True, eq=False)
class Plan:
    """`fixed_temperature` has the judges that turned out to take no temperature but their own."""

    spec: RunSpec
    study: Study
    fixed_temperature: frozenset[JudgeSpec] = frozenset()
    is_settled: bool = False

    @property
    def needs_trial(self) -> bool:
        """Whether only the judge's answers can tell its scale, or how many criteria it scores."""
        task = self.spec.task
        is_open = not task.scale or (task.may_have_criteria and not task.criteria)
        return is_open and not self.is_settled

    def settled(self, shown: Task) -> "Plan":
        """With the criteria and the scale that were left open, taken from `shown`."""
        task, names = self.spec.task, ["criteria", "structured_output"]
        if not task.scale:
            names += ["scale", "scale_inferred"]
        spec = self.spec.with_task(**{name: getattr(shown, name) for name in names})
        return replace(self, spec=spec, is_settled=True)

    @cached_property
    def columns(self) -> dict[str, str]:
        """The item column that fills each of the task's fields."""
        columns = {name: self.spec.fields.get(name, name) for name in self.spec.task.fields}
        for name, column in columns.items():
            if column not in self._table:
                have = ", ".join(self.study.items.columns) or "none"
                raise InputError(
                    f'The task needs "{column}" for {{{name}}}, and the items\' columns are: '
                    f"{have}. Rename a column, or name one under `fields` in a run spec."
                )
        return columns

    @cached_property
    def items(self) -> pd.DataFrame:
        """The items to judge, with a column for each of the task's fields."""
        places = sample_of(self.spec, self.study, self._gold, self._has_text, self._judged)
        chosen = self._table.iloc[places]
        return pd.DataFrame({name: chosen[c] for name, c in self.columns.items()}, chosen.index)

    @cached_property
    def ids(self) -> np.ndarray:
        return self.items.index.to_numpy(object)

    @cached_property
    def order(self) -> Ints:
        """The study's items that may be judged, in the order in which a check takes them."""
        return item_order(self.spec, self.study, self._gold, self._has_text)

    @cached_property
    def context_columns(self) -> list[str]:
        """The texts that a judge reads beside the judged one, such as the question."""
        task = self.spec.task
        read = text_columns(self.study) if task.is_for_a_function else self.columns.values()
        judged = {self.columns[name] for name in task.pair or [self.spec.judged_field]}
        return [column for column in read if column not in judged]

    @cached_property
    def arms(self) -> list[Arm]:
        if not isinstance(probes := self.spec.experiment, Probes):
            return arms_of(self.spec, self._table, self.columns)
        items = self._table.iloc[self.order]
        asked = items[self.context_columns].fillna("").apply(comparable_text)
        contexts = pd.Series(list(map(tuple, asked.to_numpy())))
        return probe_arms(self.spec, probes, items[self.columns[self.spec.judged_field]], contexts)

    @cached_property
    def questions(self) -> dict[JudgeSpec, list[Question]]:
        spec, study = self.spec, self.study
        known = {condition.id for condition in study.conditions}
        runs = [
            arm.runs(spec.runs)
            for (_, arm), by_criterion in self._asked.items()
            for condition in chain.from_iterable(by_criterion.values())
            if condition.id not in known
        ]
        limits.check_study_size(
            len(study.decisions) + len(self.items) * sum(runs), len(known) + len(runs)
        )
        questions: dict[JudgeSpec, list[Question]] = {judge: [] for judge in spec.judges}
        for (judge, arm), by_criterion in self._asked.items():
            self.naming.check_fits_the_study(by_criterion)
            questions[judge] += questions_of(
                arm, by_criterion, study, self.items.index, spec.runs, retries=not judge.is_local
            )
        return questions

    @property
    def all_questions(self) -> list[Question]:
        return [question for asked in self.questions.values() for question in asked]

    @property
    def conditions(self) -> list[Condition]:
        return list(dict.fromkeys(c for asked in self.all_questions for c in asked.all_conditions))

    @cached_property
    def to_paraphrase(self) -> pd.Series:
        """The texts that the spec's paraphraser has yet to reword."""
        noise, field = self.spec.experiment, self.spec.judged_field
        if not isinstance(noise, Noise) or not noise.paraphraser:
            return pd.Series(dtype="str")
        written = self.study.items.get(noise.paraphrase_column(self.columns[field]), pd.Series())
        return self.items[field].dropna().drop(written.dropna().index, errors="ignore")

    def present(self, arm: Arm, item: int, run: int = 0) -> ShownItem:
        """An item as an arm shows it: the same for every judge, and on every try."""
        presented = ShownItem(self.ids[item], run, arm.form, self._fields[item])
        if arm.vary is None:
            return presented
        if (key := (arm, item, run)) not in self._varied:
            change = arm.settings.get(NOISE, arm.settings.get(DAMAGE))
            seed = call_seed(self.spec.seed, str(change), presented.item, run)
            self._varied[key] = arm.vary(presented, np.random.default_rng(seed))
        return self._varied[key]

    def form_shown(self, arm: Arm, item: int, run: int) -> Form:
        return self.present(arm, item, run).form if OPTIONS in arm.settings else arm.form

    def columns_shown(self, arm: Arm, item: int, run: int = 0) -> dict[str, object]:
        """All of an item's columns, as a function gets them. Gold is not among them."""
        presented, columns = self.present(arm, item, run), dict(self._records[item])
        for name, text in presented.fields.items():
            if isinstance(text, str) and text != self._fields[item][name]:
                was_text = isinstance(columns[self.columns[name]], str)
                columns[self.columns[name]] = text if was_text else structured(text)
            columns[name] = columns[self.columns[name]]
        return columns

    @cached_property
    def _varied(self) -> LRUCache[tuple[Arm, int, int], ShownItem]:
        """A change is made for the call, and is needed again when its answer is filed."""
        return LRUCache(_CHANGES_KEPT)

    @cached_property
    def _records(self) -> list[dict[str, object]]:
        return function_items(self.study, self.items.index, self.spec)

    @cached_property
    def _fields(self) -> list[dict[str, object]]:
        return [dict(zip(self.items, row, strict=True)) for row in self.items.to_numpy(object)]

    def digests(self, item: int) -> set[str]:
        """How an adapter may have recorded it. One from version 0.2 took its texts as typed."""
        fields = self._fields[item].values()
        return {text_digest(fields), digest(fields)}

    @cached_property
    def mean_characters(self) -> float:
        return float(self.items.fillna("").map(len).sum(axis=1).mean())

    def calls(self, judge: JudgeSpec) -> int:
        """Prompts to read, or answers to generate, that are still to do."""
        sampled = self.spec.generates(judge)
        return sum(int(question.calls(sampled).sum()) for question in self.questions[judge])

    @property
    def all_calls(self) -> int:
        return sum(map(self.calls, self.spec.judges)) + len(self.to_paraphrase)

    @property
    def most_calls(self) -> int:
        """A server may turn out to need sampling, which takes a call for every decision."""
        return len(self.to_paraphrase) + sum(
            int(question.calls(self.spec.generates(judge) or bool(judge.server)).sum())
            for judge in self.spec.judges
            for question in self.questions[judge]
        )

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.spec, self.study, self.columns, self.fixed_temperature)

    @cached_property
    def _table(self) -> pd.DataFrame:
        return item_table(self.study)

    @cached_property
    def _gold(self) -> Gold | None:
        spec = self.spec
        return self.study.gold_for(spec.criterion_named or next(iter(spec.task.criteria), None))

    @cached_property
    def _has_text(self) -> Bools:
        columns = self._table[list(self.columns.values())]
        return columns.notna().any(axis=1).to_numpy() | (not self.columns)

    @cached_property
    def _judged(self) -> Bools:
        """The items of the least complete of the plan's conditions that the study has."""
        asked = (c for alike in self._asked.values() for c in chain.from_iterable(alike.values()))
        stored = [self.study.decided(c) > 0 for c in asked if c in self.study.conditions]
        return min(stored, key=np.count_nonzero, default=np.zeros(len(self.study.items), bool))

    @cached_property
    def _asked(self) -> dict[tuple[JudgeSpec, Arm], dict[str, list[Condition]]]:
        asked = product(self.spec.judges, self.arms)
        return {(judge, arm): self.naming.by_criterion(judge, arm) for judge, arm in asked}
