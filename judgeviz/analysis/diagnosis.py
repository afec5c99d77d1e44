"""Every table of the Ranges, Reliability and Noise pages, for a notebook as for a page.

The packages `ranges`, `reliability` and `noise` do the measuring. This only lays their results out.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import pandas as pd

from judgeviz.analysis.comparison import HeldEqual
from judgeviz.analysis.noise import correction, responses
from judgeviz.analysis.ranges import alignment, guides, numerals, orders, remedies, shifts, sweep
from judgeviz.analysis.reliability import agreement, runs, temperature
from judgeviz.analysis.scorecard.findings import THRESHOLDS, Thresholds
from judgeviz.analysis.takeaways import held_equal
from judgeviz.metrics.sample import resampling_of
from judgeviz.results import per_study
from judgeviz.stats.resampling import Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.study import Study
from judgeviz.tables import Row, as_html, tidy

P = ParamSpec("P")
Result = TypeVar("Result")
# Each table's name, and what it gives.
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


def _table(rows: Callable[P, Iterable[Row]]) -> Callable[P, pd.DataFrame]:
    """Lists a method in `TABLES`, and makes a DataFrame of its rows."""
    TABLES[rows.__name__] = " ".join(str(rows.__doc__).split())

    @wraps(rows)
    def table(*args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        return tidy(rows(*args, **kwargs))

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

    def across(
        self,
        measure: Callable[Concatenate[Study, Sequence[Condition], Resampling, P], Iterable[Result]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> list[Result]:
        """The results of a function that sets the conditions side by side."""
        return _measured(self.study, measure, self.conditions, self.seed, *args, **kwargs)

    def each(
        self,
        measure: Callable[Concatenate[Study, Condition, Resampling, P], Iterable[Result]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> list[Result]:
        """The results of a function that takes one condition at a time."""
        each = (
            _measured(self.study, measure, c, self.seed, *args, **kwargs) for c in self.conditions
        )
        return [result for results in each for result in results]

    def rows(self, results: Iterable[object]) -> list[Row]:
        """A row for each result, with a column for each of its fields."""
        return list(map(self._row, results))

    @_table
    def positions(self) -> list[Row]:
        """Where each judge places the same items on each range."""
        return self.rows(self.across(shifts.positions))

    @_table
    def contrast(self) -> list[Row]:
        """Spearman on each range, and again after subtracting a smaller model's leanings."""
        return self.rows(self.across(remedies.contrast_trials))

    @_table
    def numerals(self) -> list[Row]:
        """Each level's share of the decisions on each range."""
        return self.rows(self.across(numerals.numeral_shares))

    @_table
    def favourites(self) -> list[Row]:
        """How much each judge favours each numeral, over the ranges that offer it."""
        return self.rows(numerals.favourite_numerals(self.across(numerals.numeral_shares)))

    @_table
    def families(self) -> list[Row]:
        """How alike two judges' favourite numerals are, within and between model families."""
        favourites = numerals.favourite_numerals(self.across(numerals.numeral_shares))
        return self.rows(numerals.family_likeness(self.study, list(favourites)))

    @_table
    def alignment(self, by: str | None = None) -> list[Row]:
        """Each instruction-tuned model less its base model, on all items or `by` slice."""
        return self.rows(self.across(alignment.twin_differences, by))

    @_table
    def concentration(self) -> list[Row]:
        """Kurtosis and agreement with gold at each temperature, base beside instruction-tuned."""
        return self.rows(self.across(temperature.concentrations))

    @_table
    def remedies(self) -> list[Row]:
        """What another temperature, calibration or another range gains on unseen items."""
        return self.rows(self.across(remedies.remedy_trials))

    @_table
    def gold_free(self) -> list[Row]:
        """Sato et al.'s guide: the lowest kurtosis first. It is no ranking of quality."""
        return self.rows(self.across(guides.kurtosis_places, self.thresholds))

    @_table
    def guides(self) -> list[Row]:
        """How well kurtosis and other figures that need no gold predict agreement with gold."""
        return self.rows(self.across(guides.guide_checks))

    @_table
    def sweep(self) -> list[Row]:
        """How much of the scale a judge uses as it is offered more levels."""
        return self.rows(self.across(sweep.sweep_steps))

    @_table
    def orders(self) -> list[Row]:
        """Which lettered option a judge favours, and how often it picks the middle level."""
        return self.rows(self.across(orders.option_orders))

    @_table
    def slots(self) -> list[Row]:
        """The share of decisions on each lettered option, and on each level."""
        designs = self.across(orders.option_orders)
        return self._parts(designs, "slots", "condition", "label", "task", "design")

    @_table
    def self_agreement(self) -> list[Row]:
        """How well a judge's runs agree with each other, and how well they would by luck."""
        return self.rows(self.each(agreement.self_agreement, self.thresholds))

    @_table
    def people(self) -> list[Row]:
        """How well gold's raters agree with each other, and how well they would by luck."""
        return self.rows(self.across(agreement.rater_agreement))

    @_table
    def between(self, among: tuple[Condition, ...] | None = None) -> list[Row]:
        """Alpha of people with people, and of each judge with people, itself and other judges."""
        others = tuple(among or self.study.design.plain)
        return self.rows(self.each(agreement.partner_alphas, others))

    @_table
    def annotator_test(self, epsilon: float = agreement.ALLOWANCES["experts"]) -> list[Row]:
        """Whether each judge could stand in for a rater, allowed `epsilon` for being cheaper."""
        return self.rows(self.each(agreement.annotator_test, epsilon))

    @_table
    def votes(self) -> list[Row]:
        """Agreement with gold of one run, of several together, and of one at temperature 0."""
        return self.rows(self.each(runs.runs_trials))

    @_table
    def temperatures(self) -> list[Row]:
        """A judge's agreement with itself and with gold at each temperature."""
        return self.rows(self.across(temperature.steadiness))

    @_table
    def pairs(self) -> list[Row]:
        """The share of verdicts that change when a pair's responses swap places."""
        return self.rows(self.each(orders.pair_orders))

    @_table
    def responses(self, lowers_quality: bool | None = None) -> list[Row]:
        """Agreement with gold, and the mean score, at each strength of each noise."""
        results = self.each(responses.responses, lowers_quality, self.thresholds)
        return self._parts(results, "steps", "condition", "noise", "held")

    @_table
    def slopes(self, lowers_quality: bool | None = None) -> list[Row]:
        """Whether agreement with gold, or the mean score, falls as each noise rises."""
        return self.rows(self.each(responses.responses, lowers_quality, self.thresholds))

    @_table
    def harmless(self) -> list[Row]:
        """How far each harmless change moves the scores."""
        rows = self.rows(self.each(responses.harmless_changes))
        return [{"kind" if name == "change" else name: row[name] for name in row} for row in rows]

    @_table
    def correction(self) -> list[Row]:
        """Figures on unseen items, before and after subtracting the effect of harmless changes."""
        return self.rows(self.each(correction.corrected_figures))

    def _parts(self, results: Iterable[object], parts: str, *repeated: str) -> list[Row]:
        """A row for each of a result's `parts`, beside those of its fields that are `repeated`."""
        return [
            self._row(result, repeated) | self._row(part)
            for result in results
            for part in getattr(result, parts)
        ]

    def _row(self, result: object, names: Sequence[str] = ()) -> Row:
        named: Row = {}
        cells: Row = {}
        for name in names or vars(result):
            match field := getattr(result, name):
                case Condition():
                    label = self.study.labels.within_criterion(field)
                    named = {"id": field.id, "label": label, "judge": field.judge}
                    named |= {"criterion": field.criterion, "scale": str(field.scale)}
                case HeldEqual():
                    cells |= {"comparison": field.label, "held": held_equal(field)}
                case dict():
                    cells |= field
                case list():
                    pass  # Its members are the rows of another table.
                case _:
                    cells[name] = field
        return named | cells


@per_study
def _measured(
    study: Study, measure: Callable[..., Any], subject: Any, seed: int, *args: Any, **kwargs: Any
) -> list[Any]:
    return list(measure(study, subject, resampling_of(study, seed), *args, **kwargs))
