"""What the policy-gradient learners share. Each says only how much it wants each action."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from pydantic import Field, StrictBool

from arena.agents.algorithms.common.action_values import Clock
from arena.agents.algorithms.common.critic import ALL_CARDS, Critic, CriticSettings, Estimate
from arena.agents.algorithms.common.unique_states import UniqueStates
from arena.agents.learner import TrajectoryLearner
from arena.agents.networks.architecture import shape_of
from arena.agents.networks.devices import find_device
from arena.agents.networks.features import features
from arena.agents.networks.network import Network
from arena.agents.networks.optimiser import Optimiser
from arena.agents.policies.continuous import (
    DRAWN,
    ContinuousPolicy,
    gaussian_shape,
    gaussian_slopes,
)
from arena.agents.policies.discrete import NetworkPolicy
from arena.core.errors import ArenaError
from arena.core.policy import Actor, Moves, Policy, Sampler, Turn
from arena.core.sampling import softmax
from arena.core.settings import Positive, Rows, Share, falling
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


class EntropySettings(ActorSettings):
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
        return falling(self.entropy, self.final_entropy, progress)


class PolicyBatch(NamedTuple):
    """A batch's distinct situations, or some of them."""

    inputs: np.ndarray
    legal: np.ndarray
    before: np.ndarray
    """The policy before this lesson."""
    estimate: Estimate
    weight: np.ndarray

    def part(self, rows: np.ndarray | slice) -> "PolicyBatch":
        estimate = Estimate(*(column[rows] for column in self.estimate))
        inputs, legal, before, _, weight = self
        return PolicyBatch(inputs[rows], legal[rows], before[rows], estimate, weight[rows])


class ActorCritic(TrajectoryLearner):
    is_policy_gradient = True
    epochs = minibatches = 1
    clip = math.inf
    """The change in an action's probability, as a share, at which a batch stops pushing it."""
    usual_rollout = 4  # a trace reaches no further than its batch
    by_action = True
    """Whether its critic values each action."""

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self.whole_games = config.critic_sees_all or not config.critic
        shape = gaussian_shape(spec) if spec.continuous else shape_of(spec)
        self._network = Network(shape, config, subseed(seed, "policy"))
        self._network.level()  # it starts from uniform play
        with torch.no_grad():
            if self._network.log_spread is not None:
                self._network.log_spread.fill_(math.log(config.spread))
        self._optimiser = Optimiser(self._network.to(find_device(device)), config.momentum)
        self._critic = Critic(spec, config, seed, device, self.by_action)
        self._rng = stream(seed, "minibatches")
        self._clock = Clock(spec, config.horizon)
        self._iterations = 0
        self.explorer: Any
        if not spec.continuous:
            explorer = CentralCriticPolicy if config.critic_sees_all else NetworkPolicy
            self.explorer = explorer(self.name, spec, self._network, 1.0, config.exploration)
        elif self.by_action or config.exploration or config.critic_sees_all:
            raise ArenaError(
                "Continuous actions explore by their spread, and cannot be valued one by one. "
                "Leave out exploration, critic_sees_all and any loss but a2c."
            )
        else:
            self.explorer = ContinuousPolicy(self.name, spec, self._network)
        self._average = self.explorer.frozen(config)
        self._average.network.to(find_device(device))

    @abstractmethod
    def worth(self, lesson: PolicyBatch, policy: np.ndarray, progress: float) -> np.ndarray:
        """[situations, actions]. A step raises `sum(policy * worth)`, with `worth` held fixed."""

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        self.explorer.start_from(parent, sigma, rng)
        self._average.network.load_state_dict(self._network.state_dict())

    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        if not len(rows):
            return {}
        rate_share = falling(1, self.config.final_learning_rate_share, self._clock.progress)
        inputs = features(self.spec, rows.all_obs, rows.all_seat)
        losses = (self._steer if self.spec.continuous else self._choose)(rows, inputs, rate_share)
        self._network.adapt(inputs)  # afterwards, so that the batch was of the policy that played
        self._iterations += 1
        share = 1 / (1 + self.config.averaging * self._iterations)
        self._average.network.follow(self._network, share)
        return losses

    def _choose(
        self, rows: Trajectories, inputs: np.ndarray, rate_share: float
    ) -> dict[str, float]:
        """The lesson where actions are discrete."""
        config, progress, rows = self.config, self._clock.progress, rows.by_column()
        met, once = UniqueStates.of(rows, inputs), self.epochs == self.minibatches == 1
        visits = np.bincount(met.place[: len(rows)])
        outputs, logits = met.shown_to(self._network)
        before = softmax(logits, met.legal, 1.0, 0.0)
        estimate, losses = self._critic.assess(rows, met, met.place, before, rate_share)
        lesson = PolicyBatch(
            met.inputs, met.legal, before, estimate, visits ** (1 - config.balance)
        )
        for part in map(lesson.part, [slice(met.own)] if once else self._parts(met.own)):
            if not once:
                outputs, logits = self._network.trace(part.inputs, legal=part.legal)
            policy = part.before if once else softmax(logits, part.legal, 1.0, 0.0)
            ascent = policy * advantages(policy, self.worth(part, policy, progress))
            slope = -ascent * part.weight[:, None] / part.weight.sum()
            self._optimiser.step(outputs, slope, config.learning_rate * rate_share)
        entropy = -(before * log(before)).sum(axis=1)[: met.own] @ visits / len(rows)
        return losses | {"entropy": float(entropy)}

    def _steer(self, rows: Trajectories, inputs: np.ndarray, rate_share: float) -> dict[str, float]:
        """The lesson where they are continuous. Each row is a situation with the action drawn."""
        if DRAWN not in rows.columns:
            raise ArenaError("With continuous actions, learn needs rows of learner.explorer.")
        config, drawn, count = self.config, rows.columns[DRAWN], len(self.spec.actions)
        each, certain = np.arange(len(inputs)), np.ones((len(inputs), 1), np.float32)
        met = UniqueStates.of(rows, inputs)
        (_, gains, drops), losses = self._critic.assess(rows, met, each, certain, rate_share)
        before = gaussian_slopes(self._network.predict(inputs[: len(rows)]), drawn)[0]
        for part in self._parts(len(rows)):
            outputs, numbers = self._network.trace(inputs[part])
            density, slopes = gaussian_slopes(numbers, drawn[part])
            ratio = np.exp(np.minimum(density - before[part], _LARGEST_LOG_RATIO))[:, None]
            worth = gains[part] * (ratio < 1 + self.clip) + drops[part] * (ratio > 1 - self.clip)
            ascent = ratio * worth * slopes
            ascent[:, count:] += config.entropy_at(self._clock.progress)
            self._optimiser.step(outputs, -ascent / len(part), config.learning_rate * rate_share)
        return losses | {"spread": float(np.exp(numbers[0, count:]).mean())}

    def _parts(self, count: int) -> Iterator[np.ndarray]:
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
        columns = {ALL_CARDS: turn.tables.observe_all(turn.table)}
        return replace(super().act(turn, rng), columns=columns)


def advantages(policy: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - (policy * values).sum(axis=1, keepdims=True)


def log(policy: np.ndarray) -> np.ndarray:
    """Finite for an illegal action too."""
    return np.log(policy + 1e-30)
