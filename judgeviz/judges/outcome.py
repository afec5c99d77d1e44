"""What a run's first call showed, and what the whole run came to."""

from dataclasses import dataclass

import pandas as pd

from judgeviz.judges.backend import WORTH_RETRYING, Usage
from judgeviz.judges.plan import Plan
from judgeviz.numerals import counted, listed
from judgeviz.study.study import Study

_ITEMS_NAMED = 3


@dataclass(frozen=True)
class FirstCall:
    """`calls` is how many like it the judge's whole part takes."""

    judge: str
    prompt: str
    answer: str
    score: str
    calls: int
    usage: Usage

    @property
    def projection(self) -> str:
        usage, said = self.usage, [counted(self.calls, "call")]
        if usage.input_tokens is not None:
            tokens = (usage.input_tokens + (usage.output_tokens or 0)) * self.calls
            said.append(f"about {float(f'{tokens:.2g}'):,.0f} tokens")
        if usage.cost is not None:
            said.append(f"a cost of about {float(f'{usage.cost * self.calls:.2g}'):g}")
        return f"At this rate {self.judge} needs {listed(said)}."


@dataclass(frozen=True)
class Outcome:
    """Of the decisions that a plan asks for. `unscored` has a sentence for each reason."""

    scored: int
    decisions: int
    unscored: list[str]
    worth_retrying: int
    conditions: list[str]

    @classmethod
    def of(cls, plan: Plan, study: Study) -> "Outcome":
        rows = pd.concat([study.decisions_of(condition) for condition in plan.conditions])
        rows = rows[rows["item"].isin(plan.items.index)]
        served = [
            c.id
            for j, asked in plan.questions.items()
            if j.server
            for q in asked
            for c in q.conditions
        ]
        again = rows["reason"].isin(WORTH_RETRYING) & rows["condition"].isin(served)
        reasons = []
        for reason, lost in rows[rows["score"].isna()].groupby("reason", observed=True):
            items = [f'"{item}"' for item in lost["item"].unique()]
            more = [f"{len(items) - _ITEMS_NAMED:,} more"] * (len(items) > _ITEMS_NAMED)
            reasons.append(
                f"{len(lost):,} unscored, because {reason}: {listed(items[:_ITEMS_NAMED] + more)}."
            )
        ids = [condition.id for condition in plan.conditions]
        return cls(int(rows["score"].count()), len(rows), reasons, int(again.sum()), ids)

    @property
    def summary(self) -> str:
        return f"{self.scored:,} of {counted(self.decisions, 'decision')} scored"
