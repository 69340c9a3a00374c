"""A network's outputs as a distribution over actions, in torch, for writing losses."""

from functools import cached_property

import numpy as np
import torch
from torch.distributions import Independent, Normal

_ILLEGAL = np.float32(-1e9)  # added to a logit. With minus infinity, `0 * log(0)` would be NaN.


class Categorical:
    """A softmax over the legal actions, for each row of a batch.

    Many rows may share a situation, which is then computed once. So `logits`, `legal`, `probs`
    and `log_probs` are [situations, actions], and the methods give a number for each row.
    """

    def __init__(self, logits: torch.Tensor, legal: np.ndarray, situation: np.ndarray) -> None:
        self.legal, self.situation = legal, situation
        # Transposed, because torch's softmax is several times slower along short rows.
        self._logits = (logits + torch.from_numpy((legal == 0) * _ILLEGAL)).T
        self.log_probs = self._logits.log_softmax(0).T

    @cached_property
    def probs(self) -> torch.Tensor:
        return self._logits.softmax(0).T

    def log_prob(self, action: torch.Tensor) -> torch.Tensor:
        # Unlike indexing, `index_select` sums its gradient in a fixed order.
        cell = action.numpy() * len(self.legal) + self.situation
        return self.log_probs.T.flatten().index_select(0, torch.from_numpy(cell))

    def entropy(self) -> torch.Tensor:
        return -self.expectation(self.log_probs)

    def expectation(self, values: torch.Tensor) -> torch.Tensor:
        """Of values for [situations, actions]."""
        return self.total(self.probs * values)

    def total(self, values: torch.Tensor) -> torch.Tensor:
        """Their sum over the actions."""
        return values.sum(dim=1).index_select(0, torch.from_numpy(self.situation))


def gaussian(outputs: torch.Tensor) -> Independent:
    """From rows that hold the means, and then the log of each spread."""
    mean, log_spread = outputs.chunk(2, dim=1)
    return Independent(Normal(mean, log_spread.exp(), validate_args=False), 1, validate_args=False)
