"""The policy of a network whose actions are discrete."""

import copy
from typing import Any, Self

import numpy as np

from arena.agents.learner import Explorer
from arena.agents.networks.architecture import Architecture, shape_of
from arena.agents.networks.features import features
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.value_head import ValueHead
from arena.agents.policies.stored_network import (
    StoredNetwork,
    stored_exploration,
    stored_value_head,
)
from arena.core.batches import as_asked, as_batch
from arena.core.distinct import distinct
from arena.core.errors import ArenaError
from arena.core.policy import Policy
from arena.core.ragged import with_choice
from arena.core.sampling import softmax
from arena.core.spec import GameSpec


class NetworkPolicy(StoredNetwork, Explorer):
    """A softmax of the network's outputs, greedy at temperature 0, with uniform exploration."""

    temperature: float
    exploration: float

    def __init__(
        self,
        name: str,
        spec: GameSpec,
        network: NeuralNetwork,
        temperature: float,
        exploration: float = 0.0,
        value_head: ValueHead | None = None,
    ) -> None:
        super().__init__(name, spec)
        self.network, self.temperature, self.exploration = network, temperature, exploration
        self.value_head, self.runs_code = value_head, bool(network.architecture.module)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        return self.network.predict(inputs)

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, allowed = as_batch(self.spec, obs, legal)
        inputs = features(self.spec, seen, player)
        return as_asked(self.probabilities_of(inputs, allowed), allowed, legal)

    def probabilities_of(self, inputs: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """From features, and a mask or slots."""
        if self.network.scorer:  # few situations recur in such games
            return self.predict_each(inputs, legal)
        first, inverse = distinct(inputs, legal)
        unique = self.predict_each(inputs.take(first, axis=0), legal.take(first, axis=0))
        return unique.take(inverse, axis=0)

    def predict_each(self, inputs: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """As `probabilities_of`, without merging equal rows."""
        if self.network.scorer:  # a forced move needs no score
            rows, outputs = with_choice(legal), np.zeros(legal.shape, np.float32)
            outputs[rows] = self.network.predict(inputs[rows], legal=legal[rows])
        else:
            outputs = self.network.predict(inputs)
        return softmax(outputs, legal, self.temperature, self.exploration)

    def frozen(
        self, config: Architecture, temperature: float = 1.0, network: NeuralNetwork | None = None
    ) -> "NetworkPolicy":
        """A copy on the CPU that neither explores nor learns, with its own network or another."""
        network = copy.deepcopy(network or self.network).cpu()
        policy = NetworkPolicy(self.name, self.spec, network, temperature, 0.0, self.value_head)
        return policy.made_with(config)

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        take_weights(self, parent, isinstance(parent, NetworkPolicy), sigma, rng)

    def contents(self) -> dict[str, Any]:
        head = self.value_head
        return {
            "architecture": self.network.architecture.model_dump(mode="json"),
            "dueling": self.network.dueling,
            "temperature": self.temperature,
            "exploration": self.exploration,
            "weights": self.network.state(),
            **({"value_unit": head.unit} if head else {}),
            **({"value_offset": head.offset} if head and head.offset else {}),
        }

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        architecture = Architecture.checked(contents["architecture"], "network setting")
        head = stored_value_head(spec, contents)
        network = NeuralNetwork(shape_of(spec, head), architecture, 0, bool(contents["dueling"]))
        network.restore(contents["weights"])
        return cls("agent", spec, network, *stored_exploration(contents), head)


def take_weights(
    child: Any, parent: Any, is_same_kind: bool, sigma: float, rng: np.random.Generator
) -> None:
    """Give one policy's network those of its parent's, each times `1 + sigma * N(0, 1)`."""
    if not is_same_kind or _design(parent.network) != _design(child.network):
        raise ArenaError(
            f"{child.name} can start only from a network like its own, and {parent.name} is "
            "none. Give the learner the parent's settings, or leave out the parent."
        )
    state = parent.network.state()
    for name, weight in parent.network.named_parameters():
        state[name] = state[name] * (1 + sigma * rng.standard_normal(weight.shape, np.float32))
    child.network.restore(state)


def _design(network: NeuralNetwork) -> tuple[Architecture, bool, int]:
    return network.architecture, network.dueling, network.head.out_features
