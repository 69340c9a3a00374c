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
from arena.irl.tabular_demos import TabularDemos

_SETTLED = 1e-10  # of the values' size
_MOST_ROUNDS = 200


class FiniteHorizon:
    """Undiscounted. With certain moves, a game's chance is in proportion to `exp(its reward)`.

    That is the model of Ziebart, Maas, Bagnell and Dey (2008).
    """

    def __init__(self, tabular: TabularDemos, horizon: int) -> None:
        self._tabular = tabular
        self._pairs = [tabular.pair[tabular.time == time] for time in range(horizon)]

    def __call__(self, transition_rewards: np.ndarray) -> tuple[float, np.ndarray]:
        model, games = self._tabular.model, self._tabular.games
        rewards, values = model.expected(transition_rewards), np.zeros(model.states)
        likelihood, policies = 0.0, []
        for pairs in reversed(self._pairs):
            values, log_policy = _soft_backup(model, rewards, values)
            likelihood += log_policy.take(pairs).sum() / games
            policies.append(np.exp(log_policy))
        grad, arriving = np.zeros(rewards.shape), np.zeros(model.states)
        for pairs, policy in zip(self._pairs, reversed(policies), strict=True):
            counts = np.bincount(pairs, minlength=grad.size).reshape(grad.shape) / games
            gap = counts + policy * (arriving * ~model.over - counts.sum(axis=1))[:, None]
            grad, arriving = grad + gap, gap.ravel() @ model.transitions
        return likelihood, model.flow(grad)


class Discounted:
    """Without a horizon (Bloem and Bambos 2014). The expert's moves are discounted alike."""

    def __init__(self, tabular: TabularDemos, discount: float) -> None:
        self._model, self._discount = tabular.model, discount
        self._counts = tabular.counts(discount)
        self._values = np.zeros(tabular.model.states)  # a start for the next call

    def __call__(self, transition_rewards: np.ndarray) -> tuple[float, np.ndarray]:
        model, discount, counts = self._model, self._discount, self._counts
        rewards, going = model.expected(transition_rewards), ~model.over[:, None]
        for _ in range(_MOST_ROUNDS):  # soft policy iteration, which is Newton's method
            backed_up, log_policy = _soft_backup(model, rewards, discount * self._values)
            policy, change = np.exp(log_policy) * going, backed_up - self._values
            solve = model.discounted(model.flow(policy), discount)
            if np.abs(change).max() <= _SETTLED * (1 + np.abs(backed_up).max()):
                break
            self._values = self._values + solve(change, "T")
        else:
            raise Diverged("The soft values do not settle.")
        surplus = discount * counts.ravel() @ model.transitions - counts.sum(axis=1)
        grad = counts + policy * solve(surplus)[:, None]
        return float(counts[counts > 0] @ log_policy[counts > 0]), model.flow(grad)


def _soft_backup(
    model: WorldModel, rewards: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The values one move earlier, and the log of the policy."""
    action_values = rewards + (model.transitions @ values).reshape(rewards.shape)
    action_values = np.where(model.legal, action_values, -np.inf)
    best = action_values.max(axis=1)
    backed_up = best + np.log(np.exp(action_values - best[:, None]).sum(axis=1))
    return backed_up * ~model.over, action_values - backed_up[:, None]
