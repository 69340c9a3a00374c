"""The critic of the policy-gradient learners, and its estimates of action values."""

import math
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple, Self, cast

import numpy as np
from pydantic import Field, StrictBool, model_validator

from arena.agents.algorithms.common.central_critic import JOINT_OBS
from arena.agents.algorithms.common.returns import lambda_returns
from arena.agents.algorithms.common.sequence_states import SequenceStates
from arena.agents.algorithms.common.unique_states import UniqueStates
from arena.agents.algorithms.common.value_loss import mean_square, squared_error
from arena.agents.networks.architecture import Architecture, NetworkShape, shape_of
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.agents.networks.recurrent import Cell, RecurrentNetwork
from arena.agents.policies.recurrent import CRITIC_MEMORY
from arena.agents.rewards import RewardSettings
from arena.core.distinct import totals
from arena.core.errors import ArenaError
from arena.core.settings import Momentum, Passes, Positive, Share
from arena.core.spec import GameSpec
from arena.core.streams import stream, subseed
from arena.envs.trajectories import Trajectories

States = UniqueStates | SequenceStates
_LARGEST_RATIO = 2.0


class CriticSettings(RewardSettings, Architecture):
    layer_norm: bool = True
    """Normalise each hidden layer. Without it self-play ends far more exploitable."""
    memory: Cell | None = None
    """gru or lstm: both networks remember what a seat has seen and done earlier in its game."""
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
    reward_scale: Positive = 1.0
    """Multiplies rewards. The weights of entropy and of a magnet are in the scaled unit."""
    momentum: Momentum = 0.0
    """Adam's first beta. It is 0 because in self-play the target moves."""
    max_grad_norm: Annotated[float, Field(ge=0)] = 0.5
    """A network's gradient is scaled down to this norm, if it is larger. 0 sets no limit."""
    balance: Share = 0.5
    """In fitting: 0 weights a situation by how often it occurs, and 1 weights all alike."""

    def new_network(
        self, shape: NetworkShape, seed: int, dueling: bool, device: str
    ) -> NeuralNetwork:
        """With the memory, if its inputs are one seat's observations."""
        if self.memory and shape.spec:
            return RecurrentNetwork(shape, self, self.memory, seed, dueling, device)
        return NeuralNetwork(shape, self, seed, dueling, device)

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


class Estimates(NamedTuple):
    advantage: np.ndarray
    """For each row: its return less the critic's value, times the importance ratio."""
    action_values: np.ndarray
    """[situations, actions or 1]: the critic's values, as means over each situation's rows."""


class Critic:
    """It gives a value for each action, or one for the situation.

    It learns lambda returns, whose trace is weighted by the importance ratio: the policy's
    probability of an action over the explorer's. With one value for the situation, the advantages
    are GAE (Schulman et al. 2016). At a trace of 1, a wrong critic adds noise but no bias.
    """

    def __init__(
        self, spec: GameSpec, config: CriticSettings, seed: int, device: str, per_action: bool
    ) -> None:
        self._spec, self._config, self._per_action = spec, config, per_action
        joint_width = spec.seats * (math.prod(spec.obs_shape) + 1)
        shape = NetworkShape(joint_width, 0) if config.critic_sees_all else shape_of(spec)
        shape = shape._replace(outputs=len(spec.actions) if per_action else 1)
        shape = shape._replace(moves=spec.move_features if per_action and spec.listed else None)
        self._rng = stream(seed, "critic")
        self._network = config.new_network(shape, subseed(seed, "critic"), per_action, device)
        # Or before the first game has ended, its errors alone could teach a move that ends none.
        self._network.zero_head()
        self._optimiser = Optimiser(self._network, config.momentum, config.max_grad_norm)

    @property
    def recurrent_network(self) -> RecurrentNetwork | None:
        """Its network, if the explorer must keep a memory for that."""
        remembers = self._config.critic and isinstance(self._network, RecurrentNetwork)
        return cast(RecurrentNetwork, self._network) if remembers else None

    def estimate_and_fit(
        self, rows: Trajectories, states: States, policy: np.ndarray | None, rate_scale: float
    ) -> tuple[Estimates, dict[str, float]]:
        """Estimate a batch, and then fit the critic to it.

        `policy` holds the probabilities in `states`, unless actions are continuous.
        """
        config, count, situation = self._config, len(rows), states.inverse
        ratio = np.ones(count)
        if policy is not None:
            ratio = policy.take(situation[:count] * policy.shape[1] + rows.action)
            ratio = ratio / rows.probability
        if config.critic_sees_all:
            states = UniqueStates.of(rows, self._joint_inputs(rows))
        elif isinstance(states, SequenceStates) and config.critic:
            states = SequenceStates.of(rows, states.features, CRITIC_MEMORY)
        outputs, values = None, np.zeros((len(states.inputs), 1), np.float32)
        if config.critic:
            self._network.update_normaliser(states.features)
            outputs, values = states.forward(self._network)
        values = values.take(states.inverse, axis=0)
        if policy is not None and self._per_action:
            column, value = rows.action, np.einsum("ra,ra->r", policy.take(situation, 0), values)
        else:
            column, value = np.zeros(count, np.int64), values[:, 0]
        taken_value = values.take(np.arange(count) * values.shape[1] + column)
        trace = (config.trace if config.critic else 1.0) * np.minimum(ratio, _LARGEST_RATIO)
        reward = config.rewards(rows)
        returns = lambda_returns(reward, rows.next, value, taken_value, trace, config.discount)
        advantage = returns - taken_value
        if config.standardises_advantages:
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        visits = np.bincount(situation[:count])[:, None]
        means = totals(values[:count], situation[:count], len(visits)) / visits
        losses = self._fit(states, outputs, column, returns, rate_scale)
        return Estimates((ratio * advantage).astype(np.float32), means.astype(np.float32)), losses

    def _fit(
        self,
        states: States,
        values: Any,
        column: np.ndarray,
        returns: np.ndarray,
        rate_scale: float,
    ) -> dict[str, float]:
        """Least squares. `values` are the network's present outputs, which save a forward pass."""
        config, losses = self._config, {}
        epochs, count = config.critic_steps * config.critic, config.critic_minibatches
        parts: Iterable[Any] = [slice(None)] * epochs
        if count > 1:
            parts = states.parts(len(returns), epochs, count, self._rng)
        for step, part in enumerate(parts):
            trained: Any = slice(states.trained)
            situation = states.inverse[: len(returns)]
            if count > 1:
                trained, situation = np.unique(situation[part], return_inverse=True)
            if step or count > 1:
                inputs: Any = states.inputs[trained]
                values = self._network(inputs, states.legal[trained])
            taken = situation, column[part]
            loss, errors = squared_error(values, *taken, returns[part], config.balance)
            self._optimiser.step(loss, config.critic_learning_rate * rate_scale)
            losses["value_loss"] = mean_square(errors)
        return losses

    def state(self) -> dict[str, Any]:
        return self._optimiser.state() | {"rng": self._rng.bit_generator.state}

    def restore(self, state: dict[str, Any]) -> None:
        self._optimiser.restore(state)
        self._rng.bit_generator.state = state["rng"]

    def _joint_inputs(self, rows: Trajectories) -> np.ndarray:
        """A game that was cut off is valued as it stood at the seat's last decision."""
        if JOINT_OBS not in rows.columns:
            raise ArenaError("With critic_sees_all, learn needs rows played by learner.explorer.")
        source = np.arange(len(rows.all_seat))
        beyond = np.flatnonzero(rows.next >= len(rows))
        source[rows.next[beyond]] = beyond
        observations = rows.columns[JOINT_OBS].reshape(len(rows), -1).take(source, axis=0)
        return np.hstack([observations, rows.all_seat[:, None] == np.arange(self._spec.seats)])
