"""The answers that a judge sits on."""

import math
from dataclasses import dataclass

import numpy as np

from judgeviz.arrays import Floats, Ints
from judgeviz.metrics.sample import Matched
from judgeviz.numerals import listed
from judgeviz.stats.resampling import Estimate, Resampler
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

_ABOVE_GOLD, _WITHOUT_GOLD, _MOST = 0.1, 0.25, 4


@dataclass(frozen=True)
class Favourites:
    """`share` is theirs together, and `gold_share` gold's on the same levels. `excess` is the
    strongest one's share, above what gold has there as it is or shifted as the judge is."""

    values: list[float]
    share: float
    gold_share: float
    excess: Estimate

    def named(self, scale: Scale) -> str:
        return listed([answer_name(scale, value) for value in self.values], "or")


def answer_name(scale: Scale, value: float) -> str:
    return (
        scale.names[scale.bin(np.array([value]))[0]] if scale.continuous else scale.name_of(value)
    )


def favourite(scores: Ratings) -> str:
    """The commonest answer."""
    if not len(scores) or scores.constant:
        return scores.scale.name_of(scores.value[0]) if len(scores) else ""
    answers, shares = _answers(scores)
    return answer_name(scores.scale, answers[shares.argmax()])


def commonest(scores: Ratings) -> Favourites:
    answers, shares = _answers(scores)
    chosen = _strongest(shares, _WITHOUT_GOLD, int(shares.argmax()))
    return Favourites(answers[chosen].tolist(), shares[chosen].sum(), math.nan, Estimate())


def above_gold(matched: Matched, resampler: Resampler) -> Favourites:
    """Each answer is held against the level of gold that it falls in."""
    scores, gold, scale = matched.scores, matched.gold.ties_shared, matched.scores.scale
    side = matched.grid.gold_for_spikes
    answers, shares = _answers(scores)
    home, levels = scale.bin(answers, side.size), np.arange(side.size)
    move = matched.errors.mean() / (scale.width + scale.step) * side.size if scale.ordered else 0.0
    below, part = math.floor(move), move % 1

    codes, spread = side.codes(gold.value), side.spread(np.eye(side.code_count))

    def shifted(by: int) -> Floats:
        return spread @ np.eye(side.size)[(levels + by).clip(0, levels[-1])]

    # Each copy of gold is a code for each rating, and each code's share in each level.
    copies = [(codes, spread), (codes, (1 - part) * shifted(below) + part * shifted(below + 1))]
    if scale != gold.scale:  # Between scales, rounding alone can move a whole level.
        copies += [(codes, shifted(by)) for by in (below, math.ceil(move))]
        copies += [(scale.bin(copy, side.size), np.eye(side.size)) for copy in matched.gold_copies]
    expected = np.array([np.bincount(at, minlength=len(to)) / len(at) @ to for at, to in copies])
    top = int((shares - expected.max(axis=0)[home]).argmax())
    at, to = copies[expected[:, home[top]].argmax()]
    closest = to[at, home[top]]
    given = (scores.answers[0] == top).astype(float)
    excess = resampler.mean(scores.item, given) - resampler.mean(gold.item, closest)
    chosen = _strongest(shares - expected[0][home], _ABOVE_GOLD, top)
    gold_share = expected[0][np.unique(home[chosen])].sum()
    return Favourites(
        answers[chosen].tolist(), shares[chosen].sum(), gold_share, resampler.estimate(excess)
    )


def _answers(scores: Ratings) -> tuple[Floats, Floats]:
    """The distinct answers, rising, and their shares."""
    codes, count = scores.answers
    answers = np.empty(count)
    answers[codes] = scores.scale.as_given(scores.value)
    return answers, np.bincount(codes) / len(codes)


def _strongest(excess: Floats, least: float, top: int) -> Ints:
    leading = np.argsort(-excess, kind="stable")[:_MOST]
    return np.union1d(leading[excess[leading] >= least], [top])
