"""Watkins's Q(lambda) (1989), with replacing traces, on a table that grows as it meets states."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from arena.agents.algorithms.common.action_values import Clock, Schedules
from arena.agents.learner import Explorer, TrajectoryLearner, check_cpu
from arena.agents.networks.features import feature_count, features
from arena.agents.policies.agent_file import StoredPolicy
from arena.core.batches import as_batch
from arena.core.code.kernels import kernel
from arena.core.distinct import distinct
from arena.core.errors import ArenaError
from arena.core.sampling import softmax
from arena.core.settings import Share
from arena.core.spec import GameSpec
from arena.envs.trajectories import END, Trajectories

MAX_BYTES = 1_000_000_000
_OVERHEAD = 120  # bytes of a dict's entry
_TIE = 1e-12  # a temperature at which only equal values share the choice
_FAINT = 0.01  # a trace that is dropped
_UNKNOWN = -1


class QTableSettings(Schedules):
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.1
    """The share of an error that a value moves, at the start."""
    final_learning_rate_share: Share = 0.01
    """That rate falls linearly to this share of it."""
    trace: Share = 0.5
    """Lambda: how much of an error reaches each earlier decision, back to a random one."""


class ValueTable(StoredPolicy, Explorer):
    """In a situation that it has not met, every legal action is alike."""

    kind = "values"
    temperature: float
    exploration: float

    def __init__(self, name: str, spec: GameSpec, inputs: np.ndarray, values: np.ndarray) -> None:
        super().__init__(name, spec)
        self.values, self.temperature, self.exploration = values.astype(float), 0.0, 0.0
        self._places = {row.tobytes(): at for at, row in enumerate(inputs.astype(np.float32))}

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        seen, allowed = as_batch(self.spec, obs, legal)
        places, values = self.places(features(self.spec, seen, player)), np.zeros(allowed.shape)
        values[places != _UNKNOWN] = self.values[places[places != _UNKNOWN]]
        chances = softmax(values, allowed, self.temperature or _TIE, self.exploration)
        return chances.reshape(np.shape(legal))

    def places(self, inputs: np.ndarray, grow: bool = False) -> np.ndarray:
        first, inverse = distinct(inputs, np.zeros((len(inputs), 0), bool))
        known, keys = self._places, [row.tobytes() for row in inputs[first].astype(np.float32)]
        for key in keys if grow else ():
            known.setdefault(key, len(known))
        if len(known) > len(self.values):
            if len(known) * (len(keys[0]) + 16 * self.values.shape[1] + _OVERHEAD) > MAX_BYTES:
                raise ArenaError(
                    f"q-table has met {len(known):,} situations, which fill its limit of "
                    f"{MAX_BYTES / 1e9:g} GB. Choose a learner with a network, such as dqn."
                )
            self.values = np.pad(self.values, ((0, 2 * len(known) - len(self.values)), (0, 0)))
        return np.array([known.get(key, _UNKNOWN) for key in keys], np.int64)[inverse]

    def contents(self) -> dict[str, Any]:
        inputs = np.frombuffer(b"".join(self._places), np.float32)
        inputs = inputs.reshape(len(self._places), feature_count(self.spec))
        small = inputs.astype(np.uint8) if ((inputs >= 0) & (inputs < 256)).all() else inputs
        return {"inputs": small, "values": self.values[: len(inputs)]}

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        inputs, values, count = contents["inputs"], contents["values"], len(contents["inputs"])
        if (inputs.shape, values.shape) != (
            (count, feature_count(spec)),
            (count, len(spec.actions)),
        ):
            raise ValueError("its table does not fit its game")
        return cls("agent", spec, inputs, values)


class QTable(TrajectoryLearner):
    """Tabular Q-learning with eligibility traces, for games with few situations."""

    name = "q-table"
    Config = QTableSettings
    needs = ("discrete", "countable")
    explorer: ValueTable

    def __init__(self, spec: GameSpec, config: QTableSettings, seed: int, device: str) -> None:
        check_cpu(self.name, device)
        super().__init__(spec, config, seed, device)
        # One player's game may never end, so its traces end with the rollout.
        self.whole_games = config.trace > 0 and spec.seats > 1
        self._clock = Clock(spec, config.horizon)
        empty = np.zeros((0, feature_count(spec))), np.zeros((0, len(spec.actions)))
        self.explorer = ValueTable(self.name, spec, *empty)
        self._follow_schedule()

    def learn(self, rows: Trajectories, progress: float | None = None) -> dict[str, float]:
        self._clock.count(rows, progress)
        self._follow_schedule()
        if not len(rows):
            return {}
        config = self.config
        places = self.explorer.places(features(self.spec, rows.all_obs, rows.all_seat), grow=True)
        loss = _sweep(
            *(self.explorer.values, places, rows.all_legal, rows.action, rows.reward, rows.next),
            *(config.rate_at(self._clock.progress), config.discount, config.trace),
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
        self._follow_schedule()

    def _follow_schedule(self) -> None:
        choice = self.config.choice_at(self._clock.progress)
        self.explorer.temperature, self.explorer.exploration = choice


@kernel
def _sweep(
    values: np.ndarray,
    place: np.ndarray,
    legal: np.ndarray,
    action: np.ndarray,
    reward: np.ndarray,
    following: np.ndarray,
    rate: float,
    discount: float,
    trace: float,
) -> float:
    """The updates of play one step at a time, in order. Gives the mean squared error."""
    rows, squares = len(action), 0.0
    earlier = np.full(rows, END)  # the same seat's last decision, while the trace is unbroken
    for row in range(rows):
        value, after = values[place[row], action[row]], following[row]
        if value < values[place[row]][legal[row]].max():
            earlier[row] = END
        error = reward[row] - value
        if after != END and legal[after].any():
            error += discount * values[place[after]][legal[after]].max()
        if 0 <= after < rows:
            earlier[after] = row
        squares += error**2
        at, weight, moved = row, 1.0, set()
        while at != END and weight >= _FAINT:
            cell = place[at] * values.shape[1] + action[at]
            if cell not in moved:
                moved.add(cell)
                values[place[at], action[at]] += rate * weight * error
            at, weight = earlier[at], weight * discount * trace
    return squares / rows
