"""Which scores are the good ones, and versions of a judge measured that way.

A study keeps answers as the judge gave them, and a judge file gives them so. A pass mark or a
direction applies only to a copy, at the moment of measuring.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from judgeviz.arrays import Floats
from judgeviz.metrics.sample import Matched, resampling_of
from judgeviz.metrics.table import ranking_metric
from judgeviz.mitigate.answers import Answers
from judgeviz.mitigate.before_after import BeforeAfter
from judgeviz.mitigate.out_of_fold import OutOfFold
from judgeviz.mitigate.recipe import Member, Recipe, Source
from judgeviz.mitigate.scoring import converted
from judgeviz.study.condition import Condition
from judgeviz.study.corrections import directed
from judgeviz.study.gold import Gold
from judgeviz.study.kinds import kind_of
from judgeviz.study.pass_mark import on_the_winning_side, passing_at
from judgeviz.study.scale import Scale
from judgeviz.study.study import ANY_CRITERION, Study


class GoodScores(BaseModel):
    """What the user has said of one criterion, with --lower-is-better and --pass-at."""

    model_config = ConfigDict(frozen=True)

    lower_is_better: bool | None = None
    pass_at: str | None = None

    def recodes(self, scale: Scale) -> bool:
        """Whether scores on this scale have to be cut or turned round before they are measured."""
        turns = self.lower_is_better is not None and kind_of(scale) == "pass/fail"
        return turns or self.pass_at is not None

    def is_lower_better(self, study: Study, criterion: str | None) -> bool:
        stated = self.lower_is_better
        return study.lower_is_better(criterion) if stated is None else stated

    def applied(self, study: Study, criterion: str | None) -> Study:
        if self.lower_is_better is not None:
            study = directed(study, criterion or ANY_CRITERION, self.lower_is_better)
        return study if self.pass_at is None else passing_at(study, self.pass_at)

    def study_of(self, study: Study, sides: Mapping[Condition, OutOfFold | None]) -> Study:
        """A study in which each of these conditions has one run, with that side's scores."""
        criterion = next(iter(sides)).criterion
        key = study.gold_key(criterion)
        runs = [_as_run(condition, side, self.pass_at) for condition, side in sides.items() if side]
        alone = replace(
            study,
            conditions=tuple(sides),
            decisions=pd.concat(runs) if runs else pd.DataFrame(),
            gold=study.gold_in_force[study.gold_in_force["criterion"] == key],
            gold_scales={key: study.gold_scales[key]},
            earlier_decisions=pd.DataFrame(),
            earlier_gold=pd.DataFrame(),
            cut_from_responses=study.responses.by_item,
            probabilities={},
        )
        return self.applied(alone, criterion)

    def compared(self, before: OutOfFold, after: OutOfFold) -> BeforeAfter:
        if not self.recodes(before.scale):
            return BeforeAfter(before, after)
        old, criterion = before.answers, before.final.criterion
        names = "before", "before" if after.final == before.final else "after"
        conditions = (Condition(name, before.scale, criterion=criterion) for name in names)
        study = self.study_of(old.study, dict(zip(conditions, (before, after), strict=True)))
        answers, gold = Answers(study, old.chosen), study.gold_for(criterion)
        assert gold is not None
        # That study has only these items, so it cannot tell how they stand among all the others.
        gold = replace(gold, random=not isinstance(before.gold, Gold) or before.gold.random)

        def recoded(side: OutOfFold, condition: Condition) -> OutOfFold:
            plan = Recipe.alone(Member(Source.of(condition)))
            new = OutOfFold.of_plan(plan, answers, answers.narrowed(gold), condition.scale)
            sample = side.sample(ranking_metric(side.scale), resampling_of(old.study))
            return replace(new, at_chance=sample.at_chance)

        return BeforeAfter(
            recoded(before, study.conditions[0]), recoded(after, study.conditions[-1])
        )

    def matched(self, side: OutOfFold) -> Matched:
        side = self.compared(side, side).after
        assert side.gold is not None
        return Matched(side.decisions, side.gold)

    def gold_to_learn(self, study: Study, condition: Condition) -> Gold:
        """For a judge of two levels, gold is cut at the mark, and runs the way its scale does."""
        is_turned = False
        if self.recodes(condition.scale):
            recoded = self.study_of(study, {condition: None})
            if kind_of(condition.scale) == "pass/fail":
                study, is_turned = recoded, recoded.conditions[0].scale != condition.scale
        gold = study.gold_for(condition.criterion)
        assert gold is not None
        if is_turned:
            gold = replace(gold, value=gold.scale.mirrored(gold.value))
        return gold.held_to(condition.scale)

    def gold_to_show(self, study: Study, condition: Condition) -> Gold:
        """For examples and mistakes. A grade that is shown must not be one that counts as wrong."""
        gold = self.gold_to_learn(study, condition)
        if self.pass_at is None or {kind_of(gold.scale), kind_of(condition.scale)} != {"graded"}:
            return gold
        lower = self.is_lower_better(study, condition.criterion)
        return on_the_winning_side(gold, condition.scale, self.pass_at, lower)


def as_graded(scores: Floats, recipe: Recipe, scale: Scale) -> Floats:
    """What a pass mark cuts. A converted or expected score counts as its nearest level."""
    if scale.continuous or (recipe.as_given and recipe.members[0].source.levels == scale):
        return scores
    return np.where(np.isnan(scores), np.nan, scale.levels[scale.bin(np.nan_to_num(scores))])


def _as_run(condition: Condition, side: OutOfFold, pass_at: str | None) -> pd.DataFrame:
    scores = side.decisions
    values = converted(scores.means, scores.scale, condition.scale)
    values = values if pass_at is None else as_graded(values, side.final, condition.scale)
    run = pd.DataFrame({"item": side.answers.ids, "score": values})
    return run.assign(condition=condition.id, run="1")
