"""The `gepa` package with its defaults, as the mark that `improve` is held to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gepa

Row = dict[str, Any]


@dataclass
class _Adapter:
    """`judge` gives an answer for a row under some instructions, and `merit` rates it, up to 1."""

    judge: Callable[[Row, str], Any]
    merit: Callable[[Row, Any], float]
    calls: int = 0
    propose_new_texts = None

    def evaluate(self, batch: list[Row], candidate: Any, capture_traces: bool = False) -> Any:
        self.calls += len(batch)
        answers = [self.judge(row, candidate["text"]) for row in batch]
        both = list(zip(batch, answers, strict=True))
        merits = [self.merit(row, answer) for row, answer in both]
        return gepa.EvaluationBatch(answers, merits, both if capture_traces else None)

    def make_reflective_dataset(self, candidate: Any, evaluated: Any, components: Any) -> Any:
        records = [
            {
                "Input": {k: v for k, v in row.items() if k not in ("id", "gold", "note")},
                "Output": answer,
                "Feedback": f"People's score: {row['gold']}. {row.get('note', '')}",
            }
            for row, answer in evaluated.trajectories
        ]
        return {"text": records}


class _Quiet:
    def log(self, message: str) -> None:
        pass


def plain_gepa(
    instructions: str,
    judge: Callable[[Row, str], Any],
    merit: Callable[[Row, Any], float],
    writer: Callable[[str], str],
    learn: list[Row],
    choose: list[Row],
    calls: int,
    seed: int = 0,
) -> tuple[str, int]:
    """Its best instructions, and the calls that it made. It counts only the judge's against
    `calls`, and finishes the round that it is in, so it makes a few more."""
    adapter = _Adapter(judge, merit)

    def write(prompt: Any) -> str:
        adapter.calls += 1
        return writer(prompt)

    result = gepa.optimize(
        {"text": instructions},
        learn,
        choose,
        adapter,
        reflection_lm=write,
        max_metric_calls=calls,
        logger=_Quiet(),
        seed=seed,
    )
    return str(result.best_candidate["text"]), adapter.calls
