"""Each condition's scale and gold's: as declared, or inferred from the scores."""

from collections.abc import Container, Hashable, Mapping, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.ingest.entries import place
from judgeviz.ingest.scores import RawScores
from judgeviz.numerals import MISSING
from judgeviz.study.scale import Scale, numeral

_MOST_LABELS_SHOWN = 8

Key = TypeVar("Key", bound=Hashable)

_MANY = 30  # So many scores show where their scale ends.
_USUAL_TOPS = (5, 6, 7, 10, 20, 100)
_USUAL_ORDERS = [
    ("no", "yes"),
    ("false", "true"),
    ("fail", "pass"),
    ("incorrect", "correct"),
    ("n", "y"),
    ("first", "second"),
    ("first", "tie", "second"),
    ("a", "tie", "b"),
    ("model_a", "tie", "model_b"),
]


class UnorderedLabelsError(InputError):
    """The scores are words, and only the user knows their order."""

    def __init__(self, message: str, labels: list[str], of_gold: bool) -> None:
        super().__init__(message)
        self.labels, self.of_gold = labels, of_gold


def settle_scales(
    declared: dict[RawScores, Scale | None], nominal: bool, beside: Sequence[Scale]
) -> dict[RawScores, Scale]:
    """Scales for the conditions and the gold of one criterion, `beside` those it has already."""
    scales = {series: scale for series, scale in declared.items() if scale}
    known = list(dict.fromkeys([*scales.values(), *beside]))
    undeclared = [series for series in declared if series not in scales]
    words = {series: labels for series in undeclared if (labels := series.labels())}
    numbers = {series: series.numbers() for series in undeclared if series not in words}
    numbers = {series: values for series, values in numbers.items() if len(values)}

    inferred = infer_scales(
        numbers,
        [scale for scale in known if not scale.labels],
        [series for series in numbers if series.gold],
    )
    if nominal and numbers:
        inferred = dict.fromkeys(numbers, _numeric_labels(list(numbers.values()), known))
    scales |= inferred
    # Beside judges that gave numbers, one that gave only words failed; it has no other scale.
    if any(not series.gold for series in inferred):
        words = {s: labels for s, labels in words.items() if s.gold or usual_order(labels)}
    # Pairwise judges name a position, and people the response, so the two are settled apart.
    by_position = {
        s: spelled
        for s, spelled in words.items()
        if set(map(str.lower, spelled)) <= {"first", "tie", "second"}
    }
    for alike in filter(None, (by_position, {s: words[s] for s in words if s not in by_position})):
        scales |= dict.fromkeys(alike, _label_scale(alike, known, nominal))
    for series in declared:
        if series not in scales:
            scales[series] = _scale_for_unscored(series, [*inferred.values(), *scales.values()])
    return scales


def declared_scale(entry: pd.Series, default: Scale | None, nominal: bool) -> Scale | None:
    if not entry["scale"]:
        return default
    try:
        return Scale.parse(entry["scale"], nominal)
    except InputError as why:
        raise InputError(f"{entry['file']}, row {entry['row']}, scale column: {why}") from why


def _numeric_labels(series: list[np.ndarray], known: Sequence[Scale]) -> Scale:
    distinct = np.unique(np.concatenate(series))
    if known:
        return known[0]
    return Scale.of_labels([numeral(value) for value in distinct], ordered=False)


def _label_scale(words: dict[RawScores, list[str]], known: Sequence[Scale], nominal: bool) -> Scale:
    spelled = {label.casefold(): label for spelled in words.values() for label in sorted(spelled)}
    labels = [spelled[key] for key in sorted(spelled)]
    offered = [scale for scale in known if set(spelled) & {n.casefold() for n in scale.labels}]
    if offered:
        return offered[0]
    if nominal:
        return Scale.of_labels(labels, ordered=False)
    if scale := usual_order(labels):
        return scale
    entries = next(iter(words)).entries
    entry = entries[~entries["text"].str.lower().isin(MISSING)].iloc[0]
    shown = ", ".join(label[:30] for label in labels[:_MOST_LABELS_SHOWN])
    raise UnorderedLabelsError(
        f"{place(entry)}: the scores are words ({shown}"
        f"{', ...' if len(labels) > _MOST_LABELS_SHOWN else ''}), and their order is not known. "
        "List them from lowest to highest as the scale, or mark them as nominal. If this is a "
        "judge's raw text, map the column as answer.",
        labels,
        all(series.gold for series in words),
    )


def _scale_for_unscored(series: RawScores, others: list[Scale]) -> Scale:
    if others:
        return others[0]
    raise InputError(
        f"{place(series.first)}: no cell of this column holds a score. Map another "
        "column, or give the scale."
    )


def infer_scales(
    series: Mapping[Key, Floats], declared: Sequence[Scale], gold: Container[Key]
) -> dict[Key, Scale]:
    """A scale for each series of numbers.

    Series share one unless they are plainly on different ones: a judge that gives only 3 and 4
    beside gold from 1 to 5 is compressed, which a scale of its own would hide. A judge's stray
    scores stretch its own scale and no other's.
    """
    stretched = _stretched(series, gold)
    rest = {key: values for key, values in series.items() if key not in stretched}
    return _shared_scales(rest, declared, gold) | _shared_scales(stretched, declared, gold)


def usual_order(labels: Sequence[str]) -> Scale | None:
    """The scale of labels such as yes and no, whose order needs no asking."""
    given = {label.casefold(): label for label in labels}
    for order in _USUAL_ORDERS:
        # Without a tie, A and B may as well be grades.
        if set(given) <= set(order) and ("tie" in given or "a" not in order):
            return Scale.of_labels([given.get(label, label) for label in order])
    return None


def scale_without_strays(values: Floats) -> Scale | None:
    """A narrower scale that all but a few far-off values fit, if there is one."""
    spare = max(1, len(values) // 200)
    if len(values) < 20:
        return None
    ordered = np.sort(values)
    core = ordered[spare:-spare]
    if core[-1] > 1:
        core = core[core != -1] if core[0] == -1 else core  # The usual mark of a failed verdict.
    narrow = _scale_of([core])
    reach = max(narrow.step, narrow.width / 4)
    far = (values > narrow.high + reach) | (values < narrow.low - reach)
    far |= (values < 0) & (narrow.low >= 0)
    return narrow if far.any() else None


def _stretched(series: Mapping[Key, Floats], gold: Container[Key]) -> dict[Key, Floats]:
    """The judges that, but for their strays, are on a range that another series plainly fills."""
    spans = {key: _span(values) for key, values in series.items()}
    filled = {
        spans[key] for key, values in series.items() if len(values) >= _MANY and _fills(values)
    }
    return {
        key: values
        for key, values in series.items()
        if key not in gold
        and (others := filled - {spans[key]})
        and (narrow := scale_without_strays(values))
        and Scale(narrow.low, narrow.high, 0) in others
    }


def _shared_scales(
    series: Mapping[Key, Floats], declared: Sequence[Scale], gold: Container[Key]
) -> dict[Key, Scale]:
    scales: dict[Key, Scale] = {}
    families: list[list[Key]] = []
    for key in sorted(series, key=lambda key: (-_span(series[key]).width, -np.ptp(series[key]))):
        values, rated = series[key], key in gold
        homes = [
            s for s in declared if s.contains(values).all() and _belongs(values, s, True, rated)
        ]
        if homes:
            scales[key] = min(homes, key=lambda scale: scale.width)
            continue
        for family in families:
            anchor = series[family[0]]
            if _belongs(values, _span(anchor), _fills(anchor), rated):
                family.append(key)
                break
        else:
            families.append([key])
    for family in families:
        scales |= dict.fromkeys(family, _scale_of([series[key] for key in family]))
    return scales


def _scale_of(family: list[Floats]) -> Scale:
    """The coarsest step that any series keeps to: the others are averages, between levels."""
    span = _span(np.concatenate([[values.min(), values.max()] for values in family]))
    step = max(_step(values, span) for values in family)
    if step and span.width / step >= limits.LEVELS:
        step = 0.0
    return Scale(span.low, span.high, step)


def _step(values: Floats, span: Scale) -> float:
    whole = np.mean(values == values.round())
    if whole == 1 or (whole >= 0.75 and span.width > 1):
        return 1.0
    return 0.5 if (values * 2 == (values * 2).round()).all() else 0.0


def _span(values: Floats) -> Scale:
    """The smallest customary range that holds the values."""
    least, most = float(np.floor(values.min())), float(np.ceil(values.max()))
    low = min(least, 1.0)
    if most <= 1:
        return Scale(min(low, 0.0), max(most, 1.0 if least >= -1 else 0.0), 0)
    if least <= low and most <= 7:
        return Scale(low, most, 0)
    tops = (top for top in _USUAL_TOPS if top >= most and not (least >= 5 and top in (6, 7)))
    high = float(next(tops, most))
    return Scale(min(low, 0.0) if high > 10 else low, high, 0)


def _fills(values: Floats) -> bool:
    span = _span(values)
    return bool(values.min() == span.low and values.max() == span.high)


def _belongs(values: Floats, scale: Scale, filled: bool, gold: bool) -> bool:
    spanned, fits = _span(values), scale.contains(values).all()
    if gold and len(values) >= _MANY and _fills(values) and scale.width >= 1.5 * spanned.width:
        return False  # Judges leave much of a scale unused, but so many ratings would not.
    if spanned.low == 0 and spanned.high == 1 < scale.high:
        return bool(fits and scale.high <= 10 and (values == values.round()).all())
    if scale.high > 4 * max(spanned.high, 5):
        return False
    if filled and _fills(values) and spanned.width >= 4:
        return bool(fits and scale.width < 1.8 * spanned.width)
    return True
