"""The squared error, by which networks learn the values of discrete actions and of situations.

Not the Huber loss: that leans toward the median, and Q must estimate the mean.
"""

import numpy as np
import torch
from torch.nn.functional import mse_loss

from arena.core.code.kernels import kernel


def squared_error(
    values: torch.Tensor,
    situation: np.ndarray,
    action: np.ndarray,
    target: np.ndarray,
    balance: float = 0,
    importance: np.ndarray | None = None,
) -> tuple[torch.Tensor, np.ndarray]:
    """Half the mean of `(values[situation, action] - target) ** 2`; and each row's error.

    Rows with the same situation and action are merged into one, with their mean target. That
    changes the loss by a constant only. If there are n of them, they count `n ** (1 - balance)`.
    """
    cell = situation * values.shape[1] + action
    errors = values.detach().numpy().take(cell) - target
    counts = np.ones(len(cell), np.float32) if importance is None else importance
    weight, mean_target = _merged(cell, target, counts, values.numel(), float(balance))
    squares = mse_loss(
        values, torch.from_numpy(mean_target.reshape(values.shape)), reduction="none"
    )
    return squares.flatten().dot(torch.from_numpy(weight)), errors


def mean_square(errors: np.ndarray) -> float:
    """What a run reports as its `value_loss`."""
    return float(np.einsum("r,r", errors, errors)) / len(errors)


@kernel
def _merged(
    cell: np.ndarray, target: np.ndarray, counts: np.ndarray, cells: int, balance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's weight in the loss, and its mean target."""
    sums, sizes = np.zeros(cells), np.zeros(cells)
    for row in range(len(cell)):
        sums[cell[row]] += counts[row] * target[row]
        sizes[cell[row]] += counts[row]
    weight, mean = np.zeros(cells, np.float32), np.zeros(cells, np.float32)
    for at in np.flatnonzero(sizes):
        size = sizes[at] ** (1 - balance) if balance and sizes[at] != 1 else sizes[at]
        weight[at], mean[at] = size / (2 * len(cell)), sums[at] / sizes[at]
    return weight, mean
