"""Whether instruction tuning piles scores on a few numbers (Sato et al., arXiv 2601.16444).

Twins are a base model and the instruction-tuned model that was made from it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from judgeviz.analysis.comparison import HeldEqual, like_with_like
from judgeviz.metrics.sample import Sample, common_gold
from judgeviz.metrics.table import METRICS
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.families import with_twins
from judgeviz.study.slices import slices_by
from judgeviz.study.study import Study

# A smaller difference cannot be seen in a histogram, and resamples understate its error.
VISIBLE_KURTOSIS = 0.25
_COMPARED = ("kurtosis", "top_share", "level_use", "spearman")


@dataclass(frozen=True)
class TwinDifference:
    """The tuned model's figures less those of its `base`, on one `slice` of the items.

    `differences` has `kurtosis_difference` and so on, and `sides` has `base_kurtosis` and so on.
    """

    condition: Condition
    held: HeldEqual
    base: str
    slice: str
    items: int
    differences: dict[str, Estimate]
    sides: dict[str, float]


def twin_differences(
    study: Study, conditions: Sequence[Condition], resampling: Resampling, by: str | None = None
) -> Iterator[TwinDifference]:
    """For each pair of twins that has one of the conditions, on all items or `by` slice."""
    slices = slices_by(study, by, whole="all items")
    for twins in with_twins(study, conditions):
        if len(twins) < 2:
            continue
        whole, gold = like_with_like(study, twins, "judge"), common_gold(study, twins)
        for name, items in slices.items():
            if not (pair := whole.on(items)).size:
                continue
            base, tuned = (Sample(pair.scores[c], gold, resampling) for c in twins)
            differences = {f"{m}_difference": METRICS[m].difference(tuned, base) for m in _COMPARED}
            sides = {
                f"{side}_{metric}": METRICS[metric].estimate(sample).value
                for metric in _COMPARED
                for side, sample in (("base", base), ("tuned", tuned))
            }
            yield TwinDifference(
                twins[1], pair.held, twins[0].judge, name, pair.size, differences, sides
            )
