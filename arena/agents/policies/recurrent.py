"""The policy of a network with memory. Its actor keeps that memory for each seat and table."""

import copy
from typing import Any, Self, get_args

import numpy as np

from arena.agents.learner import Explorer
from arena.agents.networks.architecture import Architecture, shape_of
from arena.agents.networks.features import features
from arena.agents.networks.recurrent import Cell, RecurrentNetwork, Sequences
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.continuous import drawn_action, gaussian_shape
from arena.agents.policies.discrete import take_weights
from arena.core.policy import Actor, Moves, Policy, Turn
from arena.core.ragged import narrowed
from arena.core.sampling import softmax
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes

PREVIOUS, MEMORY, CRITIC_MEMORY = "previous_action", "memory", "critic_memory"
"""The columns that hold what the networks knew before each decision, beside its observation."""


class RecurrentPolicy(StoredPolicy, Explorer):
    """It samples a softmax or a Gaussian. An explorer also keeps the memory of its `critic`."""

    kind = "recurrent"
    has_memory = True
    exploration: float

    def __init__(
        self,
        name: str,
        spec: GameSpec,
        network: RecurrentNetwork,
        exploration: float = 0.0,
        critic: RecurrentNetwork | None = None,
    ) -> None:
        super().__init__(name, spec)
        self.network, self.exploration, self.critic = network, exploration, critic
        self.runs_code = bool(network.architecture.module)

    def actor(self, tables: int, seats: int) -> Actor:
        return RecurrentActor(self, tables, seats)

    def frozen(self, config: Architecture, network: RecurrentNetwork) -> "RecurrentPolicy":
        """With a copy of that network on the CPU. It neither explores nor learns."""
        return RecurrentPolicy(self.name, self.spec, copy.deepcopy(network).cpu()).made_with(config)

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        fits = isinstance(parent, RecurrentPolicy) and parent.network.kind == self.network.kind
        take_weights(self, parent, fits, sigma, rng)

    def contents(self) -> dict[str, Any]:
        return {
            "architecture": self.network.architecture.model_dump(mode="json"),
            "memory": self.network.kind,
            "weights": self.network.state(),
        }

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        architecture = Architecture.checked(contents["architecture"], "network setting")
        width = contents["weights"]["cell.weight_hh_l0"].shape[1]
        if contents["memory"] not in get_args(Cell) or architecture.hidden[-1:] != (width,):
            raise ValueError("its memory does not fit its architecture")
        shape = gaussian_shape(spec) if spec.continuous else shape_of(spec)
        network = RecurrentNetwork(shape, architecture, contents["memory"], 0)
        network.restore(contents["weights"])
        return cls("agent", spec, network)


class RecurrentActor(Checkpointed):
    _checkpointed = attributes("_previous", "_memories")

    def __init__(self, policy: RecurrentPolicy, tables: int, seats: int) -> None:
        spec, self._policy = policy.spec, policy
        self._networks = {MEMORY: policy.network}
        if policy.critic:
            self._networks[CRITIC_MEMORY] = policy.critic
        self._memories = [
            np.zeros((tables, seats, network.memory_size), np.float32)
            for network in self._networks.values()
        ]
        self._previous = np.zeros((tables, seats, *spec.action_shape), spec.action_dtype)

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        spec, place = self._policy.spec, (turn.table, turn.player)
        inputs, legal = features(spec, turn.obs, turn.player), narrowed(turn.legal)
        previous = self._previous[place] if turn.previous is None else turn.previous.copy()
        previous[turn.first] = 0 if spec.continuous else -1
        columns, outputs = {PREVIOUS: previous}, {}
        for (name, network), memories in zip(self._networks.items(), self._memories, strict=True):
            columns[name] = memory = memories[place]
            memory[turn.first] = 0
            sequences = Sequences.of_one_step(inputs, previous, memory)
            outputs[name], memories[place] = network.step(sequences, legal)
        if spec.continuous:
            mean, log_spread = np.hsplit(outputs[MEMORY], 2)
            moves = drawn_action(spec, mean, log_spread, rng, **columns)
        else:
            chances = softmax(outputs[MEMORY], legal, 1.0, self._policy.exploration)
            moves = Moves.drawn(chances, legal, rng, **columns)
        self._previous[place] = moves.action
        return moves
