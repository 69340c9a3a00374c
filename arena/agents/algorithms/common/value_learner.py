"""What the learners with a network of action values share."""

from typing import Any

import numpy as np

from arena.agents.algorithms.common.action_values import ScheduleClock
from arena.agents.learner import TrajectoryLearner
from arena.agents.networks.architecture import shape_of
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.agents.policies.discrete import NetworkPolicy
from arena.core.policy import Policy
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed
from arena.core.streams import subseed


class ValueLearner(Checkpointed, TrajectoryLearner):
    """Its explorer follows a schedule, and its saved agent is greedy. It has `ValueSettings`.

    A subclass's `learn` counts the rows on the clock, applies the schedule and updates the
    network's normaliser, as `DQN.learn` does.
    """

    can_shard = True
    explorer: NetworkPolicy
    _weights_stream = "values"  # the random stream of the first weights

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        seed = subseed(seed, self._weights_stream)
        self._network = NeuralNetwork(shape_of(spec), config, seed, config.dueling, device)
        self._optimiser = Optimiser(self._network, config.momentum)
        self._clock = ScheduleClock(spec, config.horizon)
        self.explorer = NetworkPolicy(self.name, spec, self._network, *config.exploration_at(0))

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        self.explorer.start_from(parent, sigma, rng)

    def snapshot(self) -> NetworkPolicy:
        return self.explorer.frozen(self.config, temperature=0.0)

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.config.set_exploration(self.explorer, self._clock.progress)

    def _take_gradient_step(self, loss: Any) -> None:
        self._optimiser.step(loss, self.config.rate_at(self._clock.progress))
