"""What the report shows of one criterion: its verdict, findings, charts and tables."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.analysis import distributions
from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.compare.time_sentences import time_story
from judgeviz.analysis.compare.timeline import time_check
from judgeviz.analysis.diagnosis import Diagnosis
from judgeviz.analysis.errors.sentences import method
from judgeviz.analysis.inventory import each_counts_once
from judgeviz.analysis.scorecard.checks import of_effects, of_slices
from judgeviz.analysis.scorecard.rows import RankingTable
from judgeviz.analysis.scorecard.sentences import errors_summary
from judgeviz.analysis.scorecard.verdict_sentences import Verdict, standing
from judgeviz.analysis.subjects import subjects
from judgeviz.analysis.systems.ranking import fullest_first, leaderboard
from judgeviz.analysis.takeaways import joined
from judgeviz.charts.confusion import confusion_matrix
from judgeviz.charts.decisions import leaderboard_figure
from judgeviz.charts.errors import effects_figure, slices_figure
from judgeviz.charts.forest import ranking_figure
from judgeviz.charts.histograms import arrange, small_multiples
from judgeviz.charts.pictures import TITLES, picture
from judgeviz.charts.price import study_price_figure
from judgeviz.charts.theme import judge_colours
from judgeviz.charts.timeline import timeline_figure
from judgeviz.errors import InputError
from judgeviz.metrics.metric import Metric
from judgeviz.metrics.table import METRICS
from judgeviz.report.exhibits import ChartExhibit, TableExhibit
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.labels import in_reading_order

# So that each chart fits a printed page.
_MOST_RANKED, _MOST_HISTOGRAMS, _ROWS_A_CHART = 40, 72, 6
_MOST_ITEMS = 20


class CriterionSection:
    """`judge` is the one that the team chose, if it is of this criterion, or else the leader."""

    def __init__(self, audit: Audit, verdict: Verdict, chosen: Condition | None) -> None:
        self.audit, self.verdict, self.labels = audit, verdict, audit.study.labels
        self._table = RankingTable(audit, verdict)
        if chosen is None or chosen.criterion != verdict.criterion:
            chosen = verdict.recommendation.leader
        self.judge = ConditionAudit(audit.study, chosen, audit.seed, audit.thresholds)
        self.standing = standing(audit.study, verdict.ranking, chosen)
        self.rows = self._table.rows
        self._metric = METRICS[verdict.ranking.metric]
        self._colours = judge_colours(audit.study.conditions)
        self._histogram = distributions.distribution(audit.study, self.judge.condition)

    def charts(self) -> list[ChartExhibit]:
        return [
            *self._ranking_figure(),
            *self._histograms(),
            *self._confusion(),
            *self._errors(),
            *self._decisions(),
            *self._pictures(),
        ]

    def ranking_table(self, exact: pd.DataFrame) -> TableExhibit:
        """`exact` is the audit's frame, by condition id."""
        names = self._table.columns(self.rows)
        cells = []
        for row in self.rows:
            first = {"#": row.place, "Judge": self.labels.within_criterion(row.audited.condition)}
            if heading := self._table.heading:
                first[heading] = joined(_stacked(self._metric, row.estimate), row.note).strip()
            others = {METRICS[n].title: _stacked(METRICS[n], row.audited.metrics[n]) for n in names}
            cells.append(first | others)
        note = (
            f"{self.verdict.basis} The other columns use all of each judge's own items and runs. "
            "A judge marked = cannot be told from the first."
        )
        ids = [row.audited.condition.id for row in self.rows]
        title = self._titled("Ranking")
        exact = exact.loc[ids].reset_index()
        if self.verdict.ranking.like_for_like:
            exact.insert(1, self._table.heading, [row.estimate.value for row in self.rows])
        return TableExhibit(title, note, pd.DataFrame(cells), exact)

    def item_table(self, hidden: pd.Index | None) -> TableExhibit:
        """While a prompt is being improved, the held-out items are `hidden`."""
        histogram, study = self._histogram, self.audit.study
        quotable = histogram.scores.covered & (hidden is None or ~study.items.index.isin(hidden))
        items = distributions.furthest_from_gold_first(histogram, np.flatnonzero(quotable))
        by_distance = histogram.matched and histogram.condition.scale.ordered
        title = "Items furthest from gold" if by_distance else "The first items"
        frame = distributions.item_table(study, histogram.condition, items[:_MOST_ITEMS])
        note = f"As scored by {self.judge.label}."
        if hidden is not None:
            note += " Items that are held out to test a prompt are left out until the team decides."
        return TableExhibit(self._titled(title), note, frame)

    def _ranking_figure(self) -> Iterator[ChartExhibit]:
        ranking = self.verdict.ranking
        figure = ranking_figure(ranking, self.labels, self._colours, _MOST_RANKED)
        if figure and ranking.in_order:
            ranked = sum(row.estimate.defined for row in self.rows)
            note = "Filled marks are the first judge and those that cannot be told from it."
            yield ChartExhibit(
                self._titled("Ranking"), note + _best_of(_MOST_RANKED, ranked), figure
            )

    def _histograms(self) -> Iterator[ChartExhibit]:
        study = self.audit.study
        best = {row.audited.condition for row in self.rows[:_MOST_HISTOGRAMS]}
        ordered = in_reading_order([c for c in study.design.conditions if c in best])
        shown = [distributions.distribution(study, c) for c in ordered]
        note = "Bars are each judge's scores."
        if any(histogram.gold_counts is not None for histogram in shown):
            note += " Grey is the labels of the same items, placed on that judge's scale."
        note += _best_of(len(shown), len(self.rows))
        panels = arrange(shown, self.labels)
        for start in range(0, max(panel.row for panel in panels) + 1, _ROWS_A_CHART):
            part = [
                replace(p, row=p.row - start) for p in panels if 0 <= p.row - start < _ROWS_A_CHART
            ]
            title = self._titled("The scores, continued" if start else "Each judge's scores")
            yield ChartExhibit(title, note, small_multiples(part, self._colours, characters=110))

    def _confusion(self) -> Iterator[ChartExhibit]:
        histogram = self._histogram
        if histogram.matched and (table := distributions.confusion(histogram.matched)):
            counting = each_counts_once(self.audit.study, table.matched.items)
            yield ChartExhibit(
                f"{self.judge.label} against gold",
                f"{counting}, under the judge's usual answer and the raters' usual one.",
                confusion_matrix(table, self._colours[histogram.condition.judge], 400),
            )

    def _errors(self) -> Iterator[ChartExhibit]:
        judge, limits = self.judge, self.audit.thresholds
        condition, said = judge.condition, " ".join(errors_summary(judge, judge.label))
        kind, colour = kind_of(condition.scale), self._colours[condition.judge]
        if judge.effects:
            checks = of_effects(judge, judge.effects)
            figure = effects_figure(checks, kind, limits.sway_on(condition.scale), colour)
            note = f"{said} {method(judge.effects)}"
            yield ChartExhibit(f"What sways {judge.label}", note, figure)
        if worst := judge.weak_slices:
            figure = slices_figure(worst, of_slices(judge), kind, colour)
            note = "Some group is always worst by luck. Only a filled mark is a clear weakness."
            yield ChartExhibit(f"Where {judge.label} does worst", note, figure)

    def _decisions(self) -> Iterator[ChartExhibit]:
        study, judge = self.audit.study, self.judge
        condition, colour = judge.condition, self._colours[judge.condition.judge]
        usable = [c for c in fullest_first(self.audit) if c.criterion == condition.criterion]
        # A study with too many systems, or too little gold, still gets the rest of its report.
        with suppress(InputError):
            for fullest in usable[:1]:
                board = leaderboard(study, fullest)
                title = f"{board.measure.title}, by {study.labels.full(fullest)}"
                figure = leaderboard_figure(board, self._colours[fullest.judge])
                yield ChartExhibit(title, board.message, figure)
        if over_time := time_check(study, condition, judge.seed):
            yield ChartExhibit(
                f"{judge.label} over time",
                " ".join(time_story(over_time)),
                timeline_figure(study, condition, colour, judge.seed),
            )
        judges = [
            a.condition for a in self.audit.judges if a.condition.criterion == condition.criterion
        ]
        if self.verdict.ranking.in_order and (
            priced := study_price_figure(study, judges, self._metric)
        ):
            note = "Each mark is measured on all the items, so the best look a little too good."
            yield ChartExhibit(self._titled(f"{self._metric.title} against price"), note, priced)

    def _pictures(self) -> Iterator[ChartExhibit]:
        conditions = tuple(row.audited.condition for row in self.rows)
        diagnosis = Diagnosis(self.audit.study, conditions, self.audit.seed, self.audit.thresholds)
        for topic, title in TITLES.items():
            for name, subject in list(subjects(diagnosis, topic).items())[:1]:
                if (drawn := picture(diagnosis, topic, subject)).figure:
                    note = joined(drawn.headline, drawn.note, drawn.caption)
                    yield ChartExhibit(self._titled(f"{title}, for {name}"), note, drawn.figure)

    def _titled(self, title: str) -> str:
        return f"{title}: {self.verdict.criterion}" if self.verdict.criterion else title


def _stacked(metric: Metric, estimate: Estimate) -> str:
    return f"{metric.text(estimate)}\n{metric.interval(estimate)}"


def _best_of(shown: int, total: int) -> str:
    return f" The best {shown} of {total} are drawn; the table has all." if shown < total else ""
