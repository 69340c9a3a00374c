"""The critic of the policy-gradient learners, and its estimates of action values."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import StrictBool, model_validator

from arena.agents.algorithms.common.action_values import squared_error
from arena.agents.algorithms.common.unique_states import UniqueStates
from arena.agents.networks.architecture import Architecture, NetworkShape, shape_of
from arena.agents.networks.devices import find_device
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.core.code.kernels import kernel
from arena.core.distinct import totals
from arena.core.errors import ArenaError
from arena.core.settings import Momentum, Passes, Positive, Share
from arena.core.spec import GameSpec
from arena.core.streams import stream, subseed
from arena.envs.trajectories import END, Trajectories

JOINT_OBS = "all_cards"
"""The column that holds what every seat observed."""

_LARGEST_RATIO = 2.0


class CriticSettings(Architecture):
    layer_norm: bool = True
    """Normalise each hidden layer. Without it self-play ends far more exploitable."""
    critic: StrictBool = True
    """Without one, actions are weighted by the game's own return, as in REINFORCE."""
    critic_sees_all: StrictBool = False
    """The critic reads every seat's observation. The policy never does."""
    critic_learning_rate: Positive = 0.01
    """Adam's rate for the critic, at the start."""
    critic_steps: Passes = 1
    """The critic's passes over each batch."""
    critic_minibatches: Passes = 1
    """Its updates in a pass."""
    trace: Share = 0.9
    """Lambda: 0 trusts the critic at the seat's next decision, and 1 follows the game played."""
    discount: Share = 1.0
    """For each further decision of the same seat."""
    reward_scale: Positive = 1.0
    """Multiplies rewards. The weights of entropy and of a magnet are in the scaled unit."""
    momentum: Momentum = 0.0
    """Adam's first beta. It is 0 because in self-play the target moves."""
    balance: Share = 0.5
    """In fitting: 0 weights a situation by how often it occurs, and 1 weights all alike."""

    @model_validator(mode="after")
    def _no_critic_setting_is_ignored(self) -> Self:
        if not self.critic:
            unused = ("critic_sees_all", "critic_learning_rate", "critic_steps", "trace")
            self.refuse_changes((*unused, "critic_minibatches"), "critic=true")
        if self.critic_sees_all:
            self.refuse_changes(("layers", "module", "normalise"), "critic_sees_all=false")
        return self

    @property
    def standardises_advantages(self) -> bool:
        return False


class ActionEstimates(NamedTuple):
    """Means over each situation's rows, [situations, actions]. Their sum is the whole estimate."""

    values: np.ndarray
    """The critic's."""
    positive: np.ndarray
    """The advantages above 0 (return minus value), each divided by its action's probability."""
    negative: np.ndarray
    """Those below 0. They are kept apart because PPO clips the two signs differently."""


class Critic:
    """It gives a value for each action, or one for the situation.

    A row's return is `reward + discount * (V + trace * ratio * (return - Q))`, where V, Q, that
    return and the importance ratio are those of the same seat's next decision. With one value for
    the situation this is GAE (Schulman et al. 2016). At a trace of 1, a wrong critic adds noise
    but no bias.
    """

    def __init__(
        self, spec: GameSpec, config: CriticSettings, seed: int, device: str, per_action: bool
    ) -> None:
        self._spec, self._config = spec, config
        joint_width = spec.seats * (math.prod(spec.obs_shape) + 1)
        shape = NetworkShape(joint_width, 0) if config.critic_sees_all else shape_of(spec)
        shape = shape._replace(outputs=len(spec.actions) if per_action else 1)
        shape = shape._replace(moves=spec.move_features if per_action else None)
        self._rng = stream(seed, "critic")
        self._network = NeuralNetwork(shape, config, subseed(seed, "critic"), dueling=per_action)
        self._optimiser = Optimiser(self._network.to(find_device(device)), config.momentum)

    def estimate_and_fit(
        self,
        rows: Trajectories,
        states: UniqueStates,
        situation: np.ndarray,
        policy: np.ndarray,
        rate_scale: float,
    ) -> tuple[ActionEstimates, dict[str, float]]:
        """Estimate a batch, and then fit the critic to it. `policy` has a row per `situation`."""
        config, count = self._config, len(rows)
        if config.critic_sees_all:
            states = UniqueStates.of(rows, self._joint_inputs(rows))
        index, values, graph = states.inverse, np.zeros((len(states.inputs), 1), np.float32), None
        if config.critic:
            self._network.update_normaliser(states.inputs)
            graph, values = states.forward(self._network)
        column = rows.action if values.shape[1] > 1 else np.zeros(count, np.int64)
        action = column if self._spec.continuous else rows.action
        returns, positive, negative = _lambda_returns(
            *(values, index, policy, situation, action, rows.probability, rows.next),
            config.reward_scale * rows.reward,
            config.discount,
            config.trace if config.critic else 1.0,
        )
        summed = totals(values.take(index[:count], axis=0), situation[:count], len(policy))
        visits = np.maximum(np.bincount(situation[:count], minlength=len(policy)), 1)[:, None]
        if config.standardises_advantages:
            advantage = returns - values[index[:count], 0]
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8) / rows.probability
            cell = situation[:count] * policy.shape[1] + action
            positive, negative = (
                np.bincount(cell, side(advantage, 0), policy.size).reshape(policy.shape)
                for side in (np.maximum, np.minimum)
            )
        rate = config.critic_learning_rate * rate_scale
        losses = self._fit(states, graph, values[: states.trained], column, returns, rate)
        return ActionEstimates(summed / visits, positive / visits, negative / visits), losses

    def _fit(
        self,
        states: UniqueStates,
        graph: Any,
        values: np.ndarray,
        column: np.ndarray,
        returns: np.ndarray,
        rate: float,
    ) -> dict[str, float]:
        config, losses = self._config, {}
        for step, part in enumerate(self._minibatches(len(returns))):
            trained: Any = slice(states.trained)
            at = states.inverse[: len(returns)]
            if config.critic_minibatches > 1:
                trained, at = np.unique(at[part], return_inverse=True)
            if step or config.critic_minibatches > 1:
                graph, values = self._network.forward_with_graph(
                    states.inputs[trained], legal=states.legal[trained]
                )
            loss, grad = squared_error(values, at, column[part], returns[part], config.balance)
            self._optimiser.step(graph, grad, rate)
            losses["value_loss"] = loss
        return losses

    def state(self) -> dict[str, Any]:
        return self._optimiser.state() | {"rng": self._rng.bit_generator.state}

    def restore(self, state: dict[str, Any]) -> None:
        self._optimiser.restore(state)
        self._rng.bit_generator.state = state["rng"]

    def _minibatches(self, rows: int) -> Iterator[Any]:
        """The rows of each update."""
        config = self._config
        for _ in range(config.critic_steps * config.critic):
            if config.critic_minibatches == 1:
                yield slice(None)
            else:
                order = self._rng.permutation(rows)
                yield from np.array_split(order, min(config.critic_minibatches, rows))

    def _joint_inputs(self, rows: Trajectories) -> np.ndarray:
        """A game that was cut off is valued as it stood at the seat's last decision."""
        if JOINT_OBS not in rows.columns:
            raise ArenaError("With critic_sees_all, learn needs rows played by learner.explorer.")
        source = np.arange(len(rows.all_seat))
        beyond = np.flatnonzero(rows.next >= len(rows))
        source[rows.next[beyond]] = beyond
        observations = rows.columns[JOINT_OBS].reshape(len(rows), -1).take(source, axis=0)
        return np.hstack([observations, rows.all_seat[:, None] == np.arange(self._spec.seats)])


@kernel
def _lambda_returns(
    values: np.ndarray,
    index: np.ndarray,
    policy: np.ndarray,
    situation: np.ndarray,
    action: np.ndarray,
    probability: np.ndarray,
    next_row: np.ndarray,
    reward: np.ndarray,
    discount: float,
    trace: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's return; and by situation and action, the summed advantages of each sign."""
    rows, stride = len(action), int(values.shape[1] > 1)
    returns, carried = np.empty(rows), np.zeros(len(index))
    positive, negative = np.zeros(policy.shape), np.zeros(policy.shape)
    for row in range(rows - 1, -1, -1):
        returns[row], after = reward[row], next_row[row]
        if after != END:
            expected = 0.0
            for choice in range(policy.shape[1]):
                expected += policy[situation[after], choice] * values[index[after], choice * stride]
            returns[row] += discount * (expected + trace * carried[after])
        advantage = returns[row] - values[index[row], action[row] * stride]
        ratio = policy[situation[row], action[row]] / probability[row]
        carried[row] = min(ratio, _LARGEST_RATIO) * advantage
        (positive if advantage > 0 else negative)[situation[row], action[row]] += (
            advantage / probability[row]
        )
    return returns, positive, negative
