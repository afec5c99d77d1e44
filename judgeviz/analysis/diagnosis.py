"""Every table of the Ranges, Reliability and Noise pages, for a notebook as for a page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec

import numpy as np
import pandas as pd

from judgeviz.analysis.audit import ConditionAudit, audit_condition, rank_without_gold
from judgeviz.analysis.comparison import Comparison
from judgeviz.analysis.noise import responses as noise
from judgeviz.analysis.noise.correction import correct, correction_rows
from judgeviz.analysis.ranges import alignment, guides, numerals, remedies, sweep
from judgeviz.analysis.ranges import orders as order
from judgeviz.analysis.ranges import shifts as ranges
from judgeviz.analysis.reliability import agreement, runs
from judgeviz.analysis.scorecard.favourites import favourite
from judgeviz.analysis.scorecard.findings import THRESHOLDS, Thresholds
from judgeviz.metrics.metric import mean_estimate
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS
from judgeviz.results import per_study
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import CONTROL, experiment_of, grouped, unprobed
from judgeviz.study.families import family_of, twin_of
from judgeviz.study.slices import slices_by
from judgeviz.study.study import Study
from judgeviz.tables import Row, as_html, tidy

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

    def on_every_range(self, condition: Condition) -> "Diagnosis":
        alike = self.study.design.alike(condition, "scale")
        return self.only(*(other for other in alike if other in self.conditions))

    @_table
    def positions(self) -> Iterator[Row]:
        """Where each judge places the items on each range."""
        for compared in ranges.across_ranges(self.study, self.conditions):
            for c, scores in compared.scores.items():
                items, gold = compared.items, usable_gold(self.study, c)
                moved = ranges.largest_shift(c, [compared], self._resampling)
                rated = (
                    gold.scale.position(gold.means[items & gold.covered]) if gold else np.empty(0)
                )
                sample = Sample(scores, None, self._resampling)
                yield (
                    self._named(c, compared)
                    | {
                        "position": mean_estimate(
                            items, c.scale.position(scores.means[items]), self._resampling
                        ),
                        "gold_position": np.mean(rated) if len(rated) else np.nan,
                        "shift": moved.shift if moved else Estimate(),
                        "shift_from": str(moved.other.scale) if moved else None,
                        "favourite": favourite(scores),
                    }
                    | {
                        n: METRICS[n].estimate(sample)
                        for n in ("top_share", "effective_levels", "kurtosis")
                    }
                )

    @_table
    def contrast(self) -> Iterator[Row]:
        """Spearman by range, greedy beside contrastive with the strength chosen out of fold."""
        for compared in ranges.across_ranges(self.study, self.conditions):
            for c, row in remedies.contrast_rows(self.study, compared, self._resampling):
                yield self._named(c, compared) | row

    @_table
    def numerals(self) -> Iterator[Row]:
        """Each level's share of the decisions, by position and by numeral."""
        for compared in ranges.across_ranges(self.study, self.conditions):
            for c, scores in compared.scores.items():
                named = self._named(c, compared) | {"family": family_of(self.study, c.judge)}
                rows = numerals.numeral_rows(c, scores, self.study.gold_for(c.criterion))
                yield from (named | row for row in rows)

    @_table
    def favourites(self) -> Iterator[Row]:
        """Each judge's taste for each numeral, over the ranges that offer it."""
        if len(shares := self.numerals()):
            yield from numerals.favourite_numerals(shares).to_dict("records")

    @_table
    def families(self) -> Iterator[Row]:
        """How alike two judges' tastes for numerals are, within and between families."""
        if len(favourites := self.favourites()):
            yield from numerals.family_likeness(favourites).to_dict("records")

    @_table
    def alignment(self, by: str | None = None) -> Iterator[Row]:
        """Each instruction-tuned model less its base twin, on all items or `by` slice."""
        parts = slices_by(self.study, by, whole="all items")
        for pair in alignment.twin_comparisons(self.study, self.conditions):
            base, tuned = pair.scores
            for name, items in parts.items():
                if row := alignment.twin_differences(self.study, pair.on(items), self._resampling):
                    yield self._named(tuned) | {"base": base.judge, "slice": name} | row

    @_table
    def concentration(self) -> Iterator[Row]:
        """Kurtosis and the accuracy of the runs' mean against temperature, base beside instruct."""
        for judged in dict.fromkeys(map(self._with_twin, self._apart_from_temperature())):
            for compared in runs.across_temperatures(self.study, judged, self.seed):
                figures = "kurtosis", "all_runs"
                for c, row in runs.temperature_rows(
                    self.study, compared, self._resampling, *figures
                ):
                    yield self._named(c, compared) | row

    @_table
    def remedies(self) -> Iterator[Row]:
        """Temperature, calibration and range side by side on unseen items, base beside instruct."""
        for judged in dict.fromkeys(map(self._with_twin, self.conditions)):
            yield from (
                self._named(c) | row
                for c, row in remedies.remedy_rows(self.study, judged, self.seed)
            )

    @_table
    def gold_free(self) -> Iterator[Row]:
        """The ranking without gold, beside kurtosis and the agreement with gold that each has."""
        for conditions in self._by_criterion():
            audited = list(map(self._audited, conditions))
            ranking = rank_without_gold(self.study, audited, self.seed, self.thresholds)
            for place, rank in enumerate(ranking.ranks, 1):
                metrics, line = self._audited(rank.condition).metrics, self.thresholds.unreliable
                alpha = metrics["self_alpha"]
                doubt = (
                    "no" if alpha.low >= line else "possibly" if alpha.defined else "not checked"
                )
                yield (
                    self._named(rank.condition)
                    | {"place": place, "level_use": rank.estimate}
                    | {"unreliable": "yes" if alpha.high < line else doubt}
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
        for compared in sweep.sweeps(self.study, self.conditions):
            for c, scores in compared.scores.items():
                yield self._named(c, compared) | sweep.sweep_figures(
                    self.study, c, scores, self.seed
                )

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
            if agreement.has_runs(self.study, c):
                row: Row = agreement.coder_agreement(self.study.scores(c), self._resampling)
                reliable = self.thresholds.unreliable
                needed = runs.runs_to_be_reliable(row["interval"].value, reliable)
                yield self._named(c) | row | {"runs_to_be_reliable": needed}

    @_table
    def people(self) -> Iterator[Row]:
        """The same among gold's raters."""
        for criterion in (conditions[0].criterion for conditions in self._by_criterion()):
            if (gold := self.study.gold_for(criterion)) and gold.raters.counts.max(initial=0) > 1:
                yield {"criterion": criterion} | agreement.coder_agreement(
                    gold.raters, self._resampling
                )

    @_table
    def between(self, among: tuple[Condition, ...] | None = None) -> Iterator[Row]:
        """Alpha of people with people, and of each judge with itself, people and other judges."""
        study = self.study
        kinds = {
            "human_alpha": "people with people",
            "gold_alpha": "with people",
            "self_alpha": "with itself",
        }
        for c in self.conditions:
            sample, named = Sample.of(study, c, self.seed), self._named(c)
            for name, kind in kinds.items():
                applies = name != "self_alpha" or agreement.has_runs(study, c)
                if applies and (alpha := METRICS[name].estimate(sample)).defined:
                    yield named | {"between": kind, "other": None, "alpha": alpha}
            rivals = [o for o in among or study.design.plain if o.criterion == c.criterion]
            others, alike = (
                agreement.peers(c, rivals),
                {o.id for o in study.design.alike(c, "judge")},
            )
            alphas = agreement.alphas_between(
                sample.scores, list(map(study.scores, others)), self._resampling
            )
            for other, alpha in zip(others, alphas, strict=True):
                name = other.judge if other.id in alike else study.labels.within_criterion(other)
                yield named | {"between": "with", "other": name, "alpha": alpha}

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
        figures = "self_alpha", "one_run", "all_runs"
        for condition in self._apart_from_temperature():
            for compared in runs.across_temperatures(self.study, [condition], self.seed):
                for c, row in runs.temperature_rows(
                    self.study, compared, self._resampling, *figures
                ):
                    yield self._named(c, compared) | {"label": compared.label} | row

    @_table
    def pairs(self) -> Iterator[Row]:
        """The share of pairwise verdicts that flip when the order does."""
        for c, *_ in grouped(self.conditions, "order").values():
            if pair := order.both_orders(self.study, c):
                figures = order.pair_figures(pair, self._resampling)
                yield self._named(c) | {"label": pair.label} | figures

    @_table
    def responses(self, lowers_quality: bool | None = None) -> Iterator[Row]:
        """Agreement with gold, and the mean score, at each step of each noise."""
        for c, found in self._responses(lowers_quality):
            for step, agrees, position in zip(
                found.steps, found.agreement, found.position, strict=True
            ):
                named = self._named(c) | {"noise": found.noise, "step": step, "held": found.held}
                yield named | {"agreement": agrees, "position": position}

    @_table
    def slopes(self, lowers_quality: bool | None = None) -> Iterator[Row]:
        """The slope test of each noise, with its verdict."""
        for c, found in self._responses(lowers_quality):
            figures = {
                n: getattr(found, n) for n in ("items", "measure", "fall", "p_value", "held")
            }
            verdict = found.verdict(self.thresholds.deaf_to_noise)
            yield self._named(c) | {"noise": found.noise} | figures | {"verdict": verdict}

    @_table
    def harmless(self) -> Iterator[Row]:
        """How far each harmless change moves the scores."""
        for c in self.conditions:
            found = noise.harmless_changes(self.study, c, self._resampling)
            yield from (self._named(c) | vars(effect) | {"kind": effect.change} for effect in found)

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

    def _apart_from_temperature(self) -> list[Condition]:
        return [alike[0] for alike in grouped(self.conditions, "temperature").values()]

    def _with_twin(self, condition: Condition) -> tuple[Condition, ...]:
        return twin_of(self.study, condition) or (condition,)

    def _named(self, condition: Condition, within: Comparison | None = None) -> Row:
        compared = {"comparison": within.label, "held": within.held()} if within else {}
        return {
            "id": condition.id,
            "label": self.study.labels.within_criterion(condition),
            "judge": condition.judge,
            "criterion": condition.criterion,
            "scale": str(condition.scale),
        } | compared

    def _by_criterion(self) -> list[list[Condition]]:
        criteria = dict.fromkeys(condition.criterion for condition in self.conditions)
        return [[c for c in self.conditions if c.criterion == name] for name in criteria]

    def _orders(self) -> Iterator[tuple[order.OrderedDecisions, Row]]:
        prompts = {(c.judge, c.criterion, c.variant) for c in self.conditions}
        probes = [c for c in self.study.conditions if experiment_of(c) == "order"]
        for asked in order.by_design(
            self.study, [c for c in probes if (c.judge, c.criterion, c.variant) in prompts]
        ):
            c = asked.condition
            task = f"{c.settings[CONTROL]} (control)" if CONTROL in c.settings else str(c.scale)
            label = self.study.labels.across(unprobed(c), "scale")
            yield asked, self._named(c) | {"label": label, "task": task, "design": asked.design}

    def _responses(self, lowers: bool | None) -> Iterator[tuple[Condition, noise.Response]]:
        for c in self.conditions:
            least = self.thresholds.deaf_to_noise
            for found in noise.responses(self.study, c, self._resampling, lowers, least):
                yield c, found


@per_study
def _tabulated(
    study: Study, rows: Callable[..., Any], settings: tuple[Any, ...], args: Any, keywords: Any
) -> pd.DataFrame:
    return tidy(rows(Diagnosis(study, *settings), *args, **dict(keywords)))
