"""What a spec asks of a study, and how much of it is still to do."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.arrays import Bools, Ints
from judgeviz.errors import InputError
from judgeviz.judges.prompts import Form
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.judges.tasks import task_of
from judgeviz.study.condition import Condition, Setting
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study


@dataclass(frozen=True, eq=False)
class Question:
    """One judge and one form, with a condition for each temperature."""

    form: Form
    conditions: list[Condition]
    missing: Bools  # condition x item x run
    stored: Bools  # items whose probabilities the study has

    @property
    def needs_model(self) -> Bools:
        return self.missing.any(axis=(0, 2)) & ~self.stored


@dataclass(frozen=True, eq=False)
class Plan:
    spec: RunSpec
    study: Study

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
    def forms(self) -> list[Form]:
        spec = self.spec
        scales = [Scale.parse(scale) for scale in spec.scales or [spec.task.scale]]
        for scale in scales:
            if scale.continuous and spec.method == "probabilities":
                raise InputError(
                    f"The continuous scale {scale} has no levels to give probabilities to. "
                    "Give it a step, as in 0-1:0.1, or use free generation."
                )
        orders = (False, True) if spec.task.pair else (False,)
        return [
            Form(spec.task, scale, spec.levels, spec.range_first, swapped)
            for scale in scales
            for swapped in orders
        ]

    @cached_property
    def questions(self) -> dict[JudgeSpec, list[Question]]:
        spec, study = self.spec, self.study
        conditions = {
            judge: [list(self._conditions(judge, form)) for form in self.forms]
            for judge in spec.judges
        }
        new = {c.id for forms in conditions.values() for own in forms for c in own}
        new -= {condition.id for condition in study.conditions}
        limits.check_study_size(
            len(study.decisions) + len(new) * len(self.items) * spec.runs,
            len(study.conditions) + len(new),
        )
        return {
            judge: [self._question(*pair) for pair in zip(self.forms, own, strict=True)]
            for judge, own in conditions.items()
        }

    @property
    def conditions(self) -> list[Condition]:
        return [c for own in self.questions.values() for asked in own for c in asked.conditions]

    @cached_property
    def lengths(self) -> Ints:
        """Each item's characters."""
        return self.items.fillna("").map(len).sum(axis=1).to_numpy(np.int64)

    def check(self) -> None:
        """Raise whatever would stop this run, short of its models."""
        _ = self.questions

    def calls(self, judge: JudgeSpec) -> int:
        """Prompts to read, or answers to generate, that are still to do."""
        if self.spec.method == "generate":
            return sum(int(question.missing.sum()) for question in self.questions[judge])
        return sum(int(question.needs_model.sum()) for question in self.questions[judge])

    def most_calls(self, judge: JudgeSpec) -> int:
        """A server may turn out to need sampling, which takes a call for every decision."""
        if not judge.server:
            return self.calls(judge)
        return sum(int(q.missing[:, q.needs_model].sum()) for q in self.questions[judge])

    def earlier(self, condition: Condition) -> Condition | None:
        """A stored condition that put the same question, at any temperature."""
        return self._by_prompt.get(condition.prompt_id)

    @cached_property
    def _by_prompt(self) -> dict[str, Condition]:
        return {condition.prompt_id: condition for condition in self.study.conditions}

    def _sample(self) -> np.ndarray:
        """One item from each of `sample` equal stretches of gold, in a seeded order."""
        size, wanted = len(self.study.items), self.spec.sample
        random = np.random.default_rng(self.spec.seed)
        order = random.permutation(size)
        if wanted is None or wanted >= size:
            return order
        has_text = self.study.items[list(self.columns.values())].notna().any(axis=1).to_numpy()
        order = order[has_text[order]]
        gold = self.study.gold_for(self.criterion)
        if gold is None or wanted >= len(order):
            return order[:wanted]
        ranked = order[np.argsort(gold.means[order], kind="stable")]  # Items without gold go last.
        edges = np.linspace(0, max(wanted, gold.covered[order].sum()), wanted + 1).astype(int)
        return random.permutation(ranked[random.integers(edges[:-1], edges[1:])])

    def _conditions(self, judge: JudgeSpec, form: Form) -> Iterator[Condition]:
        spec = self.spec
        chosen: dict[str, Setting] = {
            name: getattr(spec, name)
            for name in ("method", "levels", "range_first", "too_long", "top_p", "seed")
            if getattr(spec, name) != RunSpec.model_fields[name].default
        }
        if spec.method == "generate":
            chosen["max_new_tokens"] = spec.max_new_tokens
        if spec.task.pair:
            chosen["order"] = "ba" if form.swapped else "ab"
        asked = {
            "model": judge.model,
            "prompt": form.template,
            "task": spec.task.model_dump(mode="json"),
            "fields": self.columns,
        }
        for temperature in dict.fromkeys(spec.temperatures):
            yield Condition(
                judge.judge_name,
                form.scale,
                self._variant,
                self.criterion,
                temperature,
                chosen,
                provenance=asked | {"seed": spec.seed},
            )

    @cached_property
    def _variant(self) -> str:
        """The task's name, marked with its wording if the study knows that name for another."""
        task = self.spec.task
        namesakes = [c for c in self.study.conditions if c.variant == task.name]
        if all(
            (own := task_of(c))
            and (own.wording, c.provenance["fields"]) == (task.wording, self.columns)
            for c in namesakes
        ):
            return task.name
        mark = hashlib.sha256(repr((task.wording, self.columns)).encode()).hexdigest()[:4]
        return f"{task.name} {mark}"

    def _question(self, form: Form, conditions: list[Condition]) -> Question:
        first, ids = conditions[0], self.items.index
        earlier = self.earlier(first)
        if earlier and earlier.provenance.get("model") != first.provenance["model"]:
            raise InputError(
                f'The study\'s judge "{first.judge}" is not {first.provenance["model"]}. '
                "Give this one another `name`."
            )
        missing = np.ones((len(conditions), len(ids), self.spec.runs), dtype=bool)
        runs = pd.Index([str(run + 1) for run in range(self.spec.runs)])
        for todo, condition in zip(missing, conditions, strict=True):
            done = self.study.decisions_of(condition)
            item, run = ids.get_indexer(done["item"]), runs.get_indexer(done["run"])
            asked = (item >= 0) & (run >= 0)
            todo[item[asked], run[asked]] = False
        stored = self.study.probabilities.get(first.prompt_id)
        return Question(form, conditions, missing, ids.isin(stored.items if stored else []))
