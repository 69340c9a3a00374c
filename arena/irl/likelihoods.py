"""How likely the demonstrated actions are under a reward, for a player of maximum entropy.

That player has `policy = exp(Q - V)`, with `V = log sum exp Q`, and Q the *expected* reward and
value of what follows. So luck is never taken for a choice (Ziebart, Bagnell and Dey 2010).

Each function takes a reward for each transition, and gives the log-likelihood of a game and its
gradient in those rewards. Where moves are certain, the gradient is the expert's count of each
transition less that player's. Elsewhere, the player is given the same luck as the expert had.
"""

import numpy as np

from arena.core.errors import Diverged
from arena.games.world_model import WorldModel
from arena.irl.trail import Trail

_SETTLED = 1e-10  # of the values' size
_MOST_ROUNDS = 200


class FiniteHorizon:
    """Undiscounted. With certain moves, a game's chance is in proportion to `exp(its reward)`.

    That is the model of Ziebart, Maas, Bagnell and Dey (2008).
    """

    def __init__(self, trail: Trail, horizon: int) -> None:
        self._trail = trail
        self._pairs = [trail.pair[trail.time == time] for time in range(horizon)]

    def __call__(self, paid: np.ndarray) -> tuple[float, np.ndarray]:
        model, games = self._trail.model, self._trail.games
        rewards, values = model.expected(paid), np.zeros(model.states)
        likelihood, policies = 0.0, []
        for pairs in reversed(self._pairs):
            values, log_policy = _soft_backup(model, rewards, values)
            likelihood += log_policy.take(pairs).sum() / games
            policies.append(np.exp(log_policy))
        slope, arriving = np.zeros(rewards.shape), np.zeros(model.states)
        for pairs, policy in zip(self._pairs, reversed(policies), strict=True):
            counts = np.bincount(pairs, minlength=slope.size).reshape(slope.shape) / games
            gap = counts + policy * (arriving * ~model.over - counts.sum(axis=1))[:, None]
            slope, arriving = slope + gap, gap.ravel() @ model.transitions
        return likelihood, model.flow(slope)


class Discounted:
    """Without a horizon (Bloem and Bambos 2014). The expert's moves are discounted alike."""

    def __init__(self, trail: Trail, discount: float) -> None:
        self._model, self._discount = trail.model, discount
        self._counts = trail.counts(discount)
        self._values = np.zeros(trail.model.states)  # a start for the next call

    def __call__(self, paid: np.ndarray) -> tuple[float, np.ndarray]:
        model, discount, counts = self._model, self._discount, self._counts
        rewards, going = model.expected(paid), ~model.over[:, None]
        for _ in range(_MOST_ROUNDS):  # soft policy iteration, which is Newton's method
            backed, log_policy = _soft_backup(model, rewards, discount * self._values)
            policy, change = np.exp(log_policy) * going, backed - self._values
            solve = model.discounted(model.flow(policy), discount)
            if np.abs(change).max() <= _SETTLED * (1 + np.abs(backed).max()):
                break
            self._values = self._values + solve(change, "T")
        else:
            raise Diverged("The soft values do not settle.")
        surplus = discount * counts.ravel() @ model.transitions - counts.sum(axis=1)
        slope = counts + policy * solve(surplus)[:, None]
        return float(counts[counts > 0] @ log_policy[counts > 0]), model.flow(slope)


def _soft_backup(
    model: WorldModel, rewards: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The values one move earlier, and the log of the policy."""
    worth = rewards + (model.transitions @ values).reshape(rewards.shape)
    worth = np.where(model.legal, worth, -np.inf)
    best = worth.max(axis=1)
    backed = best + np.log(np.exp(worth - best[:, None]).sum(axis=1))
    return backed * ~model.over, worth - backed[:, None]
