"""A ranking, said as a recommendation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from judgeviz.analysis.errors.summary import error_rates
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.findings import Finding, Thresholds, can_aim
from judgeviz.analysis.scorecard.more_labels import MoreLabels, more_labels
from judgeviz.analysis.scorecard.ranking import Ranking
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted, listed
from judgeviz.stats.shape import effective_levels, share_of_pairs_tied
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.labels import Labels
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_NOT_RANDOM = (
    "There is no verdict, because the items with gold are no random sample.",
    "The judges score them unlike the rest. The figures are those of these items alone.",
)


@dataclass(frozen=True)
class NextStep:
    page: Literal["label", "fix", "errors", "data"]
    reason: str


@dataclass(frozen=True)
class Verdict:
    """`best` and `tied` are condition ids, and `best` is None where none can be recommended.
    `basis` says what the ranking stands on. `apart` are the rankings on the fewer items that some
    conditions have. `fixable` is whether the first has a fault that the tuner can aim at."""

    criterion: str | None
    best: str | None
    tied: list[str]
    headline: str
    detail: str
    basis: str
    ranking: Ranking
    apart: list[Ranking]
    more_labels: MoreLabels | None = None
    fixable: bool = False

    def __repr__(self) -> str:
        return f"Verdict({self.message!r})"

    @property
    def message(self) -> str:
        return " ".join(filter(None, (self.headline, self.detail, self.basis)))

    @property
    def gloss(self) -> str:
        """What it is to follow gold, where the headline uses those words."""
        if not re.search(r"follows? gold", self.headline):
            return ""
        by_order = METRICS[self.ranking.metric].needs_order
        how = "put items in their order" if by_order else "give their verdicts"
        return f"Gold is the reference ratings. To follow it is to {how}, clearly beyond luck."

    @property
    def next_step(self) -> NextStep:
        if (more := self.more_labels) and (more.to_width != 0 or more.to_part):
            return NextStep("label", more.message)
        if self.ranking.floor is None or not self.ranking.ranks[0].estimate.defined:
            return NextStep("data", "Check that the scores and gold were read as you meant.")
        if self.fixable:
            return NextStep("fix", "The tuner tests each fix on unseen items.")
        return NextStep("errors", "Read its errors, and what sways it.")


def give_verdict(
    study: Study,
    ranking: Ranking,
    apart: list[Ranking],
    first: Evidence,
    checks: Sequence[Finding],
    thresholds: Thresholds,
) -> Verdict:
    """`first` and its `checks` are those of the ranking's first."""
    labels = study.labels
    leaders = [rank.condition for rank in ranking.ranks if rank.tied]
    criterion, basis = first.condition.criterion, _basis(ranking)
    if guessed := [labels.within_criterion(condition) for condition in ranking.guessed]:
        who = listed(guessed) if len(guessed) <= 3 else counted(len(guessed), "condition")
        basis += f" The items that {who} left unscored count at chance."
    more = more_labels(study, ranking) if ranking.items else None
    if not first.gold_is_random and ranking.floor is not None:
        return Verdict(criterion, None, [], *_NOT_RANDOM, basis, ranking, apart, more)
    collapsed = [c for c in checks if (c.kind, c.status) == ("collapsed", "found")]
    if not leaders and collapsed and ranking.floor is not None:
        rest = "No judge can be ranked." * (len(ranking.ranks) > 1)
        return Verdict(
            criterion, None, [], collapsed[0].evidence, rest, basis, ranking, apart, more
        )
    if not leaders:
        return Verdict(criterion, None, [], *_no_leader(ranking), basis, ranking, apart, more)
    best, tied = leaders[0], leaders[1:]
    name, figure = labels.within_criterion(best), _figure(ranking)
    found, possible = (
        {check.kind: check.brief for check in checks if check.status == status and check.brief}
        for status in ("found", "possible")
    )
    headline = _reservation(ranking, name, thresholds)
    untested = first.withheld.get(ranking.metric) if ranking.floor is not None else None
    if untested and ranking.items >= thresholds.too_few:
        said = f"Whether {name} follows gold cannot be tested, as {untested}."
        figure += f" It {error_rates(first)}." * bool(error_rates(first))
        return Verdict(criterion, None, [], said, figure, basis, ranking, apart, more)
    if not headline:
        headline, found = _recommendation(ranking, name, first, found)
    if ranking.floor is None and best.scale.ordered and "spike" in found:
        scores = study.scores(best)
        share = share_of_pairs_tied(scores.means[scores.covered])
        tied_pairs = f"{'over 99%' if 0.99 < share < 1 else f'{share:.0%}'} of all pairs of items"
        if len(ranking.ranks) == 1:
            headline = f"{name} cannot rank {tied_pairs}: they get the same score."
            figure = f"{_levels_in_use(scores)}Without gold, only its shape can be checked."
        else:
            figure += f" Even so, it gives {tied_pairs} the same score."
    few = min(ranking.items, first.scored_items) < thresholds.too_few
    if rates := error_rates(first):
        figure += f" It {rates}."
        found = {kind: brief for kind, brief in found.items() if kind not in ("lenient", "harsh")}
    sentences = [
        figure,
        _ties(best, tied, labels, len(ranking.ranks)),
        _against_people(ranking),
        f"Take care: it {listed(list(found.values()))}." if found else "",
        f"On these few items it {listed(list(possible.values()))}." if few and possible else "",
        *(_on_fewer_items(ranking, other, labels) for other in apart[:1]),
    ]
    detail = " ".join(filter(None, sentences))
    ids = [condition.id for condition in tied]
    if len(ranking.ranks) > 1 and not few and not _follows_gold(ranking, thresholds):
        return Verdict(criterion, None, [], headline, detail, basis, ranking, apart, more)
    fixable = any(check.status == "found" and can_aim(check.kind, best.scale) for check in checks)
    return Verdict(criterion, best.id, ids, headline, detail, basis, ranking, apart, more, fixable)


def _follows_gold(ranking: Ranking, thresholds: Thresholds) -> bool:
    """With no gold, nothing speaks against it."""
    if ranking.floor is None:
        return True
    useful = thresholds.uninformative if METRICS[ranking.metric].needs_order else ranking.floor
    return ranking.ranks[0].estimate.value >= useful and ranking.beats_chance


def _reservation(ranking: Ranking, best: str, thresholds: Thresholds) -> str:
    """Why the first cannot be recommended, if it cannot."""
    alone = len(ranking.ranks) == 1
    if ranking.items < thresholds.too_few:
        return f"Too few items to {'judge' if alone else 'choose; so far the best is'} {best}."
    if ranking.floor is None:
        if alone:
            return f"Without gold, only the shape of {best} can be checked."
        return f"Without gold, {best} makes the fullest use of its scale."
    if not _follows_gold(ranking, thresholds):
        if alone:
            return f"{best} does not clearly follow gold."
        return f"No judge clearly follows gold; the closest is {best}."
    return ""


def _recommendation(
    ranking: Ranking, best: str, evidence: Evidence, faults: dict[str, str]
) -> tuple[str, dict[str, str]]:
    """The headline, with the worst fault, and the faults that are left to tell."""
    alone = len(ranking.ranks) == 1
    graded = kind_of(evidence.condition.scale) == "graded"
    beaten = bool(graded and evidence.gold and evidence.gold.error_over_constant.low > 0)
    causes = ("spike", "shifted", "compressed") if beaten else ()
    worst = next((kind for kind in (*causes, *faults) if kind in faults), None)
    said = [faults[worst]] if worst else []
    said += ["is further from gold than one constant answer would be"] * beaten
    fault, rest = ", and ".join(said), {kind: faults[kind] for kind in faults if kind != worst}
    if not fault:
        return f"{best} follows gold." if alone else f"Use {best}.", rest
    if alone:
        return f"{best} {fault}.", rest
    return f"{best} ranks best, but {fault}." if beaten else f"Use {best}, but it {fault}.", rest


def _figure(ranking: Ranking) -> str:
    metric = METRICS[ranking.metric]
    said = f"Its {metric.in_a_sentence} is {metric.with_interval(ranking.ranks[0].estimate)}"
    if ranking.one_run.defined:
        pooled = "mean" if metric.needs_order else "vote"
        runs = "its" if ranking.runs_differ or ranking.runs < 2 else ranking.runs
        return (
            f"{said} by the {pooled} of {runs} runs, and {metric.with_interval(ranking.one_run)} "
            "from one."
        )
    return f"{said}, on a grid of {ranking.bins} levels." if ranking.regridded else f"{said}."


def _levels_in_use(scores: Ratings) -> str:
    if scores.scale.continuous:
        return ""
    used = effective_levels(np.unique(scores.value, return_counts=True)[1].astype(float))
    return f"In effect it uses {used:.1f} of its {scores.scale.size} levels. "


def _on_fewer_items(ranking: Ranking, other: Ranking, labels: Labels) -> str:
    newcomers = [rank for rank in other.ranks if rank.condition in ranking.left_out]
    if not newcomers or not newcomers[0].estimate.defined:
        return ""
    best, metric = newcomers[0], METRICS[other.metric]
    name = labels.within_criterion(best.condition)
    name += f", the best of {len(newcomers)} such," * (len(newcomers) > 1)
    rivals = [rank for rank in other.ranks if rank.condition == ranking.ranks[0].condition]
    said = (
        f"{name} is ranked apart on {counted(other.items, 'item')}, with "
        f"{metric.with_interval(best.estimate)}"
    )
    if not rivals:
        return f"{said}."
    outcome = {(True, False): "ahead", (False, True): "behind"}.get((best.tied, rivals[0].tied))
    return f"{said} against the leader's {metric.text(rivals[0].estimate)} there" + (
        f": clearly {outcome}." if outcome and other.ranks[0] in (best, rivals[0]) else "."
    )


def _no_leader(ranking: Ranking) -> tuple[str, str]:
    if not ranking.items:
        return "Nothing was scored.", "The notes on the data say why."
    if not ranking.in_order:
        return (
            "Without gold, nothing tells a right verdict from a wrong one.",
            "A coin would use both verdicts evenly, and judges that agree may share one fault.",
        )
    if any(rank.estimate.defined for rank in ranking.ranks):
        return (
            "No judge agrees with itself well enough to recommend.",
            "Add gold to see whether the mean of their runs is of use all the same.",
        )
    sides = "the scores" if ranking.floor is None else "either the scores or gold"
    return "No judge can be ranked.", f"On these items, {sides} do not vary."


def _ties(best: Condition, tied: list[Condition], labels: Labels, entrants: int) -> str:
    if not tied:
        return "It is clearly ahead of the rest." if entrants > 1 else ""
    alike = all(other.judge == best.judge and labels.details(other) for other in tied)
    names = [labels.details(other) if alike else labels.within_criterion(other) for other in tied]
    shown = names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more"]
    return f"Indistinguishable from it: {'the same judge on ' * alike}{listed(shown)}."


def _against_people(ranking: Ranking) -> str:
    if not ranking.gap_to_ceiling.defined:
        return ""
    people = f"one rater reaches {ranking.ceiling.value:.2f} against the rest"
    if ranking.gap_to_ceiling.high < 0:
        return f"It does not match people: {people}."
    return f"On this measure it is not clearly behind people: {people}."


def _basis(ranking: Ranking) -> str:
    runs = f"{ranking.runs} run{'s' * (ranking.runs != 1)}"
    runs = (
        f"runs cut to the same number on each (mostly {ranking.runs})"
        if ranking.runs_differ
        else f"{runs} each"
    )
    if ranking.both_orders:
        runs = "both orders of each"
    items = f"{ranking.items:,} common item{'s' * (ranking.items != 1)}"
    basis = (
        f"{'Ranked' if ranking.in_order else 'Listed, and not ranked,'} on {items}, with {runs}."
    )
    if ranking.floor is None and ranking.in_order:
        basis += " Level use on one grid is a guide, and says nothing of being right."
    if count := len(ranking.left_out):
        basis += f" Left out for sharing too few items: {counted(count, 'condition')}."
    return basis
