"""Solvers for a table of payoffs between policies.

A table is [seats, *members of each seat]. A solution is a distribution over its line-ups.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np
import scipy  # which loads each of its packages on first use

from arena.core.code.kernels import kernel

MAX_LINE_UPS = 250_000
MAX_RANKED = 4096  # line-ups for alpha-rank, which solves a dense system of that size
_STEPS = 100_000
_WORK = 100_000_000  # steps times line-ups: a large table gets fewer, longer steps
_FEWEST_STEPS = 2000
_DURATION = 100.0
_STABLE_PAYOFF = 5.0  # larger ones would make a step overshoot


def uniform(payoffs: np.ndarray) -> np.ndarray:
    return np.full(payoffs.shape[1:], 1 / payoffs[0].size)


def nash(payoffs: np.ndarray) -> np.ndarray:
    """Of a two-seat zero-sum table."""
    return independent([_maximin(payoffs[0]), _maximin(payoffs[1].T)])


def replicator_dynamics(
    payoffs: np.ndarray, steps: int = 0, duration: float = _DURATION, floor: float = 1e-6
) -> np.ndarray:
    """Projected (Lanctot et al. 2017), and averaged over time."""
    steps = steps or _affordable_steps(payoffs)
    scale = max(1.0, abs(payoffs).max() / _STABLE_PAYOFF)
    return _averaged(payoffs / scale, steps, duration / steps, floor)


def regret_matching(payoffs: np.ndarray, steps: int = 0) -> np.ndarray:
    """Hart and Mas-Colell (2000), with each seat's strategy averaged over time."""
    return _averaged(payoffs, steps or _affordable_steps(payoffs), 0.0, floor=1e-6)


def alpha_rank(payoffs: np.ndarray, epsilon: float = 1e-6) -> np.ndarray:
    """Omidshafiei et al. (2019), for an infinite alpha.

    One seat at a time tries another member. A better one takes over, and a worse one does with the
    chance `epsilon`. The answer is the time that this spends in each line-up.
    """
    numbers = np.arange(payoffs[0].size).reshape(payoffs.shape[1:])
    rates = np.zeros((numbers.size, numbers.size))  # [to, from]
    for seat, paid in enumerate(payoffs):
        for shift in range(1, numbers.shape[seat]):
            chance = takeover(np.roll(paid, shift, seat) - paid, epsilon)
            rates[np.roll(numbers, shift, seat), numbers] = chance
    return stationary(rates).reshape(numbers.shape)


def takeover(gain: np.ndarray, epsilon: float = 1e-6) -> np.ndarray:
    """The chance that a newcomer which earns so much more replaces the one in place."""
    return np.where(abs(gain) < 1e-12, 0.5, np.where(gain > 0, 1 - epsilon, epsilon))


def stationary(rates: np.ndarray) -> np.ndarray:
    """The share of time in each state, given the `rates` [to, from], which it overwrites."""
    np.fill_diagonal(rates, -rates.sum(axis=0))
    rates[0] = 1  # one balance follows from the others, and gives way to the sum
    shares = np.maximum(np.linalg.solve(rates, np.eye(len(rates), 1)), 0)
    return shares.ravel() / shares.sum()


META_SOLVERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "nash": nash,
    "prd": replicator_dynamics,
    "alpharank": alpha_rank,
    "rm": regret_matching,
    "uniform": uniform,
}


def marginals(joint: np.ndarray) -> list[np.ndarray]:
    return [
        np.moveaxis(joint, at, 0).reshape(size, -1).sum(1) for at, size in enumerate(joint.shape)
    ]


def independent(strategies: list[np.ndarray]) -> np.ndarray:
    return reduce(np.multiply.outer, strategies)


def _maximin(paid: np.ndarray) -> np.ndarray:
    """The mix of the rows whose worst column pays most."""
    rows, columns = paid.shape
    solved = scipy.optimize.linprog(
        np.append(np.zeros(rows), -1),
        A_ub=np.hstack([-paid.T, np.ones((columns, 1))]),
        b_ub=np.zeros(columns),
        A_eq=[np.append(np.ones(rows), 0)],
        b_eq=[1],
        bounds=[(0, None)] * rows + [(None, None)],
    )
    weights = np.maximum(solved.x[:rows], 0)
    return weights / weights.sum()


def _affordable_steps(payoffs: np.ndarray) -> int:
    return int(np.clip(_WORK // payoffs.size, _FEWEST_STEPS, _STEPS))


def _averaged(payoffs: np.ndarray, steps: int, dt: float, floor: float) -> np.ndarray:
    sizes = payoffs.shape[1:]
    starts = np.cumsum([0, *sizes])
    members = np.indices(sizes).reshape(len(sizes), -1).T + starts[:-1]
    paid = np.ascontiguousarray(payoffs.reshape(len(sizes), -1).T, float)
    average = _evolve(paid, np.ascontiguousarray(members), starts, steps, dt, floor)
    return independent([part / part.sum() for part in np.split(average, starts[1:-1])])


@kernel
def _evolve(
    paid: np.ndarray, members: np.ndarray, starts: np.ndarray, steps: int, dt: float, floor: float
) -> np.ndarray:
    """The sum of the strategies, all seats' in one row. A `dt` of 0 stands for regret matching."""
    seats = len(starts) - 1
    mix, values = np.empty(starts[-1]), np.empty(starts[-1])
    regrets = np.full(starts[-1], 1e-6)
    for seat in range(seats):
        mix[starts[seat] : starts[seat + 1]] = 1 / (starts[seat + 1] - starts[seat])
    total = mix.copy()
    for _ in range(steps):
        values[:] = 0  # each member's, times its own share, which the floor keeps above 0
        for line_up in range(len(paid)):
            chance = 1.0
            for seat in range(seats):
                chance *= mix[members[line_up, seat]]
            for seat in range(seats):
                values[members[line_up, seat]] += chance * paid[line_up, seat]
        for seat in range(seats):
            low, high = starts[seat], starts[seat + 1]
            mean, positive = values[low:high].sum(), 0.0
            for at in range(low, high):
                regrets[at] += values[at] / mix[at] - mean
                positive += max(regrets[at], 0)
                mix[at] += dt * (values[at] - mix[at] * mean)
            if dt:
                _project(mix[low:high], floor)
            else:
                for at in range(low, high):
                    matched = max(regrets[at], 0) / positive if positive else 1 / (high - low)
                    mix[at] = floor / (high - low) + (1 - floor) * matched
        total += mix
    return total


@kernel
def _project(mix: np.ndarray, floor: float) -> None:
    """To the nearest distribution with no share below the floor (Michelot 1986)."""
    shift, free = -np.inf, len(mix) + 1
    while True:
        count, excess = 0, -1.0
        for share in mix:
            above = share - shift > floor
            count += above
            excess += share if above else floor
        if count >= free:
            break
        shift, free = excess / count, count
    for at in range(len(mix)):
        mix[at] = max(mix[at] - shift, floor)
