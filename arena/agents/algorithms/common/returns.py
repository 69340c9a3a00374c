"""Lambda returns along each seat's own decisions."""

import numpy as np

from arena.core.code.kernels import kernel
from arena.envs.trajectories import END


@kernel
def lambda_returns(
    reward: np.ndarray,
    next_row: np.ndarray,
    value: np.ndarray,
    taken_value: np.ndarray,
    trace: np.ndarray,
    discount: float,
) -> np.ndarray:
    """A row's return is `reward + discount * (V + trace * (return - Q))`.

    All in the brackets are of the same seat's next decision: V is its `value`, and Q the
    `taken_value` of its action. Where that decision is no row of the batch, only V counts.
    """
    returns = reward.astype(np.float64)
    for row in range(len(reward) - 1, -1, -1):
        after = next_row[row]
        if after != END:
            returns[row] += discount * value[after]
            if after < len(reward):
                returns[row] += discount * trace[after] * (returns[after] - taken_value[after])
    return returns
