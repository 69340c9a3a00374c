"""What the policy-gradient learners share. Each says only how much it wants each action."""

import copy
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field

from arena.agents.action_values import Clock
from arena.agents.architecture import shape_of
from arena.agents.critic import ALL_CARDS, Critic, CriticSettings, Estimate
from arena.agents.features import features
from arena.agents.networks import Network, Optimiser, find_device
from arena.agents.policies import NetworkPolicy
from arena.core.distinct import distinct
from arena.core.policy import Actor, Moves, Policy, Sampler, Turn
from arena.core.sampling import softmax
from arena.core.settings import Positive, Rows, Share, falling
from arena.core.spec import GameSpec
from arena.core.streams import stream, subseed
from arena.envs.trajectories import Trajectories

Weight = Annotated[float, Field(ge=0)]
Passes = Annotated[int, Field(ge=1, le=1000)]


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

    def entropy_at(self, progress: float) -> float:
        return falling(self.entropy, self.final_entropy, progress)


class Lesson(NamedTuple):
    """A batch's distinct situations, or some of them."""

    inputs: np.ndarray
    legal: np.ndarray
    before: np.ndarray
    """The policy before this lesson."""
    estimate: Estimate
    weight: np.ndarray

    def part(self, rows: np.ndarray) -> "Lesson":
        estimate = Estimate(*(column[rows] for column in self.estimate))
        inputs, legal, before, _, weight = self
        return Lesson(inputs[rows], legal[rows], before[rows], estimate, weight[rows])


class ActorCritic(ABC):
    name: ClassVar[str]
    epochs = minibatches = 1
    usual_rollout = 4  # a trace reaches no further than its batch
    by_action = True
    """Whether its critic values each action."""

    def __init__(self, spec: GameSpec, config: Any, seed: int, device: str) -> None:
        self.spec, self.config = spec, config
        self.whole_games = config.critic_sees_all or not config.critic
        self._network = Network(shape_of(spec), config, subseed(seed, "policy"))
        with torch.no_grad():  # it starts from uniform play
            self._network.head.weight.zero_()
            self._network.head.bias.zero_()
        self._optimiser = Optimiser(self._network.to(find_device(device)), config.momentum)
        self._average = NetworkPolicy(self.name, spec, copy.deepcopy(self._network), 1.0)
        self._critic = Critic(spec, config, seed, device, self.by_action)
        self._rng = stream(seed, "minibatches")
        self._clock = Clock(spec, config.horizon)
        self._lessons = 0
        explorer = Overheard if config.critic_sees_all else NetworkPolicy
        self.explorer = explorer(self.name, spec, self._network, 1.0, config.exploration)

    @abstractmethod
    def worth(self, lesson: Lesson, policy: np.ndarray, progress: float) -> np.ndarray:
        """[situations, actions]. A step raises `sum(policy * worth)`, with `worth` held fixed."""

    def start_from(self, parent: Policy, sigma: float, rng: np.random.Generator) -> None:
        self.explorer.start_from(parent, sigma, rng)
        self._average.network.load_state_dict(self._network.state_dict())

    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        if not len(rows):
            return {}
        config, progress = self.config, self._clock.progress
        rate_share = falling(1, config.final_learning_rate_share, progress)
        inputs = features(self.spec, rows.all_obs, rows.all_seat)
        first, situation = distinct(inputs, rows.all_legal)
        seen, legal = inputs.take(first, axis=0), rows.all_legal.take(first, axis=0)
        before = softmax(self._network.answer(seen), legal, 1.0, 0.0)
        estimate, losses = self._critic.assess(rows, inputs, situation, before, rate_share)
        visits = np.bincount(situation[: len(rows)])  # the rows' own situations come first
        lesson = Lesson(seen, legal, before, estimate, visits ** (1 - config.balance))
        for _ in range(self.epochs):
            order = self._rng.permutation(len(visits))
            for part in np.array_split(order, min(self.minibatches, len(order))):
                self._step(lesson.part(part), config.learning_rate * rate_share, progress)
        self._lessons += 1
        self._average.network.follow(self._network, 1 / (1 + config.averaging * self._lessons))
        entropy = -(before * log(before)).sum(axis=1)[: len(visits)] @ visits / len(rows)
        return losses | {"entropy": float(entropy)}

    def snapshot(self) -> NetworkPolicy:
        return self._average.frozen(self.config)

    def state(self) -> dict[str, Any]:
        return {
            "optimiser": self._optimiser.state(),
            "average": self._average.network.state(),
            "critic": self._critic.state(),
            "rng": self._rng.bit_generator.state,
            "clock": self._clock.state(),
            "lessons": self._lessons,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._optimiser.restore(state["optimiser"])
        self._average.network.restore(state["average"])
        self._critic.restore(state["critic"])
        self._rng.bit_generator.state = state["rng"]
        self._clock.restore(state["clock"])
        self._lessons = state["lessons"]

    def _step(self, lesson: Lesson, rate: float, progress: float) -> None:
        outputs, logits = self._network.trace(lesson.inputs)
        policy = softmax(logits, lesson.legal, 1.0, 0.0)
        ascent = policy * advantages(policy, self.worth(lesson, policy, progress))
        self._optimiser.descend(
            outputs, -ascent * lesson.weight[:, None] / lesson.weight.sum(), rate
        )


class Overheard(NetworkPolicy):
    """Plays on its own observation, and records all seats' for the critic."""

    def actor(self, tables: int, seats: int) -> Actor:
        return _Overhearing(self)


class _Overhearing(Sampler):
    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        columns = {ALL_CARDS: turn.tables.observe_all(turn.table)}
        return replace(super().act(turn, rng), columns=columns)


def advantages(policy: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - (policy * values).sum(axis=1, keepdims=True)


def log(policy: np.ndarray) -> np.ndarray:
    """Finite for an illegal action too."""
    return np.log(policy + 1e-30)
