"""A policy that is linear in the observation."""

from typing import Any, Self

import numpy as np

from arena.agents.networks.features import feature_count, features
from arena.agents.networks.moments import Moments
from arena.agents.policies.agent_file import StoredPolicy
from arena.core.batches import as_batch, as_rows
from arena.core.policy import rescale_actions
from arena.core.sampling import softmax
from arena.core.spec import GameSpec


class LinearPolicy(StoredPolicy):
    """`weights` [actions, features] times the standardised observation: logits, or the action."""

    kind = "linear"

    def __init__(
        self, name: str, spec: GameSpec, weights: np.ndarray, moments: Moments, temperature: float
    ) -> None:
        super().__init__(name, spec)
        self.weights, self.moments, self.temperature = weights, moments, temperature

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, allowed = as_batch(self.spec, obs, legal)
        logits = self._outputs(seen, player)
        return softmax(logits, allowed, self.temperature, 0.0).reshape(np.shape(legal))

    def actions(self, obs: np.ndarray) -> np.ndarray:
        rows, shape = as_rows(self.spec, obs)
        return rescale_actions(self.spec, self._outputs(rows, None)).reshape(shape)

    def _outputs(self, obs: np.ndarray, player: np.ndarray | None) -> np.ndarray:
        return self.moments.standardise(features(self.spec, obs, player)) @ self.weights.T

    def contents(self) -> dict[str, Any]:
        moments = vars(self.moments)
        return {"weights": self.weights, "moments": moments, "temperature": self.temperature}

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        weights, moments = contents["weights"].astype(float), Moments(**contents["moments"])
        temperature, width = float(contents["temperature"]), feature_count(spec)
        shapes = weights.shape, moments.mean.shape, moments.variance.shape
        if shapes != ((len(spec.actions), width), (width,), (width,)):
            raise ValueError("its weights do not fit its game")
        if not (temperature >= 0 and moments.count >= 0):
            raise ValueError("its temperature or count is impossible")
        return cls("agent", spec, weights, moments, temperature)
