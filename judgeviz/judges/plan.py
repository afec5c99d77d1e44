"""What a spec asks of a study, and how much of it is still to do."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.arrays import Bools, Ints
from judgeviz.errors import InputError
from judgeviz.judges.arms import Arm, ShownItem, arms_of
from judgeviz.judges.backend import WORTH_RETRYING
from judgeviz.judges.spec import USUAL_TEMPERATURE, JudgeSpec, Noise, RunSpec
from judgeviz.judges.tasks import task_of
from judgeviz.judges.training.record import digest
from judgeviz.study.condition import Condition, Provenance, Setting
from judgeviz.study.experiments import NOISE, PAIR_ORDER
from judgeviz.study.probabilities import item_seed
from judgeviz.study.scale import numeral
from judgeviz.study.study import Study


def plan_run(spec: RunSpec, study: Study) -> "Plan":
    """The one way to a plan. It raises whatever would stop the run, short of its models."""
    plan = Plan(spec, study)
    _ = plan.questions
    return plan


@dataclass(frozen=True, eq=False)
class Question:
    """One judge and one arm, with a condition for each temperature. An arm with repetitions has
    a question for each `run`."""

    arm: Arm
    conditions: list[Condition]
    missing: Bools  # condition x item x run
    stored: Bools  # items whose probabilities the study has
    failed: Bools  # items that a server failed on, and that are missing again
    run: int = 0

    @cached_property
    def needs_model(self) -> Bools:
        return self.missing.any(axis=(0, 2)) & ~self.stored

    def calls(self, sampled: bool) -> Ints:
        """For each item: one prompt to read or, if `sampled`, an answer for every decision."""
        return self.needs_model * (self.missing.sum(axis=(0, 2)) if sampled else 1)


@dataclass(frozen=True, eq=False)
class Plan:
    """`fixed_temperature` has the judges that turned out to take no temperature but their own."""

    spec: RunSpec
    study: Study
    fixed_temperature: frozenset[JudgeSpec] = frozenset()

    @cached_property
    def criterion(self) -> str | None:
        return self.spec.criterion or self.spec.task.criterion

    @cached_property
    def columns(self) -> dict[str, str]:
        """The item column that fills each of the task's fields."""
        columns = {name: self.spec.fields.get(name, name) for name in self.spec.task.fields}
        for name, column in columns.items():
            if column not in self.study.items:
                have = ", ".join(self.study.items.columns) or "none"
                raise InputError(
                    f'The task needs "{column}" for {{{name}}}, and the items\' columns are: '
                    f"{have}. Name one under `fields`, or bring items with text."
                )
        return columns

    @cached_property
    def items(self) -> pd.DataFrame:
        """The items to judge, with a column for each of the task's fields."""
        chosen = self.study.items.iloc[self._sample()]
        return pd.DataFrame({name: chosen[column] for name, column in self.columns.items()})

    @cached_property
    def arms(self) -> list[Arm]:
        return arms_of(self.spec, self.study.items, self.columns)

    @cached_property
    def questions(self) -> dict[JudgeSpec, list[Question]]:
        spec, study = self.spec, self.study
        asked = {
            judge: {arm: list(self._conditions(judge, arm)) for arm in self.arms}
            for judge in spec.judges
        }
        known = {condition.id for condition in study.conditions}
        runs = [
            arm.repetitions or spec.runs
            for arms in asked.values()
            for arm, conditions in arms.items()
            for condition in conditions
            if condition.id not in known
        ]
        limits.check_study_size(
            len(study.decisions) + len(self.items) * sum(runs), len(known) + len(runs)
        )
        return {
            judge: [question for pair in arms.items() for question in self._questions(judge, *pair)]
            for judge, arms in asked.items()
        }

    @property
    def all_questions(self) -> list[Question]:
        return [question for asked in self.questions.values() for question in asked]

    @property
    def conditions(self) -> list[Condition]:
        return list(dict.fromkeys(c for asked in self.all_questions for c in asked.conditions))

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
        presented = ShownItem(self.items.index[item], run, arm.form, self._fields[item])
        if arm.vary is None:
            return presented
        seed = item_seed(self.spec.seed, str(arm.settings.get(NOISE)), f"{presented.item}/{run}")
        return arm.vary(presented, np.random.default_rng(seed))

    @cached_property
    def _fields(self) -> list[dict[str, object]]:
        return self.items.to_dict("records")

    def digest(self, item: int) -> str:
        return digest(self._fields[item].values())

    @cached_property
    def lengths(self) -> Ints:
        """Each item's characters."""
        return self.items.fillna("").map(len).sum(axis=1).to_numpy(np.int64)

    def calls(self, judge: JudgeSpec) -> int:
        """Prompts to read, or answers to generate, that are still to do."""
        sampled = self.spec.method == "generate"
        return sum(int(question.calls(sampled).sum()) for question in self.questions[judge])

    def most_calls(self, judge: JudgeSpec) -> int:
        """A server may turn out to need sampling, which takes a call for every decision."""
        sampled = self.spec.method == "generate" or bool(judge.server)
        return sum(int(question.calls(sampled).sum()) for question in self.questions[judge])

    def earlier(self, condition: Condition) -> Condition | None:
        """A stored condition that put the same question, at any temperature."""
        alike = self.all_earlier(condition)
        return alike[-1] if alike else None

    def all_earlier(self, condition: Condition) -> list[Condition]:
        return self._by_prompt.get(condition.prompt_id, [])

    @cached_property
    def _by_prompt(self) -> dict[str, list[Condition]]:
        conditions: dict[str, list[Condition]] = {}
        for condition in self.study.conditions:
            conditions.setdefault(condition.prompt_id, []).append(condition)
        return conditions

    def _sample(self) -> np.ndarray:
        """One item from each of `sample` equal stretches of gold, in a seeded order."""
        size, wanted = len(self.study.items), self.spec.sample
        random = np.random.default_rng(self.spec.seed)
        order = random.permutation(size)
        if only := self.spec.only:
            if len(unknown := pd.Index(only).difference(self.study.items.index)):
                raise InputError(f'`only` names "{unknown[0]}", which is not an item.')
            order = order[self.study.items.index.isin(only)[order]]
        # The judge has been told these items' answers.
        order = order[
            ~self.study.items.index.isin([e.item for e in self.spec.task.examples])[order]
        ]
        if wanted is None or wanted >= len(order):
            return order
        has_text = self.study.items[list(self.columns.values())].notna().any(axis=1).to_numpy()
        order = order[has_text[order]]
        gold = self.study.gold_for(self.criterion)
        if gold is None or wanted >= len(order):
            return order[:wanted]
        ranked = order[np.argsort(gold.means[order], kind="stable")]  # Items without gold go last.
        edges = np.linspace(0, max(wanted, gold.covered[order].sum()), wanted + 1).astype(int)
        return random.permutation(ranked[random.integers(edges[:-1], edges[1:])])

    def _conditions(self, judge: JudgeSpec, arm: Arm) -> Iterator[Condition]:
        spec, form = self.spec, arm.form
        chosen: dict[str, Setting] = {
            name: getattr(spec, name)
            for name in ("method", "levels", "range_first", "too_long", "top_p", "seed")
            if getattr(spec, name) != RunSpec.model_fields[name].default
        }
        if spec.method == "generate":
            chosen["max_new_tokens"] = spec.max_new_tokens
        if form.task.pair:
            chosen[PAIR_ORDER] = "ba" if form.swapped else "ab"
        fixed = not spec.temperatures and (
            judge in self.fixed_temperature or judge.judge_name in self._fixed
        )
        asked = Provenance(
            model=judge.model,
            prompt=form.template,
            task=spec.task.model_dump(mode="json"),
            fields=self.columns,
            changed=self.columns[spec.judged_field] if NOISE in arm.settings else None,
            paraphrases=arm.paraphrases,
            seed=spec.seed,
            own_temperature=fixed,
        )
        condition = Condition(
            judge.judge_name,
            form.scale,
            self._variant,
            self.criterion,
            settings=chosen | dict(arm.settings),
            provenance=asked,
        )
        settings = self._stored_settings.get(condition, condition.settings)
        temperatures = spec.temperatures or [1.0 if fixed else USUAL_TEMPERATURE]
        # Distinct as an id writes them: 0.1 + 0.2 is 0.3.
        for temperature in {numeral(heat): heat for heat in temperatures}.values():
            yield replace(condition, temperature=temperature, settings=settings)

    @cached_property
    def _fixed(self) -> set[str]:
        return {c.judge for c in self.study.conditions if c.provenance.own_temperature}

    @cached_property
    def _stored_settings(self) -> dict[Condition, Mapping[str, Setting]]:
        """An id tells 20 decibels from 20.0, so a setting is written as the study has it."""
        return {replace(c, temperature=None): c.settings for c in self.study.conditions}

    @cached_property
    def _variant(self) -> str:
        """The task's name, marked with its wording if the study knows that name for another."""
        task = self.spec.task
        namesakes = [c for c in self.study.conditions if c.variant == task.name]
        if all(
            (stored := task_of(c))
            and (stored.wording, c.provenance.fields) == (task.wording, self.columns)
            for c in namesakes
        ):
            return task.name
        mark = hashlib.sha256(repr((task.wording, self.columns)).encode()).hexdigest()[:4]
        return f"{task.name} {mark}"

    def _questions(
        self, judge: JudgeSpec, arm: Arm, conditions: list[Condition]
    ) -> Iterator[Question]:
        first, ids, count = conditions[0], self.items.index, arm.repetitions or self.spec.runs
        if earlier := self.earlier(first):
            _check_continues(first, earlier)
        missing = np.ones((len(conditions), len(ids), count), dtype=bool)
        runs = pd.Index([str(run + 1) for run in range(count)])
        failed = np.zeros(len(ids), dtype=bool)
        for todo, condition in zip(missing, conditions, strict=True):
            done = self.study.decisions_of(condition)
            if judge.server:
                again = done["reason"].isin(WORTH_RETRYING)
                done, failed = done[~again], failed | ids.isin(done["item"][again])
            item, run = ids.get_indexer(done["item"]), runs.get_indexer(done["run"])
            asked = (item >= 0) & (run >= 0)
            todo[item[asked], run[asked]] = False
        stored = self.study.probabilities.get(first.prompt_id)
        known = ids.isin(stored.items if stored else [])
        if arm.repetitions is None:
            yield Question(arm, conditions, missing, known, failed)
        for run in range(arm.repetitions or 0):
            yield Question(arm, conditions, missing & (np.arange(count) == run), known, failed, run)


def _check_continues(condition: Condition, earlier: Condition) -> None:
    """What an id leaves out must agree, or one condition would hold two questions' answers."""
    now, before = condition.provenance, earlier.provenance
    if before.model != now.model:
        raise InputError(
            f'The study\'s judge "{condition.judge}" is not {now.model}. '
            "Give this one another `name`."
        )
    columns = {
        "noise on": (before.changed, now.changed),
        "paraphrases from": (before.paraphrases, now.paraphrases),
    }
    for what, (used, asked) in columns.items():
        if used and asked and used != asked:
            raise InputError(
                f'The study has {condition.judge}\'s answers to {what} "{used}". For '
                f'"{asked}", give the task or the judge another `name`, or use another study.'
            )
