"""A small game in sequence form (von Stengel 1996), and exact sweeps over it.

A *sequence* is an information state with one of its actions, numbered `state * actions + action`.
`EMPTY` stands for a seat that has not yet moved; arrays over sequences keep it in their last place.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from arena.core.errors import ArenaError

MAX_HISTORIES = 5_000_000
EMPTY = -1


class NoTree(ArenaError):
    """The game cannot be enumerated."""

    @classmethod
    def too_large(cls, game: str, limit: int = MAX_HISTORIES) -> "NoTree":
        return cls.because(f"{game} has more than {limit:,} histories, which is the limit")

    @classmethod
    def because(cls, reason: str) -> "NoTree":
        return cls(
            f"Exact exploitability is out of reach: {reason}. Judge its agents in a tournament "
            "instead."
        )


@dataclass(frozen=True)
class Tree:
    """Information states, each after those that lead to it; and the endings of all games."""

    obs: np.ndarray
    """[states, *obs_shape]"""
    legal: np.ndarray
    """[states, actions]"""
    player: np.ndarray
    """[states]"""
    parent: np.ndarray
    """[states], the player's previous sequence."""
    chance: np.ndarray
    """[endings], the product of the chance probabilities on the way."""
    sequences: np.ndarray
    """[endings, seats], each seat's last sequence."""
    payoffs: np.ndarray
    """[endings, seats]"""

    def values(self, probabilities: np.ndarray) -> np.ndarray:
        """Each seat's expected payoff when all play `probabilities` [states, actions]."""
        reach = _own_reach(self.parent, probabilities)
        return (self.chance * reach[self.sequences].prod(axis=1)) @ self.payoffs

    def best_response_values(self, probabilities: np.ndarray) -> np.ndarray:
        """The most that each seat can expect while the others play `probabilities`."""
        reach = _own_reach(self.parent, probabilities)
        return np.array(
            [
                _best_value(self._earned(reach, seat), self.parent, self.legal, self.player == seat)
                for seat in range(self.payoffs.shape[1])
            ]
        )

    def _earned(self, reach: np.ndarray, seat: int) -> np.ndarray:
        """By sequence, the counterfactual payoff of the games that end with no further move."""
        others = reach[np.delete(self.sequences, seat, axis=1)].prod(axis=1)
        weights = self.chance * others * self.payoffs[:, seat]
        return np.bincount(self.sequences[:, seat] % len(reach), weights, len(reach))


@njit(cache=True, nogil=True)
def _own_reach(parent: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """By sequence, the probability that its seat plays toward it."""
    states, actions = probabilities.shape
    reach = np.ones(states * actions + 1)
    for state in range(states):
        for action in range(actions):
            reach[state * actions + action] = reach[parent[state]] * probabilities[state, action]
    return reach


@njit(cache=True, nogil=True)
def _best_value(
    earned: np.ndarray, parent: np.ndarray, legal: np.ndarray, own: np.ndarray
) -> float:
    """Pass the value of each state's best action up to its parent. Changes `earned`."""
    states, actions = legal.shape
    for state in range(states - 1, -1, -1):
        if own[state]:
            best = -np.inf
            for action in range(actions):
                if legal[state, action]:
                    best = max(best, earned[state * actions + action])
            earned[parent[state]] += best
    return earned[EMPTY]
