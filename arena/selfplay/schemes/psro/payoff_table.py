"""The payoffs of every line-up of PSRO's populations."""

from itertools import permutations

import numpy as np

from arena.selfplay.schemes.pool import PolicyPool


class PayoffTable:
    def __init__(self, seats: int) -> None:
        self.means = np.zeros((seats, *(0,) * seats))
        self.games = np.zeros((0,) * seats, np.int64)
        """The games behind each mean. An exact payoff counts as 1."""

    def grow(self, populations: list[list[int]]) -> np.ndarray:
        """Make room for new members. Gives a mask of the line-ups that have no payoffs yet."""
        more = [(0, len(each) - self.games.shape[seat]) for seat, each in enumerate(populations)]
        self.means, self.games = np.pad(self.means, [(0, 0), *more]), np.pad(self.games, more)
        return self.games == 0

    def measure(
        self,
        pool: PolicyPool,
        populations: list[list[int]],
        cells: np.ndarray,
        games: int,
        seed: int,
    ) -> None:
        """Add so many games to the line-ups in a mask. With 0 games, compute them exactly."""
        for had in np.unique(self.games[cells]).tolist():
            chosen = cells & (self.games == had)
            cells = cells & ~chosen
            places = zip(populations, chosen.nonzero(), strict=True)
            line_ups = np.stack([np.take(members, at) for members, at in places], axis=1)
            if games:
                payoffs, added = pool.played_payoffs(line_ups, games, seed, had), games
            else:
                payoffs, added = pool.exact_payoffs(line_ups), 1
            self.games[chosen] += added
            self.means[:, chosen] += (payoffs.T - self.means[:, chosen]) * added / (had + added)

    def symmetric(self) -> np.ndarray:
        """The game in which one population's members are seated at random."""
        orders = list(permutations(range(len(self.means))))
        turned = (self.means[list(order)].transpose(0, *np.add(order, 1)) for order in orders)
        return sum(turned, np.zeros(self.means.shape)) / len(orders)
