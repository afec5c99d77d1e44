"""Where a report's figures came from, and how to get them again."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

import pandas as pd

from judgeviz.analysis.audit import Audit, Auditor
from judgeviz.analysis.summary import condition_table
from judgeviz.report.exhibits import Table
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study

_MOST_PROMPTS = 40


def facts(auditor: Auditor, audit: Audit) -> dict[str, str]:
    study, scored = audit.study, int(audit.study.decisions["score"].count())
    gold = [
        f"{own.items:,} items on {own.scale}, from {own.raters:,} rater{'s' * (own.raters != 1)}"
        + (f", for {criterion}" if criterion else "")
        for criterion, own in audit.gold.items()
    ]
    plain = len(auditor.plain)
    ranked = len({found.condition for found in audit.conditions} & set(auditor.plain))
    probes = len(study.conditions) - plain
    found = {
        "Made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC, by judgeviz {version('judgeviz')}",
        "Sources": ", ".join(study.sources),
        "Items": f"{len(study.items):,}",
        "Decisions": f"{scored:,} scored and {len(study.decisions) - scored:,} unscored",
        "Conditions": f"{ranked:,}" + f" of the study's {plain:,}" * (ranked < plain),
        "Probes": f"{probes:,} more conditions are arms of experiments, and are not ranked"
        * bool(probes),
        "Gold": "; ".join(filter(None, (study.gold_source, *gold))) or "none",
        "Seed": str(auditor.seed),
        "Thresholds": ", ".join(f"{kind} {at}" for kind, at in vars(auditor.thresholds).items()),
        "Digest of scores and gold": _digest(study),
    }
    return {name: text for name, text in found.items() if text}


def conditions_table(study: Study, conditions: Sequence[Condition]) -> Table:
    return Table("Conditions", "", condition_table(study, conditions))


def prompts(conditions: Sequence[Condition]) -> tuple[list[str], int]:
    """The first few distinct templates, which hold no item's text, and how many there are."""
    found = dict.fromkeys(
        str(c.provenance["prompt"]) for c in conditions if "prompt" in c.provenance
    )
    return list(found)[:_MOST_PROMPTS], len(found)


def _digest(study: Study) -> str:
    """The same for the same scores, in any order of rows."""
    scores = study.decisions[["condition", "item", "run", "score"]], study.gold
    sums = [pd.util.hash_pandas_object(own, index=False).to_numpy().sum() for own in scores]
    return hashlib.sha256(b"".join(own.tobytes() for own in sums)).hexdigest()[:16]
