"""A small game in sequence form (von Stengel 1996), and exact sweeps over it.

A *sequence* is an information state with one of its actions, numbered `state * actions + action`.
`EMPTY` stands for a seat that has not yet moved; arrays over sequences keep it in their last place.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from arena.core.code.kernels import kernel
from arena.core.errors import ArenaError
from arena.core.spec import GameSpec
from arena.games.model import Model

MAX_HISTORIES = 5_000_000
EMPTY = -1


class NoTree(ArenaError):
    """The game cannot be enumerated."""

    reason = "it has no tree"

    @classmethod
    def too_large(cls, game: str, limit: int = MAX_HISTORIES) -> "NoTree":
        return cls.because(f"{game} has more than {limit:,} histories, which is the limit")

    @classmethod
    def because(cls, reason: str) -> "NoTree":
        error = cls(
            f"Exact exploitability is out of reach: {reason}. Leave out the method, for a lower "
            "bound."
        )
        error.reason = reason
        return error


@dataclass(frozen=True)
class InformationStates:
    """All of a game's, each after those that lead to it."""

    obs: np.ndarray
    """[states, *obs_shape]"""
    legal: np.ndarray
    """[states, actions]"""
    player: np.ndarray
    """[states]"""
    parent: np.ndarray
    """[states], the player's previous sequence."""
    spec: GameSpec = field(kw_only=True)

    @cached_property
    def states_of(self) -> list[np.ndarray]:
        """By seat."""
        return [np.flatnonzero(self.player == seat) for seat in range(self.spec.seats)]

    def plan(self, probabilities: np.ndarray) -> np.ndarray:
        """By sequence, the chance that its seat plays toward it. Plans mix as their policies do."""
        return _own_reach(self.parent, probabilities)

    def best_values(self, seat: int, earned: np.ndarray) -> tuple[np.ndarray, float]:
        """With best play from there on: each action's counterfactual value, and the game's."""
        _pass_up_best(earned, self.parent, self.legal, self.states_of[seat])
        return earned[:EMPTY].reshape(self.legal.shape), float(earned[EMPTY])


class ExactTree(InformationStates, ABC):
    """With the histories that connect them, which are stored or else walked when needed."""

    @abstractmethod
    def best_responses(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By seat: the payoff when all play by these, and that of a best response to the others."""


@dataclass(frozen=True)
class Tree(ExactTree):
    """With the endings of all games."""

    chance: np.ndarray
    """[endings], the product of the chance probabilities on the way."""
    sequences: np.ndarray
    """[endings, seats], each seat's last sequence."""
    payoffs: np.ndarray
    """[endings, seats]"""
    model: Callable[[], Model] | None = field(default=None, kw_only=True)
    """Makes the game's model, by which a policy that searches is asked."""

    def reach(self, plan: np.ndarray, seats: Iterable[int]) -> np.ndarray:
        """By ending, the chance that these seats all play toward it."""
        reach = np.ones(len(self.chance))
        for seat in seats:
            reach *= plan.take(self.sequences[:, seat])
        return reach

    def earned(self, seat: int, others: np.ndarray) -> np.ndarray:
        """By sequence, the counterfactual payoff of the games that end with no further move.

        `others` is the `reach` of all other seats.
        """
        return _earned(self.sequences, self.chance, self.payoffs, others, seat, self.legal.size)

    def values(self, plans: np.ndarray, line_ups: np.ndarray) -> np.ndarray:
        """[line-ups, seats]: expected payoffs. A line-up has a row of `plans` for each seat."""
        return _values(self.sequences, self.chance, self.payoffs, plans, line_ups)

    def best_responses(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        plan, seats = self.plan(probabilities), range(self.spec.seats)
        others = (self.reach(plan, (other for other in seats if other != seat)) for seat in seats)
        best = [self.best_values(seat, self.earned(seat, next(others)))[1] for seat in seats]
        return self.values(plan[None], np.zeros((1, len(seats)), np.int64))[0], np.array(best)


@kernel
def _own_reach(parent: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    states, actions = probabilities.shape
    reach = np.ones(states * actions + 1)
    for state in range(states):
        for action in range(actions):
            reach[state * actions + action] = reach[parent[state]] * probabilities[state, action]
    return reach


@kernel
def _earned(
    sequences: np.ndarray,
    chance: np.ndarray,
    payoffs: np.ndarray,
    others: np.ndarray,
    seat: int,
    size: int,
) -> np.ndarray:
    earned = np.zeros(size + 1)
    for ending in range(len(chance)):
        earned[sequences[ending, seat]] += chance[ending] * others[ending] * payoffs[ending, seat]
    return earned


@kernel
def _values(
    sequences: np.ndarray,
    chance: np.ndarray,
    payoffs: np.ndarray,
    plans: np.ndarray,
    line_ups: np.ndarray,
) -> np.ndarray:
    values = np.zeros(line_ups.shape)
    for at, members in enumerate(line_ups):
        for ending in range(len(chance)):
            reach = chance[ending]
            for seat in range(len(members)):
                reach *= plans[members[seat], sequences[ending, seat]]
            for seat in range(len(members)):
                values[at, seat] += reach * payoffs[ending, seat]
    return values


@kernel
def _pass_up_best(
    earned: np.ndarray, parent: np.ndarray, legal: np.ndarray, states: np.ndarray
) -> None:
    """Add the value of each state's best action to its parent's."""
    actions = legal.shape[1]
    for state in states[::-1]:
        best = -np.inf
        for action in range(actions):
            if legal[state, action]:
                best = max(best, earned[state * actions + action])
        earned[parent[state]] += best
