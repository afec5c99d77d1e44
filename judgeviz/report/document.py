"""An audit and its review as one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Mapping, Sequence

from plotly.offline import get_plotlyjs

from judgeviz.analysis.audit import Auditor
from judgeviz.analysis.findings import KINDS
from judgeviz.analysis.labels import in_reading_order
from judgeviz.analysis.metrics import METRICS
from judgeviz.charts.snapshot import restore
from judgeviz.errors import InputError
from judgeviz.markup import asset, render
from judgeviz.report import provenance
from judgeviz.report.criterion import Criterion
from judgeviz.report.exhibits import Chart
from judgeviz.stats.resampling import RESAMPLES
from judgeviz.study.condition import Condition
from judgeviz.study.review import Pin, Review


def html_report(
    auditor: Auditor,
    review: Review,
    conditions: Sequence[Condition] | None = None,
    *,
    item_text: bool = False,
    gate: Mapping[str, Sequence[str]] | None = None,
) -> str:
    """On all conditions unless some are given. `gate` has each requirement's failures."""
    study = auditor.study
    audit = auditor.audit(study.conditions if conditions is None else conditions)
    criteria = [Criterion(audit, verdict, auditor.labels) for verdict in audit.verdicts]
    listed = [row.found.condition for criterion in criteria for row in criterion.rows]
    tables = []
    if criteria:
        exact = audit.to_frame().set_index("id")
        tables = [criterion.ranking_table(exact) for criterion in criteria]
        tables += [criterion.item_table() for criterion in criteria if item_text]
        tables.append(provenance.conditions_table(study, in_reading_order(listed)))
    scripts = [get_plotlyjs(), asset("report.js") + asset("download_image.js")]
    return render(
        "report",
        study=study,
        facts=provenance.facts(auditor, audit),
        gate=gate or {},
        criteria=criteria,
        titles=KINDS,
        warnings=audit.warnings,
        conclusions=review.conclusions,
        pins=[(pin, _pinned_chart(pin)) for pin in review.pins],
        tables=tables,
        item_text=item_text,
        metrics=[
            m for n, m in METRICS.items() if any(f.metrics[n].defined for f in audit.conditions)
        ],
        resamples=RESAMPLES,
        prompts=provenance.prompts(listed),
        icon=_base64(asset("icon.svg").encode()),
        style=asset("style.css") + asset("report.css"),
        scripts=scripts,
        # The browser runs these scripts and no other, and may fetch nothing at all.
        allowed=[_base64(hashlib.sha256(script.encode()).digest()) for script in scripts],
    )


def _pinned_chart(pin: Pin) -> Chart | str:
    """Or why it cannot be drawn: its note is still worth having."""
    try:
        return Chart(pin.title, "", restore(pin.figure))
    except InputError as why:
        return str(why)


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
