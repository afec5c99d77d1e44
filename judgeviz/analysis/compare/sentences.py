"""The words for a comparison of old and new, for a judge over time, and for a revised prompt."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from judgeviz.analysis.compare.change import (
    Aspect,
    ChangeOutcome,
    ChangeTest,
    JudgeChange,
    Obstacle,
    Strength,
)
from judgeviz.analysis.compare.head_to_head import Difference, HeadToHead, Moves
from judgeviz.analysis.compare.timeline import Cause, DatedChange, TimeCheck
from judgeviz.arrays import Floats, Ints
from judgeviz.metrics.metric import Quantity
from judgeviz.numerals import counted, listed
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.grid import is_short
from judgeviz.study.kinds import kind_of
from judgeviz.study.ratings import Ratings
from judgeviz.study.same_items import is_numbered_by_row
from judgeviz.study.scale import Scale
from judgeviz.tables import estimate_in

LABELS_TO_ASK_FOR, ITEMS_TO_JUDGE_AGAIN = 50, 100

_HEADLINES = {
    ChangeOutcome.BETTER: "{new} is better than {old}.",
    ChangeOutcome.WORSE: "{new} is worse than {old}.",
    ChangeOutcome.CHANGED: "{new} judges differently from {old}.",
    ChangeOutcome.SAME: "{new} shows no clear change from {old}.",
    ChangeOutcome.UNKNOWN: "The data cannot tell whether {new} judges differently from {old}.",
}
_LABEL = f"label {LABELS_TO_ASK_FOR} random items among the old and as many among the new"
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

    `people` is what the raters are called.
    """

    change: JudgeChange
    people: str
    lower_is_better: bool

    def title(self, aspect: Aspect) -> str:
        level = level_title(self.change.scale, self.change.tests[aspect].label)
        return {
            Aspect.SHIFT: level,
            Aspect.LENIENCY: f"{level} at equal quality",
            Aspect.AGREEMENT: f"Agreement with {self.people}",
            Aspect.ERROR: error_title(self.change.scale, self.people),
            Aspect.UNSCORED: "Items left unscored",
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
            return _signed(change.scaled(scale.width), "{:+z.2f}", f" {_unit(scale)}")
        return _signed(change.scaled(100), "{:+z.0f}", " points")

    def phrase(self, aspect: Aspect) -> str:
        test, scale = self.change.tests[aspect], self.change.scale
        rose, size = test.change.value > 0, abs(test.change.value)
        match aspect:
            case Aspect.SHIFT | Aspect.LENIENCY:
                return _moved(test, scale)
            case Aspect.AGREEMENT:
                return f"agreed {'more' if rose else 'less'} with {self.people}"
            case Aspect.ERROR:
                return f"scored {'further from' if rose else 'closer to'} {self.people}"
            case Aspect.UNSCORED:
                return f"left {'more' if rose else 'fewer'} items without a score"
            case Aspect.SPREAD:
                return f"spread its scores {'more' if rose else 'less'} widely"
            case Aspect.DECISIONS:
                return f"changed {size:.0%} more of its decisions than a second run would"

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
                figures = f"{metric.number(test.old)} to {metric.number(test.new)}"
                return f"{said}: {metric.in_a_sentence} went from {figures}."
            case Aspect.ERROR:
                figures = f"{test.old * scale.width:.2f} to {test.new * scale.width:.2f}"
                return f"{said}: its average miss went from {figures} {_unit(scale)}."
            case Aspect.UNSCORED:
                return f"{said}: their share went from {test.old:.0%} to {test.new:.0%}."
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
            reach = _amount(max(-level.change.low, level.change.high), change.scale)
            where = "" if change.same_responses else " on responses of equal quality"
            title = level_title(change.scale, level.label)
            yield f"Its {title[0].lower()}{title[1:]}{where} moved by at most {reach}."
        if agreement := change.tests.get(Aspect.AGREEMENT):
            yield (
                f"Its agreement with {self.people} did not clearly change: {metric.in_a_sentence} "
                f"was {metric.number(agreement.old)} and is {metric.number(agreement.new)}."
            )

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
                return f"The judge {_moved(scores, self.change.scale)}, and the cause is unknown."
            return ""
        if gold.strength is Strength.NONE:
            return f"{_capital(self.people)} rated the old and the new responses about alike."
        became = "changed"
        if kind_of(scale) in ("graded", "pass/fail"):
            became = "got better" if self._is_kinder(gold, scale) else "got worse"
        hedge = "" if gold.clear else "seem to have "
        return f"The responses {hedge}{became}: {self.people} {_moved(gold, scale)}."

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


def level_title(scale: Scale, label: str = "") -> str:
    """What the mean of the scores is called on this scale."""
    return {
        "graded": "Mean score",
        "pass/fail": "Pass rate",
        "pairwise": "Preference for response b",
        "nominal": f'Share of "{label}"',
    }[kind_of(scale)]


def error_title(scale: Scale, people: str) -> str:
    graded = kind_of(scale) == "graded"
    return f"Distance from {people}" if graded else f"Verdicts that differ from {people}"


def words_for(compared: HeadToHead) -> ChangeWords:
    study, condition = compared.new.study, compared.new.condition
    people = (study if compared.new.gold else compared.old.study).raters_name
    return ChangeWords(compared.change, people, study.lower_is_better(condition.criterion))


def paragraphs(compared: HeadToHead) -> list[str]:
    """The outcome, its evidence, what became of the responses, and what was compared."""
    return [headline(compared), evidence(compared), responses(compared), basis(compared)]


def headline(compared: HeadToHead) -> str:
    old, new = compared.old.name, compared.new.name
    said = _HEADLINES[compared.change.outcome].format(old=old, new=new)
    # A judge's own name keeps its spelling at the start of a sentence.
    return said if new.startswith(compared.new.condition.judge) else _capital(said)


def evidence(compared: HeadToHead) -> str:
    said = []
    for side, sample in zip((compared.old, compared.new), compared.sides.samples, strict=True):
        if not len(sample.scores):
            said.append(f"There are no scores from {side.name}.")
        elif len(sample.scores) > 1 and sample.scores.constant:
            said.append(f"Every score from {side.name} is the same.")
    said = [*words_for(compared).evidence(), *said]
    if compared.fixed_and_broken:
        fixed, broken = map(len, compared.fixed_and_broken)
        said.append(f"It fixed {counted(fixed, 'item')} and broke {broken:,}.")
    return " ".join(said)


def responses(compared: HeadToHead) -> str:
    """Whether the two sides judged the same responses and, if not, how they differ."""
    words, match = words_for(compared), compared.match
    if compared.change.same_responses and not any(compared.left_out):
        if match.by_text:
            return "Both judged the same responses."
        return "The ids are the same, so both are taken to have judged the same responses."
    if compared.gold_shows_other_responses:
        said = (
            f"The ids are the same, but {words.people} rated {compared.gold_differs:,} of the "
            "items differently, so these are taken to be other responses."
        )
    elif match.rewritten:
        said = f"The same id holds another response on {counted(match.rewritten, 'item')}."
    elif compared.shared:
        said = f"The two sides have {counted(compared.shared, 'scored response')} in common."
    elif all(compared.scored):
        said = "The two sides have no response in common."
    else:
        said = ""
    return f"{said} {words.responses()}".strip()


def basis(compared: HeadToHead) -> str:
    """Which items, runs and gold the figures stand on."""
    return " ".join([*_items_and_runs(compared), *_gold_used(compared), *cautions(compared)])


def cautions(compared: HeadToHead) -> Iterator[str]:
    """What was read one way, and could have been read another."""
    old, new = compared.old, compared.new
    if cut := compared.match.cut_short:
        yield (
            f"On {counted(cut, 'item')}, one side's response is only the beginning of the "
            "other's, and they were not paired. If a spreadsheet cut the texts short, export "
            "them again or leave that column out."
        )
    numbered = is_numbered_by_row(old.study) or is_numbered_by_row(new.study)
    if numbered and not compared.match.by_text:
        yield "Row numbers are not ids. To pair the items, give both files a column of ids."
    if compared.change.same_responses:
        for column, count in compared.other_texts.items():
            yield f'The column "{column}" differs on {counted(count, "paired item")}.'
    if compared.joined_scale and not compared.joined_scale.labels:
        yield (
            f"The scales were read as {old.condition.scale} and {new.condition.scale}, so the "
            "scores are compared by value. If the range changed, state each file's scale."
        )


def items_note(compared: HeadToHead) -> str:
    """How many items a chart of the comparison stands on."""
    old, new = (sample.scores.covered.sum() for sample in compared.sides.samples)
    rated = [len(sample.matched.items) for sample in compared.sides.samples]
    if compared.change.same_responses:
        items, labels = counted(old, "common item"), rated[0]
    else:
        items, labels = f"{old:,} old and {new:,} new items", sum(rated)
    return f"{items}, {labels:,} of them labelled" if any(rated) else items


def differences_table(compared: HeadToHead) -> pd.DataFrame:
    """Each metric on both sides, as text. A figure on part of a side's scores is headed so."""
    part = ", as compared" if compared.on_a_part else ""
    return pd.DataFrame(
        [
            (
                row.metric.title,
                row.metric.text(row.old),
                row.metric.text(row.new),
                row.metric.with_interval(row.change),
                _reading(row, compared.differences_are_the_judges),
            )
            for row in compared.differences
        ],
        columns=["Metric", f"Old{part}", f"New{part}", "Change (95% interval)", "Reading"],
    )


def moves_table(compared: HeadToHead, moves: Moves, rows: slice = slice(None)) -> pd.DataFrame:
    """These rows of the items that moved, with their scores, gold and texts."""
    items, matched = moves.items[rows], moves.matched
    described = compared.new.study.items.iloc[items]
    columns = {
        "item": described.index,
        "Old": _cells(matched.gold, items),
        "New": _cells(matched.scores, items),
    }
    if kind_of(matched.scores.scale) == "graded":
        columns["Change, on the new scale"] = moves.by[rows].round(2)
    if gold := compared.sides.new.gold:
        columns["Gold"] = _cells(gold, items)
    described = described.dropna(axis=1, how="all").reset_index(drop=True)
    return pd.concat([pd.DataFrame(columns), described], axis=1)


def time_predicate(check: TimeCheck, condition: Condition | None = None) -> str:
    """What follows the judge's name: "has scored 0.6 levels higher since 24 February 2025".

    The name is that of its latest version, unless an earlier `condition` is given.
    """
    if condition and condition != (latest := check.versions[-1]):
        return (
            f"was replaced by {_names_apart(condition, latest)[1]}, which {time_predicate(check)}"
        )
    of_the_judge = [change for change in check.changes if change.cause is Cause.JUDGE]
    if check.drifts:
        change = check.drifts[-1]
        phrase = _time_words(check, change.measured).phrase(_main_aspect(change))
        start = period_name(check, change.period)
        return (
            f"has {phrase} since {start}"
            if change is of_the_judge[-1]
            else f"{phrase} from {start}"
        )
    if check.doubts:
        return f"may have changed {_when(check, check.doubts[-1])}"
    state = "has been steady" if check.steady else "has shown no clear change"
    if of_the_judge:
        return f"{state} since its accepted change {_when(check, of_the_judge[-1])}"
    return f"{state} since {period_name(check, 0)}"


def period_name(check: TimeCheck, period: int) -> str:
    """Its first day, or its batch."""
    if not check.dated:
        return f'the batch "{check.periods[period]}"'
    day = date.fromisoformat(check.periods[period])
    return f"{day.day} {day:%B %Y}"


def time_step(check: TimeCheck) -> str:
    """What to do about a change, or what would let one be ruled out. Empty for a steady judge."""
    if check.drifts:
        return "If the change was intended, accept it on the Compare page, under Over time."
    if check.doubts:
        return _time_words(check, check.doubts[-1].measured).step()
    if check.halves is None:
        return "Another period of scores would show whether it has been steady since."
    return (
        ""
        if check.steady
        else f"A change is not ruled out. {_time_words(check, check.halves).step()}"
    )


def time_story(check: TimeCheck) -> list[str]:
    """A sentence or two for each change, with its date and whose it was."""
    story = [" ".join(_dated(check, change)) for change in check.changes]
    if check.halves and not story:
        bounds = _time_words(check, check.halves).bounds()
        story = [" ".join(["No clear change was found at any date.", *bounds])]
    if len(names := list(dict.fromkeys(version.judge for version in check.versions))) > 1:
        story.append(f"{listed(names)} are followed as one judge, since each took over in turn.")
    return story


def periods_table(periods: pd.DataFrame, scale: Scale, check: TimeCheck) -> pd.DataFrame:
    """The figures of `by_period`, as text."""
    people, level = check.raters_name, level_title(scale)
    quantities = {
        "score": Quantity(f"{level}, by the judge", percent=kind_of(scale) != "graded"),
        "gold": Quantity(f"{level}, by {people}", percent=kind_of(scale) != "graded"),
        "error": Quantity(error_title(scale, people), percent=kind_of(scale) != "graded"),
    }
    table = periods[["period", "decisions", "labelled"]].rename(columns=str.capitalize)
    for name, quantity in quantities.items():
        if name in periods:
            table[quantity.title] = [
                quantity.with_interval(estimate_in(row, name), "") for _, row in periods.iterrows()
            ]
    return table


def _dated(check: TimeCheck, change: DatedChange) -> Iterator[str]:
    measured, when = change.measured, _when(check, change)
    words, gold = _time_words(check, measured), measured.gold
    if change.cause is Cause.JUDGE:
        if change.renamed:
            old, new = _names_apart(*change.renamed)
            when += f", when {new} replaced {old}"
        yield f"The judge changed {when}. {words.sentence(_main_aspect(change))}"
        if gold and gold.clear:
            yield words.responses()
    elif change.cause is Cause.RESPONSES and gold and gold.strength is not Strength.NONE:
        yield f"What was judged changed {when}. {words.responses()}"
    elif measured.scores:
        moved = _moved(measured.scores, measured.scale)
        if change.cause is Cause.RESPONSES:
            yield f"What was judged changed {when}, and so the judge {moved}."
        else:
            yield f"The scores moved {when}, for an unknown cause: the judge {moved}."
    if change.cause is Cause.RESPONSES and measured.drifted is None:
        yield "The data cannot rule out that the judge changed with them."
    if accepted := change.accepted:
        yield f"This change was accepted ({accepted.signature}). {accepted.note}".strip()


def _names_apart(old: Condition, new: Condition) -> tuple[str, str]:
    if old.judge != new.judge:
        return old.judge, new.judge
    return (
        f"the prompt {old.variant or 'with no name'}",
        f"the prompt {new.variant or 'with no name'}",
    )


def _time_words(check: TimeCheck, change: JudgeChange) -> ChangeWords:
    return ChangeWords(change, check.raters_name, check.lower_is_better)


def _main_aspect(change: DatedChange) -> Aspect:
    return next(iter(change.measured.with_strength(Strength.CLEAR)))


def _items_and_runs(compared: HeadToHead) -> Iterator[str]:
    yield f"The figures stand on {items_note(compared)}."
    old, new = compared.left_out
    if compared.change.same_responses and (old or new):
        yield f"They leave out {old:,} old and {new:,} new items that only one side scored."
    if compared.runs_were_cut:
        yield "Averaging more runs flatters a judge, so both sides count the same number of runs."
    if compared.on_a_part:
        yield "So the figures here can differ from each side's own on the Overview."


def _gold_used(compared: HeadToHead) -> Iterator[str]:
    if not compared.change.same_responses:
        return
    for side, other in ((compared.old, compared.new), (compared.new, compared.old)):
        if other.gold and not side.gold:
            yield f"There are no labels for {side.name}, so it is held to those of {other.name}."
    if compared.gold_differs:
        yield (
            f"The two sides' labels differ on {counted(compared.gold_differs, 'item')}, and those "
            "labels are left out."
        )


def _reading(row: Difference, is_the_judges: bool) -> str:
    if not row.change.has_interval:
        return "cannot be compared"
    if not row.change.sign:
        return "no clear difference"
    if row.metric.better and is_the_judges:
        return "new is better" if row.change.sign == row.metric.better else "new is worse"
    way = "new is higher" if row.change.sign > 0 else "new is lower"
    return way if is_the_judges else f"{way}, on other responses"


def _moved(test: ChangeTest, scale: Scale) -> str:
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
        return f"{share * 100:.0f} percentage points"
    size = share * scale.width
    return f"{size:.{1 if size >= 0.25 and scale.width > 1 else 2}f} {_unit(scale)}"


def _unit(scale: Scale) -> str:
    return "levels" if is_short(scale) and scale.step == 1 else "points"


def _signed(change: Estimate, form: str, unit: str = "") -> str:
    value, low, high = (form.format(end) for end in (change.value, change.low, change.high))
    return f"{value}{unit} ({low} to {high})"


def _when(check: TimeCheck, change: DatedChange) -> str:
    return f"{'on' if check.dated else 'with'} {period_name(check, change.period)}"


def _capital(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def _cells(ratings: Ratings, items: Ints) -> list[str]:
    """Each item's mean grade, or all of its verdicts."""
    if kind_of(ratings.scale) == "graded":
        return _names(ratings.scale, ratings.means[items])
    shown = ratings.keep(np.isin(ratings.item, items))
    verdicts = pd.Series(_names(ratings.scale, shown.value), dtype="str").groupby(shown.item)
    return verdicts.agg(", ".join).reindex(items).fillna("").tolist()


def _names(scale: Scale, values: Floats) -> list[str]:
    return ["" if np.isnan(value) else scale.name_of(round(value, 2)) for value in values]
