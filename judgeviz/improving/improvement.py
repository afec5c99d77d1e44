"""What came of trying to improve a judge, and how a study remembers a search."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from judgeviz.improving import sentences
from judgeviz.improving.good_scores import GoodScores
from judgeviz.improving.judge_file import JudgeFile, Measured, PassMark
from judgeviz.improving.proof import Proof
from judgeviz.improving.search import SearchStep
from judgeviz.improving.versions import items_to_try, one_call, prompt_diff, prompt_of
from judgeviz.judges.tasks import Task, task_of
from judgeviz.mitigate.before_after import recipe_metrics
from judgeviz.mitigate.recipe import Recipe, Source, recipes_in
from judgeviz.mitigate.sentences import change_table
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.stats.resampling import Estimate
from judgeviz.storage.files import write_whole
from judgeviz.study.condition import Condition
from judgeviz.study.held_out import held_out
from judgeviz.study.review import HeldOutUse, Review
from judgeviz.study.study import Study
from judgeviz.tables import as_html, as_text

# A few items may have been labelled since a version was run.
_NEARLY_ALL = 0.9


class SearchRecord(BaseModel):
    """`old` and `new` are recipe files. `chosen_on`, `held_out` and `to_probe` count items."""

    old: str
    new: str
    steps: list[SearchStep]
    chosen_on: int
    held_out: int
    to_probe: int = 0
    good: GoodScores = GoodScores()

    @property
    def recipes(self) -> tuple[Recipe, Recipe]:
        old, new = (recipes_in(text.encode(), "A search")[0] for text in (self.old, self.new))
        return old, new

    def added_to(self, review: Review, best: Condition) -> Review:
        """A search that found nothing has tested no version on the held-out items."""
        search = self.model_dump(mode="json")
        if any(use.search == search for use in review.held_out_uses):
            return review
        version = best.id if self.old != self.new else ""
        chosen = best.id != self.steps[0].condition
        use = HeldOutUse(
            criterion=best.criterion or "", version=version, chosen=chosen, search=search
        )
        return review.model_copy(update={"held_out_uses": (*review.held_out_uses, use)})


@dataclass(frozen=True, eq=False, repr=False)
class Improvement:
    """A new version of a judge against the first, on held-out items.

    `before` and `after` have each version's metrics there, and `gain` is the improvement in
    `metric`. Where many items have no score, the gain counts those as guesses, and the metrics
    leave them out. The new version is kept only if the gain is `reliable`, so `instructions`,
    `prompt` and `save` are otherwise those of the first. `path` is the study with every version.
    """

    proof: Proof
    search: SearchRecord | None = None
    calls: int = 0
    path: Path | None = None

    @classmethod
    def of_search(
        cls, study: Study, search: SearchRecord, calls: int = 0, path: Path | None = None
    ) -> "Improvement":
        return cls(Proof(study, *search.recipes, search.good), search, calls, path)

    def __repr__(self) -> str:
        return as_text([self.message], self.table())

    def _repr_html_(self) -> str:
        return as_html([self.message], self.table())

    @property
    def study(self) -> Study:
        return self.proof.study

    @property
    def reliable(self) -> bool:
        return self.proof.reliable

    @property
    def metric(self) -> str:
        return self.proof.metric

    @property
    def gain(self) -> Estimate:
        return self.proof.gain

    @property
    def held_out(self) -> int:
        """How many items the figures stand on."""
        return self.proof.figures.labelled

    @property
    def before(self) -> dict[str, Estimate]:
        return {name: self.proof.figures.change(name).before for name in recipe_metrics()}

    @property
    def after(self) -> dict[str, Estimate]:
        return {name: self.proof.figures.change(name).after for name in recipe_metrics()}

    @property
    def message(self) -> str:
        """What changed, and what that rests on."""
        return " ".join(sentences.verdict(self.proof))

    @property
    def to_be_held_out(self) -> int:
        """How many items the figures will stand on when the new version's run has ended."""
        if self.search:
            return self.search.held_out
        study, (old, _) = self.study, self.proof.conditions
        planned = study.items.index.isin(items_to_try(study, old))
        return int((planned & held_out(study) & (study.decided(old) > 0)).sum())

    @property
    def has_judged_enough(self) -> bool:
        return self.proof.size >= max(_NEARLY_ALL * self.to_be_held_out, FEWEST_ITEMS)

    @property
    def is_finished(self) -> bool:
        """A run that was stopped gets no verdict, or people could stop whenever it looked good."""
        if not self.has_judged_enough:
            return False
        to_probe = self.search.to_probe if self.search and self.proof.agrees_better else 0
        return self.proof.probed >= _NEARLY_ALL * to_probe or self.proof.fails_on_probes

    @property
    def recipe(self) -> Recipe:
        """That of the version which is kept."""
        return self.proof.new if self.reliable else self.proof.old

    @property
    def condition(self) -> Condition:
        """That of the version which is kept."""
        old, new = self.proof.conditions
        return new if self.reliable else old

    @property
    def tried(self) -> Sequence[SearchStep]:
        return self.search.steps if self.search else []

    @property
    def instructions(self) -> str:
        return (task_of(self.condition) or Task()).instructions

    @property
    def prompt(self) -> str:
        """The whole prompt as plain text, with each of the item's fields in braces."""
        return prompt_of(self.condition)

    @property
    def diff(self) -> str:
        """The new version's prompt against the first, line by line."""
        return prompt_diff(*self.proof.conditions)

    def table(self) -> pd.DataFrame:
        """The main metrics before and after, as text."""
        result = self.proof.result
        return change_table(result, result.shown, "Before", "After")

    def steps(self) -> pd.DataFrame:
        """A row of text for each version that the search tried."""
        return sentences.steps_table(self.proof, self.tried)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the judge file, which `load_judge` takes."""
        write_whole(Path(path), self.judge_file.as_json().encode())

    @cached_property
    def judge_file(self) -> JudgeFile:
        metrics = self.after if self.reliable else self.before
        measured = Measured.of(self.held_out, metrics, self.message)
        mark = PassMark.of(self.proof.good, self.study, self.proof.conditions[0])
        return JudgeFile.of(self.study, self.recipe, measured, mark)

    def to_dict(self) -> dict[str, Any]:
        """What `judgeviz improve --json` prints."""
        scorecards = (
            {
                name: {"status": line.status, "message": line.message}
                for name, line in audit.scorecard.items()
            }
            for audit in self.proof.audits
        )
        return {
            "calls": self.calls,
            "held_out": self.held_out,
            "held_out_uses": self.proof.uses,
            "metric": self.metric,
            "before": {name: figure.to_dict() for name, figure in self.before.items()},
            "after": {name: figure.to_dict() for name, figure in self.after.items()},
            "gain": self.gain.to_dict(),
            "at_chance": self.proof.result.at_chance,
            "reliable": self.reliable,
            "instructions": self.instructions,
            "prompt": self.prompt,
            "message": self.message,
            "steps": [step.model_dump(mode="json") for step in self.tried],
            "scorecards": dict(zip(("before", "after"), scorecards, strict=True)),
            "study": self.path and str(self.path),
        }


def by_hand(study: Study, old: Condition, new: Condition) -> Improvement:
    good = good_scores_in(study, old.criterion)
    return Improvement(Proof(study, one_call(old), one_call(new, old.scale), good))


def good_scores_in(study: Study, criterion: str | None) -> GoodScores:
    """What the criterion's latest search was told, which holds for later versions too."""
    records = _records(study, criterion)
    return records[-1].good if records else GoodScores()


def searches_of(study: Study, condition: Condition) -> list[Improvement]:
    """Those that were made for its judge and criterion, the earliest first. One whose answers have
    been removed is left out."""
    known = set(map(Source.of, (condition, *study.design.plain)))
    searches = []
    for record in _records(study, condition.criterion):
        old, new = (recipe.members[0].source for recipe in record.recipes)
        of_its_judge = old.judge == condition.judge or not condition.provenance.model
        if of_its_judge and {old, new} <= known:
            searches.append(Improvement.of_search(study, record))
    return searches


def _records(study: Study, criterion: str | None) -> list[SearchRecord]:
    uses = (use for use in study.review.held_out_uses if use.criterion == (criterion or ""))
    return [SearchRecord.model_validate(use.search) for use in uses if use.search]
