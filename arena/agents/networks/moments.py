"""The running mean and variance by which inputs are standardised."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from arena.core.shards import all_gather

_LEAST_VARIANCE = 0.01


@dataclass(frozen=True)
class Moments:
    """Of the rows seen so far. With none, it leaves rows as they are."""

    count: int
    mean: np.ndarray
    variance: np.ndarray

    @classmethod
    def empty(cls, width: int) -> Self:
        return cls(0, np.zeros(width), np.ones(width))

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        return cls(len(rows), rows.mean(axis=0, dtype=float), rows.var(axis=0, dtype=float))

    def plus(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        share, shift = other.count / max(count, 1), other.mean - self.mean
        within = (1 - share) * self.variance + share * other.variance
        return Moments(count, self.mean + share * shift, within + share * (1 - share) * shift**2)

    def of_all_shards(self) -> "Moments":
        rows = all_gather(np.concatenate([[self.count], self.mean, self.variance]))
        each = (Moments(int(row[0]), *row[1:].reshape(2, -1)) for row in rows)
        return reduce(Moments.plus, each)

    @property
    def deviation(self) -> np.ndarray:
        return np.sqrt(np.maximum(self.variance, _LEAST_VARIANCE))

    def standardise(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.mean) / self.deviation
