"""Stored studies, and their contents as plain values."""

import json
from pathlib import Path

FORMAT_2 = Path(__file__).parents[1] / "data" / "format_2"
FORMAT_3 = FORMAT_2.with_name("format_3")


def contents(study):
    def rows(table):
        return json.loads(
            table.drop(columns="batch", errors="ignore").to_json(orient="values", date_format="iso")
        )

    return {
        "name": study.name,
        "warnings": study.warnings,
        "conditions": {
            c.id: c.provenance.model_dump(exclude_defaults=True) for c in study.conditions
        },
        "items": rows(study.items.reset_index()),
        "decisions": rows(study.decisions),
        "gold": rows(study.gold),
        "probabilities": {
            key: dict(zip(stored.items, stored.logprobs.round(6).tolist(), strict=True))
            for key, stored in study.probabilities.items()
        },
        "gold_scales": {criterion: str(scale) for criterion, scale in study.gold_scales.items()},
        "review": study.review,
    }
