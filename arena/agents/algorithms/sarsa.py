"""Sarsa(lambda) (Rummery and Niranjan 1994) with a network, from each fresh batch."""

from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import model_validator

from arena.agents.algorithms.common.action_values import ValueSettings
from arena.agents.algorithms.common.returns import lambda_returns
from arena.agents.algorithms.common.value_learner import ValueLearner
from arena.agents.algorithms.common.value_loss import mean_square, squared_error
from arena.agents.networks.features import features
from arena.core.distinct import distinct
from arena.core.sampling import shuffled_parts, softmax
from arena.core.settings import Passes, Share
from arena.core.spec import GameSpec
from arena.core.storage.state import attributes
from arena.core.streams import stream
from arena.envs.trajectories import Trajectories


class SarsaSettings(ValueSettings):
    layer_norm: bool = True
    """Normalise each hidden layer. It keeps values stable without a target network."""
    dueling: bool = True
    """Learn a value and advantages apart."""
    target: Literal["on-policy", "expected", "off-policy"] = "on-policy"
    """The next value: of the action taken, the explorer's mean, or a greedier policy's mean."""
    target_exploration: Share = 0.05
    """That greedier policy's share of random actions. With 0 this is Q-learning."""
    trace: Share = 0.8
    """Lambda: 0 trusts the next value, and 1 follows the game played."""
    epochs: Passes = 1
    """Passes over each batch."""
    minibatches: Passes = 1
    """Updates in a pass."""

    @model_validator(mode="after")
    def _no_setting_is_ignored(self) -> Self:
        if self.target != "off-policy":
            self.refuse_changes(["target_exploration"], "target=off-policy")
        return self


class Sarsa(ValueLearner):
    """Sarsa: action values from fresh play, without replay. The saved agent plays greedily."""

    name = "sarsa"
    Config = SarsaSettings
    _checkpointed = attributes("_optimiser", "_rng", "_clock")

    def __init__(self, spec: GameSpec, config: SarsaSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self._rng = stream(seed, "minibatches")

    @torch.enable_grad()
    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        if not len(rows):
            return {}
        config, inputs = self.config, features(self.spec, rows.all_obs, rows.all_seat)
        self._network.update_normaliser(inputs)
        returns, losses = self.returns(rows), []
        for part in shuffled_parts(len(rows), config.epochs, config.minibatches, self._rng):
            first, situation = distinct(inputs[part], rows.legal[part])
            values = self._network(inputs[part[first]], rows.legal[part[first]])
            loss, errors = squared_error(values, situation, rows.action[part], returns[part])
            self._take_gradient_step(loss)
            losses.append(mean_square(errors))
        self.config.set_exploration(self.explorer, self._clock.progress)
        return {"value_loss": sum(losses) / len(losses)}

    def returns(self, rows: Trajectories) -> np.ndarray:
        """Off the policy, a trace is cut as in Retrace (Munos et al. 2016)."""
        config, inputs = self.config, features(self.spec, rows.all_obs, rows.all_seat)
        first, situation = distinct(inputs, rows.all_legal)
        values = self._network.predict(inputs[first], rows.all_legal[first])[situation]
        choice = self.explorer.temperature, self.explorer.exploration
        if config.target == "off-policy":
            choice = 0.0, config.target_exploration
        policy = softmax(values, rows.all_legal, *choice)
        chosen, trace = np.arange(len(values)), np.full(len(rows), config.trace)
        next_value, taken_value = (policy * values).sum(axis=1), values[chosen, rows.all_action]
        if config.target == "on-policy":
            cut_off = np.isin(chosen, rows.next[rows.truncated])  # where no action followed
            next_value = np.where(cut_off, next_value, taken_value)
        elif config.target == "off-policy":
            trace *= np.minimum(policy[chosen[: len(rows)], rows.action] / rows.probability, 1)
        reward = config.rewards(rows)
        return lambda_returns(reward, rows.next, next_value, taken_value, trace, config.discount)

    def state(self) -> dict[str, Any]:
        return super().state() | {"choice": [self.explorer.temperature, self.explorer.exploration]}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.explorer.temperature, self.explorer.exploration = state["choice"]
