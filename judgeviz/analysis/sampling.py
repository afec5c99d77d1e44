"""Temperature, top-p and repeated draws, from stored probabilities and with no model."""

import hashlib
from collections.abc import Iterable

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import logsumexp, softmax

from judgeviz.arrays import Floats, Ints
from judgeviz.study.probabilities import STOP_POWERS, Probabilities, forks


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
            logsumexp(stored.logprobs[:, below], axis=1) + (0 if token else spread.get(below[0], 0))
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
        [np.random.default_rng(item_seed(seed, prompt_id, item)).random(runs) for item in items]
    ).reshape(-1, runs)


def item_seed(seed: int, prompt_id: str, item: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}/{prompt_id}/{item}".encode()).digest()[:7])


def _choose(logits: Floats, temperature: float, top_p: float) -> Floats:
    logits = np.maximum(logits, -1e30)  # A branch that the model never takes still needs a sum.
    if temperature == 0:
        return np.eye(logits.shape[1])[logits.argmax(axis=1)]
    chance = softmax((logits - logits.max(axis=1, keepdims=True)) / temperature, axis=1)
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
    entropy = PchipInterpolator(np.log(STOP_POWERS), stored.stop_entropy, axis=-1)(np.log(power))
    return (temperature - 1) * entropy.T
