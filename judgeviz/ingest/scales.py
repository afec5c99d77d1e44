"""Each condition's scale and gold's: as declared, or inferred from the scores, or asked for."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest import names
from judgeviz.ingest.entries import place
from judgeviz.ingest.numeric_scales import (
    infer_scales,
    nearly_holding,
    scale_of,
    scale_without_strays,
    shows_its_ends,
)
from judgeviz.ingest.questions import Choice, UnsureError, quoted
from judgeviz.ingest.scores import RawScores
from judgeviz.numerals import MISSING
from judgeviz.study import customary
from judgeviz.study.scale import Scale, numeral
from judgeviz.study.study import ANY_CRITERION

# Scales that a study has already, each with its criterion.
Beside = Sequence[tuple[str, Scale]]

_MOST_LABELS, _FEWEST_COMPARED, _OPPOSED = 30, 6, -0.2


class UnorderedLabelsError(UnsureError):
    """The scores are words, and only the user knows their order. `declaring` gives the options
    that set a scale for them."""

    def __init__(
        self, question: str, words: list[str], declaring: Callable[[str], dict[str, Any]]
    ) -> None:
        likely = customary.likely_order(words)
        order = likely or words
        said = f"From lowest to highest they are {', '.join(order)}"
        choices = [
            Choice(said + " (if not, rearrange them)" * (not likely), declaring(",".join(order))),
            Choice("They have no order", {"nominal": True}),
        ]
        if "gold_scale" in choices[0].options:
            choices.append(
                Choice.mapping("They are the task's right answers, and no ratings", gold=[])
            )
        super().__init__(question, choices)
        self.labels, self.declaring, self.has_likely_order = order, declaring, bool(likely)


def declared_scale(entry: pd.Series, default: Scale | None, nominal: bool) -> Scale | None:
    if not entry["scale"]:
        return default
    try:
        return Scale.parse(entry["scale"], nominal)
    except InputError as why:
        raise InputError(f"{entry['file']}, row {entry['row']}, scale column: {why}") from why


def settle_scales(
    declared: Mapping[RawScores, Scale | None], nominal: bool, beside: Beside
) -> dict[RawScores, Scale]:
    """Each criterion is settled apart, unless one gold serves them all."""
    shared = any(s.gold and s.first["criterion"] == ANY_CRITERION for s in declared)
    criteria: dict[str, list[RawScores]] = {}
    for series in declared:
        criteria.setdefault("" if shared else series.first["criterion"], []).append(series)
    settler, scales = _Settler(declared, nominal), dict[RawScores, Scale]()
    for criterion, among in criteria.items():
        known = [scale for name, scale in beside if shared or name in (criterion, ANY_CRITERION)]
        scales |= settler.of_criterion(among, known)
    for series in (series for series in declared if series not in scales):
        if not scales:
            hint = "give an answer pattern" if series.from_answers else "give the scale"
            raise InputError(
                f"{place(series.first)}: no cell of this column holds a score. Map another "
                f"column, or {hint}."
            )
        scales[series] = next(iter(scales.values()))
    scales |= _of_one_rubric(
        scales, [series for series in declared if not declared[series] and len(series.numbers)]
    )
    for among in criteria.values():
        settler.check_direction(among, scales)
    return scales


@dataclass(frozen=True)
class _Settler:
    declared: Mapping[RawScores, Scale | None]
    nominal: bool

    def of_criterion(self, among: list[RawScores], beside: list[Scale]) -> dict[RawScores, Scale]:
        scales = {series: scale for series in among if (scale := self.declared[series])}
        known = list(dict.fromkeys([*scales.values(), *beside]))
        for series in (series for series in among if series not in scales):
            if offered := next((scale for scale in known if _is_spelled_on(series, scale)), None):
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

    def check_direction(self, among: list[RawScores], scales: Mapping[RawScores, Scale]) -> None:
        """Custom orders yes and no, but does not say whether "unsafe" is gold's 0 or its 1."""
        verdicts = [
            series for series in among if scales[series].size <= 3 and scales[series].ordered
        ]
        gold = next((series for series in verdicts if series.gold), None)
        judged = [s for s in verdicts if gold and not s.gold and scales[s] != scales[gold]]
        worded = [series for series in (*judged, gold) if series and scales[series].labels]
        if not (gold and judged and worded) or any(self.declared[series] for series in worded):
            return
        scale, other = scales[worded[0]], scales[judged[0] if worded[0].gold else gold]
        if scale.labels[0].lower() == "first" or _correlation(judged, gold, scales) > _OPPOSED:
            return
        alike = [s for s in scales if scales[s] == scale and s.gold == worded[0].gold]
        raise UnsureError(
            f"The judge's {scales[judged[0]]} and gold's {scales[gold]} mostly disagree when read "
            "in that order. Which labels mean the same?",
            [
                Choice(
                    f'"{order[-1]}" is "{other.names[-1]}"', self._declaring(alike, ",".join(order))
                )
                for order in (scale.labels[::-1], scale.labels)
            ],
        )

    def _of_numbers(self, among: list[RawScores], known: list[Scale]) -> dict[RawScores, Scale]:
        numbers = {series: series.numbers for series in among}
        if self.nominal and numbers:
            distinct = np.unique(np.concatenate(list(numbers.values())))
            spelled = [numeral(value) for value in distinct]
            return dict.fromkeys(among, known[0] if known else Scale.of_labels(spelled, False))
        numeric = [scale for scale in known if not scale.labels]
        scales = infer_scales(numbers, numeric, [series for series in among if series.gold])
        for scale in dict.fromkeys(scale for scale in scales.values() if scale not in known):
            sharing = [series for series in among if scales[series] == scale]
            values = np.concatenate([numbers[s] for s in sharing])
            rated = (scales[s] for s in among if s.gold and s not in sharing)
            if narrow := scale_without_strays(values) or nearly_holding(values, rated):
                raise self._ask_of_strays(sharing, scale, narrow)
        return scales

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
            return dict.fromkeys(among, Scale.of_labels(_spellings(counts), ordered=False))
        if scale := customary.customary_scale(counts):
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
        if len(words) == 2 and all(
            names.WINNER.intersection(names.words_of(s.first["column"])) for s in among
        ):
            return dict.fromkeys(among, Scale.of_labels(words))
        raise self._ask_of_order([s for s in among if not apart[s]])

    def _ask_of_order(self, among: list[RawScores]) -> InputError:
        seen = {word.casefold() for word in _pooled(among)}
        alike = [
            s
            for s, scale in self.declared.items()
            if not scale and seen & {*map(str.casefold, s.labels)}
        ]
        words, entries = _spellings(_pooled(alike)), among[0].entries
        words = [word for word in words if not customary.gives_no_verdict(word)] or words
        where = place(entries[~entries["text"].str.lower().isin(MISSING)].iloc[0])
        said = f"{where}: the scores are words ({quoted(words, 8)}), and their order is not known."
        if not 1 < len(words) <= _MOST_LABELS or any("," in word for word in words):
            return InputError(
                f"{said} List them from lowest to highest as the scale, or mark them as nominal. "
                "If this is a judge's raw text, map the column as answer."
            )
        return UnorderedLabelsError(said, words, partial(self._declaring, alike))

    def _declaring(self, among: Sequence[RawScores], scale: str) -> dict[str, Any]:
        """The options that give these series the scale, and no others."""
        gold = all(series.gold for series in among)
        side = [series for series in self.declared if series.gold == gold]
        if all(series in among for series in side):
            return {"gold_scale" if gold else "scale": scale}
        mine = {series.first["criterion"] for series in among}
        shared = any(s not in among and s.first["criterion"] in mine for s in side)
        role = "judge" if shared or "" in mine else "criterion"
        return {"scales": {s.first[role]: scale for s in among if s.gold == gold}}


def _is_spelled_on(series: RawScores, scale: Scale) -> bool:
    """Numerals count as labels only if all of them are, as on the scale 1,0,2."""
    offered = {label.casefold() for label in scale.labels}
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


def _pooled(among: Sequence[RawScores]) -> Counter[str]:
    return sum((Counter(series.labels) for series in among), Counter())


def _spellings(counts: Mapping[str, int]) -> list[str]:
    spelled = {label.casefold(): label for label in sorted(counts)}
    return [spelled[key] for key in sorted(spelled)]


def _of_one_rubric(
    scales: Mapping[RawScores, Scale], inferred: list[RawScores]
) -> dict[RawScores, Scale]:
    """A criterion that nobody gave a 4 or a 5 is still on the 1-5 of the columns beside it."""
    rated = {series.first["criterion"] for series in scales if series.gold}
    graded = [
        series
        for series in inferred
        if 1 < scales[series].high <= 10 and not scales[series].labels
        if not rated & {series.first["criterion"], ANY_CRITERION}
    ]
    whole = [
        s for s in graded if scales[s].step == 1 and "total" not in s.first["criterion"].lower()
    ]
    if any(len({series.first[key] for series in whole}) < 2 for key in ("column", "criterion")):
        return {}
    shared = scale_of([series.numbers for series in whole])
    return {
        series: replace(shared, step=scales[series].step)
        for series in graded
        if shared.contains(series.numbers).all() and not shows_its_ends(series.numbers)
    }


def _correlation(
    judged: Sequence[RawScores], gold: RawScores, scales: Mapping[RawScores, Scale]
) -> float:
    def means(series: RawScores) -> pd.Series:
        scores = pd.Series(series.read(scales[series])[0])
        return scores.groupby(series.entries["item"].astype("str").to_numpy()).mean()

    pairs = pd.concat([pd.concat([means(s), means(gold)], axis=1) for s in judged]).dropna()
    return float(pairs.corr().fillna(0).iloc[0, 1]) if len(pairs) >= _FEWEST_COMPARED else 0.0
