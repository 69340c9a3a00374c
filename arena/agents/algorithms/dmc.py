"""Deep Monte Carlo (Zha et al. 2021): regress each move's score on the return that followed it.

Unlike the paper, it has one network for all seats, and its exploration falls during the run.
"""

import copy
import math
from typing import Annotated

import numpy as np
import torch
from pydantic import Field

from arena.agents.algorithms.common.action_values import ValueSettings
from arena.agents.algorithms.common.returns import lambda_returns
from arena.agents.algorithms.common.value_learner import ValueLearner
from arena.agents.algorithms.common.value_loss import mean_square, squared_error
from arena.agents.networks.features import features
from arena.agents.policies.discrete import NetworkPolicy
from arena.core.policy import Policy
from arena.core.ragged import alone, narrowed, with_choice
from arena.core.sampling import shuffled_parts
from arena.core.settings import Batch, Passes, Positive, Share
from arena.core.shards import all_gather
from arena.core.spec import GameSpec
from arena.core.storage.state import attributes
from arena.core.streams import stream
from arena.envs.trajectories import Trajectories


class DMCSettings(ValueSettings):
    learning_rate: Positive = 0.001
    """Adam's rate for the scores, at the start."""
    exploration: Share = 0.05
    """The share of uniformly random actions, at the start."""
    final_exploration: Share = 0.01
    """The same at the end, if that is lower."""
    dueling: bool = True
    """Learn a value and advantages apart."""
    trace: Share = 1.0
    """Lambda. 1 regresses on the final return; less trusts the best score of later choices."""
    win_bonus: Annotated[float, Field(ge=0)] = 0.0
    """Is added to a seat's last reward if that is above 0, and taken from it if it is below."""
    batch: Batch = 512
    """Decisions in an update."""
    epochs: Passes = 1
    """Passes over the games of an iteration, which are then dropped."""
    averaging: Share = 0.05
    """The saved agent has a running average of the weights, over about this share of the run."""


class DMC(ValueLearner):
    """Deep Monte Carlo: self-play for long games with many moves. It plays greedily."""

    name = "dmc"
    Config = DMCSettings
    needs = ("choices",)
    whole_games = True
    usual_rollout = 4
    min_games_per_table = 64
    _weights_stream = "scores"
    _checkpointed = attributes("_optimiser", "_average", "_rng", "_clock", lessons="_iterations")

    def __init__(self, spec: GameSpec, config: DMCSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        if not spec.listed:  # or the first scores may favour one action everywhere, such as a draw
            self._network.zero_head()
        self._rng, self._iterations = stream(seed, "minibatches"), 0
        self._average = copy.deepcopy(self._network)

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        super().start_from(parent, sigma, rng)
        self._average.load_state_dict(self._network.state_dict())

    @torch.enable_grad()
    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        config = self.config
        self._clock.count(rows, progress)
        self.config.set_exploration(self.explorer, self._clock.progress)
        # A forced move's score decides nothing, and no other score is learned from it.
        chosen = with_choice(rows.choices)
        by_shard = all_gather(len(chosen))
        if not by_shard.all():
            return {}
        inputs = features(self.spec, rows.all_obs, rows.all_seat)
        self._network.update_normaliser(inputs)
        returns = self._returns(rows, inputs, chosen)
        count, losses = math.ceil(by_shard.sum() / config.batch), []
        for part in map(chosen.take, shuffled_parts(len(chosen), config.epochs, count, self._rng)):
            losses.append(self._update(inputs[part], rows.action[part], returns[part]))
        self._iterations += 1
        share = 1 / (1 + config.averaging * self._iterations)
        self._average.soft_update(self._network, share)
        return {"value_loss": sum(losses) / len(losses)}

    def snapshot(self) -> NetworkPolicy:
        return self.explorer.frozen(self.config, temperature=0.0, network=self._average)

    def _returns(self, rows: Trajectories, inputs: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The final return. It bootstraps from max Q on truncation, and with a trace below 1."""
        trace, best = np.ones(len(inputs)), np.zeros(len(inputs))
        trace[chosen], trace[len(rows) :] = self.config.trace, 0
        used = np.flatnonzero(trace < 1)
        legal = narrowed(rows.all_legal[used])
        best[used] = np.where(legal, self._network.predict(inputs[used], legal), -np.inf).max(1)
        bonus = self.config.win_bonus * self.config.reward_scale
        reward = self.config.rewards(rows) + bonus * np.sign(rows.reward) * rows.terminated
        return lambda_returns(reward, rows.next, best, best, trace, self.config.discount)

    def _update(self, inputs: np.ndarray, action: np.ndarray, returns: np.ndarray) -> float:
        """A scorer needs only the move that was made."""
        made = alone(action) if self._network.scorer else None
        column = action if made is None else np.zeros_like(action)
        scores = self._network(inputs, made)
        loss, errors = squared_error(scores, np.arange(len(action)), column, returns)
        self._take_gradient_step(loss)
        return mean_square(errors)
