"""Token sequences that begin alike, stored once."""

from collections.abc import Iterable

import numpy as np

from judgeviz.arrays import Bools

ROOT = -1


class TokenTree:
    """Nodes are numbered in the order they were added, so a parent precedes its children."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.parents: list[int] = []
        self.depths: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, tokens: Iterable[int], after: int = ROOT) -> list[int]:
        """The nodes that spell `tokens` below `after`, made where they are new."""
        nodes = []
        for token in tokens:
            if (after, token) not in self._children:
                self._children[after, token] = len(self.tokens)
                self.tokens.append(token)
                self.parents.append(after)
                self.depths.append(0 if after == ROOT else self.depths[after] + 1)
            after = self._children[after, token]
            nodes.append(after)
        return nodes

    def visibility(self) -> Bools:
        """Row n marks node n and its ancestors: all that it would see in a prompt of its own."""
        visible = np.eye(len(self), dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent != ROOT:
                visible[node] |= visible[parent]
        return visible


def common_start(sequences: list[list[int]]) -> list[int]:
    first, last = min(sequences), max(sequences)
    differ = (at for at, (a, b) in enumerate(zip(first, last, strict=False)) if a != b)
    return first[: next(differ, len(first))]
