"""Ratings from a table of entrants against entrants."""

import numpy as np
from scipy.optimize import linprog, minimize
from scipy.sparse.csgraph import shortest_path
from scipy.special import expit, logsumexp, softmax

from arena.tournament.statistics.meta_games import stationary, takeover

ELO_POINTS = 400 / np.log(10)
_RESAMPLES = 200


def elo(scores: np.ndarray) -> np.ndarray:
    """Bradley and Terry's (1952) ratings, with a mean of 0, by Newton's method.

    `scores[..., i, j]` is i's wins against j, and half of their draws. Each pair that has met gets
    one more draw, so that an entrant that never loses has a finite rating.
    """
    scores = scores + 0.5 * (scores + scores.swapaxes(-1, -2) > 0)
    games, ratings = scores + scores.swapaxes(-1, -2), np.zeros(scores.shape[:-1])
    diagonal = np.eye(scores.shape[-1])
    for _ in range(100):
        expected = expit(ratings[..., :, None] - ratings[..., None, :])
        grad = (scores - games * expected).sum(axis=-1)
        weights = games * expected * (1 - expected)
        hessian = diagonal * (weights.sum(axis=-1)[..., None] + 1e-9) - weights + 1
        step = np.linalg.solve(hessian, grad[..., None])[..., 0]
        ratings += step / np.maximum(1, abs(step).max(axis=-1, keepdims=True))
        if abs(step).max() < 1e-7:
            break
    return ELO_POINTS * (ratings - ratings.mean(axis=-1, keepdims=True))


def elo_error(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The standard error, by a bootstrap over the batches of `scores` [batches, ...].

    A bootstrap cannot draw an upset that never came, so it gets a term that is large with few.
    """
    batches = len(scores)
    drawn = rng.multinomial(batches, np.full(batches, 1 / batches), _RESAMPLES)
    spread = elo(np.tensordot(drawn.astype(float), scores, 1)).std(axis=0, ddof=1)
    total = scores.sum(axis=0)
    return np.hypot(spread, ELO_POINTS / (1 + 2 * np.minimum(total, total.T).sum(axis=1)))


def nash_average(margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Balduzzi et al. (2018): the equilibrium of most entropy, and each row's payoff against it.

    `margins` is antisymmetric. Each entrant is either in some equilibrium or loses to one, so a
    linear program finds those that are played. The rest is the dual of the largest entropy.
    """
    count, table = len(margins), margins / (abs(margins).max() or 1)
    either = np.block([[table, np.zeros((count, 1))], [table - np.eye(count), np.ones((count, 1))]])
    total, least = np.append(np.ones(count), 0), np.append(np.zeros(count), -1)
    some = linprog(least, either, np.zeros(2 * count), [total], [1]).x[:count]
    played = some > -table @ some

    def dual(prices: np.ndarray) -> tuple[float, np.ndarray]:
        logits = -prices @ table[:, played]
        return logsumexp(logits), -table[:, played] @ softmax(logits)

    bounds = [(None if inside else 0, None) for inside in played]
    options = {"ftol": 1e-15, "gtol": 1e-10}
    prices = minimize(dual, np.zeros(count), jac=True, bounds=bounds, options=options).x
    weights = np.zeros(count)
    weights[played] = softmax(-prices @ table[:, played])
    return weights, margins @ weights


def alpha_rank(margins: np.ndarray) -> np.ndarray:
    """With one population: the share of time that it spends on each entrant."""
    return stationary(takeover(margins) * (1 - np.eye(len(margins))))


def cycles(beats: np.ndarray) -> list[list[int]]:
    """The shortest cycle in each group that has any. Each beats the next; the last, the first."""
    steps, before = shortest_path(beats.astype(float), return_predecessors=True)
    lengths = np.where(beats.T, steps, np.inf)  # from the row to the column, which beats it
    found = []
    while np.isfinite(lengths).any():
        first, last = np.unravel_index(lengths.argmin(), lengths.shape)
        cycle = [int(last)]
        while cycle[0] != first:
            cycle.insert(0, int(before[first, cycle[0]]))
        found.append(cycle)
        lengths[np.isfinite(steps[first] + steps[:, first])] = np.inf
    return found
