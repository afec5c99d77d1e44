"""The search for a better prompt.

It changes one thing at a time: the readout, the range, worked examples and the instructions. A
change is kept if it is clearly ahead on the items to choose on. Every version makes as many calls
for an item as the first one.

The same answers always lead to the same steps. So a search is resumed by starting it again: the
study answers what it was asked before, at no cost.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from enum import auto
from functools import partial

import numpy as np
import pandas as pd
from pydantic import BaseModel

from judgeviz.codes import PlainEnum
from judgeviz.improving.examples import spanning_examples
from judgeviz.improving.mistakes import MISTAKES_SHOWN, MistakeFinder
from judgeviz.improving.trials import PromptVersion, Trials
from judgeviz.improving.versions import version_name
from judgeviz.improving.writer import ask_writer, instructions_in, writers_request
from judgeviz.judges.backend import BudgetSpentError
from judgeviz.judges.prompts import Form
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.before_after import BeforeAfter
from judgeviz.mitigate.one_fix import aims
from judgeviz.mitigate.recipe import Map, Member, Readout, Recipe, Source
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.multiple_tests import z_needed
from judgeviz.stats.resampling import Estimate
from judgeviz.study.kinds import kind_of
from judgeviz.study.scale import Scale

# Three widths, after Sato et al. One is tried if it is this much finer or coarser than the judge's.
_RANGES, _OTHER_WIDTH = ("0-9", "1-5", "1-100"), 1.5
_FEW_EXAMPLES, _MORE_EXAMPLES = 4, 8
# After this share of the items to choose on, a version that is behind is dropped.
_FIRST_LOOK = 1 / 3
_MOST_REWRITES, _MOST_IN_VAIN = 20, 5
# The changes that come before the writer leave it the calls for so many rounds.
_ROUNDS_SET_ASIDE = 2
# Of the calls that are left, the first prompt may take this share to choose its readout.
_SHARE_FOR_READOUTS = 1 / 3
# In standard errors. Luck gives a lead of the first once in 20, and one within the second is noise.
_CLEAR, _NOISE = 1.645, 1
# As a share of a metric's range. A smaller difference decides nothing, however steady it is.
_LEAST_ERROR = 0.005


class Lever(PlainEnum):
    """What a step of the search changes."""

    NOTHING = auto()
    READOUT = auto()
    TEMPERATURE = auto()
    RANGE = auto()
    EXAMPLES = auto()
    INSTRUCTIONS = auto()


# These take the noise of sampling away and ask the judge nothing new, so to be ahead is enough.
_READOUTS = (Lever.READOUT, Lever.TEMPERATURE)


class SearchStep(BaseModel):
    """One version that was tried. `condition` is its id, and `figures` has its metrics on the items
    to choose on. One that was dropped early has none. One that is `ahead` and not `kept` led by no
    more than luck could explain. `chosen_on` counts the items that decided it."""

    lever: Lever
    condition: str
    readout: Readout = "given"
    kept: bool = False
    ahead: bool = False
    chosen_on: int = 0
    figures: dict[str, float] = {}


class PromptSearch:
    """`best` is the last version that was kept. The leader may be ahead of it, perhaps by luck."""

    def __init__(self, trials: Trials) -> None:
        self._trials, self._mistakes = trials, MistakeFinder(trials)
        self._judge, self._has_gained = trials.first.spec.judges[0], False
        self.best = self._leader = trials.first
        self.steps = [self._step(Lever.NOTHING, trials.first, kept=True)]

    def find_best(self, writer: JudgeSpec | None) -> Recipe:
        """Search, and return the best version's recipe, fitted."""
        trials = self._trials
        with suppress(BudgetSpentError):  # Retries have used up the last few calls.
            self._choose_readout(int(trials.calls_left * _SHARE_FOR_READOUTS))
            self._try_changes(writer if self._judge.takes("instructions") else None)
        if not self._has_gained:
            # No gain is put at risk, and the held-out items may prove what these could not.
            self.best = self._leader
        if self.best.condition != trials.first.condition:
            with suppress(BudgetSpentError):
                self._choose_readout(trials.calls_left)
        return trials.fitted(self.best)

    def _try_changes(self, writer: JudgeSpec | None) -> None:
        trials, scale = self._trials, self._trials.first.condition.scale
        ranges = _other_ranges(scale) if self._judge.takes("scale") else []
        sooner: list[Callable[[], None]] = [
            self._try_temperature_0,
            partial(self._try_ranges, ranges[:1]),
            partial(self._try_examples, _FEW_EXAMPLES),
        ]
        if writer:
            a_round = self._calls_to_test + self.best.spec.task.orders * FEWEST_ITEMS
            while sooner and trials.calls_left > (1 + _ROUNDS_SET_ASIDE) * a_round:
                sooner.pop(0)()
            self._rewrite(writer)
        for change in sooner:
            change()
        self._try_ranges(ranges[1:])
        self._try_examples(_MORE_EXAMPLES)

    def _choose_readout(self, calls: int) -> None:
        """One answer an item serves every readout, so they are compared on all the items that are
        not held out, as far as so many calls go."""
        trials, best = self._trials, self.best
        if trials.has_probabilities(best):
            ids = trials.within_reach(best.spec, calls)
            read = self._best_readout(trials.ask(best.spec, ids), ids)
            if read.plan != best.plan:
                self._weigh(Lever.READOUT, read, best, ids)

    def _try_temperature_0(self) -> None:
        spec = self.best.spec
        is_sampled = self._trials.study.probabilities_of(self.best.condition) is None
        if is_sampled and self._judge.takes("temperature") and spec.temperatures != [0]:
            self._try(Lever.TEMPERATURE, spec.model_copy(update={"temperatures": [0.0]}))

    def _try_ranges(self, ranges: list[str]) -> None:
        for scale in ranges:
            self._try(Lever.RANGE, self.best.spec.model_copy(update={"scales": [scale]}))

    def _try_examples(self, count: int) -> None:
        trials, texts = self._trials, self._mistakes.texts
        # An example's answer is one bare score, which would teach any other format wrongly.
        fits = self._judge.takes("instructions") and not self.best.spec.task.needs_whole_answer
        if fits and 2 * count <= len(texts):
            scale = trials.first.condition.scale
            gold = trials.gold_to_show.answerable_on(scale)
            examples = spanning_examples(trials.study, gold, scale, texts, count)
            self._try(Lever.EXAMPLES, self._best_with(examples=examples))

    def _rewrite(self, writer: JudgeSpec) -> None:
        """Each round builds on the draft that is furthest ahead, so that small gains add up."""
        trials, tried, in_vain = self._trials, {self.best.spec.task.instructions}, 0
        start = draft = self.best
        for turn in range(_MOST_REWRITES):
            wrong = self._mistakes.next_items(draft, trials.calls_left - self._calls_to_test)
            if wrong.empty:
                return
            form = Form(draft.spec.task, draft.condition.scale)
            request = writers_request(form, self._mistakes.described(draft, wrong))
            trials.calls_left -= 1
            reply = ask_writer(writer, request, turn, trials.run, trials.connect)
            instructions, in_vain = instructions_in(reply, draft.spec.task), in_vain + 1
            if instructions and instructions not in tried:
                tried.add(instructions)
                spec = self._best_with(instructions=instructions)
                new = self._screened(Lever.INSTRUCTIONS, spec, draft, wrong)
                if new and self._weigh(Lever.INSTRUCTIONS, new, draft, trials.choose, start):
                    draft, in_vain = new, 0
            if in_vain == _MOST_IN_VAIN:
                return

    @property
    def _calls_to_test(self) -> int:
        """To write new instructions and score them."""
        return 1 + self.best.spec.task.orders * (MISTAKES_SHOWN + len(self._trials.choose))

    def _best_with(self, **changes: object) -> RunSpec:
        changed = self.best.spec.with_task(**changes)
        return changed.with_task(name=version_name(self._trials.study, changed.task))

    def _try(self, lever: Lever, spec: RunSpec) -> None:
        if version := self._screened(lever, spec, self.best):
            self._weigh(lever, version, self.best, self._trials.choose)

    def _screened(
        self, lever: Lever, spec: RunSpec, rival: PromptVersion, to_fix: pd.Index | None = None
    ) -> PromptVersion | None:
        """Score a version on ever more items, for as long as it may yet beat its rival. New
        instructions must first do better on the mistakes that they were written `to_fix`."""
        trials = self._trials
        if trials.cost(spec, trials.choose) > trials.calls_left:
            return None
        few = trials.choose[: max(int(len(trials.choose) * _FIRST_LOOK), FEWEST_ITEMS)]
        if not (version := trials.first_look(spec, few if to_fix is None else to_fix)):
            return None
        is_scored = trials.study.scores(version.condition).covered.any()
        if is_scored and (to_fix is None or self._fixes(rival, version, to_fix)):
            old, new = map(trials.unfitted, (rival, trials.ask(spec, few)))
            leads = _leads(trials.compared(old, new, few))
            if max(leads.values()) >= (0 if to_fix is None else -_NOISE):
                return self._best_readout(trials.ask(spec, trials.choose), trials.choose)
        self.steps.append(SearchStep(lever=lever, condition=version.condition.id))
        return None

    def _fixes(self, old: PromptVersion, new: PromptVersion, ids: pd.Index) -> bool:
        before, after = (self._trials.errors(of, ids)["size"].sum() for of in (old, new))
        return bool(after < before)

    def _weigh(
        self,
        lever: Lever,
        version: PromptVersion,
        rival: PromptVersion,
        ids: pd.Index,
        start: PromptVersion | None = None,
    ) -> bool:
        """Whether the version is ahead of its rival. It is then kept if it is clearly ahead of the
        `start` of its series of drafts, or else of that rival."""
        lead = self._lead(rival, version, ids)
        is_clear = lead > 0 and (self._lead(start, version, ids) if start else lead) > _CLEAR
        kept = is_clear or (lead > 0 and lever in _READOUTS)
        decided = {"ahead": lead > 0, "chosen_on": len(ids)}
        self.steps.append(self._step(lever, version, kept).model_copy(update=decided))
        self._has_gained |= is_clear
        if kept:
            self.best = version
        if is_clear or (lead > 0 and self._overtakes(rival, version)):
            self._leader = version
        return lead > 0

    def _overtakes(self, beaten: PromptVersion, version: PromptVersion) -> bool:
        leader = self._leader
        return leader is beaten or self._lead(leader, version, self._trials.choose) > 0

    def _lead(self, old: PromptVersion, new: PromptVersion, ids: pd.Index) -> float:
        """The new version's largest gain, in standard errors. No gain makes up for a loss in the
        other aim. Nor does one count where always giving the same answer would do as well, since
        any judge cuts its error by staying near the middle."""
        result = self._trials.compared(old, new, ids)
        leads = _leads(result)
        if min(leads.values()) < -_NOISE or sum(leads.values()) <= 0:
            return 0
        earned = (n for n in leads if _in_errors(result.gain_over_floor(n), n, result) > _NOISE)
        return max(map(leads.__getitem__, earned), default=0)

    def _best_readout(self, version: PromptVersion, ids: pd.Index) -> PromptVersion:
        """Readouts of stored probabilities take no calls. The expected score comes first, as it
        keeps the most of the judge's order."""
        if not self._trials.has_probabilities(version):
            return version
        greedy = Member(Source.of(version.condition), "probabilities", "greedy")
        expected = replace(version.plan, members=(replace(greedy, readout="expected"),))
        plans = [replace(version.plan, members=(greedy,))]
        match kind_of(version.condition.scale):
            case "graded":
                plans = [expected, *plans, replace(expected, blend="ridge")]
            case "pass/fail":
                plans.append(replace(expected, map=Map("balanced")))
            case "pairwise":
                plans.append(expected)
        for plan in plans:
            if self._lead(version, other := replace(version, plan=plan), ids) > 0:
                version = other
        return version

    def _step(self, lever: Lever, version: PromptVersion, kept: bool) -> SearchStep:
        result = self._trials.compared(version, version, self._trials.choose).without_intervals()
        result = result.of_scored_items
        figures = {name: result.change(name).after for name in aims(result.after.scale)}
        return SearchStep(
            lever=lever,
            condition=version.condition.id,
            readout=version.plan.members[0].readout,
            kept=kept,
            figures={name: figure.value for name, figure in figures.items() if figure.defined},
        )


def _leads(result: BeforeAfter) -> dict[str, float]:
    """The gain in each aim, in standard errors."""
    return {name: _in_errors(result.gain(name), name, result) for name in aims(result.after.scale)}


def _in_errors(gain: Estimate, name: str, result: BeforeAfter) -> float:
    least = _LEAST_ERROR * (result.after.scale.width if METRICS[name].in_units else 1)
    error = (gain.high - gain.low) / 2 / z_needed(1)
    return float(np.nan_to_num(gain.value / np.maximum(error, least)))


def _other_ranges(scale: Scale) -> list[str]:
    if kind_of(scale) != "graded" or scale.labels:
        return []
    widths = {name: Scale.parse(name).size / scale.size for name in _RANGES}
    return [name for name, width in widths.items() if max(width, 1 / width) >= _OTHER_WIDTH][:2]
