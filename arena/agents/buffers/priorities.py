"""Drawing rows in proportion to their priorities (Schaul et al. 2016), from a sum tree."""

import numpy as np

from arena.core.code.kernels import kernel
from arena.core.storage.state import Checkpointed, attributes

FLOOR = 0.01
"""Added to an error, so that every row may be drawn."""


class PrioritySampler(Checkpointed):
    """Holds a priority for each slot of a replay buffer."""

    _checkpointed = attributes("_tree", "_highest")

    def __init__(self, capacity: int, power: float) -> None:
        self._leaves, self._power = 1 << (capacity - 1).bit_length(), power
        self._tree = np.zeros(2 * self._leaves)  # node n has the children 2n and 2n + 1
        self._highest = 1.0

    def add(self, slots: np.ndarray) -> None:
        """A new row gets the highest priority so far."""
        _set(self._tree, self._leaves + slots, np.full(len(slots), self._highest))

    def update(self, slots: np.ndarray, errors: np.ndarray) -> None:
        priorities = (np.abs(errors).astype(float) + FLOOR) ** self._power
        self._highest = max(self._highest, float(priorities.max()))
        _set(self._tree, self._leaves + slots, priorities)

    def sample(
        self, count: int, correction: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """One slot from each equal share of the total, and importance weights with a mean of 1."""
        nodes = _find(self._tree, (np.arange(count) + rng.random(count)) * self._tree[1] / count)
        weights = self._tree[nodes] ** -correction
        return nodes - self._leaves, weights / weights.mean()


@kernel
def _set(tree: np.ndarray, nodes: np.ndarray, priorities: np.ndarray) -> None:
    for at in range(len(nodes)):
        node = nodes[at]
        tree[node] = priorities[at]
        while node > 1:
            node //= 2
            tree[node] = tree[2 * node] + tree[2 * node + 1]


@kernel
def _find(tree: np.ndarray, points: np.ndarray) -> np.ndarray:
    nodes = np.empty(len(points), np.int64)
    for at in range(len(points)):
        node, point = 1, points[at]
        while 2 * node < len(tree):
            node *= 2
            if point >= tree[node] and tree[node + 1] > 0:  # rounding must not reach an empty slot
                node, point = node + 1, point - tree[node]
        nodes[at] = node
    return nodes
