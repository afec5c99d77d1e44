"""Each item's probability for every level, and draws from it at any temperature, with no model."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import NDArray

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
        return np.exp(scipy.special.logsumexp(self.logprobs, axis=-1))

    @property
    def on_scale(self) -> Floats:
        """Level probabilities that sum to one."""
        return scipy.special.softmax(self.logprobs, axis=-1)

    def keep(self, rows: Bools | Ints) -> "Probabilities":
        stops = None if self.stop_entropy is None else self.stop_entropy[rows]
        return Probabilities(self.items[rows], self.logprobs[rows], self.paths, stops)

    def reordered(self, levels: Ints) -> "Probabilities":
        """With these of its levels in turn, which are all of them."""
        paths, stops = self.paths, self.stop_entropy
        if paths and stops is not None:
            before = forks(paths)
            stops = stops[:, [before.index(level) for level in levels if level in before]]
        paths = paths and tuple(paths[level] for level in levels)
        return Probabilities(self.items, self.logprobs[:, levels], paths, stops)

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


def tempered(stored: Probabilities, temperature: float, top_p: float = 1.0) -> Floats:
    """The chance of each level when sampling is restricted to the scale, token by token."""
    rows, size = stored.logprobs.shape
    paths = stored.paths
    if not paths or all(len(path) == 1 for path in paths):
        return _choose(stored.logprobs, temperature, top_p)
    spread = dict(zip(forks(paths), _stop_spread(stored, temperature), strict=False))
    chance = np.ones((rows, size))
    pending = [(0, list(range(size)))]
    while pending:
        depth, levels = pending.pop()
        branches: dict[tuple[int, ...], list[int]] = {}
        for level in levels:
            branches.setdefault(paths[level][depth : depth + 1], []).append(level)
        pending += [(depth + 1, below) for token, below in branches.items() if token and below[1:]]
        logits = [
            scipy.special.logsumexp(stored.logprobs[:, below], axis=1)
            + (0 if token else spread.get(below[0], 0))
            for token, below in branches.items()
        ]
        choice = _choose(np.stack(logits, axis=1), temperature, top_p)
        for index, below in enumerate(branches.values()):
            chance[:, below] *= choice[:, [index]]
    return chance


def draw(chance: Floats, uniforms: Floats) -> Ints:
    """The level that each uniform (item x run) picks. The same numbers serve any temperature."""
    edges = np.cumsum(chance, axis=1)
    edges /= edges[:, -1:]
    level = np.zeros(uniforms.shape, dtype=np.int64)
    for edge in edges.T:
        level += edge[:, None] <= uniforms
    return level


def uniforms(seed: int, prompt_id: str, items: Iterable[str], runs: int) -> Floats:
    """Random numbers that do not depend on the other items, or on how many runs follow."""
    return np.array(
        [np.random.default_rng(_item_seed(seed, prompt_id, item)).random(runs) for item in items]
    ).reshape(-1, runs)


def call_seed(seed: int, question: str, item: str, run: int) -> int:
    """The same on every try, so that a run that is resumed or repeated gets the same answers."""
    return _item_seed(seed, question, f"{item}/{run}")


def _item_seed(seed: int, prompt_id: str, item: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}/{prompt_id}/{item}".encode()).digest()[:7])


def _choose(logits: Floats, temperature: float, top_p: float) -> Floats:
    logits = np.maximum(logits, -1e30)  # A branch that the model never takes still needs a sum.
    if temperature == 0:
        return np.eye(logits.shape[1])[logits.argmax(axis=1)]
    chance = scipy.special.softmax(
        (logits - logits.max(axis=1, keepdims=True)) / temperature, axis=1
    )
    if top_p < 1:
        order = np.argsort(-chance, axis=1, kind="stable")
        ranked = np.take_along_axis(chance, order, axis=1)
        ranked[np.cumsum(ranked, axis=1) - ranked >= top_p] = 0
        np.put_along_axis(chance, order, ranked / ranked.sum(axis=1, keepdims=True), axis=1)
    return chance


def _stop_spread(stored: Probabilities, temperature: float) -> Floats:
    """What to add to each fork's log-probability so that tempering it tempers its many tokens.

    With shares s of the ending tokens, sum(s ** (1/T)) = exp((1 - 1/T) H), H being their Renyi
    entropy of order 1/T.
    """
    if stored.stop_entropy is None:
        return np.empty((0, len(stored.items)))
    power = np.clip(1 / max(temperature, 1e-9), STOP_POWERS[0], STOP_POWERS[-1])
    entropy = scipy.interpolate.PchipInterpolator(
        np.log(STOP_POWERS), stored.stop_entropy, axis=-1
    )(np.log(power))
    return (temperature - 1) * entropy.T
