"""A reward for reaching what is unfamiliar: random network distillation (Burda et al. 2019)."""

import dataclasses
from typing import Any

import numpy as np

from arena.agents.networks.architecture import Architecture, shape_of
from arena.agents.networks.devices import find_device
from arena.agents.networks.features import features
from arena.agents.networks.network import Network
from arena.agents.networks.optimiser import Optimiser
from arena.core.spec import GameSpec
from arena.core.streams import subseed
from arena.envs.trajectories import END, Trajectories

_OUTPUTS = 32
_RATE = 0.001
_MEMORY = 0.99  # of the running mean of the errors, for each lesson


class Curiosity:
    """One network learns to copy another, which is random. Where it fails, it has seldom been."""

    def __init__(self, spec: GameSpec, weight: float, config: Any, seed: int, device: str) -> None:
        """Images are read by the learner's own layers, if its network is one of arena's."""
        self._spec, self._weight, self._usual = spec, weight, 0.0
        layers = config.layers if isinstance(config, Architecture) else ()
        architecture = Architecture(layers=layers, normalise=True)
        shape = shape_of(spec)._replace(outputs=_OUTPUTS)
        self._fixed, self._copy = (
            Network(shape, architecture, subseed(seed, name)).to(find_device(device))
            for name in ("fixed", "copy")
        )
        self._optimiser = Optimiser(self._copy, 0.9)

    def rewarded(self, rows: Trajectories) -> Trajectories:
        """A decision earns `weight` times the error where it leads, over the usual error."""
        going = np.flatnonzero(rows.next != END)
        if not len(going):
            return rows
        inputs = features(self._spec, rows.all_obs, rows.all_seat)[rows.next[going]]
        for network in (self._fixed, self._copy):
            network.adapt(inputs)
        outputs, copied = self._copy.trace(inputs)
        gaps = copied - self._fixed.predict(inputs)
        self._optimiser.step(outputs, gaps / len(gaps), _RATE)
        errors = np.linalg.norm(gaps, axis=1)
        mean = float(errors.mean())
        self._usual = _MEMORY * (self._usual or mean) + (1 - _MEMORY) * mean
        reward = rows.reward.copy()
        reward[going] += self._weight * errors / (self._usual or 1)
        return dataclasses.replace(rows, reward=reward)

    def state(self) -> dict[str, Any]:
        return {"fixed": self._fixed.state(), "copy": self._optimiser.state(), "usual": self._usual}

    def restore(self, state: dict[str, Any]) -> None:
        self._fixed.restore(state["fixed"])
        self._optimiser.restore(state["copy"])
        self._usual = state["usual"]
