"""A base model against its instruction-tuned twin (Sato et al., arXiv 2601.16444)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from judgeviz.analysis.tables import Row
from judgeviz.arrays import Bools
from judgeviz.metrics.sample import Sample, on_equal_terms, usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.stats.resampling import Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.families import twins
from judgeviz.study.study import Study

COMPARED = ("kurtosis", "top_share", "level_use", "spearman")


def twin_conditions(
    study: Study, conditions: Sequence[Condition]
) -> Iterator[tuple[Condition, Condition]]:
    """Base first. Either of the two may be among `conditions`."""
    chosen, known = set(conditions), {condition: condition for condition in study.conditions}
    for base, tuned in twins(study):
        for condition in (c for c in study.conditions if c.judge == base):
            twin = known.get(replace(condition, judge=tuned))
            if twin and chosen & {condition, twin}:
                yield condition, twin


def twin_differences(
    study: Study, pair: Sequence[Condition], items: Bools, resampling: Resampling
) -> Row | None:
    """Each metric is the tuned model's less the base model's, on equal terms."""
    base, tuned = on_equal_terms(*(study.scores(condition).on(items) for condition in pair))
    if not len(base):
        return None
    before, after = (Sample(s, usable_gold(study, pair[0]), resampling) for s in (base, tuned))
    row: Row = {"items": int(base.covered.sum())}
    for name in COMPARED:
        row[name] = METRICS[name].difference(after, before)
        for side, sample in (("base", before), ("tuned", after)):
            row[f"{side}_{name}"] = METRICS[name].estimate(sample).value
    return row
