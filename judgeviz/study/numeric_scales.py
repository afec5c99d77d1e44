"""The range and step that numbers are on, where nobody has said."""

import re
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from judgeviz import limits
from judgeviz.arrays import Floats
from judgeviz.study.scale import Scale

Key = TypeVar("Key", bound=Hashable)

ROUNDING = 1e-6  # How far arithmetic may carry a score past the end of its scale.
_MANY = 30  # So many scores show where their scale ends.
_USUAL_TOPS = (5, 6, 7, 10, 20, 100)
_PASS_FAIL, _SHARE = Scale(0, 1), Scale(0, 1, 0)
_FEWEST, _ENOUGH = 8, 20
_SHORT_RUBRIC = 3  # Beside criteria on 0-2, one with only 2s is not on 1-5.
_DEGREE = re.compile(r"(?i)(?:ness|[ae]nc[ey]|ity|acy|precision|recall|coverage)$")


def infer_scales(
    series: Mapping[Key, Floats], declared: Sequence[Scale], gold: Container[Key]
) -> dict[Key, Scale]:
    """Series share a scale unless they are plainly on different ones: a judge that gives only 3
    and 4 beside gold from 1 to 5 is compressed, which a scale of its own would hide."""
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
        scales |= dict.fromkeys(family, scale_of([series[key] for key in family]))
    return scales


def scale_of(family: list[Floats]) -> Scale:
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


def among_siblings(
    criterion: str, values: Floats, scale: Scale, siblings: Sequence[Scale]
) -> Scale:
    """A criterion that nobody gave a 5 is still on the 1-5 of the criteria beside it."""
    if (scale.low, scale.high) == (0, 1) and _SHARE in siblings:
        # A share may happen to be whole for a few items, where a check always is.
        is_a_degree = len(values) < _MANY and _DEGREE.search(criterion)
        return _SHARE if scale != _PASS_FAIL or is_a_degree or not np.ptp(values) else scale
    holding = [s for s in siblings if s.high <= 10 and s.step == 1 and s.contains(values).all()]
    if not (1 < scale.high <= 10 and holding) or (values.min(), values.max()) == (1, 5):
        return scale
    from_zero = max((s for s in holding if s.low == 0), key=lambda s: s.high, default=None)
    if from_zero and from_zero.high == values.max() <= _SHORT_RUBRIC:
        return replace(from_zero, step=scale.step)
    if len(values) >= _MANY and _fills(values):  # So many scores would not miss a third of it.
        holding = [s for s in holding if s.width < 1.5 * scale.width or s.high == scale.high]
    widest = max([scale, *holding], key=lambda sibling: sibling.width)
    return replace(widest, step=scale.step)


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


def nearly_holding(values: Floats, others: Iterable[Scale]) -> Scale | None:
    """One of the other scales, such as gold's, that all but a few of the values fit."""
    return next((scale for scale in others if 0.95 <= scale.contains(values).mean() < 1), None)


def left_by_a_stray(values: Floats, known: Iterable[Scale]) -> Scale | None:
    """One of a study's scales that all of a few new values fit, but for one that is far off."""
    for scale in known:
        outside = values[~scale.contains(values)]
        if len(outside) == 1 < len(values) and outside[0] > scale.high + scale.width / 2:
            return scale
    return None


def scale_without_strays(values: Floats) -> Scale | None:
    """A narrower scale that all but a few far-off values fit, if there is one."""
    if len(values) < _FEWEST:
        return None
    spare = max(1, len(values) // 100)
    core = np.partition(values, [spare, -spare - 1])[spare:-spare]
    if core.max() > 1 and core.min() == -1 and np.mean(core == -1) < 0.1:
        core = core[core != -1]  # It may mark a failed verdict.
    narrow = scale_of([core])
    # Among few scores, only a wild one is out of place.
    reach = max(narrow.step, narrow.width / 4) if len(values) >= _ENOUGH else 2 * narrow.high
    outside = values[~narrow.contains(values)]
    far = (outside > narrow.high + reach) | (outside < narrow.low - reach)
    far |= (outside < 0) & (narrow.low >= 0)
    # The ends of a long tail are no strays.
    return narrow if far.any() and (far | (outside < narrow.high)).mean() > 0.5 else None
