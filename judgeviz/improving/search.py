"""The search for a better prompt. It never reads a held-out item.

It changes one thing at a time and keeps what wins on the items to choose on: first the readout,
the range and worked examples, which are cheap, and then a writer's instructions. Every version
makes as many calls for an item as the first one.

The same answers always lead to the same steps. So a search is resumed by starting it again: the
study answers what it was asked before, at no cost.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import auto
from functools import partial

import numpy as np
import pandas as pd
from pydantic import BaseModel

from judgeviz.arrays import Ints
from judgeviz.checking.planner import as_given
from judgeviz.codes import PlainEnum
from judgeviz.errors import InputError
from judgeviz.improving.examples import (
    item_texts,
    raters_notes,
    right_answers,
    shown_columns,
    spanning_examples,
)
from judgeviz.improving.split import ItemSplit
from judgeviz.improving.versions import one_call, version_name
from judgeviz.improving.writer import Mistake, ask_writer, instructions_in, writers_request
from judgeviz.judges.backend import BudgetSpentError, FixedTemperatureError, NoScoresError
from judgeviz.judges.connect import Connect
from judgeviz.judges.prompts import Form
from judgeviz.judges.run import Report, Run
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.metrics.item_errors import ItemErrors, item_errors
from judgeviz.metrics.sample import Matched
from judgeviz.metrics.table import ranking_metric
from judgeviz.mitigate.out_of_fold import BeforeAfter, OutOfFold
from judgeviz.mitigate.recipe import Map, Member, Readout, Recipe, Source
from judgeviz.mitigate.scoring import Answers, decisions_of, items_with_probabilities
from judgeviz.numerals import listed
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.multiple_tests import p_of_z, p_value
from judgeviz.study.condition import Condition
from judgeviz.study.gold import Gold
from judgeviz.study.grid import Grid, comparable
from judgeviz.study.kinds import kind_of
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

# Three widths, after Sato et al. One is tried if it is this much finer or coarser than the judge's.
_RANGES, _OTHER_WIDTH = ("0-9", "1-5", "1-100"), 1.5
_EXAMPLES = (4, 8)
# With a writer, the cheap steps first get this share of the search's calls.
_CHEAP_SHARE = 0.45
# A version that is behind after this share of the items to choose on is dropped.
_FIRST_LOOK = 1 / 3
# A version must lead by one standard error. The held-out items are the strict test.
_LUCK = p_of_z(1)
_RESAMPLES = 200
_MISTAKES_SHOWN, _FRESH_MISTAKES = 8, 4
_MOST_REWRITES, _MOST_IN_VAIN = 20, 5


class Lever(PlainEnum):
    """What a step of the search changes."""

    NOTHING = auto()
    READOUT = auto()
    TEMPERATURE = auto()
    RANGE = auto()
    EXAMPLES = auto()
    INSTRUCTIONS = auto()


class SearchStep(BaseModel):
    """One version that was tried. `condition` is its id, and `figures` has its metrics on the items
    to choose on. One that was dropped early has none."""

    lever: Lever
    condition: str
    readout: Readout = "given"
    kept: bool = False
    figures: dict[str, float] = {}


@dataclass(frozen=True)
class PromptVersion:
    """What the judge is asked, where its answers are in the study, and how they are read."""

    spec: RunSpec
    condition: Condition
    plan: Recipe


def aims(scale: Scale) -> list[str]:
    """The metrics that a version should improve. Grades count for their order and their error."""
    return ["spearman", "mae"] if kind_of(scale) == "graded" else [ranking_metric(scale).name]


def can_vary(judge: JudgeSpec, option: str) -> bool:
    return not judge.function or option in judge.function.accepts


class PromptSearch:
    """`calls` is how many it may make. What the study has already counts too, so that a search that
    is resumed ends where it would have ended."""

    def __init__(
        self, run: Run, split: ItemSplit, calls: int, report: Report, connect: Connect
    ) -> None:
        self._run, self._report, self._connect = run, report, connect
        self._learn, self._choose, self._calls = split.learn, split.choose, calls
        self._asked: set[tuple[object, str]] = set()
        self._writer_calls, self._shown = 0, Counter[str]()
        spec = run.plan.spec
        self._orders = 2 if spec.task.pair else 1
        to_learn_from = run.plan.study.only(run.plan.study.items.index.isin(split.learn))
        self._notes = raters_notes(to_learn_from, spec)
        self._texts = item_texts(to_learn_from, shown_columns(spec, to_learn_from), split.learn)
        condition = self._ask(spec, self._choose)
        self._check_can_be_measured(condition)
        # A function's first answers may have shown its scale.
        self.first = self.best = PromptVersion(run.plan.spec, condition, one_call(condition))
        self._aims = aims(condition.scale)
        self.steps = [self._step(Lever.NOTHING, self.first, kept=True)]

    def find_best(self, writer: JudgeSpec | None) -> Recipe:
        """Search, and return the best version's recipe, fitted."""
        if (read := self._best_readout(self.first)) != self.first:
            self._keep_if_better(Lever.READOUT, read)
        cheap = list(self._cheap_changes())
        before_rewrites = self._spent + _CHEAP_SHARE * (self._calls - self._spent)
        with suppress(BudgetSpentError):  # Retries have used up the last few calls.
            if writer and can_vary(self.first.spec.judges[0], "instructions"):
                while cheap and self._spent + self._orders * len(self._choose) <= before_rewrites:
                    self._try(*cheap.pop(0))
                self._rewrite(writer)
            for lever, change in cheap:
                self._try(lever, change)
        return self._scored(self.best, self._answers(self._choose, self.best)).final

    def _cheap_changes(self) -> Iterator[tuple[Lever, Callable[[RunSpec], RunSpec]]]:
        """Each is a change to whichever version is the best by then."""
        spec, condition = self.first.spec, self.first.condition
        (judge,), scale = spec.judges, condition.scale
        sampled = self._study.probabilities_of(condition) is None
        if sampled and can_vary(judge, "temperature") and spec.temperatures != [0]:
            yield Lever.TEMPERATURE, lambda best: best.model_copy(update={"temperatures": [0.0]})
        ranges = _other_ranges(scale) if can_vary(judge, "scale") else []
        # An example's answer is one bare score, which would teach any other format wrongly.
        shows_examples = can_vary(judge, "instructions") and not spec.task.needs_whole_answer
        for turn, count in enumerate(_EXAMPLES):
            if turn < len(ranges):
                yield Lever.RANGE, partial(_on_range, ranges[turn])
            if shows_examples and 2 * count <= len(self._learn):
                yield Lever.EXAMPLES, partial(self._with_examples, count)

    def _with_examples(self, count: int, spec: RunSpec) -> RunSpec:
        examples = spanning_examples(self._study, self._gold, self._texts, count)
        return self._named(spec, examples=examples)

    def _rewrite(self, writer: JudgeSpec) -> None:
        tried, in_vain = {self.best.spec.task.instructions}, 0
        a_round = 1 + self._orders * (_MISTAKES_SHOWN + len(self._choose))
        for turn in range(_MOST_REWRITES):
            if in_vain == _MOST_IN_VAIN or (wrong := self._next_mistakes(a_round)).empty:
                return
            best = self.best
            form = Form(best.spec.task, best.condition.scale)
            self._writer_calls += 1
            request = writers_request(form, self._mistakes(wrong))
            reply = ask_writer(writer, request, turn, self._run, self._connect)
            instructions = instructions_in(reply, best.spec.task)
            if instructions and instructions not in tried:
                tried.add(instructions)
                change = partial(self._named, instructions=instructions)
                self._try(Lever.INSTRUCTIONS, change, to_fix=wrong)
            in_vain = in_vain + 1 if self.best is best else 0

    def _next_mistakes(self, calls_to_keep: int) -> pd.Index:
        """Items to learn from that the best version gets wrong. Those that the writer has seen
        least come first, and among them those with a note."""
        spec, wrong = self.best.spec, self._learn[:0]
        ids = self._learn.drop([e.item for e in spec.task.examples], errors="ignore")
        ids = ids[np.argsort(~ids.isin(list(self._notes)), kind="stable")]
        for end in range(FEWEST_ITEMS, len(ids) + FEWEST_ITEMS, FEWEST_ITEMS):
            if cost := self._cost(spec, ids[:end]):
                if cost + calls_to_keep > self._calls - self._spent:
                    break
                self._ask(spec, ids[:end])
            errors, places = self._errors(self.best, ids[:end])
            wrong = ids[:end][~errors.right[places]]
            if sum(item not in self._shown for item in wrong) >= _FRESH_MISTAKES:
                break
        if self._calls - self._spent < calls_to_keep:
            return wrong[:0]
        chosen = sorted(wrong, key=self._shown.__getitem__)[:_MISTAKES_SHOWN]
        self._shown.update(chosen)
        return pd.Index(chosen, dtype="str")

    def _mistakes(self, ids: pd.Index) -> list[Mistake]:
        study, condition, gold = self._study, self.best.condition, self._gold
        scale, scores = condition.scale, study.scores(condition)
        truth = Grid(scale, gold.scale).in_judge_units(right_answers(gold))
        said = study.decisions_of(condition).dropna(subset="answer").drop_duplicates("item")
        answers = dict(zip(said["item"], said["answer"], strict=True))
        texts = self._texts.loc[ids].to_dict("index")
        return [
            Mistake(
                texts[item],
                _as_answer(scores.means[place], scale),
                answers.get(item, ""),
                _as_answer(truth[place], scale),
                self._notes.get(item, ""),
            )
            for item, place in zip(ids, study.items.index.get_indexer(ids), strict=True)
        ]

    def _try(
        self, lever: Lever, change: Callable[[RunSpec], RunSpec], to_fix: pd.Index | None = None
    ) -> None:
        """Score a version on ever more items, for as long as it may yet be the best. New
        instructions must first do better on the mistakes that they were written `to_fix`."""
        spec = change(self.best.spec)
        if self._cost(spec, self._choose) > self._calls - self._spent:
            return
        few = self._choose[: max(int(len(self._choose) * _FIRST_LOOK), FEWEST_ITEMS)]
        with suppress(NoScoresError, FixedTemperatureError):
            for ids, passes in ((to_fix, self._fixes), (few, self._keeps_up)):
                if ids is not None and not passes(version := self._version(spec, ids), ids):
                    self.steps.append(SearchStep(lever=lever, condition=version.condition.id))
                    return
            self._keep_if_better(lever, self._best_readout(self._version(spec, self._choose)))

    def _fixes(self, version: PromptVersion, ids: pd.Index) -> bool:
        def error(of: PromptVersion) -> float:
            errors, places = self._errors(of, ids)
            return float(np.nan_to_num(errors.size[places], nan=1).sum())

        return error(version) < error(self.best)

    def _keeps_up(self, version: PromptVersion, ids: pd.Index) -> bool:
        if not self._study.scores(version.condition).covered.any():
            return False
        result = self._compared(self._unfitted(self.best), self._unfitted(version), ids)
        result = result.without_intervals()
        return not all(result.gain(name).value < 0 for name in self._aims)

    def _keep_if_better(self, lever: Lever, version: PromptVersion) -> None:
        kept = self._beats(self.best, version)
        self.steps.append(self._step(lever, version, kept))
        if kept:
            self.best = version

    def _beats(self, old: PromptVersion, new: PromptVersion) -> bool:
        gains = list(map(self._compared(old, new, self._choose).gain, self._aims))
        # Each gain over the width of its interval, so that order and error can be added.
        net = np.nansum([gain.value / max(gain.high - gain.low, 1e-9) for gain in gains])
        leads = any(gain.value > 0 and p_value(gain) < _LUCK for gain in gains)
        return bool(leads and net > 0 and all(gain.sign >= 0 for gain in gains))

    def _best_readout(self, version: PromptVersion) -> PromptVersion:
        """Readouts of stored probabilities take no calls."""
        if not self._has_probabilities(version):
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

    def _unfitted(self, version: PromptVersion) -> PromptVersion:
        """For a look at a few items, which are too few to fit anything to."""
        plan = one_call(version.condition, self.first.condition.scale)
        if self._has_probabilities(version):
            source = Source.of(version.condition)
            member = Member(source, "probabilities", "greedy" if source.nominal else "expected")
            plan = replace(plan, members=(member,))
        return replace(version, plan=plan)

    def _has_probabilities(self, version: PromptVersion) -> bool:
        stored = items_with_probabilities(self._study, version.condition)
        return bool(stored.any() and stored[self._study.scores(version.condition).covered].all())

    def _errors(self, version: PromptVersion, ids: pd.Index) -> tuple[ItemErrors, Ints]:
        """The version's errors, and where these items are among them."""
        answers = self._answers(ids, version)
        scores = decisions_of(self._unfitted(version).plan, answers)
        errors = item_errors(Matched(scores, answers.narrowed(self._gold)))
        return errors, answers.ids.get_indexer(ids)

    def _step(self, lever: Lever, version: PromptVersion, kept: bool) -> SearchStep:
        result = self._compared(version, version, self._choose).without_intervals()
        figures = {name: result.change(name).after for name in self._aims}
        defined = {name: figure.value for name, figure in figures.items() if figure.defined}
        return SearchStep(
            lever=lever,
            condition=version.condition.id,
            readout=version.plan.members[0].readout,
            kept=kept,
            figures=defined,
        )

    def _compared(self, old: PromptVersion, new: PromptVersion, ids: pd.Index) -> BeforeAfter:
        answers = self._answers(ids, old, new)
        before, after = self._scored(old, answers), self._scored(new, answers)
        return BeforeAfter(before, after, resamples=_RESAMPLES)

    def _scored(self, version: PromptVersion, answers: Answers) -> OutOfFold:
        gold, plan = answers.narrowed(self._gold), version.plan
        if plan.needs_gold:  # Nothing can be learnt from an item that has no score.
            gold = gold.on(answers.runs(plan.members[0].source).covered)
        return OutOfFold.of_plan(plan, answers, gold, self.first.condition.scale)

    def _answers(self, ids: pd.Index, *versions: PromptVersion) -> Answers:
        conditions = {Source.of(version.condition): version.condition for version in versions}
        return Answers(self._study, self._study.items.index.get_indexer(ids), conditions)

    def _version(self, spec: RunSpec, ids: pd.Index) -> PromptVersion:
        condition = self._ask(spec, ids)
        return PromptVersion(spec, condition, one_call(condition, self.first.condition.scale))

    def _ask(self, spec: RunSpec, ids: pd.Index) -> Condition:
        run = self._run
        self._asked |= {(_question(spec), item) for item in ids}
        run.ask_next(on_items(spec, ids))
        if any(q.missing.any() for q in run.plan.all_questions):
            run.judge(self._report, self._connect)
        study = run.read()
        self._study = self._visible(study)
        conditions = as_given(run.plan, study)
        wanted = [c for c in conditions if len(conditions) == 1 or c.criterion == spec.criterion]
        if not wanted:
            criteria = listed([f'"{c.criterion}"' for c in conditions])
            raise NoScoresError(f"The judge scores {criteria}. Name one with --criterion.")
        return wanted[0]

    def _visible(self, study: Study) -> Study:
        """Without the held-out items. Its items are resampled singly, as there may be too few
        groups among them for an interval, and these intervals only steer the search."""
        visible = study.only(study.items.index.isin([*self._learn, *self._choose]))
        return replace(visible, items=visible.items.assign(group=visible.items.index))

    def _named(self, spec: RunSpec, **changes: object) -> RunSpec:
        changed = spec.with_task(**changes)
        return changed.with_task(name=version_name(self._study, changed.task))

    def _cost(self, spec: RunSpec, ids: pd.Index) -> int:
        question = _question(spec)
        return self._orders * sum((question, item) not in self._asked for item in ids)

    @property
    def _spent(self) -> int:
        return self._orders * len(self._asked) + self._writer_calls

    @property
    def _gold(self) -> Gold:
        gold = self._study.gold_for(self.first.spec.criterion)
        assert gold is not None
        return gold

    def _check_can_be_measured(self, condition: Condition) -> None:
        if self._study.scores(condition).covered.sum() < FEWEST_ITEMS / 2:
            outcome = self._run.outcome()
            raise InputError(" ".join(["The judge scored too few items.", *outcome.unscored]))
        gold = self._study.gold_for(condition.criterion)
        if gold is None or not comparable(condition.scale, gold.scale):
            raise InputError(f"The items have no gold for the judge's scores on {condition.scale}.")


def on_items(spec: RunSpec, ids: pd.Index) -> RunSpec:
    return spec.model_copy(update={"only": list(ids)})


def _question(spec: RunSpec) -> object:
    """What tells one version's calls from another's."""
    task = spec.task
    return task.instructions, task.examples, tuple(spec.scales), tuple(spec.temperatures)


def _other_ranges(scale: Scale) -> list[str]:
    if kind_of(scale) != "graded" or scale.labels:
        return []
    widths = {name: Scale.parse(name).size / scale.size for name in _RANGES}
    return [name for name, width in widths.items() if max(width, 1 / width) >= _OTHER_WIDTH]


def _on_range(scale: str, spec: RunSpec) -> RunSpec:
    return spec.model_copy(update={"scales": [scale]})


def _as_answer(value: float, scale: Scale) -> str:
    if np.isnan(value):
        return "none that could be read"
    if scale.labels:
        return scale.labels[scale.bin(np.array([value]))[0]]
    return scale.name_of(round(float(np.clip(value, scale.low, scale.high)), 2))
