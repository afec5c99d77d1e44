"""Readings and answers, gathered into the piece of a study that one save adds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from judgeviz.arrays import Ints
from judgeviz.judges.backend import Answer, LevelLogprobs, Unscored, Usage
from judgeviz.judges.plan import Plan
from judgeviz.judges.questions import Question
from judgeviz.judges.reading import scores_in
from judgeviz.study.condition import Condition, Judge, Provenance
from judgeviz.study.experiments import DAMAGE, NOISE, NOISE_LEVEL, SNR, without_settings
from judgeviz.study.probabilities import Probabilities, draw, tempered, uniforms
from judgeviz.study.study import Study


class Results:
    """Items are given by their place in the plan."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.notes: dict[tuple[Question, int], str] = {}
        self._shown_before: dict[tuple[Question, int], str] = {}
        self._decisions: list[dict[str, Any]] = []
        self._conditions: dict[str, Condition] = {}
        self._probabilities: dict[str, list[Probabilities]] = {}

    def __len__(self) -> int:
        """The place, for `charge`, of what is added next."""
        return len(self._decisions)

    def charge(self, place: int, usage: Usage) -> None:
        """To the first decision from a call, since any others are drawn from its probabilities."""
        rows = self._decisions[place]
        known = {name: count for name, count in vars(usage).items() if count is not None}
        rows |= {name: [count] + [None] * (len(rows["item"]) - 1) for name, count in known.items()}

    def add_readings(self, question: Question, readings: Mapping[int, LevelLogprobs]) -> None:
        items, rows = np.array(list(readings)), list(readings.values())
        stops = [row.stop_entropy for row in rows if row.stop_entropy is not None]
        alike = all(row.paths == rows[0].paths for row in rows)  # Not where options move.
        stored = Probabilities(
            self.plan.ids[items],
            np.stack([row.logprobs for row in rows]),
            rows[0].paths if alike else None,
            np.stack(stops) if stops and alike else None,
        )
        if question.arm.repetitions is None:
            self._probabilities.setdefault(question.conditions[0].prompt_id, []).append(stored)
        self._add_draws(question, items, stored)

    def add_stored(self, question: Question) -> None:
        """Draw from the study's probabilities. What was noted and shown when the model gave
        them holds for these draws too, whatever the seed is now."""
        plan, first = self.plan, question.conditions[0]
        for decisions in map(plan.study.decisions_of, plan.naming.all_earlier(first)):
            for column, known in (("note", self.notes), ("shown", self._shown_before)):
                marked = decisions[["item", column]].dropna().drop_duplicates("item")
                places = plan.items.index.get_indexer(marked["item"])
                for item, text in zip(places.tolist(), marked[column], strict=True):
                    known.setdefault((question, item), text)
        stored = plan.study.probabilities[first.prompt_id]
        places = plan.items.index.get_indexer(pd.Index(stored.items))
        self._add_draws(question, places[places >= 0], stored.keep(places >= 0))

    def add_unscored(self, question: Question, item: int, why: Unscored) -> None:
        for conditions in question.by_criterion.values():
            for condition, missing in zip(conditions, question.missing, strict=True):
                runs = np.flatnonzero(missing[item])
                items = np.full(len(runs), item)
                self._add(question, condition, items, runs, reason=why.reason, answer=why.answer)

    def add_answer(
        self, question: Question, condition: Condition, item: int, run: int, got: Answer | Unscored
    ) -> None:
        """A decision for each criterion. `condition` is the first one's."""
        at, temperature = (np.array([item]), np.array([run])), question.conditions.index(condition)
        text = got.answer if isinstance(got, Unscored) else got.text
        for name, parsed in scores_in(got, self.plan.form_shown(question.arm, item, run)).items():
            score = np.nan if parsed.score is None else parsed.score
            scored = question.by_criterion[name][temperature]
            self._add(question, scored, *at, score=score, reason=parsed.reason, answer=text)

    def study(self, provenance: Mapping[str, Provenance], judge: Judge | None) -> Study:
        """`provenance` says, by prompt id, how each question was answered."""
        decisions = pd.DataFrame(_stacked(self._decisions))
        conditions = tuple(
            replace(c, provenance=provenance[c.prompt_id] | c.provenance)
            for c in self._conditions.values()
        )
        name = conditions[0].judge
        return Study(
            self.plan.study.name,
            pd.DataFrame(index=pd.Index(decisions["item"].unique())),
            conditions,
            decisions,
            probabilities={
                key: Probabilities.join(rows) for key, rows in self._probabilities.items()
            },
            judges={name: judge} if judge and name not in self.plan.study.judges else {},
            rows_read=len(decisions),
        )

    def _add_draws(self, question: Question, items: Ints, stored: Probabilities) -> None:
        spec = self.plan.spec
        # Noise draws with the clean prompt's numbers, so that what differs is the noise's doing.
        clean = without_settings(question.conditions[0], NOISE, NOISE_LEVEL, SNR, DAMAGE).prompt_id
        numbers = uniforms(spec.seed, clean, stored.items, question.missing.shape[2])
        for condition, missing in zip(question.conditions, question.missing, strict=True):
            chance = tempered(stored, condition.temperature or 0, spec.top_p)
            row, run = np.nonzero(missing[items])
            scores = condition.scale.levels[draw(chance, numbers)[row, run]]
            self._add(question, condition, items[row], run, score=scores)

    def _shown(self, question: Question, items: Ints) -> list[str | None] | None:
        if question.arm.vary is None:
            return None
        return [
            self._shown_before.get((question, item))
            or self.plan.present(question.arm, item, question.run).shown
            for item in items.tolist()
        ]

    def _add(
        self, question: Question, condition: Condition, items: Ints, runs: Ints, **values: Any
    ) -> None:
        if len(items):
            self._conditions[condition.id] = condition
            self._decisions.append(
                {
                    "condition": condition.id,
                    "item": self.plan.ids[items],
                    "run": (runs + 1).astype(str),
                    "note": [self.notes.get((question, item)) for item in items.tolist()],
                    "shown": self._shown(question, items),
                    "score": np.nan,
                }
                | values
            )


def _stacked(pieces: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """One frame from all, as a frame for each answer would take longer than a server does."""
    names = dict.fromkeys(name for piece in pieces for name in piece)

    def cells(piece: dict[str, Any], name: str) -> list[Any]:
        value: Any = piece.get(name)
        return list(value) if pd.api.types.is_list_like(value) else [value] * len(piece["item"])

    return {name: [cell for piece in pieces for cell in cells(piece, name)] for name in names}
