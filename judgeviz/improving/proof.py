"""A new version of a judge against the old one, on held-out items."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from judgeviz.analysis.audit import ConditionAudit
from judgeviz.analysis.noise.responses import harmless_probes, noise_name
from judgeviz.analysis.scorecard.findings import Check, Finding, Status
from judgeviz.analysis.scorecard.lines import Line, all_checks, line_of
from judgeviz.arrays import Bools, Ints
from judgeviz.improving.good_scores import GoodScores
from judgeviz.improving.versions import versions_of, with_one_call
from judgeviz.metrics.item_errors import fixed_and_broken
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.before_after import BeforeAfter
from judgeviz.mitigate.one_fix import FixOutcome, FixVerdict, aims, judge_fix
from judgeviz.mitigate.out_of_fold import OutOfFold
from judgeviz.mitigate.recipe import Recipe, Source
from judgeviz.stats.multiple_tests import bonferroni, p_value
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import NOISE
from judgeviz.study.held_out import held_out, out_of_sight, unseen_by_all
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
    good: GoodScores = field(default_factory=GoodScores)

    @cached_property
    def conditions(self) -> tuple[Condition, Condition]:
        """Where the answers of the old version and of the new one are."""
        known = {Source.of(condition): condition for condition in self.study.design.conditions}
        return known[self.old.members[0].source], known[self.new.members[0].source]

    @cached_property
    def items(self) -> Bools:
        return held_out(self.study) & unseen_by_all(self.study, self.conditions) & self._labelled

    @property
    def size(self) -> int:
        return self.study.responses.count(self.items)

    @cached_property
    def _labelled(self) -> Bools:
        study, (old, new) = self.study, self.conditions
        gold = study.gold_for(old.criterion)
        assert gold is not None
        return gold.covered & (study.decided(old) > 0) & (study.decided(new) > 0)

    @cached_property
    def put_right_and_wrong(self) -> list[Ints]:
        """Of the items that may be read: those that the new version fixed, and those it broke."""
        if not (items := self._labelled & ~out_of_sight(self.study)).any():
            return [np.flatnonzero(items)] * 2
        recipes = zip((self.old, self.new), self.conditions, strict=True)
        old, new = (self._scored(recipe, condition, items) for recipe, condition in recipes)
        moved = fixed_and_broken(self.good.matched(old), self.good.matched(new))
        return [np.sort(old.answers.chosen[some]) for some in moved]

    @cached_property
    def result(self) -> BeforeAfter:
        old, new = self.conditions
        return self.good.compared(self._scored(self.old, old), self._scored(self.new, new))

    @property
    def figures(self) -> BeforeAfter:
        """To report. The verdict comes from `result`, so that skipping hard items gains nothing."""
        return self.result.of_scored_items

    @property
    def unscored(self) -> list[int]:
        """How many of the items the old version and the new one gave no score."""
        sides = map(self._scored, (self.old, self.new), self.conditions)
        return [self.study.responses.count(side.skipped) for side in sides]

    @property
    def aims(self) -> list[str]:
        return aims(self.result.after.scale)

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
    def on_agreement(self) -> FixVerdict:
        """The verdict before any bias is looked for."""
        verdict = judge_fix(self.result)
        if verdict.outcome != FixOutcome.BETTER:
            return verdict
        gains = tuple(filter(self._holds, verdict.gains))
        return replace(verdict, gains=gains) if gains else FixVerdict(FixOutcome.UNCLEAR)

    @property
    def agrees_better(self) -> bool:
        return self.on_agreement.outcome == FixOutcome.BETTER

    @property
    def reliable(self) -> bool:
        return self.agrees_better and not self.new_biases

    @property
    def metric(self) -> str:
        """The first metric that clearly gained, or else the one that ranks such judges."""
        return next(iter([*self.on_agreement.gains, *self.aims]))

    @property
    def gain(self) -> Estimate:
        """In that metric, positive when better."""
        return self.result.gain(self.metric)

    @property
    def probed(self) -> int:
        """How many of the items both versions have scored after each harmless change."""
        old, new = self._probes
        scored = (self.items & self.study.scores(probe).covered for probe in (*old, *new))
        return min(self.study.responses.count(s) for s in scored) if len(old) >= len(new) > 0 else 0

    @property
    def fails_on_probes(self) -> bool:
        return any(len(self.study.unscored(probe)) for probe in chain(*self._probes))

    @property
    def _probes(self) -> list[list[Condition]]:
        return [harmless_probes(self.study, condition) for condition in self.conditions]

    @cached_property
    def audits(self) -> tuple[ConditionAudit, ConditionAudit]:
        """Of each version's scores on these items, as its recipe gives them."""
        old, new = self.conditions
        return self._audit(self.old, old), self._audit(self.new, new)

    @cached_property
    def new_biases(self) -> list[Finding]:
        """Those that the new version clearly has, and that the old one does not seem to share."""
        before, after = (all_checks(audit) for audit in self.audits)
        faults = {
            check.fault
            for check in after
            if check.status == Status.FOUND and line_of(check.fault) in _BIASES
            if not any(_shares(old, check) for old in before)
        }
        return [finding for finding in self.audits[1].findings if finding.kind in faults]

    def _holds(self, name: str) -> bool:
        """People may try versions until one passes. The nth is held to 2 / (n (n + 1)) of the usual
        2.5% chance of a false gain, and these add up to 5% however many are tried."""
        tests = self.uses * (self.uses + 1) // 2 * len(self.aims)
        return self.uses == 1 or bonferroni(p_value(self.result.gain(name)), tests)

    def _scored(
        self, recipe: Recipe, condition: Condition, among: Bools | None = None
    ) -> OutOfFold:
        """`condition` has the answers that the recipe reads: its own, or those of a probe."""
        study, gold = self.study, self.study.gold_for(condition.criterion)
        assert gold is not None
        among = self.items if among is None else among
        items = np.flatnonzero(among & (study.decided(condition) > 0))
        answers = Answers(study, items, {recipe.members[0].source: condition})
        parts = [(recipe, np.ones(answers.size, dtype=bool))]
        return OutOfFold(parts, recipe, answers, answers.narrowed(gold), self.conditions[0].scale)

    def _audit(self, recipe: Recipe, condition: Condition) -> ConditionAudit:
        study, scale = self.study.only(self.items), self.conditions[0].scale
        if recipe.as_given and condition.scale == scale and not self.good.recodes(scale):
            study = with_one_call(study, condition) if recipe.members[0].runs == 1 else study
            return ConditionAudit(self.good.applied(study, condition.criterion), condition)
        sides = {replace(condition, scale=scale, settings={}): self._scored(recipe, condition)}
        for probe in harmless_probes(study, condition):
            read = replace(probe, scale=scale, settings={NOISE: noise_name(probe)})
            sides[read] = self._scored(recipe, probe)
        study = self.good.study_of(study, sides)
        return ConditionAudit(study, study.conditions[0])


def _shares(old: Check, new: Check) -> bool:
    """Whether the old version has the same fault, or shows a like figure that is only less sure."""
    is_alike = new.figure.low <= old.figure.value <= new.figure.high
    return old.fault == new.fault and (old.status == Status.FOUND or is_alike)
