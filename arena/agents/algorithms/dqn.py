"""Deep Q-learning (Mnih et al. 2015) with double Q targets (van Hasselt et al. 2016)."""

import copy
from typing import Any

import numpy as np
import torch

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
    min_games_per_table = 64  # it updates in proportion to decisions, not to iterations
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

    @torch.enable_grad()
    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        self.config.set_exploration(self.explorer, self._clock.progress)
        self._network.update_normaliser(self._replay.add_trajectories(rows, self._rng))
        updates_due = self.config.updates_by(self._clock.decisions) - self._updates
        losses = [self._update() for _ in range(updates_due)]
        return {"value_loss": sum(losses) / len(losses)} if losses else {}

    def final_notice(self) -> str:
        return self.config.final_notice(self.name, self._clock.decisions)

    def _update(self) -> float:
        batch = self._replay.sample_batch(self._clock.progress, self._rng)
        legal, action, importance = batch["legal"], batch["action"], batch.get("importance")
        if self.spec.listed:  # only the move that was made is scored
            legal, action = alone(action), np.zeros_like(action)
        first, situation = distinct(batch["inputs"], legal)
        q_values = self._network(batch["inputs"].take(first, axis=0), legal[first])
        target = self._td_target(batch)
        loss, errors = squared_error(q_values, situation, action, target, importance=importance)
        self._take_gradient_step(loss)
        self._replay.update_priorities(batch, errors)
        self._updates += 1
        if self._updates % self.config.target_every == 0:
            self._target.load_state_dict(self._network.state_dict())
        return mean_square(errors)

    def _td_target(self, batch: dict[str, np.ndarray]) -> np.ndarray:
        """`reward + discount * Q_target(next, argmax Q(next))`. An ending has a discount of 0."""
        target, discount = batch["earned"], batch["weight"]
        going = np.flatnonzero(discount)
        inputs, legal = (batch[name].take(going, axis=0) for name in ("next_inputs", "next_legal"))
        first, situation = distinct(inputs, legal := narrowed(legal))
        inputs, legal = inputs.take(first, axis=0), legal.take(first, axis=0)
        q_target = self._target.predict(inputs, legal)
        q_online = self._network.predict(inputs, legal) if self.config.double else q_target
        best = np.where(legal, q_online, -np.inf).argmax(axis=1)
        target[going] += discount[going] * q_target[situation, best[situation]]
        return target
