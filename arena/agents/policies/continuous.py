"""The policy of a network whose actions are continuous."""

import copy
from typing import Any, Self

import numpy as np

from arena.agents.learner import Explorer
from arena.agents.networks.architecture import Architecture, NetworkShape, shape_of
from arena.agents.networks.features import features
from arena.agents.networks.network import NeuralNetwork
from arena.agents.policies.agent_file import StoredPolicy
from arena.core.batches import as_rows
from arena.core.policy import Moves, Turn, rescale_actions
from arena.core.spec import GameSpec

UNCLIPPED_ACTION = "drawn"
"""The column that holds a sampled action before it was cut to the bounds."""


class ContinuousPolicy(StoredPolicy, Explorer):
    """A network with spreads samples a Gaussian. One without plays the tanh of its outputs."""

    kind = "steering"

    def __init__(self, name: str, spec: GameSpec, network: NeuralNetwork) -> None:
        super().__init__(name, spec)
        self.network, self.samples = network, network.log_spread is not None
        self.runs_code = bool(network.architecture.module)

    def mean(self, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean action, scaled to bounds of -1 and 1; and the log of any spreads."""
        outputs = self.network.predict(features(self.spec, obs, None))
        mean, log_spread = np.hsplit(outputs, [len(self.spec.actions)])
        return mean if self.samples else np.tanh(mean), log_spread

    def actions(self, obs: np.ndarray) -> np.ndarray:
        rows, shape = as_rows(self.spec, obs)
        return rescale_actions(self.spec, self.mean(rows)[0]).reshape(shape)

    def act_continuous(self, turn: Turn, rng: np.random.Generator) -> Moves:
        return drawn_action(self.spec, *self.mean(turn.obs), rng)

    def frozen(
        self, config: Architecture, network: NeuralNetwork | None = None
    ) -> "ContinuousPolicy":
        network = copy.deepcopy(network or self.network).cpu()
        return ContinuousPolicy(self.name, self.spec, network).made_with(config)

    def contents(self) -> dict[str, Any]:
        return {
            "architecture": self.network.architecture.model_dump(mode="json"),
            "samples": self.samples,
            "weights": self.network.state(),
        }

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        architecture = Architecture.checked(contents["architecture"], "network setting")
        shape = gaussian_shape(spec) if contents["samples"] else shape_of(spec)
        network = NeuralNetwork(shape, architecture, 0)
        network.restore(contents["weights"])
        return cls("agent", spec, network)


def drawn_action(
    spec: GameSpec,
    mean: np.ndarray,
    log_spread: np.ndarray,
    rng: np.random.Generator,
    **columns: np.ndarray,
) -> Moves:
    """Without spreads, the mean."""
    drawn = mean
    if log_spread.size:
        drawn = mean + np.exp(log_spread) * rng.standard_normal(mean.shape, np.float32)
    return Moves.continuous(rescale_actions(spec, drawn), **columns, **{UNCLIPPED_ACTION: drawn})


def gaussian_shape(spec: GameSpec) -> NetworkShape:
    return shape_of(spec)._replace(learns_std=True)
