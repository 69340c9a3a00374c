"""Deep Q-learning (Mnih et al. 2015) with double Q targets (van Hasselt et al. 2016)."""

import copy
from typing import Any

import numpy as np

from arena.agents.algorithms.common.action_values import ScheduleClock, ValueSettings
from arena.agents.algorithms.common.value_loss import mean_square, squared_error
from arena.agents.buffers.replay import ReplayBuffer, ReplayBufferSettings
from arena.agents.learner import TrajectoryLearner
from arena.agents.networks.architecture import shape_of
from arena.agents.networks.devices import find_device
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.agents.policies.discrete import NetworkPolicy
from arena.core.distinct import distinct
from arena.core.policy import Policy
from arena.core.ragged import alone, narrowed
from arena.core.settings import Rows
from arena.core.spec import GameSpec
from arena.core.streams import stream, subseed
from arena.envs.trajectories import Trajectories

_UPDATES_IN_A_RESPONSE = 150  # for each decision of a game


class DQNSettings(ReplayBufferSettings, ValueSettings):
    target_every: Rows = 50
    """Updates between two copies to the target network."""
    double: bool = True
    """The learning network picks the next action. If not, the target network takes its best."""


class DQN(TrajectoryLearner):
    """Double DQN: a best response to fixed opponents. It plays greedily, so it is exploitable."""

    name = "dqn"
    Config = DQNSettings
    needs = ("choices",)
    games_a_table = 64  # its updates follow its decisions, so it needs few iterations
    explorer: NetworkPolicy

    def __init__(self, spec: GameSpec, config: DQNSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self._network = NeuralNetwork(
            shape_of(spec), config, subseed(seed, "values"), config.dueling
        )
        self._network.to(find_device(device))
        self._target = copy.deepcopy(self._network)
        self._optimiser = Optimiser(self._network, config.momentum)
        self._replay = ReplayBuffer(spec, config)
        self.whole_games = self._replay.whole_games
        self._rng = stream(seed, "replay")
        self._clock = ScheduleClock(spec, config.horizon)
        self._updates = 0
        self.explorer = NetworkPolicy(self.name, spec, self._network, *config.exploration_at(0))

    @staticmethod
    def response_defaults(games: int) -> dict[str, Any]:
        updates = float(np.clip(_UPDATES_IN_A_RESPONSE / max(games, 1), 0.001, 0.1))
        return {"updates_per_decision": updates, "learning_rate": 0.005, "target_every": 10}

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        self.explorer.start_from(parent, sigma, rng)
        self._target.load_state_dict(self._network.state_dict())

    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        self._apply_schedule()
        self._network.update_normaliser(self._replay.add_trajectories(rows, self._rng))
        updates_due = self.config.updates_by(self._clock.decisions) - self._updates
        losses = [self._update() for _ in range(updates_due)]
        return {"value_loss": sum(losses) / len(losses)} if losses else {}

    def snapshot(self) -> NetworkPolicy:
        return self.explorer.frozen(self.config, temperature=0.0)

    def remark(self) -> str:
        return self.config.remark(self.name, self._clock.decisions)

    def _apply_schedule(self) -> None:
        choice = self.config.exploration_at(self._clock.progress)
        self.explorer.temperature, self.explorer.exploration = choice

    def _update(self) -> float:
        batch = self._replay.sample_batch(self._clock.progress, self._rng)
        target = batch["earned"]
        continuing = np.flatnonzero(batch["weight"])
        target[continuing] += batch["weight"][continuing] * self._next_value(
            batch["next_inputs"].take(continuing, axis=0),
            batch["next_legal"].take(continuing, axis=0),
        )
        legal, action = batch["legal"], batch["action"]
        if self.spec.listed:
            legal, action = alone(action), np.zeros_like(action)
        first, situation = distinct(batch["inputs"], legal)
        values = self._network(batch["inputs"].take(first, axis=0), legal[first])
        loss, errors = squared_error(values, situation, action, target, 0, batch.get("importance"))
        self._optimiser.step(loss, self.config.rate_at(self._clock.progress))
        self._replay.update_priorities(batch, errors)
        self._updates += 1
        if self._updates % self.config.target_every == 0:
            self._target.load_state_dict(self._network.state_dict())
        return mean_square(errors)

    def _next_value(self, inputs: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """The target network's value of the legal action that the learning network rates best."""
        first, situation = distinct(inputs, legal := narrowed(legal))
        inputs, legal = inputs.take(first, axis=0), legal.take(first, axis=0)
        values = self._target.predict(inputs, legal)
        online = self._network.predict(inputs, legal) if self.config.double else values
        return values[situation, np.where(legal, online, -np.inf).argmax(axis=1)[situation]]

    def state(self) -> dict[str, Any]:
        return {
            "optimiser": self._optimiser.state(),
            "target": self._target.state(),
            "replay": self._replay.state(),
            "rng": self._rng.bit_generator.state,
            "clock": self._clock.state(),
            "updates": self._updates,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._optimiser.restore(state["optimiser"])
        self._target.restore(state["target"])
        self._replay.restore(state["replay"])
        self._rng.bit_generator.state = state["rng"]
        self._clock.restore(state["clock"])
        self._updates = state["updates"]
        self._apply_schedule()
