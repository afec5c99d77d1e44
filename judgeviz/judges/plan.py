"""What a spec asks of a study, and how much of it is still to do."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.arrays import Bools, Ints
from judgeviz.errors import InputError
from judgeviz.judges.arms import Arm, ShownItem, arms_of, probe_arms
from judgeviz.judges.backend import WORTH_RETRYING
from judgeviz.judges.fields import text_columns, with_judged_field
from judgeviz.judges.function.loading import JudgeFunction
from judgeviz.judges.items import function_items, item_table
from judgeviz.judges.prompts import Form
from judgeviz.judges.sampling import item_order, sample_of
from judgeviz.judges.spec import (
    USUAL_TEMPERATURE,
    JudgeSpec,
    Noise,
    OptionOrder,
    Probes,
    RunSpec,
    Sweep,
)
from judgeviz.judges.tasks import Task, task_of
from judgeviz.judges.training.record import digest
from judgeviz.study.condition import Condition, Provenance, Setting
from judgeviz.study.experiments import DAMAGE, NOISE, OPTIONS, PAIR_ORDER
from judgeviz.study.gold import Gold
from judgeviz.study.probabilities import item_seed
from judgeviz.study.scale import numeral
from judgeviz.study.study import ANY_CRITERION, Study

# Those of a spec that set a model's conditions apart, where they are not the default.
MODEL_SETTINGS = ("method", "levels", "range_first", "too_long", "top_p", "seed")


def plan_run(spec: RunSpec, study: Study) -> "Plan":
    """The one way to a plan. It raises whatever would stop the run, short of its models."""
    if isinstance(spec.experiment, Noise | Probes):
        spec = with_judged_field(spec, study)
    plan = Plan(spec, study)
    if plan.needs_trial and (stored := plan.stored_task):
        plan = plan.settled(stored)
    for judge in spec.judges:
        if judge.function:
            _check_accepts(judge.function, plan.spec)
    _ = plan.questions
    return plan


@dataclass(frozen=True, eq=False)
class Question:
    """One judge and one arm. Each criterion that an answer scores has a condition for each
    temperature. An arm with repetitions has a question for each `run`."""

    arm: Arm
    by_criterion: dict[str, list[Condition]]
    missing: Bools  # temperature x item x run
    stored: Bools  # items whose probabilities the study has
    failed: Bools  # items that the judge failed on, and that are missing again
    run: int = 0

    @cached_property
    def conditions(self) -> list[Condition]:
        """Those of the first criterion, which stand for the call."""
        return next(iter(self.by_criterion.values()))

    @cached_property
    def all_conditions(self) -> list[Condition]:
        return [condition for alike in self.by_criterion.values() for condition in alike]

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
    is_settled: bool = False

    @property
    def needs_trial(self) -> bool:
        """Whether only the judge's answers can tell its scale, or how many criteria it scores."""
        task = self.spec.task
        is_open = not task.scale or (task.may_have_criteria and not task.criteria)
        return is_open and not self.is_settled

    @property
    def stored_task(self) -> Task | None:
        """As an earlier run of the same judge and prompt settled it."""
        asked = {(judge.judge_name, self._variant(judge)) for judge in self.spec.judges}
        earlier = (task_of(c) for c in self.study.conditions if (c.judge, c.variant) in asked)
        return next(filter(None, earlier), None)

    def settled(self, shown: Task) -> "Plan":
        """With the criteria and the scale that were left open, taken from `shown`."""
        task, names = self.spec.task, ["criteria", "structured_output"]
        if not task.scale:
            names += ["scale", "scale_inferred"]
        spec = self.spec.with_task(**{name: getattr(shown, name) for name in names})
        return replace(self, spec=spec, is_settled=True)

    @cached_property
    def criterion(self) -> str | None:
        return self.spec.criterion or self.spec.task.criterion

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
        contexts = pd.Series(list(map(tuple, items[self.context_columns].fillna("").to_numpy())))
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
        return {
            judge: [question for arm in self.arms for question in self._questions(judge, arm)]
            for judge in spec.judges
        }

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
        change = arm.settings.get(NOISE, arm.settings.get(DAMAGE))
        seed = item_seed(self.spec.seed, str(change), f"{presented.item}/{run}")
        return arm.vary(presented, np.random.default_rng(seed))

    def form_shown(self, arm: Arm, item: int, run: int) -> Form:
        return self.present(arm, item, run).form if OPTIONS in arm.settings else arm.form

    def columns_shown(self, arm: Arm, item: int, run: int = 0) -> dict[str, object]:
        """All of an item's columns, as a function gets them. Gold is not among them."""
        presented, columns = self.present(arm, item, run), dict(self._records[item])
        for name, text in presented.fields.items():
            if isinstance(text, str) and text != self._fields[item][name]:
                columns[self.columns[name]] = text
            columns[name] = columns[self.columns[name]]
        return columns

    @cached_property
    def _records(self) -> list[dict[str, object]]:
        return function_items(self.study, self.items.index, self.spec.json_columns)

    @cached_property
    def _fields(self) -> list[dict[str, object]]:
        return [dict(zip(self.items, row, strict=True)) for row in self.items.to_numpy(object)]

    def digest(self, item: int) -> str:
        return digest(self._fields[item].values())

    @cached_property
    def lengths(self) -> Ints:
        """Each item's characters."""
        return self.items.fillna("").map(len).sum(axis=1).to_numpy(np.int64)

    def calls(self, judge: JudgeSpec) -> int:
        """Prompts to read, or answers to generate, that are still to do."""
        sampled = self.spec.generates(judge)
        return sum(int(question.calls(sampled).sum()) for question in self.questions[judge])

    @property
    def all_calls(self) -> int:
        return sum(map(self.calls, self.spec.judges)) + len(self.to_paraphrase)

    def most_calls(self, judge: JudgeSpec) -> int:
        """A server may turn out to need sampling, which takes a call for every decision."""
        sampled = self.spec.generates(judge) or bool(judge.server)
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

    @cached_property
    def _table(self) -> pd.DataFrame:
        return item_table(self.study)

    @cached_property
    def _gold(self) -> Gold | None:
        return self.study.gold_for(self.criterion or next(iter(self.spec.task.criteria), None))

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
        return {
            (judge, arm): {
                name: list(self._conditions(judge, arm, name)) for name in arm.form.by_criterion
            }
            for judge in self.spec.judges
            for arm in self.arms
        }

    def _conditions(self, judge: JudgeSpec, arm: Arm, criterion: str) -> Iterator[Condition]:
        spec, form = self.spec, arm.form
        fixed = not spec.temperatures and (
            judge in self.fixed_temperature or judge.judge_name in self._fixed
        )
        is_changed = NOISE in arm.settings or DAMAGE in arm.settings
        asked = Provenance(
            model=judge.model,
            prompt=form.template or None,
            task=spec.task.model_dump(mode="json"),
            fields=self.columns,
            changed=self.columns[spec.judged_field] if is_changed else None,
            paraphrases=arm.paraphrases,
            seed=spec.seed,
            own_temperature=fixed,
        )
        condition = Condition(
            judge.judge_name,
            form.by_criterion[criterion].scale,
            self._variant(judge),
            criterion or self.criterion,
            settings=self._settings(judge, form) | dict(arm.settings),
            scale_inferred=spec.task.scale_inferred and form.is_on_the_tasks_scale,
            provenance=asked,
        )
        settings = self._stored_settings.get(condition, condition.settings)
        if judge.function and not spec.temperatures:
            yield replace(condition, settings=settings)
            return
        temperatures = spec.temperatures or [1.0 if fixed else USUAL_TEMPERATURE]
        # Distinct as an id writes them: 0.1 + 0.2 is 0.3.
        for temperature in {numeral(heat): heat for heat in temperatures}.values():
            yield replace(condition, temperature=temperature, settings=settings)

    def _settings(self, judge: JudgeSpec, form: Form) -> dict[str, Setting]:
        spec = self.spec
        settings: dict[str, Setting] = {
            name: getattr(spec, name)
            for name in (("seed",) if judge.function else MODEL_SETTINGS)
            if getattr(spec, name) != RunSpec.model_fields[name].default
        }
        if spec.method == "generate" and not judge.function:
            settings["max_new_tokens"] = spec.max_new_tokens
        if form.task.pair:
            settings[PAIR_ORDER] = "ba" if form.swapped else "ab"
        return settings

    @cached_property
    def _fixed(self) -> set[str]:
        return {c.judge for c in self.study.conditions if c.provenance.own_temperature}

    @cached_property
    def _stored_settings(self) -> dict[Condition, Mapping[str, Setting]]:
        """An id tells 20 decibels from 20.0, so a setting is written as the study has it."""
        return {replace(c, temperature=None): c.settings for c in self.study.conditions}

    def _variant(self, judge: JudgeSpec) -> str:
        """The task's name, marked with its wording if the study knows that name for another. A
        function that has been edited is another wording too."""
        task = self.spec.task
        revision = judge.function.revision if judge.function else None

        def is_the_same(condition: Condition) -> bool:
            made, stored = condition.provenance, task_of(condition)
            if revision and condition.judge == judge.judge_name and made.revision != revision:
                return False
            return stored is not None and _wording(stored, made.fields) == wording

        wording = _wording(task, self.columns)
        if all(is_the_same(c) for c in self._namesakes):
            return task.name
        marked = repr((*wording, revision) if revision else wording)
        return f"{task.name} {hashlib.sha256(marked.encode()).hexdigest()[:4]}"

    @cached_property
    def _namesakes(self) -> list[Condition]:
        """One for each judge is enough, as a variant never holds two wordings."""
        alike = (c for c in self.study.conditions if c.variant == self.spec.task.name)
        return list({condition.judge: condition for condition in alike}.values())

    def _questions(self, judge: JudgeSpec, arm: Arm) -> Iterator[Question]:
        asked, ids, count = self._asked[judge, arm], self.items.index, arm.runs(self.spec.runs)
        first, *warmer = next(iter(asked.values()))
        if earlier := self.earlier(first):
            _check_continues(first, earlier)
        missing = np.zeros((1 + len(warmer), len(ids), count), dtype=bool)
        failed = np.zeros(len(ids), dtype=bool)
        for conditions in asked.values():
            _check_direction(conditions[0], self.study)
            for todo, condition in zip(missing, conditions, strict=True):
                lacking, again = self._missing(condition, count, retries=not judge.is_local)
                todo |= lacking
                failed |= again
        if arm.sizes:
            missing &= np.arange(len(ids))[:, None] < arm.sizes
        stored = self.study.probabilities.get(first.prompt_id)
        known = ids.isin(stored.items if stored else [])
        if arm.repetitions is None:
            yield Question(arm, asked, missing, known, failed)
        for run in range(arm.repetitions or 0):
            yield Question(arm, asked, missing & (np.arange(count) == run), known, failed, run)

    def _missing(self, condition: Condition, count: int, retries: bool) -> tuple[Bools, Bools]:
        """The item x run that a condition lacks, and the items that lack one by a failure."""
        ids = self.items.index
        missing, failed = np.ones((len(ids), count), dtype=bool), np.zeros(len(ids), dtype=bool)
        if condition not in self.study.conditions:
            return missing, failed
        done = self.study.decisions_of(condition)
        if retries:
            again = done["reason"].isin(WORTH_RETRYING)
            done, failed = done[~again], ids.isin(done["item"][again])
        runs = pd.Index([str(run + 1) for run in range(count)])
        item, run = ids.get_indexer(done["item"]), runs.get_indexer(done["run"])
        asked = (item >= 0) & (run >= 0)
        missing[item[asked], run[asked]] = False
        return missing, failed


def _wording(task: Task, columns: Mapping[str, str]) -> tuple[object, ...]:
    """A function reads every column, so only those that get another name change its question."""
    if task.is_for_a_function:
        columns = {name: column for name, column in columns.items() if name != column}
    return task.wording, columns


def _check_accepts(function: JudgeFunction, spec: RunSpec) -> None:
    """Asking it the same thing again under another setting's name would record a falsehood."""
    varied = {
        "scale": len(spec.scales) > 1 or isinstance(spec.experiment, Sweep),
        "temperature": bool(spec.temperatures),
        "instructions": spec.task.is_for_a_function
        and (spec.task.instructions or spec.task.examples),
    }
    for option in (name for name, used in varied.items() if used and name not in function.accepts):
        raise InputError(
            f'The function {function.name} has no parameter "{option}", so the run cannot set '
            "that. Add the parameter, or leave the setting out."
        )
    if spec.levels == "letters" or isinstance(spec.experiment, OptionOrder):
        raise InputError(
            "A function writes its own prompt, so it cannot be offered lettered options."
        )


def _check_direction(condition: Condition, study: Study) -> None:
    """Where lower is better, a study keeps two levels the other way round, with the pass last."""
    declared = study.declared_criteria.get(condition.criterion or ANY_CRITERION)
    if condition.scale.size != 2 or not (declared and declared.lower_is_better):
        return
    for stored in study.conditions:
        is_turned = stored.scale.names == condition.scale.names[::-1]
        if is_turned and stored.criterion == condition.criterion:
            raise InputError(
                f'In this study "{stored.scale.names[-1]}" is the pass. Give the scale as '
                f"{stored.scale}, or use a new study."
            )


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
