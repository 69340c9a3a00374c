"""Interquartile means over seeds, with bootstrap intervals (Agarwal et al. 2021)."""

import numpy as np
from scipy.stats import trim_mean

from arena.core.streams import stream

_RESAMPLES = 2000


def interquartile(values: np.ndarray, resamples: int = _RESAMPLES) -> np.ndarray:
    """[seeds, ...] becomes [3, ...]: the mean of the middle half, and its 95% interval."""
    drawn = stream(0, "bootstrap").integers(len(values), size=(len(values), resamples))
    means = trim_mean(np.sort(values, axis=0)[drawn], 0.25)
    return np.array([trim_mean(values, 0.25), *np.quantile(means, [0.025, 0.975], axis=0)])
