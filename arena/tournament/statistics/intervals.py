"""Means with their errors, and tests that allow for many comparisons and many looks."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtr, stdtrit

RISK = 0.05
_NOTHING = 1e-9
_EXACT_TIE = 1e-6  # probabilities in float32 leave equal values this far apart


class Means(NamedTuple):
    """Any sum or multiple of means has the same sum or multiple of their `errors`."""

    mean: np.ndarray
    errors: np.ndarray
    """[batches, ...]: how far each independent batch moves the mean."""

    @classmethod
    def of(cls, sums: np.ndarray, counts: np.ndarray) -> Self:
        mean = sums.sum(axis=0) / counts.sum()
        return cls(mean, (sums - np.multiply.outer(counts, mean)) / counts.sum())


class Confidence(NamedTuple):
    batches: int
    """Those that are not empty. 0 stands for exact values."""
    looks: int = 1
    """How often a result may be looked at. Each look gets an equal part of the risk."""
    upset: float | np.ndarray = 0.0
    """How far one upset would move each mean. Two are allowed for, as a sample may hold none."""
    zero_is_level: bool = True
    """Whether a 0 without variance is a sure tie. If not, it may be nothing but losses."""

    @property
    def width(self) -> float:
        """Of half an interval, in standard errors."""
        if self.batches < 2:
            return np.inf if self.batches else 0.0
        return float(stdtrit(self.batches - 1, 1 - RISK / self.looks / 2))

    def margin(self, means: Means) -> np.ndarray:
        if self.batches < 2:
            return np.full(np.shape(means.mean), self.width)
        return self.width * self._error(means)

    def significant(self, means: Means) -> np.ndarray:
        """Which of a row of means are not 0, by Holm's (1979) method."""
        differs = abs(means.mean) > _NOTHING
        if self.batches < 2:
            return (abs(means.mean) > _EXACT_TIE) & (self.batches == 0)
        scores = differs * abs(means.mean) / np.maximum(self._error(means), _NOTHING)
        chances = 2 * stdtr(self.batches - 1, -scores)
        order = chances.argsort()
        passed = chances[order] <= RISK / self.looks / np.arange(len(order), 0, -1)
        return np.logical_and.accumulate(passed)[order.argsort()]

    def _error(self, means: Means) -> np.ndarray:
        variance = np.square(means.errors).sum(axis=0) * self.batches / (self.batches - 1)
        level = np.sqrt(variance) + abs(means.mean) < _NOTHING  # as copies are on duplicate deals
        return np.sqrt(variance + 2 * self.upset**2 * ~(level & self.zero_is_level))
