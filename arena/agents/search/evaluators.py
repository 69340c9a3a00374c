"""What a search learns about a new leaf: a prior for each move, and a value for each seat."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from arena.agents.networks.features import features
from arena.agents.networks.value_head import ValueHead
from arena.core.distinct import distinct
from arena.core.errors import ArenaError
from arena.core.policy import Policy, ask_unchecked
from arena.core.ragged import action_at, as_mask, with_choice
from arena.core.sampling import normalise_rows, pick, softmax
from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.core.streams import as_uniforms, hashed
from arena.games.model import MAX_ROLLOUT, Model, Shown

_NO_PRIORS = np.zeros((0, 0), np.float32)
_PRIOR_TEMPERATURE = 1.5  # a network's own policy is too sure of itself to be searched by
_UNIFORM_SHARE = 0.25  # of a policy's prior, since a greedy one would rule out all other moves


class LeafEvaluator(ABC):
    guided = True
    """Whether it gives priors, for which it reads observations."""
    least_spread = 1e-6
    """See `SearchRules`."""

    @abstractmethod
    def __call__(
        self, model: Model, states: np.ndarray, shown: Shown, streams: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The priors, shaped like the legal actions; and the values, [leaves, seats]."""


class RandomRollouts(LeafEvaluator):
    """One game of uniformly random moves from each leaf."""

    guided = False

    def __call__(
        self, model: Model, states: np.ndarray, shown: Shown, streams: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return _NO_PRIORS, model.spec.counted(model.roll_out(states, streams))


class NetworkEvaluator(LeafEvaluator):
    """A network whose `outputs` are a logit for each action, and then the values."""

    def __init__(
        self, spec: GameSpec, outputs: Callable[[np.ndarray], np.ndarray], head: ValueHead
    ) -> None:
        self._spec, self._outputs, self._head = spec, outputs, head
        self.least_spread = 2 * head.unit

    def __call__(
        self, model: Model, states: np.ndarray, shown: Shown, streams: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        obs, legal, player = shown
        outputs = self._outputs(features(self._spec, obs, player))
        return softmax(outputs, legal, _PRIOR_TEMPERATURE, 0.0), self._head.by_seat(outputs, player)


class PolicyRollouts(LeafEvaluator):
    """A policy without values gives the priors, and plays all seats from each leaf to the end."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def __call__(
        self, model: Model, states: np.ndarray, shown: Shown, streams: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        chances, even = self.probabilities(model.spec, shown), as_mask(shown[1])
        priors = chances + _UNIFORM_SHARE * (even / even.sum(axis=1, keepdims=True) - chances)
        returns = np.zeros((len(states), model.spec.seats), np.float32)
        states, rows = model.copy(states), np.arange(len(states))
        for move in range(MAX_ROLLOUT):
            bits = hashed(streams[rows], move)
            column = pick(chances, as_uniforms(bits))
            returns[rows] += model.act(states, action_at(shown[1], column), bits)
            obs, legal, player = model.show(states)
            if not len(going := np.flatnonzero(player != OVER)):
                break
            states, rows, shown = (
                states[going],
                rows[going],
                (obs[going], legal[going], player[going]),
            )
            chances = self.probabilities(model.spec, shown)
        return priors.astype(np.float32), model.spec.counted(returns)

    def probabilities(self, spec: GameSpec, shown: Shown) -> np.ndarray:
        """What it gives to illegal moves is dropped. If that is all, the legal ones are alike."""
        # Many worlds look the same to a seat, most of all late in a game.
        first, situation = distinct(shown[0], np.column_stack(shown[1:]))
        chances = as_mask(distinct_legal := shown[1].take(first, axis=0)).astype(float)
        if len(rows := with_choice(distinct_legal)):  # a forced move needs no policy
            obs, legal, player = (column.take(first[rows], axis=0) for column in shown)
            given = ask_unchecked(self._policy, spec.unpack(obs), legal, player)
            if given.shape != legal.shape or not (np.isfinite(given) & (given >= 0)).all():
                name = self._policy.name
                raise ArenaError(f"{name} must give probabilities of the shape {legal.shape}.")
            chances[rows] = normalise_rows(given * as_mask(legal), as_mask(legal))
        return chances.take(situation, axis=0)
