"""What the policy-gradient learners share. Each supplies only its `action_weights`."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from pydantic import Field, StrictBool

from arena.agents.algorithms.common.action_values import ScheduleClock
from arena.agents.algorithms.common.critic import (
    JOINT_OBS,
    ActionEstimates,
    Critic,
    CriticSettings,
)
from arena.agents.algorithms.common.unique_states import UniqueStates
from arena.agents.learner import TrajectoryLearner
from arena.agents.networks.architecture import shape_of
from arena.agents.networks.devices import find_device
from arena.agents.networks.features import features
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.agents.policies.continuous import (
    UNCLIPPED_ACTION,
    ContinuousPolicy,
    gaussian_log_prob,
    gaussian_shape,
)
from arena.agents.policies.discrete import NetworkPolicy
from arena.core.errors import ArenaError
from arena.core.policy import Actor, Moves, Policy, Sampler, Turn
from arena.core.sampling import softmax
from arena.core.settings import Positive, Rows, Share, linear_decay
from arena.core.spec import GameSpec
from arena.core.streams import stream, subseed
from arena.envs.trajectories import Trajectories

Weight = Annotated[float, Field(ge=0)]
_LARGEST_LOG_RATIO = 2.0


class ActorSettings(CriticSettings):
    learning_rate: Positive = 0.004
    """Adam's rate for the policy, at the start."""
    final_learning_rate_share: Share = 0.05
    """Both rates fall linearly to this share of their first value."""
    exploration: Share = 0.0
    """The share of uniformly random actions. The estimates allow for it."""
    averaging: Share = 0.2
    """The saved agent has a running average of the weights, over about this share of the run."""
    horizon: Rows = 1_000_000
    """In a loop that gives no progress: the decisions after which schedules are half way."""


class EntropyBonusSettings(ActorSettings):
    entropy: Weight = 0.2
    """The weight of the policy's entropy, at the start. Self-play cycles with too little."""
    final_entropy: Weight = 0.05
    """The same at the end, if that is lower."""

    standardise: StrictBool = False
    """Shift and scale each batch's advantages to a mean of 0 and a deviation of 1."""
    spread: Positive = 0.6
    """Of continuous actions at the start, where the bounds are at -1 and 1. It is learned."""

    @property
    def standardises_advantages(self) -> bool:
        return self.standardise

    def entropy_at(self, progress: float) -> float:
        return linear_decay(self.entropy, self.final_entropy, progress)


class PolicyBatch(NamedTuple):
    """A batch's distinct situations, or some of them."""

    inputs: np.ndarray
    legal: np.ndarray
    old_policy: np.ndarray
    """[situations, actions]: the probabilities before this iteration's updates."""
    estimate: ActionEstimates
    weight: np.ndarray
    """Of each situation in the loss."""

    def select(self, rows: np.ndarray | slice) -> "PolicyBatch":
        estimate = ActionEstimates(*(column[rows] for column in self.estimate))
        inputs, legal, old_policy, _, weight = self
        return PolicyBatch(inputs[rows], legal[rows], old_policy[rows], estimate, weight[rows])


class ActorCritic(TrajectoryLearner):
    """A policy network and a critic, both updated from each fresh batch."""

    is_policy_gradient = True
    epochs = minibatches = 1
    clip = math.inf
    """The change in an action's probability, as a share, at which a batch stops pushing it."""
    usual_rollout = 4  # a trace reaches no further than its batch
    critic_per_action = True
    """Whether its critic gives a value for each action, rather than one for the situation."""

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self.whole_games = config.critic_sees_all or not config.critic
        shape = gaussian_shape(spec) if spec.continuous else shape_of(spec)
        self._network = NeuralNetwork(shape, config, subseed(seed, "policy"))
        self._network.zero_head()  # it starts from uniform play
        with torch.no_grad():
            if self._network.log_spread is not None:
                self._network.log_spread.fill_(math.log(config.spread))
        self._optimiser = Optimiser(self._network.to(find_device(device)), config.momentum)
        self._critic = Critic(spec, config, seed, device, self.critic_per_action)
        self._rng = stream(seed, "minibatches")
        self._clock = ScheduleClock(spec, config.horizon)
        self._iterations = 0
        self.explorer: Any
        if not spec.continuous:
            explorer = CentralCriticPolicy if config.critic_sees_all else NetworkPolicy
            self.explorer = explorer(self.name, spec, self._network, 1.0, config.exploration)
        elif self.critic_per_action or config.exploration or config.critic_sees_all:
            raise ArenaError(
                "Continuous actions explore by their spread, and cannot be valued one by one. "
                "Leave out exploration, critic_sees_all and any loss but a2c."
            )
        else:
            self.explorer = ContinuousPolicy(self.name, spec, self._network)
        self._average = self.explorer.frozen(config)
        self._average.network.to(find_device(device))

    @abstractmethod
    def action_weights(self, batch: PolicyBatch, policy: np.ndarray, progress: float) -> np.ndarray:
        """[situations, actions]. An update raises `sum(policy * weights)` at fixed weights."""

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        self.explorer.start_from(parent, sigma, rng)
        self._average.network.load_state_dict(self._network.state_dict())

    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        if not len(rows):
            return {}
        rate_scale = linear_decay(1, self.config.final_learning_rate_share, self._clock.progress)
        inputs = features(self.spec, rows.all_obs, rows.all_seat)
        learn = self._learn_continuous if self.spec.continuous else self._learn_discrete
        losses = learn(rows, inputs, rate_scale)
        self._network.update_normaliser(
            inputs
        )  # afterwards, so that the batch was of the policy that played
        self._iterations += 1
        share = 1 / (1 + self.config.averaging * self._iterations)
        self._average.network.soft_update(self._network, share)
        return losses

    def _learn_discrete(
        self, rows: Trajectories, inputs: np.ndarray, rate_scale: float
    ) -> dict[str, float]:
        config, progress, rows = self.config, self._clock.progress, rows.by_column()
        states, one_update = UniqueStates.of(rows, inputs), self.epochs == self.minibatches == 1
        visits = np.bincount(states.inverse[: len(rows)])
        graph, logits = states.forward(self._network)
        old_policy = softmax(logits, states.legal, 1.0, 0.0)
        estimate, losses = self._critic.estimate_and_fit(
            rows, states, states.inverse, old_policy, rate_scale
        )
        batch = PolicyBatch(
            states.inputs, states.legal, old_policy, estimate, visits ** (1 - config.balance)
        )
        minibatches = [slice(states.trained)] if one_update else self._minibatches(states.trained)
        for part in map(batch.select, minibatches):
            if not one_update:
                graph, logits = self._network.forward_with_graph(part.inputs, legal=part.legal)
            policy = part.old_policy if one_update else softmax(logits, part.legal, 1.0, 0.0)
            ascent = policy * advantages(policy, self.action_weights(part, policy, progress))
            grad = -ascent * part.weight[:, None] / part.weight.sum()
            self._optimiser.step(graph, grad, config.learning_rate * rate_scale)
        entropy = -(old_policy * log(old_policy)).sum(axis=1)[: states.trained] @ visits / len(rows)
        return losses | {"entropy": float(entropy)}

    def _learn_continuous(
        self, rows: Trajectories, inputs: np.ndarray, rate_scale: float
    ) -> dict[str, float]:
        """To the critic, each row is a situation whose only action is the one that was drawn."""
        if UNCLIPPED_ACTION not in rows.columns:
            raise ArenaError("With continuous actions, learn needs rows of learner.explorer.")
        config, action, count = self.config, rows.columns[UNCLIPPED_ACTION], len(self.spec.actions)
        each, certain = np.arange(len(inputs)), np.ones((len(inputs), 1), np.float32)
        states = UniqueStates.of(rows, inputs)
        (_, positive, negative), losses = self._critic.estimate_and_fit(
            rows, states, each, certain, rate_scale
        )
        old_log_prob = gaussian_log_prob(self._network.predict(inputs[: len(rows)]), action)[0]
        for part in self._minibatches(len(rows)):
            graph, outputs = self._network.forward_with_graph(inputs[part])
            log_prob, grads = gaussian_log_prob(outputs, action[part])
            ratio = np.exp(np.minimum(log_prob - old_log_prob[part], _LARGEST_LOG_RATIO))[:, None]
            may_rise, may_fall = ratio < 1 + self.clip, ratio > 1 - self.clip
            advantage = positive[part] * may_rise + negative[part] * may_fall
            ascent = ratio * advantage * grads
            ascent[:, count:] += config.entropy_at(self._clock.progress)
            self._optimiser.step(graph, -ascent / len(part), config.learning_rate * rate_scale)
        return losses | {"spread": float(np.exp(outputs[0, count:]).mean())}

    def _minibatches(self, count: int) -> Iterator[np.ndarray]:
        for _ in range(self.epochs):
            yield from np.array_split(self._rng.permutation(count), min(self.minibatches, count))

    def snapshot(self) -> NetworkPolicy | ContinuousPolicy:
        return self._average.frozen(self.config)

    def state(self) -> dict[str, Any]:
        return {
            "optimiser": self._optimiser.state(),
            "average": self._average.network.state(),
            "critic": self._critic.state(),
            "rng": self._rng.bit_generator.state,
            "clock": self._clock.state(),
            "lessons": self._iterations,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._optimiser.restore(state["optimiser"])
        self._average.network.restore(state["average"])
        self._critic.restore(state["critic"])
        self._rng.bit_generator.state = state["rng"]
        self._clock.restore(state["clock"])
        self._iterations = state["lessons"]


class CentralCriticPolicy(NetworkPolicy):
    """Plays on its own observation, and records all seats' for the critic."""

    def actor(self, tables: int, seats: int) -> Actor:
        return _CentralCriticActor(self)


class _CentralCriticActor(Sampler):
    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        columns = {JOINT_OBS: turn.tables.observe_all(turn.table)}
        return replace(super().act(turn, rng), columns=columns)


def advantages(policy: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - (policy * values).sum(axis=1, keepdims=True)


def log(policy: np.ndarray) -> np.ndarray:
    """Finite for an illegal action too."""
    return np.log(policy + 1e-30)
