"""A sample of old responses with their scores, for the judge to score again."""

from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.study.condition import Condition
from judgeviz.study.review import Review
from judgeviz.study.study import Study

_VARIANT = "old scores"


def old_items(study: Study, condition: Condition, size: int) -> Study:
    """A study of its own, with a random sample of what the condition scored.

    The old scores are a variant there, so a rerun really calls the judge and stays apart from them.
    """
    chosen = study.labelling_order(among=study.scores(condition).covered)[:size]
    sample = study.only(np.isin(np.arange(len(study.items)), chosen))
    parts = study.design.orders.get(condition, [condition])
    renamed = {part: replace(part, variant=_VARIANT) for part in parts}
    decisions = pd.concat(
        sample.decisions_of(part)[["item", "run", "score", "reason", "answer"]].assign(
            condition=old.id
        )
        for part, old in renamed.items()
    )
    return replace(
        sample,
        name=f"{study.name}, old items",
        conditions=tuple(renamed.values()),
        decisions=decisions,
        earlier_decisions=pd.DataFrame(),
        gold=sample.gold.drop(columns="batch", errors="ignore"),
        earlier_gold=pd.DataFrame(),
        probabilities={},
        rows_read=len(decisions),
        review=Review(),
        origins=(),
        batches=(),
    )
