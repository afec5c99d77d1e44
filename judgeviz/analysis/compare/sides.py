"""Old and new scores laid side by side, and whether they are on the same responses."""

import math
from dataclasses import dataclass, replace

from judgeviz.arrays import Bools, Floats
from judgeviz.metrics.item_errors import disputed
from judgeviz.metrics.metric import Metric, mean_estimate
from judgeviz.metrics.ranked import needs_equal_runs, two_as_ranked
from judgeviz.metrics.sample import Sample
from judgeviz.stats.resampling import Estimate
from judgeviz.study.grid import Grid, comparable
from judgeviz.study.judged_again import A_FEW
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale


@dataclass(frozen=True, eq=False)
class Sides:
    """Old and new scores, numbered within one set of places and resampled together.

    If they are on the `same_responses`, both fill the same places. `by_value` has them on one
    scale, where their scales allow that, and `unscored` has each place's share of decisions with no
    score. A place is an item or, over time, a single decision. `as_runs` then has each question's
    scores together at one place. `whole` has each side with all its scores and unscored
    decisions, as it would enter a ranking.
    """

    old: Sample
    new: Sample
    same_responses: bool
    by_value: tuple[Ratings, Ratings] | None
    unscored: tuple[Floats, Floats]
    random_gold: bool
    whole: tuple[Sample, Sample]
    as_runs: tuple[Ratings, Ratings] | None = None

    @property
    def samples(self) -> tuple[Sample, Sample]:
        return self.old, self.new

    def as_ranked(self, metric: Metric) -> list[Sample]:
        """Both sides as a ranking has them, where many unscored items count at chance."""
        if self.same_responses:
            return two_as_ranked(*self.whole, metric)
        if not needs_equal_runs(metric):
            return list(self.whole)
        return [replace(w, scores=s.scores) for w, s in zip(self.whole, self.samples, strict=True)]

    def fewest(self, *places: Bools) -> int:
        """How many items the smallest of these sets of places has."""
        return min(map(self.new.resampling.count, places))

    @property
    def labelled(self) -> int:
        """How many items have both a score and gold, on the side with fewer."""
        return self.fewest(*(sample.matched.covered for sample in self.samples))


def are_other_responses(old: Sample, new: Sample) -> bool:
    """Whether equal ids, with no texts to go by, hold other responses.

    They do if both their gold and their scores have moved. Where only gold has, they were rated
    again.
    """
    if not (old.gold and new.gold and comparable(old.gold.scale, new.gold.scale)):
        return False
    rated, scored = old.gold.covered & new.gold.covered, old.scores.covered & new.scores.covered
    on_one_grid = comparable(old.scores.scale, new.scores.scale)
    scores_stand = on_one_grid and disputed(old.scores, new.scores).sum() <= A_FEW * scored.sum()
    if scores_stand or not rated.any():
        return False
    if disputed(old.gold, new.gold).sum() > A_FEW * rated.sum():
        return True
    rise = new.gold.means - on_scale(old.gold, new.gold.scale).means
    return new.gold.scale.ordered and bool(mean_estimate(rated, rise[rated], new.resampling).sign)


def one_gold(old: Sample, new: Sample) -> Ratings | None:
    """For the same responses: the gold that covers more, less the items on which the two differ.

    If each side were held to its own, a change in gold would read as the judge's.
    """
    both = old.scores.covered & new.scores.covered
    golds = [gold for gold in (new.gold, old.gold) if gold]
    fuller = max(golds, key=lambda gold: gold.covered[both].sum(), default=None)
    if fuller and old.gold and new.gold and comparable(old.gold.scale, new.gold.scale):
        return fuller.on(~disputed(old.gold, new.gold))
    return fuller


def on_scale(ratings: Ratings, scale: Scale) -> Ratings:
    """The ratings at the same positions on another scale."""
    values = Grid(scale, ratings.scale).in_judge_units(ratings.value)
    return ratings if scale == ratings.scale else replace(ratings, scale=scale, value=values)


def nearest_copy(old: Ratings, new: Ratings) -> Ratings:
    """The old scores on the new scale. Grades are converted in the way that shifts them least."""
    are_grades = {kind_of(old.scale), kind_of(new.scale)} == {"graded"}
    if old.scale == new.scale or not (are_grades and len(old) and len(new)):
        return on_scale(old, new.scale)
    copies = Grid(new.scale, old.scale).faithful_copies(old.value)
    nearest = min(copies, key=lambda copy: abs(copy.mean() - new.value.mean()))
    return replace(old, scale=new.scale, value=nearest)


def metric_change(metric: Metric, sides: Sides) -> tuple[Estimate, Estimate, Estimate]:
    """A metric for old and for new, and new less old."""
    old, new = sides.samples
    if not needs_equal_runs(metric):
        old, new = (
            replace(old, scores=sides.whole[0].scores),
            replace(new, scores=sides.whole[1].scores),
        )
    if sides.same_responses:
        both = old.items(metric.over) & new.items(metric.over)
        old, new = (replace(sample, scores=sample.scores.on(both)) for sample in (old, new))
    before, after = metric.estimate(old), metric.estimate(new)
    if metric.pooling and old.matched.scores.constant != new.matched.scores.constant:
        # A judge that gives only one score has no correlation, and counts as a guess.
        guess = Estimate(0, 0, 0, max(before.items, after.items))
        counted = (guess, after) if old.matched.scores.constant else (before, guess)
        return before, after, independent_difference(*counted)
    if not sides.same_responses:
        return before, after, independent_difference(before, after)
    return before, after, metric.difference(new, old)


def independent_difference(old: Estimate, new: Estimate) -> Estimate:
    """New less old, from their own intervals (Zou and Donner's MOVER), so that a rare error keeps
    the wide interval that its metric gives it."""
    change = new.value - old.value
    below = math.hypot(new.value - new.low, old.high - old.value)
    above = math.hypot(new.high - new.value, old.value - old.low)
    return Estimate(change, change - below, change + above, min(old.items, new.items))
