"""Versions of a prompt, put to the items that are not held out and measured there."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judgeviz.checking.planner import as_given
from judgeviz.errors import InputError
from judgeviz.improving.good_scores import GoodScores
from judgeviz.improving.split import ItemSplit
from judgeviz.improving.versions import one_call
from judgeviz.judges.backend import BudgetSpentError, FixedTemperatureError, NoScoresError
from judgeviz.judges.connect import Connect
from judgeviz.judges.run import Report, Run
from judgeviz.judges.spec import RunSpec
from judgeviz.metrics.item_errors import item_errors
from judgeviz.mitigate.answers import Answers, items_with_probabilities
from judgeviz.mitigate.before_after import BeforeAfter
from judgeviz.mitigate.out_of_fold import OutOfFold
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.numerals import listed
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.study.condition import Condition
from judgeviz.study.grid import comparable
from judgeviz.study.kinds import kind_of

_RESAMPLES = 200
_MOST_RETRIES = 3


@dataclass(frozen=True)
class PromptVersion:
    """What the judge is asked, where its answers are in the study, and how they are read."""

    spec: RunSpec
    condition: Condition
    plan: Recipe


class Trials:
    """Its `study` has no held-out item, so nothing that works through it can see one.

    `calls_left` also counts down for answers that the study had already. A search that is resumed
    therefore ends where it would have ended.
    """

    def __init__(
        self,
        run: Run,
        split: ItemSplit,
        calls: int,
        good: GoodScores,
        report: Report,
        connect: Connect,
    ) -> None:
        self.learn, self.choose, self.calls_left, self.good = split.learn, split.choose, calls, good
        self.run, self.connect, self._report = run, connect, report
        self._asked: dict[object, set[str]] = {}
        self._conditions: dict[object, Condition] = {}
        condition = self._ask(run.plan.spec, self.choose)
        self._check_can_be_measured(condition)
        # A function's first answers may have shown its scale, so the spec is taken again.
        self.first = PromptVersion(run.plan.spec, condition, one_call(condition))
        self.gold = good.gold_to_learn(self.study, condition)
        self.gold_to_show = good.gold_to_show(self.study, condition)

    def ask(self, spec: RunSpec, ids: pd.Index) -> PromptVersion:
        condition = self._ask(spec, ids)
        return PromptVersion(spec, condition, one_call(condition, self.first.condition.scale))

    def first_look(self, spec: RunSpec, ids: pd.Index) -> PromptVersion | None:
        """None if the judge cannot answer this version, as when a function raises on any other
        range. An outage stops the search, to be resumed."""
        try:
            return self.ask(spec, ids)
        except (NoScoresError, FixedTemperatureError):
            return None
        except InputError:
            if spec.judges[0].function and self._still_answers():
                return None
            raise

    def within_reach(self, spec: RunSpec, calls: int = 0) -> pd.Index:
        """The items to choose on, and as many of those to learn from as so many calls pay for."""
        asked = self._asked.get(_question(spec), set())
        others = self.learn.drop([example.item for example in spec.task.examples], errors="ignore")
        is_new = ~others.isin(asked)
        is_paid_for = is_new.cumsum() * spec.task.orders <= calls
        return self.choose.append(others[~is_new | is_paid_for])

    def cost(self, spec: RunSpec, ids: pd.Index) -> int:
        return spec.task.orders * len(set(ids) - self._asked.get(_question(spec), set()))

    def compared(self, old: PromptVersion, new: PromptVersion, ids: pd.Index) -> BeforeAfter:
        answers = self._answers(ids, old, new)
        result = self.good.compared(self._scored(old, answers), self._scored(new, answers))
        return replace(result, resamples=_RESAMPLES)

    def errors(self, version: PromptVersion, ids: pd.Index) -> pd.DataFrame:
        """For each of these items, its error's `size` and whether the version is `wrong`. An item
        that got no score is as wrong as can be."""
        answers = self._answers(ids, version)
        errors = item_errors(self.good.matched(self._scored(self.unfitted(version), answers)))
        columns = {"size": np.nan_to_num(errors.size, nan=1), "wrong": ~errors.right}
        return pd.DataFrame(columns, answers.ids).loc[ids]

    def fitted(self, version: PromptVersion) -> Recipe:
        return self._scored(version, self._answers(self.within_reach(version.spec), version)).final

    def unfitted(self, version: PromptVersion) -> PromptVersion:
        """For a look at a few items, which are too few to fit anything to."""
        condition = version.condition
        plan = one_call(condition, self.first.condition.scale)
        if self.has_probabilities(version):
            member = Member(Source.of(condition), "probabilities", "greedy")
            if kind_of(condition.scale) in ("graded", "pairwise"):
                member = replace(member, readout="expected")
            plan = replace(plan, members=(member,))
        return replace(version, plan=plan)

    def has_probabilities(self, version: PromptVersion) -> bool:
        stored = items_with_probabilities(self.study, version.condition)
        return bool(stored.any() and stored[self.study.scores(version.condition).covered].all())

    def _scored(self, version: PromptVersion, answers: Answers) -> OutOfFold:
        gold, plan = answers.narrowed(self.gold), version.plan
        return OutOfFold.of_plan(plan, answers, gold, self.first.condition.scale)

    def _answers(self, ids: pd.Index, *versions: PromptVersion) -> Answers:
        conditions = {Source.of(version.condition): version.condition for version in versions}
        return Answers(self.study, self.study.items.index.get_indexer(ids), conditions)

    def _ask(self, spec: RunSpec, ids: pd.Index) -> Condition:
        question, run = _question(spec), self.run
        if not (cost := self.cost(spec, ids)) and question in self._conditions:
            return self._conditions[question]
        self.calls_left -= cost
        run.ask_next(on_items(spec, ids))
        if any(asked.missing.any() for asked in run.plan.all_questions):
            run.judge(self._report, self.connect)
            retry(run, self._report, self.connect)
        self._asked.setdefault(question, set()).update(ids)
        study = run.read()
        visible = study.only(study.items.index.isin([*self.learn, *self.choose]))
        # Items are resampled singly, as there may be too few groups among them for an interval,
        # and these intervals only steer the search.
        self.study = replace(visible, items=visible.items.assign(group=visible.items.index))
        conditions = as_given(run.plan, study)
        wanted = [c for c in conditions if len(conditions) == 1 or c.criterion == spec.criterion]
        if not wanted:
            criteria = listed([f'"{c.criterion}"' for c in conditions])
            raise NoScoresError(f"The judge scores {criteria}. Name one with --criterion.")
        self._conditions[question] = wanted[0]
        return wanted[0]

    def _still_answers(self) -> bool:
        """Whether the first version scores an item that it has not had, if there is one."""
        first = self.first
        ids = self.learn[~self.learn.isin(self._asked[_question(first.spec)])][:1]
        self._ask(first.spec, self.choose.append(ids))
        covered = self.study.scores(first.condition).covered
        return bool(covered[self.study.items.index.get_indexer(ids)].all())

    def _check_can_be_measured(self, condition: Condition) -> None:
        if self.study.responses.count(self.study.scores(condition).covered) < FEWEST_ITEMS / 2:
            outcome = self.run.outcome()
            raise InputError(" ".join(["The judge scored too few items.", *outcome.unscored]))
        gold = self.study.gold_for(condition.criterion)
        if gold is None or not comparable(condition.scale, gold.scale):
            raise InputError(f"The items have no gold for the judge's scores on {condition.scale}.")


def retry(run: Run, report: Report, connect: Connect) -> None:
    """Call a function again where it raised, for as long as that helps. Items with no score
    count as guesses, so a passing fault would look like a worse prompt. A server's client has
    retried already."""
    if not run.plan.spec.judges[0].function:
        return
    before = np.inf
    with suppress(BudgetSpentError):
        for _ in range(_MOST_RETRIES):
            if not 0 < (failed := run.outcome().worth_retrying) < before:
                return
            before = failed
            run.ask_next(run.plan.spec)
            run.judge(report, connect)


def on_items(spec: RunSpec, ids: pd.Index) -> RunSpec:
    return spec.model_copy(update={"only": list(ids)})


def _question(spec: RunSpec) -> object:
    """What tells one version's calls from another's."""
    task = spec.task
    return task.instructions, task.examples, tuple(spec.scales), tuple(spec.temperatures)
