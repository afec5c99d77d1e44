"""A base model against its instruction-tuned twin (Sato et al., arXiv 2601.16444)."""

from collections.abc import Sequence

from judgeviz.analysis.comparison import Comparison, like_with_like
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.stats.resampling import Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.families import twin_of
from judgeviz.study.study import Study
from judgeviz.tables import Row

COMPARED = ("kurtosis", "top_share", "level_use", "spearman")


def twin_comparisons(study: Study, conditions: Sequence[Condition]) -> list[Comparison]:
    """Base first. Either of the two may be among `conditions`."""
    pairs = dict.fromkeys(filter(None, (twin_of(study, condition) for condition in conditions)))
    return [like_with_like(study, pair, "judge") for pair in pairs]


def twin_differences(study: Study, pair: Comparison, resampling: Resampling) -> Row | None:
    """Each metric is the tuned model's less the base model's."""
    if not pair.size:
        return None
    before, after = (Sample(s, usable_gold(study, c), resampling) for c, s in pair.scores.items())
    row: Row = {"items": pair.size, "held": pair.held()}
    for name in COMPARED:
        row[name] = METRICS[name].difference(after, before)
        for side, sample in (("base", before), ("tuned", after)):
            row[f"{side}_{name}"] = METRICS[name].estimate(sample).value
    return row
