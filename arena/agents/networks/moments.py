"""The running mean and variance by which inputs are standardised."""

from dataclasses import dataclass
from typing import Self

import numpy as np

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

    def including(self, rows: np.ndarray) -> "Moments":
        count = self.count + len(rows)
        share, shift = len(rows) / count, rows.mean(axis=0, dtype=float) - self.mean
        within = (1 - share) * self.variance + share * rows.var(axis=0, dtype=float)
        return Moments(count, self.mean + share * shift, within + share * (1 - share) * shift**2)

    @property
    def deviation(self) -> np.ndarray:
        return np.sqrt(np.maximum(self.variance, _LEAST_VARIANCE))

    def standardise(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.mean) / self.deviation
