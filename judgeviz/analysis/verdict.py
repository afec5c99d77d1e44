"""A ranking, said as a recommendation."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from judgeviz.analysis.findings import Finding, Thresholds
from judgeviz.analysis.ranking import Ranking
from judgeviz.metrics.table import METRICS
from judgeviz.stats.shape import effective_levels, share_of_pairs_tied
from judgeviz.study.condition import Condition
from judgeviz.study.labels import Labels
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_FAULTS = {
    "unreliable": "disagrees with itself between runs",
    "unscored": "often answers off the scale",
    "deaf_to_noise": "does not notice noise",
    "slot_preference": "prefers a position",
    "surface_sensitive": "is swayed by form",
    "spike": "sits on a favourite score",
    "compressed": "uses too little of the scale",
    "range_sensitive": "moves with the range",
    "shifted": "sits away from gold's level",
}


@dataclass(frozen=True)
class Verdict:
    """`best` and `tied` are condition ids. `basis` says what the ranking stands on."""

    criterion: str | None
    best: str | None
    tied: list[str]
    headline: str
    detail: str
    basis: str
    ranking: Ranking

    def __repr__(self) -> str:
        return f"Verdict({self.message!r})"

    @property
    def message(self) -> str:
        return " ".join(filter(None, (self.headline, self.detail, self.basis)))


def give_verdict(
    study: Study,
    ranking: Ranking,
    wider: Ranking | None,
    findings: Mapping[str, list[Finding]],
    thresholds: Thresholds,
) -> Verdict:
    """`wider` is the ranking without the thin entrants, if there are any."""
    labels = study.labels
    leaders = [rank.condition for rank in ranking.ranks if rank.tied]
    criterion, basis = ranking.ranks[0].condition.criterion, _basis(ranking)
    if not leaders:
        return Verdict(criterion, None, [], *_no_leader(ranking), basis, ranking)
    best, tied = leaders[0], leaders[1:]
    name = labels.within_criterion(best)
    headline, figure = _headline(ranking, name, thresholds), _figure(ranking)
    spiked = any(found.kind == "spike" for found in findings[best.id])
    if ranking.floor is None and best.scale.ordered and spiked:
        scores = study.scores(best)
        share = share_of_pairs_tied(scores.means[scores.covered])
        tied_pairs = f"{'over 99%' if 0.99 < share < 1 else f'{share:.0%}'} of all pairs of items"
        if len(ranking.ranks) == 1:
            headline = f"{name} cannot rank {tied_pairs}: they get the same score."
            figure = f"{_levels_in_use(scores)}Without gold, only its shape can be checked."
        else:
            figure += f" Even so, it gives {tied_pairs} the same score."
    sentences = [
        figure,
        _ties(best, tied, labels, len(ranking.ranks)),
        _against_people(ranking),
        _faults(findings[best.id]),
        _on_more_items(ranking, wider, labels, thresholds) if wider else "",
    ]
    detail = " ".join(filter(None, sentences))
    return Verdict(criterion, best.id, [c.id for c in tied], headline, detail, basis, ranking)


def _headline(ranking: Ranking, best: str, thresholds: Thresholds) -> str:
    alone, estimate = len(ranking.ranks) == 1, ranking.ranks[0].estimate
    if ranking.items < thresholds.too_few:
        return f"Too few items to {'judge' if alone else 'choose; so far the best is'} {best}."
    if ranking.floor is None:
        if alone:
            return f"Without gold, only the shape of {best} can be checked."
        return f"Without gold, {best} makes the fullest use of its scale."
    useful = thresholds.uninformative if METRICS[ranking.metric].needs_order else ranking.floor
    if estimate.value < useful or not estimate.low > ranking.floor:
        if alone:
            return f"{best} does not clearly follow gold."
        return f"No judge clearly follows gold; the closest is {best}."
    return f"{best} follows gold." if alone else f"Use {best}."


def _figure(ranking: Ranking) -> str:
    metric = METRICS[ranking.metric]
    said = f"Its {metric.in_a_sentence} is {metric.with_interval(ranking.ranks[0].estimate)}"
    return f"{said}, on a grid of {ranking.bins} levels." if ranking.regridded else f"{said}."


def _levels_in_use(scores: Ratings) -> str:
    if scores.scale.continuous:
        return ""
    used = effective_levels(np.unique(scores.value, return_counts=True)[1].astype(float))
    return f"In effect it uses {used:.1f} of its {scores.scale.size} levels. "


def _on_more_items(ranking: Ranking, wider: Ranking, labels: Labels, thresholds: Thresholds) -> str:
    first, others = labels.within_criterion(ranking.thin[0]), len(ranking.thin) - 1
    cause = f"{first} and {others} more have" if others else f"{first} has"
    said = f"Only {ranking.items:,} items count here, because {cause} so few."
    if len(wider.ranks) == 1 or wider.items <= ranking.items or not wider.ranks[0].tied:
        return said
    verdict = _headline(wider, labels.within_criterion(wider.ranks[0].condition), thresholds)
    if tied := sum(rank.tied for rank in wider.ranks[1:]):
        verdict += f" It is tied with {tied} more."
    return f"{said} The verdict on the others' {wider.items:,} items: {verdict}"


def _no_leader(ranking: Ranking) -> tuple[str, str]:
    if not ranking.items:
        return "Nothing was scored.", "The notes on the data say why."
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
    return f"Indistinguishable from it: {'the same judge on ' * alike}{_listed(shown)}."


def _against_people(ranking: Ranking) -> str:
    if not ranking.gap_to_ceiling.defined:
        return ""
    people = f"one rater reaches {ranking.ceiling.value:.2f} against the rest"
    if ranking.gap_to_ceiling.high < 0:
        return f"It does not match people: {people}."
    return f"On this measure it is not clearly behind people: {people}."


def _faults(findings: list[Finding]) -> str:
    faults = [_FAULTS[f.kind] for f in findings if f.status == "found" and f.kind in _FAULTS]
    return f"Take care: it {_listed(faults)}." if faults else ""


def _basis(ranking: Ranking) -> str:
    runs = f"{ranking.runs} run{'s' * (ranking.runs != 1)}"
    runs = (
        f"runs cut to the same number on each (mostly {ranking.runs})"
        if ranking.runs_differ
        else f"{runs} each"
    )
    items = f"{ranking.items:,} common item{'s' * (ranking.items != 1)}"
    basis = f"Ranked on {items}, with {runs}."
    if ranking.floor is None:
        basis += " Level use on one grid is a guide, and says nothing of being right."
    if count := len(ranking.left_out):
        basis += f" Left out for sharing too few items: {count} condition{'s' * (count != 1)}."
    return basis


def _listed(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"
