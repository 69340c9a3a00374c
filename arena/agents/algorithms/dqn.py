"""Deep Q-learning (Mnih et al. 2015) with double Q targets (van Hasselt et al. 2016)."""

import copy
from typing import Any

import numpy as np

from arena.agents.algorithms.common.action_values import ValueSettings
from arena.agents.algorithms.common.value_learner import ValueLearner
from arena.agents.algorithms.common.value_loss import mean_square, squared_error
from arena.agents.buffers.replay import ReplayBuffer, ReplayBufferSettings
from arena.core.distinct import distinct
from arena.core.policy import Policy
from arena.core.ragged import alone, narrowed
from arena.core.settings import Rows
from arena.core.spec import GameSpec
from arena.core.storage.state import attributes
from arena.core.streams import stream
from arena.envs.trajectories import Trajectories

_UPDATES_IN_A_RESPONSE = 150  # for each decision of a game


class DQNSettings(ReplayBufferSettings, ValueSettings):
    target_every: Rows = 50
    """Updates between two copies to the target network."""
    double: bool = True
    """The learning network picks the next action. If not, the target network takes its best."""


class DQN(ValueLearner):
    """Double DQN: a best response to fixed opponents. It plays greedily, so it is exploitable."""

    name = "dqn"
    Config = DQNSettings
    needs = ("choices",)
    games_a_table = 64  # its updates follow its decisions, so it needs few iterations
    _checkpointed = attributes("_optimiser", "_target", "_replay", "_rng", "_clock", "_updates")

    def __init__(self, spec: GameSpec, config: DQNSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self._target = copy.deepcopy(self._network)
        self._replay = ReplayBuffer(spec, config)
        self.whole_games = self._replay.whole_games
        self._rng = stream(seed, "replay")
        self._updates = 0

    @staticmethod
    def response_defaults(games: int) -> dict[str, Any]:
        updates = float(np.clip(_UPDATES_IN_A_RESPONSE / max(games, 1), 0.001, 0.1))
        return {"updates_per_decision": updates, "learning_rate": 0.005, "target_every": 10}

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        super().start_from(parent, sigma, rng)
        self._target.load_state_dict(self._network.state_dict())

    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        self._apply_schedule()
        self._network.update_normaliser(self._replay.add_trajectories(rows, self._rng))
        updates_due = self.config.updates_by(self._clock.decisions) - self._updates
        losses = [self._update() for _ in range(updates_due)]
        return {"value_loss": sum(losses) / len(losses)} if losses else {}

    def remark(self) -> str:
        return self.config.remark(self.name, self._clock.decisions)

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
        self._step(loss)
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
