"""The conditions under which a run's answers are filed. The same question continues the condition
that a study has, and any other question gets a new one."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from judgeviz.errors import InputError
from judgeviz.judges.arms import Arm
from judgeviz.judges.function.judge import FUNCTION
from judgeviz.judges.prompts import Form
from judgeviz.judges.spec import USUAL_TEMPERATURE, JudgeSpec, RunSpec
from judgeviz.judges.tasks import Task, task_of
from judgeviz.study.condition import Condition, Judge, Provenance, Setting
from judgeviz.study.experiments import DAMAGE, NOISE, PAIR_ORDER
from judgeviz.study.kinds import kind_of
from judgeviz.study.scale import numeral
from judgeviz.study.study import ANY_CRITERION, Criterion, Study

# Those of a spec that set a model's conditions apart, where they are not the default.
_MODEL_SETTINGS = ("method", "levels", "range_first", "too_long", "top_p", "seed")


@dataclass(frozen=True, eq=False)
class Naming:
    """`columns` fill the task's fields, and the judges in `fixed_temperature` take no other."""

    spec: RunSpec
    study: Study
    columns: dict[str, str]
    fixed_temperature: frozenset[JudgeSpec]

    def by_criterion(self, judge: JudgeSpec, arm: Arm) -> dict[str, list[Condition]]:
        """For each criterion that an answer scores, a condition for each temperature."""
        return {name: list(self._conditions(judge, arm, name)) for name in arm.form.by_criterion}

    def check_fits_the_study(self, by_criterion: dict[str, list[Condition]]) -> None:
        firsts = [conditions[0] for conditions in by_criterion.values()]
        if earlier := self.earlier(firsts[0]):
            _check_continues(firsts[0], earlier)
        for condition in firsts:
            _check_direction(condition, self.study)

    @property
    def stored_task(self) -> Task | None:
        """As an earlier run of the same judge and prompt settled it."""
        earlier = (
            task_of(condition)
            for condition in self.study.conditions
            if (condition.judge, condition.variant) in self._variants.items()
        )
        return next(filter(None, earlier), None)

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
            self._variants[judge.judge_name],
            criterion or spec.criterion_named,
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
            for name in (("seed",) if judge.function else _MODEL_SETTINGS)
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

    @cached_property
    def _variants(self) -> dict[str, str]:
        return {judge.judge_name: self._variant(judge) for judge in self.spec.judges}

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


def judge_of(study: Study, condition: Condition) -> JudgeSpec:
    """The model or function that made a condition, at the same revision of its weights."""
    made = condition.provenance
    is_function = made.backend == FUNCTION
    return JudgeSpec.model_validate(
        {
            "model": made.model,
            "name": condition.judge,
            "server": made.server,
            "revision": None if is_function else made.revision,
            "chat": made.chat_template,
            "twin": study.judges.get(condition.judge, Judge()).twin,
            "function": made.model if is_function else None,
        }
    )


def settings_among(settings: Mapping[str, Setting]) -> dict[str, Any]:
    """Those of a condition's settings that are keys of the spec that would run it again."""
    return {key: settings[key] for key in (*_MODEL_SETTINGS, "max_new_tokens") if key in settings}


def _wording(task: Task, columns: Mapping[str, str]) -> tuple[object, ...]:
    """A function reads every column, so only those that get another name change its question."""
    if task.is_for_a_function:
        columns = {name: column for name, column in columns.items() if name != column}
    return task.wording, columns


def _check_direction(condition: Condition, study: Study) -> None:
    """Where lower is better, a study keeps two levels the other way round, with the pass last."""
    declared = study.declared_criteria.get(condition.criterion or ANY_CRITERION, Criterion())
    if kind_of(condition.scale) != "pass/fail" or declared.lower_is_better is None:
        return
    for stored in study.conditions:
        is_turned = stored.scale.names == condition.scale.names[::-1]
        if is_turned and stored.criterion == condition.criterion:
            raise InputError(
                f"This study has the judge's two answers in the other order. Give the scale as "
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
