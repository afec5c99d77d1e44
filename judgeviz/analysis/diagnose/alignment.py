"""A base model against its instruction-tuned twin (Sato et al., arXiv 2601.16444)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from judgeviz.analysis.diagnose.kin import twins
from judgeviz.analysis.draws import gap_estimate, metric_draws, on_equal_terms, usable_gold
from judgeviz.analysis.measure import Resample
from judgeviz.analysis.tidy import Row
from judgeviz.arrays import Bools
from judgeviz.study.condition import Condition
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
    study: Study, pair: Sequence[Condition], items: Bools, resample: Resample
) -> Row | None:
    """Each metric is the tuned model's less the base model's, on equal terms."""
    base, tuned = on_equal_terms(*(study.scores(condition).on(items) for condition in pair))
    if not len(base):
        return None
    resampler, gold = resample(base.covered), usable_gold(study, pair[0])
    row: Row = {"items": int(base.covered.sum())}
    for name in COMPARED:
        before, after = (metric_draws(name, own, gold, resampler) for own in (base, tuned))
        row[name] = gap_estimate(name, after, before, resampler)
        row |= {f"base_{name}": before[0], f"tuned_{name}": after[0]}
    return row
