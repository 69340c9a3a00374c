"""Weighted targets for a network's outputs, and memories of those of all iterations."""

from typing import NamedTuple

import numpy as np

from arena.agents.buffers.buffer import ReservoirBuffer
from arena.core.distinct import distinct, totals

_MOST_MERGED = 2**16  # rows. With more, merging them in each iteration would take too long.


class Samples(NamedTuple):
    """A row stands for several visits to its situation."""

    inputs: np.ndarray
    legal: np.ndarray
    target: np.ndarray
    """[rows, actions]: the mean over the visits."""
    weight: np.ndarray
    """Of all the visits."""

    @staticmethod
    def joined(parts: list["Samples"]) -> "Samples":
        return Samples(*map(np.concatenate, zip(*parts, strict=True)))

    def merged(self) -> "Samples":
        """With one row for each situation."""
        first, situation = distinct(self.inputs, self.legal)
        total = np.bincount(situation, self.weight)
        mean = totals(self.target * self.weight[:, None], situation, len(first)) / total[:, None]
        inputs, legal = self.inputs.take(first, axis=0), self.legal.take(first, axis=0)
        return Samples(inputs, legal, mean.astype(np.float32), total.astype(np.float32))


class Memory(ReservoirBuffer):
    """The samples of iteration t count `t ** power`."""

    def __init__(self, capacity: int, power: float) -> None:
        super().__init__(capacity, recency=0)
        self._power = power

    def remember(self, samples: Samples, iteration: int, rng: np.random.Generator) -> None:
        weight = samples.weight * np.float32(float(iteration) ** self._power)
        self.add(rng, **samples._replace(weight=weight)._asdict())

    def recall(self, count: int, rng: np.random.Generator) -> Samples:
        """So many rows, or all if there are no more."""
        rows = self.sample(count, rng) if len(self) > count else self.take(np.arange(len(self)))
        return Samples(**rows).merged()


class MergingMemory(Memory):
    """While the situations are few, it keeps one row for each. A batch then has exact means."""

    def remember(self, samples: Samples, iteration: int, rng: np.random.Generator) -> None:
        super().remember(samples, iteration, rng)
        if self._seen <= min(self._capacity, _MOST_MERGED):
            rows, self._seen = self.recall(len(self), rng), 0
            self.add(rng, **rows._asdict())
