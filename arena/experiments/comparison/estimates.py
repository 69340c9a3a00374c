"""Interquartile means over seeds, with bootstrap intervals (Agarwal et al. 2021)."""

import numpy as np
from scipy.special import stdtrit
from scipy.stats import trim_mean

from arena.core.streams import stream

_RESAMPLES = 2000
_ENOUGH_SEEDS = 10  # for the bootstrap alone. Its interval of 3 seeds is right 75% of the time.


def interquartile(values: np.ndarray, resamples: int = _RESAMPLES) -> np.ndarray:
    """[seeds, ...] becomes [3, ...]: the mean of the middle half, and its 95% interval."""
    drawn = stream(0, "bootstrap").integers(len(values), size=(len(values), resamples))
    means = trim_mean(np.sort(values, axis=0)[drawn], 0.25)
    return np.array([trim_mean(values, 0.25), *np.quantile(means, [0.025, 0.975], axis=0)])


def with_interval(scores: np.ndarray) -> tuple[float, float | None, float | None]:
    """The interquartile mean and its 95% interval, which one seed does not have."""
    middle, low, high = interquartile(scores).tolist()
    if (seeds := len(scores)) == 1:
        return middle, None, None
    if seeds < _ENOUGH_SEEDS:
        margin = float(stdtrit(seeds - 1, 0.975) * scores.std(ddof=1) / np.sqrt(seeds))
        low, high = min(low, middle - margin), max(high, middle + margin)
    return middle, low, high
