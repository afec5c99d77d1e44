"""A new version of a judge against the old one, on held-out items."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz.analysis.audit import ConditionAudit
from judgeviz.analysis.scorecard.lines import Line, Mark
from judgeviz.arrays import Bools
from judgeviz.improving.search import aims
from judgeviz.improving.split import held_out
from judgeviz.improving.versions import versions_of
from judgeviz.mitigate.one_fix import FixOutcome, FixVerdict, judge_fix
from judgeviz.mitigate.out_of_fold import BeforeAfter, OutOfFold
from judgeviz.mitigate.recipe import Recipe, Source
from judgeviz.mitigate.scoring import Answers, converted
from judgeviz.stats.multiple_tests import bonferroni, p_value
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study

# The scorecard's lines that ask about a bias.
_BIASES = (Line.SURFACE, Line.RANGE)


@dataclass(frozen=True, eq=False)
class Proof:
    """Two recipes of one judge each, on the labelled held-out items that both were asked about.
    Neither recipe may have been fitted or chosen on those."""

    study: Study
    old: Recipe
    new: Recipe

    @cached_property
    def conditions(self) -> tuple[Condition, Condition]:
        """Where the answers of the old version and of the new one are."""
        known = {Source.of(condition): condition for condition in self.study.design.conditions}
        return known[self.old.members[0].source], known[self.new.members[0].source]

    @cached_property
    def items(self) -> Bools:
        study, (old, new) = self.study, self.conditions
        gold = study.gold_for(old.criterion)
        assert gold is not None
        return held_out(study) & gold.covered & (study.decided(old) > 0) & (study.decided(new) > 0)

    @cached_property
    def result(self) -> BeforeAfter:
        study, (old, _) = self.study, self.conditions
        sources = {Source.of(condition): condition for condition in self.conditions}
        answers = Answers(study, np.flatnonzero(self.items), sources)
        gold, everyone = study.gold_for(old.criterion), np.ones(answers.size, dtype=bool)
        assert gold is not None
        before, after = (
            OutOfFold([(recipe, everyone)], recipe, answers, answers.narrowed(gold), old.scale)
            for recipe in (self.old, self.new)
        )
        return BeforeAfter(before, after)

    @cached_property
    def uses(self) -> int:
        """How many versions have been tried on this criterion's held-out items, this one included.
        The study's review remembers those whose scores have been removed since."""
        study, (old, new) = self.study, self.conditions
        recorded = {
            use.version
            for use in study.review.held_out_uses
            if use.version and use.criterion == (old.criterion or "")
        }
        scored = {c.id for c in versions_of(study, old) if study.decided(c)[held_out(study)].any()}
        return len(recorded | scored | {new.id})

    @cached_property
    def verdict(self) -> FixVerdict:
        """A gain must hold after allowing for every version that these items have tested, since
        one of many would look better by luck. It must not come with a new bias."""
        verdict = judge_fix(self.result)
        if verdict.outcome != FixOutcome.BETTER:
            return verdict
        if not (gains := tuple(filter(self._holds, verdict.gains))):
            return FixVerdict(FixOutcome.UNCLEAR)
        outcome = FixOutcome.TRADE if self.new_biases else FixOutcome.BETTER
        return replace(verdict, outcome=outcome, gains=gains)

    @property
    def reliable(self) -> bool:
        return self.verdict.outcome == FixOutcome.BETTER

    @property
    def metric(self) -> str:
        """The first metric that clearly gained, or else the one that ranks such judges."""
        return next(iter([*self.verdict.gains, *aims(self.conditions[0].scale)]))

    @property
    def gain(self) -> Estimate:
        """In that metric, positive when better."""
        gain = self.result.gain(self.metric)
        return gain if self._is_measurable(self.metric) else gain.without_interval()

    @cached_property
    def audits(self) -> tuple[ConditionAudit, ConditionAudit]:
        """Of each version's scores on these items, as its recipe gives them."""
        before, after = (
            _audit(self.study.only(self.items), condition, side)
            for condition, side in zip(
                self.conditions, (self.result.before, self.result.after), strict=True
            )
        )
        return before, after

    @cached_property
    def new_biases(self) -> list[Line]:
        """The lines of the scorecard that did not fail, and now do."""
        before, after = (audit.scorecard for audit in self.audits)
        return [
            line
            for line in _BIASES
            if line in before and line in after
            if after[line].status == Mark.FAIL != before[line].status
        ]

    def _holds(self, name: str) -> bool:
        tests = self.uses * len(aims(self.conditions[0].scale))
        clear = self.uses == 1 or bonferroni(p_value(self.result.gain(name)), tests)
        return clear and self._is_measurable(name)

    def _is_measurable(self, name: str) -> bool:
        """A constant judge has no correlation, so one side with an interval is enough."""
        change = self.result.change(name)
        return change.before.has_interval or change.after.has_interval


def _audit(study: Study, condition: Condition, side: OutOfFold) -> ConditionAudit:
    if side.final.as_given and condition.scale == side.scale:
        return ConditionAudit(study, condition)
    scores, read = side.decisions, replace(condition, scale=side.scale, settings={})
    values = converted(scores.means, scores.scale, side.scale)
    decisions = pd.DataFrame({"item": side.answers.ids, "score": values})
    decisions = decisions.assign(condition=read.id, run="1")
    alone = replace(
        study,
        conditions=(read,),
        decisions=decisions,
        earlier_decisions=pd.DataFrame(),
        probabilities={},
    )
    return ConditionAudit(alone, read)
