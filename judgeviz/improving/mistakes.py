"""Finding the judge's mistakes to show to a writer, in as few calls as can be."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.improving.examples import item_texts, raters_notes, shown_columns
from judgeviz.improving.trials import PromptVersion, Trials
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.study.grid import Grid
from judgeviz.study.kinds import kind_of, labels_of
from judgeviz.study.scale import Scale

MISTAKES_SHOWN = 8
# More items are asked until so many of the mistakes are new to the writer.
_NEW_MISTAKES = 2


@dataclass(frozen=True)
class Mistake:
    """An item that the judge got wrong. `answer` is all that the judge wrote."""

    fields: dict[str, str]
    score: str
    answer: str
    gold: str
    note: str


class MistakeFinder:
    """It draws on the items to learn from alone. `texts` has what the judge reads of them."""

    def __init__(self, trials: Trials) -> None:
        whole, spec = trials.run.plan.study, trials.first.spec
        study = whole.only(whole.items.index.isin(trials.learn))
        self.texts = item_texts(study, shown_columns(spec, study), trials.learn)
        self._trials, self._notes = trials, raters_notes(study, spec)
        self._shown = Counter[str]()
        self._was_wrong: dict[str, bool] = {}

    def next_items(self, version: PromptVersion, calls: int) -> pd.Index:
        """Items that the version gets wrong, found within so many calls. Those with a note come
        first, and then those that the writer has seen least."""
        trials, wrong = self._trials, list[str]()
        examples = [example.item for example in version.spec.task.examples]
        ids = pd.Index(sorted(trials.learn.drop(examples, errors="ignore"), key=self._promise))
        for end in range(FEWEST_ITEMS, len(ids) + FEWEST_ITEMS, FEWEST_ITEMS):
            if (calls := calls - trials.cost(version.spec, ids[:end])) < 0:
                break
            trials.ask(version.spec, ids[:end])
            is_wrong = trials.errors(version, ids[:end])["wrong"]
            self._was_wrong.update(is_wrong.to_dict())
            wrong = list(is_wrong.index[is_wrong])
            if sum(item not in self._shown for item in wrong) >= _NEW_MISTAKES:
                break
        wrong.sort(key=lambda item: (item not in self._notes, self._shown[item]))
        self._shown.update(wrong[:MISTAKES_SHOWN])
        return pd.Index(wrong[:MISTAKES_SHOWN], dtype="str")

    def described(self, version: PromptVersion, ids: pd.Index) -> list[Mistake]:
        study, gold, condition = self._trials.study, self._trials.gold_to_show, version.condition
        scale, scores = condition.scale, study.scores(condition)
        truth, golds_scale = gold.right_answers, gold.scale
        if (kind_of(scale), kind_of(gold.scale)) != ("graded", "pass/fail"):
            truth, golds_scale = Grid(scale, gold.scale).in_judge_units(truth), scale
        said = study.decisions_of(condition).dropna(subset="answer").drop_duplicates("item")
        answers = dict(zip(said["item"], said["answer"], strict=True))
        return [
            Mistake(
                self.texts.loc[item].to_dict(),
                _as_answer(scores.means[place], scale),
                answers.get(item, ""),
                _as_answer(truth[place], golds_scale, "none, since the raters were tied"),
                self._notes.get(item, ""),
            )
            for item, place in zip(ids, study.items.index.get_indexer(ids), strict=True)
        ]

    def _promise(self, item: str) -> tuple[int, bool]:
        """A key that sorts the likeliest mistakes first: what was wrong when it was last asked,
        and then what has never been asked."""
        rank = {True: 0, None: 1, False: 2}[self._was_wrong.get(item)]
        return rank, item not in self._notes


def _as_answer(value: float, scale: Scale, missing: str = "none that could be read") -> str:
    if np.isnan(value):
        return missing
    if scale.labels:
        return labels_of(np.array([value]), scale)[0]
    return scale.name_of(round(float(np.clip(value, scale.low, scale.high)), 2))
