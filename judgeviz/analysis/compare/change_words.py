"""The words for what changed in a judge, which both kinds of comparison use."""

from collections.abc import Iterator
from dataclasses import dataclass

from judgeviz.analysis.compare.change import JudgeChange, Obstacle
from judgeviz.analysis.compare.change_tests import Aspect, ChangeTest, Strength
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import capital, counted, percent
from judgeviz.stats.enough import ENOUGH_ITEMS, FIRST_LABELS
from judgeviz.stats.resampling import Estimate
from judgeviz.study.kinds import kind_of
from judgeviz.study.labels import distance_unit
from judgeviz.study.scale import Scale

ITEMS_TO_JUDGE_AGAIN = 100
_LABEL = f"label {FIRST_LABELS} random items among the old and as many among the new"
_JUDGE_AGAIN = f"have the judge score {ITEMS_TO_JUDGE_AGAIN} of the old responses again"
_STEPS = {
    Obstacle.FEW_ITEMS: f"A test needs at least {ENOUGH_ITEMS} scored items on each side.",
    Obstacle.OTHER_SCALES: "The two sides give answers that cannot be set side by side.",
    Obstacle.NO_LABELS: (f"To find out, {_LABEL}, or {_JUDGE_AGAIN}."),
    Obstacle.PICKED_LABELS: (
        "The labelled items are not a random sample, so they cannot settle it. To find out, "
        f"{_LABEL}, or {_JUDGE_AGAIN}."
    ),
    Obstacle.UNRELATED_SCORES: (
        "The new scores hardly follow the old ones, so the judge has either changed or is "
        "unreliable. Some labels, or a second run on each side, would tell which."
    ),
}


@dataclass(frozen=True)
class ChangeWords:
    """Phrases for the tests of one `change`. Each reads after both "it" and "it has".

    `people` is what the raters are called. A change over time is measured `by_decision`, where
    the metrics first average each item's runs.
    """

    change: JudgeChange
    people: str
    lower_is_better: bool
    by_decision: bool = False

    def title(self, aspect: Aspect) -> str:
        level = level_title(self.change.scale, self.change.tests[aspect].label, self.by_decision)
        return {
            Aspect.SHIFT: level,
            Aspect.LENIENCY: f"{level} at equal quality",
            Aspect.AGREEMENT: f"Agreement with {self.people}",
            Aspect.ERROR: error_title(self.change.scale, self.people, self.by_decision),
            Aspect.UNSCORED: "Answers left unscored",
            Aspect.SPREAD: "Spread of the scores",
            Aspect.DECISIONS: "Changes beyond its noise",
        }[aspect]

    def figure(self, aspect: Aspect) -> str:
        """The change in its own units, with its interval."""
        change, scale = self.change.tests[aspect].change, self.change.scale
        if aspect is Aspect.AGREEMENT and not self.change.metric.percent:
            return _signed(change, "{:+z.2f}")
        in_units = aspect in (Aspect.SHIFT, Aspect.LENIENCY, Aspect.ERROR, Aspect.SPREAD)
        if in_units and kind_of(scale) == "graded":
            return _signed(change.scaled(scale.width), "{:+z.2f}", f" {distance_unit(scale)}")
        return _signed(change.scaled(100), "{:+z.0f}", " points")

    def phrase(self, aspect: Aspect) -> str:
        test, scale = self.change.tests[aspect], self.change.scale
        rose, size = test.change.value > 0, abs(test.change.value)
        match aspect:
            case Aspect.SHIFT | Aspect.LENIENCY:
                return how_it_moved(test, scale)
            case Aspect.AGREEMENT:
                return f"agreed {'more' if rose else 'less'} with {self.people}"
            case Aspect.ERROR:
                return f"scored {'further from' if rose else 'closer to'} {self.people}"
            case Aspect.UNSCORED:
                return f"left {'more' if rose else 'fewer'} answers without a score"
            case Aspect.SPREAD:
                return f"spread its scores {'more' if rose else 'less'} widely"
            case Aspect.DECISIONS:
                return f"changed {percent(size)} more of its decisions than a second run would"

    def sentence(self, aspect: Aspect, subject: str = "It") -> str:
        """The phrase, and the figures behind it."""
        test, scale, metric = self.change.tests[aspect], self.change.scale, self.change.metric
        said = f"{subject} {self.phrase(aspect)}"
        match aspect:
            case Aspect.SHIFT:
                return f"{said}{self._meaning(test)}."
            case Aspect.LENIENCY:
                where = "on responses of" if kind_of(scale) == "graded" else "at"
                return f"{said} {where} equal quality{self._meaning(test)}."
            case Aspect.AGREEMENT:
                old, new = self._agreements(test)
                return f"{said}: {metric.in_a_sentence} went from {old} to {new}."
            case Aspect.ERROR:
                figures = f"{test.old * scale.width:.2f} to {test.new * scale.width:.2f}"
                miss = "the average miss of one run" if self.by_decision else "its average miss"
                return f"{said}: {miss} went from {figures} {distance_unit(scale)}."
            case Aspect.UNSCORED:
                now = f"{percent(test.new)} of an item's answers on average"
                return f"{said}: {now}, against {percent(test.old)} before."
        return f"{said}."

    def evidence(self) -> Iterator[str]:
        """What the outcome rests on."""
        change = self.change
        if change.drifted:
            yield from map(self.sentence, change.with_strength(Strength.CLEAR))
        elif possible := change.with_strength(Strength.POSSIBLE):
            yield from (self.sentence(aspect, "It may have") for aspect in possible)
        else:
            yield from self.bounds()
        if change.tested and Aspect.AGREEMENT not in change.tests:
            why = (
                f"That needs {ENOUGH_ITEMS} labelled items whose labels and scores vary."
                if change.random_gold
                else "The labelled items are not a random sample."
            )
            yield f"Whether it agrees more or less with {self.people} was not tested. {why}"
        if change.obstacle:
            yield self.step()

    def bounds(self) -> Iterator[str]:
        """How large a change the intervals still allow."""
        change, metric = self.change, self.change.metric
        if level := change.level:
            reach = _amount(max(abs(level.change.low), abs(level.change.high)), change.scale)
            where = "" if change.same_responses else " on responses of equal quality"
            title = level_title(change.scale, level.label)
            yield f"Its {title[0].lower()}{title[1:]}{where} moved by at most {reach}."
        if agreement := change.tests.get(Aspect.AGREEMENT):
            old, new = self._agreements(agreement)
            yield (
                f"Its agreement with {self.people} did not clearly change: {metric.in_a_sentence} "
                f"was {old} and is {new}."
            )

    def _agreements(self, test: ChangeTest) -> list[str]:
        return [self.change.metric.text(Estimate(one)) for one in (test.old, test.new)]

    def step(self) -> str:
        """What would let it be told."""
        if self.change.obstacle in _STEPS:
            return _STEPS[self.change.obstacle]
        if self.change.same_responses:
            return "Scoring and labelling more of the same responses would settle it."
        return f"To settle it, label more random items, or {_JUDGE_AGAIN}."

    def responses(self) -> str:
        """Whether the responses are better or worse ones, as far as gold can say."""
        gold, scale, scores = self.change.gold, self.change.gold_scale, self.change.scores
        if gold is None or scale is None:
            if scores and scores.clear and not self.change.same_responses:
                moved = how_it_moved(scores, self.change.scale)
                return f"The judge {moved}, and the cause is unknown."
            return ""
        if gold.strength is Strength.NONE:
            return f"{capital(self.people)} rated the old and the new responses about alike."
        became = "changed"
        if kind_of(scale) in ("graded", "pass/fail"):
            became = "got better" if self._is_kinder(gold, scale) else "got worse"
        hedge = "" if gold.clear else "seem to have "
        return f"The responses {hedge}{became}: {self.people} {how_it_moved(gold, scale)}."

    def _meaning(self, test: ChangeTest) -> str:
        if kind_of(self.change.scale) != "graded":
            return ""
        return (
            ", which is more lenient"
            if self._is_kinder(test, self.change.scale)
            else ", which is harsher"
        )

    def _is_kinder(self, test: ChangeTest, scale: Scale) -> bool:
        return (test.change.value > 0) != (self.lower_is_better and kind_of(scale) == "graded")


def level_title(scale: Scale, label: str = "", by_decision: bool = False) -> str:
    """What the mean of the scores is called on this scale."""
    return {
        "graded": "Mean of all scores" if by_decision else METRICS["mean"].title,
        "pass/fail": "Share of responses passed",
        "pairwise": "Preference for response b",
        "nominal": f'Share of "{label}"',
    }[kind_of(scale)]


def error_title(scale: Scale, people: str, by_decision: bool = False) -> str:
    if kind_of(scale) != "graded":
        return f"Verdicts that differ from {people}"
    return f"Distance {'of one run ' if by_decision else ''}from {people}"


def how_it_moved(test: ChangeTest, scale: Scale) -> str:
    """How a judge's or people's mean moved: "scored 0.6 levels higher"."""
    size, rose = abs(test.change.value), test.change.value > 0
    more = f"{size * 100:.0f} {'more' if rose else 'fewer'}"
    return {
        "graded": f"scored {_amount(size, scale)} {'higher' if rose else 'lower'}",
        "pass/fail": f"passed {more} in every 100 responses",
        "pairwise": f"preferred response b on {more} in every 100 pairs",
        "nominal": f'answered "{test.label}" on {more} in every 100 items',
    }[kind_of(scale)]


def _amount(share: float, scale: Scale) -> str:
    if kind_of(scale) != "graded":
        return counted(round(share * 100), "percentage point")
    size = share * scale.width
    return f"{size:.{1 if size >= 0.25 and scale.width > 1 else 2}f} {distance_unit(scale)}"


def _signed(change: Estimate, form: str, unit: str = "") -> str:
    value, low, high = (form.format(end) for end in (change.value, change.low, change.high))
    return f"{value}{unit} ({low} to {high})"
