"""Other tools' exports, and what was read from them."""

import json
from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).parents[1] / "data" / "exports"
FAILED = "the judge failed to give a score"


def scores(study):
    """By judge, criterion and scale: each item's scores in order of run, or why it has none."""
    found = {}
    for condition in study.conditions:
        counted = found[condition.judge, condition.criterion, str(condition.scale)] = []
        for row in study.decisions_of(condition).sort_values(["item", "run"]).itertuples():
            counted.append(
                row.reason if np.isnan(row.score) else condition.scale.name_of(row.score)
            )
    return found


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def brief(study):
    """By criterion, with - for any unscored decision."""
    return {
        criterion: " ".join("-" if " " in score else score for score in found)
        for (_, criterion, _), found in scores(study).items()
    }
