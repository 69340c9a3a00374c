"""The situations that a batch met, each once."""

from typing import NamedTuple, Self

import numpy as np

from arena.agents.networks.network import Network, Trace
from arena.core.distinct import distinct
from arena.envs.trajectories import Trajectories


class UniqueStates(NamedTuple):
    """The first `own` are those of the batch's rows, and the rest follow them."""

    inputs: np.ndarray
    legal: np.ndarray
    place: np.ndarray
    """Of each of the batch's `all_obs`."""
    own: int

    @classmethod
    def of(cls, rows: Trajectories, inputs: np.ndarray) -> Self:
        first, place = distinct(inputs, rows.all_legal)
        own = int(np.searchsorted(first, len(rows)))
        return cls(inputs.take(first, axis=0), rows.all_legal.take(first, axis=0), place, own)

    def shown_to(self, network: Network) -> tuple[Trace, np.ndarray]:
        """Its outputs for all. Only those for the rows' own are traced: no others are learned."""
        outputs, numbers = network.trace(self.inputs[: self.own], legal=self.legal[: self.own])
        rest = network.predict(self.inputs[self.own :], legal=self.legal[self.own :])
        return outputs, np.vstack([numbers, rest])
