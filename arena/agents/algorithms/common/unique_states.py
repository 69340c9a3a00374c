"""The distinct situations of a batch, so that a network computes each only once."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import torch

from arena.agents.networks.network import NeuralNetwork
from arena.core.distinct import distinct
from arena.core.sampling import shuffled_parts
from arena.envs.trajectories import Trajectories


class UniqueStates(NamedTuple):
    """Those of the batch's rows come first, and then those that occur only as a next situation."""

    inputs: np.ndarray
    legal: np.ndarray
    inverse: np.ndarray
    """For each of the batch's `all_obs`, its place here."""
    trained: int
    """How many are those of the rows. Only these get a gradient."""

    @classmethod
    def of(cls, rows: Trajectories, inputs: np.ndarray) -> Self:
        first, inverse = distinct(inputs, rows.all_legal)
        trained = int(np.searchsorted(first, len(rows)))
        return cls(inputs.take(first, axis=0), rows.all_legal.take(first, axis=0), inverse, trained)

    @property
    def features(self) -> np.ndarray:
        return self.inputs

    def forward(self, network: NeuralNetwork) -> tuple[torch.Tensor, np.ndarray]:
        """The outputs for the first `trained`, with their gradient; and those for all, without."""
        outputs = network(self.inputs[: self.trained], self.legal[: self.trained])
        rest = network.predict(self.inputs[self.trained :], self.legal[self.trained :])
        return outputs, np.vstack([outputs.detach().numpy(), rest])

    def parts(
        self, size: int, epochs: int, count: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Minibatches of the first `size` rows, or situations."""
        return shuffled_parts(size, epochs, count, rng)
