"""Each condition's scale and gold's: as declared, or inferred from the scores, or asked for."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest import names
from judgeviz.ingest.entries import place
from judgeviz.ingest.questions import Choice, UnsureError, quoted
from judgeviz.ingest.scores import RawScores
from judgeviz.numerals import MISSING
from judgeviz.study import customary
from judgeviz.study.mapping import Mapping as ColumnMapping
from judgeviz.study.numeric_scales import (
    infer_scales,
    left_by_a_stray,
    scale_of,
    scale_without_strays,
)
from judgeviz.study.scale import Scale, numeral
from judgeviz.study.study import ANY_CRITERION

# A judge and a criterion, which is "" if there is none.
Named = tuple[str, str]
# Scales that a study has already, each with its criterion.
Beside = Sequence[tuple[str, Scale]]

_MOST_LABELS, _HIGHEST_GRADE, _HIGHEST_IN_TEXT = 30, 10, 100
_MOST_OFF_THE_SCALE = 0.02


class UnorderedLabelsError(UnsureError):
    """The scores are words, and only the user knows their order. `declaring` gives the options
    that set a scale for them."""

    def __init__(
        self, question: str, words: list[str], declaring: Callable[[str], dict[str, Any]]
    ) -> None:
        likely = customary.likely_order(words)
        order = likely or words
        said = f"From lowest to highest they are {', '.join(order)}"
        said = said if likely else f"{said} (if not, rearrange them)"
        choices = [
            Choice(said, declaring(",".join(order))),
            Choice("They have no order", {"nominal": True}),
        ]
        if "gold_scale" in choices[0].options:
            choices.append(
                Choice.mapping("They are the task's right answers, and no ratings", gold=[])
            )
        super().__init__(question, choices)
        self.labels, self.declaring, self.has_likely_order = order, declaring, bool(likely)


def declared_scale(entry: pd.Series, default: Scale | None, mapping: ColumnMapping) -> Scale | None:
    if not entry["scale"]:
        return default
    try:
        return mapping.parsed(entry["scale"])
    except InputError as why:
        raise InputError(f"{entry['file']}, row {entry['row']}, scale column: {why}") from why


def settle_scales(
    declared: Mapping[RawScores, Scale | None],
    nominal: bool,
    beside: Beside,
    reversed_gold: Collection[Scale] = (),
) -> dict[RawScores, Scale]:
    """Each criterion is settled apart, unless one gold serves them all. No judge is put on a scale
    of `reversed_gold`."""
    shared = any(s.gold and s.first["criterion"] == ANY_CRITERION for s in declared)
    criteria: dict[str, list[RawScores]] = {}
    for series in declared:
        criteria.setdefault("" if shared else series.first["criterion"], []).append(series)
    settler, scales = _Settler(declared, nominal, beside, reversed_gold), dict[RawScores, Scale]()
    for criterion, among in criteria.items():
        known = [scale for name, scale in beside if shared or name in (criterion, ANY_CRITERION)]
        scales |= settler.of_criterion(among, known)
    usual = [*scales.values(), *(scale for _, scale in beside)]
    for series in (series for series in declared if series not in scales):
        if not usual:
            hint = "give an answer pattern" if series.from_answers else "give the scale"
            raise InputError(
                f"{place(series.first)}: no cell of this column holds a score. Map another "
                f"column, or {hint}."
            )
        scales[series] = usual[0]
    return scales


@dataclass(frozen=True)
class _Settler:
    declared: Mapping[RawScores, Scale | None]
    nominal: bool
    beside: Beside
    reversed_gold: Collection[Scale]

    def of_criterion(self, among: list[RawScores], beside: list[Scale]) -> dict[RawScores, Scale]:
        scales = {series: scale for series in among if (scale := self.declared[series])}
        known = list(dict.fromkeys([*scales.values(), *beside]))
        for series in (series for series in among if series not in scales):
            its = (scale for scale in known if series.gold or scale not in self.reversed_gold)
            offered = next((scale for scale in its if _is_spelled_on(series, scale)), None)
            if offered and not (offered in beside and _has_more_labels(series, offered)):
                scales[series] = offered
        words = [series for series in among if series not in scales and series.labels]
        numeric = [s for s in among if s not in scales and not s.labels and len(s.numbers)]
        scales |= self._of_numbers(numeric, known)
        # Beside judges that gave numbers, one that gave only words failed; it has no other scale.
        if any(not series.gold for series in numeric):
            words = [s for s in words if s.gold or customary.customary_scale(s.labels)]
        scales |= self._of_words(words)
        usual = next((scales[s] for s in sorted(scales, key=lambda series: series.gold)), None)
        return {series: scales.get(series, usual) for series in among} if usual else {}

    def _of_numbers(self, among: list[RawScores], known: list[Scale]) -> dict[RawScores, Scale]:
        numbers = {series: series.numbers for series in among}
        picked = bool(among) and all(map(_names_a_winner, among))
        if numbers and (self.nominal or picked):
            distinct = np.unique(np.concatenate(list(numbers.values())))
            spelled = [numeral(value) for value in distinct]
            if self.nominal or (
                distinct.max() > 2 and distinct.max() < _MOST_LABELS and not (distinct % 1).any()
            ):
                return dict.fromkeys(among, _nominal_scale(spelled, known))
        numeric = [scale for scale in known if not scale.labels]
        scales = infer_scales(numbers, numeric, [series for series in among if series.gold])
        for scale in dict.fromkeys(scale for scale in scales.values() if scale not in known):
            sharing = [series for series in among if scales[series] == scale]
            if any(scale.high in series.on_offer for series in sharing):
                continue
            if scale.high > _HIGHEST_IN_TEXT and sharing[0].from_answers:
                raise InputError(
                    f"{place(sharing[0].first)}: the numbers in this text run up to "
                    f"{numeral(scale.high)}, so they may be no scores. Give the scale, or an "
                    "answer pattern."
                )
            values = np.concatenate([numbers[s] for s in sharing])
            earlier = [s for _, s in self.beside if s in numeric and not sharing[0].gold]
            narrow = scale_without_strays(values) or left_by_a_stray(values, earlier)
            if narrow and not self._is_shared_by_most(scale, sharing[0].first["criterion"]):
                raise self._ask_of_strays(sharing, scale, narrow)
        return scales

    def _is_shared_by_most(self, scale: Scale, criterion: str) -> bool:
        """A rare 5 is no stray where the other criteria run up to 5."""
        others = [s for s in self.declared if s.first["criterion"] != criterion and len(s.numbers)]
        alike = sum(scale_of([series.numbers]) == scale for series in others)
        return scale.high <= _HIGHEST_GRADE and 2 * alike > len(others)

    def _ask_of_strays(self, sharing: list[RawScores], wide: Scale, narrow: Scale) -> UnsureError:
        strays = {s: s.numbers[~narrow.contains(s.numbers)] for s in sharing}
        series = next(series for series in sharing if len(strays[series]))
        count, total = (sum(map(len, n)) for n in (strays.values(), [s.numbers for s in sharing]))
        row = series.entries.iloc[np.argmax(series.read(wide)[0] == strays[series][0])]
        of = [s for s in sharing if s.gold == series.gold]
        return UnsureError(
            f"{place(row)}: {numeral(strays[series][0])} is outside {narrow}, which holds all but "
            f"{count:,} of {total:,} scores. Which scale was on offer?",
            [
                Choice(
                    f"{narrow}, and what is outside it is unscored",
                    self._declaring(of, str(narrow)),
                ),
                Choice(f"{wide}, and every score counts", self._declaring(of, str(wide))),
            ],
        )

    def _of_words(self, among: list[RawScores]) -> dict[RawScores, Scale]:
        if not among:
            return {}
        counts = _pooled(among)
        if self.nominal:
            return dict.fromkeys(among, Scale.of_categories(counts))
        # The judges' spelling stands, as it does where gold comes later.
        spelled = customary.customary_scale(_pooled([s for s in among if not s.gold]))
        if spelled and any(
            customary.level_of(word, spelled) is None
            for word in counts
            if not customary.gives_no_verdict(word)
        ):
            spelled = None
        if scale := spelled or customary.customary_scale(counts):
            self._check_for_marker(among, scale)
            return dict.fromkeys(among, scale)
        # The judges may say pass and people yes, or name a position and people a response.
        for groups in (
            [[s for s in among if s.gold == gold] for gold in (0, 1)],
            [[s] for s in among],
        ):
            apart = {
                s: customary.customary_scale(_pooled(group)) for group in groups for s in group
            }
            if all(apart.values()):
                return {series: scale for series, scale in apart.items() if scale}
        words = [word for word in _spellings(counts) if not customary.gives_no_verdict(word)]
        if all(names.WINNER.intersection(names.words_of(s.first["column"])) for s in among):
            # The names of those who won are in no order, and none of them is a pass.
            return dict.fromkeys(among, Scale.of_labels(words, ordered=False))
        raise self._ask_of_order([s for s in among if not apart[s]])

    def _check_for_marker(self, among: list[RawScores], scale: Scale) -> None:
        """A word that stands opposite "correct" may be a verdict, or mark a call that failed."""
        meant = {label: customary.meaning(label) for label in scale.labels}
        known = [label for label in scale.labels if meant[label]]
        rated = {word.casefold() for series in among if series.gold for word in series.labels}
        odd = [
            label for label in scale.labels if not meant[label] and label.casefold() not in rated
        ]
        if scale.size != 2 or len(known) != 1 or not odd:
            return
        if without := customary.customary_scale({known[0]: 1}):
            judged = [series for series in among if not series.gold]
            raise UnsureError(
                f'{place(judged[0].first)}: is "{odd[0]}" a verdict, or a call that failed?',
                [
                    Choice(f'The opposite of "{known[0]}"', self._declaring(judged, str(scale))),
                    Choice(
                        "A failed call, which has no score", self._declaring(judged, str(without))
                    ),
                ],
            )

    def _ask_of_order(self, among: list[RawScores]) -> InputError:
        seen = {word.casefold() for word in _pooled(among)}
        alike = [
            s
            for s, scale in self.declared.items()
            if not scale and seen & {*map(str.casefold, s.labels)}
        ]
        partial_scales = [s for _, s in self.beside if seen & {*map(str.casefold, s.labels)}]
        known = Counter(label for scale in partial_scales for label in scale.labels)
        words, entries = _spellings(_pooled(alike) + known), among[0].entries
        words = _levels_among(words) or words
        where = place(entries[~entries["text"].str.lower().isin(MISSING)].iloc[0])
        said = f"{where}: the scores are words ({quoted(words, 8)}), and their order is not known."
        if not 1 < len(words) <= _MOST_LABELS or any("," in word for word in words):
            return InputError(
                f"{said} List them from lowest to highest as the scale, or mark them as nominal. "
                "If this is a judge's raw text, map the column as answer."
            )
        if not partial_scales:
            return UnorderedLabelsError(said, words, partial(self._declaring, alike))
        # The study's own scale lacks some of them, so the answer is for the judges too.
        unsure = UnorderedLabelsError(said, words, lambda order: {"scale": order})
        rest = f"Only {partial_scales[0]} are scores, and the other words are left out"
        unsure.choices.append(Choice(rest, self._declaring(alike, str(partial_scales[0]))))
        return unsure

    def _declaring(self, among: Sequence[RawScores], scale: str) -> dict[str, Any]:
        """The options that give these series the scale, and no others."""
        gold = all(series.gold for series in among)

        def named(some: Iterable[RawScores]) -> list[Named]:
            return [(s.first["judge"], s.first["criterion"]) for s in some if s.gold == gold]

        scales = dict.fromkeys(named(among), scale)
        return declaring(
            scales, dict.fromkeys(named(self.declared), ""), "gold_scale" if gold else "scale"
        )


def declaring(
    scales: dict[Named, str], every: dict[Named, str], key: str = "scale"
) -> dict[str, Any]:
    """The options that declare these `scales`. `every` has the present scale of each judge and
    criterion, or "" if it is unknown. The others keep theirs, as far as an option can name them."""
    rest = [named for named in every if named not in scales]
    if not rest and len(distinct := {*scales.values()}) == 1:
        return {key: distinct.pop()}
    judges, criteria = ({named[part] for named in scales} for part in (0, 1))
    by_judge = {judge: scale for (judge, _), scale in scales.items()}
    fits_judges = all(
        by_judge[j] == scale for (j, _), scale in (every | scales).items() if j in judges
    )
    if "" in criteria or (fits_judges and any(criterion in criteria for _, criterion in rest)):
        return {"scales": by_judge}
    return {"scales": {criterion: scale for (_, criterion), scale in scales.items()}}


def _levels_among(words: list[str]) -> list[str]:
    """Those that give a verdict. Beside minor and major, none is a level and None is Python's."""
    verdicts = [word for word in words if not customary.gives_no_verdict(word)]
    cases = [
        case
        for case in (str.lower, str.upper, str.capitalize)
        if [*map(case, verdicts)] == verdicts
    ]
    nones = {case("none") for case in cases if verdicts}
    return [word for word in words if word in verdicts or word in nones]


def _is_spelled_on(series: RawScores, scale: Scale) -> bool:
    """Numerals count as labels only if all of them are, as on the scale 1,0,2."""
    offered = {customary.as_written(label).casefold() for label in scale.labels}
    if not offered:
        return False
    if series.labels:
        words = [word for word in series.labels if not customary.is_tie(word)] or series.labels
        if customary.is_pairwise(scale):
            return any(customary.level_of(word, scale) is not None for word in words)
        return any(word.casefold() in offered for word in words)
    return (
        bool(len(series.numbers)) and {*map(numeral, np.unique(series.numbers)[:1002])} <= offered
    )


def _names_a_winner(series: RawScores) -> bool:
    """Then a 3 is the third response, and no grade."""
    return names.words_of(series.first["column"])[-1:] in (("winner",), ("best",), ("chosen",))


def _has_more_labels(series: RawScores, scale: Scale) -> bool:
    """Dropping the ratings that a judge never gives would flatter it."""
    others = (
        count
        for word, count in series.labels.items()
        if customary.level_of(word, scale) is None and not customary.gives_no_verdict(word)
    )
    allowed = _MOST_OFF_THE_SCALE * len(series.entries) if scale.ordered else 0
    return sum(others) > allowed


def _nominal_scale(labels: list[str], known: list[Scale]) -> Scale:
    holding = (scale for scale in known if {*labels} <= {*scale.names})
    return next(holding, None) or Scale.of_categories(labels)


def _pooled(among: Sequence[RawScores]) -> Counter[str]:
    return sum((Counter(series.labels) for series in among), Counter())


def _spellings(counts: Mapping[str, int]) -> list[str]:
    spelled = {label.casefold(): label for label in sorted(counts)}
    return [spelled[key] for key in sorted(spelled)]
