"""What a run's first call showed, and what the whole run came to."""

from dataclasses import dataclass

from judgeviz.judges.backend import OF_A_FUNCTION, WORTH_RETRYING, Usage
from judgeviz.judges.plan import Plan
from judgeviz.numerals import counted, listed, some_of
from judgeviz.study.study import Study

_ITEMS_NAMED = 3


def rounded(estimate: float) -> float:
    return float(f"{estimate:.2g}")


@dataclass(frozen=True)
class FirstCall:
    """`calls` is how many like it the judge's whole part takes, or may take `at_most`."""

    judge: str
    prompt: str
    answer: str
    score: str
    calls: int
    usage: Usage
    at_most: bool = False

    @property
    def projection(self) -> str:
        usage, said = self.usage, [counted(self.calls, "call")]
        if usage.input_tokens is not None:
            tokens = (usage.input_tokens + (usage.output_tokens or 0)) * self.calls
            said.append(f"about {rounded(tokens):,.0f} tokens")
        if usage.cost is not None:
            said.append(f"a cost of about {rounded(usage.cost * self.calls):g}")
        if self.at_most:
            rate = f" If all are made, at this rate that is {listed(said[1:])}." if said[1:] else ""
            return f"It makes at most {said[0]}, and may need far fewer.{rate}"
        return f"{'At this rate ' if said[1:] else 'In all, '}{self.judge} needs {listed(said)}."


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
        rows = study.decisions[study.decisions["condition"].isin([c.id for c in plan.conditions])]
        rows = rows[rows["item"].isin(plan.items.index)]
        retried = [
            condition.id
            for judge, asked in plan.questions.items()
            if not judge.is_local
            for question in asked
            for condition in question.all_conditions
        ]
        again = rows["reason"].isin(WORTH_RETRYING) & rows["condition"].isin(retried)
        reasons = []
        for reason, lost in rows[rows["score"].isna()].groupby("reason", observed=True):
            items = some_of((f'"{item}"' for item in lost["item"].unique()), _ITEMS_NAMED)
            error = f" ({lost['answer'].iloc[0]})" if reason in OF_A_FUNCTION else ""
            reasons.append(f"{len(lost):,} unscored, because {reason}{error}: {items}.")
        ids = [condition.id for condition in plan.conditions]
        return cls(int(rows["score"].count()), len(rows), reasons, int(again.sum()), ids)

    @property
    def summary(self) -> str:
        return f"{self.scored:,} of {counted(self.decisions, 'decision')} scored"
