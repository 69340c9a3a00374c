"""Adam's step (Kingma and Ba 2015), as torch takes it."""

from typing import Any

import numpy as np

from arena.agents.networks.cpu_kernels.vectors import (
    LANES,
    if_positive,
    inlined,
    load,
    magnitude,
    root,
    store,
)
from arena.core.code.kernels import kernel

_TINY = 1e-30


@kernel(error_model="numpy")
def adam_step(
    grad: np.ndarray,
    settings: tuple[float, float, float, float],
    weight: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    steps: np.ndarray,
) -> None:
    """On matrices. The settings are the rate, both betas and epsilon."""
    rate, beta1, beta2, epsilon = settings
    steps[0, 0] += 1
    step_size = rate / (1 - beta1 ** steps[0, 0])
    bias_correction = 1 / np.sqrt(1 - beta2 ** steps[0, 0])
    for row in range(len(weight)):
        for column in range(0, weight.shape[1], LANES):
            new = load(grad, row, column)
            mean, square = load(first, row, column), load(second, row, column)
            mean = _flushed(mean + (1 - beta1) * (new - mean))
            square = _flushed(square + (1 - beta2) * (new * new - square))
            step = step_size * mean / (root(square) * bias_correction + epsilon)
            store(first, row, column, mean)
            store(second, row, column, square)
            store(weight, row, column, load(weight, row, column) - step)


@inlined
def _flushed(moment: Any) -> Any:
    """0 if tiny. Where an input stays 0, moments would decay into slow subnormal numbers."""
    return if_positive(_TINY - magnitude(moment), 0, moment)
