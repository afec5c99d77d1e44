"""What a study holds, counted without measuring it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from judgeviz.arrays import Ints
from judgeviz.numerals import counted
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study


def matched_items(study: Study) -> int:
    """Items with both a score and gold."""
    matched = np.zeros(len(study.items), dtype=bool)
    for condition in study.conditions:
        if gold := study.gold_for(condition.criterion):
            matched |= study.scores(condition).covered & gold.covered
    return study.responses.count(matched)


def condition_table(study: Study, conditions: Sequence[Condition]) -> pd.DataFrame:
    labels, rows = study.labels, []
    for condition in conditions:
        made = condition.provenance
        scale = str(condition.scale).replace(",", ", ")
        rows.append(
            {
                "Condition": labels.full(condition),
                "Scale": f"{scale} (inferred)" if condition.scale_inferred else scale,
                "Items": f"{study.responses.count(study.decided(condition) > 0):,}",
                "Runs": study.most_runs(condition),
                "Unscored decisions": f"{len(study.unscored(condition)):,}",
                "Probabilities": "stored" if study.probabilities_of(condition) else None,
                "Revision": (made.revision or "")[:10] or None,
                "Ran on": " ".join(filter(None, (made.server, made.device, made.precision)))
                or None,
            }
        )
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def each_counts_once(study: Study, items: Ints) -> str:
    """To begin the caption of a table that has a response once for each batch that judged it."""
    distinct = study.responses.count(items)
    again = " for each batch that has it" if distinct < len(items) else ""
    return f"Each of {counted(distinct, 'item')} counts once{again}"


def counted_items(study: Study, items: Ints) -> str:
    """To head a list that has a response once for each batch that judged it."""
    distinct = study.responses.count(items)
    again = f" ({len(items):,} with their repeats)" if distinct < len(items) else ""
    return counted(distinct, "item") + again
