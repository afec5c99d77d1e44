"""Choose the judge that ranks the systems, measure them, and put the result into words."""

from dataclasses import replace

from judgeviz.analysis.audit import Audit
from judgeviz.analysis.errors.effects import Feature
from judgeviz.analysis.scorecard.checks import of_effects
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.findings import Status
from judgeviz.analysis.systems import sentences
from judgeviz.analysis.systems.contest import (
    Measure,
    contest_of,
    has_systems,
    not_asked,
    system_names,
)
from judgeviz.analysis.systems.leaderboard import Leaderboard
from judgeviz.analysis.systems.standings import Standings, standings_of
from judgeviz.errors import InputError
from judgeviz.results import per_study
from judgeviz.stats.bradley_terry import linked
from judgeviz.study.condition import Condition
from judgeviz.study.pairing import by_content
from judgeviz.study.study import Study

MOST_SYSTEMS = 200
_MOST_OTHER_JUDGES = 12


def rank_systems(study: Study, *, judge: str | None = None) -> list[Leaderboard]:
    """For each criterion, the judge's own leaderboard beside the one that gold corrects.

    Parameters
    ----------
    study
        With a column that names each response's system, and gold for a random sample.
    judge
        A condition's id, or a judge's name. By default, the best ranked.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> table = pd.DataFrame({"system": ["old", "new"] * 40, "score": 4, "gold": [2, 4] * 40})
    >>> (board,) = judgeviz.rank_systems(judgeviz.read_study(table, scale="1-5"))
    >>> board.headline
    'new is ahead of old.'
    """
    usable = [c for c in study.design.plain if has_systems(study, c)]
    if not usable:
        raise InputError(sentences.NEEDS)
    chosen = usable
    if judge is not None:
        named = {replace(c, criterion=None) for c in usable if judge in (c.id, c.judge)}
        if not (chosen := [c for c in usable if replace(c, criterion=None) in named]):
            judges = ", ".join(dict.fromkeys(c.judge for c in usable))
            raise InputError(f'"{judge}" is neither the id of a condition nor one of: {judges}.')
    boards = []
    for criterion in dict.fromkeys(c.criterion for c in chosen):
        rivals = [c for c in chosen if c.criterion == criterion]
        rivals = fullest_first(Audit(study, rivals)) if rivals[1:] else rivals
        boards.append(leaderboard(study, rivals[0]))
    return boards


def fullest_first(audit: Audit) -> list[Condition]:
    """The conditions that can rank systems, led by those that were asked about the most systems.
    Among those the audit's best comes first or, where gold ranks none, the fullest."""
    study, places = audit.study, {condition: at for at, condition in enumerate(audit.best_first)}
    rankings = (verdict.ranking for verdict in audit.verdicts if verdict.ranking.in_order)
    ranked = {rank.condition for ranking in rankings for rank in ranking.ranks}

    def merit(condition: Condition) -> tuple[int, int, tuple[int, float, float], str]:
        place = places[condition] if condition in ranked else len(places)
        systems = len(system_names(study, condition))
        return -systems, place, by_content(study.scores(condition)), condition.id

    return sorted((c for c in places if has_systems(study, c)), key=merit)


@per_study
def leaderboard(study: Study, condition: Condition) -> Leaderboard:
    if (systems := len(system_names(study, condition))) > MOST_SYSTEMS:
        raise InputError(f"{systems:,} systems are over the limit of {MOST_SYSTEMS}.")
    contest = contest_of(study, condition)
    if contest.measure == Measure.AGAINST_ALL and not linked(contest.design):
        raise InputError(sentences.UNLINKED)
    standings = standings_of(study, condition, contest)
    if standings.withheld:
        notes = sentences.uncorrected(standings, _same_first(study, condition, standings))
    else:
        notes = sentences.corrected(standings, study.raters_name, *_favoured(study, condition))
    return Leaderboard(
        condition,
        sentences.quantity(standings),
        standings.systems,
        standings.orders,
        sentences.why_withheld(standings.withheld),
        sentences.headline(standings, study.labels.within_criterion(condition)),
        (*notes, *sentences.limits(standings, not_asked(study, condition))),
    )


def _favoured(study: Study, condition: Condition) -> list[list[str]]:
    """The systems that the judge favours at equal quality, and those that it marks down."""
    evidence = Evidence(study, condition)
    checks = of_effects(evidence, [e for e in evidence.effects if e.feature == Feature.SYSTEM])
    clear = [check.subject for check in checks if check.status == Status.FOUND]
    return [[e.of for e in clear if e.gain.sign == sign] for sign in (1, -1)]


def _same_first(study: Study, condition: Condition, standings: Standings) -> list[bool]:
    """For each other judge of the same systems, whether it has the same one first.

    Judges that agree may share one bias, so this describes and does not confirm.
    """
    names = system_names(study, condition)
    others = {
        c.judge: c
        for c in sorted(study.design.plain, key=lambda c: c.id)
        if c.criterion == condition.criterion
        and c.judge != condition.judge
        and has_systems(study, c)
        and system_names(study, c).equals(names)
    }
    theirs = (
        standings_of(study, other, contest_of(study, other))
        for other in list(others.values())[:_MOST_OTHER_JUDGES]
    )
    return [
        other.systems[0].name == standings.systems[0].name
        and not other.orders[0].level_by_the_judge
        for other in theirs
        if other.systems[0].raw.defined
    ]
