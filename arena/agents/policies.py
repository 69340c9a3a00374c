"""The policy of a network."""

import copy
from pathlib import Path
from typing import Any, Self

import numpy as np

from arena.agents.agent_file import write_agent
from arena.agents.networks import Architecture, Network, features
from arena.core.distinct import distinct
from arena.core.files import user_path
from arena.core.policy import Policy, as_batch
from arena.core.sampling import softmax
from arena.core.spec import GameSpec


class NetworkPolicy(Policy):
    """A softmax of the network's outputs, greedy at temperature 0, with uniform exploration."""

    spec: GameSpec

    def __init__(
        self,
        name: str,
        spec: GameSpec,
        network: Network,
        temperature: float,
        exploration: float = 0.0,
    ) -> None:
        self.name, self.spec, self.network = name, spec, network
        self.temperature, self.exploration = temperature, exploration
        self.origin: dict[str, Any] = {}
        """The learner that made it, and that learner's settings."""

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, allowed = as_batch(self.spec, obs, legal)
        inputs = features(self.spec, seen, player)
        first, inverse = distinct(inputs, allowed)
        outputs = self.network.answer(inputs.take(first, axis=0))
        probabilities = softmax(
            outputs, allowed.take(first, axis=0), self.temperature, self.exploration
        )
        return probabilities.take(inverse, axis=0).reshape(np.shape(legal))

    def frozen(self, config: Architecture) -> "NetworkPolicy":
        """A copy on the CPU that neither explores nor follows further learning."""
        network = copy.deepcopy(self.network).cpu()
        policy = NetworkPolicy(self.name, self.spec, network, self.temperature)
        policy.origin = {"learner": self.name, "config": config.model_dump(mode="json")}
        return policy

    def save(self, path: str | Path) -> None:
        contents = {
            "architecture": self.network.architecture.model_dump(mode="json"),
            "dueling": self.network.dueling,
            "temperature": self.temperature,
            "exploration": self.exploration,
            "weights": self.network.state(),
        }
        write_agent(user_path(path), self.spec, "network", self.origin, contents)

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        architecture = Architecture.checked(contents["architecture"], "network setting")
        network = Network(spec, architecture, 0, bool(contents["dueling"]))
        network.restore(contents["weights"])
        temperature, exploration = float(contents["temperature"]), float(contents["exploration"])
        if not (temperature >= 0 and 0 <= exploration <= 1):
            raise ValueError("its temperature or exploration is impossible")
        return cls("agent", spec, network, temperature, exploration)
