"""A study's metrics, scorecards and verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from judgeviz import progress
from judgeviz.analysis.errors.sentences import OUTCOMES
from judgeviz.analysis.errors.slices import metrics_by
from judgeviz.analysis.notices import notices_on
from judgeviz.analysis.scorecard import sentences, verdict_sentences
from judgeviz.analysis.scorecard.ceiling import GoldSummary, summarise_gold
from judgeviz.analysis.scorecard.checks import of_effects
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.experiments import shows_it_best
from judgeviz.analysis.scorecard.findings import THRESHOLDS, Fault, Finding, Status, Thresholds
from judgeviz.analysis.scorecard.lines import Line, Mark, all_checks, mark_lines
from judgeviz.analysis.scorecard.ranking import Ranking
from judgeviz.analysis.scorecard.sentences import ScorecardLine
from judgeviz.analysis.scorecard.verdict import recommend
from judgeviz.analysis.scorecard.verdict_sentences import Verdict, ranking_heading
from judgeviz.metrics.table import METRICS, ranking_metric, shown_metrics
from judgeviz.numerals import counted, listed
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import experiment_of
from judgeviz.study.study import Study
from judgeviz.tables import as_html, as_text, tidy

_ROWS_PRINTED = 10


@dataclass(frozen=True, repr=False)
class ConditionAudit(Evidence):
    """One condition's `metrics`, its `scorecard` and its `findings`."""

    def __repr__(self) -> str:
        kinds = ", ".join(finding.kind for finding in self.findings) or "no findings"
        return f"ConditionAudit({self.label!r}, {self.items:,} items, {kinds})"

    @cached_property
    def scorecard(self) -> dict[Line, ScorecardLine]:
        """Each line that applies to it, such as "agreement", with a `status` and a `message`."""
        lines = mark_lines(self).items()
        return {line: sentences.scorecard_line(self, line, marked) for line, marked in lines}

    @property
    def findings(self) -> list[Finding]:
        """The faults that it clearly has, the worst first."""
        return [finding for finding in self._findings if finding.status == Status.FOUND]

    @property
    def possible(self) -> list[Finding]:
        """The faults that it may have."""
        return [finding for finding in self._findings if finding.status == Status.POSSIBLE]

    @property
    def unchecked(self) -> list[Finding]:
        """The faults that could not be looked for, each with what that needs."""
        return [finding for finding in self._findings if finding.status == Status.UNCHECKED]

    @property
    def withheld(self) -> dict[str, str]:
        """For each metric that has no interval, why."""
        shortfalls = {name: self.shortfall(name) for name in METRICS}
        return {name: sentences.why_withheld(why) for name, why in shortfalls.items() if why}

    @cached_property
    def _findings(self) -> list[Finding]:
        """An experiment's finding is listed where it was made, and a range's once for the judge."""
        return [
            sentences.finding(self, check)
            for check in all_checks(self)
            if (check.is_finding or check.needs) and not check.tested_on
            if check.fault != Fault.RANGE_SENSITIVE or shows_it_best(self, check.fault)
        ]


class Audit:
    """Each condition's metrics, scorecard and findings, and a verdict for each criterion.

    `conditions` has a `ConditionAudit` for each condition, and `verdicts` a `Verdict` for each
    criterion.
    """

    def __init__(
        self,
        study: Study,
        conditions: Sequence[Condition],
        seed: int = 0,
        thresholds: Thresholds = THRESHOLDS,
    ) -> None:
        self.study, self.seed, self.thresholds = study, seed, thresholds
        self._audits = {c: ConditionAudit(study, c, seed, thresholds) for c in conditions}
        self.conditions = list(self._audits.values())
        self.judges = [audited for c, audited in self._audits.items() if study.design.is_plain(c)]

    def __repr__(self) -> str:
        return as_text(*self._summary())

    def _repr_html_(self) -> str:
        return as_html(*self._summary())

    def ranked(self) -> "Audit":
        """Measure the verdicts now. Whatever they do not need waits until it is asked for."""
        _ = self.verdicts
        return self

    def of(self, condition: Condition) -> ConditionAudit:
        """The audit of one of its conditions."""
        return self._audits[condition]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        by_criterion: dict[str | None, list[Condition]] = {}
        for audited in self.judges:
            by_criterion.setdefault(audited.condition.criterion, []).append(audited.condition)
        advised = (
            recommend(self.study, tuple(conditions), self.seed, self.thresholds)
            for conditions in by_criterion.values()
        )
        return [verdict_sentences.verdict(self.of(each.leader), each) for each in advised]

    @cached_property
    def gold(self) -> dict[str | None, GoldSummary]:
        criteria = dict.fromkeys(audited.condition.criterion for audited in self.judges)
        summaries = {name: summarise_gold(self.study, name, self.seed) for name in criteria}
        return {name: summary for name, summary in summaries.items() if summary}

    @property
    def best_first(self) -> list[Condition]:
        leading = (
            condition
            for verdict in self.verdicts
            for condition in (
                verdict.recommendation.leader,
                *(rank.condition for rank in verdict.ranking.ranks),
            )
        )
        return list(dict.fromkeys([*leading, *self._audits]))

    @property
    def warnings(self) -> list[str]:
        withheld: dict[str, dict[str, None]] = {}
        for audited in self.conditions:
            scale = audited.condition.scale
            for name in (ranking_metric(scale).name, *shown_metrics(scale)):
                if short := audited.shortfall(name):
                    why = sentences.why_withheld(short)
                    withheld.setdefault(why, {})[METRICS[name].in_a_sentence] = None
        return [notice.message for notice in notices_on(self.study)] + [
            f"A judge has no interval for {listed(list(names))} where {why}."
            for why, names in withheld.items()
        ]

    def by(self, column: str) -> pd.DataFrame:
        """A row for each ranked condition and slice of an item column, with every metric."""
        return tidy(
            {"id": c.id, "label": self.study.labels.full(c)} | row
            for c in filter(self.study.design.is_plain, self.best_first)
            for row in metrics_by(self.study, c, column, list(METRICS), self.seed)
        )

    def to_dict(self, by: str | None = None) -> dict[str, Any]:
        """What `judgeviz audit --json` prints. `by` adds each condition's slices of that column."""
        study = self.study
        scored = int(study.decisions["score"].count())
        return {
            "rows": {
                "read": study.rows_read,
                "scored": scored,
                "unscored": len(study.decisions) - scored,
                "gold": int(study.gold["score"].count()),
            },
            "columns": [{"name": name, "role": role} for name, role in study.columns_read],
            "warnings": self.warnings,
            "conditions": [
                _described(audited) | _measured(audited) | _slices(audited, by)
                for audited in self.conditions
            ],
            "verdicts": list(map(_verdict, self.verdicts)),
            "gold": [
                {
                    "criterion": criterion,
                    "scale": str(gold.scale),
                    "source": study.gold_source or None,
                    "items": gold.items,
                    "raters": gold.raters,
                    "metrics": _estimates(gold.metrics),
                    "ceiling": _estimates(gold.ceiling),
                }
                for criterion, gold in self.gold.items()
            ],
        }

    def to_frame(self) -> pd.DataFrame:
        """A row for each condition, with each metric and its `_low` and `_high`."""
        named = ("id", "judge", "variant", "criterion", "scale", "temperature", "items", "runs")
        return tidy(
            {name: cell for name, cell in _described(audited).items() if name in named}
            | dict(audited.metrics)
            | {"findings": " ".join(finding.kind for finding in audited.findings)}
            for audited in self.conditions
        )

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        """The leading judges, or the scorecard where each criterion has one judge."""
        lines = [f"Audit of {self.study.name}: {counted(len(self.conditions), 'condition')}."]
        lines += [": ".join(filter(None, (v.criterion, v.headline))) for v in self.verdicts]
        if len(self.judges) == len(self.verdicts):
            return lines, self._scorecards()
        rows = []
        for verdict in self.verdicts:
            metric = METRICS[verdict.ranking.metric]
            leaders = verdict.ranking.ranks[: max(_ROWS_PRINTED // len(self.verdicts), 1)]
            for rank in leaders:
                audited = self.of(rank.condition)
                failed = [n for n, line in audited.scorecard.items() if line.status == Mark.FAIL]
                figure = {ranking_heading(verdict.ranking): metric.with_interval(rank.estimate)}
                rows.append({"Judge": audited.label, **figure, "Fails": " ".join(failed)})
        if len(rows) < len(self.conditions):
            lines.append("These are the leaders; to_frame() has every condition and metric.")
        return lines, pd.DataFrame(rows).fillna("")

    def _scorecards(self) -> pd.DataFrame:
        return pd.DataFrame(
            ({"Criterion": audited.condition.criterion} if len(self.judges) > 1 else {})
            | {"Line": name.value, "Answer": line.status.value, "Why": line.message}
            for audited in self.judges
            for name, line in audited.scorecard.items()
        )


def audit(
    study: Study,
    *,
    seed: int = 0,
    thresholds: Thresholds | None = None,
    conditions: Sequence[Condition] | None = None,
) -> Audit:
    """Measure every condition against gold, fill its scorecard and say which to use.

    Parameters
    ----------
    study
        From `read_study` or `run`.
    seed
        Moves the intervals.
    thresholds
        Where each finding begins.
    conditions
        Some of `study.conditions`, to audit and rank only those.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> gold = [1, 2, 3, 4, 5] * 8
    >>> table = pd.DataFrame({"score": [max(level, 4) for level in gold], "gold": gold})
    >>> (judge,) = judgeviz.audit(judgeviz.read_study(table, scale="1-5")).conditions
    >>> judge.metrics["top_share"].value, [finding.kind for finding in judge.findings]
    (0.8, ['spike', 'compressed', 'shifted'])
    >>> judge.scorecard["scale"].message
    'It gives 4 on 80% of items, where people do so on 20%.'
    """
    chosen = study.design.conditions if conditions is None else conditions
    result = Audit(study, chosen, seed, thresholds or THRESHOLDS)
    for audited in progress.steps(result.conditions, "Measuring condition"):
        _measured(audited)
    return result.ranked()


def _described(audited: ConditionAudit) -> dict[str, Any]:
    condition = audited.condition
    return {
        "id": condition.id,
        "judge": condition.judge,
        "variant": condition.variant,
        "criterion": condition.criterion,
        "scale": str(condition.scale),
        "kind": audited.kind,
        "scale_inferred": condition.scale_inferred,
        "nominal": not condition.scale.ordered,
        "temperature": condition.temperature,
        "settings": dict(condition.settings),
        "experiment": experiment_of(condition),
        "items": audited.items,
        "runs": audited.runs,
        "unscored": audited.unscored,
        "unscored_reasons": audited.reasons,
        "histogram": audited.histogram,
        "between_levels": audited.between_levels,
    }


def _measured(audited: ConditionAudit) -> dict[str, Any]:
    gold, effects = audited.gold, audited.effects
    return {
        "matched": gold.matched if gold else 0,
        "unmatched": audited.scored_items - (gold.matched if gold else 0),
        "metrics": _estimates(audited.metrics),
        "withheld": audited.withheld,
        "floor": gold.floor if gold else {},
        "tvd_by_chance": gold.tvd_by_chance if gold else None,
        "scorecard": {
            name.value: {
                "status": line.status.value,
                "message": line.message,
                "advice": line.advice,
            }
            for name, line in audited.scorecard.items()
        },
        "findings": _messages(audited.findings),
        "possible": _messages(audited.possible),
        "unchecked": [{"kind": f.kind.value, "needs": f.evidence} for f in audited.unchecked],
        "effects": [
            {"feature": effect.feature.value, "system": effect.of or None}
            | {"own": effect.own_family, "basis": effect.basis.value}
            | effect.estimate.to_dict()
            | {"outcome": OUTCOMES[check.status]}
            for effect, check in zip(effects, of_effects(audited, effects), strict=True)
        ],
        "weak_slices": [
            vars(weak) | {"excess": weak.excess.to_dict()} for weak in audited.weak_slices or []
        ],
    }


def _slices(audited: ConditionAudit, by: str | None) -> dict[str, Any]:
    if by is None:
        return {}
    rows = metrics_by(audited.study, audited.condition, by, list(METRICS), audited.seed)
    return {
        "slices": [
            {"column": by, "value": row["slice"], "items": row["items"], "matched": row["matched"]}
            | {"metrics": {name: row[name].to_dict() for name in METRICS}}
            for row in rows
        ]
    }


def _verdict(verdict: Verdict) -> dict[str, Any]:
    ranking, more = verdict.ranking, verdict.recommendation.more_labels
    return {
        "criterion": verdict.criterion,
        "best": verdict.best,
        "tied": verdict.tied,
        "message": verdict.message,
        "metric": ranking.metric,
        "heading": verdict_sentences.ranking_heading(ranking),
        "at_chance": [condition.id for condition in ranking.at_chance],
        "items": ranking.items,
        "runs": ranking.runs,
        "floor": ranking.floor,
        "ceiling": ranking.ceiling.to_dict(),
        "more_labels": more
        and {name: getattr(more, name) for name in ("to_width", "to_part", "unlabelled")}
        | {"message": verdict.labels_needed},
        "one_run": verdict.recommendation.one_run.to_dict(),
        "ranking": _ranks(ranking),
        "apart": [
            {"metric": other.metric, "items": other.items, "ranking": _ranks(other)}
            for other in verdict.apart
        ],
    }


def _ranks(ranking: Ranking) -> list[dict[str, Any]]:
    return [{"id": rank.condition.id} | rank.estimate.to_dict() for rank in ranking.ranks]


def _estimates(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float | None]]:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}


def _messages(findings: list[Finding]) -> list[dict[str, str]]:
    return [
        {"kind": finding.kind.value, "message": finding.message}
        | ({"since": finding.since} if finding.since else {})
        for finding in findings
    ]
