"""The search for a better prompt.

It changes one thing at a time and keeps what wins on the items to choose on: the readout, the range
and worked examples, and a writer's instructions. Every version makes as many calls for an item as
the first one.

The same answers always lead to the same steps. So a search is resumed by starting it again: the
study answers what it was asked before, at no cost.
"""

from contextlib import suppress
from dataclasses import replace
from enum import auto

import numpy as np
import pandas as pd
from pydantic import BaseModel

from judgeviz.arrays import Floats
from judgeviz.codes import PlainEnum
from judgeviz.improving.examples import spanning_examples
from judgeviz.improving.mistakes import MISTAKES_SHOWN, MistakeFinder
from judgeviz.improving.split import calls_an_item
from judgeviz.improving.trials import PromptVersion, Trials
from judgeviz.improving.versions import version_name
from judgeviz.improving.writer import ask_writer, instructions_in, writers_request
from judgeviz.judges.backend import BudgetSpentError, FixedTemperatureError, NoScoresError
from judgeviz.judges.prompts import Form
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.mitigate.one_fix import aims
from judgeviz.mitigate.out_of_fold import BeforeAfter
from judgeviz.mitigate.recipe import Map, Member, Readout, Recipe, Source
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.multiple_tests import z_needed
from judgeviz.study.kinds import kind_of
from judgeviz.study.scale import Scale

# Three widths, after Sato et al. One is tried if it is this much finer or coarser than the judge's.
_RANGES, _OTHER_WIDTH = ("0-9", "1-5", "1-100"), 1.5
_FEW_EXAMPLES, _MORE_EXAMPLES = 4, 8
# After this share of the items to choose on, a version is dropped if it is a standard error short
# of the lead that it needs.
_FIRST_LOOK = 1 / 3
_MOST_REWRITES, _MOST_IN_VAIN = 20, 5


class Lever(PlainEnum):
    """What a step of the search changes."""

    NOTHING = auto()
    READOUT = auto()
    TEMPERATURE = auto()
    RANGE = auto()
    EXAMPLES = auto()
    INSTRUCTIONS = auto()


# In standard errors. These changes cost their user something, and any other only has to be ahead:
# small gains add up over the rounds, and the held-out items are the strict test.
_LEAD_NEEDED = {Lever.RANGE: 1, Lever.EXAMPLES: 1}


class SearchStep(BaseModel):
    """One version that was tried. `condition` is its id, and `figures` has its metrics on the items
    to choose on. One that was dropped early has none."""

    lever: Lever
    condition: str
    readout: Readout = "given"
    kept: bool = False
    figures: dict[str, float] = {}


def can_vary(judge: JudgeSpec, option: str) -> bool:
    return not judge.function or option in judge.function.accepts


class PromptSearch:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._mistakes = trials, MistakeFinder(trials)
        self._judge, self.best = trials.first.spec.judges[0], trials.first
        self.steps = [self._step(Lever.NOTHING, trials.first, kept=True)]

    def find_best(self, writer: JudgeSpec | None) -> Recipe:
        """Search, and return the best version's recipe, fitted."""
        first = self._trials.first
        if (read := self._best_readout(first)) != first:
            self._keep_if_better(Lever.READOUT, read)
        ranges = _other_ranges(first.condition.scale) if can_vary(self._judge, "scale") else []
        with suppress(BudgetSpentError):  # Retries have used up the last few calls.
            self._try_temperature_0()
            self._try_ranges(ranges[:1])
            self._try_examples(_FEW_EXAMPLES)
            if writer and can_vary(self._judge, "instructions"):
                self._rewrite(writer)
            self._try_ranges(ranges[1:])
            self._try_examples(_MORE_EXAMPLES)
        return self._trials.fitted(self.best)

    def _try_temperature_0(self) -> None:
        spec = self.best.spec
        is_sampled = self._trials.study.probabilities_of(self.best.condition) is None
        if is_sampled and can_vary(self._judge, "temperature") and spec.temperatures != [0]:
            self._try(Lever.TEMPERATURE, spec.model_copy(update={"temperatures": [0.0]}))

    def _try_ranges(self, ranges: list[str]) -> None:
        for scale in ranges:
            self._try(Lever.RANGE, self.best.spec.model_copy(update={"scales": [scale]}))

    def _try_examples(self, count: int) -> None:
        trials, texts = self._trials, self._mistakes.texts
        # An example's answer is one bare score, which would teach any other format wrongly.
        fits = can_vary(self._judge, "instructions") and not self.best.spec.task.needs_whole_answer
        if fits and 2 * count <= len(texts):
            examples = spanning_examples(trials.study, trials.gold, texts, count)
            self._try(Lever.EXAMPLES, self._best_with(examples=examples))

    def _rewrite(self, writer: JudgeSpec) -> None:
        trials, tried, in_vain = self._trials, {self.best.spec.task.instructions}, 0
        to_test = 1 + calls_an_item(self.best.spec) * (MISTAKES_SHOWN + len(trials.choose))
        for turn in range(_MOST_REWRITES):
            best = self.best
            if (wrong := self._mistakes.next_items(best, trials.calls_left - to_test)).empty:
                return
            form = Form(best.spec.task, best.condition.scale)
            request = writers_request(form, self._mistakes.described(best, wrong))
            trials.calls_left -= 1
            reply = ask_writer(writer, request, turn, trials.run, trials.connect)
            instructions = instructions_in(reply, best.spec.task)
            if instructions and instructions not in tried:
                tried.add(instructions)
                self._try(Lever.INSTRUCTIONS, self._best_with(instructions=instructions), wrong)
            in_vain = in_vain + 1 if self.best is best else 0
            if in_vain == _MOST_IN_VAIN:
                return

    def _best_with(self, **changes: object) -> RunSpec:
        changed = self.best.spec.with_task(**changes)
        return changed.with_task(name=version_name(self._trials.study, changed.task))

    def _try(self, lever: Lever, spec: RunSpec, to_fix: pd.Index | None = None) -> None:
        """Score a version on ever more items, for as long as it may yet be the best. New
        instructions must first do better on the mistakes that they were written `to_fix`."""
        trials = self._trials
        if trials.cost(spec, trials.choose) > trials.calls_left:
            return
        few = trials.choose[: max(int(len(trials.choose) * _FIRST_LOOK), FEWEST_ITEMS)]
        with suppress(NoScoresError, FixedTemperatureError):
            version = trials.ask(spec, few if to_fix is None else to_fix)
            may_win = to_fix is None or self._fixes(version, to_fix)
            if may_win and self._keeps_up(lever, trials.ask(spec, few), few):
                self._keep_if_better(lever, self._best_readout(trials.ask(spec, trials.choose)))
            else:
                self.steps.append(SearchStep(lever=lever, condition=version.condition.id))

    def _fixes(self, version: PromptVersion, ids: pd.Index) -> bool:
        old, new = (self._trials.errors(of, ids)["size"].sum() for of in (self.best, version))
        return bool(new < old)

    def _keeps_up(self, lever: Lever, version: PromptVersion, ids: pd.Index) -> bool:
        trials = self._trials
        if not trials.study.scores(version.condition).covered.any():
            return False
        leads = _leads(trials.compared(trials.unfitted(self.best), trials.unfitted(version), ids))
        return bool(leads.max() >= _LEAD_NEEDED.get(lever, 0) - 1)

    def _keep_if_better(self, lever: Lever, version: PromptVersion) -> None:
        kept = self._beats(self.best, version, _LEAD_NEEDED.get(lever, 0))
        self.steps.append(self._step(lever, version, kept))
        if kept:
            self.best = version

    def _beats(self, old: PromptVersion, new: PromptVersion, by: float = 0) -> bool:
        leads = _leads(self._trials.compared(old, new, self._trials.choose))
        return bool(leads.max() > by and leads.sum() > 0 and leads.min() > -z_needed(1))

    def _best_readout(self, version: PromptVersion) -> PromptVersion:
        """Readouts of stored probabilities take no calls."""
        if not self._trials.has_probabilities(version):
            return version
        greedy = Member(Source.of(version.condition), "probabilities", "greedy")
        expected = replace(version.plan, members=(replace(greedy, readout="expected"),))
        plans = [replace(version.plan, members=(greedy,))]
        match kind_of(version.condition.scale):
            case "graded":
                plans += [expected, replace(expected, blend="ridge")]
            case "pass/fail":
                plans.append(replace(expected, map=Map("balanced")))
            case "pairwise":
                plans.append(expected)
        for plan in plans:
            if self._beats(version, other := replace(version, plan=plan)):
                version = other
        return version

    def _step(self, lever: Lever, version: PromptVersion, kept: bool) -> SearchStep:
        result = self._trials.compared(version, version, self._trials.choose).without_intervals()
        figures = {name: result.change(name).after for name in aims(result.after.scale)}
        return SearchStep(
            lever=lever,
            condition=version.condition.id,
            readout=version.plan.members[0].readout,
            kept=kept,
            figures={name: figure.value for name, figure in figures.items() if figure.defined},
        )


def _leads(result: BeforeAfter) -> Floats:
    """The gain in each aim in standard errors, so that order and error can be added."""
    gains = map(result.gain, aims(result.after.scale))
    leads = [2 * z_needed(1) * gain.value / max(gain.high - gain.low, 1e-9) for gain in gains]
    return np.nan_to_num(np.array(leads))


def _other_ranges(scale: Scale) -> list[str]:
    if kind_of(scale) != "graded" or scale.labels:
        return []
    widths = {name: Scale.parse(name).size / scale.size for name in _RANGES}
    return [name for name, width in widths.items() if max(width, 1 / width) >= _OTHER_WIDTH][:2]
