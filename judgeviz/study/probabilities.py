"""Each item's probability for every level of a scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from judgeviz.arrays import Bools, Floats, Ints

Paths = tuple[tuple[int, ...], ...]

# Inverse temperatures at which the spread of the tokens that end a label is stored.
STOP_POWERS = (0.25, 0.5, 0.67, 0.8, 1.0, 1.25, 1.5, 2.0, 3.0, 5.0, 20.0)


@dataclass(frozen=True, eq=False)
class Probabilities:
    """Log-probabilities as the model gave them, so that their sum is what the levels held.

    `paths` spells each level in tokens, from which every token's conditional follows. Where one
    level begins another ("1" and "10"), ending the label competes with going on, and many tokens
    can end it: `stop_entropy` (row x fork x STOP_POWERS) holds their Renyi entropy, which says
    how that choice moves with temperature.
    """

    items: NDArray[np.object_]
    logprobs: Floats
    paths: Paths | None = None
    stop_entropy: Floats | None = None

    @property
    def mass(self) -> Floats:
        """The share of the model's probability that the levels held."""
        return np.exp(logsumexp(self.logprobs, axis=-1))

    @property
    def on_scale(self) -> Floats:
        """Level probabilities that sum to one."""
        return softmax(self.logprobs, axis=-1)

    def keep(self, rows: Bools | Ints) -> "Probabilities":
        stops = None if self.stop_entropy is None else self.stop_entropy[rows]
        return Probabilities(self.items[rows], self.logprobs[rows], self.paths, stops)

    @staticmethod
    def join(pieces: Sequence["Probabilities"]) -> "Probabilities":
        stops = [piece.stop_entropy for piece in pieces if piece.stop_entropy is not None]
        return replace(
            pieces[0],
            items=np.concatenate([piece.items for piece in pieces]),
            logprobs=np.concatenate([piece.logprobs for piece in pieces]),
            stop_entropy=np.concatenate(stops) if len(stops) == len(pieces) else None,
        )


def forks(paths: Paths) -> list[int]:
    """The levels whose tokens begin another level's."""
    beginnings = {path[:length] for path in paths for length in range(len(path))}
    return [level for level, path in enumerate(paths) if path in beginnings]
