"""How parameters turn features into a reward. `features` are sparse, [moves, size]."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from arena.core.parts import Part
from arena.core.registry import Registry
from arena.games.learned_rewards.features import Domain


class Linear(Part):
    """A weight for each feature."""

    def initial_parameters(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """They give a reward of 0 everywhere, and a gradient that is not 0."""
        return np.zeros(size)

    def rewards(self, parameters: np.ndarray, features: Any) -> np.ndarray:
        return features @ parameters

    def grad(self, parameters: np.ndarray, features: Any, weights: np.ndarray) -> np.ndarray:
        """The gradient of `weights @ rewards` in the parameters."""
        return weights @ features


class Tabular(Linear):
    """A number for each state, pair or transition. It needs a world model."""

    over: Domain = "s"
    """s: the state that a move leads to. sa: its state and action. sas: all three."""


class NeuralReward(Part):
    """A linear reward, and one hidden layer of tanh beside it."""

    hidden: Annotated[int, Field(ge=1, le=256)] = 16

    def initial_parameters(self, size: int, rng: np.random.Generator) -> np.ndarray:
        parameters = np.zeros(size + (size + 2) * self.hidden)
        self._split(parameters)[1][:] = 0.1 * rng.standard_normal((size, self.hidden))
        return parameters

    def rewards(self, parameters: np.ndarray, features: Any) -> np.ndarray:
        direct, inner, bias, outer = self._split(parameters)
        return features @ direct + np.tanh(features @ inner + bias) @ outer

    def grad(self, parameters: np.ndarray, features: Any, weights: np.ndarray) -> np.ndarray:
        _, inner, bias, outer = self._split(parameters)
        hidden = np.tanh(features @ inner + bias)
        before = weights[:, None] * outer * (1 - hidden**2)
        grads = weights @ features, (features.T @ before).ravel(), before.sum(axis=0)
        return np.concatenate([*grads, weights @ hidden])

    def _split(self, parameters: np.ndarray) -> tuple[np.ndarray, ...]:
        size = (len(parameters) - 2 * self.hidden) // (1 + self.hidden)
        layers = parameters[size:].reshape(size + 2, self.hidden)
        return parameters[:size], layers[:size], layers[size], layers[size + 1]


FORMS: Registry[type[Any]] = Registry(
    "form of reward",
    {
        "linear": f"{__name__}:Linear",
        "tabular": f"{__name__}:Tabular",
        "network": f"{__name__}:NeuralReward",
    },
)
