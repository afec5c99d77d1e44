"""Win rates from pairs of systems that meet unevenly, by the Bradley-Terry model.

Each system has a strength, and beats another with the probability expit(its own less the other's).
A design has a row for each pair, with 1 in its first system's column and -1 in its second's.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from judgeviz.arrays import Floats

_MOST_STEPS, _LONGEST_STEP, _SETTLED = 100, 2.0, 1e-10


@dataclass(frozen=True, eq=False)
class BradleyTerry:
    """The `strengths` add up to 0. `games` counts the pairs of each two systems."""

    strengths: Floats
    games: Floats

    @property
    def chances(self) -> Floats:
        """How often each row's system beats each column's."""
        return scipy.special.expit(np.subtract.outer(self.strengths, self.strengths))

    @property
    def win_rates(self) -> Floats:
        """What each system would win if it met every other equally often."""
        return (self.chances.sum(axis=1) - 0.5) / (len(self.strengths) - 1)

    @property
    def sensitivity(self) -> Floats:
        """How far each row's win rate moves for one more win of each column's system."""
        slopes = _information(np.ones_like(self.games), self.chances) / (len(self.strengths) - 1)
        return slopes @ _inverse(_information(self.games, self.chances))


def fit_bradley_terry(design: "scipy.sparse.csr_array", wins: Floats) -> BradleyTerry:
    """Fit the strengths by maximum likelihood. `wins` is the first system's share of each pair.

    The systems must be `linked`. If some never lose to the rest, their strength has no finite
    estimate. Each system then gets about one more tie, spread over those that it met.
    """
    first, second = design.maximum(0), (-design).maximum(0)
    won = (first.T.multiply(wins) @ second + second.T.multiply(1 - wins) @ first).toarray()
    if scipy.sparse.csgraph.connected_components(won > 1e-9, connection="strong")[0] > 1:
        met = won + won.T > 0
        won += met / np.maximum.outer(met.sum(axis=1), met.sum(axis=1)) / 2
    games, strengths = won + won.T, np.zeros(len(won))
    for _ in range(_MOST_STEPS):
        chances = BradleyTerry(strengths, games).chances
        step = _inverse(_information(games, chances)) @ (won - games * chances).sum(axis=1)
        longest = np.abs(step).max()
        strengths = strengths + step / max(longest / _LONGEST_STEP, 1)
        if longest < _SETTLED:
            break
    return BradleyTerry(strengths, games)


def linked(design: "scipy.sparse.csr_array") -> bool:
    """Whether every system meets every other, at least through a chain of opponents."""
    meetings = abs(design).T @ abs(design)
    return bool(scipy.sparse.csgraph.connected_components(meetings, directed=False)[0] == 1)


def _information(games: Floats, chances: Floats) -> Floats:
    variances = games * chances * (1 - chances)
    return np.diag(variances.sum(axis=1)) - variances


def _inverse(information: Floats) -> Floats:
    """Only differences of strengths are known, so their sum is held at 0."""
    centre = np.full_like(information, 1 / len(information))
    return np.linalg.inv(information + centre) - centre
