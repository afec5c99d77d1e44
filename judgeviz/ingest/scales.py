"""The scale of each series of entries: as declared, or else inferred."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.entries import place
from judgeviz.ingest.inference import infer_scales, usual_order
from judgeviz.ingest.numbers import MISSING
from judgeviz.ingest.scores import Series
from judgeviz.study.scale import Scale, numeral

_MOST_LABELS_SHOWN = 8


class UnorderedLabelsError(InputError):
    """The scores are words, and only the user knows their order."""

    def __init__(self, message: str, labels: list[str], of_gold: bool) -> None:
        super().__init__(message)
        self.labels, self.of_gold = labels, of_gold


def settle_scales(
    declared: dict[Series, Scale | None], nominal: bool, beside: Sequence[Scale]
) -> dict[Series, Scale]:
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
        s: own for s, own in words.items() if set(map(str.lower, own)) <= {"first", "tie", "second"}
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


def _label_scale(words: dict[Series, list[str]], known: Sequence[Scale], nominal: bool) -> Scale:
    spelled = {label.casefold(): label for own in words.values() for label in sorted(own)}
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


def _scale_for_unscored(series: Series, others: list[Scale]) -> Scale:
    if others:
        return others[0]
    raise InputError(
        f"{place(series.first)}: no cell of this column holds a score. Map another "
        "column, or give the scale."
    )
