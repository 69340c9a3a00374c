"""Watkins's Q(lambda) (1989), with replacing traces, on a table that grows as it meets states."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from arena.agents.algorithms.common.action_values import ScheduleClock, Schedules
from arena.agents.learner import TrajectoryLearner
from arena.agents.networks.features import feature_count, features
from arena.agents.policies.value_table import ValueTable
from arena.core.code.kernels import kernel
from arena.core.settings import Share
from arena.core.spec import GameSpec
from arena.envs.trajectories import END, Trajectories

_LEAST_TRACE = 0.01  # a trace that is dropped


class QTableSettings(Schedules):
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.1
    """The share of an error that a value moves, at the start."""
    final_learning_rate_share: Share = 0.01
    """That rate falls linearly to this share of it."""
    trace: Share = 0.5
    """Lambda: how much of an error reaches each earlier decision, back to a random one."""


class QTable(TrajectoryLearner):
    """Tabular Q-learning with eligibility traces, for games with few situations."""

    name = "q-table"
    Config = QTableSettings
    needs = ("discrete", "countable")
    has_network = False
    explorer: ValueTable

    def __init__(self, spec: GameSpec, config: QTableSettings, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        # One player's game may never end, so its traces end with the rollout.
        self.whole_games = config.trace > 0 and spec.seats > 1
        self._clock = ScheduleClock(spec, config.horizon)
        empty = np.zeros((0, feature_count(spec))), np.zeros((0, len(spec.actions)))
        self.explorer = ValueTable(self.name, spec, *empty)
        self.config.set_exploration(self.explorer, self._clock.progress)

    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        self.config.set_exploration(self.explorer, self._clock.progress)
        if not len(rows):
            return {}
        config, inputs = self.config, features(self.spec, rows.all_obs, rows.all_seat)
        index = self.explorer.row_indices(inputs, grow=True)
        loss = _sweep(
            *(self.explorer.values, index, rows.all_legal, rows.action, config.rewards(rows)),
            *(rows.next, config.rate_at(self._clock.progress), config.discount, config.trace),
        )
        return {"value_loss": loss}

    def snapshot(self) -> ValueTable:
        table = ValueTable(self.name, self.spec, **self.explorer.contents())
        return table.made_with(self.config)

    def state(self) -> dict[str, Any]:
        return {"table": self.explorer.contents(), "clock": self._clock.state()}

    def restore(self, state: dict[str, Any]) -> None:
        saved = ValueTable.from_contents(self.spec, state["table"])
        vars(self.explorer).update(vars(saved), name=self.name)  # a collector may hold it
        self._clock.restore(state["clock"])
        self.config.set_exploration(self.explorer, self._clock.progress)


@kernel
def _sweep(
    values: np.ndarray,
    index: np.ndarray,
    legal: np.ndarray,
    action: np.ndarray,
    reward: np.ndarray,
    next_row: np.ndarray,
    rate: float,
    discount: float,
    trace: float,
) -> float:
    """The updates of play one step at a time, in order. Gives the mean squared error."""
    rows, squares = len(action), 0.0
    earlier = np.full(rows, END)  # the same seat's last decision, while the trace is unbroken
    for row in range(rows):
        value, after = values[index[row], action[row]], next_row[row]
        if value < values[index[row]][legal[row]].max():
            earlier[row] = END
        error = reward[row] - value
        if after != END and legal[after].any():
            error += discount * values[index[after]][legal[after]].max()
        if 0 <= after < rows:
            earlier[after] = row
        squares += error**2
        at, weight, moved = row, 1.0, set()
        while at != END and weight >= _LEAST_TRACE:
            cell = index[at] * values.shape[1] + action[at]
            if cell not in moved:
                moved.add(cell)
                values[index[at], action[at]] += rate * weight * error
            at, weight = earlier[at], weight * discount * trace
    return squares / rows
