"""Every table of the Ranges, Reliability and Noise pages, for a notebook as for a page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec

import numpy as np
import pandas as pd

from judgeviz.analysis.audit import ConditionAudit, audit_condition, unreliable
from judgeviz.analysis.diagnose import (
    agreement,
    alignment,
    guides,
    noise,
    order,
    ranges,
    runs,
)
from judgeviz.analysis.diagnose.correction import correct, correction_rows
from judgeviz.analysis.findings import THRESHOLDS, Thresholds
from judgeviz.analysis.tables import Row, as_html, tidy
from judgeviz.results import per_study
from judgeviz.stats.resampling import Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import CONTROL, experiment_of, pair_order, unprobed
from judgeviz.study.slices import slices_by
from judgeviz.study.study import Study

P = ParamSpec("P")
TABLES: dict[str, str] = {}


def diagnose(study: Study, *, seed: int = 0, thresholds: Thresholds | None = None) -> "Diagnosis":
    """The five studies of judge bias.

    Each method of the result gives a DataFrame, which is empty where the study lacks the
    conditions that it needs.

    Parameters
    ----------
    study
        From `read_study` or `run`.
    seed
        Moves the intervals, and the draws that are simulated from stored probabilities.
    thresholds
        Where each finding begins.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> runs = pd.DataFrame({"score_1": [1, 2, 3, 4], "score_2": [1, 2, 3, 5]})
    >>> judgeviz.diagnose(judgeviz.read_study(runs)).self_agreement()["unanimous"].tolist()
    [0.75]
    """
    return Diagnosis(study, tuple(study.design.plain), seed, thresholds or THRESHOLDS)


def _table(
    rows: Callable[Concatenate["Diagnosis", P], Any],
) -> Callable[Concatenate["Diagnosis", P], pd.DataFrame]:
    """Rows as a table, which is kept with the study."""
    TABLES[rows.__name__] = " ".join(str(rows.__doc__).split())

    @wraps(rows)
    def table(self: "Diagnosis", /, *args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        settings = self.conditions, self.seed, self.thresholds
        return _tabulated(self.study, rows, settings, args, tuple(kwargs.items())).copy()

    return table


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """The tables of the Ranges, Reliability and Noise pages, on some of a study's conditions."""

    study: Study
    conditions: tuple[Condition, ...]
    seed: int = 0
    thresholds: Thresholds = THRESHOLDS

    def __repr__(self) -> str:
        return f"Diagnosis of {self.study.name}, with the tables {', '.join(TABLES)}."

    def _repr_html_(self) -> str:
        tables = pd.DataFrame(TABLES.items(), columns=["Method", "Gives"])
        return as_html([f"Diagnosis of {self.study.name}"], tables)

    def only(self, *conditions: Condition) -> "Diagnosis":
        return replace(self, conditions=conditions)

    @_table
    def positions(self) -> Iterator[Row]:
        """Where each judge places the items on each range."""
        for conditions in self._by_criterion():
            for alike in ranges.on_several_ranges(conditions).values():
                for c in alike:
                    found = self._audited(c)
                    figures = ranges.position_figures(self.study, c, alike, self._resampling)
                    shape = {
                        n: found.metrics[n] for n in ("top_share", "effective_levels", "kurtosis")
                    }
                    yield self._named(c) | figures | {"favourite": found.favourite} | shape

    @_table
    def numerals(self) -> Iterator[Row]:
        """Each level's share of the decisions, by position and by numeral."""
        for c in (c for c in self.conditions if c.scale.ordered):
            yield from (self._named(c) | row for row in ranges.numeral_rows(self.study, c))

    @_table
    def favourites(self) -> Iterator[Row]:
        """Each judge's taste for each numeral, over the ranges that offer it."""
        if len(numerals := self.numerals()):
            yield from ranges.favourite_numerals(self.study, numerals).to_dict("records")

    @_table
    def families(self) -> Iterator[Row]:
        """How alike two judges' tastes for numerals are, within and between families."""
        if len(favourites := self.favourites()):
            yield from ranges.family_likeness(favourites).to_dict("records")

    @_table
    def alignment(self, by: str | None = None) -> Iterator[Row]:
        """Each instruction-tuned model less its base twin, on all items or `by` slice."""
        parts = slices_by(self.study, by, whole="all items")
        pairs = alignment.twin_conditions(self.study, self.conditions)
        for pair in (pair for pair in pairs if pair[1] in self.study.design.plain):
            for name, items in parts.items():
                if row := alignment.twin_differences(self.study, pair, items, self._resampling):
                    yield self._named(pair[1]) | {"base": pair[0].judge, "slice": name} | row

    @_table
    def gold_free(self) -> Iterator[Row]:
        """The ranking without gold, beside kurtosis and the agreement with gold that each has."""
        for conditions in self._by_criterion():
            audited = list(map(self._audited, conditions))
            barred, least = unreliable(audited), self.thresholds.too_few
            ranks = guides.rank_without_gold(self.study, audited, self.seed, least)
            for place, rank in enumerate(ranks, 1):
                metrics = self._audited(rank.condition).metrics
                yield (
                    self._named(rank.condition)
                    | {"place": place, "level_use": rank.estimate}
                    | {"unreliable": rank.condition.id in barred}
                    | {name: metrics[name] for name in ("self_alpha", "kurtosis", "spearman")}
                )

    @_table
    def guides(self) -> Iterator[Row]:
        """How well each gold-free guide foretells Spearman with gold, over the conditions."""
        for conditions in self._by_criterion():
            rows = guides.guide_rows(
                self.study, list(map(self._audited, conditions)), self._resampling
            )
            yield from ({"criterion": conditions[0].criterion} | row for row in rows)

    @_table
    def sweep(self) -> Iterator[Row]:
        """Decision and soft utilization against the number of levels."""
        for c in ranges.swept(self.study, self.conditions):
            yield self._named(c) | ranges.sweep_figures(self.study, c, self._resampling)

    @_table
    def orders(self) -> Iterator[Row]:
        """For each option order: the favourite slot, accuracy and the middle level's shares."""
        for asked, named in self._orders():
            taste = order.slot_shares(asked, self._resampling)[1]
            figures = order.order_figures(self.study, asked, self._resampling)
            yield named | {"favourite_slot": taste.slot, "slot_excess": taste.excess} | figures

    @_table
    def slots(self) -> Iterator[Row]:
        """For each option order: the share of decisions that each slot and each level takes."""
        for asked, named in self._orders():
            scale, shares = asked.scores.scale, order.slot_shares(asked, self._resampling)[0]
            levels = np.bincount(scale.bin(asked.scores.value), minlength=scale.size)
            for at, (slot, share) in enumerate(zip(asked.slot_names, shares, strict=True)):
                level = {"level": scale.names[at], "level_share": levels[at] / levels.sum()}
                yield named | {"slot": slot, "slot_share": share} | level

    @_table
    def self_agreement(self) -> Iterator[Row]:
        """Alpha among runs at each level of measurement, and raw beside chance agreement."""
        for c in self.conditions:
            if (scores := self.study.scores(c)).counts.max(initial=0) > 1:
                row: Row = agreement.coder_agreement(scores, self._resampling)
                reliable = self.thresholds.unreliable
                needed = runs.runs_to_be_reliable(row["interval"].value, reliable)
                yield self._named(c) | row | {"runs_to_be_reliable": needed}

    @_table
    def people(self) -> Iterator[Row]:
        """The same among gold's raters."""
        for criterion in (conditions[0].criterion for conditions in self._by_criterion()):
            if (gold := self.study.gold_for(criterion)) and gold.counts.max() > 1:
                yield {"criterion": criterion} | agreement.coder_agreement(gold, self._resampling)

    @_table
    def between(self, among: tuple[Condition, ...] | None = None) -> Iterator[Row]:
        """Alpha of people with people, and of each judge with itself, people and other judges."""
        for c in self.conditions:
            metrics, scores = self._audited(c).metrics, self.study.scores(c)
            kinds = {"human_alpha": "people with people", "gold_alpha": "with people"}
            for name, kind in (kinds | {"self_alpha": "with itself"}).items():
                if metrics[name].defined:
                    yield self._named(c) | {"between": kind, "other": None, "alpha": metrics[name]}
            alike = [o for o in among or self.study.design.plain if o.criterion == c.criterion]
            for other in agreement.peers(c, alike):
                alpha = agreement.alpha_between(scores, self.study.scores(other), self._resampling)
                yield self._named(c) | {"between": "with", "other": other.judge, "alpha": alpha}

    @_table
    def annotator_test(self, epsilon: float = 0.2) -> Iterator[Row]:
        """Whether each judge could stand in for a rater, given `epsilon` for being cheaper."""
        for c in self.conditions:
            if test := agreement.annotator_test(self.study, c, epsilon):
                yield self._named(c) | vars(test) | {"passes": test.passes}

    @_table
    def votes(self) -> Iterator[Row]:
        """Greedy against one run against a vote of k."""
        for c in self.conditions:
            rows = runs.vote_rows(self.study, c, self._resampling, self.seed)
            yield from (self._named(c) | row for row in rows)

    @_table
    def temperatures(self) -> Iterator[Row]:
        """Reliability and accuracy against temperature."""
        for c in self.conditions:
            rows = runs.temperature_rows(self.study, c, self._resampling, self.seed)
            yield from (self._named(c) | row for row in rows)

    @_table
    def pairs(self) -> Iterator[Row]:
        """The share of pairwise verdicts that flip when the order does."""
        for c in self.conditions:
            other = order.other_order(c, self.study.conditions)
            if other and (other not in self.conditions or pair_order(c) == "ab"):
                yield self._named(c) | order.pair_figures(self.study, [c, other], self._resampling)

    @_table
    def responses(self, lowers_quality: bool | None = None) -> Iterator[Row]:
        """Agreement with gold, and the mean score, at each step of each noise."""
        for c, found in self._responses(lowers_quality):
            for step, agrees, position in zip(
                found.steps, found.agreement, found.position, strict=True
            ):
                named = self._named(c) | {"noise": found.kind, "step": step}
                yield named | {"agreement": agrees, "position": position}

    @_table
    def slopes(self, lowers_quality: bool | None = None) -> Iterator[Row]:
        """The slope test of each noise, with its verdict."""
        for c, found in self._responses(lowers_quality):
            figures = {n: getattr(found, n) for n in ("items", "measure", "fall", "p_value")}
            verdict = found.verdict(self.thresholds.deaf_to_noise)
            yield self._named(c) | {"noise": found.kind} | figures | {"verdict": verdict}

    @_table
    def harmless(self) -> Iterator[Row]:
        """How far each harmless change moves the scores."""
        for c in self.conditions:
            found = noise.effects(
                self.study, c, self.study.design.probes(c, "noise"), self._resampling
            )
            yield from (self._named(c) | vars(effect) for effect in found)

    @_table
    def correction(self) -> Iterator[Row]:
        """Before and after subtracting the surface's part, on items that the fit did not see."""
        for c in self.conditions:
            probes, least = self.study.design.probes(c, "noise"), self.thresholds.too_few
            if found := correct(self.study, c, probes, least, self.seed):
                rows = correction_rows(self.study, c, found, self._resampling)
                yield from (self._named(c) | row for row in rows)

    @cached_property
    def _resampling(self) -> Resampling:
        return Resampling(self.study.groups, self.seed)

    def _audited(self, condition: Condition) -> ConditionAudit:
        return audit_condition(self.study, condition, self.seed, self.thresholds)

    def _named(self, condition: Condition) -> Row:
        return {
            "id": condition.id,
            "label": self.study.labels.within_criterion(condition),
            "judge": condition.judge,
            "criterion": condition.criterion,
            "scale": str(condition.scale),
        }

    def _by_criterion(self) -> list[list[Condition]]:
        criteria = dict.fromkeys(condition.criterion for condition in self.conditions)
        return [[c for c in self.conditions if c.criterion == name] for name in criteria]

    def _orders(self) -> Iterator[tuple[order.OrderedDecisions, Row]]:
        judges = {(condition.judge, condition.criterion) for condition in self.conditions}
        probes = [c for c in self.study.conditions if experiment_of(c) == "order"]
        for asked in order.by_design(
            self.study, [c for c in probes if (c.judge, c.criterion) in judges]
        ):
            c = asked.condition
            task = f"{c.settings[CONTROL]} (control)" if CONTROL in c.settings else str(c.scale)
            label = self.study.labels.across_scales(unprobed(c))
            yield asked, self._named(c) | {"label": label, "task": task, "design": asked.design}

    def _responses(self, lowers: bool | None) -> Iterator[tuple[Condition, noise.Response]]:
        least = self.thresholds.too_few
        for c in self.conditions:
            probes = self.study.design.probes(c, "noise")
            for found in noise.responses(self.study, c, probes, self._resampling, least, lowers):
                yield c, found


@per_study
def _tabulated(
    study: Study, rows: Callable[..., Any], settings: tuple[Any, ...], args: Any, keywords: Any
) -> pd.DataFrame:
    return tidy(rows(Diagnosis(study, *settings), *args, **dict(keywords)))
