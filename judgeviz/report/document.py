"""An audit and its review as one HTML file that needs nothing else, and says how it was made."""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from plotly.offline import get_plotlyjs

from judgeviz import __version__
from judgeviz.analysis.audit import Audit
from judgeviz.analysis.inventory import condition_table
from judgeviz.charts.snapshot import restore
from judgeviz.errors import InputError
from judgeviz.markup import asset, render
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted, day_name, listed
from judgeviz.report.criterion import CriterionSection
from judgeviz.report.exhibits import ChartExhibit, TableExhibit
from judgeviz.report.summary import Summary
from judgeviz.stats.resampling import RESAMPLES
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import experiment_of
from judgeviz.study.held_out import out_of_sight
from judgeviz.study.labels import in_reading_order
from judgeviz.study.prices import call_prices
from judgeviz.study.review import Pin, Review

_MOST_PROMPTS = 40


def html_report(
    audit: Audit,
    review: Review,
    title: str = "",
    *,
    item_text: bool = False,
    gate: Mapping[str, Sequence[str]] | None = None,
    hidden: pd.Index | None = None,
) -> str:
    """`title` goes before the review's own, and `gate` has each requirement's failures.

    No list quotes the `hidden` ids, which by default are those held out for an open search.
    """
    study, now = audit.study, datetime.now(UTC)
    decision = review.conclusions[-1] if review.conclusions else None
    summary = Summary(audit, decision, item_text) if audit.verdicts else None
    chosen = summary.chosen if summary else None
    criteria = [CriterionSection(audit, verdict, chosen) for verdict in audit.verdicts]
    files = summary.files if summary else {}
    ranked = [row.audited.condition for criterion in criteria for row in criterion.rows]
    tables = []
    if criteria:
        exact = audit.to_frame().set_index("id")
        tables = [criterion.ranking_table(exact) for criterion in criteria]
        if item_text:
            if hidden is None and review.is_searching:
                hidden = study.items.index[out_of_sight(study)]
            tables += [criterion.item_table(hidden) for criterion in criteria]
        conditions = condition_table(study, in_reading_order(ranked))
        tables.append(TableExhibit("Conditions", "", conditions))
    scripts = [get_plotlyjs(), asset("report.js") + asset("download_image.js")]
    return render(
        "report",
        study=study,
        today=day_name(now),
        title=title or review.title or study.name,
        introduction=_introduction(audit),
        summary=summary,
        facts=_facts(audit),
        gate=gate or {},
        criteria=criteria,
        warnings=audit.warnings,
        conclusions=review.conclusions,
        files={name: _base64(text.encode()) for name, text in files.items()},
        pins=[(pin, _pinned_chart(pin) if pin.is_chart else None) for pin in review.pins],
        tables=tables,
        item_text=item_text,
        metrics=[
            m for n, m in METRICS.items() if any(f.metrics[n].defined for f in audit.conditions)
        ],
        resamples=RESAMPLES,
        prompts=_prompts(ranked),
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


def _introduction(audit: Audit) -> str:
    study = audit.study
    names = {each.condition.judge for each in audit.judges}
    judges = counted(len(names), "judge")
    by_criterion = Counter(each.condition.criterion for each in audit.judges)
    setups = max(by_criterion.values(), default=0)
    more = f" in {setups:,} setups" if setups > len(names) else ""
    golds = filter(None, map(study.gold_for, by_criterion))
    items, none = study.responses.count(), np.zeros(len(study.items), dtype=bool)
    labelled = study.responses.count(np.any([none, *(gold.covered for gold in golds)], axis=0))
    whose = "people's labels" if study.rated_by_people else f"labels ({study.gold_source})"
    against = f"against {whose}" if labelled else "with no labels"
    if 0 < labelled < items:
        against += f" for {labelled:,} of them"
    return (
        f"A judge is a language model that grades text. This report checks {judges}{more} on "
        f"{counted(items, 'item')}, {against}."
    )


def _unpriced(audit: Audit) -> str:
    prices = call_prices(audit.study)
    judges = (each.condition.judge for each in audit.judges if each.condition not in prices)
    return listed(list(dict.fromkeys(judges))) if prices else ""


def _facts(audit: Audit) -> dict[str, str]:
    study, scored = audit.study, int(audit.study.decisions["score"].count())
    gold = [
        f"{summary.items:,} items on {summary.scale}, "
        f"from {counted(summary.raters, 'rater')}" + (f", for {criterion}" if criterion else "")
        for criterion, summary in audit.gold.items()
    ]
    plain = len(study.design.plain)
    ranked = len({each.condition for each in audit.conditions} & set(study.design.plain))
    probes = sum(bool(experiment_of(c)) and not study.design.is_plain(c) for c in study.conditions)
    facts = {
        "Made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC, by judgeviz {__version__}",
        "Study": " ".join(filter(None, (f"{study.name}.", study.description))),
        "Files": ", ".join(study.sources),
        "Items": f"{study.responses.count():,}",
        "Judges' answers": f"{scored:,} scored and {len(study.decisions) - scored:,} unscored",
        "Conditions": f"{ranked:,} of the study's {plain:,}" if ranked < plain else f"{ranked:,}",
        "Experiments": f"{probes:,} more conditions, which are not ranked" if probes else "",
        "Judges without a price": _unpriced(audit),
        "Gold": "; ".join(filter(None, (study.gold_source, *gold))) or "none",
        "Seed": str(audit.seed),
        "Thresholds": ", ".join(f"{kind} {at}" for kind, at in vars(audit.thresholds).items()),
    }
    return {name: text for name, text in facts.items() if text}


def _prompts(conditions: Sequence[Condition]) -> tuple[list[str], int]:
    """The first few distinct templates, which hold no item's text, and how many there are."""
    prompts = dict.fromkeys(c.provenance.prompt for c in conditions if c.provenance.prompt)
    return list(prompts)[:_MOST_PROMPTS], len(prompts)
