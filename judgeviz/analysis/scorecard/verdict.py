"""Which judge to use, if any can be recommended, and what to do next."""

import math
from dataclasses import dataclass, field
from enum import auto
from itertools import islice

import numpy as np

from judgeviz.analysis.scorecard.ceiling import lead_over_raters
from judgeviz.analysis.scorecard.checks import beyond_chance
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.findings import Check, Fault, Status, Thresholds
from judgeviz.analysis.scorecard.lines import Line, all_checks, failed_lines, line_of
from judgeviz.analysis.scorecard.more_labels import MoreLabels, more_labels
from judgeviz.analysis.scorecard.ranking import Rank, Ranking, rank
from judgeviz.codes import PlainEnum
from judgeviz.metrics.ranked import needs_equal_runs
from judgeviz.metrics.readouts import Accuracy, windows
from judgeviz.metrics.table import METRICS
from judgeviz.results import per_study
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.prices import call_prices
from judgeviz.study.study import Study


class Ground(PlainEnum):
    """Why a judge is recommended, or why none is."""

    AGREES = auto()
    NOTHING_SCORED = auto()
    NO_GOLD = auto()
    PICKED_GOLD = auto()
    NO_VARIATION = auto()
    TOO_FEW = auto()
    NO_INTERVAL = auto()
    NONE_AGREES = auto()


class Preference(PlainEnum):
    NOT_REJECTED = auto()
    FEWER_FAULTS = auto()
    LOWER_PRICE = auto()


@dataclass(frozen=True)
class JudgeChoice:
    """The `leader` is the condition to show first, and is the `best` only if it can be recommended.

    `tied` are the others that cannot be told from the ranking's first, and `preferred_for` says
    why the leader goes before it. `apart` are the rankings on the fewer items that some conditions
    have. `fault` is the leader's worst. `one_run` is its figure from a single run, where it has
    several, and `over_raters` is how far it is above one rater.
    """

    ground: Ground
    leader: Condition
    best: Condition | None
    tied: list[Condition]
    preferred_for: Preference | None
    ranking: Ranking
    apart: list[Ranking]
    more_labels: MoreLabels | None
    fault: Check | None
    one_run: Estimate = field(default_factory=Estimate)
    over_raters: Estimate = field(default_factory=Estimate)


@per_study
def recommend(
    study: Study, conditions: tuple[Condition, ...], seed: int, limits: Thresholds
) -> JudgeChoice:
    """Among conditions of one criterion."""
    ranking, *apart = rank(study, conditions, seed)
    useful = _useful(study, ranking, seed, limits)
    condition, preference = _preferred(study, useful or ranking.ranks[:1], seed, limits)
    leader = Evidence(study, condition, seed, limits)
    ground = _ground(leader, ranking, bool(useful))
    best = leader.condition if useful and ground in (Ground.AGREES, Ground.TOO_FEW) else None
    tied = [ranked.condition for ranked in ranking.ranks if ranked.tied]
    return JudgeChoice(
        ground,
        leader.condition,
        best,
        [condition for condition in tied if best in tied and condition != best],
        preference,
        ranking,
        apart,
        more_labels(study, ranking, leader.thresholds) if ranking.items else None,
        worst_fault(leader),
        *_beside_its_figure(leader, ranking),
    )


def worst_fault(e: Evidence) -> Check | None:
    """The worst that is proven of this condition or, failing that, of its model's other prompts."""
    checks = [check for check in all_checks(e) if line_of(check.fault)]
    proven = [check for check in checks if check.status == Status.FOUND]
    if any(check.fault == Fault.SPIKE for check in proven):
        # On a favourite score or two, any wobble between runs looks large. The favourite is why.
        proven = [check for check in proven if check.fault != Fault.UNRELIABLE]
    elsewhere = (
        check
        for check in checks
        if check.is_finding and check.tested_on and check.tested_on.variant != e.condition.variant
    )
    return next(iter(proven), None) or next(elsewhere, None)


def _useful(study: Study, ranking: Ranking, seed: int, limits: Thresholds) -> list[Rank]:
    """Those tied for first that agree with gold or, failing any, the next that does.

    Agreeing goes by the figure of the scorecard's `agreement` line, so that the two never differ.
    """

    def agrees(ranked: Rank) -> bool:
        sample = Evidence(study, ranked.condition, seed, limits).sample.counting_unscored()
        return ranked.beats_chance and not beyond_chance(sample).value < limits.uninformative

    tied = [ranked for ranked in ranking.ranks if ranked.tied and agrees(ranked)]
    return tied or list(islice(filter(agrees, ranking.ranks), 1))


def _preferred(
    study: Study, tied: list[Rank], seed: int, limits: Thresholds
) -> tuple[Condition, Preference | None]:
    """Among judges that tie: the one with the fewest faults, then the cheapest, then the first.
    A version that a search rejected takes the place of no other."""
    others = [one for one in tied if one.condition.id not in study.review.rejected_versions]
    if others and len(others) < len(tied):
        best, preference = _preferred(study, others, seed, limits)
        return best, preference or (None if others[0] is tied[0] else Preference.NOT_REJECTED)
    if len(tied) == 1:
        return tied[0].condition, None
    prices = call_prices(study)

    def cost(condition: Condition) -> float:
        calls = study.decided(condition)
        return prices.get(condition, math.inf) * float(calls[calls > 0].mean())

    def faults(condition: Condition, up_to: int = len(Line)) -> int:
        return failed_lines(Evidence(study, condition, seed, limits), up_to)

    first = tied[0].condition
    best, *dearer = sorted((ranked.condition for ranked in tied), key=cost)
    fewest = faults(best)
    for condition in dearer:
        if (count := faults(condition, fewest)) < fewest:
            best, fewest = condition, count
    if best == first:
        return best, None
    return best, Preference.FEWER_FAULTS if fewest < faults(first) else Preference.LOWER_PRICE


def _ground(leader: Evidence, ranking: Ranking, useful: bool) -> Ground:
    first = ranking.ranks[0].estimate
    if not ranking.items:
        return Ground.NOTHING_SCORED
    if not ranking.in_order:
        return Ground.NO_GOLD
    if leader.ratings and not leader.ratings.random:
        return Ground.PICKED_GOLD
    if not first.defined:
        return Ground.NO_VARIATION
    if first.items < leader.thresholds.too_few:
        return Ground.TOO_FEW
    if not first.has_interval:
        return Ground.NO_INTERVAL
    if useful:
        return Ground.AGREES
    same_labels = leader.gold is not None and not leader.gold.varies
    untestable = same_labels and not beyond_chance(leader.sample).defined
    return Ground.NO_VARIATION if untestable else Ground.NONE_AGREES


def _beside_its_figure(leader: Evidence, ranking: Ranking) -> tuple[Estimate, Estimate]:
    """Its figure from one run, and its lead over one rater."""
    sample, metric, one_run = leader.sample, METRICS[ranking.metric], Estimate()
    if not (ranking.in_order and (raters := sample.peers)):
        return one_run, Estimate()
    scores = sample.matched.scores
    if np.any(scores.runs > 1) and needs_equal_runs(metric):
        accuracy = Accuracy(metric, scores, sample.gold, sample.resampling)
        one_run = accuracy.of(windows(scores, 1))
    if leader.condition in ranking.at_chance:
        return one_run, Estimate()
    lead = lead_over_raters(scores, raters, sample.resampling, metric.name)
    return one_run, lead if leader.thresholds.is_enough(lead) else lead.without_interval()
