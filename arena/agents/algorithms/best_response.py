"""The exact best response."""

import numpy as np

from arena.agents.algorithms.common.solvers import TabularSolver
from arena.agents.policies.tabular import TablePolicy
from arena.core.sampling import normalise_rows
from arena.core.settings import Settings


class BestResponse(TabularSolver):
    """The exact best response to fixed opponents in a small game. It takes one iteration."""

    name = "best-response"
    Config = Settings
    usual_games = 1
    needs_opponents = True

    def update(self, seat: int, earned: np.ndarray) -> None:
        situations, own = self.situations, self.tree.states_of[seat]
        values = situations.summed(self.tree.best_values(seat, earned)[0])
        best = np.where(situations.legal, values, -np.inf).argmax(axis=1)
        self.current[own] = situations.by_state(best)[own, None] == np.arange(values.shape[1])

    def snapshot(self) -> TablePolicy:
        situations = self.situations
        chosen = normalise_rows(situations.summed(self.current), situations.legal)
        return situations.policy(self.name, chosen).made_with(self.config)
