"""An audit and its review as one HTML file that needs nothing else, and says how it was made."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import pandas as pd
from plotly.offline import get_plotlyjs

from judgeviz import __version__
from judgeviz.analysis.audit import Audit
from judgeviz.analysis.summary import condition_table
from judgeviz.charts.snapshot import restore
from judgeviz.errors import InputError
from judgeviz.markup import asset, render
from judgeviz.metrics.table import METRICS
from judgeviz.report.criterion import CriterionSection
from judgeviz.report.exhibits import ChartExhibit, TableExhibit
from judgeviz.stats.resampling import RESAMPLES
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import experiment_of
from judgeviz.study.labels import in_reading_order
from judgeviz.study.review import Pin, Review
from judgeviz.study.study import Study

_MOST_PROMPTS = 40


def html_report(
    audit: Audit,
    review: Review,
    *,
    item_text: bool = False,
    gate: Mapping[str, Sequence[str]] | None = None,
) -> str:
    """`gate` has each requirement's failures."""
    study = audit.study
    criteria = [CriterionSection(audit, verdict) for verdict in audit.verdicts]
    listed = [row.audited.condition for criterion in criteria for row in criterion.rows]
    tables = []
    if criteria:
        exact = audit.to_frame().set_index("id")
        tables = [criterion.ranking_table(exact) for criterion in criteria]
        tables += [criterion.item_table() for criterion in criteria if item_text]
        tables.append(_conditions_table(study, in_reading_order(listed)))
    scripts = [get_plotlyjs(), asset("report.js") + asset("download_image.js")]
    return render(
        "report",
        study=study,
        facts=_facts(audit),
        gate=gate or {},
        criteria=criteria,
        warnings=audit.warnings,
        conclusions=review.conclusions,
        recipe=review.conclusions and _base64(review.conclusions[-1].recipe.encode()),
        pins=[(pin, _pinned_chart(pin) if pin.is_chart else None) for pin in review.pins],
        tables=tables,
        item_text=item_text,
        metrics=[
            m for n, m in METRICS.items() if any(f.metrics[n].defined for f in audit.conditions)
        ],
        resamples=RESAMPLES,
        prompts=_prompts(listed),
        icon=_base64(asset("icon.svg").encode()),
        style=asset("style.css") + asset("report.css"),
        scripts=scripts,
        # The browser runs these scripts and no other, and may fetch nothing at all.
        allowed=[_base64(hashlib.sha256(script.encode()).digest()) for script in scripts],
    )


def _pinned_chart(pin: Pin) -> ChartExhibit | str:
    """Or why it cannot be drawn: its note is still worth having."""
    try:
        return ChartExhibit(pin.title, "", restore(pin.figure))
    except InputError as why:
        return str(why)


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _facts(audit: Audit) -> dict[str, str]:
    study, scored = audit.study, int(audit.study.decisions["score"].count())
    gold = [
        f"{summary.items:,} items on {summary.scale}, from {summary.raters:,} "
        f"rater{'s' * (summary.raters != 1)}" + (f", for {criterion}" if criterion else "")
        for criterion, summary in audit.gold.items()
    ]
    plain = len(study.design.plain)
    ranked = len({found.condition for found in audit.conditions} & set(study.design.plain))
    probes = sum(bool(experiment_of(c)) and not study.design.is_plain(c) for c in study.conditions)
    found = {
        "Made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC, by judgeviz {__version__}",
        "Sources": ", ".join(study.sources),
        "Items": f"{len(study.items):,}",
        "Decisions": f"{scored:,} scored and {len(study.decisions) - scored:,} unscored",
        "Conditions": f"{ranked:,}" + f" of the study's {plain:,}" * (ranked < plain),
        "Probes": f"{probes:,} more conditions are arms of experiments, and are not ranked"
        * bool(probes),
        "Gold": "; ".join(filter(None, (study.gold_source, *gold))) or "none",
        "Seed": str(audit.seed),
        "Thresholds": ", ".join(f"{kind} {at}" for kind, at in vars(audit.thresholds).items()),
        "Digest of scores and gold": _digest(study),
    }
    return {name: text for name, text in found.items() if text}


def _conditions_table(study: Study, conditions: Sequence[Condition]) -> TableExhibit:
    return TableExhibit("Conditions", "", condition_table(study, conditions))


def _prompts(conditions: Sequence[Condition]) -> tuple[list[str], int]:
    """The first few distinct templates, which hold no item's text, and how many there are."""
    found = dict.fromkeys(c.provenance.prompt for c in conditions if c.provenance.prompt)
    return list(found)[:_MOST_PROMPTS], len(found)


def _digest(study: Study) -> str:
    """The same for the same scores, in any order of rows."""
    scores = study.decisions[["condition", "item", "run", "score"]], study.gold
    sums = [pd.util.hash_pandas_object(table, index=False).to_numpy().sum() for table in scores]
    return hashlib.sha256(b"".join(total.tobytes() for total in sums)).hexdigest()[:16]
