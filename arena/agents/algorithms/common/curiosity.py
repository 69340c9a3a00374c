"""A reward for reaching what is unfamiliar: random network distillation (Burda et al. 2019)."""

import dataclasses
from typing import Any

import numpy as np
import torch

from arena.agents.networks.architecture import Architecture, shape_of
from arena.agents.networks.features import features
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.core.shards import fewest
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes
from arena.core.streams import subseed
from arena.envs.trajectories import END, Trajectories

_OUTPUTS = 32
_RATE = 0.001
_DECAY = 0.99  # of the running mean of the errors, for each batch


class Curiosity(Checkpointed):
    """A predictor learns to copy a fixed random network. Its error is large in rare states."""

    _checkpointed = attributes(fixed="_target", copy="_optimiser", usual="_mean_error")

    def __init__(self, spec: GameSpec, weight: float, config: Any, seed: int, device: str) -> None:
        """Images are read by the learner's own layers, if its network is one of arena's."""
        self._spec, self._weight, self._mean_error = spec, weight, 0.0
        layers = config.layers if isinstance(config, Architecture) else ()
        architecture = Architecture(layers=layers, normalise=True)
        shape = shape_of(spec)._replace(outputs=_OUTPUTS)
        self._target, self._predictor = (
            NeuralNetwork(shape, architecture, subseed(seed, name), device=device)
            for name in ("fixed", "copy")
        )
        self._optimiser = Optimiser(self._predictor, 0.9)

    @torch.enable_grad()
    def rewarded(self, rows: Trajectories) -> Trajectories:
        """A decision earns `weight` times the error where it leads, over the mean error."""
        continuing = np.flatnonzero(rows.next != END)
        if not fewest(len(continuing)):
            return rows
        inputs = features(self._spec, rows.all_obs, rows.all_seat)[rows.next[continuing]]
        for network in (self._target, self._predictor):
            network.update_normaliser(inputs)
        gaps = self._predictor(inputs) - torch.from_numpy(self._target.predict(inputs))
        self._optimiser.step(gaps.square().sum(dim=1).mean() / 2, _RATE)
        errors = gaps.detach().norm(dim=1).numpy()
        mean = float(errors.mean())
        self._mean_error = _DECAY * (self._mean_error or mean) + (1 - _DECAY) * mean
        reward = rows.reward.copy()
        reward[continuing] += self._weight * errors / (self._mean_error or 1)
        return dataclasses.replace(rows, reward=reward)
